"""The association between the columns of a table, from 0 to 1, for columns of any type."""

from functools import cached_property

import numpy as np
from scipy.stats import rankdata

from ...core.arrays import Floats, Ints
from ...methods.core.table import Table, encode_levels
from ..protocol.column_hashes import hash_columns

_MAX_MATRIX_ENTRIES = 4_000_000
"""The largest product of vector counts that is computed in full. Beyond it, columns are sampled."""
_MIN_SAMPLED_COLUMNS = 64
_MIN_ROWS, _MAX_ROWS, _MAX_CELLS = 500, 10_000, 2_000_000
_MAX_LEVELS = 32
_BLOCK_VECTORS = 2048
_MAX_REDUNDANCY_VECTORS = 512


class Associations:
    """Absolute Spearman correlation, the correlation ratio of ranks, or Cramer's V.

    All three are one formula. A numeric column is one unit vector of centred ranks, with missing
    values at 0. A nominal column is its centred level indicators, with missing as a level. The
    squared association is the sum of the squared inner products, divided by the smaller of the two
    degrees of freedom. With more than two levels, its expectation under independence is removed,
    as in adjusted R². A constant column has association 0.

    Columns are addressed by position: their index when sorted by a hash of their values. So no
    sample of columns depends on the order of the table.
    """

    def __init__(self, table: Table) -> None:
        row_count, self.column_count = table.shape
        vector_count = np.minimum(table.levels + 1, _MAX_LEVELS).sum()
        sample_size = min(row_count, int(np.clip(_MAX_CELLS // vector_count, _MIN_ROWS, _MAX_ROWS)))
        rows = np.sort(np.random.default_rng(0).choice(row_count, sample_size, replace=False))
        # Ranks and codes are exact in single precision.
        codes = np.empty((self.column_count, sample_size), np.float32)
        hashes = np.empty(self.column_count, np.uint64)
        for start in range(0, self.column_count, _BLOCK_VECTORS):
            block = slice(start, start + _BLOCK_VECTORS)
            encoded = _encode_columns(table.values.T[block][:, rows], table.levels[block])
            codes[block], hashes[block] = encoded, hash_columns(encoded, 0)
        order = np.argsort(hashes)
        self.positions: Ints = np.argsort(order)
        """The position of each column of the table."""
        self._codes, self._is_nominal = codes[order], table.nominal[order]
        self._widths = np.where(self._is_nominal, self._codes.max(axis=1) + 1, 1).astype(np.int64)

    def compute_block(self, first: Ints, second: Ints) -> Floats:
        """Return the association of each of the positions `first` with each of `second`."""
        if self._full_matrix is not None:
            return self._full_matrix[np.ix_(first, second)]
        return self._compute_matrix(first, second)

    def sample_positions(self, positions: Ints) -> Ints:
        """Return sorted indices into `positions`: all, unless their matrix is too expensive."""
        fraction = _MAX_MATRIX_ENTRIES / max(int(self._widths[positions].sum()), 1) ** 2
        return _sample_indices(len(positions), fraction)

    def compute_redundancy(self, columns: Ints) -> float | None:
        """Return the mean association over pairs of `columns`; None if there is no pair."""
        if len(columns) < 2:
            return None
        positions = np.sort(self.positions[columns])
        if self._full_matrix is None:
            fraction = _MAX_REDUNDANCY_VECTORS / self._widths[positions].sum()
            positions = positions[_sample_indices(len(positions), fraction)]
        matrix = self.compute_block(positions, positions)
        return float((matrix.sum() - matrix.trace()) / (matrix.size - len(matrix)))

    @cached_property
    def _full_matrix(self) -> Floats | None:
        if int(self._widths.sum()) ** 2 > _MAX_MATRIX_ENTRIES:
            return None
        return self._compute_matrix(positions := np.arange(self.column_count), positions)

    def _compute_matrix(self, first: Ints, second: Ints) -> Floats:
        (vectors, starts), squares = self._build_vectors(first), []
        block_indices = np.cumsum(self._widths[second]) // _BLOCK_VECTORS
        for block in np.split(second, np.flatnonzero(np.diff(block_indices)) + 1):
            others, other_starts = self._build_vectors(block)
            products = np.square(vectors @ others.T)
            if products.shape != (len(first), len(block)):
                products = np.add.reduceat(np.add.reduceat(products, starts), other_starts, axis=1)
            squares.append(products)
        squared = np.hstack(squares)
        degrees = np.maximum(self._widths - self._is_nominal, 1)
        if max(degrees[first].max(), degrees[second].max()) > 1:
            larger = np.maximum.outer(degrees[first], degrees[second])
            expected = np.where(larger > 1, larger / max(self._codes.shape[1] - 1, 1), 0)
            squared = squared / np.minimum.outer(degrees[first], degrees[second]) - expected
            squared /= np.where(expected < 1, 1 - expected, np.inf)
        return np.asarray(np.sqrt(np.clip(squared, 0, 1, out=squared), out=squared))

    def _build_vectors(self, positions: Ints) -> tuple[Floats, Ints]:
        """Return the vectors of the columns, and the index of each column's first vector."""
        widths = self._widths[positions]
        starts, owners = np.cumsum(widths) - widths, np.repeat(positions, widths)
        vectors, is_level = self._codes[owners].astype(np.float64), self._is_nominal[owners]
        levels = np.arange(len(owners)) - np.repeat(starts, widths)
        vectors[is_level] = vectors[is_level] == levels[is_level, None]
        # The norm of an indicator before centring makes a column's vectors a projection.
        norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        vectors -= vectors.mean(axis=1, keepdims=True)
        vectors /= np.where(norms > 0, norms, 1)[:, None]
        return vectors, starts


def _sample_indices(count: int, fraction: float) -> Ints:
    size = min(count, max(int(count * fraction), _MIN_SAMPLED_COLUMNS))
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False))


def _encode_columns(columns: Floats, levels: Ints) -> Floats:
    """Replace numbers with centred ranks, and levels with their order by frequency."""
    numeric = columns[levels == 0]
    is_missing = np.isnan(numeric)
    ranks = rankdata(np.where(is_missing, np.inf, numeric), axis=1)
    ranks -= (np.count_nonzero(~is_missing, axis=1, keepdims=True) + 1) / 2
    columns[levels == 0] = np.where(is_missing, 0, ranks)
    for index in np.flatnonzero(levels):
        codes = encode_levels(columns[index])
        by_frequency = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
        columns[index] = np.minimum(by_frequency, _MAX_LEVELS - 1)[codes]
    return columns
