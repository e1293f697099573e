"""A model's predictions for test rows, and the decision rules that turn them into labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Ints


def predict_balanced_labels(probabilities: Floats, priors: Floats) -> Ints:
    """Return the most probable classes under uniform priors, which maximises balanced accuracy."""
    return predict_labels(probabilities / np.where(priors > 0, priors, np.inf))


def predict_labels(probabilities: Floats) -> Ints:
    """Return the most probable classes. Rounding errors do not break a tie."""
    labels: Ints = probabilities.round(9).argmax(axis=-1)
    return labels


def _remove_fold_priors(probabilities: Floats, priors: Floats) -> Floats:
    """Return scores by which the pooled rows of several folds can be ranked.

    Holding out a row lowers the prior of its class. With the priors left in, a model that learns
    nothing would rank every row wrongly. Equal probabilities stay tied, since the same effect
    would break every tie of kNN's votes in favour of the true class.
    """
    odds = probabilities / np.where(priors > 0, priors, np.inf)
    scores = odds / odds.sum(axis=-1, keepdims=True).clip(min=1e-300)
    for *batch, label in np.ndindex(*scores.shape[:-2], scores.shape[-1]):
        column = (*batch, slice(None), label)
        ties = np.unique(probabilities[column].round(12), return_inverse=True)[1]
        scores[column] = (np.bincount(ties, scores[column]) / np.bincount(ties))[ties]
    return np.asarray(scores.round(9))


@dataclass(frozen=True, eq=False)
class Predictions:
    """The input of every metric. Intermediate values are cached, since metrics share them."""

    truth: NDArray[Any]
    """Class indices, or the values of a regression target."""
    predicted: Floats
    """Shape (..., rows, classes) of probabilities, or (..., rows, 1) for regression."""
    priors: Floats | None = None
    """The class fractions of the training rows; a row for each test row if folds are pooled."""
    positive: int = 1
    """The positive class of a binary target."""
    class_ranks: Ints | None = None
    """Each class's index when the labels are sorted, if the classes are in another order."""
    class_weights: Floats | None = None
    """Each class's weight in balanced accuracy. By default, equal among those in `truth`."""

    @property
    def is_binary(self) -> bool:
        return bool(self.predicted.shape[-1] == 2)

    @cached_property
    def is_constant(self) -> bool:
        """Whether the test rows have a single class or value."""
        return bool((self.truth == self.truth[0]).all())

    @cached_property
    def class_sizes(self) -> Ints:
        return np.bincount(self.truth, minlength=self.predicted.shape[-1])

    @cached_property
    def residuals(self) -> Floats:
        return np.asarray(self.truth - self.predicted[..., 0])

    @cached_property
    def labels(self) -> Ints:
        return predict_labels(self.predicted)

    @cached_property
    def label_counts(self) -> tuple[Floats, Floats]:
        """For each class, the number of correct `labels` and of all `labels`."""
        return self._count_labels(self.labels)

    @cached_property
    def class_errors(self) -> Floats:
        """The error rate of `predict_balanced_labels` in each class; 0 for an absent class."""
        assert self.priors is not None
        correct = self._count_labels(predict_balanced_labels(self.predicted, self.priors))[0]
        return np.asarray((self.class_sizes - correct) / np.maximum(self.class_sizes, 1))

    @cached_property
    def curve_areas(self) -> tuple[Floats, Floats]:
        """ROC AUC and average precision of each class in `truth` against the rest."""
        from .metric_kernels import compute_curve_areas  # A report does not need Numba.

        scores, classes = self.predicted, np.flatnonzero(self.class_sizes)
        if self.priors is not None and self.priors.ndim > 1:
            scores = _remove_fold_priors(scores, self.priors)
        batch = np.ascontiguousarray(scores, np.float64).reshape(-1, *scores.shape[-2:])
        areas = compute_curve_areas(batch, np.array(self.truth, np.int64), classes)
        roc, precision = areas.reshape(2, *scores.shape[:-2], len(classes))
        return roc, precision

    def _count_labels(self, labels: Ints) -> tuple[Floats, Floats]:
        from .metric_kernels import count_labels

        class_count = self.predicted.shape[-1]
        batch = np.ascontiguousarray(labels).reshape(-1, len(self.truth))
        counts = count_labels(batch, np.array(self.truth, np.int64), class_count)
        correct, total = counts.reshape(2, *labels.shape[:-1], class_count)
        return correct, total
