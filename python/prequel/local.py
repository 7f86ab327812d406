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
from prequel.roles import needs_roles, roles_of
from prequel.upload import Data, Settings, Upload, to_json, upload_of


def forecast(
    data: Data,
    horizon: int | None = None,
    *,
    level: Levels = LEVELS,
    quantiles: Levels = None,
    future: pd.DataFrame | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Forecasts a data frame or a file, and returns a row for each series and time.

    A target `y` gets its mean in `y`, each interval of `level` in `y-lo-90` and `y-hi-90`, and each of the `quantiles`
    in a column such as `y-q-99`. `future` has the coming values of covariates. Any other keyword is a setting.
    """
    if horizon is not None:
        settings["horizon"] = horizon
    settings["quantiles"] = Columns(level, quantiles).quantiles
    results = Run(upload_of(data, future), settings, ["--only", "forecast.csv", "--only", "settings.json"])
    return results.forecast(level, quantiles)


def run(
    data: "Data | None" = None, *, future: pd.DataFrame | None = None, from_job: "Run | None" = None, **settings: Any
) -> "Run":
    """Runs any job, and returns its results. `from_job` is an earlier run whose network is to answer the data."""
    flags = ["--from", str(from_job.folder)] if from_job else []
    return Run(None if data is None else upload_of(data, future), settings, flags)


class Run(Results):
    """A job that has run on this machine. Its files are in `folder` for as long as this object lives.

    `notes` has what the program said: its decisions, its warnings and its verdict.
    """

    def __init__(self, upload: Upload | None, settings: Settings, flags: list[str]) -> None:
        self._home = Path(tempfile.mkdtemp(prefix="prequel-"))
        weakref.finalize(self, shutil.rmtree, self._home, ignore_errors=True)
        self.folder = self._home / "results"
        self._upload = upload
        self._settings = settings
        self._read_layout: Layout | None = None
        arguments = ["run", "--settings", "settings.json", "--out", self.folder.name, *flags]
        if upload:
            self._settings = upload.options | settings
            (self._home / "data").write_bytes(upload.content)
            arguments.append("data")
            if needs_roles(upload, settings):
                self._settings = roles_of([upload], self._layout(), settings) | self._settings
        (self._home / "settings.json").write_bytes(to_json(self._settings))
        # The first line is an estimate of the time, and the last names the folder.
        self.notes = self._call(arguments).stderr.splitlines()[1:-1]

    def forecast(self, level: Levels = LEVELS, quantiles: Levels = None) -> pd.DataFrame:
        """As `prequel.forecast`. Quantiles other than multiples of 0.05 must be in the run's setting `quantiles`."""
        settings = json.loads(self.file("settings.json"))
        return self._shape(self._read("forecast"), Columns(level, quantiles), settings, self.notes)

    def file(self, name: str) -> bytes:
        if not (self.folder / name).is_file():
            raise PrequelError("\n".join([f"the job has no {name}", *self.notes]))
        return (self.folder / name).read_bytes()

    def _layout(self) -> Layout:
        if self._upload is None:
            return Layout.of({}, None, [])
        if self._read_layout is None:
            arguments = ["inspect", "data"]
            for key, value in self._settings.items():
                arguments += ["--set", f"{key}={to_json(value).decode()}"]
            summary = json.loads(self._call(arguments).stdout)
            frames = [] if self._upload.frame is None else [self._upload.frame]
            self._read_layout = Layout.of(summary, self._settings.get("timezone"), frames)
        return self._read_layout

    def _call(self, arguments: list[str]) -> subprocess.CompletedProcess[str]:
        command = [_program(), *arguments]
        done = subprocess.run(command, cwd=self._home, capture_output=True, encoding="utf-8", check=False)
        if done.returncode != 0:
            _, _, message = done.stderr.partition("prequel: ")
            cause = message.removeprefix("data: ").strip()
            raise PrequelError(cause or f"prequel ended with the status {done.returncode}: {done.stderr}")
        return done


def _program() -> str:
    name = os.environ.get("PREQUEL_PROGRAM", "prequel")
    path = shutil.which(name)
    if path is None:
        raise PrequelError(f"the program {name} was not found: put it on PATH, or give its path in PREQUEL_PROGRAM")
    return os.path.abspath(path)
