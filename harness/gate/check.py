"""The regression check: run every cell once, then rerun suspect cells under more seeds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..errors import UsageError
from ..execute.runner import Runner
from ..report.text import format_count
from .baseline import Baseline
from .compare import Change, Key, compare_samples, repeat_rows
from .criteria import Tolerances
from .record import collect_versions
from .replay import Replay
from .sample import Sample, build_sample
from .seeds import run_with_seeds

# z thresholds for a rerun. A missed improvement costs less than a missed regression.
_SUSPECT_LOSS, _SUSPECT_GAIN = 1.5, -2.5
_STATUS_ORDER = {"ok": 2, "skipped": 1}


@dataclass(frozen=True)
class StatusChange:
    method: str
    dataset: str
    old: str
    new: str
    reason: str
    metric: str = "status"
    """Or a metric that had a value and is now undefined."""

    @property
    def worse(self) -> bool:
        return self.new == "missing" or _STATUS_ORDER.get(self.new, 0) < _STATUS_ORDER.get(
            self.old, 0
        )


@dataclass(frozen=True)
class Verdict:
    study: str
    old: dict[Key, Sample]
    new: dict[Key, Sample]
    changes: list[Change]
    """Every comparison that was made."""
    statuses: list[StatusChange]
    rerun: set[Key]
    """The cells that were measured again."""
    tolerances: Tolerances
    versions: dict[str, tuple[str, str]]
    """Those that changed."""
    unrecorded: list[str]
    migrations: Sequence[str] = ()

    @property
    def regressions(self) -> list[Change | StatusChange]:
        failures = [status for status in self.statuses if status.worse]
        return [*failures, *(c for c in self.changes if c.is_significant and c.loss > 0)]

    @property
    def improvements(self) -> list[Change | StatusChange]:
        recovered = [status for status in self.statuses if status.new == "ok"]
        return [*recovered, *(c for c in self.changes if c.is_significant and c.loss < 0)]


def check_baseline(
    baseline: Baseline, current: Replay, runner: Runner, tolerances: Tolerances
) -> Verdict:
    old = {
        (label, dataset): sample
        for label, method in baseline.methods.items()
        for dataset, sample in method.cells.items()
        if (label, dataset) in current.cells or (label, dataset) in current.missing
    }
    new: dict[Key, Sample] = {}
    reasons = dict(current.missing)
    undefined: dict[Key, list[str]] = {}

    def measure_cells(keys: list[Key], seed_offsets: range) -> None:
        runs = run_with_seeds(runner, [(current.cells[key], seed_offsets) for key in keys])
        for key, results in zip(keys, runs, strict=True):
            new[key] = _align_sample(
                key, build_sample(results), old[key], len(seed_offsets), baseline.seeds
            )
            reasons[key] = next((r.reason for r in results if r.status != "ok"), "")
            missing_metrics = set(old[key].values).difference(
                *(build_sample([r]).values for r in results)
            )
            checked_metrics = sorted(
                metric for metric in missing_metrics if math.isfinite(tolerances[metric])
            )
            undefined[key] = checked_metrics if new[key].status == "ok" else []

    runner.console.print(f"Checking {format_count(len(current.cells), 'cell')}.")
    measure_cells(list(current.cells), range(1))
    # A cell may have failed under only one of the baseline's seeds, so a recovery needs them all.
    rerun = {
        key for key, current_value in new.items() if current_value.status == "ok" != old[key].status
    }
    if rerun:
        measure_cells([key for key in current.cells if key in rerun], range(baseline.seeds))
    while True:
        changes = compare_samples(old, new, baseline.seeds, tolerances)
        suspects = {(c.method, d) for c in changes if is_suspect(c) for d in c.datasets}
        suspects = (suspects | {key for key, metrics in undefined.items() if metrics}) - rerun
        if not suspects:
            break
        # The first run was selected for being extreme, so reusing it would bias the test.
        runner.console.print(f"Measuring {format_count(len(suspects), 'cell')} again.")
        measure_cells(
            [key for key in current.cells if key in suspects], range(1, baseline.seeds + 1)
        )
        rerun |= suspects
    statuses = [
        StatusChange(*key, sample.status, status, reasons[key])
        for key, sample in old.items()
        if (status := new[key].status if key in new else "missing") != sample.status
    ]
    statuses += [
        StatusChange(*key, "ok", "undefined", f"{metric} has no value under any seed.", metric)
        for key, metrics in undefined.items()
        for metric in metrics
    ]
    versions = find_changed_versions(baseline.versions, collect_versions(current.plan.cells))
    return Verdict(
        *(baseline.study, old, new, changes, statuses),
        *(rerun, tolerances, versions, current.unrecorded, current.migrations),
    )


def find_changed_versions(
    old: Mapping[str, str], new: Mapping[str, str]
) -> dict[str, tuple[str, str]]:
    return {name: (old[name], new[name]) for name in old if new.get(name, old[name]) != old[name]}


def is_suspect(change: Change) -> bool:
    """Return whether the cells of `change` should be rerun under more seeds."""
    z = change.z or 0.0
    return change.is_significant or (
        change.exceeds_tolerance and not _SUSPECT_GAIN < z < _SUSPECT_LOSS
    )


def _align_sample(key: Key, new: Sample, old: Sample, runs: int, seeds: int) -> Sample:
    """Expand `new` to `runs` rows. A single run equal to the first of `old` is unchanged."""
    for metric in new.values.keys() & old.values.keys():
        if (current_value := len(new.values[metric][0])) != (
            recorded_value := len(old.values[metric][0])
        ):
            raise UsageError(
                f"Not comparable with the baseline: {key[0]} on {key[1]} had {recorded_value} "
                f"resamples for {metric} and has {current_value}. Write a new baseline."
            )
    values = {metric: repeat_rows(rows, runs) for metric, rows in new.values.items()}
    quality = {metric: rows for metric, rows in old.values.items() if metric != "runtime"}
    if runs == 1 and all(values.get(metric) == rows[:1] for metric, rows in quality.items()):
        values |= {metric: repeat_rows(rows, seeds) for metric, rows in quality.items()}
    return replace(new, values=values)
