"""Probabilistic forecasts and posteriors from Prequel, as data frames.

`forecast` and `run` use the program on this machine, and `Client` talks to a server.
"""

from prequel.client import Client, Dataset, Job
from prequel.errors import PrequelError
from prequel.local import Run, forecast, run

__all__ = ["Client", "Dataset", "Job", "PrequelError", "Run", "forecast", "run"]
