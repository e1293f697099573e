"""The runs of regression checks, and the saved view that plots them.

A line in an MLflow chart is one metric of one run. So each check is appended, as one step, to
three runs with the role `history`: the measured values, and the two bounds of the tolerance band.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from ..check_record import CheckedCell, CheckRecord, Shift, find_shifts, number_check
from ..hashing import compute_digest
from .packing import pack_record, to_json
from .reader import unpack_checks
from .run_schema import (
    ROLE,
    RUN_COLOUR,
    Entry,
    build_commit_tags,
    sanitize_fields,
    sanitize_key,
    sanitize_metrics,
)
from .run_writer import RunWriter
from .store import StoredRun, index_runs
from .views import SavedView, format_metric_column, make_line_chart

_NUMBER = "check"
"""The metric that holds the number of the check, which is also the step of every metric."""
_APPENDED = "fsbench.checks"
"""On a history run: the number of checks that it holds, and a hash of their run ids."""
_LINES = {
    "value": ("measured", "#0072B2"),
    "low": ("tolerance band, lower bound", "#B0B0B0"),
    "high": ("tolerance band, upper bound", "#B0B0B0"),
}
"""For each field of `Measurement`, the name and the colour of its run."""
_PASSED_COLOUR, _FAILED_COLOUR = "#0072B2", "#D55E00"
_UNCHANGED = "No significant change; a step for each check"
_MAX_CHARTS = 6
_MAX_LISTED_CHECKS = 30

HISTORY_VIEW = SavedView(
    "history",
    "History",
    100_000,
    "",
    "attributes.start_time",
    ascending=False,
    columns={"tags.`changes`": 600, "tags.`command`": 500},
    opens_on="CHART",
    chart_height=400,
)


def log_check(
    writer: RunWriter,
    check: CheckRecord,
    counts: Mapping[str, float],
    details: Mapping[str, str],
    files: Mapping[str, Path],
) -> str:
    """Write the run of `check`, extend the history runs and their view, and return the run's id."""
    store = writer.store
    with writer.lock:
        checks = unpack_checks(store.list_runs(writer.study, tag=(ROLE, "check"), records=True))
        check = number_check(check, [record for _, record in checks])
        shifts = find_shifts([*(record for _, record in checks), check])
        run = writer.create_run(
            _build_check_entry(check, shifts, counts, details),
            lambda run_id: writer.upload(run_id, files),
        )
        checks.append((run, check))
        stored = index_runs(store.list_runs(writer.study, tag=(ROLE, "history")), "history")
        for line in _LINES:
            _extend_line(writer, line, stored.get(line), checks)
        writer.save_views([_build_view([record for _, record in checks], shifts)])
    return run.id


def _format_metric_name(metric: str) -> str:
    return "runtime_s" if metric == "runtime" else metric


def _format_section_name(cell: CheckedCell, metric: str) -> str:
    return f"score.{cell.metric_name}" if metric == "score" else _format_metric_name(metric)


def _format_series_key(cell: CheckedCell, metric: str) -> str:
    """The UI groups charts by the part of the key before the slash.

    A server's file store makes that part a directory, so it must not be a key itself.
    """
    section = sanitize_key(_format_section_name(cell, metric))[:30]
    return f"{section} by cell/{sanitize_key(cell.label)}"


def _list_points(check: CheckRecord, line: str) -> list[tuple[str, float, int]]:
    points = [(_NUMBER, float(check.number), check.number)]
    for cell in check.cells:
        for metric, measurement in cell.measurements.items():
            if (value := getattr(measurement, line)) is not None and math.isfinite(value):
                points.append((_format_series_key(cell, metric), value, check.number))
    return points


def _build_check_entry(
    check: CheckRecord, shifts: list[Shift], counts: Mapping[str, float], details: Mapping[str, str]
) -> Entry:
    values: dict[str, list[float]] = defaultdict(list)
    for cell in check.cells:
        for metric, measurement in cell.measurements.items():
            if measurement.value is not None:
                values[_format_section_name(cell, metric)].append(measurement.value)
    means = {name: fmean(cell_values) for name, cell_values in values.items()}
    # Different metrics are never averaged, so `score` is the mean of the most frequent one.
    metric_counts = Counter(cell.metric_name for cell in check.cells if cell.status == "ok")
    metric_name = max(sorted(metric_counts), key=metric_counts.__getitem__, default="")
    means["score"] = means.get(f"score.{metric_name}", math.nan)
    verdict = "passed" if check.passed else "regression"
    labels = {cell.label for cell in check.cells}
    changes = [_describe_shift(s) for s in shifts if s.is_ongoing and s.cell.label in labels]
    tags = {
        **details,
        **build_commit_tags(check.commit, check.is_dirty),
        "verdict": verdict,
        "metric": metric_name,
        "changes": "; ".join(changes),
        RUN_COLOUR: _PASSED_COLOUR if check.passed else _FAILED_COLOUR,
    }
    totals = [(name, value, check.number) for name, value in {**counts, **means}.items()]
    return Entry(
        "check",
        "",
        f"check {check.number} at {check.short_commit}",
        failed=not check.passed,
        tags=sanitize_fields(tags) | pack_record(to_json(check)),
        metrics=sanitize_metrics(totals) + _list_points(check, "value"),
    )


def _describe_shift(shift: Shift) -> str:
    name = _format_section_name(shift.cell, shift.metric)
    return f"{shift.cell.label}, {name}: {shift.describe()}"


def _extend_line(
    writer: RunWriter, line: str, run: StoredRun | None, checks: list[tuple[StoredRun, CheckRecord]]
) -> None:
    """Append the checks that `run` lacks. Replace it if a check that it holds was deleted."""

    def format_progress(count: int) -> str:
        return f"{count} {compute_digest([check_run.id for check_run, _ in checks[:count]])}"

    progress = run.tags.get(_APPENDED, format_progress(0)) if run else ""
    if run and progress != format_progress(count := int(progress.split()[0])):
        writer.drop_run(run)
        run = None
    name, colour = _LINES[line]
    entry = Entry("history", line, name, tags={RUN_COLOUR: colour})
    if run is None:
        run, count = writer.create_run(entry), 0
    points = [point for _, check in checks[count:] for point in _list_points(check, line)]
    writer.log_entry(run.id, replace(entry, metrics=points))
    writer.set_run_tag(run, _APPENDED, format_progress(len(checks)))


def _build_view(checks: list[CheckRecord], shifts: list[Shift]) -> SavedView:
    """The UI adds charts for the other series below these, in a section for each metric."""
    headings: dict[str, str] = {}
    for key, heading in _iter_series(checks, shifts):
        headings.setdefault(key, heading)
    sections = defaultdict(list)
    for key, heading in list(headings.items())[:_MAX_CHARTS]:
        sections[heading].append(make_line_chart(key))
    if hidden_count := sum(h != _UNCHANGED for h in list(headings.values())[_MAX_CHARTS:]):
        sections[f"{hidden_count} more series changed: see the sections below"] = []
    first_number = max(checks[-1].number - _MAX_LISTED_CHECKS, 0) + 1
    if first_number > 1:
        sections[f"Lines have all checks; the list has the last {_MAX_LISTED_CHECKS}"] = []
    numbers = f"{format_metric_column(_NUMBER)} >= {first_number}"
    return replace(
        HISTORY_VIEW, filter=f"{numbers} and attributes.status != 'KILLED'", sections=sections
    )


def _iter_series(checks: list[CheckRecord], shifts: list[Shift]) -> Iterator[tuple[str, str]]:
    """Yield the key and heading of each series: regressions first, and scores before the rest."""

    def get_priority(shift: Shift) -> tuple[bool, bool, bool, int]:
        is_other = shift.metric != "score"
        return shift.direction != "worse", not shift.is_ongoing, is_other, -shift.first.number

    for shift in sorted(shifts, key=get_priority):
        yield _format_series_key(shift.cell, shift.metric), shift.describe().capitalize()
    series = [(cell, metric) for cell in checks[-1].cells for metric in cell.measurements]
    for cell, metric in sorted(series, key=lambda item: item[1] != "score"):
        yield _format_series_key(cell, metric), _UNCHANGED
