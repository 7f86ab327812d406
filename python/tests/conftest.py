"""These run against the installed wheel and the real program: see e2e/python_test.go."""

import os
import subprocess
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

import prequel


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    command = [os.environ["PREQUEL_PROGRAM"], "serve", "--addr=127.0.0.1:0", "--token=secret", "--log-level=error"]
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("server"), stdout=subprocess.PIPE, text=True) as server:
        link = urlsplit(next(line for line in server.stdout if "/login" in line).strip())
        with prequel.Client(f"http://{link.netloc}/", "secret") as connected:
            yield connected
        server.terminate()


@pytest.fixture(params=["local", "server"])
def forecast(request, client):
    """The same question, asked in each way."""

    def by_server(data, horizon, future=None, level=(80, 90), quantiles=(), **settings):
        return client.upload(data, future=future).start(horizon=horizon, **settings).forecast(level, quantiles)

    return prequel.forecast if request.param == "local" else by_server


@pytest.fixture
def panel():
    """Makes series whose values lie near 100, 200 and so on."""

    def make(times, names=("a", "b")):
        noise = np.random.default_rng(1)
        parts = [
            pd.DataFrame({"unique_id": name, "ds": times, "y": 100 * (i + 1) + noise.normal(size=len(times))})
            for i, name in enumerate(names)
        ]
        return pd.concat(parts, ignore_index=True)

    return make
