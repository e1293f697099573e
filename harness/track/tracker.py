"""Log a study to MLflow as its cells finish, tolerating an unreachable tracking store."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self, TypeVar

from ..check_record import CheckRecord
from ..errors import UsageError
from ..measure.study import Study
from ..results import CellResult
from ..store_location import Location
from .address import DeletedError, ReadOnlyError, StoreError, resolve_address
from .history_runs import log_check
from .run_schema import Entry
from .store import Store
from .views import build_links
from .writer import Writer

RETRY_S = 120.0
"""How long cells are left unrecorded after a failure, before the store is tried again."""

T = TypeVar("T")


class Tracker:
    """A context manager. Entering it raises UsageError for a store that can never work.

    Afterwards only a full disk raises, as OSError. Any other failure is reported in `problem`.
    """

    def __init__(self, location: Location, study: str) -> None:
        self.problem = ""
        """What went wrong, if anything. `finish` clears it when it has caught up."""
        self._address = resolve_address(location)
        self._study = study
        self._writer: Writer | None = None
        self._retry_at = 0.0

    def __enter__(self) -> Self:
        try:
            with self._address.translate_errors():
                self._open()
        except StoreError as error:
            if self._address.file:
                location = self._address.location
                raise UsageError(f"Cannot use the MLflow store {location}: {error}") from None
            self._record_failure(error)
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def record(self, result: CellResult) -> CellResult:
        """Return `result` with its `run_id`, which is empty if the store is unreachable."""
        result = replace(result, run_id="")
        if time.monotonic() < self._retry_at:
            return result
        return replace(result, run_id=self._try_write(lambda writer: writer.log_cell(result)) or "")

    def finish(self, results: Iterable[CellResult], command: str, directory: Path) -> None:
        """Call `finish_study` with the study of `results` and `command`."""
        self.finish_study(Study(self._study, tuple(results), command), directory)

    def finish_study(self, study: Study, directory: Path) -> None:
        """Make `study` the latest, reusing its tables, and store `directory` in its summary run."""

        def write_summary(writer: Writer) -> None:
            writer.log_summary(study, directory)
            self.problem = writer.files_problem and (
                f"The results are in {self._address.location}, but their files could not be "
                f"stored as artifacts ({writer.files_problem})."
            )

        self._try_write(write_summary)

    def record_check(
        self,
        check: CheckRecord,
        counts: Mapping[str, float],
        details: Mapping[str, str],
        files: Iterable[Path] = (),
    ) -> str:
        """Log a regression check as a run of its own, with metrics, tags and artifacts."""
        named = {file.name: file for file in files}
        return self._try_write(lambda w: log_check(w, check, counts, details, named)) or ""

    def get_link(self, title_prefix: str) -> str:
        """Return the address of the first view with such a title, if the store is a server."""
        if not (self._writer and self._address.is_http):
            return ""
        study = self._writer.study
        links = build_links(str(self._address.location), study.experiment_id, study.tags)
        return next((link for title, link in links.items() if title.startswith(title_prefix)), "")

    def record_model(self, entry: Entry, directory: Path) -> str:
        """Log a fitted model as a run of its own, with `directory` as the artifact `model`."""
        files = {
            f"model/{file.relative_to(directory).as_posix()}": file
            for file in directory.rglob("*")
            if file.is_file()
        }

        def write_run(writer: Writer) -> str:
            run = writer.create_run(entry, lambda run_id: writer.upload(run_id, files))
            if writer.files_problem:
                self.problem = f"The model could not be logged ({writer.files_problem})."
            return "" if writer.files_problem else run.id

        return self._try_write(write_run) or ""

    def _try_write(self, action: Callable[[Writer], T], *, can_retry: bool = True) -> T | None:
        try:
            with self._address.translate_errors():
                return action(self._writer or self._open())
        except (StoreError, UsageError) as error:
            if can_retry and isinstance(error, DeletedError):
                self._close()
                return self._try_write(action, can_retry=False)
            self._record_failure(error)
            return None

    def _open(self) -> Writer:
        store = Store(self._address, create=True)
        try:
            self._writer = Writer(store, self._study)
        except BaseException:
            store.close()
            raise
        return self._writer

    def _close(self) -> None:
        if self._writer:
            self._writer.store.close()
        self._writer = None

    def _record_failure(self, error: Exception) -> None:
        self._close()
        self._retry_at = time.monotonic() + RETRY_S
        failure = f"Could not record in {self._address.location}"
        if isinstance(error, ReadOnlyError):
            self.problem = f"{failure}. {error}"
        elif isinstance(error, UsageError):
            self.problem = f"{error} Once that is resolved, the same command uploads the results."
        else:
            self.problem = (
                f"{failure} ({error}). Run the same command again to upload what is missing."
            )
