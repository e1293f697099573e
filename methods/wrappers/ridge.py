"""Two solvers that minimise |w|² + sum of cost * (target - w'x)² for each output.

`columns` is (m, n), and `targets` and `costs` are (outputs, n). A row of cost 0 is ignored.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, inv

from ...core.arrays import Floats, Ints
from . import inverse

BLOCK_ROWS = 4096
MAX_RECOMPUTED_FRACTION = 0.15


class DirectSolver:
    """Factorises the smaller of the primal and the dual system at every call."""

    def __init__(self, columns: Floats, targets: Floats) -> None:
        self.columns, self.targets = columns, targets
        self._current_costs = np.full(targets.shape, np.nan)
        self._coefficients = np.zeros((len(targets), len(columns)))
        # One Gram matrix serves every output and call, where it is not much larger than the data.
        self._gram = columns.T @ columns if columns.shape[1] <= 2 * len(columns) else None

    def fit(self, costs: Floats) -> Floats:
        """The fitted values of all rows."""
        for c in np.flatnonzero((costs != self._current_costs).any(axis=1)):
            rows = np.flatnonzero(costs[c])
            dual = len(rows) <= len(self.columns)
            factor = cho_factor(
                _build_system(self.columns, self._gram, costs[c], dual), overwrite_a=True
            )
            if dual:
                solution = np.zeros(costs.shape[1])
                solution[rows] = cho_solve(factor, self.targets[c, rows])
                self._coefficients[c] = self.columns @ solution
            else:
                rhs = self.columns @ (costs[c] * self.targets[c])
                self._coefficients[c] = cho_solve(factor, rhs)
        self._current_costs = costs.copy()
        return self._coefficients @ self.columns

    def get_coefficients(self, index: Ints) -> Floats:
        return self._coefficients[:, index]


class IncrementalSolver:
    """Keeps each system's inverse, so that a row or a column costs one rank-one update."""

    def __init__(self, columns: Floats, targets: Floats, costs: Floats) -> None:
        (m, n), outputs = columns.shape, len(targets)
        self.columns, self.targets, self.dual = columns, targets, n <= m
        basis = columns.T @ columns if self.dual else columns
        inverses = np.zeros((outputs, len(basis), len(basis)))
        members, sizes = np.zeros((outputs, len(basis)), np.int64), np.zeros(outputs, np.int64)
        for c, cost in enumerate(costs):
            unknowns = np.flatnonzero(cost) if self.dual else np.arange(m)
            size = sizes[c] = len(unknowns)
            members[c, :size] = unknowns
            system = _build_system(columns, basis, cost, self.dual)
            inverses[c, :size, :size] = inv(system, check_finite=False, assume_a="pos")
        self._state = basis, self.dual, inverses, members, sizes
        self._current_costs, self._solution = costs.copy(), np.zeros((outputs, len(basis)))
        self._rhs = targets if self.dual else (costs * targets) @ columns.T
        self._anchor, self._norms = np.zeros_like(self._solution), np.zeros(m)

    def drop_columns(self, dropped: Ints) -> None:
        inverse.drop_columns(*self._state, self.columns, dropped)

    def fit(self, costs: Floats) -> Floats:
        """The fitted values of all rows."""
        inverse.update_solution(
            *self._state, self._current_costs, costs, self.targets, self._rhs, self._solution
        )
        return self._solution @ self._state[0]

    def get_coefficients(self, index: Ints) -> Floats:
        if self.dual:
            return inverse.project_solution(self.columns, index, self._solution)
        return self._solution[:, index]

    def compute_screened_squares(self, index: Ints) -> Floats:
        """Return sums of squared coefficients (dual form), exact for any that may be the minimum.

        The coefficients of a standardised column change by at most √n times the change of the
        solution, so most columns need no recomputation until that change is large.
        """
        drift = np.sqrt(self.columns.shape[1]) * np.linalg.norm(self._solution - self._anchor)
        norms = self._norms[index]
        candidates = np.flatnonzero(norms <= (norms.min() + 2 * drift) * (1 + 1e-9))
        if len(candidates) > MAX_RECOMPUTED_FRACTION * len(index):
            squares = np.square(self.get_coefficients(index)).sum(axis=0)
            self._anchor, self._norms[index] = self._solution.copy(), np.sqrt(squares)
        else:
            squares = np.square(norms)
            squares[candidates] = np.square(self.get_coefficients(index[candidates])).sum(axis=0)
        return np.asarray(squares)


def _build_system(columns: Floats, gram: Floats | None, costs: Floats, dual: bool) -> Floats:
    rows = np.flatnonzero(costs)
    if not dual:
        matrix = np.zeros((len(columns), len(columns)))
        for start in range(0, len(rows), BLOCK_ROWS):
            block = rows[start : start + BLOCK_ROWS]
            used = columns.take(block, axis=1) * np.sqrt(costs[block])
            matrix += used @ used.T
    elif gram is None:
        used = columns.take(rows, axis=1)
        matrix = used.T @ used
    else:
        matrix = gram[np.ix_(rows, rows)]
    matrix.flat[:: len(matrix) + 1] += 1 / costs[rows] if dual else 1
    return matrix
