"""Runs a job by the program on this machine, with no server."""

import json
import os
import shutil
import subprocess
import tempfile
import weakref
from pathlib import Path
from typing import Any

import pandas as pd

from prequel.errors import PrequelError
from prequel.layout import Layout
from prequel.results import LEVELS, Columns, Levels, Results
from prequel.upload import Data, Frame, Settings, Upload, roles_of, to_json, upload_of


def forecast(
    data: Data,
    horizon: int | None = None,
    *,
    level: Levels = LEVELS,
    quantiles: Levels = None,
    future: "Frame | None" = None,
    rivals: "Data | None" = None,
    **settings: Any,
) -> Any:
    """Forecasts a data frame or a file, and returns a row for each series and time.

    A target `y` gets its mean in `y`, each interval of `level` in `y-lo-90` and `y-hi-90`, and each of the `quantiles`
    in a column such as `y-q-99`. `future` has the coming values of covariates. `rivals` are other forecasts, for
    `combine=True`. Any other keyword is a setting.
    """
    if horizon is not None:
        settings["horizon"] = horizon
    settings["quantiles"] = Columns(level, quantiles).quantiles
    results = Run(upload_of(data, future), settings, _only("forecast.csv"), rivals)
    return results.forecast(level, quantiles)


def cross_validation(
    data: Data,
    horizon: int | None = None,
    *,
    level: Levels = LEVELS,
    quantiles: Levels = None,
    rivals: "Data | None" = None,
    **settings: Any,
) -> Any:
    """Forecasts from past times, each by nothing later, and returns the forecasts with their outcomes as Nixtla does.

    The times are the `cutoffs`, or the last few `windows`, or else those of the `rivals`, whose columns are added.
    StatsForecast's `cross_validation` gives such a frame.
    """
    if horizon is not None:
        settings["horizon"] = horizon
    if rivals is None and "cutoffs" not in settings:
        settings.setdefault("windows", 1)
    settings["quantiles"] = Columns(level, quantiles).quantiles
    tables = "cross_validation.csv" if rivals is None else "cross_validation.csv,rival_forecasts.csv"
    return Run(upload_of(data), settings, _only(tables), rivals).cross_validation(level, quantiles)


def run(
    data: "Data | None" = None,
    *,
    future: "Frame | None" = None,
    rivals: "Data | None" = None,
    from_job: "Run | None" = None,
    **settings: Any,
) -> "Run":
    """Runs any job, and returns its results. `from_job` is an earlier run whose network is to answer the data."""
    flags = ["--from", str(from_job.folder)] if from_job else []
    return Run(None if data is None else upload_of(data, future), settings, flags, rivals)


def _only(tables: str) -> list[str]:
    """The flags that write some tables, and what it takes to read those."""
    return ["--only", f"{tables},settings.json,data.json"]


class Run(Results):
    """A job that has run on this machine. Its files are in `folder` for as long as this object lives.

    `notes` has what the program said: its decisions, its warnings and its verdict.
    """

    def __init__(self, upload: Upload | None, settings: Settings, flags: list[str], rivals: "Data | None") -> None:
        self._home = Path(tempfile.mkdtemp(prefix="prequel-"))
        weakref.finalize(self, shutil.rmtree, self._home, ignore_errors=True)
        self.folder = self._home / "results"
        self._upload = upload
        self._rivals = None if rivals is None else upload_of(rivals)
        self._settings = settings
        arguments = ["run", "--settings", "settings.json", "--out", self.folder.name, *flags]
        if upload:
            self._settings = roles_of([upload], settings) | upload.options | settings
            (self._home / "data").write_bytes(upload.content)
            arguments.append("data")
        if self._rivals:
            (self._home / "rival").write_bytes(self._rivals.content)
            arguments += ["--rivals", "rival"]
        (self._home / "settings.json").write_bytes(to_json(self._settings))
        # One line is an estimate of the time, and the last names the folder.
        said = self._call(arguments).stderr.splitlines()[:-1]
        self.notes = [self._with_rows(line) for line in said if not line.startswith("This should take")]

    def forecast(self, level: Levels = LEVELS, quantiles: Levels = None) -> Any:
        """As `prequel.forecast`. Quantiles other than multiples of 0.05 must be in the run's setting `quantiles`."""
        settings = json.loads(self.file("settings.json"))
        return self._shape(self._read("forecast"), Columns(level, quantiles), settings, self.notes)

    def file(self, name: str) -> bytes:
        if not (self.folder / name).is_file():
            raise PrequelError("\n".join([f"the job has no {name}", *self.notes]))
        return (self.folder / name).read_bytes()

    def _layout(self) -> Layout:
        summary = json.loads(self.file("data.json")) if self._upload else {}
        return Layout.of(summary, self._settings.get("timezone"), self._upload)

    def _has_rivals(self) -> bool:
        return self._rivals is not None

    def _frames(self) -> list[pd.DataFrame]:
        return [] if self._upload is None or self._upload.frame is None else [self._upload.frame]

    def _sentences(self) -> list[str]:
        return self.notes

    def _with_rows(self, message: str) -> str:
        upload = self._rivals if message.startswith("rival: ") else self._upload
        return upload.with_rows(message) if upload else message

    def _call(self, arguments: list[str]) -> subprocess.CompletedProcess[str]:
        command = [_program(), *arguments]
        done = subprocess.run(command, cwd=self._home, capture_output=True, encoding="utf-8", check=False)
        if done.returncode != 0:
            _, _, message = done.stderr.partition("prequel: ")
            cause = self._with_rows(message).removeprefix("data: ").strip()
            raise PrequelError(cause or f"prequel ended with the status {done.returncode}: {done.stderr}")
        return done


def _program() -> str:
    name = os.environ.get("PREQUEL_PROGRAM", "prequel")
    path = shutil.which(name)
    if path is None:
        raise PrequelError(f"the program {name} was not found: put it on PATH, or give its path in PREQUEL_PROGRAM")
    return os.path.abspath(path)
