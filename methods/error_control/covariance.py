"""A shrunk correlation matrix that stays accurate for near-copies and for more columns than rows.

The shrinkage target is the Gaussian Markov tree of the strongest correlations (Chow and Liu 1968).
Shrinking towards the identity would weaken exactly the correlations by which an irrelevant column
imitates a relevant one.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from ...core.arrays import Floats, Ints

NEIGHBOUR_COUNT = 4
MAX_CORRELATION = 1 - 1e-6
SHRINKAGE_GRID = np.r_[np.geomspace(1e-4, 0.1, 10), np.linspace(0.15, 1, 18)]
_BLOCK_CELLS = 2**22


@dataclass(frozen=True)
class ShrunkCovariance:
    """The precision matrix is T'T / shrinkage - F'F, for T = `whitener` and F = `factors`."""

    whitener: sparse.csr_array
    """Maps a row to the standardised residuals of each column given its parent in the tree."""
    shrinkage: float
    """The weight of the tree against the sample covariance."""
    factors: Floats

    @classmethod
    def fit(cls, values: Floats) -> Self:
        """Fit (n, m) columns with a mean square of 1."""
        row_count, column_count = values.shape
        whitener = _fit_tree(values)
        white = values @ whitener.T
        is_wide = column_count > row_count
        gram = white @ white.T if is_wide else white.T @ white
        variances, vectors = np.linalg.eigh(gram / row_count)
        is_kept = variances > 1e-10
        variances, vectors = variances[is_kept], vectors[:, is_kept]
        if is_wide:
            vectors = white.T @ vectors / np.sqrt(row_count * variances)
        shrinkage = _choose_shrinkage(np.square(white @ vectors), variances, column_count)
        weights = 1 / shrinkage - 1 / (shrinkage + (1 - shrinkage) * variances)
        return cls(whitener, shrinkage, (vectors * np.sqrt(weights.clip(min=0))).T @ whitener)

    def compute_precision_diagonal(self) -> Floats:
        tree_part = self.whitener.power(2).sum(axis=0) / self.shrinkage
        return np.asarray(tree_part - np.square(self.factors).sum(axis=0))

    def multiply_precision(self, values: Floats) -> Floats:
        tree_part = values @ self.whitener.T @ self.whitener / self.shrinkage
        return np.asarray(tree_part - values @ self.factors.T @ self.factors)


def _choose_shrinkage(squared_scores: Floats, variances: Floats, column_count: int) -> float:
    """Return the shrinkage of greatest leave-one-out Gaussian likelihood.

    Omitting a row is a rank-one update of the scatter matrix, so all rows share one decomposition.
    """
    row_count = len(squared_scores)
    if row_count < 3:
        return 1.0
    # A centred row is this much further from the mean of the other rows.
    inflation = row_count / (row_count - 1)
    spectra = SHRINKAGE_GRID + np.outer(variances * inflation, 1 - SHRINKAGE_GRID)
    distances = squared_scores @ (1 / spectra)
    remainders = (1 - distances * (1 - SHRINKAGE_GRID) * inflation / (row_count - 1)).clip(1e-12)
    losses = np.mean(np.log(remainders) + inflation**2 * distances / remainders, axis=0)
    losses += np.log(spectra).sum(axis=0) + (column_count - len(variances)) * np.log(SHRINKAGE_GRID)
    return float(SHRINKAGE_GRID[losses.argmin()])


def _fit_tree(values: Floats) -> sparse.csr_array:
    row_count, column_count = values.shape
    parents = _find_parents(values)
    children = np.flatnonzero(parents < column_count)
    correlations = np.zeros(column_count)
    products = np.einsum("ij,ij->j", values[:, children], values[:, parents[children]])
    correlations[children] = (products / row_count).clip(-MAX_CORRELATION, MAX_CORRELATION)
    scales = 1 / np.sqrt(1 - np.square(correlations))
    edges = sparse.csr_array(
        ((correlations * scales)[children], (children, parents[children])), (column_count,) * 2
    )
    return sparse.csr_array(sparse.diags_array(scales) - edges)


def _find_parents(values: Floats) -> Ints:
    """Return each column's parent in a maximum spanning forest, or the column count for a root."""
    row_count, column_count = values.shape
    unit_columns = np.ascontiguousarray(values.T / np.sqrt(row_count), np.float32)
    # About the largest correlation among that many independent columns.
    threshold = np.sqrt(1 - column_count ** (-4 / row_count))
    # Costly edges to an extra vertex join the trees, so that one traversal orients them all.
    columns = np.arange(column_count)
    edges = [(np.full(column_count, 3.0), columns, np.full(column_count, column_count))]
    for block in np.array_split(columns, 1 + column_count**2 // _BLOCK_CELLS):
        strengths, rows = np.abs(unit_columns[block] @ unit_columns.T), np.arange(len(block))
        strengths[rows, block] = 0
        for _ in range(NEIGHBOUR_COUNT):
            nearest = strengths.argmax(axis=1)
            strongest = strengths[rows, nearest]
            is_edge = strongest > threshold
            edges.append((2.0 - strongest[is_edge], block[is_edge], nearest[is_edge]))
            strengths[rows, nearest] = 0
    costs, starts, ends = map(np.concatenate, zip(*edges, strict=True))
    indices = starts.astype(np.int32), ends.astype(np.int32)
    tree = minimum_spanning_tree(sparse.csr_array((costs, indices), (column_count + 1,) * 2))
    return np.asarray(breadth_first_order(tree, column_count, directed=False)[1][:-1], np.int64)
