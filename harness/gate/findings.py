"""The text of a verdict, shared by all output formats."""

from dataclasses import dataclass

from ..report.text import format_count, format_list, format_p_value
from .check import StatusChange, Verdict
from .compare import Change
from .criteria import CRITERIA

HEADERS = ("Method", "Dataset", "Metric", "Old", "New", "p")
_MIN_FREQUENCY_CHANGE = 20
"""In percentage points: a feature is listed if its selection frequency changes this much."""


@dataclass(frozen=True)
class Section:
    title: str
    rows: list[tuple[str, ...]]
    details: list[str]


def format_headline(verdict: Verdict) -> str:
    methods = list(dict.fromkeys(finding.method for finding in verdict.regressions))
    scope = format_count(len(verdict.old), "cell")
    if not methods:
        return f"Passed: no regression in {scope}."
    return f"Regression in {format_list(methods, 5)}, among {scope}."


def build_sections(verdict: Verdict) -> list[Section]:
    flagged = {finding.method for finding in verdict.regressions}
    inconclusive: list[Change | StatusChange] = [
        change
        for change in verdict.changes
        if change.exceeds_tolerance
        and change.loss > 0
        and not change.is_significant
        and change.method not in flagged
        if verdict.rerun.issuperset((change.method, dataset) for dataset in change.datasets)
    ]
    parts = {
        "Regressions": verdict.regressions,
        "Improvements": verdict.improvements,
        "Past the tolerance, but within noise": inconclusive,
    }
    result = []
    for title, findings in parts.items():
        ordered = sorted(findings, key=lambda finding: finding.method)
        lines = () if findings is inconclusive else (describe_finding(verdict, f) for f in ordered)
        result.append(
            Section(title, [*map(format_row, ordered)], [*dict.fromkeys(filter(None, lines))])
        )
    return [section for section in result if section.rows]


def format_row(finding: Change | StatusChange) -> tuple[str, ...]:
    if isinstance(finding, StatusChange):
        return finding.method, finding.dataset, finding.metric, finding.old, finding.new, ""
    format_value, datasets = CRITERIA[finding.metric].format_value, finding.datasets
    dataset_label = datasets[0] if len(datasets) == 1 else f"(mean of {len(datasets)})"
    values = format_value(finding.old), format_value(finding.new), format_p_value(finding.p)
    return finding.method, dataset_label, finding.metric, *values


def describe_finding(verdict: Verdict, finding: Change | StatusChange) -> str:
    """Return why a cell failed, or which features were added to and removed from its subsets."""
    if isinstance(finding, StatusChange):
        return finding.reason and f"{finding.method} on {finding.dataset}: {finding.reason}"
    if len(finding.datasets) > 1 or finding.metric == "runtime":
        return ""
    key = finding.method, finding.datasets[0]
    old, new = verdict.old[key].features, verdict.new[key].features
    frequency_changes = {name: new.get(name, 0) - old.get(name, 0) for name in old | new}
    largest = max(map(abs, frequency_changes.values()), default=0)
    if not largest:
        return f"{key[0]} on {key[1]}: the folds keep the same features."
    parts = []
    for word, sign in (("added", 1), ("removed", -1)):
        changed = [
            name
            for name in frequency_changes
            if sign * frequency_changes[name] >= min(_MIN_FREQUENCY_CHANGE, largest)
        ]
        changed.sort(key=lambda name: -abs(frequency_changes[name]))
        shown = [f"{name} ({old.get(name, 0)}% to {new.get(name, 0)}%)" for name in changed]
        parts += [f"{word}: {format_list(shown, 6)}"] if shown else []
    return f"{key[0]} on {key[1]}, {'; '.join(parts)}."


def build_notes(verdict: Verdict) -> list[str]:
    versions = [f"{name} {old} to {new}" for name, (old, new) in verdict.versions.items()]
    lines = [f"Versions changed: {', '.join(versions)}." if versions else "No version changed."]
    lines += verdict.migrations
    if verdict.unrecorded:
        lines.append(f"Not in the baseline, so not checked: {format_list(verdict.unrecorded, 10)}.")
    if recovered := [f"{s.method} on {s.dataset}" for s in verdict.statuses if s.new == "ok"]:
        lines.append(f"No recorded values, so write a new baseline: {format_list(recovered, 10)}.")
    failing = [
        f"{method} on {dataset}"
        for (method, dataset), sample in verdict.new.items()
        if sample.status == verdict.old[method, dataset].status not in ("ok", "skipped")
    ]
    if failing:
        lines.append(f"Failing, as in the baseline: {format_list(failing, 10)}.")
    tolerances = ", ".join(
        f"{name} {'+' + format(value, '.0%') if CRITERIA[name].is_cost else format(value, 'g')}"
        for name, value in verdict.tolerances.items()
    )
    lines.append(
        f"{format_count(len(verdict.changes), 'comparison')}, "
        f"{format_count(len(verdict.rerun), 'cell')} "
        f"measured again. Tolerances: {tolerances}. Runtimes are scaled to a reference workload."
    )
    return lines
