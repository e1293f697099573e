"""One cell under several method seeds, reduced to the values that the gate compares."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from ..measure.fold_means import compute_fold_score
from ..measure.stability import compute_nogueira_index
from ..results import CellResult, Status

Rows = list[list[float]]
"""A row for each seed and a column for each resample. One row stands for seeds that all agree."""


@dataclass(frozen=True)
class Sample:
    status: Status
    values: dict[str, Rows] = field(default_factory=dict)
    """By metric. One that is undefined under any seed is left out."""
    features: dict[str, int] = field(default_factory=dict)
    """The percentage of the folds' selections that hold each feature."""


def build_sample(results: Sequence[CellResult]) -> Sample:
    """Combine one cell's `results` under each seed. A failure under any seed fails the sample."""
    if failed := [result.status for result in results if result.status != "ok"]:
        return Sample(failed[0])
    runs = [_extract_values(result) for result in results]
    values = {}
    for metric in runs[0]:
        rows = [run[metric] for run in runs]
        if all(rows):
            values[metric] = rows[:1] if all(row == rows[0] for row in rows) else rows
    folds = [fold for result in results for fold in result.folds]
    counts = Counter(feature for fold in folds for feature in fold.features)
    return Sample("ok", values, {f: round(100 * n / len(folds)) for f, n in sorted(counts.items())})


def _extract_values(result: CellResult) -> dict[str, list[float]]:
    folds = result.folds
    # The tolerance of a metric with units is a fraction of the constant predictor's loss.
    unit = result.dataset.constant_losses.get(result.metric_name) or 1.0
    return {
        "score": [round(compute_fold_score(fold) / unit, 4) for fold in folds],
        "subset_size": [len(fold.features) for fold in folds],
        "stability": [round(value, 3) for value in _compute_stability_pseudovalues(result)],
        "recall": [round(fold.recall, 3) for fold in folds if fold.recall is not None],
        "runtime": [float(f"{fold.runtime_s:.2g}") for fold in folds],
    }


def _compute_stability_pseudovalues(result: CellResult) -> list[float]:
    """Jackknife pseudo-values: their mean is the index, and they vary as independent terms do."""
    subsets, feature_count = result.draws, result.dataset.n_features
    if (full_index := compute_nogueira_index(subsets, feature_count)) is None:
        return []
    jackknife_indices = [
        compute_nogueira_index(subsets[:i] + subsets[i + 1 :], feature_count)
        for i in range(len(subsets))
    ]
    jackknife_values = [
        full_index.value if index is None else index.value for index in jackknife_indices
    ]
    return [
        full_index.value + (len(subsets) - 1) * (fmean(jackknife_values) - value)
        for value in jackknife_values
    ]
