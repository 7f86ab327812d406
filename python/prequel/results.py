"""What a finished job gives, whether it ran here or on a server."""

import importlib.metadata
import io
import tempfile
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from prequel.errors import PrequelError
from prequel.layout import Layout

Levels: TypeAlias = float | Sequence[float] | None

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
        """A result table, such as "totals" or "backtest", with the data's own series and times."""
        table = self._read(name)
        return self._layout().restore(table) if "series" in table else table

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

    def _shape(
        self, rows: pd.DataFrame, wanted: "Columns", settings: Mapping[str, Any], notes: list[str]
    ) -> pd.DataFrame:
        """Turns the rows of forecast.csv into one for each series and time, with Nixtla's names."""
        lacking = [source for source, _ in wanted.suffixes if source not in rows]
        if lacking:
            raise PrequelError(f"the job has no {', '.join(lacking)}; ask for those with its setting quantiles")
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
        return shaped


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


def _listed(levels: Levels) -> list[float]:
    return [] if levels is None else [float(level) for level in np.atleast_1d(levels)]
