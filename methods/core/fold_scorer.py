"""The metric of an inner cross-validation, from the predictions of its folds."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats, Split
from ...core.metrics import METRICS, resolve_metric
from ...core.predictions import Predictions
from .base import NotApplicable
from .calibration import calibrate_margins
from .default_metric import bind_default_metric
from .problem import Problem
from .scorers import resolve_scoring


class FoldScorer:
    """Scores predictions of shape (..., test rows, outputs), given for each of `splits` in order.

    If some fold lacks a class or a spread that the metric needs, the predictions of all folds are
    pooled and give a single score.
    """

    def __init__(self, problem: Problem, splits: Sequence[Split]) -> None:
        default = resolve_metric(None, problem.task)
        self.metric = resolve_scoring(problem) or default
        self._problem = problem
        self._truths = [problem.y[test] for _, test in splits]
        self._pooled_truth = np.concatenate(self._truths)
        self._is_built_in = self.metric == METRICS.get(self.metric.name)
        self._class_ranks = None if problem.labels is None else problem.labels.argsort().argsort()
        self._priors: list[Any] = [None] * len(splits)
        if class_count := problem.n_classes:
            self._priors = [
                np.bincount(problem.y[train], minlength=class_count) / len(train)
                for train, _ in splits
            ]
        self.is_pooled = (self.metric.needs_variation or not self._is_built_in) and any(
            map(self._lacks_variation, self._truths)
        )
        self.is_default = self.metric == default and not self.is_pooled
        """Whether the score is the mean balanced accuracy or R² of the folds."""
        if not self.is_default and np.isnan(self._score_blend(0.9)):
            raise NotApplicable(
                f"{self.metric.name} is undefined on the pooled test rows of the inner folds."
            )

    @cached_property
    def unit(self) -> float:
        """The gain of a perfect predictor over a constant one, or 1 for a metric without units."""
        may_have_units = not (self._is_built_in or self._problem.n_classes)
        if not (self.metric.has_units or may_have_units):
            return 1.0
        gain = self._score_blend(1.0) - self._score_blend(0.0)
        return gain if 0 < gain < np.inf else 1.0

    def score(self, predictions: Iterable[Floats]) -> Floats:
        """Return the mean of `score_folds`."""
        return _average_folds(self.score_folds(predictions))

    def score_fold(self, index: int, predicted: Floats) -> Floats:
        """Return the score of one fold, which is NaN if the metric is undefined."""
        if self.is_default:
            return self._default_metrics[index](predicted)
        return self._score_rows(self._truths[index], predicted, self._priors[index])

    def score_folds(self, predictions: Iterable[Floats]) -> list[Floats]:
        """Return the score of each fold, or the one pooled score.

        A prediction on which the metric is undefined even when pooled scores -inf, and ranks last.
        """
        if self._is_built_in and not self.is_pooled:
            return [self.score_fold(*fold) for fold in enumerate(predictions)]
        predictions = list(predictions)
        scores = [np.asarray(np.nan)]
        if not self.is_pooled:
            scores = [self.score_fold(*fold) for fold in enumerate(predictions)]
        if not (is_undefined := np.isnan(scores).any(axis=0)).any():
            return scores
        pooled = self._score_pooled(np.concatenate(predictions, axis=-2))
        pooled = np.where(np.isnan(pooled), -np.inf, pooled)
        return [np.where(is_undefined, pooled, score) for score in scores]

    def calibrate(self, margins: Iterable[Floats]) -> list[Floats]:
        """Return probabilities for a classifier's margins, from one fit on those of all folds."""
        pooled = calibrate_margins(np.concatenate(list(margins), axis=-2), self._pooled_truth)
        starts = np.cumsum([len(truth) for truth in self._truths[:-1]], dtype=np.int64)
        return np.split(pooled, starts, axis=-2)

    def score_balanced_fit(self, outputs: Iterable[Floats]) -> Floats:
        """Return `score` for the outputs of a class-balanced fit, which are no probabilities."""
        if not self.is_default:
            return self.score(self.calibrate(outputs))
        folds = zip(self._uniform_metrics, outputs, strict=True)
        return _average_folds([metric(predicted) for metric, predicted in folds])

    @cached_property
    def _default_metrics(self) -> list[Callable[[Floats], Floats]]:
        return list(map(bind_default_metric, self._truths, self._priors))

    @cached_property
    def _uniform_metrics(self) -> list[Callable[[Floats], Floats]]:
        """For outputs of which the largest is the most probable class under uniform priors."""
        return list(map(bind_default_metric, self._truths, map(np.sign, self._priors)))

    def _lacks_variation(self, truth: NDArray[Any]) -> bool:
        if not self._problem.n_classes:
            return bool(np.ptp(truth) == 0)
        return len(np.unique(truth)) < max(len(np.unique(self._pooled_truth)), 2)

    def _score_rows(self, truth: NDArray[Any], predicted: Floats, priors: Floats | None) -> Floats:
        predictions = Predictions(
            truth, predicted, priors, self._problem.positive, self._class_ranks
        )
        return self.metric.sign * self.metric.compute(predictions)

    def _score_pooled(self, predicted: Floats) -> Floats:
        priors = self._problem.priors if self._problem.n_classes else None
        return self._score_rows(self._pooled_truth, predicted, priors)

    def _score_blend(self, weight: float) -> float:
        """Score a prediction that is perfect for `weight` 1 and constant for 0."""
        truth, class_count = self._pooled_truth, self._problem.n_classes
        perfect = np.eye(class_count)[truth] if class_count else truth[:, None]
        constant = self._problem.encode_outputs().mean(axis=0)
        return float(self._score_pooled(weight * perfect + (1 - weight) * constant))


def _average_folds(scores: list[Floats]) -> Floats:
    total = sum(score if score.ndim else float(score) for score in scores)
    return np.asarray(total / len(scores))
