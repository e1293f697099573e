"""The standardised design matrix, for methods that need numeric input without missing values."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.jit import kernel, vector_kernel
from .table import Table

# A test value may lie any number of deviations from the training rows, but sums must stay finite.
MAX_Z_SCORE = 1e100
# By default, a dense matrix has indicators of at most this many levels of a column, the commonest.
MAX_LEVELS = 64


@dataclass(frozen=True)
class Design:
    """How training rows map to a matrix whose columns have mean 0 and variance 1, or are all 0.

    A missing number becomes the training mean. A nominal column becomes an indicator for each
    level, missing included; with two levels, one indicator suffices. Every feature owns at
    least one column of the matrix, and its columns are adjacent.
    """

    owner: Ints
    """The feature index of each column of the matrix."""
    level: Floats
    """The code that an indicator tests for (-1 for missing), or NaN for a numeric column."""
    moments: Floats
    """For each column: a power of two that brings it near 1, then its mean and 1 / deviation."""

    @classmethod
    def fit(cls, table: Table, max_levels: int | None = None) -> Self:
        """With `max_levels`, only that many of a column's commonest levels get an indicator."""
        widths = np.ones(table.shape[1], np.int64)
        kept = []
        if table.nominal.any():
            every, starts = table.count_levels()
            for j, start in zip(np.flatnonzero(table.nominal), starts, strict=True):
                counts = every[start : start + table.levels[j] + 1]
                seen = np.count_nonzero(counts)
                widths[j] = 1 if seen <= 2 else min(seen, max_levels or seen)
                kept.append(np.sort(np.argsort(-counts, kind="stable")[: widths[j]]) - 1.0)
        owner = np.repeat(np.arange(table.shape[1]), widths)
        level = np.full(len(owner), np.nan)
        if kept:
            level[table.nominal[owner]] = np.concatenate(kept)
        return cls(
            owner, level, _compute_moments(np.ascontiguousarray(table.values.T), owner, level)
        )

    def transform(self, table: Table) -> Floats:
        """The (n, m) column-major matrix of any rows of the fitted columns."""
        columns = np.ascontiguousarray(table.values.T)
        return _standardise_matrix(columns, self.owner, self.level, self.moments).T

    def reduce_max(self, scores: Floats) -> Floats:
        """For each feature, the greatest of its columns' scores."""
        return np.maximum.reduceat(scores, self._find_starts())

    def reduce_sum(self, importances: Floats) -> Floats:
        """For each feature, the sum of its columns' importances."""
        return np.add.reduceat(importances, self._find_starts())

    def reduce_norm(self, coefficients: Floats) -> Floats:
        """For each feature, the L2 norm of its coefficients, given as (m,) or (outputs, m)."""
        return np.sqrt(self.reduce_sum(np.square(np.atleast_2d(coefficients)).sum(axis=0)))

    def _find_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.owner, prepend=-1))


def standardise_columns(values: Floats) -> Floats:
    """Numeric columns with mean 0 and variance 1, or all 0 if constant. NaN becomes 0."""
    table = Table(np.asfortranarray(values), np.zeros(values.shape[1], np.int64))
    return Design.fit(table).transform(table)


def format_levels_note(table: Table, max_levels: int | None) -> str:
    """Return the text for `note_` if `max_levels` omits levels of a nominal column."""
    if max_levels is not None and (table.levels >= max_levels).any():
        counts, starts = table.count_levels()
        # One indicator describes two levels.
        if np.add.reduceat(counts > 0, starts).max() > max(max_levels, 2):
            return f"max_levels: used the {max_levels} commonest levels of a column"
    return ""


@kernel
def _fill_column(out: Floats, column: Floats, level: float, unit: float) -> None:
    if np.isnan(level):
        for i in range(len(out)):
            out[i] = column[i] * unit
    elif level < 0:
        for i in range(len(out)):
            out[i] = np.isnan(column[i])
    else:
        for i in range(len(out)):
            out[i] = column[i] == level


@vector_kernel
def _compute_moments(columns: Floats, owner: Ints, level: Floats) -> Floats:
    n = columns.shape[1]
    moments = np.zeros((len(owner), 3))
    x = np.empty(n)
    for j in range(len(owner)):
        _fill_column(x, columns[owner[j]], level[j], 1.0)
        low, high, count = np.inf, -np.inf, 0
        for i in range(n):
            low = x[i] if x[i] < low else low
            high = x[i] if x[i] > high else high
            count += x[i] == x[i]
        if not low < high:
            continue
        # Squares of 1e200 overflow and those of 1e-200 vanish. A power of two rescales exactly.
        unit = 2.0 ** -max(np.floor(np.log2(max(-low, high))), -1000.0)
        total = squares = 0.0
        for i in range(n):
            total += x[i] * unit if x[i] == x[i] else 0.0
        mean = total / count
        for i in range(n):
            squares += (x[i] * unit - mean) ** 2 if x[i] == x[i] else 0.0
        moments[j, 0], moments[j, 1], moments[j, 2] = unit, mean, np.sqrt(n / squares)
    return moments


@kernel
def _standardise_matrix(columns: Floats, owner: Ints, level: Floats, moments: Floats) -> Floats:
    out = np.empty((len(owner), columns.shape[1]))
    for j in range(len(owner)):
        x, mean, scale = out[j], moments[j, 1], moments[j, 2]
        _fill_column(x, columns[owner[j]], level[j], moments[j, 0])
        for i in range(len(x)):
            z = (x[i] - mean) * scale if x[i] == x[i] else 0.0
            x[i] = min(max(z, -MAX_Z_SCORE), MAX_Z_SCORE)
    return out
