import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest

import prequel

matplotlib.use("agg")

DAYS = pd.date_range("2024-01-01", periods=80, tz="Europe/Berlin")


def rivals_of(data, cutoffs, horizon=2):
    """One rival is always 10 too high."""
    parts = [data[data["ds"] > cutoff].groupby("unique_id").head(horizon).assign(cutoff=cutoff) for cutoff in cutoffs]
    return pd.concat(parts).assign(high=lambda rows: rows["y"] + 10)


def test_cross_validation_has_nixtlas_layout_and_the_rivals_columns(panel):
    data = panel(DAYS)
    got = prequel.cross_validation(data, 2, level=[90], rivals=rivals_of(data, DAYS[[40, 50, 60]]))
    assert list(got) == ["unique_id", "ds", "cutoff", "y", "Prequel", "Prequel-lo-90", "Prequel-hi-90", "high"]
    assert list(got["cutoff"][:6]) == list(DAYS[[40, 40, 50, 50, 60, 60]])
    assert np.allclose(got["high"], got["y"] + 10)
    assert np.allclose(got["Prequel"], [100] * 6 + [200] * 6, atol=2)
    assert any('beats "high"' in note for note in got.attrs["notes"])


def test_windows_end_at_the_newest_row_and_cutoffs_may_be_times(panel):
    data = panel(DAYS, ["a"])
    windows = prequel.cross_validation(data, 3, windows=2)
    assert list(windows["ds"]) == list(DAYS[-6:])
    pd.testing.assert_frame_equal(prequel.cross_validation(data, 3, cutoffs=DAYS[[-7, -4]]), windows)


@pytest.mark.parametrize("where", ["local", "server"])
def test_results_have_rivals_plots_and_a_verdict(client, panel, where):
    data = panel(DAYS, ["a", "<b>"])
    settings = {"horizon": 2, "rivals": rivals_of(data, DAYS[20:70:5])}
    results = prequel.run(data, **settings) if where == "local" else client.upload(data).start(**settings)
    scores = results.table("rivals_by_series")
    assert list(scores["unique_id"]) == ["a", "<b>"]
    assert np.allclose(scores["rival_mae"], 10)
    assert len(results.cross_validation()) == 40
    assert "beats &quot;high&quot;" in results._repr_html_()

    lines = {line.get_label(): line for line in results.plot(series="<b>").lines}
    assert list(lines["Observed"].get_ydata()[-2:]) == list(data["y"][-2:])
    assert np.allclose(lines["Median"].get_ydata(), 200, atol=2)
    for kind, label in ("backtest", "Observed"), ("components", "week"), ("weights", "prior"):
        assert label in [line.get_label() for line in results.plot(kind).lines]
    with pytest.raises(prequel.PrequelError, match="'c'"):
        results.plot(series="c")


def test_polars_goes_in_and_comes_out(forecast, panel):
    data = pl.from_pandas(panel(DAYS.tz_localize(None), [7, 8])).cast({"ds": pl.Date, "unique_id": pl.Int16})
    got = forecast(data, 2, level=[])
    assert got.schema == data.schema
    assert np.allclose(got["y"], [100, 100, 200, 200], atol=2)
    assert prequel.cross_validation(data, 2).schema["cutoff"] == pl.Date


def test_an_error_names_the_frames_row(forecast, panel):
    data = panel(DAYS, ["a"]).astype({"y": object}).set_axis(range(100, 180))
    data.loc[105, "y"] = "many"
    with pytest.raises(prequel.PrequelError, match=r"row 5 \(index 105\)"):
        forecast(data, 1)


def test_a_rival_that_is_dated_too_late_is_refused_by_its_row(panel):
    data = panel(DAYS, ["a"])
    rivals = rivals_of(data, DAYS[[40]]).reset_index(drop=True).assign(cutoff=[DAYS[40], DAYS[42]])
    with pytest.raises(prequel.PrequelError, match="row 1: .* could have seen the outcome"):
        prequel.cross_validation(data, 2, rivals=rivals)


def test_codes_stay_text(client, panel):
    columns = client.upload(panel(DAYS).assign(zip=["01067", "10115"] * 80)).describe()["columns"]
    assert {column["name"]: column["type"] for column in columns}["zip"] == "text"


def test_it_ties_with_its_own_forecasts_however_the_rival_names_its_keys():
    days = pd.date_range("2024-01-01", periods=150, tz="Europe/Berlin")
    data = pd.DataFrame({"day": days, "sales": np.random.default_rng(1).poisson(0.4, len(days))})
    own = prequel.cross_validation(data, 3, windows=30, level=[90])
    rivals = own.rename(columns={"day": "ds"}).assign(ds=own["day"].dt.date, cutoff=own["cutoff"].dt.date)
    for columns in rivals, rivals.drop(columns=["Prequel-lo-90", "Prequel-hi-90"]):
        got = prequel.cross_validation(data, 3, rivals=columns)
        assert np.allclose(got["Prequel (rival)"], own["Prequel"])
        assert any('ties with "Prequel"' in note for note in got.attrs["notes"])
