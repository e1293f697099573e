"""Detection of duplicate columns, which are equivalent for selection."""

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.folds import encode_values
from .table import Table


def find_first_copies(columns: Floats) -> Ints:
    """For each of (m, n) standardised columns, the first that equals it up to sign and rounding.

    Copies are neighbours when sorted by the magnitude of their projection on any direction.
    """
    n = columns.shape[1]
    keys = np.abs(columns @ np.random.default_rng(0).standard_normal(n)) / np.sqrt(n)
    order = np.argsort(keys)
    same = np.diff(keys[order]) < 1e-7
    for at in np.flatnonzero(same):
        same[at] = abs(columns[order[at]] @ columns[order[at + 1]]) > n * (1 - 1e-12)
    new = np.r_[True, ~same]
    firsts = np.empty(len(order), np.int64)
    firsts[order] = np.minimum.reduceat(order, np.flatnonzero(new))[np.cumsum(new) - 1]
    return firsts


def is_duplicate_set(table: Table, columns: Ints) -> bool:
    """Whether the columns differ only by a monotonic transformation or the names of levels."""
    first = table.values[:, columns[0]]
    codes, order = encode_values(first), np.argsort(first)
    for column in columns[1:]:
        values = table.values[:, column]
        if not np.array_equal(encode_values(values), codes):
            return False
        if not (table.levels[column] and table.levels[columns[0]]):
            ordered = values[order]
            if (ordered[1:] > ordered[:-1]).any() and (ordered[1:] < ordered[:-1]).any():
                return False
    return True
