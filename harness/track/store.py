"""An open store: its studies, and the runs that fsbench wrote."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sql
from mlflow.entities import Experiment, ViewType
from mlflow.exceptions import MlflowException
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request

from ..errors import UsageError, make_unknown_name_error
from ..hashing import compute_digest
from ..results import FORMAT_VERSION
from .address import ARTIFACTS, Address
from .connect import connect_store
from .packing import RECORD
from .run_schema import FORMAT, IDENTITY, REQUESTED_AT, ROLE

_EXPERIMENTS = sql.table("experiments", *map(sql.column, ("experiment_id", "artifact_location")))
_RUNS = sql.table(
    "runs",
    *map(sql.column, ("run_uuid", "experiment_id", "status", "start_time", "lifecycle_stage")),
    *map(sql.column, ("artifact_uri", "name")),
)
_TAGS = sql.table("tags", *map(sql.column, ("run_uuid", "key", "value")))
_PAGE_SIZE = 250
_SAVED_VIEWS_VERSION = (3, 19)
EXPERIMENT_PREFIX = "FSBENCH_EXPERIMENT_PREFIX"
"""The environment variable for stores whose experiment names are paths, as on Databricks."""

T = TypeVar("T")


@dataclass
class StoredRun:
    id: str
    status: str
    started: int
    """Milliseconds since 1970."""
    tags: dict[str, str]
    """Only those that start with `fsbench.`."""
    name: str = ""

    @property
    def complete(self) -> bool:
        """The status is written last, so a run that has one of these has everything."""
        return self.status in ("FINISHED", "FAILED")

    @property
    def start_time(self) -> datetime:
        return datetime.fromtimestamp(self.started / 1000, UTC)

    @property
    def role(self) -> str:
        return self.tags[ROLE]

    @property
    def identity(self) -> str:
        return self.tags.get(IDENTITY) or self.id

    @property
    def requested_at(self) -> int:
        return int(self.tags.get(REQUESTED_AT, 0))


class Store:
    def __init__(self, address: Address, *, create: bool) -> None:
        self.address = address
        self.client, self._engine = connect_store(address, create=create)
        if address.file:
            # A file is one whole. On a shared store, a colleague's newer study blocks only itself.
            studies = self.list_studies(ViewType.ALL)
            for study in studies:
                self.check_format(study.name, study.tags)
            if os.access(address.file, os.W_OK) and os.access(address.directory, os.W_OK):
                for study in studies:
                    self._relocate_artifacts(study)

    def close(self) -> None:
        if self._engine:
            self._engine.dispose()

    def send_request(self, request: Callable[..., T], *args: Any, **kwargs: Any) -> T:
        """Call a method of the MLflow client, with a timeout."""
        return self.address.call(partial(request, *args, **kwargs))

    def request_if_permitted(self, request: Callable[..., object], *arguments: str) -> bool:
        """Send a request, and return whether the user has the permission that it needs."""
        try:
            self.send_request(request, *arguments)
        except MlflowException as error:
            if error.get_http_status_code() != 403:
                raise
            return False
        return True

    def check_format(self, study: str, tags: dict[str, str]) -> None:
        found = tags.get(FORMAT, "0")
        if not found.isdecimal() or int(found) > FORMAT_VERSION:
            raise UsageError(
                f"Study '{study}' in {self.address.location} has format {found}, which is newer "
                f"than this fsbench's ({FORMAT_VERSION}). Upgrade fsbench, or use another store."
            )

    def get_artifact_location(self, study: str) -> str | None:
        """Where a new study keeps its files. None leaves it to the server."""
        if self.address.is_server:
            return None
        return (self.address.directory / ARTIFACTS / f"study-{compute_digest(study)[:12]}").as_uri()

    def list_studies(self, view: int = ViewType.ACTIVE_ONLY) -> list[Experiment]:
        """The experiments that fsbench wrote."""
        search = partial(
            self.client.search_experiments, view, filter_string=_format_tag_filter(FORMAT)
        )
        return list(self._iter_pages(search))

    def get_study(self, name: str | None) -> Experiment:
        """The study of that name, or else the one run most recently."""
        studies = {get_study_name(study): study for study in self.list_studies()}
        if not studies and self.address.is_server:
            raise UsageError(
                f"{self.address.location} holds no study yet that you may read. Run one first, or "
                "ask for the READ permission on its experiment."
            )
        if not studies:
            raise UsageError(f"{self.address.location} holds no study yet. Run one first.")
        if name is None:
            name = max(studies, key=lambda name: int(studies[name].tags.get(REQUESTED_AT, 0)))
        if name not in studies:
            raise make_unknown_name_error("study", name, studies)
        self.check_format(name, studies[name].tags)
        return studies[name]

    def list_runs(
        self, study: Experiment, *, tag: tuple[str, str] | None = None, records: bool = False
    ) -> list[StoredRun]:
        """The study's undeleted runs, oldest first; only those with this key and value of `tag`."""
        if self._engine:
            runs = self.send_request(
                _query_runs, self._engine, int(study.experiment_id), tag, records
            )
        else:
            runs = self._search(study.experiment_id, tag, records)
        runs = [run for run in runs if ROLE in run.tags]
        for run in runs:
            self.check_format(study.name, run.tags)
        return sorted(runs, key=lambda run: (run.started, run.id))

    @cached_property
    def has_legacy_ui(self) -> bool:
        """Whether the store is a server older than the MLflow whose saved views fsbench writes."""
        if not self.address.is_http:
            return False
        credentials = get_default_host_creds(self.address.uri)
        response = self.send_request(http_request, credentials, "/version", "GET")
        version = re.match(r"(\d+)\.(\d+)\.", response.text)
        return version is not None and tuple(map(int, version.groups())) < _SAVED_VIEWS_VERSION

    def _search(
        self, experiment_id: str, tag: tuple[str, str] | None, records: bool
    ) -> list[StoredRun]:
        search = partial(
            self.client.search_runs,
            [experiment_id],
            f"tags.`{tag[0]}` = '{tag[1]}'" if tag else _format_tag_filter(ROLE),
            # Oldest first, so that runs which arrive meanwhile do not shift the pages.
            order_by=["attributes.start_time ASC"],
        )
        runs = {}
        for run in self._iter_pages(search):
            tags = {
                key: value
                for key, value in run.data.tags.items()
                if key.startswith("fsbench.") and (records or not key.startswith(RECORD))
            }
            info = run.info
            runs[info.run_id] = StoredRun(
                info.run_id, info.status, info.start_time, tags, info.run_name or ""
            )
        return list(runs.values())

    def _iter_pages(self, search: Callable[..., Any]) -> Iterator[Any]:
        token = None
        while True:
            page = self.send_request(search, max_results=_PAGE_SIZE, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def _relocate_artifacts(self, study: Experiment) -> None:
        """MLflow stores absolute paths: point those of a moved or copied directory at itself."""
        old = study.artifact_location
        if not old.startswith("file:") or not self._engine:
            return
        relative_directory = Path(
            *old.split("/")[-2:]
        )  # Not from the name, which the UI lets people change.
        new = (self.address.directory / relative_directory).as_uri()
        if (
            old == new
            or relative_directory.parent.name != ARTIFACTS
            or not relative_directory.name.startswith("study-")
        ):
            return
        number = int(study.experiment_id)
        with self._engine.begin() as connection:
            connection.execute(
                _EXPERIMENTS.update()
                .where(_EXPERIMENTS.c.experiment_id == number)
                .values(artifact_location=new)
            )
            connection.execute(
                _RUNS.update()
                .where(_RUNS.c.experiment_id == number)
                .values(artifact_uri=sql.literal(f"{new}/") + _RUNS.c.run_uuid + "/artifacts")
            )


def index_runs(runs: Iterable[StoredRun], *roles: str) -> dict[str, StoredRun]:
    """Return the first complete run of each identity, among the `runs` with one of `roles`."""
    indexed: dict[str, StoredRun] = {}
    for run in runs:
        if run.complete and run.role in roles:
            indexed.setdefault(run.identity, run)
    return indexed


def find_latest_summary(runs: Iterable[StoredRun]) -> StoredRun | None:
    """Return the summary run of the command that ended last."""
    summaries = [run for run in runs if run.complete and run.role == "summary"]
    return max(reversed(summaries), key=lambda run: run.requested_at, default=None)


def get_experiment_name(study: str) -> str:
    return os.environ.get(EXPERIMENT_PREFIX, "") + study


def get_study_name(experiment: Experiment) -> str:
    return str(experiment.name).removeprefix(get_experiment_name(""))


def _format_tag_filter(tag: str) -> str:
    return f"tags.`{tag}` != ''"


def _query_runs(
    engine: sql.Engine, experiment: int, tag: tuple[str, str] | None, records: bool
) -> list[StoredRun]:
    """Read the tags alone: `search_runs` builds an object for each metric and parameter too."""
    query = (
        sql.select(*_RUNS.c["run_uuid", "status", "start_time", "name"], *_TAGS.c["key", "value"])
        .join_from(_RUNS, _TAGS, _RUNS.c.run_uuid == _TAGS.c.run_uuid)
        .where(_TAGS.c.key.like("fsbench.%"))
    )
    if not records:
        query = query.where(_TAGS.c.key.not_like(f"{RECORD}%"))
    runs: dict[str, StoredRun] = {}
    with engine.connect() as connection:
        if tag:
            named = (_TAGS.c.key == tag[0]) & (_TAGS.c.value == tag[1])
            ids = connection.scalars(sql.select(_TAGS.c.run_uuid).where(named)).all()
            if not ids:
                return []
            query = query.where(_RUNS.c.run_uuid.in_(ids))
        query = query.where(
            _RUNS.c.experiment_id == experiment, _RUNS.c.lifecycle_stage == "active"
        )
        for run_id, status, started, name, key, value in connection.execute(query):
            if run_id not in runs:
                runs[run_id] = StoredRun(run_id, status, started, {}, name or "")
            runs[run_id].tags[key] = value
    return list(runs.values())
