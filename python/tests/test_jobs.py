import gc
import socket

import arviz
import numpy as np
import pandas as pd
import pytest

import prequel

DAYS = pd.date_range("2024-03-01", periods=41, tz="America/New_York")
MODEL = "m ~ normal(0, 10)\nrows 4\nobserve y ~ normal(m, 1)"
SETS = pd.DataFrame({"dataset": ["007"] * 4 + ["b"] * 4, "y": [1.0, 2, 3, 2, -5, -4, -6, -5]})


def test_a_following_job_takes_in_appended_rows(client, panel):
    data = panel(DAYS, [1, 2])
    dataset = client.upload(data[data["ds"] < DAYS[-1]], "sales")
    job = dataset.start(horizon=2, follow=True)
    assert job.forecast()["ds"].min() == DAYS[-1]

    today = data[data["ds"] == DAYS[-1]]
    assert "2 new rows" in dataset.append(today)
    got = job.forecast()
    assert got["ds"].min() == DAYS[-1] + pd.Timedelta(days=1)
    assert got.dtypes[:2].equals(data.dtypes[:2])
    totals = job.table("totals")
    assert list(totals["unique_id"]) == [1, 2]
    assert np.allclose(totals["mean"], [200, 400], atol=4)
    assert str(client.job(job.id).forecast()["ds"].dt.tz) == "America/New_York"

    with pytest.raises(prequel.PrequelError) as refusal:
        dataset.append(today.assign(y=0.5))
    assert (refusal.value.status, refusal.value.code) == (409, "revises_past")
    dataset.append(today.assign(y=0.5), revise=True)
    assert dataset.describe()["version"] == 3


def test_waiting_shows_a_bar_and_ends_when_the_job_is_cancelled(client, panel, capsys):
    job = client.upload(panel(pd.date_range("2020-01-01", periods=400))).start(thin=10000, chain_length=64)
    with pytest.raises(TimeoutError):
        job.wait(timeout=2)
    assert " 0/" in capsys.readouterr().err
    job.cancel()
    with pytest.raises(prequel.PrequelError, match="cancelled"):
        job.wait()
    job.delete()
    with pytest.raises(prequel.PrequelError) as refusal:
        job.describe()
    assert refusal.value.status == 404


def test_lesser_tokens_and_wrong_ones(client, panel):
    data = panel(DAYS, ["a"])
    dataset = client.upload(data[:-1])
    token = client.call("POST", "/tokens", {"name": "gauge", "scope": "append", "dataset": dataset.id})["token"]
    with prequel.Client(client.url, token) as gauge:
        gauge.dataset(dataset.id).append(data[-1:])
    assert dataset.describe()["steps"] == len(DAYS)
    with prequel.Client(client.url, "wrong") as stranger, pytest.raises(prequel.PrequelError, match="Bearer"):
        stranger.upload(data)


@pytest.mark.parametrize("where", ["local", "server"])
def test_inference_gives_arviz_data_and_a_network_to_reuse(client, where):
    start = prequel.run if where == "local" else client.infer
    trained = start(SETS, formula=MODEL, epochs=5, simulations=512)
    assert list(trained.table("summary")[".dataset"]) == ["007", "b"]
    summary = arviz.summary(start(SETS[4:], from_job=trained).posterior(), round_to=3)
    assert summary["mean"].item() == pytest.approx(-5 * 4 / 4.01, abs=4 * 0.5 / np.sqrt(100))


def test_a_run_of_a_file_has_a_posterior_and_cleans_up(panel, tmp_path):
    panel(DAYS, ["a"]).to_csv(tmp_path / "a.csv", index=False, sep=";")
    results = prequel.run(tmp_path / "a.csv", model="linear", features="none", window=1, horizon=1)
    assert len(arviz.summary(results.posterior())) == 3
    with pytest.raises(prequel.PrequelError, match="q0.025"):
        results.forecast(level=[95])
    folder = results.folder
    del results
    gc.collect()
    assert not folder.exists()


def test_a_missing_program_says_what_to_do(panel, monkeypatch):
    monkeypatch.setenv("PREQUEL_PROGRAM", "no-such-program")
    with pytest.raises(prequel.PrequelError, match="PATH"):
        prequel.forecast(panel(DAYS))


def test_a_query_in_a_path_is_kept(client, panel):
    job = client.upload(panel(DAYS)).start(horizon=2).wait()
    assert client.call("GET", f"/jobs/{job.id}/why?series=b")["series"] == "b"
    answer = client.call("GET", f"/jobs/{job.id}/series?series=b", limit=5)
    assert [row["series"] for row in answer["rows"]] == ["b"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_no_proxy_is_sent_the_token_of_a_server_on_this_machine(client, monkeypatch, host):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
    for name in ("HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(name, proxy)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    with prequel.Client(client.url.replace("127.0.0.1", host), "secret") as direct:
        assert "jobs" in direct.call("GET", "/jobs")
