"""A forward search that departs from a prior ranking only as far as the evidence supports."""

from functools import cache

import numpy as np
from scipy.special import softmax

from ...core.arrays import Floats, Ints, Split
from ..core.covariates import get_covariate_indices
from ..core.problem import Problem
from ..core.ties import find_best
from ..models.knn import NeighbourSpace
from ..models.least_squares import LeastSquares

WIDTH = 8
"""The number of candidate columns in a step."""
NEIGHBOURS = 10
KNN_WEIGHT = 2 / 3
PAIR_INDICES = (0, 1, 3, 8)


def search_forward(problem: Problem, splits: list[Split], prior: Ints, step_count: int) -> Ints:
    """Return `prior`, with the columns that `step_count` steps select moved to its front.

    A step takes the first `WIDTH` unselected columns of `prior`, and adds the one that minimises
    ``loss + standard_error * log(rank among them)``. The standard error is the median of those of
    the paired differences in loss from the first candidate.
    """
    pool = np.sort(prior[: step_count + WIDTH])
    loss = _SquaredLoss(problem.select_columns(pool), splits)
    remaining = np.searchsorted(pool, prior[: len(pool)])
    selected = np.empty(0, np.int64)
    for _ in range(min(step_count, len(pool) - 1)):
        losses = loss.compute_additions(selected, remaining[:WIDTH])
        means, errors = loss.average_rows(losses - losses[0])
        penalties = np.median(errors) * np.log1p(np.arange(len(means)))
        index = find_best(-np.round(means + penalties, 10))
        selected, remaining = np.r_[selected, remaining[index]], np.delete(remaining, index)
    return np.concatenate([pool[selected], pool[remaining], prior[len(pool) :]])


def promote_pairs(
    problem: Problem, splits: list[Split], order: Ints, pairs: list[tuple[int, int]]
) -> tuple[Ints, list[tuple[int, int]]]:
    """Move each pair to the first of `PAIR_INDICES` where it beats the next two columns of `order`.

    The loss must fall by two standard errors. Returns the new order and the pairs that moved.
    """
    pool = np.union1d(order[: PAIR_INDICES[-1] + 2], np.ravel(pairs))
    loss = _SquaredLoss(problem.select_columns(pool), splits)

    @cache
    def compute_losses(columns: frozenset[int]) -> Floats:
        return loss.compute_subset(np.searchsorted(pool, sorted(columns)))

    ranking, promoted, start = order.tolist(), [], 0
    for pair in pairs:
        for index in sorted({max(start, index) for index in PAIR_INDICES}):
            moved = list(dict.fromkeys([*ranking[:index], *pair, *ranking[index:]]))
            before, after = frozenset(ranking[: index + 2]), frozenset(moved[: index + 2])
            if before.issuperset(pair):
                break
            gain, error = loss.average_rows(compute_losses(before) - compute_losses(after))
            if gain[0] > 2 * error[0] + 1e-10:
                ranking, start = moved, index + 2
                promoted.append(pair)
                break
    return np.array(ranking, np.int64), promoted


class _SquaredLoss:
    """The squared error of kNN and ridge on each test row, with classes weighted equally.

    It varies far less between subsets of equal quality than a count of errors does.
    """

    def __init__(self, problem: Problem, splits: list[Split]) -> None:
        self._covariates = get_covariate_indices(problem)
        self._problem = problem = problem.append_covariates()
        parts = [(problem.select_rows(a), problem.table.select_rows(b)) for a, b in splits]
        self._neighbours = min(NEIGHBOURS, max(3, len(splits[0][0]) // 6))
        self._models: list[list[NeighbourSpace | LeastSquares]] = [
            [NeighbourSpace.from_problem(*part, self._neighbours) for part in parts],
            [LeastSquares.from_problem(*part) for part in parts],
        ]
        rows = np.concatenate([test for _, test in splits])
        self._targets = problem.encode_outputs()[rows]
        weights = 1 / problem.priors[problem.y[rows]] if problem.n_classes else np.ones(len(rows))
        self._weights: Floats = weights / weights.sum()

    def average_rows(self, losses: Floats) -> tuple[Floats, Floats]:
        """Return the weighted mean of each candidate's `losses`, and its standard error."""
        means = losses @ self._weights
        return means, np.linalg.norm((losses - means[:, None]) * self._weights, axis=1)

    def compute_additions(self, selected: Ints, candidates: Ints) -> Floats:
        """Return the (candidates, rows) losses of `selected` with each candidate added."""
        kept, ascending = np.r_[np.sort(selected), self._covariates], np.sort(candidates)
        knn, ridge = (
            np.concatenate([model.predict_toggled(kept, ascending, 1) for model in models], axis=1)
            for models in self._models
        )
        return self._compute_losses(knn, ridge)[np.searchsorted(ascending, candidates)]

    def compute_subset(self, selected: Ints) -> Floats:
        """Return the (1, rows) losses of the ascending columns `selected`."""
        kept = np.r_[selected, self._covariates]
        knn, ridge = (np.vstack([one.predict(kept) for one in models]) for models in self._models)
        return self._compute_losses(knn[None], ridge[None])

    def _compute_losses(self, knn: Floats, ridge: Floats) -> Floats:
        unit = 1.0
        if class_count := self._problem.n_classes:
            knn = knn / np.maximum(self._problem.priors, 1e-9) + 0.5 / self._neighbours
            knn /= knn.sum(axis=2, keepdims=True)
            ridge = softmax(2 * class_count * ridge, axis=2)
        else:
            unit = np.ptp(self._problem.y)
        errors = [np.square((one - self._targets) / unit).sum(axis=2) for one in (knn, ridge)]
        return np.asarray(KNN_WEIGHT * errors[0] + (1 - KNN_WEIGHT) * errors[1])
