"""Add an exported study to a store. Every check precedes the first write to it."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import UsageError
from ..measure.study import Study
from ..plan.settings import validate_study_name
from ..report.directory import write_report_directory
from ..report.formats import render_study
from ..report.text import format_count
from ..store_location import Location
from ..study_workflow import make_command_lock
from ..track.inventory import read_inventory
from ..track.run_schema import compute_identity
from ..track.tracker import Tracker
from .export_file import make_damage_error, mark_origin, read_export


@dataclass(frozen=True)
class ImportOutcome:
    study: Study
    is_new: bool
    """False if the store had every cell already, so that nothing was written."""


def import_file(path: Path, location: Location, name: str | None = None) -> ImportOutcome:
    """Store the study in `path` under `name`, or else under its own name."""
    study = read_export(path)
    study = study if name is None else replace(study, name=name)
    directory = _resolve_report_directory(study.name, location)
    _validate_results(study, path)
    inventory = read_inventory(location, study.name)
    # The store has the cells if it is their source, or if it has imported them before.
    for is_imported in (False, True):
        results = tuple(mark_origin(result, is_imported=is_imported) for result in study.results)
        identities = list(map(compute_identity, results))
        if inventory.finished.issuperset(identities):
            run_ids = (inventory.run_ids[identity] for identity in identities)
            stored = tuple(replace(r, run_id=id) for r, id in zip(results, run_ids, strict=True))
            return ImportOutcome(replace(study, results=stored), is_new=False)
    # An import would become the latest command, and hide the other cells from the report.
    if other_count := len(inventory.run_ids.keys() - set(identities)):
        raise UsageError(
            f"Study '{study.name}' in {location} has {format_count(other_count, 'other cell')}, "
            "so nothing was imported. Choose another name with --study NAME."
        )
    with make_command_lock(directory):
        # Before the store is opened, so that a failure leaves it unchanged.
        write_report_directory(study, directory, archive=True)
        with Tracker(location, study.name) as tracker:
            study = replace(study, results=tuple(map(tracker.record, results)))
            write_report_directory(study, directory)  # Adds the run ids, and reuses the figures.
            tracker.finish_study(study, directory)
    if tracker.problem:
        raise UsageError(tracker.problem)
    return ImportOutcome(study, is_new=True)


def _resolve_report_directory(name: str, location: Location) -> Path:
    try:
        validate_study_name(name)
    except UsageError:
        raise UsageError(
            f"The study name {name[:200]!r} cannot name a directory inside the output. "
            "Choose another with --study NAME."
        ) from None
    directory = location.output / name
    if file := next((part for part in (directory, *directory.parents) if part.is_file()), None):
        raise UsageError(f"The report cannot be written to {directory}, since {file} is a file.")
    return directory


def _validate_results(study: Study, path: Path) -> None:
    """Well-typed records may still be inconsistent, as a fold without a score is."""
    try:
        render_study(study, "json")
    except Exception as error:
        cause = f"its results yield no report: {type(error).__name__}: {error}"
        raise make_damage_error(path, cause) from error
