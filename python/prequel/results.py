"""What a finished job gives, whether it ran here or on a server."""

import html
import importlib.metadata
import io
import tempfile
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from prequel import plots
from prequel.errors import PrequelError
from prequel.layout import Layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Levels: TypeAlias = float | Sequence[float] | None

LEVELS = (80, 90)
_TEXT_COLUMNS = ("series", "target", "time", "from", "to", "cutoff", "rival", "part", "expert", ".dataset")
_MODEL = "Prequel"  # its column in Nixtla's layout


class Results(ABC):
    """The manual's page on results describes each file. Frames are of Polars if the data was, and else of pandas."""

    @abstractmethod
    def file(self, name: str) -> bytes:
        """Any result file, such as "forecast.xlsx"."""

    @abstractmethod
    def _layout(self) -> Layout: ...

    @abstractmethod
    def _has_rivals(self) -> bool: ...

    @abstractmethod
    def _frames(self) -> list[pd.DataFrame]:
        """The data, as far as it was given as frames."""

    @abstractmethod
    def _sentences(self) -> list[str]:
        """What there is to say of it now."""

    def _repr_html_(self) -> str:
        return "<ul>" + "".join(f"<li>{html.escape(sentence)}</li>" for sentence in self._sentences()) + "</ul>"

    def table(self, name: str) -> Any:
        """A result table, such as "totals" or "backtest", with the data's own series and times."""
        table, layout = self._read(name), self._layout()
        return layout.give(layout.restore(table) if "series" in table else table)

    def cross_validation(self, level: Levels = LEVELS, quantiles: Levels = None) -> Any:
        """The forecasts from the job's cutoffs, or else from its rivals' cutoffs, in Nixtla's layout."""
        rows, wanted, layout = self._read("cross_validation"), Columns(level, quantiles), self._layout()
        wanted.check(rows)
        rows = rows.iloc[rows["series"].factorize()[0].argsort(kind="stable")].reset_index(drop=True)
        targets = rows["target"].unique()
        values = (
            {targets[0]: rows["observed"]} if len(targets) == 1 else {"target": rows["target"], "y": rows["observed"]}
        )
        values |= {_MODEL + suffix: rows[source] for source, suffix in wanted.suffixes}
        if self._has_rivals():
            values |= _columns_of_rivals(self._read("rival_forecasts"), rows)
        past = pd.concat([layout.restore(rows[["series", "time", "cutoff"]]), pd.DataFrame(values)], axis=1)
        past.attrs["notes"] = self._sentences()
        return layout.give(past)

    def plot(
        self,
        kind: Literal["forecast", "backtest", "components", "weights"] = "forecast",
        series: Any = None,
        target: str | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draws one series and target, by default the first. It needs the packages of prequel-client[plot]."""
        import matplotlib.pyplot as plt

        if kind not in ("forecast", "backtest", "components", "weights"):
            raise ValueError(f"kind is forecast, backtest, components or weights, and not {kind!r}")
        rows, target = _choose(self._read(kind), "target", target)
        axes = ax or plt.subplots(figsize=(9, 4), layout="constrained")[1]
        if kind == "weights":
            plots.draw_weights(axes, rows)
        else:
            rows, series = _choose(rows.fillna({"series": ""}), "series", series)
            rows = rows.assign(time=_drawable(self._layout().times(rows["time"])))
            axes.set_ylabel(target)
            axes.set_title(series)
            if kind == "components":
                plots.draw_components(axes, rows)
            else:
                draw = plots.draw_forecast if kind == "forecast" else plots.draw_backtest
                draw(axes, rows, self._observed(series, target))
        axes.legend()
        return axes

    def _observed(self, series: str, target: str) -> "pd.Series[float]":
        layout = self._layout()
        needed = {layout.time, target, *layout.series_columns}
        frames = [layout.rows_of(frame, series) for frame in self._frames() if needed <= set(frame)]
        if not frames:
            return pd.Series(dtype=float)
        rows = pd.concat(frames).dropna(subset=target).drop_duplicates(layout.time, keep="last")
        times = rows[layout.time]
        times = pd.to_datetime(times) if pd.api.types.is_string_dtype(times.dtype) else _drawable(times)
        return pd.Series(rows[target].to_numpy(dtype=float), index=pd.Index(times)).sort_index()

    def posterior(self) -> Any:
        """The posterior's draws, as the installed ArviZ takes them. It needs the packages of prequel-client[arviz].

        That is an `xarray.DataTree`, or an `InferenceData` before ArviZ 1, which needs Python 3.12.
        """
        import xarray

        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "posterior.nc")
            path.write_bytes(self.file(path.name))
            with xarray.open_datatree(path) as tree:
                tree.load()
        if "posterior" not in tree.children:
            tree = xarray.DataTree.from_dict({"posterior": tree.to_dataset()})
        if any(arviz.version.startswith("0.") for arviz in importlib.metadata.distributions(name="arviz")):
            return importlib.import_module("arviz").from_datatree(tree)
        return tree

    def _read(self, name: str) -> pd.DataFrame:
        content = io.BytesIO(self.file(name.removesuffix(".csv") + ".csv"))
        table = pd.read_csv(content, dtype=dict.fromkeys(_TEXT_COLUMNS, "str"), keep_default_na=False, na_values=[""])
        for column in set(_TEXT_COLUMNS) & set(table.columns):
            # Prequel puts an apostrophe before text that a spreadsheet would run.
            table[column] = table[column].str.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
        return table

    def _shape(self, rows: pd.DataFrame, wanted: "Columns", settings: Mapping[str, Any], notes: list[str]) -> Any:
        """Turns the rows of forecast.csv into one for each series and time, with Nixtla's names."""
        wanted.check(rows)
        layout = self._layout()
        rows = rows.fillna({"series": ""}).set_index(["series", "time"])
        steps = rows.index.unique()
        values = {}
        for target in dict.fromkeys([*rows["target"]] or settings["targets"]):
            own = rows[rows["target"] == target].reindex(steps)
            for source, suffix in wanted.suffixes:
                values[f"{target}{suffix}"] = own[source].to_numpy(dtype=float)
        keys = steps.to_frame(index=False)
        _warn_of_lacking_steps(keys["series"], layout.series_names or [""], settings["horizon"], notes)
        shaped = pd.concat([layout.restore(keys), pd.DataFrame(values)], axis=1)
        shaped.attrs["notes"] = notes
        return layout.give(shaped)


def _columns_of_rivals(theirs: pd.DataFrame, cases: pd.DataFrame) -> "dict[str, pd.Series[float]]":
    """Gives each rival's points and quantiles a column, with a row for each of the cases."""
    keys = ["series", "cutoff", "time", "target"]
    columns = {}
    for (rival, level), own in theirs.fillna({"level": 0.0}).groupby(["rival", "level"]):
        name = f"{rival} (rival)" if rival == _MODEL else str(rival)
        width = round(200 * (float(str(level)) - 0.5), 4)
        suffix = {-100.0: "", 0.0: "-median"}.get(width, f"-{'lo' if width < 0 else 'hi'}-{abs(width):g}")
        columns[name + suffix] = cases[keys].merge(own, how="left", on=keys)["value"]
    return columns


def _choose(rows: pd.DataFrame, column: str, name: Any) -> tuple[pd.DataFrame, str]:
    """The rows with a name in a column, or with the first there is."""
    names = list(rows[column].unique())
    chosen = names[0] if name is None and names else str(name)
    if chosen not in names:
        raise PrequelError(f"there is nothing to draw for the {column} {chosen!r}; there is for {names[:5]}")
    return rows[rows[column] == chosen], chosen


def _drawable(times: "pd.Series[Any]") -> "pd.Series[Any]":
    return times.dt.to_timestamp() if isinstance(times.dtype, pd.PeriodDtype) else times


def _warn_of_lacking_steps(names: "pd.Series[Any]", all_names: Sequence[str], horizon: int, notes: list[str]) -> None:
    counts = names.value_counts()
    short = [name for name in all_names if counts.get(name, 0) < horizon]
    if short:
        which = f"{len(short)} series, such as {short[0]!r}," if short[0] else "The forecast"
        cause = "A step is left out if a series never has a value then, or a known covariate has run out."
        warnings.warn(" ".join([f"{which} got fewer than {horizon} steps.", cause, *notes]), stacklevel=4)


class Columns:
    """Those of a forecast that are asked for, by intervals in percent and by quantiles."""

    def __init__(self, level: Levels, quantiles: Levels) -> None:
        named: list[tuple[float, str]] = []
        for width in _listed(level):
            if not 1 <= width <= 99.8:
                raise ValueError(f"a level is a percentage from 1 to 99.8, not {width}")
            named += [(0.5 - width / 200, f"-lo-{width:g}"), (0.5 + width / 200, f"-hi-{width:g}")]
        named += [(chance, f"-q-{100 * chance:g}") for chance in _listed(quantiles)]
        self.quantiles = sorted({round(chance, 6) for chance, _ in named})
        # Each has the name of a column of forecast.csv, and what it adds to a target's name.
        self.suffixes = [("mean", ""), *((f"q{round(chance, 6):g}", suffix) for chance, suffix in named)]

    def check(self, rows: pd.DataFrame) -> None:
        """Refuses a table that lacks any."""
        lacking = [source for source, _ in self.suffixes if source not in rows]
        if lacking:
            raise PrequelError(f"the job has no {', '.join(lacking)}; ask for those with its setting quantiles")


def _listed(levels: Levels) -> list[float]:
    return [] if levels is None else [float(level) for level in np.atleast_1d(levels)]
