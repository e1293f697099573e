"""The lasso on columns beside their artificial counterparts, for `Knockoffs` and `Stabl`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtri

from ...core.arrays import Bools, Floats, Ints
from ..core.covariates import residualise_columns
from ..core.design import standardise_columns
from ..core.problem import Problem
from ..embedded.inputs import Inputs
from ..embedded.squared import SquaredPath

PENALTY_RATIO = 0.6
MIN_PENALTY_RATIO = 1e-3
TOLERANCE = 0.02
MAX_ENTRY_PROBABILITY = 0.3
MAX_ENTRIES_PER_ROW = 0.2
_STREAM_KEY = 0x6B6E6F63


def create_generator(seed: int) -> np.random.Generator:
    """Return a stream apart from `default_rng(seed)`, which may have generated the data."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_STREAM_KEY,)))


@dataclass(frozen=True)
class Candidates:
    """The standardised design, without copies and without what the covariates explain."""

    values: Floats
    """Shape (n, m). The columns of a nominal feature are uncorrelated."""
    owner: Ints
    """The feature index of each column."""
    feature_count: int
    inputs: Inputs

    @classmethod
    def from_problem(cls, problem: Problem, max_levels: int | None) -> Self:
        inputs = Inputs.from_problem(problem, max_levels).residualize_outputs()
        values, owner = standardise_columns(inputs.columns.T), inputs.design.owner
        # Indicators sum to 1, so the knockoff of each would have to be a copy of it.
        for feature in np.flatnonzero(np.bincount(owner) > 1):
            block = np.flatnonzero(owner == feature)
            values[:, block] = _orthogonalise_columns(values[:, block])
        is_kept = values.any(axis=0)
        return cls(values[:, is_kept], owner[is_kept], problem.table.shape[1], inputs)

    def augment(self, artificial: Floats, rng: np.random.Generator) -> "AugmentedDesign":
        if self.inputs.basis is not None:
            artificial = residualise_columns(artificial, self.inputs.basis)
        # Coordinate descent favours the earlier of two near-copies, so their order is random.
        is_swapped = (rng.random(self.feature_count) < 0.5)[self.owner]
        pair = np.stack([self.values.T, standardise_columns(artificial).T])
        pair[:, is_swapped] = pair[::-1, is_swapped]
        return AugmentedDesign(self, pair.reshape(-1, len(artificial)), is_swapped)

    def sum_by_feature(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.owner, values, self.feature_count), np.float64)


@dataclass(frozen=True)
class AugmentedDesign:
    candidates: Candidates
    columns: Floats
    """Shape (2m, n)."""
    is_swapped: Bools
    """Whether the artificial column is in the first half."""

    def build_path(self, rows: Ints) -> SquaredPath:
        return SquaredPath(self.columns, self.candidates.inputs.outputs, rows)

    def compute_norms(self, coefficients: Floats) -> Floats:
        """Return the (2, features) coefficient norms of the real and the artificial features."""
        squares = np.square(coefficients).sum(axis=0).reshape(2, -1)
        squares = np.where(self.is_swapped, squares[::-1], squares)
        return np.sqrt([self.candidates.sum_by_feature(half) for half in squares])

    def compute_distances(self) -> Floats:
        """Return the root mean square difference of each feature from its counterpart."""
        first, second = np.split(self.columns, 2)
        totals = self.candidates.sum_by_feature(np.square(first - second).mean(axis=1))
        widths = self.candidates.sum_by_feature(np.ones(len(first)))
        return np.asarray(np.sqrt(totals / np.maximum(widths, 1)))


def descend_to_noise_level(path: SquaredPath) -> Iterator[float]:
    """Solve `path` at decreasing penalties, and yield each, until noise starts to enter.

    The last penalty is a quantile of the gradient of a noise column, given the current residuals,
    as in the scaled lasso. Unlike cross-validation, that takes one path.
    """
    (output_count, column_count), row_count = path.gradient.shape, path.outputs.shape[1]
    probability = min(MAX_ENTRY_PROBABILITY, MAX_ENTRIES_PER_ROW * row_count / column_count)
    quantile = chdtri(output_count, probability) / (output_count * row_count)
    covariances, variance = path.gradient.copy(), np.square(path.outputs).sum() / row_count
    penalty = path.max_penalty
    while penalty > max(MIN_PENALTY_RATIO * path.max_penalty, 1e-12):
        residual_variance = variance - np.vdot(path.coefficients, covariances + path.gradient)
        noise_level = float(np.sqrt(quantile * max(residual_variance, 0)))
        if penalty < 1.1 * noise_level:
            return
        penalty = max(PENALTY_RATIO * penalty, noise_level)
        path.solve(penalty, TOLERANCE)
        yield penalty


def _orthogonalise_columns(block: Floats) -> Floats:
    """Return uncorrelated, standardised columns with the span of `block`, padded with zeros."""
    # The rarest levels have the largest values. Taken first, they stay nearly indicators.
    order = np.argsort(-np.abs(block).max(axis=0).round(9), kind="stable")
    result, rank = np.zeros(block.shape, order="F"), 0
    for column in block.T[order]:
        residual = column - result[:, :rank] @ (column @ result[:, :rank]) / len(block)
        if (deviation := residual.std()) > 1e-6:
            result[:, rank], rank = residual / deviation, rank + 1
    return result
