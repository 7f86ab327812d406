"""What a finished job gives, whether it ran here or on a server."""

import io
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from prequel.errors import PrequelError
from prequel.layout import Layout

if TYPE_CHECKING:
    import xarray

LEVELS = (80, 90)
_TEXT_COLUMNS = ("series", "target", "time", "from", "to", ".dataset")


class Results(ABC):
    """The manual's page on results describes each file."""

    @abstractmethod
    def file(self, name: str) -> bytes:
        """Any result file, such as "forecast.xlsx"."""

    @abstractmethod
    def _layout(self) -> Layout: ...

    def table(self, name: str) -> pd.DataFrame:
        """A result table, such as "totals" or "summary", with the data's own series and times."""
        table = self._read(name)
        return self._layout().restore(table) if "series" in table else table

    def posterior(self) -> "xarray.DataTree":
        """The posterior's draws, as ArviZ takes them. It needs the packages of prequel-client[arviz]."""
        import xarray

        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "posterior.nc")
            path.write_bytes(self.file(path.name))
            with xarray.open_datatree(path) as tree:
                tree.load()
        if "posterior" in tree.children:
            return tree
        return xarray.DataTree.from_dict({"posterior": tree.to_dataset()})

    def _read(self, name: str) -> pd.DataFrame:
        content = io.BytesIO(self.file(name.removesuffix(".csv") + ".csv"))
        table = pd.read_csv(content, dtype=dict.fromkeys(_TEXT_COLUMNS, "str"), keep_default_na=False, na_values=[""])
        for column in set(_TEXT_COLUMNS) & set(table.columns):
            # Prequel puts an apostrophe before text that a spreadsheet would run.
            table[column] = table[column].str.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
        return table

    def _shape(
        self, rows: pd.DataFrame, level: Sequence[float], quantiles: Sequence[float], notes: list[str]
    ) -> pd.DataFrame:
        """Turns the rows of forecast.csv into one for each series and time, with Nixtla's names."""
        suffixes = {"mean": ""}
        for width in level:
            low, high = ends_of([width])
            suffixes[f"q{low:g}"] = f"-lo-{width:g}"
            suffixes[f"q{high:g}"] = f"-hi-{width:g}"
        wanted = [*suffixes.items(), *((f"q{chance:g}", f"-q-{100 * chance:g}") for chance in quantiles)]
        lacking = [source for source, _ in wanted if source not in rows]
        if lacking:
            raise PrequelError(f"the job has no {', '.join(lacking)}; ask for those with its setting quantiles")
        rows = rows.fillna({"series": ""}).set_index(["series", "time"])
        columns = {}
        for target, own in rows.groupby("target", sort=False):
            for source, suffix in wanted:
                columns[f"{target}{suffix}"] = own[source]
        shaped = pd.DataFrame(columns, index=rows.index.unique()).reset_index()
        shaped = self._layout().restore(shaped)
        shaped.attrs["notes"] = notes
        return shaped


def ends_of(level: Iterable[float]) -> list[float]:
    """The quantiles at the ends of central intervals, whose widths are in percent."""
    ends = []
    for width in level:
        if not 1 <= width <= 99.8:
            raise ValueError(f"a level is a percentage from 1 to 99.8, not {width}")
        ends += [round(0.5 - width / 200, 6), round(0.5 + width / 200, 6)]
    return ends
