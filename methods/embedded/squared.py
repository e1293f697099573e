"""The regularisation path of penalised least squares."""

from collections.abc import Callable

import numpy as np

from ...core.arrays import Floats, Ints
from .descent import build_working_set, compute_norms, run_accelerated_descent, run_descent

# Up to this many columns, one Gram matrix of all of them is cheaper than working sets.
FULL_GRAM = 600


class SquaredPath:
    """Minimises |Y - XB|² / 2n + penalty (ratio sum |b_j| + (1 - ratio) |B|² / 2), with intercepts.

    `columns` is (m, n) and `outputs` is (outputs, n). Only `rows` are used for training, and each
    `solve` is warm-started. `accelerated` enables Anderson extrapolation.
    """

    def __init__(
        self,
        columns: Floats,
        outputs: Floats,
        rows: Ints,
        ratio: float = 1.0,
        accelerated: bool = False,
    ) -> None:
        self.solver = run_accelerated_descent if accelerated else run_descent
        self.columns, self.ratio = np.take(columns, rows, axis=1), ratio
        self.means = self.columns.mean(axis=1)
        self.columns -= self.means[:, None]
        outputs = np.take(outputs, rows, axis=1)
        self.intercepts = outputs.mean(axis=1)
        self.outputs = outputs - self.intercepts[:, None]
        self.gradient = self.outputs @ self.columns.T / len(rows)
        self.max_penalty = float(compute_norms(self.gradient).max()) / ratio
        """The smallest penalty at which all coefficients are 0."""
        self.coefficients = np.zeros_like(self.gradient)
        self.converged = True
        self.penalty = self.max_penalty
        self.slopes = 0 * self.gradient, 0 * self.gradient
        self.gram = None
        if len(columns) <= min(FULL_GRAM, 2 * len(rows)):
            self.gram, self.columns = self.columns @ self.columns.T / len(rows), np.empty(0)

    def solve(self, penalty: float, tolerance: float) -> None:
        step, previous = penalty - self.penalty, (self.coefficients, self.gradient)
        # The lasso path is piecewise linear, so linear extrapolation is a good warm start.
        self.coefficients = self.coefficients + step * self.slopes[0]
        self.gradient = self.gradient + step * self.slopes[1]
        self._solve_penalty(penalty, tolerance)
        if step:
            self.slopes = (
                (self.coefficients - previous[0]) / step,
                (self.gradient - previous[1]) / step,
            )
        self.penalty = penalty

    def _solve_penalty(self, penalty: float, tolerance: float) -> None:
        l1, l2 = penalty * self.ratio, penalty * (1 - self.ratio)
        if self.gram is not None:
            system = self.gram, self.gradient, self.coefficients
            self.converged = self.solver(*system, l1, l2, tolerance)
            return
        n, gradient_norms = self.columns.shape[1], compute_norms(self.gradient)
        while True:
            working_set = build_working_set(
                gradient_norms, np.flatnonzero(self.coefficients.any(axis=0)), l1
            )
            block = self.columns[working_set]
            coefficients = self.coefficients.take(working_set, axis=1)
            gradient = self.gradient.take(working_set, axis=1)
            self.converged = self.solver(
                block @ block.T / n, gradient, coefficients, l1, l2, tolerance
            )
            self.coefficients[:, working_set] = coefficients
            self.gradient = (self.outputs - coefficients @ block) @ self.columns.T / n
            gradient_norms = compute_norms(self.gradient)
            if np.delete(gradient_norms, working_set).max(initial=0) <= l1 * (1 + tolerance):
                return

    def build_predictor(self, columns: Floats, rows: Ints) -> Callable[[], Floats]:
        centred = columns.take(rows, axis=1)
        centred -= self.means[:, None]
        return lambda: self.coefficients @ centred + self.intercepts[:, None]
