"""Metrics on the pooled predictions of a repeat, where a single fold leaves them undefined."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from ...core.arrays import Bools, Ints
from ...core.metrics import Metric
from ...core.predictions import Predictions
from .evaluation import Evaluation, Scores, compute_defined_scores


def complete_scores(folds: Sequence[Evaluation], metrics: Sequence[Metric]) -> list[Scores]:
    """Return each fold's scores, with the pooled value of each metric that some fold lacks.

    A metric that is undefined on the pooled predictions too is left out of every fold.
    """
    missing = _list_missing_metrics(folds, metrics)
    if not missing:
        return [fold.scores for fold in folds]
    pooled = (
        compute_defined_scores(missing, pool_predictions(folds)) if folds[0].predictions else {}
    )
    return [
        {
            metric.name: (pooled if metric in missing else fold.scores)[metric.name]
            for metric in metrics
            if metric not in missing or metric.name in pooled
        }
        for fold in folds
    ]


def compute_deviations(folds: Sequence[Evaluation], metrics: Sequence[Metric]) -> list[Scores]:
    """Return centred jackknife pseudo-values of the pooled metrics, which vary as fold scores do.

    A fold without which a metric is undefined, as that of the only positive row, gets 0.
    """
    missing = _list_missing_metrics(folds, metrics)
    if not (missing and folds[0].predictions and len(folds) > 1):
        return [{} for _ in folds]
    pooled = pool_predictions(folds)
    sizes = [len(fold.predictions.truth) for fold in folds if fold.predictions]
    fold_index = np.repeat(np.arange(len(folds)), sizes)
    others = [
        compute_defined_scores(missing, select_prediction_rows(pooled, fold_index != index))
        for index in range(len(folds))
    ]
    names = [metric.name for metric in missing if any(metric.name in other for other in others)]
    means = {name: fmean(other[name] for other in others if name in other) for name in names}
    return [
        {name: (len(folds) - 1) * (mean - other.get(name, mean)) for name, mean in means.items()}
        for other in others
    ]


def _list_missing_metrics(folds: Sequence[Evaluation], metrics: Sequence[Metric]) -> list[Metric]:
    return [metric for metric in metrics if any(metric.name not in f.scores for f in folds)]


def pool_predictions(folds: Sequence[Evaluation]) -> Predictions:
    parts = [fold.predictions for fold in folds if fold.predictions]
    truth = np.concatenate([part.truth for part in parts])
    predicted = np.concatenate([part.predicted for part in parts])
    if not parts[0].priors:
        return Predictions(truth, predicted)
    priors = np.repeat([part.priors for part in parts], [len(part.truth) for part in parts], axis=0)
    ranks = np.array(parts[0].class_ranks)
    return Predictions(truth.astype(np.int64), predicted, priors, parts[0].positive, ranks)


def select_prediction_rows(pooled: Predictions, index: Bools | Ints) -> Predictions:
    priors = None if pooled.priors is None else pooled.priors[index]
    return Predictions(
        pooled.truth[index], pooled.predicted[index], priors, pooled.positive, pooled.class_ranks
    )
