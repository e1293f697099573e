"""Write the cells and the summary of one study, so that a kill or a second writer does no harm.

Writers on different machines share no lock, so duplicate runs are dropped later.
"""

import hashlib
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException

from ..errors import UsageError
from ..hashing import compute_digest
from ..measure.study import Study
from ..results import FORMAT_VERSION, CellResult
from ..store_location import ARCHIVE_DIRECTORY, strip_credentials
from .address import ReadOnlyError
from .leaderboard import publish_command
from .method_runs import build_headline_entry
from .packing import format_readable_json, to_json
from .run_schema import (
    FILES,
    FORMAT,
    HEADLINE,
    IDENTITY,
    REQUESTED_AT,
    Entry,
    Manifest,
    build_cell_entry,
    build_summary_entry,
    compute_identity,
    format_cell_name,
)
from .run_writer import RunWriter
from .store import EXPERIMENT_PREFIX, Store, StoredRun, get_experiment_name
from .study_views import CELL_VIEWS

GRACE_S = 2.0
"""How long a run on a shared store may stay unfinished before its writer is presumed dead."""


class Writer(RunWriter):
    def __init__(self, store: Store, study: str) -> None:
        with store.address.lock():
            experiment = _open_study(store, get_experiment_name(study))
        super().__init__(store, experiment)
        with self.lock:
            self._runs = self._deduplicate_runs()
            self.save_views(CELL_VIEWS)

    def log_cell(self, result: CellResult) -> str:
        """The id of the cell's run, which is written unless it exists."""
        name = compute_identity(result)
        if name not in self._runs:
            with self.lock:
                if not self._find_concurrent_run(name):
                    record = to_json(result)
                    entry = build_cell_entry(result, record)
                    self._runs[name] = self.create_run(
                        entry, lambda run_id: self._attach(run_id, record, entry.files)
                    )
        return self._runs[name].id

    def log_summary(self, study: Study, directory: Path) -> None:
        """Make `study` the latest, and upload the files in `directory` to its summary run."""
        identities = tuple(map(compute_identity, study.results))
        manifest = Manifest(strip_credentials(study.command), identities)
        entry = build_summary_entry(manifest)
        self._log_missing_cells(study, manifest)
        files = _list_files(directory)
        with self.lock:
            self.reload_study()
            # Listing a server's runs is slow, so it is skipped if this command wrote nothing.
            if self.write_count or not (self.store.address.is_server and self._is_latest(entry)):
                self._runs = self._deduplicate_runs()
            self._log_missing_cells(study, manifest)  # Any that were deleted meanwhile.
            self._label_protocols(study)
            if entry.identity not in self._runs:
                self._runs[entry.identity] = self.create_run(entry)
            summary = self._runs[entry.identity]
            headline = build_headline_entry(study)
            if summary.tags.get(HEADLINE) != headline.identity:
                self.log_entry(summary.id, headline)
                self.set_run_tag(summary, HEADLINE, headline.identity)
            later_times = (run.requested_at + 1 for run in self._runs.values())
            now = str(max(self.generate_timestamp(), *later_times))
            self.set_run_tag(summary, REQUESTED_AT, now)
            self.set_study_tag(REQUESTED_AT, now)
            runs = publish_command(self, list(self._runs.values()), summary, study, manifest)
            self._runs = {run.identity: run for run in reversed(runs) if run.complete}
            content = compute_digest(
                {name: _compute_checksum(file) for name, file in files.items()}
            )
            if summary.tags.get(FILES) != content and self.upload(summary.id, files):
                self.set_run_tag(summary, FILES, content)

    def _log_missing_cells(self, study: Study, manifest: Manifest) -> None:
        for identity, result in zip(manifest.cells, study.results, strict=True):
            if identity not in self._runs:
                self.log_cell(replace(result, run_id=""))

    def _label_protocols(self, study: Study) -> None:
        """Add the swept settings to the names of cells, whose runs may predate the sweep."""
        for label, part in study.by_protocol.items():
            for result in part.results if label else ():
                run = self._runs[compute_identity(result)]
                self.rename_run(run, format_cell_name(result, label))

    def _attach(self, run_id: str, record: str, texts: dict[str, str]) -> None:
        contents = {name: text.encode(errors="replace") for name, text in texts.items()}
        contents["cell.json"] = format_readable_json(record)
        with TemporaryDirectory() as directory:
            for name, content in contents.items():
                Path(directory, name).write_bytes(content)
            self.upload(run_id, {name: Path(directory, name) for name in contents})

    def _deduplicate_runs(self) -> dict[str, StoredRun]:
        """Drop duplicate runs and those of dead writers. Return the complete runs by identity."""
        runs = self.store.list_runs(self.study)
        suspects = {run.id for run in runs if not run.complete and run.status != "KILLED"}
        if suspects and not self.store.address.file:
            time.sleep(GRACE_S)
            runs = self.store.list_runs(self.study)
        kept: dict[str, StoredRun] = {}
        for run in runs:
            if run.complete and run.identity not in kept:
                kept[run.identity] = run
            elif run.complete or run.id in suspects or run.status == "KILLED":
                self.drop_run(run)
        return kept

    def _find_concurrent_run(self, name: str) -> bool:
        """Whether another command has written this run since we listed them."""
        for run in self.store.list_runs(self.study, tag=(IDENTITY, name)):
            if run.complete:
                self._runs[name] = run
                return True
        return False

    def _is_latest(self, entry: Entry) -> bool:
        summary = self._runs.get(entry.identity)
        latest_time = self.study.tags.get(REQUESTED_AT)
        return summary is not None and str(summary.requested_at) == latest_time


def _open_study(store: Store, name: str) -> Experiment:
    client = store.client
    marks = {FORMAT: str(FORMAT_VERSION), "mlflow.experimentKind": "custom_model_development"}
    study: Experiment | None = store.send_request(client.get_experiment_by_name, name)
    if study is None:
        try:
            store.send_request(
                client.create_experiment, name, store.get_artifact_location(name), marks
            )
        except MlflowException as error:
            if error.error_code == "INVALID_PARAMETER_VALUE":
                raise UsageError(
                    f"{store.address.location} refuses the experiment name '{name}' "
                    f"({error.message}). If it needs a path, as Databricks does, set "
                    f"{EXPERIMENT_PREFIX}, for example to /Users/NAME/."
                ) from None
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        return _open_study(store, name)
    store.check_format(name, study.tags)
    if study.lifecycle_stage == "deleted":
        _restore_study(store, study)
    # On a server, this write also tells a user who may only read, even if no run is new.
    if FORMAT not in study.tags or store.address.is_server:
        tag = FORMAT, study.tags.get(FORMAT, marks[FORMAT])
        if not store.request_if_permitted(client.set_experiment_tag, study.experiment_id, *tag):
            raise ReadOnlyError(
                f"You may read study '{name}' but lack the EDIT permission on its experiment. "
                "Ask its owner for that, or add study=NAME to record in an experiment of "
                "your own."
            )
    return study


def _restore_study(store: Store, study: Experiment) -> None:
    """MLflow keeps the name of a deleted experiment taken."""
    if FORMAT not in study.tags:
        obstacle = "fsbench did not create it"
    elif store.request_if_permitted(store.client.restore_experiment, study.experiment_id):
        return
    else:
        obstacle = "restoring it needs the MANAGE permission"
    raise UsageError(
        f"The experiment '{study.name}' in {store.address.location} is deleted, and "
        f"{obstacle}. Choose another name with study=NAME."
    )


def _list_files(directory: Path) -> dict[str, Path]:
    """Return the files in `directory` by relative path, except archives and hidden files."""
    named = {file.relative_to(directory).as_posix(): file for file in sorted(directory.rglob("*"))}
    return {
        name: file
        for name, file in named.items()
        if file.is_file()
        and "/." not in f"/{name}"
        and not name.startswith(f"{ARCHIVE_DIRECTORY}/")
    }


def _compute_checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
