"""Plan a baseline of format 1 on the tables and folds with which it was recorded."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...datasets.cleaning.format_1 import migrate_request
from ...datasets.cleaning.rewriting import Request, rewrite_requests
from ...datasets.dataset import DataError, Dataset
from ...datasets.parameters import format_list_override, format_override
from .baseline import Baseline


@contextmanager
def migrate_tables(baseline: Baseline) -> Iterator[dict[str, str]]:
    """Yield a note for each table that the current defaults would read or split differently."""
    notes: dict[str, str] = {}

    def rewrite_request(request: Request) -> Request:
        if baseline.fsbench_baseline > 1:
            return request
        migrated = migrate_request(request)
        if migrated.options != request.options and (note := _compare_readings(request, migrated)):
            notes[request.name] = note
        return migrated

    with rewrite_requests(rewrite_request):
        yield notes


def _compare_readings(request: Request, migrated: Request) -> str:
    recorded, current = migrated.build(migrated), None
    try:
        current = request.build(request)
    except DataError as error:
        difference = f"would stop: {error}"
    else:
        if current.checksum == recorded.checksum:
            return ""
        difference = "would read its columns or its target differently."
        if current.split and not _have_equal_splits(recorded, current):
            difference = f"would split it otherwise: {current.split.describe()}"
    return (
        f"{request.name} is checked as the baseline recorded it "
        f"({' '.join(_list_overrides(migrated, recorded, current))}). The current default "
        f"{difference} To adopt that, run the study and write a new baseline."
    )


def _have_equal_splits(first: Dataset, second: Dataset) -> bool:
    def describe_splitter(dataset: Dataset) -> tuple[object, ...]:
        splitter = dataset.splitter
        groups = None if splitter.groups is None else splitter.groups.tobytes()
        return splitter.kind, groups, splitter.duplicates is None

    return describe_splitter(first) == describe_splitter(second)


def _list_overrides(migrated: Request, recorded: Dataset, current: Dataset | None) -> list[str]:
    overrides = [f"dataset.split={migrated.options.split}"]
    if migrated.cells is None:
        return overrides
    if recorded.groups is not None:
        overrides.append(format_override("groups", str(recorded.groups.name)))
    overrides += [f"dataset.task={recorded.task}", "dataset.infer_missing=false"]
    if current is not None:
        removed, added = (
            [name for name in first.frame if name not in second.frame]
            for first, second in ((recorded, current), (current, recorded))
        )
        overrides += [
            format_list_override(key, names)
            for key, names in (("keep", removed), ("drop", added))
            if names
        ]
    return overrides
