"""The choice of a penalty by inner cross-validation, for any loss."""

from collections.abc import Callable
from numbers import Real
from typing import Protocol

import numpy as np

from ...core.arrays import Floats, Ints, Split
from ..core.base import Selector
from ..core.cv import split_inner
from ..core.fold_scorer import FoldScorer
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.scorers import resolve_scoring
from ..core.ties import find_best
from .inputs import Inputs

# Optimality tolerances, as fractions of the penalty: for the path and for the final fit.
COARSE_TOLERANCE, FINE_TOLERANCE = 3e-3, 1e-4
# The search continues below `smallest` while each step reduces the error by MIN_IMPROVEMENT, down
# to MIN_PENALTY_RATIO times the first penalty.
MIN_IMPROVEMENT, MIN_PENALTY_RATIO = 0.02, 1e-8


class Path(Protocol):
    max_penalty: float
    coefficients: Floats
    converged: bool

    def solve(self, penalty: float, tolerance: float) -> None: ...

    def build_predictor(self, columns: Floats, rows: Ints) -> Callable[[], Floats]:
        """Return a function that computes the current (outputs, rows) linear predictions."""
        ...


class PenaltySearch(Selector):
    """Base class that keeps the non-zero coefficients at the penalty with the lowest inner error.

    `penalty_` is that penalty, and `norms_` the norm of each column's coefficients.
    """

    _covariate_mode = "raw"
    _validates = True
    penalties: int
    smallest: float
    folds: int

    def _build_inputs(self, problem: Problem) -> Inputs:
        raise NotImplementedError

    def _build_path(self, inputs: Inputs, rows: Ints) -> Path:
        raise NotImplementedError

    def _compute_error(self, inputs: Inputs, train: Ints, test: Ints, predicted: Floats) -> float:
        """Return the error of `predicted`, the (outputs, test rows) linear predictions."""
        raise NotImplementedError

    def _convert_outputs(
        self, problem: Problem, scorer: FoldScorer, outputs: list[Floats]
    ) -> list[Floats]:
        """Return each fold's probabilities or values, from its (test rows, outputs) predictions."""
        raise NotImplementedError

    def _get_error_floor(self, problem: Problem, folds: int) -> float:
        """Return the total fold error at which the search is not extended below `smallest`."""
        return 0.0

    def _choose(self, problem: Problem) -> Ints:
        check_count("penalties", self.penalties, 2)
        fold_count = self._get_fold_count()
        if not (isinstance(self.smallest, Real) and 0 < self.smallest < 1):
            raise ValueError(f"smallest must be above 0 and below 1, not {self.smallest!r}.")
        inputs = self._build_inputs(problem)
        path = self._build_path(inputs, np.arange(len(problem.y)))
        self.penalty_ = 0.0
        self._add_note(inputs.note)
        # Below this, the best correlation with the target is rounding error.
        if path.max_penalty > 1e-12:
            splits = split_inner(problem, fold_count, self._get_seed())
            *larger, self.penalty_ = self._search_penalties(
                problem, inputs, splits, path.max_penalty
            )
            for penalty in larger:
                path.solve(penalty, COARSE_TOLERANCE)
            path.solve(self.penalty_, FINE_TOLERANCE)
        if not path.converged:
            self._add_note("the solver reached its limit of steps")
        norms = inputs.design.reduce_norm(path.coefficients)
        self.norms_ = self._expand_to_input(norms)
        return np.flatnonzero(norms)

    def _search_penalties(
        self, problem: Problem, inputs: Inputs, splits: list[Split], max_penalty: float
    ) -> list[float]:
        folds = []
        for train, test in splits:
            path = self._build_path(inputs, train)
            folds.append((path, train, test, path.build_predictor(inputs.columns, test)))
        penalties: list[float] = []
        errors: list[float] = []
        # The loss sets the extent of the search, and `scoring` then chooses among its penalties.
        scorer = FoldScorer(problem, splits) if resolve_scoring(problem) else None
        scores: list[float] = []
        error_floor = self._get_error_floor(problem, len(folds))
        # A fixed grid would miss a column that is 1 / smallest times weaker than another.
        while len(errors) < self.penalties or (
            error_floor < errors[-1] < (1 - MIN_IMPROVEMENT) * min(errors[:-1])
            and penalties[-1] > MIN_PENALTY_RATIO * max_penalty
        ):
            penalties.append(max_penalty * self.smallest ** (len(errors) / (self.penalties - 1)))
            errors.append(0.0)
            outputs = []
            for path, train, test, predict in folds:
                # The fit on all rows is empty at `max_penalty`, so it must score as the empty
                # model. A fold could have tiny coefficients there, enough to classify perfectly.
                if len(penalties) > 1:
                    path.solve(penalties[-1], COARSE_TOLERANCE)
                predicted = predict()
                errors[-1] += self._compute_error(inputs, train, test, predicted)
                if scorer is not None:
                    outputs.append(inputs.restore_covariate_fit(predicted, test).T)
            if scorer is not None:
                converted = self._convert_outputs(problem, scorer, outputs)
                scores.append(float(scorer.score(converted)))
        return penalties[: find_best(np.array(scores) if scores else -np.array(errors)) + 1]
