"""Ridge regression with low-rank updates for an added or removed feature."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ...core.arrays import Floats, Ints
from ..core.design import MAX_LEVELS, Design
from ..core.problem import Problem
from ..core.table import Table


@dataclass(frozen=True)
class LeastSquares:
    """`Ridge()`, or `RidgeClassifier(class_weight="balanced")`, on standardised columns.

    The matrices are centred, and the training rows are scaled by the roots of their weights.
    """

    train: Floats
    test: Floats
    owner: Ints
    targets: Floats
    offset: Floats

    @classmethod
    def from_problem(cls, train: Problem, test: Table) -> Self:
        design = Design.fit(train.table, MAX_LEVELS)
        X_train, targets = design.transform(train.table), train.encode_outputs()
        weights = 1 / train.priors[train.y] if train.n_classes else np.ones(len(X_train))
        weights /= weights.sum()
        centre, offset = weights @ X_train, weights @ targets
        sqrt_weights = np.sqrt(weights * len(X_train))
        X_train = (X_train - centre) * sqrt_weights[:, None]
        targets = (targets - offset) * sqrt_weights[:, None]
        return cls(X_train, design.transform(test) - centre, design.owner, targets, offset)

    def predict(self, kept: Ints) -> Floats:
        """Return (test rows, outputs) predictions from `kept`. The largest output is the class."""
        return self._solve_ridge(kept, self.targets)[1] + self.offset

    def predict_toggled(self, kept: Ints, changed: Ints, sign: int) -> Floats:
        """Predict with each of `changed` (ascending) added (`sign` 1) or removed (-1).

        Let e and u be the training and test residuals of a column x regressed on `kept`, and r the
        residuals of the targets. The prediction changes by ± u x'r / (1 ± x'e).
        """
        mask = np.isin(self.owner, changed)
        columns, width = self.train[:, mask], np.count_nonzero(mask)
        residuals, fitted = self._solve_ridge(kept, np.hstack((columns, self.targets)))
        test_residuals = self.test[:, mask] - fitted[:, :width]
        gradient = sign * columns.T @ residuals[:, width:]
        starts = np.searchsorted(self.owner[mask], changed)
        ends = np.r_[starts[1:], width]
        leverage = 1 + sign * np.einsum("ij,ij->j", columns, residuals[:, :width])
        updates = (
            test_residuals.T[starts, :, None] * (gradient / leverage[:, None])[starts, None, :]
        )
        for c in np.flatnonzero(ends - starts > 1):
            block = slice(starts[c], ends[c])
            square = np.eye(ends[c] - starts[c]) + sign * columns[:, block].T @ residuals[:, block]
            updates[c] = test_residuals[:, block] @ np.linalg.solve(square, gradient[block])
        return np.asarray(updates + (fitted[:, width:] + self.offset))

    def _solve_ridge(self, kept: Ints, targets: Floats) -> tuple[Floats, Floats]:
        """Return training residuals and test predictions, from the smaller of the two systems."""
        mask = np.isin(self.owner, kept)
        X_train, X_test = self.train[:, mask], self.test[:, mask]
        n, m = X_train.shape
        if m > n:
            residuals = cho_solve(cho_factor(X_train @ X_train.T + np.eye(n)), targets)
            return residuals, X_test @ X_train.T @ residuals
        weights = cho_solve(cho_factor(X_train.T @ X_train + np.eye(m)), X_train.T @ targets)
        return targets - X_train @ weights, X_test @ weights
