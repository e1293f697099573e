"""An exhaustive test of all pairs of columns for an interaction, as two matrix products."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...core.arrays import Floats, Ints
from ..core.covariates import get_covariate_indices
from ..core.design import Design
from ..core.problem import Problem
from ..core.table import Table

ALPHA = 0.05
MAX_LEVELS = 3
MAX_OUTPUTS = 3
MAX_PAIRS = 3
BLOCK_WIDTH = 256


def find_interactions(problem: Problem, main_effects: Ints) -> list[tuple[int, int]]:
    """Return up to `MAX_PAIRS` disjoint pairs whose product predicts the target, strongest first.

    With z the standardised ranks or level indicators, and r the target's residual on `main_effects`
    and the covariates, the statistic is sum(r z_i z_j) / sqrt(sum((r z_i z_j)²)). It must pass a
    Bonferroni threshold of the normal distribution, and exceed the statistic of either column
    alone, since other methods find such a column.
    """
    joined = problem.append_covariates().table
    values = joined.values.copy(order="F")
    values[:, ~joined.nominal] = pd.DataFrame(values[:, ~joined.nominal]).rank().to_numpy()
    ranked = Table(values, joined.levels)
    design = Design.fit(ranked, MAX_LEVELS)
    matrix = design.transform(ranked)
    is_adjusted = np.isin(design.owner, np.r_[main_effects, get_covariate_indices(problem)])
    outputs = _encode_target(problem)
    residuals = _compute_residuals(outputs, matrix[:, is_adjusted])
    marginals = np.square(matrix.T @ outputs) / (np.square(matrix.T) @ np.square(outputs) + 1e-20)
    marginals = design.reduce_max(marginals.max(axis=1))
    is_candidate = design.owner < problem.table.shape[1]
    matrix, owner = matrix[:, is_candidate].astype(np.float32), design.owner[is_candidate]
    threshold = ndtri(ALPHA / (len(owner) ** 2 * residuals.shape[1])) ** 2
    statistics = np.zeros((len(owner), len(owner)), np.float32)
    for residual in residuals.T.astype(np.float32):
        np.maximum(statistics, compute_pair_statistics(matrix, residual), out=statistics)
    first, second = np.nonzero(statistics > threshold)
    significant = statistics[first, second]
    order = np.argsort(-significant, kind="stable")
    first, second = owner[first[order]], owner[second[order]]
    exceeds_marginals = significant[order] > np.maximum(marginals[first], marginals[second])
    pairs: list[tuple[int, int]] = []
    is_available = (first < second) & exceeds_marginals
    while is_available.any() and len(pairs) < MAX_PAIRS:
        index = is_available.argmax()
        pairs.append((int(first[index]), int(second[index])))
        is_available &= ~(np.isin(first, pairs[-1]) | np.isin(second, pairs[-1]))
    return pairs


def compute_pair_statistics(matrix: Floats, residual: Floats) -> Floats:
    """Return the squared statistic of each pair of columns, in the upper triangle."""
    weighted, squares = matrix * residual[:, None], np.square(matrix)
    statistics = np.zeros((matrix.shape[1], matrix.shape[1]), matrix.dtype)
    for start in range(0, matrix.shape[1], BLOCK_WIDTH):
        block = slice(start, start + BLOCK_WIDTH)
        sums = weighted[:, block].T @ matrix[:, start:]
        variances = np.square(weighted[:, block]).T @ squares[:, start:]
        statistics[block, start:] = np.square(sums) / (variances + 1e-20)
    return statistics


def _encode_target(problem: Problem) -> Floats:
    """Return the centred ranks of the target, or the centred indicators of its largest classes."""
    if problem.n_classes:
        largest = np.argsort(-problem.priors, kind="stable")
        outputs = problem.encode_outputs()[:, largest[: min(problem.n_classes - 1, MAX_OUTPUTS)]]
    else:
        outputs = pd.DataFrame(problem.y).rank(pct=True).to_numpy()
    return np.asarray(outputs - outputs.mean(axis=0))


def _compute_residuals(outputs: Floats, main_effects: Floats) -> Floats:
    """Return the residuals of `outputs`, scaled to a norm of about 1."""
    # The squares remove curved main effects, which the product of two correlated columns imitates.
    basis = np.c_[np.ones(len(outputs)), main_effects, np.square(main_effects)]
    gram = basis.T @ basis + 1e-3 * np.eye(basis.shape[1])
    residuals: Floats = outputs - basis @ np.linalg.solve(gram, basis.T @ outputs)
    return np.asarray(residuals / (np.linalg.norm(residuals, axis=0) + 1e-3))
