"""Gives Prequel's answers the columns and types that the data came with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from prequel.upload import TIME, Upload

_SEPARATOR = " / "  # between the parts of a series' name
_TIMES = {"time", "from", "to", "cutoff"}  # the columns of Prequel's tables


@dataclass(frozen=True)
class Layout:
    """How a dataset names its times and its series."""

    time_columns: Sequence[str]
    series_columns: Sequence[str]
    series_names: Sequence[str]
    zone: str | None
    # The frame that it was made from, and rows that have each series of any later ones too.
    sample: pd.DataFrame | None
    key_sample: pd.DataFrame | None
    polars_schema: Mapping[str, Any] | None

    @staticmethod
    def of(summary: Mapping[str, Any], zone: str | None, first: Upload | None, *later: pd.DataFrame) -> "Layout":
        """Takes Prequel's summary of how it read the data."""
        frames = [] if first is None or first.frame is None else [first.frame, *later]
        series = summary.get("series", {})
        keys = series.get("columns") or []
        keyed = [frame[keys].drop_duplicates() for frame in frames if keys and set(keys) <= set(frame)]
        return Layout(
            time_columns=summary.get("time", {}).get("columns") or [],
            series_columns=keys,
            series_names=series.get("names", []),
            zone=zone,
            sample=frames[0] if frames else None,
            key_sample=pd.concat(keyed) if keyed else None,
            polars_schema=first.polars_schema if first else None,
        )

    @property
    def time(self) -> str:
        return self.time_columns[0] if len(self.time_columns) == 1 else TIME

    def restore(self, table: pd.DataFrame) -> pd.DataFrame:
        """Replaces the columns `series` and `time` by the data's own, and parses the other times."""
        names = [self.time if name == "time" else name for name in table.columns]
        times = {name: self.times(table[name]) for name in _TIMES & set(table.columns)}
        restored = table.assign(**times).set_axis(names, axis=1)
        keys = self._keys(table["series"].fillna("").tolist())
        return pd.concat([keys.set_axis(table.index), restored.loc[:, table.columns != "series"]], axis=1)

    def give(self, table: pd.DataFrame) -> Any:
        """Returns a frame of the library that the data came from."""
        if self.polars_schema is None:
            return table
        import polars as pl

        types = {name: self.polars_schema.get(self.time if name in _TIMES else name) for name in table.columns}
        keys = {*self.series_columns, self.time, *_TIMES}
        frame = pl.from_pandas(table)
        for name, own in types.items():
            # A date that was text comes back as a time, and a group's name may not fit its column's type.
            is_as_given = (
                self.sample is not None and self.sample.dtypes.get(name, self._time_dtype()) == table[name].dtype
            )
            if name in keys and own is not None and is_as_given:
                frame = frame.with_columns(pl.col(name).cast(own))
        return frame

    def rows_of(self, frame: pd.DataFrame, series: str) -> pd.DataFrame:
        """Those of a frame like the data's that belong to a series."""
        if not self.series_columns:
            return frame
        names = frame[self.series_columns[0]].astype(str).str.strip()
        for column in self.series_columns[1:]:
            names = names + _SEPARATOR + frame[column].astype(str).str.strip()
        return frame[names == series]

    def _time_dtype(self) -> Any:
        return self.sample[self.time].dtype if self.sample is not None and self.time in self.sample else None

    def times(self, labels: "pd.Series[Any]") -> "pd.Series[Any]":
        """Parses Prequel's times."""
        if labels.empty:
            return labels
        first = str(labels.iloc[0])
        if "T" not in first:
            return pd.to_numeric(labels)
        dtype = self._time_dtype()
        offset = pd.Timestamp(first).tzinfo
        times = pd.to_datetime(labels, format="ISO8601", utc=offset is not None)
        if offset is not None:
            times = times.dt.tz_convert(getattr(dtype, "tz", None) or self.zone or offset)
        if isinstance(dtype, pd.PeriodDtype):
            return times.astype(dtype)
        if pd.api.types.is_datetime64_any_dtype(dtype) and (offset is not None) == hasattr(dtype, "tz"):
            return times.astype(dtype)
        if self._counts_years():
            return times.dt.year.astype(dtype)
        return times

    def _counts_years(self) -> bool:
        if self.sample is None or not pd.api.types.is_integer_dtype(self._time_dtype()):
            return False
        return bool(self.sample[self.time].max() <= 9999)

    def _keys(self, names: list[str]) -> pd.DataFrame:
        """A group's name goes in the first column."""
        columns = list(self.series_columns) or (["series"] if any(names) else [])
        if not columns:
            return pd.DataFrame(index=range(len(names)))
        parts: dict[str, Sequence[Any]] = {name: name.split(_SEPARATOR, len(columns) - 1) for name in self.series_names}
        own: dict[str, Sequence[Any]] = {}
        if self.key_sample is not None:
            for row in self.key_sample.itertuples(index=False, name=None):
                own[_SEPARATOR.join(str(part).strip() for part in row)] = row
        rest = [None] * (len(columns) - 1)
        keys = pd.DataFrame([own.get(name) or parts.get(name) or [name, *rest] for name in names], columns=columns)
        if self.key_sample is not None and own.keys() >= set(names):
            return keys.astype(self.key_sample.dtypes.to_dict())
        return keys
