"""k nearest neighbours on standardised numbers and on level codes."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.design import Design
from ..core.folds import subsample_rows
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.table import Table
from .base import Predictor, TrainableModel
from .neighbours import predict_knn, predict_knn_toggled

GOLDEN = (5**0.5 - 1) / 2


class KNN(TrainableModel):
    """The vote, or the mean, of the `neighbours` nearest training rows.

    Rows tied at the k-th distance divide the remaining votes equally, so row order has no effect.
    """

    def __init__(self, neighbours: int = 5, *, max_rows: int | None = None) -> None:
        self.neighbours = neighbours
        self.max_rows = max_rows

    def fit_predictor(self, train: Problem, seed: int) -> Predictor:
        check_count("max_rows", self.max_rows, 2, optional=True)
        sample = subsample_rows(train, self.max_rows, seed)
        weights = None
        if train.n_classes and sample is not train:
            # The cap keeps a row of every class, so the sample overstates the rarest ones.
            weights = train.priors / np.where(sample.priors > 0, sample.priors, 1)
        points = Problem(sample.table, sample.y, sample.n_classes)
        return partial(_predict_votes, points, self.neighbours, weights)


def _predict_votes(train: Problem, neighbours: int, weights: Floats | None, test: Table) -> Floats:
    votes = NeighbourSpace.from_problem(train, test, neighbours).predict(np.arange(test.shape[1]))
    if weights is not None:
        votes *= weights
        votes /= votes.sum(axis=1, keepdims=True)
    return votes


@dataclass(frozen=True)
class NeighbourSpace:
    """Training and test rows as points, in matrices of shape (features, rows).

    Every feature adds 2 to the mean squared distance between training rows: numeric columns are
    standardised, and two different levels, missing included, add 2 / (1 - sum of frequencies²).
    """

    train: Floats
    test: Floats
    caps: Floats
    """The maximum contribution of each feature to a squared distance."""
    y: Floats
    n_classes: int
    neighbours: int

    @classmethod
    def from_problem(cls, train: Problem, test: Table, neighbours: int) -> Self:
        check_count("neighbours", neighbours)
        # Only speed depends on the order: the search prunes poorly if rows come sorted by class.
        train = train.select_rows(np.argsort(np.arange(len(train.y)) * GOLDEN % 1))
        design = Design.fit(Table(train.table.values, np.zeros_like(train.table.levels)))
        X_train, X_test = design.transform(train.table).T, design.transform(test).T
        caps = np.full(len(X_train), np.inf)
        for j in np.flatnonzero(train.table.nominal):
            codes = np.fmax(train.table.values[:, j], -1)
            mismatch_probability = (
                1 - np.square(np.bincount(codes.astype(np.int64) + 1) / len(codes)).sum()
            )
            caps[j] = 2 / mismatch_probability if mismatch_probability else 0
            X_train[j], X_test[j] = codes * caps[j], np.fmax(test.values[:, j], -1) * caps[j]
        y = train.y.astype(np.float64)
        return cls(X_train, X_test, caps, y, train.n_classes, min(neighbours, len(y)))

    def predict(self, kept: Ints) -> Floats:
        """Return (test rows, outputs) predictions from the features in `kept`."""
        return predict_knn(
            self.train, self.test, self.caps, kept, self.y, self.n_classes, self.neighbours
        )

    def predict_toggled(self, kept: Ints, changed: Ints, sign: int) -> Floats:
        """Predict with each of `changed` added to `kept` (`sign` 1) or removed (-1)."""
        points = self.train, self.test, self.caps
        targets = self.y, self.n_classes, self.neighbours
        return predict_knn_toggled(*points, kept, changed, float(sign), *targets)
