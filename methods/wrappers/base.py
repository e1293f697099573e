"""Base class of the wrappers that search by inner cross-validation."""

from typing import Any

from ..core.base import Selector
from ..core.parameters import check_count
from ..core.problem import Problem
from .scorer import SubsetScorer


class Wrapper(Selector):
    """A selector that scores subsets with `model` on `folds` folds of at most `max_rows` rows."""

    _covariate_mode = "residualised"
    _validates = True
    model: Any
    neighbours: int
    folds: int
    max_rows: int | None

    def _build_scorer(self, problem: Problem, limit_name: str = "max_rows") -> SubsetScorer:
        """Build the subset scorer. `limit_name` is the parameter that limits the rows."""
        fold_count = self._get_fold_count()
        check_count("max_rows", self.max_rows, fold_count, optional=True)
        return SubsetScorer(
            self._limit_rows(problem, getattr(self, limit_name), limit_name),
            self.model,
            neighbours=self.neighbours,
            folds=fold_count,
            seed=self._get_seed(),
        )
