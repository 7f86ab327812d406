"""Gives columns the roles that the shape of a data frame implies."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from prequel.layout import Layout
from prequel.upload import TARGET, TIME, Settings, Upload, refuse_targets_in

# With any of these, the model says what the columns are for.
_MODEL_KEYS = {"formula", "forecaster", "simulator", "from_job", "preset"}
_OTHER_ROLES = ("past", "static", "censored", "holidays", "ignore", "issued", "member")


def needs_roles(upload: Upload, settings: Mapping[str, Any]) -> bool:
    return upload.frame is not None and not _MODEL_KEYS & settings.keys()


def roles_of(uploads: Sequence[Upload], layout: Layout, settings: Mapping[str, Any]) -> Settings:
    """The `targets` and the `known` covariates, beside some settings. The first upload needs roles."""
    is_nixtla = uploads[0].frame is not None and {TIME, TARGET} <= set(uploads[0].frame)
    targets = _as_list(settings.get("targets")) or ([TARGET] if is_nixtla else [])
    taken = {*targets, *layout.time_columns, *layout.series_columns}
    for key in _OTHER_ROLES:
        taken.update(_as_list(settings.get(key)))

    ahead: list[str] = []
    for upload in uploads:
        if upload.future is not None:
            refuse_targets_in(upload.future, targets)
            ahead += list(upload.future.columns)
        elif upload.frame is not None and targets:
            ahead += _running_ahead(upload.frame, layout, targets)
    known = [name for name in dict.fromkeys(ahead) if name not in taken and _varies(uploads, layout, name)]
    return {key: names for key, names in {"targets": targets, "known": known}.items() if names}


def _as_list(value: Any) -> list[str]:
    """A setting that takes a list also takes one name."""
    if value is None:
        return []
    return [value] if isinstance(value, str) else list(value)


def _running_ahead(frame: pd.DataFrame, layout: Layout, targets: list[str]) -> list[str]:
    """The columns that have values after the targets' newest."""
    is_observed = frame.reindex(columns=targets).notna().any(axis=1)
    if is_observed.all():
        return []
    times = frame[layout.time] if layout.time in frame else frame.index.to_series()
    if pd.api.types.is_string_dtype(times):
        times = pd.to_datetime(times, errors="coerce", utc=True)
    later = frame[times > times[is_observed].max()] if is_observed.any() else frame
    return [name for name in later.columns if later[name].notna().any()]


def _varies(uploads: Sequence[Upload], layout: Layout, name: str) -> bool:
    """A column that never changes within a series only describes it."""
    keys = list(layout.series_columns)
    rows = pd.concat(upload.frame.reindex(columns=[*keys, name]) for upload in uploads if upload.frame is not None)
    return len(rows.drop_duplicates()) > (len(rows[keys].drop_duplicates()) if keys else 1)
