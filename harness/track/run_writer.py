"""Write the runs and tags of one experiment.

A run counts once its status is set, which is the last write. Writers with the same directory
are serialized by a lock.
"""

import getpass
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from mlflow.entities import Experiment, Metric, Param, RunTag
from mlflow.exceptions import MlflowException
from mlflow.tracking.fluent import _ACTIVE_MODEL_CONTEXT

from ..errors import UsageError
from ..results import FORMAT_VERSION
from .address import StoreError
from .run_schema import CURRENT, FORMAT, IDENTITY, ROLE, Entry
from .store import Store, StoredRun
from .views import SavedView, format_view_tag, list_own_views


class RunWriter:
    def __init__(self, store: Store, study: Experiment) -> None:
        self.store, self.study = store, study
        self.lock = store.address.lock()
        self.files_problem = ""
        """Why artifacts cannot be stored. The runs are whole without them."""
        self.write_count = 0
        """The number of changes to runs and experiment tags that this writer has requested."""
        self._client = store.client
        self._clock = 0
        self._may_delete = True

    def create_run(self, entry: Entry, attach: Callable[[str], object] | None = None) -> StoredRun:
        """Write `entry`, and call `attach` with the run's id before the run is complete."""
        client, now = self._client, self.generate_timestamp()
        marks = {FORMAT: str(FORMAT_VERSION), ROLE: entry.role, IDENTITY: entry.identity}
        origin = {"mlflow.user": _get_user_name(), "mlflow.source.name": "fsbench"}
        status = "FAILED" if entry.failed else "FINISHED"
        with self.lock:
            run_id = self.store.send_request(
                client.create_run, self.study.experiment_id, now, marks | origin, entry.name
            ).info.run_id
            self.log_entry(run_id, entry)
            if entry.inputs:
                self._send_write(client.log_inputs, run_id, entry.inputs)
            if attach:
                attach(run_id)
            self._send_write(client.set_terminated, run_id, status)
        tags = marks | {CURRENT: entry.tags.get(CURRENT, "")}
        return StoredRun(run_id, status, now, tags, entry.name)

    def log_entry(self, run_id: str, entry: Entry) -> None:
        """Add the metrics, parameters and tags of `entry` to a run."""
        now = self.generate_timestamp()
        self._send_write(
            self._log_batch,
            run_id,
            [Metric(key, value, now, step) for key, value, step in entry.metrics],
            [Param(key, value) for key, value in entry.params.items()],
            [RunTag(key, value) for key, value in entry.tags.items()],
        )

    def upload(self, run_id: str, files: Mapping[str, Path]) -> bool:
        """Store files as artifacts under the given paths, and say whether that worked."""
        address = self.store.address
        if self.files_problem:
            return False
        try:
            with address.translate_errors():
                for name, file in files.items():
                    directory = name.rpartition("/")[0] or None
                    upload = partial(self._client.log_artifact, run_id, str(file), directory)
                    address.call(upload, timeout_factor=1 + file.stat().st_size / 1e6)
        except (StoreError, UsageError, ImportError) as error:
            self.files_problem = str(error)
        return not self.files_problem

    def drop_run(self, run: StoredRun) -> None:
        """Readers ignore a KILLED run, so deleting it, which needs MANAGE, is optional."""
        try:
            if run.status != "KILLED":
                self.set_run_tag(run, CURRENT, "false")
                if run.role == "method":
                    self.set_run_tag(run, ROLE, "inactive_method")
                self._send_write(self._client.set_terminated, run.id, "KILLED")
        except MlflowException as error:
            # This code means that another writer has dropped it already.
            if error.error_code != "INVALID_PARAMETER_VALUE":
                raise
        self.delete_if_permitted(run)

    def delete_if_permitted(self, run: StoredRun) -> None:
        if self._may_delete:
            self._may_delete = self.store.request_if_permitted(self._client.delete_run, run.id)

    def rename_run(self, run: StoredRun, name: str) -> None:
        if run.name != name:
            self._send_write(self._client.update_run, run.id, run.status, name)
            run.name = name

    def set_run_tag(self, run: StoredRun, key: str, value: str) -> None:
        if run.tags.get(key) != value:
            self._send_write(partial(self._client.set_tag, synchronous=True), run.id, key, value)
            run.tags[key] = value

    def set_study_tag(self, key: str, value: str) -> None:
        if self.study.tags.get(key) != value:
            self._send_write(self._client.set_experiment_tag, self.study.experiment_id, key, value)
            self.study.tags[key] = value

    def reload_study(self) -> None:
        """Read the experiment's tags again, which another command may have changed."""
        self.study = self.store.send_request(self._client.get_experiment, self.study.experiment_id)

    def save_views(self, views: list[SavedView]) -> None:
        for view in views:
            created_at = self.study.creation_time or 0
            self.set_study_tag(
                view.tag, format_view_tag(view, created_at, self.store.has_legacy_ui)
            )

    def remove_views_except(self, views: list[SavedView]) -> None:
        """Remove fsbench's other views. Those that users saved stay."""
        for tag in list_own_views(self.study.tags).keys() - {view.tag for view in views}:
            if self.store.has_legacy_ui:  # Such a server may be unable to delete a tag.
                self.set_study_tag(tag, "{}")
                continue
            try:
                self._send_write(self._client.delete_experiment_tag, self.study.experiment_id, tag)
            except MlflowException as error:
                if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                    raise
            del self.study.tags[tag]

    def generate_timestamp(self) -> int:
        """Milliseconds that never repeat, so that start times give the order of writing."""
        self._clock = max(self._clock + 1, time.time_ns() // 1_000_000)
        return self._clock

    def _send_write(self, request: Callable[..., object], *arguments: object) -> None:
        self.write_count += 1
        self.store.send_request(request, *arguments)

    def _log_batch(
        self, run_id: str, metrics: list[Metric], params: list[Param], tags: list[RunTag]
    ) -> None:
        """Log to the run alone: MLflow would add the metrics to the user's active model too."""
        context = _ACTIVE_MODEL_CONTEXT.get()
        _ACTIVE_MODEL_CONTEXT.set(SimpleNamespace(model_id=None))
        try:
            self._client.log_batch(run_id, metrics, params, tags, synchronous=True)
        finally:
            _ACTIVE_MODEL_CONTEXT.set(context)


def _get_user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        return "unknown"
