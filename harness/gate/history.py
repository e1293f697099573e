"""A method's recorded results as a sequence of revisions, with what changed in each."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from statistics import fmean

from ..check_record import format_commit
from ..measure.fold_means import get_constant_loss
from ..measure.metrics import compute_cell_metrics
from ..report.text import format_count, format_list
from ..results import CellResult
from .check import find_changed_versions
from .commits import count_commits_between
from .criteria import CRITERIA, Tolerances, compute_degradation, is_beyond_tolerance
from .replay import extract_gate_settings

Record = tuple[datetime | None, CellResult]
"""The time is None if an earlier result recurred, since its run is reused."""

HEADERS = ("Recorded", "Commit", *(name.removeprefix("subset_") for name in CRITERIA), "Changed")


@dataclass
class Revision:
    """The metrics of one method at one state of the code."""

    time: datetime | None
    commit: str
    metrics: dict[str, dict[str, float]] = field(default_factory=dict)
    """Dataset to metric to value."""
    changes: dict[tuple[str, str], bool] = field(default_factory=dict)
    """For each dataset and metric that moved past the tolerance, whether it got worse."""
    events: list[str] = field(default_factory=list)
    bands: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    """For each dataset and metric of a check, the bounds of the baseline's tolerance band."""


def format_series_name(method: str, metric_name: str) -> str:
    name = "R²" if metric_name == "r2" else metric_name.replace("_", " ")
    return f"{method}: {name or 'no data'}"


def append_reused_results(records: list[Record], current: Iterable[CellResult]) -> list[Record]:
    """Add the study's current results where they are not the last that were recorded."""
    last = {_get_series_key(result): result.run_id for _, result in records}
    return [*records, *((None, r) for r in current if last.get(_get_series_key(r)) != r.run_id)]


def group_revisions(records: Iterable[Record], tolerances: Tolerances) -> dict[str, list[Revision]]:
    """By method, oldest first. A result is compared with the last of its data and protocol.

    Scores of different metrics are never averaged: each has its own series.
    """
    records = list(records)
    tasks = {r.dataset.name: r.dataset.task for _, r in records if r.dataset.task}
    history: dict[str, list[Revision]] = defaultdict(list)
    before: dict[tuple[str, ...], CellResult] = {}
    latest: dict[str, CellResult] = {}
    for time, result in records:
        dataset = result.dataset.name
        # Data that could not be fetched has no task.
        task = result.dataset.task or tasks.get(dataset)
        metric_name = result.protocol.get_metric(task).name if task else ""
        label = format_series_name(result.method.label, metric_name)
        revisions, last = history[label], latest.get(label)
        if (
            last is None
            or _get_revision_key(last) != _get_revision_key(result)
            or dataset in revisions[-1].metrics
            or (time is None) != (revisions[-1].time is None)
        ):
            commit = format_commit(result.provenance.commit, result.provenance.dirty)
            revisions.append(
                Revision(time, commit, events=_list_causes(last, result) if last else [])
            )
        revision = revisions[-1]
        revision.metrics[dataset] = _extract_metrics(result)
        if previous := before.get(_get_series_key(result)):
            _record_changes(revision, previous, result, tolerances)
        elif len(revisions) > 1 and dataset in revisions[-2].metrics:
            revision.events.append("other data or protocol")
        before[_get_series_key(result)] = latest[label] = result
    return dict(sorted(history.items()))


def format_history_rows(history: list[Revision]) -> list[tuple[str, ...]]:
    """Means over each revision's datasets. A metric got worse `▼`, better `▲`, or both `◆`."""
    rows = []
    for previous, revision in zip([None, *history], history, strict=False):
        cells, events = [], list(dict.fromkeys(revision.events))
        for name, metric in CRITERIA.items():
            values = [metrics[name] for metrics in revision.metrics.values() if name in metrics]
            moves = {worse for (_, moved), worse in revision.changes.items() if moved == name}
            mark = " ▲▼◆"[(False in moves) + 2 * (True in moves)]
            cells.append(metric.format_value(fmean(values)) + mark if values else "")
        if moved := list(dict.fromkeys(dataset for dataset, _ in revision.changes)):
            events.append(f"moved on {format_list(moved, 2)}")
        if previous is None or previous.metrics.keys() != revision.metrics.keys():
            events.append(f"means over {format_count(len(revision.metrics), 'dataset')}")
        date = f"{revision.time:%Y-%m-%d}" if revision.time else "now, as at"
        rows.append((date, revision.commit, *cells, "; ".join(events)))
    return rows


def _get_series_key(result: CellResult) -> tuple[str, ...]:
    dataset = result.dataset
    return (
        result.method.label,
        dataset.name,
        dataset.checksum,
        repr(extract_gate_settings(result.protocol)),
    )


def _get_revision_key(result: CellResult) -> tuple[object, ...]:
    provenance, method = result.provenance, result.method
    return (
        provenance.commit,
        provenance.dirty,
        provenance.versions,
        method.seed,
        method.config,
        result.protocol,
    )


def _extract_metrics(result: CellResult) -> dict[str, float]:
    metrics = {
        name.removesuffix("_s"): value for name, value in compute_cell_metrics(result).items()
    }
    if "score" in metrics:
        metrics["score"] /= get_constant_loss(result) or 1.0
    return {name: metrics[name] for name in CRITERIA if name in metrics}


def _list_causes(old: CellResult, new: CellResult) -> list[str]:
    versions = find_changed_versions(old.provenance.versions, new.provenance.versions)
    old_values, new_values = old.method.config, new.method.config
    causes = [f"{name} {before} to {after}" for name, (before, after) in versions.items()]
    causes += [
        f"parameter {key}"
        for key in old_values | new_values
        if old_values.get(key) != new_values.get(key)
    ]
    if (commits := count_commits_between(old.provenance.commit, new.provenance.commit)) > 1:
        causes.append(f"{commits} commits since {old.provenance.commit[:7]}")
    return causes + [f"method_seed={new.method.seed}"] * (old.method.seed != new.method.seed)


def _record_changes(
    revision: Revision, old: CellResult, new: CellResult, tolerances: Tolerances
) -> None:
    dataset, old_values, new_values = new.dataset.name, _extract_metrics(old), _extract_metrics(new)
    if old.status != new.status:
        revision.events.append(f"{new.status} on {dataset}")
    elif old.provenance.machines != new.provenance.machines:
        revision.events.append("another machine")
        old_values.pop("runtime", None)
    for metric in old_values.keys() & new_values.keys():
        if is_beyond_tolerance(
            metric,
            degradation := compute_degradation(metric, old_values[metric], new_values[metric]),
            tolerances,
        ):
            revision.changes[dataset, metric] = degradation > 0
