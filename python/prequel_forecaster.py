"""Makes a NumPy function a forecaster for Prequel. docs/tasks/programs.md has an example, and the protocol."""

import json
import os
import re
import sys
from collections.abc import Callable, Mapping
from types import SimpleNamespace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


class Noise:
    """Random draws for every particle and member, in which nearby arguments give nearby values.

    A step must make the same calls in the same order, whatever the values are.
    """

    def __init__(self, seed: int, shape: tuple[int, int]) -> None:
        self._generator = np.random.default_rng(seed)
        self._shape = shape

    def normal(self, mean: ArrayLike = 0, sd: ArrayLike = 1) -> Array:
        return _array(mean) + _array(sd) * self._generator.standard_normal(self._shape)

    def uniform(self, low: ArrayLike = 0, high: ArrayLike = 1) -> Array:
        return _array(low) + (_array(high) - _array(low)) * self._generator.random(self._shape)

    def exponential(self, rate: ArrayLike = 1) -> Array:
        return self._generator.standard_exponential(self._shape) / _array(rate)

    def poisson(self, mean: ArrayLike) -> Array:
        return self._count(_array(mean), _array(0))

    def binomial(self, trials: ArrayLike, chance: ArrayLike) -> Array:
        n, p = _array(trials), _array(chance)
        rarer = np.minimum(p, 1 - p)
        count = np.minimum(self._count(n * rarer, rarer), n)
        return np.where(p > 0.5, n - count, count)

    def _count(self, mean: Array, chance: Array) -> Array:
        """A binomial count whose chance is at most a half, or a Poisson one if that is 0.

        A small one is found by summing, and a large one by the expansion of Giles (2016).
        """
        z, level = self.normal(), self.uniform()
        mean, chance, level = np.broadcast_arrays(mean, chance, level)
        failure = 1 - chance
        both = chance * failure
        sd = np.sqrt(mean * failure)
        skew = (2 + 2 * chance + (failure - chance) * z * z) / 6
        tails = z * (14 * both - 2 - (1 + 2 * both) * z * z) / (72 * sd)
        counts: Array = np.maximum(np.floor(mean + sd * z + skew + tails), 0)
        small = sd * sd <= 10
        counts[small] = _summed(mean[small], chance[small], level[small])
        return counts


def _summed(mean: Array, chance: Array, level: Array) -> Array:
    mass = np.exp(mean * np.where(chance > 0, np.log1p(-chance) / chance, -1))
    counts, left = np.zeros_like(mean), level - mass
    for k in range(100):
        going = (left > 0) & (mass > 0)
        if not going.any():
            break
        counts += going
        mass = mass * (mean - k * chance) / ((k + 1) * (1 - chance))
        left -= mass
    return counts


def _array(values: ArrayLike) -> Array:
    return np.asarray(values, dtype=np.float64)


def _names(formula: str, line: str) -> list[str]:
    return re.findall(r"^\s*" + line.replace("NAME", r"(\w+)"), formula, re.MULTILINE)


def serve(formula: str, step: Callable[[SimpleNamespace, Noise], Mapping[str, ArrayLike]]) -> None:
    """Answers Prequel until it hangs up.

    step takes the parameters, inputs, states and observed columns, and t, as attributes. An observed column holds its value in the step
    before. It returns each observed column's draw and each state that has changed, by name.
    """
    parameters, inputs = _names(formula, r"NAME\s*~"), _names(formula, r"input\s+NAME")
    states, observed = _names(formula, r"state\s+NAME"), _names(formula, r"observe\s+NAME")
    columns = states + observed

    # Replies get standard output to themselves, and whatever else is printed goes to standard error.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def reply(line: Mapping[str, object], numbers: bytes = b"") -> None:
        replies.write(json.dumps(line).encode() + b"\n" + numbers)
        replies.flush()

    def read(*shape: int) -> Array:
        return np.frombuffer(bytearray(sys.stdin.buffer.read(8 * int(np.prod(shape)))), "<f8").reshape(shape)

    np.seterr(all="ignore")  # A particle that overflows only loses its weight.
    reply({"formula": formula})
    for line in sys.stdin.buffer:
        request = json.loads(line)
        particles, members = request["particles"], request["members"]
        now = SimpleNamespace(t=request["t"], **dict(zip(inputs, request["inputs"], strict=True)))
        vars(now).update(zip(parameters, read(len(parameters), particles, 1), strict=True))
        values = read(len(columns), particles, members)
        vars(now).update(zip(columns, values, strict=True))

        changed = step(now, Noise(request["seed"], (1 if request["shared"] else particles, members)))
        if not set(observed) <= set(changed) <= set(columns):
            sys.exit(f"step must return {observed} and any of {states}, and returned {list(changed)}")
        results = np.empty_like(values)
        for i, name in enumerate(columns):
            results[i] = changed.get(name, values[i])
        reply({"numbers": results.size}, results.tobytes())
