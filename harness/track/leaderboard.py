"""Keep a study's method runs and saved views equal to the summary of its latest command.

MLflow cannot change a run's parameters or remove a metric, so method runs are replaced. They
are written as `inactive_method`, and the roles are then swapped, which needs no permission to
delete. The experiment tag `PUBLISHED` is written last, so an interrupted update is repeated.
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from itertools import count

from ..errors import UsageError
from ..hashing import compute_digest
from ..measure.study import Study
from ..results import CellResult
from ..store_location import Location
from .address import DeletedError, StoreError
from .history_runs import HISTORY_VIEW
from .method_runs import build_method_entries, compute_method_identities
from .reader import open_existing_store, unpack_result, unpack_run
from .run_schema import CURRENT, PUBLISHED, ROLE, Manifest
from .run_writer import RunWriter
from .store import StoredRun, find_latest_summary, index_runs
from .study_views import build_study_views
from .views import list_own_views

_LOG = logging.getLogger(__name__)
_METHOD_ROLES = ("method", "inactive_method")
_MAX_PASSES = 6


def publish_command(
    writer: RunWriter, runs: list[StoredRun], summary: StoredRun, study: Study, manifest: Manifest
) -> list[StoredRun]:
    """Show the command of `summary`, unless another has ended since. Return the study's runs."""

    def update_study(runs: list[StoredRun]) -> None:
        latest = find_latest_summary(runs)
        if latest is None or latest.identity == summary.identity:
            _mark_current_cells(writer, runs, manifest)
            _publish(writer, runs, summary, study, manifest)
        elif not _is_published(writer, runs):
            _mark_current_cells(writer, runs, _publish_stored_study(writer))

    return _repeat_until_unchanged(writer, runs, update_study)


def repair_leaderboard(location: Location, study: str | None) -> None:
    """Add the method runs and views that a study of 0.3.0, or a killed command, lacks.

    Cell, summary and check runs are never changed. A user who may not write gets a warning.
    """

    def update_study(runs: list[StoredRun]) -> None:
        if not _is_published(writer, runs):
            _publish_stored_study(writer)

    with open_existing_store(location) as store:
        writer = RunWriter(store, store.get_study(study))
        # Two short lists, since listing all runs of a server is slow.
        runs = store.list_runs(writer.study, tag=(ROLE, "summary"))
        if _is_published(writer, runs + store.list_runs(writer.study, tag=(ROLE, "method"))):
            return
        try:
            with store.address.translate_errors(), writer.lock:
                writer.reload_study()
                _repeat_until_unchanged(writer, store.list_runs(writer.study), update_study)
        except (StoreError, UsageError, OSError) as error:
            _LOG.warning(
                "The MLflow leaderboard of study '%s' is out of date, until a user who may write "
                "runs `fsbench report`. %s",
                *(writer.study.name, error),
            )


def _repeat_until_unchanged(
    writer: RunWriter, runs: list[StoredRun], update_study: Callable[[list[StoredRun]], None]
) -> list[StoredRun]:
    """Commands on different machines share no lock, so each verifies the state after its writes."""
    for pass_number in count(1):
        write_count = writer.write_count
        try:
            with writer.store.address.translate_errors():
                update_study(runs)
        except DeletedError:  # The other command has removed a run.
            if pass_number == _MAX_PASSES:
                raise
        else:
            if writer.write_count == write_count or pass_number == _MAX_PASSES:
                break
        writer.reload_study()
        runs = writer.store.list_runs(writer.study)
    return runs


def _mark_current_cells(writer: RunWriter, runs: list[StoredRun], manifest: Manifest) -> None:
    requested = set(manifest.cells)
    for identity, run in index_runs(runs, "cell").items():
        writer.set_run_tag(run, CURRENT, "true" if identity in requested else "false")


def _publish_stored_study(writer: RunWriter) -> Manifest:
    """Publish the latest command from its stored records, and return its manifest."""
    runs = writer.store.list_runs(writer.study, records=True)
    if (summary := find_latest_summary(runs)) is None:
        raise DeletedError("The summary run was deleted.")
    manifest, cells = unpack_run(summary, Manifest), index_runs(runs, "cell")
    manifest = replace(manifest, cells=tuple(name for name in manifest.cells if name in cells))
    results = tuple(unpack_result(cells[identity]) for identity in manifest.cells)
    _publish(writer, runs, summary, Study(writer.study.name, results), manifest)
    return manifest


def _publish(
    writer: RunWriter, runs: list[StoredRun], summary: StoredRun, study: Study, manifest: Manifest
) -> None:
    stored = index_runs(runs, *_METHOD_ROLES)
    identities = compute_method_identities(study, manifest)
    if not stored.keys() >= set(identities):
        for entry in build_method_entries(study, identities):
            if entry.identity not in stored:
                stored[entry.identity] = writer.create_run(entry)
    active = {stored[identity].id: stored[identity] for identity in identities}
    obsolete = [r for r in runs if r.role in _METHOD_ROLES and r.complete and r.id not in active]
    # In this order, the leaderboard never mixes the rows of two commands.
    for run in obsolete:
        writer.set_run_tag(run, ROLE, "inactive_method")
    for run in active.values():
        writer.set_run_tag(run, ROLE, "method")
    cells = index_runs(runs, "cell")
    run_ids = {
        _get_cell_key(result): cells[identity].id
        for identity, result in zip(manifest.cells, study.results, strict=True)
        if identity in cells
    }
    views = build_study_views(study, lambda result: run_ids.get(_get_cell_key(result), ""))
    writer.save_views(views)
    writer.remove_views_except([*views, HISTORY_VIEW])
    writer.set_study_tag(PUBLISHED, _hash_state(writer, summary, list(active)))
    for run in obsolete:
        writer.delete_if_permitted(run)


def _get_cell_key(result: CellResult) -> tuple[str, ...]:
    """Unique within one command, and cheaper than the identity."""
    return result.key, result.method.label, result.dataset.name


def _is_published(writer: RunWriter, runs: list[StoredRun]) -> bool:
    """Whether the method runs and views are those of the latest command, or no command ended."""
    summary = find_latest_summary(runs)
    active = [run.id for run in runs if run.role == "method"]
    return not summary or writer.study.tags.get(PUBLISHED) == _hash_state(writer, summary, active)


def _hash_state(writer: RunWriter, summary: StoredRun, method_run_ids: list[str]) -> str:
    views = list_own_views(writer.study.tags).keys() - {HISTORY_VIEW.tag}
    return compute_digest(summary.identity, sorted(method_run_ids), sorted(views))
