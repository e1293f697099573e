"""Means of a cell's stored values over its evaluators and folds."""

import math
from collections.abc import Collection

from ..results import CellResult, Fold


def compute_fold_score(fold: Fold) -> float:
    """Return the fold's score averaged over the evaluators; of a pooled metric, a pseudo-value."""
    return average_evaluators(fold) + fold.deviations.get("score", 0.0)


def average_evaluators(fold: Fold) -> float:
    """Return the mean of the evaluators' stored scores."""
    return compute_mean([evaluator_metrics["score"] for evaluator_metrics in fold.scores.values()])


def compute_cell_score(result: CellResult) -> float:
    """Return the mean score over the folds and evaluators."""
    return compute_mean([s["score"] for fold in result.folds for s in fold.scores.values()])


def get_constant_loss(result: CellResult) -> float | None:
    """Return the constant predictor's loss, if the metric of `score` has units."""
    return result.dataset.constant_losses.get(result.metric_name) or None


def compute_curve_metrics(result: CellResult) -> dict[int, dict[str, float]]:
    """Return size to evaluator to the mean score over folds, smallest size first.

    A size that some fold lacks is left out: its mean would be over other test rows.
    """
    curves = [fold.curve for fold in result.folds]
    return {
        size: {
            name: compute_mean([curve[size][name] for curve in curves]) for name in curves[0][size]
        }
        for size in (sorted(curves[0]) if curves else ())
        if all(size in curve for curve in curves)
    }


def compute_mean(values: Collection[float]) -> float:
    """Return the mean, or NaN if `values` is empty."""
    # An exact sum, so that methods with the same subsets tie whatever the order of the terms.
    return math.fsum(values) / len(values) if values else math.nan
