"""The inner cross-validation score of column subsets, for all wrappers."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.covariates import get_covariate_indices
from ..core.cv import split_inner
from ..core.fold_scorer import FoldScorer
from ..core.problem import Problem
from ..core.scoring import Model, predict_or_use_prior
from ..core.table import Table
from ..models.estimator import as_model
from ..models.knn import NeighbourSpace
from ..models.least_squares import LeastSquares

BATCH_CELLS = 4_000_000


class Predictor(Protocol):
    """A model bound to one fold's training and test rows."""

    def predict(self, kept: Ints) -> Floats: ...

    def predict_toggled(self, kept: Ints, changed: Ints, sign: int) -> Floats: ...


class SubsetScorer:
    """The problem's metric, averaged over the same folds for every subset.

    `model` is `knn`, `linear`, a `Model` or a scikit-learn estimator. Index arrays are ascending.
    Every subset is scored together with the covariates.
    """

    def __init__(
        self,
        problem: Problem,
        model: Any,
        *,
        neighbours: int,
        folds: int,
        seed: int,
    ) -> None:
        self._covariates = get_covariate_indices(problem)
        problem, splits = problem.append_covariates(), split_inner(problem, folds, seed)
        self._predictors = [
            _build_predictor(
                problem.select_rows(train), problem.select_rows(test).table, model, neighbours, seed
            )
            for train, test in splits
        ]
        scorer = FoldScorer(problem, splits)
        self.unit = scorer.unit
        """The factor that converts a tolerance or a penalty to the units of the metric."""
        is_balanced = problem.n_classes and isinstance(self._predictors[0], LeastSquares)
        self._score = scorer.score_balanced_fit if is_balanced else scorer.score
        # Calibration and pooling hold the predictions of all folds at once.
        test_count = (max if scorer.is_default else sum)(len(test) for _, test in splits)
        self._batch = max(1, BATCH_CELLS // (test_count * max(problem.n_classes, 1)))

    def score(self, kept: Ints) -> float:
        kept = np.concatenate((kept, self._covariates))
        return float(self._score(predictor.predict(kept) for predictor in self._predictors))

    def score_additions(self, kept: Ints, candidates: Ints) -> Floats:
        """Return the score of `kept` with each of `candidates` added."""
        return self._score_toggled(kept, candidates, 1)

    def score_removals(self, kept: Ints) -> Floats:
        """Return the score of `kept` with each of its columns removed."""
        return self._score_toggled(kept, kept, -1)

    def _score_toggled(self, kept: Ints, changed: Ints, sign: int) -> Floats:
        kept, scores = np.concatenate((kept, self._covariates)), np.empty(len(changed))
        for start in range(0, len(changed), self._batch):
            batch = slice(start, start + self._batch)
            scores[batch] = self._score(
                predictor.predict_toggled(kept, changed[batch], sign)
                for predictor in self._predictors
            )
        return scores


@dataclass(frozen=True)
class _Refit:
    """A predictor that refits `model` for each subset."""

    model: Model
    train: Problem
    test: Table
    seed: int

    def predict(self, kept: Ints) -> Floats:
        return predict_or_use_prior(
            self.model, self.train.select_columns(kept), self.test.select_columns(kept), self.seed
        )

    def predict_toggled(self, kept: Ints, changed: Ints, sign: int) -> Floats:
        return np.array([self.predict(np.setxor1d(kept, [column])) for column in changed])


def _build_predictor(
    train: Problem, test: Table, model: Any, neighbours: int, seed: int
) -> Predictor:
    if not isinstance(model, str):
        return _Refit(as_model(model), train, test, seed)
    if model == "knn":
        return NeighbourSpace.from_problem(train, test, neighbours)
    if model == "linear":
        return LeastSquares.from_problem(train, test)
    raise ValueError(f"model must be knn, linear or a scikit-learn estimator, not {model!r}.")
