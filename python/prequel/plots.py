"""Draws a job's tables with Matplotlib."""

from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HORIZONS_OF_HISTORY = 5
_PAST_FORECASTS = 12


def draw_forecast(axes: "Axes", rows: pd.DataFrame, observed: "pd.Series[float]") -> None:
    _draw_observed(axes, observed.tail(max(_HORIZONS_OF_HISTORY * len(rows), 30)))
    _draw_fan(axes, rows, is_labelled=True)


def draw_backtest(axes: "Axes", rows: pd.DataFrame, observed: "pd.Series[float]") -> None:
    """Draws the newest forecasts that do not overlap."""
    starts: list[int] = []
    for origin in sorted(set(rows["origin"]), reverse=True):
        if len(starts) < _PAST_FORECASTS and (not starts or starts[-1] - origin >= rows["horizon"].max()):
            starts.append(origin)
    for origin in starts:
        _draw_fan(axes, rows[rows["origin"] == origin], is_labelled=origin == starts[0])
    if not observed.empty:
        _draw_observed(axes, observed[observed.index >= rows.loc[rows["origin"] == starts[-1], "time"].min()])


def draw_components(axes: "Axes", rows: pd.DataFrame) -> None:
    """The level is usually far larger than the rest, so it is drawn from its first value."""
    for part, own in rows.groupby("part", sort=False):
        if part == "level":
            first = own["value"].iloc[0]
            axes.plot(own["time"], own["value"] - first, label=f"level, less {first:.4g}")
        elif own["value"].any():
            axes.plot(own["time"], own["value"], label=str(part))


def draw_weights(axes: "Axes", rows: pd.DataFrame) -> None:
    """Draws those at the middle one of the leads that are recorded."""
    leads = sorted(set(rows["horizon"]))
    for expert, own in rows[rows["horizon"] == leads[len(leads) // 2]].groupby("expert", sort=False):
        (line,) = axes.plot(own["episode"], own["mean"], label=str(expert))
        axes.fill_between(own["episode"], own["q0.05"], own["q0.95"], color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set_xlabel("Episode")
    axes.set_ylabel("Weight")


def _draw_fan(axes: "Axes", rows: pd.DataFrame, is_labelled: bool) -> None:
    for low, high, label, alpha in ("q0.05", "q0.95", "90%", 0.2), ("q0.25", "q0.75", "50%", 0.3):
        axes.fill_between(
            rows["time"], rows[low], rows[high], color="C0", alpha=alpha, linewidth=0, label=label * is_labelled
        )
    marker = "o" if len(rows) == 1 else None
    axes.plot(rows["time"], rows["q0.5"], color="C0", marker=marker, label="Median" * is_labelled)


def _draw_observed(axes: "Axes", observed: "pd.Series[float]") -> None:
    if not observed.empty:
        axes.plot(observed.index, observed, ".-", color="black", linewidth=0.5, markersize=4, label="Observed")
