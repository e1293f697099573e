"""Importances of any subset of a problem's columns, for rankings, elimination and Boruta."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ...core.arrays import Floats, Ints
from ..core.covariates import get_covariate_indices
from ..core.problem import Problem
from ..core.table import Table
from ..models.forest import BinnedProblem, RandomForest
from ..models.importance import compute_estimator_importance


class Importance(Protocol):
    def __call__(self, columns: Ints, shuffled_count: int, seed: int) -> Floats:
        """Score `columns`, given the covariates, after permuting the first `shuffled_count`."""
        ...


def build_importance(model: Any, problem: Problem) -> Importance:
    """Use impurity for a `RandomForest`, or an estimator's `feature_importances_` or `coef_`."""
    if not isinstance(model, RandomForest):
        return build_refit_importance(partial(_score_by_estimator, model), problem)
    joined, covariates = problem.append_covariates(), get_covariate_indices(problem)
    data = BinnedProblem.from_problem(joined, model.fit_bins(joined.table), len(covariates))

    def compute_importance(columns: Ints, shuffled_count: int, seed: int) -> Floats:
        is_dependent = shuffled_count and problem.splitter.has_dependent_rows
        chosen = data.select_columns(
            np.r_[columns, covariates], 0 if is_dependent else shuffled_count, seed
        )
        if is_dependent:
            problem.splitter.permute_columns(chosen.codes[:shuffled_count], seed)
        return model.compute_importances(chosen, seed)[: len(columns)]

    return compute_importance


def _score_by_estimator(model: Any, problem: Problem, seed: int) -> Floats:
    return compute_estimator_importance(model, problem.append_covariates(), seed)[
        : problem.table.shape[1]
    ]


def build_refit_importance(
    compute_scores: Callable[[Problem, int], Floats], problem: Problem
) -> Importance:
    """Build an `Importance` that calls `compute_scores(problem, seed)` on each subset."""

    def compute_importance(columns: Ints, shuffled_count: int, seed: int) -> Floats:
        chosen = problem.select_columns(columns)
        problem.splitter.permute_columns(chosen.table.values.T[:shuffled_count], seed)
        return compute_scores(chosen, seed)

    return compute_importance


def average_over_copies(scores: Floats, table: Table) -> Floats:
    """Give identical columns the mean of their scores: which one a tree uses is arbitrary."""
    # The sum of the bit patterns is a cheap hash that rules out most pairs of columns.
    sums = table.values.view(np.uint64).sum(axis=0)
    candidates = np.flatnonzero(pd.Index(sums).duplicated(keep=False))
    copies: dict[tuple[bool, bytes], list[int]] = {}
    for j in candidates.tolist():
        copies.setdefault((table.levels[j] > 0, table.values[:, j].tobytes()), []).append(j)
    averaged = scores.astype(np.float64)
    for group in copies.values():
        if len(group) > 1:
            averaged[group] = scores[group].mean()
    return averaged
