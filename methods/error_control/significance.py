"""P-values for the association of each column with the target, accurate far into the tail."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import betainc, fdtrc, gammainc

from ...core.arrays import Bools, Floats, Ints
from ..core.covariates import build_basis, residualise_columns
from ..core.dependence import Dependence
from ..core.design import Design, standardise_columns
from ..core.problem import Problem
from ..core.table import Table
from ..filters.anova import MIN_UNEXPLAINED_VARIANCE, compute_f_scores
from ..filters.association import compute_ranks, split_blocks

MAX_KURTOSIS = 6.0
"""A numeric variable with a greater excess kurtosis is replaced by its ranks."""
MAX_JARQUE_BERA = 14.0
"""The 0.999 quantile of that statistic for a normal variable."""
MAX_SKEWNESS = 0.03
"""Below this skewness of a correlation under the null hypothesis, the t distribution is used."""


def compute_p_values(problem: Problem, max_levels: int | None) -> Floats:
    """Return the p-value of each column. `FDR` describes the tests."""
    if problem.covariates is None and not problem.n_classes:
        target = _rank_heavy_tails(Table(problem.encode_outputs(), np.zeros(1, np.int64)))
        problem = replace(problem, y=target.values[:, 0])
    test = _CorrelationTest(problem)
    width = min(max_levels or len(problem.y), max(problem.table.levels.max(), 1))
    blocks = split_blocks(np.arange(problem.table.shape[1]), len(problem.y) * width // 8 + 1)
    return np.concatenate([test.run(problem.select_columns(b), max_levels) for b in blocks])


class _CorrelationTest:
    """Tests each pair of a design column and an output, and combines them by Bonferroni."""

    def __init__(self, problem: Problem) -> None:
        self.dependence = Dependence.from_problem(problem)
        outputs = problem.encode_outputs()
        self.basis = self.variance_basis = outputs[:, :0]
        if problem.n_classes:
            outputs = outputs[:, problem.priors > 0]
            outputs = outputs[:, 1:] if outputs.shape[1] == 2 else outputs
        if problem.covariates is not None:
            self.basis = build_basis(problem.covariates)
            terms = np.asfortranarray(np.hstack([self.basis, np.square(self.basis).round(9)]))
            self.variance_basis = build_basis(Table(terms, np.zeros(terms.shape[1], np.int64)))
        self.outputs = self._residualise(standardise_columns(outputs))

    def run(self, problem: Problem, max_levels: int | None) -> Floats:
        if problem.covariates is None:
            problem = replace(problem, table=_rank_heavy_tails(problem.table))
        design = Design.fit(problem.table, max_levels)
        columns = self._residualise(design.transform(problem.table))
        row_count = len(columns)
        correlations = columns.T @ self.outputs / row_count
        effects = self._estimate_variance_inflation(columns, correlations)
        effective_rows = (row_count - self.basis.shape[1]) / effects
        unexplained = np.clip(1 - np.square(correlations), MIN_UNEXPLAINED_VARIANCE, 1)
        pairs = betainc(np.maximum(effective_rows - 2, 1e-9) / 2, 0.5, unexplained)

        skewness = _estimate_null_skewness(columns, self.outputs) / np.sqrt(effective_rows)
        is_skewed = skewness > MAX_SKEWNESS
        z_scores = (np.abs(correlations) * np.sqrt(effective_rows))[is_skewed]
        # The tail of the Poisson variable with that skewness, as for a count of coincidences.
        mean = skewness[is_skewed] ** -2.0
        tails = 2 * gammainc(mean + z_scores * np.sqrt(mean), mean)
        pairs[is_skewed] = np.maximum(pairs[is_skewed], tails)

        widths = np.bincount(design.owner)
        p_values = -design.reduce_max(-pairs.min(axis=1)) * widths * pairs.shape[1]
        if (class_count := pairs.shape[1]) > 1 and self.dependence is None and not self.basis.size:
            is_exact = (widths == 1) & ~design.reduce_max(is_skewed.any(axis=1)).astype(bool)
            freedom = max(row_count - class_count, 1)
            joint = fdtrc(class_count - 1, freedom, compute_f_scores(problem))
            p_values[is_exact] = joint[is_exact]
        return np.asarray(np.minimum(p_values, 1))

    def _residualise(self, values: Floats) -> Floats:
        if not self.basis.size:
            return values
        return standardise_columns(residualise_columns(values, self.basis))

    def _estimate_variance_inflation(self, columns: Floats, correlations: Floats) -> Floats:
        """Return the variance of each correlation, relative to that for exchangeable rows."""
        # Variances that depend on the covariates on both sides inflate that of the product.
        column_trends, output_trends = (
            np.square(values).T @ self.variance_basis / len(values)
            for values in (columns, self.outputs)
        )
        effects: Floats = np.maximum(1 + column_trends @ output_trends.T, 1)
        if self.dependence is None:
            return effects
        effects *= self.dependence.estimate_pair_effects(columns.T, self.outputs.T)
        if self.dependence.radius:
            return effects
        units = self.dependence.positions
        return np.maximum(effects, _estimate_sandwich(columns, self.outputs, correlations, units))


def _estimate_sandwich(
    columns: Floats, outputs: Floats, correlations: Floats, units: Ints
) -> Floats:
    """Return cluster-robust design effects, which allow any dependence within a unit."""
    row_count = len(units)
    membership = sparse.csr_array((np.ones(row_count), (units, np.arange(row_count))))
    squares, variances = membership @ np.square(columns), np.empty(correlations.shape)
    for index, output in enumerate(outputs.T):
        scores = membership @ (columns * output[:, None]) - correlations[:, index] * squares
        variances[:, index] = np.square(scores).sum(axis=0) / row_count
    return np.asarray(variances / np.maximum(1 - np.square(correlations), 1e-6))


def _compute_shape(standardised: Floats) -> tuple[Floats, Floats, Bools]:
    """Return each column's skewness and excess kurtosis, and whether it may be normal."""
    squares = np.square(standardised)
    skewness, kurtosis = (squares * standardised).mean(axis=0), np.square(squares).mean(axis=0) - 3
    jarque_bera = len(standardised) * (skewness**2 / 6 + kurtosis**2 / 24)
    is_normal = jarque_bera < MAX_JARQUE_BERA
    # The test has no power against two values in few rows.
    return skewness, kurtosis, is_normal & (kurtosis + 2 > skewness**2 + 1e-6)


def _estimate_null_skewness(columns: Floats, outputs: Floats) -> Floats:
    """Return the skewness of the product of each pair, or the root of its kurtosis if greater.

    It is 0 if either is normal, since the t distribution is then exact.
    """
    x_skewness, x_kurtosis, is_x_normal = _compute_shape(columns)
    y_skewness, y_kurtosis, is_y_normal = _compute_shape(outputs)
    kurtosis = np.outer(x_kurtosis.clip(min=0), y_kurtosis.clip(min=0))
    skewness = np.maximum(np.abs(np.outer(x_skewness, y_skewness)), np.sqrt(kurtosis))
    return np.asarray(skewness * np.outer(~is_x_normal, ~is_y_normal))


def _rank_heavy_tails(table: Table) -> Table:
    is_heavy = ~table.nominal & (
        _compute_shape(standardise_columns(table.values))[1] > MAX_KURTOSIS
    )
    if not is_heavy.any():
        return table
    values = table.values.copy(order="F")
    values[:, is_heavy] = compute_ranks(np.ascontiguousarray(values.T[is_heavy])).T
    return Table(values, table.levels)
