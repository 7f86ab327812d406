"""Turns a data frame or a file into what Prequel reads, and settings into JSON."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

Data: TypeAlias = "pd.DataFrame | pd.Series[Any] | str | os.PathLike[str]"
Settings: TypeAlias = dict[str, Any]

# The names of Nixtla's columns.
SERIES = "unique_id"
TIME = "ds"
TARGET = "y"

# With any of these, the model says what the columns are for.
_MODEL_KEYS = {"formula", "forecaster", "simulator", "from_job", "preset"}


@dataclass(frozen=True)
class Upload:
    """A file, with the reading options and the frame that it came from, if any."""

    content: bytes
    name: str = ""
    options: Settings = field(default_factory=dict)
    frame: pd.DataFrame | None = None
    # The columns of a separate frame of future values.
    future_columns: tuple[str, ...] = ()

    def roles(self, settings: Mapping[str, Any]) -> Settings:
        """The `targets` and `known` covariates that the frame's shape implies, beside some settings."""
        if self.frame is None or _MODEL_KEYS & settings.keys():
            return {}
        roles: Settings = {}
        ahead = list(self.future_columns)
        if "targets" not in settings and {TIME, TARGET} <= set(self.frame):
            roles["targets"] = [TARGET]
            ahead = ahead or _running_ahead(self.frame)
        taken = {TIME, SERIES, TARGET}
        for key in ("time", "series", "targets", "past", "static", "censored", "holidays"):
            taken.update(as_list(settings.get(key)))
        known = [name for name in ahead if name not in taken]
        if known:
            roles["known"] = known
        return roles


def upload_of(data: Data, future: pd.DataFrame | None = None) -> Upload:
    """A path is read as it is. The rows of `future` follow those of a frame."""
    if not isinstance(data, pd.DataFrame | pd.Series):
        if future is not None:
            raise ValueError("future goes with a data frame; in a file, put the future values in the last rows")
        return Upload(Path(data).read_bytes(), Path(data).name)
    frame = flat(data)
    future_columns: tuple[str, ...] = ()
    if future is not None:
        future = flat(future)
        future_columns = _covariates_of(future, frame)
        frame = pd.concat([frame, future], ignore_index=True)
    return Upload(_csv_of(frame), "", _options_of(frame), frame, future_columns)


def flat(data: "pd.DataFrame | pd.Series[Any]") -> pd.DataFrame:
    """Makes columns of an index that has times or names, and gives every column a name of text."""
    frame = data.to_frame(TARGET if data.name is None else data.name) if isinstance(data, pd.Series) else data
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) and frame.index.name is None:
        frame = frame.rename_axis(TIME)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        frame = frame.reset_index(named)
    return frame.reset_index(drop=True).rename(columns=str)


def as_list(value: Any) -> list[Any]:
    """A setting that takes a list also takes one name."""
    if value is None:
        return []
    return [value] if isinstance(value, str) else list(value)


def to_json(value: Any) -> bytes:
    """Also takes the numbers and arrays of NumPy and pandas."""
    return json.dumps(value, default=_plain).encode()


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a setting cannot be a {type(value).__name__}")
    return value.tolist()


def _is_time(column: "pd.Series[Any]") -> bool:
    return pd.api.types.is_datetime64_any_dtype(column) or isinstance(column.dtype, pd.PeriodDtype)


def _csv_of(frame: pd.DataFrame) -> bytes:
    """Times come first, since a line that starts with a name such as "#1" could be a comment."""
    times = [name for name in frame.columns if name == TIME or _is_time(frame[name])]
    written = frame[times + [name for name in frame.columns if name not in times]].copy()
    for name in times:
        if isinstance(written[name].dtype, pd.PeriodDtype):
            written[name] = written[name].dt.to_timestamp()
    return written.to_csv(index=False).encode()


def _options_of(frame: pd.DataFrame) -> Settings:
    """Says what the frame knows, so that the reader need not guess it."""
    options: Settings = {"decimal": "point", "case": "keep"}
    if TIME in frame:
        options["time"] = [TIME]
    if SERIES in frame:
        options["series"] = [SERIES]
    for dtype in frame.dtypes:
        zone = getattr(dtype, "tz", None)
        name = getattr(zone, "key", None) or getattr(zone, "zone", None)  # zoneinfo's and pytz's
        if name:
            options.setdefault("timezone", name)
    return options


def _covariates_of(future: pd.DataFrame, past: pd.DataFrame) -> tuple[str, ...]:
    """Leaves out the times, and the labels that only repeat which series a row is of."""
    lacking = [name for name in future.columns if name not in past]
    if lacking:
        raise ValueError(f"future has columns that the data lacks: {lacking}")
    return tuple(name for name in future.columns if not _is_time(future[name]) and future[name].notna().any())


def _running_ahead(frame: pd.DataFrame) -> list[str]:
    """The columns that have values after the target's newest."""
    newest = frame.loc[frame[TARGET].notna(), TIME].max()
    later = frame[frame[TIME] > newest]
    return [name for name in later.columns if later[name].notna().any()]
