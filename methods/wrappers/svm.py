"""A linear SVM that is refitted exactly, and cheaply, each time that features are dropped."""

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.jit import vector_kernel
from ..core.copies import find_first_copies
from ..core.design import MAX_LEVELS, Design
from ..core.problem import Problem
from ..core.table import Table
from .ridge import DirectSolver, IncrementalSolver

MAX_STEPS = 100
SLACK = 1e-9
INVERSE_CELLS = 4e7
# Rank-one updates beat refactorisation if few columns are dropped or the system is small.
MAX_UPDATE_FRACTION = 0.05
SMALL_SYSTEM = 100
MIN_SCREENED_COLUMNS = 500


class ShrinkingSVM:
    """scikit-learn's `LinearSVC`, or `LinearSVR` with squared loss, on standardised columns.

    The squared hinge loss is ridge regression on the rows inside the margin, so Newton's method
    only has to find those rows, and they change little when a weak feature is dropped. The features
    of each call must be a subset of those of the previous call.
    """

    def __init__(self, problem: Problem, C: float, balanced: bool, max_levels: int | None) -> None:
        self._design = Design.fit(problem.table, max_levels)
        n, p = problem.table.shape
        self._columns = np.vstack((self._design.transform(problem.table).T, np.ones(n)))
        # The intercept belongs to a last feature that is never dropped.
        self._owner = np.r_[self._design.owner, p]
        self._original_index = np.arange(len(self._owner))
        self._active = self._original_index
        # Copies have equal coefficients, but rounding error can exceed the tie tolerance.
        copies = find_first_copies(self._columns[:-1])
        self._copies = None if (copies == np.arange(len(copies))).all() else copies
        self._problem = problem
        self._targets, self._costs = _build_targets(problem, balanced)
        self._costs *= 2 * C
        self._inside = self._costs.copy()
        self._solver: DirectSolver | IncrementalSolver | None = None

    def compute_importance(self, kept: Ints) -> Floats:
        """Fit on `kept`, and return each feature's sum of squared coefficients."""
        return self._sum_squares(self._fit(kept), kept)

    def compute_screened_importance(self, kept: Ints) -> Floats:
        """Return importances of which only the minimum is exact: the others may be stale."""
        solver = self._fit(kept)
        if (
            isinstance(solver, IncrementalSolver)
            and solver.dual
            and MIN_SCREENED_COLUMNS < len(kept) == len(self._active) - 1
        ):
            return solver.compute_screened_squares(self._active[:-1])
        return self._sum_squares(solver, kept)

    def encode(self, table: Table) -> Floats:
        return np.vstack((self._design.transform(table).T, np.ones(table.shape[0])))

    def predict(self, encoded: Floats) -> Floats:
        """Return predictions, or the margin of each class, from the latest fit.

        A class without training rows has a lower margin than all others.
        """
        margins = (self._weights @ encoded[self._original_index[self._active]]).T
        problem = self._problem
        if not problem.n_classes:
            return np.asarray(margins * np.ptp(problem.y) + problem.y.mean())
        if len(self._targets) == 1:
            margins = np.hstack((-margins, margins))
        present = np.flatnonzero(problem.priors)
        if margins.shape[1] == len(present) == problem.n_classes:
            return np.asarray(margins)
        by_class = np.repeat(np.minimum(margins.min(1, keepdims=True), 0) - 1, problem.n_classes, 1)
        by_class[:, present] = margins[:, -len(present) :]
        return by_class

    def _fit(self, kept: Ints) -> DirectSolver | IncrementalSolver:
        solver = self._drop_columns(kept)
        self._run_newton(solver)
        return solver

    def _sum_squares(self, solver: DirectSolver | IncrementalSolver, kept: Ints) -> Floats:
        self._weights = solver.get_coefficients(self._active)
        squares = np.square(self._weights[:, :-1]).sum(axis=0)
        if self._copies is not None:
            copies = self._copies[self._original_index[self._active[:-1]]]
            squares = np.bincount(copies, squares)[copies] / np.bincount(copies)[copies]
        if len(squares) == len(kept):
            return np.asarray(squares)
        return np.add.reduceat(squares, np.searchsorted(self._owner[self._active], kept))

    def _drop_columns(self, kept: Ints) -> DirectSolver | IncrementalSolver:
        is_kept = np.zeros(self._owner[-1] + 1, bool)
        is_kept[kept] = is_kept[-1] = True
        remains = is_kept[self._owner[self._active]]
        dropped, self._active = self._active[~remains], self._active[remains]
        system_size = min(len(self._active), self._columns.shape[1])
        max_dropped = MAX_UPDATE_FRACTION * system_size + MAX_LEVELS
        gradual = self._solver is not None and len(dropped) <= max_dropped
        fits_memory = len(self._targets) * system_size**2 <= INVERSE_CELLS
        incremental = (gradual or system_size <= SMALL_SYSTEM) and fits_memory
        # Rebuilding at each halving discards rounding error and switches to the smaller form.
        needs_rebuild = len(self._active) <= len(self._columns) / 2 and len(self._active) > 8
        can_update = incremental and gradual and not needs_rebuild
        if can_update and isinstance(self._solver, IncrementalSolver):
            self._solver.drop_columns(dropped)
            return self._solver
        self._solver = None
        if len(self._active) < len(self._columns):
            self._columns, self._owner = self._columns[self._active], self._owner[self._active]
            self._original_index = self._original_index[self._active]
            self._active = np.arange(len(self._active))
        if incremental:
            self._solver = IncrementalSolver(self._columns, self._targets, self._inside)
        else:
            self._solver = DirectSolver(self._columns, self._targets)
        return self._solver

    def _run_newton(self, solver: DirectSolver | IncrementalSolver) -> None:
        point, losses = np.zeros((2, *self._costs.shape)), np.full(len(self._costs), np.inf)
        for _ in range(MAX_STEPS):
            fitted = solver.fit(self._inside)
            if not self._problem.n_classes or not _run_line_search(
                fitted, self._targets, self._costs, self._inside, point, losses
            ):
                return


@vector_kernel
def _run_line_search(
    fitted: Floats, targets: Floats, costs: Floats, inside: Floats, point: Floats, losses: Floats
) -> bool:
    """Take a Newton step for each output whose fit moved a row across the margin.

    `point` holds each row's slack and dual coefficient. w is the sum of the rows weighted by their
    dual coefficients, so the loss needs no w. The step size is the first of 1, 1/2, 1/4... that
    does not raise the loss, and `inside` receives the costs of the rows then inside the margin.
    """
    n, moved = costs.shape[1], False
    for c in range(len(costs)):
        crossed = 0
        for i in range(n):
            slack = 1 - targets[c, i] * fitted[c, i]
            crossed += (abs(slack) > SLACK) & ((slack > 0) != (inside[c, i] > 0))
        if not crossed:
            continue
        moved, step_size = True, 2.0
        for _ in range(30):
            step_size, loss = step_size / 2, 0.0
            for i in range(n):
                target_slack = 1 - targets[c, i] * fitted[c, i]
                slack = (1 - step_size) * point[0, c, i] + step_size * target_slack
                dual = (1 - step_size) * point[1, c, i] + step_size * inside[c, i] * target_slack
                loss += dual * (1 - slack) + costs[c, i] * max(slack, 0.0) ** 2
            if loss <= losses[c] * (1 + 1e-12):
                break
        losses[c] = loss
        for i in range(n):
            target_slack = 1 - targets[c, i] * fitted[c, i]
            point[0, c, i] += step_size * (target_slack - point[0, c, i])
            point[1, c, i] += step_size * (inside[c, i] * target_slack - point[1, c, i])
            inside[c, i] = costs[c, i] if point[0, c, i] > 0 else 0.0
    return moved


def _build_targets(problem: Problem, balanced: bool) -> tuple[Floats, Floats]:
    """Return targets and relative costs, as (outputs, n). Multiclass is one against the rest."""
    if not problem.n_classes:
        targets = (problem.y - problem.y.mean())[None] / (np.ptp(problem.y) or 1)
        return targets, np.ones_like(targets)
    present = np.flatnonzero(problem.priors)
    is_class = problem.y == present[-1 if len(present) == 2 else 0 :, None]
    costs = np.ones(is_class.shape)
    if balanced:
        # As in liblinear, "the rest" keeps its plain cost unless it is a single class.
        costs = np.where(
            is_class | (len(is_class) == 1), 1 / (len(present) * problem.priors[problem.y]), 1
        )
    return np.where(is_class, 1.0, -1.0), costs
