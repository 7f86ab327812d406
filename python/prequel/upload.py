"""Turns a data frame or a file into what Prequel reads, and settings into JSON."""

import json
import os
import re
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


@dataclass(frozen=True)
class Upload:
    """A file, with the reading options and the frames that it came from, if any."""

    content: bytes
    name: str = ""
    options: Settings = field(default_factory=dict)
    # It ends with the rows of `future`.
    frame: pd.DataFrame | None = None
    future: pd.DataFrame | None = None


def upload_of(data: Data, future: pd.DataFrame | None = None) -> Upload:
    """A path is read as it is. The rows of `future` follow those of a frame."""
    if not isinstance(data, pd.DataFrame | pd.Series):
        if future is not None:
            raise ValueError("future goes with a data frame; in a file, put the future values in the last rows")
        return Upload(Path(data).read_bytes(), Path(data).name)
    frame = _flat(data)
    if future is not None:
        future = _flat(future)
        if SERIES in frame and SERIES not in future:
            future = frame[[SERIES]].drop_duplicates().merge(future, how="cross")
        refuse_targets_in(future, [TARGET] if TIME in frame else [])
        frame = pd.concat([frame, future], ignore_index=True)
    for name in {SERIES, TIME} & set(frame):
        if frame[name].isna().any():
            raise ValueError(f"some rows have no {name}")
    return Upload(_csv_of(frame), "", _options_of(frame), frame, future)


def refuse_targets_in(future: pd.DataFrame, targets: list[str]) -> None:
    """Their values would be taken for observations."""
    for name in targets:
        if name in future and future[name].notna().any():
            raise ValueError(f"future has values of {name}, which is to be forecast; leave that column out")


def to_json(value: Any) -> bytes:
    """Also takes the numbers and arrays of NumPy and pandas."""
    return json.dumps(value, default=_plain, allow_nan=False).encode()


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a setting cannot be a {type(value).__name__}")
    return value.tolist()


def _flat(data: "pd.DataFrame | pd.Series[Any]") -> pd.DataFrame:
    """Makes columns of the index, but for a level that only numbers the rows."""
    frame = data.to_frame(TARGET if data.name is None else data.name) if isinstance(data, pd.Series) else data
    frame = frame.rename(columns=str)
    if not frame.columns.is_unique:
        raise ValueError(f"these columns' names repeat: {list(frame.columns[frame.columns.duplicated()])}")
    levels = {}
    for place, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(place)
        if name is None and _holds_times(values):
            name = TIME
        elif name is None and place < frame.index.nlevels - 1:
            name = SERIES if SERIES not in levels else f"level_{place}"
        elif name is None and not pd.api.types.is_numeric_dtype(values):
            name = "index"
        if name is not None and str(name) not in frame:
            levels[str(name)] = values
    return pd.concat([pd.DataFrame(levels), frame.reset_index(drop=True)], axis=1)


def _holds_times(values: "pd.Series[Any] | pd.Index[Any]") -> bool:
    if values.dtype.kind == "M" or isinstance(values.dtype, pd.PeriodDtype):
        return True
    return len(values) > 0 and re.match(r"\d{4}-\d\d-\d\d", str(values.array[0])) is not None


def _time_columns(frame: pd.DataFrame) -> list[str]:
    return [TIME] if TIME in frame else [name for name in frame.columns if _holds_times(frame[name])]


def _csv_of(frame: pd.DataFrame) -> bytes:
    """Times come first, since a line that starts with a name such as "#1" could be a comment."""
    times = _time_columns(frame)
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
    for name in _time_columns(frame)[:1]:
        zone = frame[name].dt.tz if frame[name].dtype.kind == "M" else None
        # dateutil's zones have only a file's path for a name. A fixed offset is in the times themselves.
        named = re.search(r"(?:^|zoneinfo/)([A-Z][\w/+-]*)(?:'\))?$", str(zone))
        if zone is not None and named:
            options["timezone"] = named[1]
    return options
