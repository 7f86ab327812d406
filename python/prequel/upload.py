"""Turns a data frame or a file into what Prequel reads, and settings into JSON."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

if TYPE_CHECKING:
    import polars as pl

Frame: TypeAlias = "pd.DataFrame | pl.DataFrame"
Data: TypeAlias = "Frame | pd.Series[Any] | str | os.PathLike[str]"
Settings: TypeAlias = dict[str, Any]

# The names of Nixtla's columns.
SERIES = "unique_id"
TIME = "ds"
TARGET = "y"

# With any of these, the model says what the columns are for.
_MODEL_KEYS = {"formula", "forecaster", "simulator", "from_job", "preset"}


@dataclass(frozen=True)
class Upload:
    """A file, with the reading options and the frames that it came from, if any."""

    content: bytes
    name: str = ""
    options: Settings = field(default_factory=dict)
    # It ends with the rows of `future`.
    frame: pd.DataFrame | None = None
    future: pd.DataFrame | None = None
    # The frame's own index, and the types of a frame that came from Polars.
    labels: "pd.Index[Any] | None" = None
    polars_schema: Mapping[str, Any] | None = None

    def with_rows(self, message: str) -> str:
        """Names the frame's rows where a message names the lines of the file."""
        if self.labels is None:
            return message
        labels = self.labels

        def row(line: re.Match[str]) -> str:
            place = int(line[0]) - 1
            if place >= len(labels):
                return f"{place - len(labels)} of future"
            return str(place) if str(labels[place]) == str(place) else f"{place} (index {labels[place]})"

        def rows(lines: re.Match[str]) -> str:
            return "row" + re.sub(r"\d+", row, lines[1])

        return re.sub(r"\bline(s? \d+(?: and \d+)?)", rows, message)


def upload_of(data: Data, future: "Frame | None" = None) -> Upload:
    """A path is read as it is. The rows of `future` follow those of a frame."""
    if isinstance(data, str | os.PathLike):
        if future is not None:
            raise ValueError("future goes with a data frame; in a file, put the future values in the last rows")
        return Upload(Path(data).read_bytes(), Path(data).name)
    schema = None if isinstance(data, pd.DataFrame | pd.Series) else data.schema
    given = _in_pandas(data)
    frame, coming = _flat(given), None
    if future is not None:
        coming = _flat(_in_pandas(future))
        if SERIES in frame and SERIES not in coming:
            coming = frame[[SERIES]].drop_duplicates().merge(coming, how="cross")
        _refuse_targets_in(coming, [TARGET] if TIME in frame else [])
        frame = pd.concat([frame, coming], ignore_index=True)
    for name in {SERIES, TIME} & set(frame):
        if frame[name].isna().any():
            raise ValueError(f"some rows have no {name}")
    return Upload(_parquet_of(frame), "", _options_of(frame), frame, coming, given.index, schema)


def roles_of(uploads: Sequence[Upload], settings: Mapping[str, Any]) -> Settings:
    """What the frames say of their columns: that Nixtla's `y` is the target, and that coming values are known."""
    if not uploads or uploads[0].frame is None or _MODEL_KEYS & settings.keys():
        return {}
    targets = settings.get("targets") or ([TARGET] if {TIME, TARGET} <= set(uploads[0].frame) else [])
    futures = [upload.future for upload in uploads if upload.future is not None]
    for future in futures:
        _refuse_targets_in(future, [targets] if isinstance(targets, str) else targets)
    roles: Settings = {"targets": targets} if targets else {}
    return roles | ({"find_known": True} if targets or futures else {})


def _refuse_targets_in(future: pd.DataFrame, targets: Sequence[str]) -> None:
    """Their values would be taken for observations."""
    for name in targets:
        if name in future and future[name].notna().any():
            raise ValueError(f"future has values of {name}, which is to be forecast; leave that column out")


def to_json(value: Any) -> bytes:
    """Also takes times, and the numbers and arrays of NumPy and pandas."""
    return json.dumps(value, default=_plain, allow_nan=False).encode()


def _plain(value: Any) -> Any:
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if not hasattr(value, "tolist"):
        raise TypeError(f"a setting cannot be a {type(value).__name__}")
    return value.tolist()


def _in_pandas(data: "Frame | pd.Series[Any]") -> "pd.DataFrame | pd.Series[Any]":
    return data if isinstance(data, pd.DataFrame | pd.Series) else data.to_pandas()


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


def _holds_codes(values: "pd.Series[Any]") -> bool:
    """Is true of text that could be taken for numbers, such as "007"."""
    distinct: list[Any] = list(values.dropna().unique()) if values.dtype.kind in "OU" else []
    return len(distinct) > 0 and all(isinstance(value, str) and value.isdigit() for value in distinct)


def _parquet_of(frame: pd.DataFrame) -> bytes:
    """Times come first, since a row that starts with a name such as "#1" could be a comment."""
    times = _time_columns(frame)
    written = frame[times + [name for name in frame.columns if name not in times]].copy()
    for name in written.columns:
        if isinstance(written[name].dtype, pd.PeriodDtype):
            written[name] = written[name].dt.to_timestamp()
        elif written[name].dtype == object:  # It may mix types, which Parquet cannot.
            written[name] = written[name].astype("string")
    return written.to_parquet(index=False)


def _options_of(frame: pd.DataFrame) -> Settings:
    """Says what the frame knows, so that the reader need not guess it."""
    options: Settings = {"decimal": "point", "case": "keep"}
    if TIME in frame:
        options["time"] = [TIME]
        texts = [name for name in frame if name not in (SERIES, TIME, TARGET) and _holds_codes(frame[name])]
        options |= {"types": dict.fromkeys(texts, "text")} if texts else {}
    if SERIES in frame:
        options["series"] = [SERIES]
    for name in _time_columns(frame)[:1]:
        zone = frame[name].dt.tz if frame[name].dtype.kind == "M" else None
        # dateutil's zones have only a file's path for a name. A fixed offset is in the times themselves.
        named = re.search(r"(?:^|zoneinfo/)([A-Z][\w/+-]*)(?:'\))?$", str(zone))
        if zone is not None and named:
            options["timezone"] = named[1]
    return options
