"""Talks to a server through its REST API."""

import ipaddress
import time
from collections import deque
from collections.abc import Mapping, Sequence
from types import TracebackType
from typing import Any, Self

import httpx
import pandas as pd
from tqdm.auto import tqdm

from prequel.errors import PrequelError
from prequel.layout import Layout
from prequel.results import LEVELS, Columns, Levels, Results
from prequel.upload import Data, Frame, Upload, roles_of, to_json, upload_of

_SECONDS_BETWEEN_POLLS = 0.25
_APPENDS_TO_DRAW = 400


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


class Client:
    """A server, such as Client("http://127.0.0.1:8080", token)."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
        self._http = httpx.Client(
            base_url=self.url + "/api/v1",
            headers={"Authorization": f"Bearer {token.strip()}"},
            timeout=httpx.Timeout(3600, connect=10),  # A forecast of many series may take minutes.
            trust_env=not _is_this_machine(httpx.URL(self.url).host),  # A proxy would be sent the token.
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def upload(self, data: Data, name: str = "", *, future: "Frame | None" = None, **options: Any) -> "Dataset":
        """Makes a dataset of a data frame or a file. Any other keyword is a reading option."""
        upload = upload_of(data, future)
        query = upload.options | options | {"name": name or upload.name}
        return Dataset(self, self._post("/datasets", upload, query)["id"], upload)

    def infer(self, data: Data, **settings: Any) -> "Job":
        """Starts a job that gives each data set in `data` a posterior, by a `formula` or the network of `from_job`."""
        return self.upload(data, time="none", series="none", draft=True).start(**settings)

    def start(self, **settings: Any) -> "Job":
        """Starts a job that needs no upload, such as a preset."""
        return Job(self, self.call("POST", "/jobs", settings)["id"])

    def dataset(self, id: str) -> "Dataset":
        """One that is already on the server."""
        return Dataset(self, id)

    def job(self, id: str) -> "Job":
        """One that is already on the server."""
        return Job(self, id)

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """Makes any call of the API, with a path such as "/forecasts?limit=5", and returns its JSON."""
        response = self._send(method, path, None if body is None else to_json(body), query)
        return response.json() if response.content else None

    def _post(self, path: str, upload: Upload, query: Mapping[str, Any]) -> Any:
        texts = {key: to_json(value).decode() if isinstance(value, dict) else value for key, value in query.items()}
        try:
            return self._send("POST", path, upload.content, texts).json()
        except PrequelError as error:
            raise PrequelError(upload.with_rows(str(error)), error.status, error.code) from error

    def _send(self, method: str, path: str, content: bytes | None, query: Mapping[str, Any]) -> httpx.Response:
        try:
            response = self._http.request(method, httpx.URL(path).copy_merge_params(query), content=content)
        except httpx.TransportError as error:
            raise PrequelError(f"{self.url} does not answer: {error}") from error
        if response.is_success:
            return response
        if "problem+json" not in response.headers.get("Content-Type", ""):
            raise PrequelError(
                f"{self.url} answers {response.status_code} {response.reason_phrase}", response.status_code
            )
        problem = response.json()
        _, _, code = problem.get("type", "").partition("urn:prequel:")
        raise PrequelError(problem["detail"], response.status_code, code or None)


class Dataset:
    """Data on a server. One that was made from a data frame remembers the frame's types."""

    def __init__(self, client: Client, id: str, first: Upload | None = None) -> None:
        self.client = client
        self.id = id
        self._uploads = [first] if first else []  # and then the newest
        self._keys = pd.DataFrame()  # of the series in all appended frames
        self._appended: deque[pd.DataFrame] = deque(maxlen=_APPENDS_TO_DRAW)

    def __repr__(self) -> str:
        return f"<Dataset {self.client.url}/datasets/{self.id}>"

    def describe(self) -> Any:
        """How it was read: its version, times, series, columns and notes."""
        return self.client.call("GET", f"/datasets/{self.id}")

    def append(self, data: Data, *, future: "Frame | None" = None, **options: Any) -> str:
        """Adds rows, and says what changed. Keywords are `revise`, `confirm`, `dry_run` and the reading options."""
        upload = upload_of(data, future)
        query = {"name": upload.name, "decimal": upload.options.get("decimal")} | options
        given = {key: value for key, value in query.items() if value}
        answer = self.client._post(f"/datasets/{self.id}/rows", upload, given)
        if upload.frame is not None and self._uploads and not options.get("dry_run"):
            self._uploads[1:] = [upload]
            self._appended.append(upload.frame)
            keys = upload.frame.filter(answer.get("series", {}).get("columns") or [])
            self._keys = pd.concat([self._keys, keys]).drop_duplicates()
        return str(answer["change_in_words"])

    def start(self, *, rivals: "Data | None" = None, **settings: Any) -> "Job":
        """Starts a job on it. With `follow=True`, the job takes in all rows that are appended later."""
        if isinstance(settings.get("from_job"), Job):
            settings["from_job"] = settings["from_job"].wait().id
        request = roles_of(self._uploads, settings) | settings | {"dataset": self.id}
        job = Job(self.client, self.client.call("POST", "/jobs", request)["id"], self)
        if rivals is not None:
            try:
                job.add_rivals(rivals)
            except PrequelError:
                job.delete()
                raise
        return job

    def delete(self) -> None:
        """Its jobs must be deleted first."""
        self.client.call("DELETE", f"/datasets/{self.id}")

    def _layout(self) -> Layout:
        summary = self.describe()
        return Layout.of(summary, summary["options"].get("timezone"), next(iter(self._uploads), None), self._keys)


class Job(Results):
    """A job on a server. Asking for a result waits until the job has taken in all of its rows."""

    def __init__(self, client: Client, id: str, dataset: Dataset | None = None) -> None:
        self.client = client
        self.id = id
        self._dataset = dataset

    def __repr__(self) -> str:
        return f"<Job {self.client.url}/jobs/{self.id}>"

    def describe(self) -> Any:
        """Its state, progress, settings and notes."""
        return self.client.call("GET", f"/jobs/{self.id}")

    def wait(self, timeout: float | None = None, progress: bool = True) -> Self:
        """Follows it to its end, with a bar if that takes over a second. Interrupting the wait does not stop the job."""
        started = time.monotonic()
        with tqdm(unit="step", delay=1, leave=False, disable=not progress) as bar:
            while (job := self.describe())["state"] in ("queued", "running"):
                bar.total = job["progress"]["episodes"]
                bar.update(job["progress"]["episode"] - bar.n)
                if timeout is not None and time.monotonic() - started > timeout:
                    raise TimeoutError(f"the job {self.id} is still {job['state']} after {timeout:g} seconds")
                time.sleep(_SECONDS_BETWEEN_POLLS)
        if job["state"] != "succeeded":
            raise PrequelError(job.get("error") or f"the job {self.id} was {job['state']}")
        return self

    def forecast(
        self,
        level: Levels = LEVELS,
        quantiles: Levels = None,
        what_if: "Mapping[str, Sequence[float | str]] | pd.DataFrame | None" = None,
    ) -> Any:
        """As `prequel.forecast`, from the newest row. `what_if` has other coming values of known covariates."""
        wanted = Columns(level, quantiles)
        answer = self.ask(quantiles=wanted.quantiles, future={} if what_if is None else dict(what_if.items()))
        no_rows = pd.DataFrame(columns=["series", "target", "time", *dict(wanted.suffixes)])
        parts = []
        for one in answer["forecasts"]:
            named = {"series": one["series"], "target": one["target"], "time": one["times"], "mean": one["mean"]}
            if one["times"]:
                parts.append(pd.DataFrame(named | one["quantiles"]))
        return self._shape(pd.concat(parts or [no_rows]), wanted, self.describe()["settings"], answer["notes"])

    def ask(self, **request: Any) -> Any:
        """The API's own answer to a request for a forecast, which may have `thresholds`, `paths` or a `lead_time`."""
        self.wait()
        return self.client.call("POST", f"/jobs/{self.id}/forecast", request)

    def add_rivals(self, rivals: "Data | Job", name: str = "") -> list[str]:
        """Scores other forecasts beside its own, and says what was left out. `name` is for a job, or for its tables."""
        if isinstance(rivals, Job):
            answer = self.client.call("POST", f"/jobs/{self.id}/rivals", from_job=rivals.wait().id, name=name)
            return list(answer["notes"])
        upload = upload_of(rivals)
        answer = self.client._post(f"/jobs/{self.id}/rivals", upload, {"name": name or upload.name})
        return [upload.with_rows(note) for note in answer["notes"]]

    def file(self, name: str) -> bytes:
        self.wait()
        return self.client._send("GET", f"/jobs/{self.id}/files/{name}", None, {}).content

    def cancel(self) -> None:
        self.client.call("POST", f"/jobs/{self.id}/cancel")

    def resume(self) -> None:
        self.client.call("POST", f"/jobs/{self.id}/resume")

    def delete(self) -> None:
        self.client.call("DELETE", f"/jobs/{self.id}")

    def _layout(self) -> Layout:
        return (self._dataset or self.client.dataset(self.describe()["dataset"]))._layout()

    def _has_rivals(self) -> bool:
        files = self.client.call("GET", f"/jobs/{self.id}/files")["files"]
        return any(file["name"] == "rival_forecasts.csv" for file in files)

    def _frames(self) -> list[pd.DataFrame]:
        if self._dataset is None:
            return []
        first = [upload.frame for upload in self._dataset._uploads[:1] if upload.frame is not None]
        return [*first, *self._dataset._appended]

    def _sentences(self) -> list[str]:
        job = self.describe()
        sentences = [f"{job['name']}: {job['state']}.", *job["notes"]]
        if job["kind"] != "assimilate" or job["progress"]["episode"] == 0:
            return sentences
        verdict = self.client.call("GET", f"/jobs/{self.id}/skill")
        return [*sentences, *(finding["text"] for finding in verdict["findings"]), verdict["basis"]]
