"""Mean differences in score from a reference method, with 95% confidence intervals.

Each interval holds for one pair of methods. It is not adjusted for the number of methods, nor for
the choice of the best method as the reference. A loss with units is relative to that of the
constant predictor.
"""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from ..results import CellResult
from .comparison import Comparison
from .fold_means import compute_fold_score
from .paired import ALPHA
from .pivot import BASELINES, DECIMALS, KINDS, pivot_for_ranking

DIFFERENCE_KEYS = {
    "classification": "difference_classification",
    "regression": "difference_regression",
}
"""The column of each task. Tasks have different metrics, which are never averaged."""
_STATISTICS = ["mean", "low", "high"]


def summarize_differences(comparison: Comparison) -> pd.DataFrame:
    """By method: its difference from `comparison.against`, or else from the best of its kind.

    Each task has the columns `<key>`, `<key>_low`, `<key>_high` and `<key>_count` (datasets).
    """
    kinds = comparison.study.summary.set_index("method").kind
    frames = [
        compute_differences(comparison, reference).reindex(kinds.index[kinds == kind])
        for kind, reference in find_references(comparison).items()
    ]
    return pd.concat(frames) if frames else pd.DataFrame()


def find_references(comparison: Comparison) -> dict[str, str]:
    """By kind: the method from which the differences of that kind's methods are measured."""
    summary = comparison.study.summary
    leaders = {group.name: group.leaders[0] for group in comparison.kinds if group.leaders}
    if comparison.against is not None:
        has_results = comparison.against in set(summary.method[summary.n_ok > 0])
        return dict.fromkeys(summary.kind, comparison.against) if has_results else {}
    # A kind that has only a baseline shares the reference of the other kind.
    return {kind: leader for leader in leaders.values() for kind in summary.kind} | leaders


def compute_differences(comparison: Comparison, reference: str) -> pd.DataFrame:
    """By method: its score minus that of `reference`, on the datasets that both finished.

    A task with several datasets has a t interval over them, and a task with one has the interval
    of `compute_fold_differences`.
    """
    cells = comparison.study.cells
    scores = pivot_for_ranking(cells, "score").replace(-np.inf, np.nan)
    frames = [pd.DataFrame(index=scores.columns)]
    for task, key in DIFFERENCE_KEYS.items():
        values = scores[scores.index.isin(cells.dataset[cells.task == task])]
        if values.empty:
            continue
        differences = values.sub(values[reference], axis=0)
        if len(values) == 1:
            results = [r for r in comparison.study.results if r.dataset.name == values.index[0]]
            frame = compute_fold_differences(results, reference)
        else:
            intervals = _compute_intervals(differences.to_numpy())
            frame = pd.DataFrame(intervals, values.columns, _STATISTICS)
        frames.append(frame.set_axis([key, f"{key}_low", f"{key}_high"], axis=1))
        frames.append(differences.count().rename(f"{key}_count"))
    return pd.concat(frames, axis=1).drop(index=reference)


def compute_dataset_differences(results: Sequence[CellResult], against: str | None) -> pd.DataFrame:
    """Return `compute_fold_differences` from `against`, or else from the best of each kind."""
    finished = sorted((r for r in results if r.folds), key=lambda r: r.method.label)
    if against is not None:
        return compute_fold_differences(finished, against).drop(index=against, errors="ignore")
    means = {
        result.method.label: round(fmean(map(compute_fold_score, result.folds)), DECIMALS)
        for result in finished
        if result.method.name not in BASELINES
    }
    frames = [pd.DataFrame(columns=_STATISTICS, dtype=float)]
    for kind in KINDS:
        members = [result for result in finished if result.method.kind == kind]
        if labels := [r.method.label for r in members if r.method.label in means]:
            best = max(labels, key=means.__getitem__)
            frames.append(compute_fold_differences(members, best).drop(index=best))
    return pd.concat(frames)


def compute_fold_differences(results: Sequence[CellResult], reference: str) -> pd.DataFrame:
    """By method: the `mean` difference on one dataset, and its interval from `low` to `high`.

    The variance over the folds has Nadeau and Bengio's correction.
    """
    folds = {result.method.label: result.folds for result in results if result.folds}
    if reference not in folds:
        return pd.DataFrame(columns=_STATISTICS, dtype=float)
    expected = folds[reference]
    scores = {
        label: [compute_fold_score(fold) for fold in entry]
        for label, entry in folds.items()
        if len(entry) == len(expected)
    }
    scale = results[0].dataset.constant_losses.get(results[0].metric_name) or 1.0
    differences = np.subtract(list(scores.values()), scores[reference]).T / scale
    test_train_ratio = fmean(fold.n_test / fold.n_train for fold in expected)
    return pd.DataFrame(
        _compute_intervals(differences, test_train_ratio), list(scores), _STATISTICS
    )


def _compute_intervals(
    differences: NDArray[np.float64], test_train_ratio: float = 0.0
) -> NDArray[np.float64]:
    """Return the mean and the two bounds for each column. The bounds need two finite values."""
    values = np.ma.masked_invalid(differences.round(DECIMALS))
    count, mean = values.count(axis=0), values.mean(axis=0).filled(np.nan)
    variance = values.var(axis=0, ddof=1).filled(np.nan)
    standard_error = np.sqrt((1 / count.clip(min=1) + test_train_ratio) * variance)
    half_width = stdtrit(count - 1, 1 - ALPHA / 2) * standard_error
    return np.column_stack([mean, mean - half_width, mean + half_width])
