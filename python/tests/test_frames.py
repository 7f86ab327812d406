import numpy as np
import pandas as pd
import pytest

import prequel

DAYS = pd.date_range("2024-01-01", periods=40)


def test_a_nixtla_frame_comes_back_in_its_own_columns(forecast, panel):
    data = panel(DAYS).assign(other=np.arange(80.0))
    got = forecast(data, 3, level=[95], quantiles=[0.5])
    assert list(got) == ["unique_id", "ds", "y", "y-lo-95", "y-hi-95", "y-q-50"]
    assert got.dtypes[:2].equals(data.dtypes[:2])
    assert list(got["ds"]) == list(pd.date_range("2024-02-10", periods=3)) * 2
    assert np.allclose(got["y"], [100] * 3 + [200] * 3, atol=2)
    assert ((got["y-hi-95"] - got["y-lo-95"]).between(2, 8)).all()  # It is 3.9 for the noise alone.


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range(end="2024-10-29", periods=43, tz="Europe/Berlin"),
        pd.date_range(end="2024-10-27 03:00", periods=43, freq="h", tz="Europe/Berlin"),
        pd.date_range("2024-01-01T00:00+05:30", periods=43, freq="h", unit="s"),
        pd.date_range("2020-01-31", periods=43, freq="ME"),
        pd.period_range("2010Q1", periods=43, freq="Q"),
        pd.Index(np.arange(43) * 5 + 10),
        pd.Index(np.arange(43) + 1980),
    ],
    ids=["days over a clock change", "hours over one", "an offset", "months' ends", "periods", "steps", "years"],
)
def test_times_go_on_as_they_came(forecast, panel, times):
    got = forecast(panel(times[:-3], ["a"]), 3)
    pd.testing.assert_index_equal(pd.Index(got["ds"]), times[-3:], check_names=False)


@pytest.mark.parametrize("names", [["#1", "007", "7", "=SUM(A1)", "NA", "a", "A", " b ", "x / y", "店"], [30, 4, -1]])
def test_series_keep_their_names(forecast, panel, names):
    data = panel(DAYS, names)
    data["unique_id"] = data["unique_id"].astype("category")
    got = forecast(data, 1)
    assert got["unique_id"].dtype == data["unique_id"].dtype
    assert dict(zip(got["unique_id"], (got["y"] / 100).round(), strict=True)) == {n: i + 1 for i, n in enumerate(names)}


def test_a_series_named_total_is_kept_though_it_is_the_sum(forecast, panel):
    data = panel(DAYS)
    total = data.groupby("ds", as_index=False)["y"].sum().assign(unique_id="Total")
    got = forecast(pd.concat([data, total]), 1)
    assert list(got["unique_id"]) == ["a", "b", "Total"]


def test_an_index_of_times_and_several_targets(forecast, panel):
    wide = panel(DAYS).pivot(index="ds", columns="unique_id", values="y").rename_axis("day")
    got = forecast(wide, 2, level=[])
    assert list(got) == ["day", "a", "b"]
    assert np.allclose(got[["a", "b"]], [100, 200], atol=2)
    assert list(forecast(wide["b"].rename_axis(None), 2, level=[])) == ["ds", "b"]


def test_future_values_drive_the_forecast(forecast):
    noise = np.random.default_rng(1)
    days = pd.date_range("2024-01-01", periods=202)
    data = pd.DataFrame({"ds": days[:-2], "offer": noise.random(200) < 0.3})
    data["y"] = 50 + 40 * data["offer"] + noise.normal(size=200)
    future = pd.DataFrame({"ds": days[-2:], "offer": [True, False]})
    assert np.allclose(forecast(data, 2, future=future)["y"], [90, 50], atol=5)
    assert np.allclose(forecast(pd.concat([data, future]), 2)["y"], [90, 50], atol=5)
    with pytest.raises(prequel.PrequelError, match="offer"):
        forecast(data, 2, known=["offer"])


def test_two_keys_and_their_groups(forecast, panel):
    data = panel(DAYS, [1, 2]).rename(columns={"unique_id": "item", "ds": "date", "y": "sales"})
    data = pd.concat([data.assign(store="North"), data.assign(store="South")])[["store", "item", "date", "sales"]]
    got = forecast(data, 1, groups=[[]], level=[]).set_index(["store", "item"])["sales"]
    assert got["South", 2] == pytest.approx(200, abs=2)
    assert got["total"].item() == pytest.approx(600, abs=4)


def test_a_refusal_has_prequels_own_message(forecast, panel):
    with pytest.raises(prequel.PrequelError, match='unknown .*"horizn".*horizon'):
        forecast(panel(DAYS), 3, horizn=np.int64(3))
    with pytest.raises(prequel.PrequelError, match="2024-01-01"):
        forecast(panel(DAYS.insert(0, DAYS[0])), 3)


@pytest.fixture
def priced(panel):
    """Sales fall by 30 on the days of a high price. The last two rows of each series are to be forecast."""
    data = panel(pd.date_range("2024-10-01", periods=122)).assign(kind="food")
    data["price"] = np.tile([*np.random.default_rng(2).integers(1, 3, 120), 1, 2], 2)
    data["y"] = (data["y"] - 30 * (data["price"] - 1)).where(data["ds"] < "2025-01-29")
    return data


def test_a_covariate_is_known_however_its_future_is_given(forecast, priced):
    past, future = priced.dropna(), priced[priced["y"].isna()].drop(columns="y")
    names = {"unique_id": "store", "ds": "date", "y": "sales"}
    for got in (
        forecast(priced, 2, targets="y")["y"],
        forecast(priced.assign(ds=priced["ds"].dt.strftime("%m/%d/%Y")), 2)["y"],
        forecast(past, 2, future=future[["ds", "price"]][:2])["y"],
        forecast(past.rename(columns=names), 2, future=future.rename(columns=names))["sales"],
    ):
        assert np.allclose(got, [100, 70, 200, 170], atol=12)
    with pytest.raises(ValueError, match="leave that column out"):
        forecast(past, 2, future=future.assign(y=0))


def test_future_rows_may_be_appended_before_the_job_starts(client, priced):
    dataset = client.upload(priced.dropna())
    dataset.append(priced[priced["y"].isna()][["unique_id", "ds", "price"]])
    job = dataset.start(horizon=2)
    assert job.describe()["settings"]["known"] == ["price"]
    assert np.allclose(job.forecast(what_if=pd.DataFrame({"price": [2, 1]}))["y"], [70, 100, 170, 200], atol=12)


def test_an_unnamed_index_keeps_its_series_and_times(forecast, panel):
    data = panel(DAYS)[::-1]
    data = data.assign(ds=data["ds"].dt.date).set_index(["unique_id", "ds"]).rename_axis([None, None])
    got = forecast(data["y"].rename("time"), 1, level=90, quantiles=1 / 3).set_index("unique_id")
    assert list(got) == ["ds", "time", "time-lo-90", "time-hi-90", "time-q-33.3333"]
    assert got.loc["b", "ds"] == pd.Timestamp("2024-02-10")


@pytest.mark.parametrize(
    "dtype", ["timestamp[us, tz=Europe/Berlin][pyarrow]", "datetime64[us, dateutil/Europe/Berlin]"]
)
def test_a_zone_of_any_library_foresees_the_clock_change(forecast, panel, dtype):
    days = pd.date_range(end="2024-10-29", periods=43, tz="Europe/Berlin")
    data = panel(days[:-3], ["a"]).astype({"ds": dtype}).assign(made=pd.Timestamp("2024-01-01", tz="Asia/Tokyo"))
    assert list(forecast(data, 3)["ds"]) == list(days[-3:])


def test_steps_that_are_left_out_give_a_warning(forecast, panel):
    days = pd.date_range(end="2024-06-01", periods=90)
    with pytest.warns(UserWarning, match="2 series, such as 'a', got fewer than 1 steps"):
        got = forecast(panel(days[days.dayofweek < 6]), 1, level=[])
    assert list(got) == ["unique_id", "ds", "y"]
    assert got.empty
