"""Writes table.zip from the package holidays: python table.py OUT [COUNTRY]...

The zip has a file of JSON for each country. A region has only what it adds to its country's days, and what it lacks.
"""

import datetime as dt
import json
import re
import sys
import warnings
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator

import holidays
from dateutil.easter import EASTER_ORTHODOX, EASTER_WESTERN, easter
from dateutil.relativedelta import SU, TH, relativedelta
from holidays.registry import COUNTRIES

FIRST_YEAR, LAST_YEAR = 1980, 2060
EPOCH = dt.date(1970, 1, 1)

Day = tuple[dt.date, str]

# In these countries, most people have the days of another category off too.
CATEGORIES = {
    "BR": ("public", "optional"),
    "ID": ("public", "government"),
    "SE": ("public", "de_facto"),
    "UA": ("public", "workday"),
}
ORTHODOX = {"BG", "BY", "CY", "ER", "ET", "GE", "GR", "MD", "ME", "MK", "RO", "RS", "RU", "UA"}
# These keep Easter, but have no day off for it.
EASTER_WITHOUT_A_HOLIDAY = {"MX", "RU", "US"}
BLACK_FRIDAY = {"AT", "AU", "BR", "CA", "DE", "ES", "FR", "GB", "IE", "IT", "NL", "NZ", "SE", "US", "ZA"}
VALENTINES_DAY = {"AU", "CA", "DE", "FR", "GB", "IE", "IT", "JP", "MX", "NZ", "US"}
MOTHERS_DAY_IN_MAY = {"AT", "AU", "BR", "CA", "CH", "DE", "IT", "JP", "NL", "NZ", "US", "ZA"}


def plain_name(name: str) -> str:
    """The same in every year, and with "(observed)" for a day that is taken off in another's place."""
    is_observed = re.search(r"\(.*(observed|in lieu|substituted).*\)", name)
    name = re.sub(r" \([^()]*(observed|in lieu|substituted|estimated)[^()]*\)", "", name)
    return f"{name} (observed)" if is_observed else name


def days_off(country: str, region: str | None, years: range) -> set[Day]:
    calendar = holidays.country_holidays(
        country, subdiv=region, years=years, language="en_US", categories=CATEGORIES.get(country)
    )
    return {(day, plain_name(name)) for day in calendar for name in calendar.get_list(day) if name != "Sunday"}


def known_years(country: str) -> range:
    """The package warns of a year for which it lacks some of a country's feasts."""
    calendar = holidays.country_holidays(country)
    known = []
    for year in range(max(FIRST_YEAR, calendar.start_year), min(LAST_YEAR, calendar.end_year) + 1):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            holidays.country_holidays(country, years=year)
        if not caught:
            known.append(year)
    return range(known[0], known[-1] + 1)


def occasions(country: str, off: set[Day], years: range) -> Iterator[Day]:
    """The days that matter to trade, and are no days off."""
    keeps_easter = country in EASTER_WITHOUT_A_HOLIDAY or any(
        name in ("Good Friday", "Easter Monday") for _, name in off
    )
    for year in years:
        easter_day = easter(year, EASTER_ORTHODOX if country in ORTHODOX else EASTER_WESTERN)
        thanksgiving = dt.date(year, 11, 1) + relativedelta(weekday=TH(4))
        if keeps_easter:
            yield easter_day, "Easter Sunday"
        if country in VALENTINES_DAY:
            yield dt.date(year, 2, 14), "Valentine's Day"
        if country in MOTHERS_DAY_IN_MAY:
            yield dt.date(year, 5, 1) + relativedelta(weekday=SU(2)), "Mother's Day"
        if country in ("GB", "IE"):
            yield easter_day - dt.timedelta(21), "Mother's Day"
        if country in ("CA", "US"):
            yield dt.date(year, 10, 31), "Halloween"
        if country == "US" or (country in BLACK_FRIDAY and year >= 2014):
            yield thanksgiving + dt.timedelta(1), "Black Friday"
        if country in BLACK_FRIDAY and year >= (2005 if country == "US" else 2014):
            yield thanksgiving + dt.timedelta(4), "Cyber Monday"
        if country == "CN" and year >= 2009:
            yield dt.date(year, 11, 11), "Singles' Day"
    if country == "IN":
        optional = holidays.country_holidays(country, years=years, language="en_US", categories="optional")
        yield from ((day, "Holi") for day in optional.get_named("Holi", lookup="exact"))


def by_name(days: set[Day]) -> dict[str, list[int]]:
    """Each name's dates, as the days from the one before. The first counts from 1970."""
    steps: dict[str, list[int]] = defaultdict(list)
    last: dict[str, dt.date] = {}
    for day, name in sorted(days):
        steps[name].append((day - last.get(name, EPOCH)).days)
        last[name] = day
    return steps


def entry(country: str, name: str) -> dict[str, object]:
    """A country's own days include those that over three fifths of its regions have."""
    years = known_years(country)
    codes = [code for code in holidays.country_holidays(country).subdivisions if len(code) <= 3]
    regions = {code: days_off(country, code, years) for code in codes}
    off = days_off(country, None, years)
    counts = Counter(day for days in regions.values() for day in days)
    off |= {day for day, count in counts.items() if count > 0.6 * len(regions)}
    return {
        "name": re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name),
        "first_year": years[0],
        "last_year": years[-1],
        "days_off": by_name(off),
        "occasions": by_name(set(occasions(country, off, years)) - off),
        "regions": {code: {"adds": by_name(days - off), "lacks": by_name(off - days)} for code, days in regions.items()},
    }


def main() -> None:
    out, *chosen = sys.argv[1:]
    with zipfile.ZipFile(out, "w") as archive:
        for name, country, *_ in sorted(COUNTRIES.values(), key=lambda names: names[1]):
            if country in chosen or (not chosen and days_off(country, None, range(2025, 2026))):
                text = json.dumps(entry(country, name), separators=(",", ":"), sort_keys=True)
                archive.writestr(zipfile.ZipInfo(country), text, zipfile.ZIP_DEFLATED, 9)


if __name__ == "__main__":
    main()
