"""Times LightGBM, on one thread, at the work of BenchmarkTrees in engine/internal/boost."""

import time

import lightgbm
import numpy as np
from numpy.typing import NDArray


def friedman(seed: int) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    source = np.random.default_rng(seed)
    x = source.random((30_000, 80), dtype=np.float32)
    mean = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4] - 14
    return x, mean + source.normal(size=len(x))


settings = {"num_leaves": 31, "min_data_in_leaf": 40, "learning_rate": 0.1, "feature_fraction": 0.3, "max_bin": 63}
x, y = friedman(1)
seconds = []
for _ in range(5):
    began = time.perf_counter()
    forest = lightgbm.train(settings | {"num_threads": 1, "verbose": -1}, lightgbm.Dataset(x, y), 100)
    seconds.append(time.perf_counter() - began)
x, y = friedman(2)
error = np.mean((np.asarray(forest.predict(x)) - y) ** 2)
print(f"LightGBM {lightgbm.__version__}: {min(seconds):.3f} s, squared error {error:.3f}")
