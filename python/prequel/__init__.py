"""Probabilistic forecasts and posteriors from Prequel, as data frames.

`forecast`, `cross_validation` and `run` use the program on this machine, and `Client` talks to a server.
"""

from prequel.client import Client, Dataset, Job
from prequel.errors import PrequelError
from prequel.local import Run, cross_validation, forecast, run

__all__ = ["Client", "Dataset", "Job", "PrequelError", "Run", "cross_validation", "forecast", "run"]
