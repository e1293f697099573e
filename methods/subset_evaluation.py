"""The inner-CV score of a selection procedure, for `k="auto"` and `SelectorSearchCV`."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, Ints
from .core.cv import split_inner
from .core.fold_scorer import FoldScorer
from .core.problem import Problem
from .core.scoring import Model, predict_or_use_prior
from .models.forest import RandomForest
from .models.knn import KNN
from .models.linear import Linear

DEFAULT_EVALUATORS: tuple[Model, ...] = (Linear(), KNN(), RandomForest(trees=30))
"""Those of a default study, with a smaller forest."""


class SubsetEvaluator:
    """Scores one subset for each inner fold with the problem's evaluators and metric.

    Each distinct subset of a fold is fitted once. A fold whose training rows have a single class
    or value is left out, since nothing can be selected on it.
    """

    def __init__(self, problem: Problem, fold_count: int, seed: int) -> None:
        self.splits = [
            (train, test)
            for train, test in split_inner(problem, fold_count, seed)
            if np.ptp(problem.y[train])
        ]
        self._problem, self._seed = problem, seed
        self._models = problem.evaluators or DEFAULT_EVALUATORS
        self._predictions: dict[tuple[int, bytes], Floats] = {}

    @property
    def unit(self) -> float:
        """The factor that converts a margin to the units of the metric."""
        return self._scorer.unit

    def select_training_rows(self, index: int) -> Problem:
        return self._problem.select_rows(self.splits[index][0])

    def score_subsets(self, subsets: Sequence[Ints]) -> Floats:
        """Return `FoldScorer.score_folds`, averaged over the evaluators."""
        predictions = [self._predict(index, np.sort(kept)) for index, kept in enumerate(subsets)]
        return np.asarray(np.mean(self._scorer.score_folds(predictions), axis=1))

    @cached_property
    def _scorer(self) -> FoldScorer:
        return FoldScorer(self._problem, self.splits)

    def _predict(self, index: int, kept: Ints) -> Floats:
        key = index, kept.tobytes()
        if key not in self._predictions:
            subset = self._problem.select_columns(kept).append_covariates()
            train, test = map(subset.select_rows, self.splits[index])
            self._predictions[key] = np.array(
                [predict_or_use_prior(m, train, test.table, self._seed) for m in self._models]
            )
        return self._predictions[key]
