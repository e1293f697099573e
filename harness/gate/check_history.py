"""The record of a check, from its verdict; and the history of the recorded checks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from ..check_record import CheckedCell, CheckRecord, Direction, Measurement, find_shifts
from ..hashing import compute_digest
from .baseline import Baseline
from .check import Verdict
from .commits import count_commits_between
from .compare import Key, compute_sample_mean
from .criteria import Tolerances, compute_band, compute_degradation, is_beyond_tolerance
from .history import Revision, format_series_name
from .replay import Replay


def build_check_record(
    verdict: Verdict, baseline: Baseline, current: Replay, commit: str, is_dirty: bool
) -> CheckRecord:
    significant = {
        (change.method, dataset, change.metric)
        for change in verdict.changes
        if change.is_significant
        for dataset in change.datasets
    }
    # A method that cannot be imported has no planned cell, so the metric is that of its dataset.
    metric_names = {
        info.name: cell.protocol.get_metric(info.task).name
        for cell in current.plan.cells
        if (info := cell.data.info).task
    }

    def build_cell(key: Key) -> CheckedCell:
        new, (method, dataset) = verdict.new.get(key), key
        status, values = (new.status, new.values) if new else ("missing", {})
        measurements = {}
        for metric, rows in verdict.old[key].values.items():
            # A failure is one change, which the score shows.
            if status == "ok" or metric == "score":
                measurements[metric] = build_measurement(
                    metric,
                    compute_sample_mean(metric, values[metric]) if metric in values else None,
                    compute_sample_mean(metric, rows),
                    verdict.tolerances,
                    is_significant=(*key, metric) in significant
                    or any((s.method, s.dataset) == key and s.worse for s in verdict.statuses),
                )
        conditions = compute_digest(baseline.checksums[dataset], baseline.protocol)[:12]
        metric_name = metric_names.get(dataset, "")
        return CheckedCell(method, dataset, metric_name, status, conditions, measurements)

    cells = tuple(map(build_cell, verdict.old))
    return CheckRecord(not verdict.regressions, commit, is_dirty, cells)


def build_measurement(
    metric: str, value: float | None, baseline: float, tolerances: Tolerances, is_significant: bool
) -> Measurement:
    direction: Direction = "worse"
    if value is not None:
        degradation = compute_degradation(metric, baseline, value)
        if not is_beyond_tolerance(metric, degradation, tolerances):
            direction = ""
        elif degradation < 0:
            direction = "better"
    band = compute_band(metric, baseline, tolerances)
    return Measurement(value, baseline, *band, direction, is_significant)


def apply_tolerances(check: CheckRecord, tolerances: Mapping[str, float]) -> CheckRecord:
    """Return `check` with new bands for the metrics in `tolerances`; the others keep their own."""

    def replace_bands(cell: CheckedCell) -> CheckedCell:
        replaced = {
            metric: build_measurement(metric, m.value, m.baseline, {**tolerances}, m.is_significant)
            for metric, m in cell.measurements.items()
            if metric in tolerances
        }
        return replace(cell, measurements=cell.measurements | replaced)

    return replace(check, cells=tuple(map(replace_bands, check.cells)))


def group_checks(checks: Sequence[tuple[datetime, CheckRecord]]) -> dict[str, list[Revision]]:
    """By method and metric of the score: a revision for each check, oldest first."""
    onsets = {
        (id(shift.first), shift.cell.label, shift.metric): shift.direction == "worse"
        for shift in find_shifts([check for _, check in checks])
    }
    history: dict[str, list[Revision]] = defaultdict(list)
    last_commits: dict[str, str] = {}
    for time, check in checks:
        revisions: dict[str, Revision] = defaultdict(lambda: Revision(time, check.short_commit))  # noqa: B023
        for cell in check.cells:
            revision = revisions[f"{format_series_name(cell.method, cell.metric_name)}, checks"]
            dataset = cell.dataset + cell.variant_suffix
            revision.metrics[dataset] = {}
            revision.events += [f"{cell.status} on {dataset}"] * (cell.status != "ok")
            for metric, measurement in cell.measurements.items():
                revision.bands[dataset, metric] = measurement.low, measurement.high
                if measurement.value is not None:
                    revision.metrics[dataset][metric] = measurement.value
                if (is_worse := onsets.get((id(check), cell.label, metric))) is not None:
                    revision.changes[dataset, metric] = is_worse
        for name, revision in revisions.items():
            if revision.changes and (previous := last_commits.get(name)):
                count = count_commits_between(previous, check.commit)
                revision.events += [f"{count} commits since {previous[:7]}"] * (count > 1)
            history[name].append(revision)
            last_commits[name] = check.commit
    return dict(sorted(history.items()))
