"""L2 logistic regression by Newton's method, for problems with few coefficients."""

import numpy as np
from scipy.linalg import helmert
from scipy.linalg.lapack import dposv

from ...core.arrays import Floats, Ints

MAX_STEPS = 100
# Newton's method converges quadratically, so the final step leaves a far smaller error.
DECREMENT = 1e-4


def fit_logistic(columns: Floats, y: Ints, n_classes: int, C: float) -> Floats:
    """(n_classes, m) coefficients that minimise C x log loss + |coefficients|² / 2.

    `columns` is (m, n), and its last row is the intercept's ones, which go unpenalised.
    """
    m, n = columns.shape
    # The optimum sums to zero over classes, so K - 1 orthonormal contrasts span it. Two classes
    # have one vector, as in scikit-learn.
    basis = np.array([[0.0], [1.0]]) if n_classes == 2 else helmert(n_classes).T
    penalty = np.r_[np.full(m - 1, 1 / C), 0.0]
    observed = basis[y].T @ columns.T
    hessian = _Hessian(columns, basis)

    def evaluate_loss(weights: Floats) -> tuple[float, Floats]:
        odds = basis @ weights @ columns
        top = odds.max(axis=0)
        odds = np.exp(odds - top, out=odds)
        total = odds.sum(axis=0)
        odds /= total
        linear = np.vdot(weights, penalty * weights / 2 - observed)
        return float((np.log(total) + top).sum() + linear), odds

    weights = np.zeros((n_classes - 1, m))
    log_counts = np.log(np.bincount(y) / n)
    weights[:, -1] = log_counts[1] - log_counts[0] if n_classes == 2 else log_counts @ basis
    loss, probabilities = evaluate_loss(weights)
    ridge = np.diag(np.tile(penalty + 1e-10, n_classes - 1))
    for _ in range(MAX_STEPS):
        gradient = basis.T @ (probabilities @ columns.T) - observed + penalty * weights
        step = dposv(hessian(probabilities) + ridge, gradient.ravel())[1].reshape(weights.shape)
        decrement = float(np.vdot(step, gradient))
        if decrement < DECREMENT:
            return np.asarray(basis @ (weights - step))
        step_size = 1.0
        while (trial := evaluate_loss(weights - step_size * step))[
            0
        ] > loss - 1e-4 * step_size * decrement:
            step_size /= 2
        weights -= step_size * step
        loss, probabilities = trial
    return np.asarray(basis @ weights)


class _Hessian:
    """The Hessian of the log loss. With many classes it is one product of distinct pairs."""

    def __init__(self, columns: Floats, basis: Floats) -> None:
        self.columns, self.basis = columns, basis
        if len(basis) > 2:
            first, second, column_pair = _enumerate_pairs(len(columns))
            self.products = columns[first] * columns[second]
            self.first, self.second, class_pair = _enumerate_pairs(basis.shape[1])
            self.squares = (basis[:, self.first] * basis[:, self.second]).T
            index = class_pair[:, None, :, None] * len(first) + column_pair[:, None, :]
            self.index = index.reshape(basis.shape[1] * len(columns), -1)

    def __call__(self, probabilities: Floats) -> Floats:
        if len(self.basis) == 2:
            weighted = self.columns * (probabilities[0] * probabilities[1])
            return np.asarray(weighted @ self.columns.T)
        means = self.basis.T @ probabilities
        covariances = self.squares @ probabilities - means[self.first] * means[self.second]
        return (covariances @ self.products.T).take(self.index)


def _enumerate_pairs(size: int) -> tuple[Ints, Ints, Ints]:
    """Return the unordered index pairs, and a (size, size) matrix of each pair's position."""
    first, second = np.triu_indices(size)
    pair_index = np.empty((size, size), np.int64)
    pair_index[first, second] = pair_index[second, first] = np.arange(len(first))
    return first, second, pair_index
