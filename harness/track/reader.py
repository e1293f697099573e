"""Read studies back from a store, with nothing but its URI."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from ..check_record import CheckRecord
from ..errors import UsageError
from ..measure.study import Study
from ..reproduction import ReportOptions, format_reproduction, restore_data_argument
from ..results import CellResult
from ..store_location import Location
from ..tuned_labels import label_tuned_results
from .address import StoreError, resolve_address
from .comparability import select_comparable
from .packing import RECORD, unpack_record
from .run_schema import ROLE, Manifest
from .store import Store, StoredRun, get_study_name, index_runs

T = TypeVar("T")
_LOG = logging.getLogger(__name__)


def read_study(
    location: Location,
    study: str | None = None,
    *,
    everything: bool = False,
    methods: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    against: str | None = None,
    metrics: Sequence[str] | None = None,
    by: str | None = None,
    add_reference: Callable[[Study], Study] | None = None,
) -> Study:
    """The cells of the study's latest command; with `everything`, earlier ones that compare too.

    Until a command has finished, the study is whatever has been recorded so far. `methods`
    and `datasets` narrow it, and `metrics` rescore it. Its `command` reproduces it, with a
    report's `against` and `by`. `add_reference` applies after rescoring and before narrowing.
    """
    name, runs = _read_runs(location, study)
    cells = index_runs(runs, "cell")
    summaries = sorted((run for run in runs if run.role == "summary"), key=lambda r: r.requested_at)
    # A run is reused when a change is undone, so the newest is the one last asked for.
    requested_at = {identity: run.started for identity, run in cells.items()}
    latest = Manifest("", ())
    manifests = []
    for summary in summaries if everything else summaries[-1:]:
        manifests.append(latest := unpack_run(summary, Manifest))
        requested_at.update(dict.fromkeys(latest.cells, summary.requested_at))

    results = [unpack_result(cells[identity]) for identity in latest.cells if identity in cells]
    if missing := len(latest.cells) - len(results):
        _LOG.warning(
            "%d of the cells of study '%s' were deleted from MLflow and are left out. "
            "To record them again, run: %s",
            *(missing, name, latest.command),
        )
    if any(not summaries or run.started > summaries[-1].requested_at for run in cells.values()):
        shown = "the last one that did" if summaries else "what it has recorded so far"
        _LOG.warning("The latest command of study '%s' has not finished. This is %s.", name, shown)
    if everything or not summaries:
        earlier = sorted(cells.keys() - set(latest.cells), key=lambda i: (requested_at[i], i))
        newest_first = (unpack_result(cells[identity]) for identity in reversed(earlier))
        results += reversed(select_comparable(results, newest_first))
        results = label_tuned_results(results)
    if not results:
        raise UsageError(f"Study '{name}' in {location} has no results yet. Run it first.")
    merged = len(results) > len(latest.cells) - missing
    options = ReportOptions(
        merged and bool(summaries), methods, datasets, against, metrics, by, bool(add_reference)
    )
    by_run = {result.run_id: result for result in results}
    included = {identity: by_run[run.id] for identity, run in cells.items() if run.id in by_run}
    commands, unexplained_count = _find_commands(manifests, included)
    command = format_reproduction(commands, location, name, options) if commands else ""
    if command and unexplained_count:
        command += f"\n# Cells of unfinished commands, which are not listed: {unexplained_count}"
    stored = Study(name, tuple(results), command)
    if add_reference:
        return add_reference(stored.rescore(metrics) if metrics else stored).only(methods, datasets)
    selected = stored.only(methods, datasets)
    return selected.rescore(metrics) if metrics else selected


def read_history(location: Location, study: str | None) -> list[tuple[datetime, CellResult]]:
    """Every recorded cell with the time of its recording, oldest first."""
    return [
        (run.start_time, unpack_result(run))
        for run in _read_runs(location, study)[1]
        if run.role == "cell"
    ]


def read_checks(
    location: Location, study: str | None
) -> tuple[str, list[tuple[datetime, CheckRecord]]]:
    """Return the study's name, and each recorded check with its time, oldest first."""
    with open_existing_store(location) as store:
        experiment = store.get_study(study)
        runs = store.list_runs(experiment, tag=(ROLE, "check"), records=True)
    return get_study_name(experiment), [(r.start_time, check) for r, check in unpack_checks(runs)]


def unpack_checks(runs: list[StoredRun]) -> list[tuple[StoredRun, CheckRecord]]:
    """Return the complete check runs with their records, in order. Those of 0.3.0 have none."""
    checks = [
        (run, unpack_run(run, CheckRecord))
        for run in runs
        if run.complete and any(key.startswith(RECORD) for key in run.tags)
    ]
    return sorted(checks, key=lambda item: item[1].number)


@contextmanager
def open_existing_store(location: Location) -> Iterator[Store]:
    """The store, which is never created. Whatever keeps it from being read is a UsageError."""
    address = resolve_address(location)
    try:
        with address.translate_errors(), closing(Store(address, create=False)) as store:
            yield store
    except StoreError as error:
        raise UsageError(f"Cannot read the MLflow store {location}: {error}") from None


def _read_runs(location: Location, study: str | None) -> tuple[str, list[StoredRun]]:
    with open_existing_store(location) as store:
        experiment = store.get_study(study)
        runs = store.list_runs(experiment, records=True)
    return get_study_name(experiment), [run for run in runs if run.complete]


def _find_commands(
    manifests: list[Manifest], results: dict[str, CellResult]
) -> tuple[list[str], int]:
    """The latest command and the last to ask for each other result, oldest first; and the number
    of results that no finished command asked for. `results` is keyed by identity.
    """
    commands: list[str] = []
    remaining = set(results)
    for manifest in reversed(manifests):
        if not commands or not remaining.isdisjoint(manifest.cells):
            sources = {results[i].dataset.source for i in manifest.cells if i in results}
            commands.append(restore_data_argument(manifest.command, sources))
            remaining.difference_update(manifest.cells)
    return list(dict.fromkeys(commands))[::-1], len(remaining)


def unpack_result(run: StoredRun) -> CellResult:
    return replace(unpack_run(run, CellResult), run_id=run.id)


def unpack_run(run: StoredRun, kind: type[T]) -> T:
    try:
        return unpack_record(run.tags, kind)
    except ValueError as error:
        raise UsageError(
            f"The record in MLflow run {run.id} is damaged ({error}). Delete that run, or have a "
            "user with the MANAGE permission delete it, and run the study again."
        ) from None
