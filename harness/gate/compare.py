"""Effect sizes and significance tests of current metric values against a baseline's."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, geometric_mean

import numpy as np

from ..measure.paired import ALPHA, apply_holm_correction
from .criteria import Tolerances, compute_degradation, is_beyond_tolerance
from .sample import Rows, Sample

Key = tuple[str, str]
"""A cell: the method's label in the baseline, and the dataset."""


@dataclass(frozen=True)
class Change:
    """One metric of one method, on one dataset or pooled over several."""

    method: str
    datasets: tuple[str, ...]
    metric: str
    old: float
    new: float
    loss: float
    z: float | None
    """Standard errors by which it is worse. None if no value differs under any seed."""
    exceeds_tolerance: bool
    p: float = 1.0
    """Two-sided, and corrected for the number of comparisons."""

    @property
    def is_significant(self) -> bool:
        return self.exceeds_tolerance and self.p <= ALPHA


@dataclass(frozen=True)
class _Shift:
    """A cell's two means, their difference on the test's scale, and its null variance."""

    old: float
    new: float
    worse_by: float
    variance: float


def compare_samples(
    old: Mapping[Key, Sample], new: Mapping[Key, Sample], seeds: int, tolerances: Tolerances
) -> list[Change]:
    """Each metric that both sides have, cell by cell and pooled for each method.

    Rows of `new` count as they are, while a single row of `old` stands for all `seeds`.
    """
    shifts: dict[tuple[str, str], dict[str, _Shift]] = defaultdict(dict)
    for (method, dataset), sample in new.items():
        for metric, rows in old[method, dataset].values.items():
            if metric in sample.values:
                shift = _compute_shift(metric, repeat_rows(rows, seeds), sample.values[metric])
                shifts[method, metric][dataset] = shift
    changes = []
    for (method, metric), cells in shifts.items():
        pooled = [tuple(cells)] if len(cells) > 1 else []
        for datasets in [*pooled, *((dataset,) for dataset in cells)]:
            dataset_shifts = [cells[dataset] for dataset in datasets]
            changes.append(_pool_shifts(method, datasets, metric, dataset_shifts, tolerances))
    # A comparison in which nothing varies cannot raise a false alarm, so it needs no correction.
    tested = {i: math.erfc(abs(c.z) / 2**0.5) for i, c in enumerate(changes) if c.z is not None}
    for i, p in zip(tested, apply_holm_correction(list(tested.values())), strict=True):
        changes[i] = replace(changes[i], p=float(p))
    return changes


def compute_sample_mean(metric: str, rows: Rows) -> float:
    """Return the mean over seeds and resamples; for runtimes, the geometric mean."""
    values = [value for row in rows for value in row]
    return geometric_mean(values) if metric == "runtime" else fmean(values)


def repeat_rows(rows: Rows, seeds: int) -> Rows:
    return rows * (seeds // len(rows))


def _compute_shift(metric: str, old: Rows, new: Rows) -> _Shift:
    """If nothing has changed, old and new runs of a resample are exchangeable.

    So the variance is that of the difference of means over all ways of relabelling the runs
    within each resample. It includes the difference itself: one outlier cannot be significant.
    """
    before, after = np.array(old, float), np.array(new, float)
    if metric == "runtime":
        before, after = np.log(before), np.log(after)
    resample_variances = np.vstack([before, after]).var(axis=0, ddof=1).round(14)
    variance = float(
        resample_variances.mean() / len(resample_variances) * (1 / len(before) + 1 / len(after))
    )
    means = compute_sample_mean(metric, old), compute_sample_mean(metric, new)
    difference = float(after.mean()) - float(before.mean())
    if metric == "runtime":
        return _Shift(*means, difference, variance)
    if metric == "subset_size":
        scale = max(fmean(means), 1)
        return _Shift(*means, difference / scale, variance / scale**2)
    return _Shift(*means, -difference, variance)


def _pool_shifts(
    method: str,
    datasets: tuple[str, ...],
    metric: str,
    shifts: Sequence[_Shift],
    tolerances: Tolerances,
) -> Change:
    mean = geometric_mean if metric == "runtime" else fmean
    old, new = mean([s.old for s in shifts]), mean([s.new for s in shifts])
    standard_error = math.sqrt(sum(shift.variance for shift in shifts))
    z = sum(shift.worse_by for shift in shifts) / standard_error if standard_error else None
    degradation = compute_degradation(metric, old, new)
    large = (
        is_beyond_tolerance(metric, degradation, tolerances)
        and z is not None
        and z * degradation > 0
    )
    return Change(method, datasets, metric, old, new, degradation, z, large)
