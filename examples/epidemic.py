"""epidemic.model as a program. Run it as docs/tasks/programs.md says, with python/ on PYTHONPATH."""

from types import SimpleNamespace

import numpy as np

from prequel_forecaster import Array, Noise, serve

FORMULA = """
beta ~ lognormal(log(0.4), 0.5)
gamma ~ lognormal(log(0.2), 0.5)
state S = 19985
state I = 15
observe cases
report R0 = beta / gamma
"""


def step(now: SimpleNamespace, noise: Noise) -> dict[str, Array]:
    infected = noise.binomial(now.S, 1 - np.exp(-now.beta * now.I / 20000))
    recovered = noise.binomial(now.I, 1 - np.exp(-now.gamma))
    cases = noise.poisson(0.6 * infected + 0.1)
    return {"S": now.S - infected, "I": now.I + infected - recovered, "cases": cases}


serve(FORMULA, step)
