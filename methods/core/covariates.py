"""Linear adjustment for covariates, which the conditional methods share.

The correlation filters and the penalised methods partial the covariates out, which removes only
linear effects; `logistic_l1` uses their log odds as an offset. Wrappers and tree methods include
them in every fit. The conditional information methods condition on their joint bins or, if those
would be too many, on bins of their linear prediction of the target. For wrappers, trees and
information methods, a continuous column that depends linearly on the covariates (p < 0.01) is first
replaced by its residual, so that no model can use it as a substitute for them.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from ...core.arrays import Floats, Ints
from .copies import is_duplicate_set
from .design import Design, standardise_columns
from .problem import Problem
from .table import Table

MAX_LEVELS = 256
MIN_RESIDUAL = 1e-10
"""If covariates leave less than this fraction of a variance, the rest is rounding error."""
_ALPHA = 0.01
_MAX_MODE_FRACTION = 0.2


def build_basis(covariates: Table) -> Floats:
    """(n, rank) uncorrelated, standardised columns that span the covariates.

    A nominal covariate is its indicators. A missing number is the mean, and has an indicator.
    """
    is_missing = np.isnan(covariates.values[:, ~covariates.nominal])
    matrix = Design.fit(covariates, MAX_LEVELS).transform(covariates)
    if is_missing.any():
        matrix = np.hstack([matrix, standardise_columns(is_missing.astype(np.float64))])
    vectors, lengths, _ = np.linalg.svd(matrix, full_matrices=False)
    return np.asarray(vectors[:, lengths > 1e-8 * lengths[0]] * np.sqrt(len(matrix)))


def residualise_columns(values: Floats, basis: Floats) -> Floats:
    """The residuals of (n, m) columns on the basis and an intercept; 0 where nothing is left."""
    centred = values - values.mean(axis=0)
    residuals: Floats = centred - basis @ (basis.T @ centred / len(basis))
    left, total = (np.einsum("ij,ij->j", part, part) for part in (residuals, centred))
    residuals[:, left <= MIN_RESIDUAL * total] = 0
    return residuals


def residualise_candidates(problem: Problem) -> Problem:
    """Replace each continuous candidate that depends on the covariates by its residual.

    A model that also has the covariates loses no information, and can no longer use the candidate
    as a substitute for them. A column with a frequent value stays as it is, since the residuals of
    those rows would be a copy of the covariates. One that adds nothing becomes a constant.
    """
    if problem.covariates is None:
        return problem
    table, basis = problem.table, build_basis(problem.covariates)
    (row_count, rank), values = basis.shape, table.values.copy(order="F")
    for column in np.flatnonzero(~table.nominal):
        rows = np.flatnonzero(~np.isnan(values[:, column]))
        if len(rows) < rank + 3:
            continue
        x, own = standardise_columns(values[rows, column, None])[:, 0], basis
        if len(rows) < row_count:
            own = basis[rows] - basis[rows].mean(axis=0)
            residual = x - own @ np.linalg.lstsq(own, x, rcond=None)[0]
        else:
            residual = x - own @ (x @ own / row_count)
        left, freedom = residual @ residual / len(rows), len(rows) - rank - 1
        if left <= MIN_RESIDUAL:
            values[rows, column] = 0
            if (np.isnan(problem.covariates.values.T) == np.isnan(values[:, column])).all(1).any():
                values[:, column] = 0
        elif fdtrc(rank, freedom, max(1 - left, 0) / left * freedom / rank) < _ALPHA:
            mode_count = np.unique(x, return_counts=True)[1].max()
            if mode_count <= _MAX_MODE_FRACTION * len(rows):
                values[rows, column] = residual
    joined = problem.append_covariates().table
    for column in np.flatnonzero(table.nominal):
        others = range(table.shape[1], joined.shape[1])
        if any(is_duplicate_set(joined, np.array([column, other])) for other in others):
            values[:, column] = 0
    return replace(problem, table=Table(values, table.levels))


def get_covariate_indices(problem: Problem) -> Ints:
    """The indices of the covariates in `problem.append_covariates()`."""
    return problem.table.shape[1] + np.arange(problem.covariate_count)


def bind_covariates(
    importance: Callable[[Ints], Floats], problem: Problem
) -> Callable[[Ints], Floats]:
    """An importance of candidates, from one on `problem.append_covariates()`."""
    if problem.covariates is None:
        return importance
    held = get_covariate_indices(problem)
    return lambda kept: importance(np.r_[kept, held])[: len(kept)]
