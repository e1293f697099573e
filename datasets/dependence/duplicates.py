"""Rows that are equal too often for that to be a coincidence of their columns' values."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...core.arrays import Ints
from ...core.folds import encode_values
from .ranks import RankedTable, Values, combine_codes

_MIN_DISTINCT_COUNT = 12
"""A table with fewer distinct rows lists the levels of a category."""
_MIN_EXCESS = 10
"""How many times more pairs of equal rows there must be than chance explains."""


def find_duplicates(features: Mapping[str, Values], table: RankedTable) -> Ints | None:
    """A code for each row that its copies share; None if there are none beyond coincidence."""
    # The sampled features come first: if their rows all differ, nothing else need be read.
    rows = np.arange(table.row_count)
    patterns = np.zeros(table.row_count, np.int64)
    for name in dict.fromkeys((*table.names, *features)):
        patterns = combine_codes(patterns, _encode_with_missing(features[name][rows]))
        is_repeated = np.bincount(patterns)[patterns] > 1
        rows, patterns = rows[is_repeated], patterns[is_repeated]
        if not len(rows):
            return None
    columns = [_encode_with_missing(features[name]) for name in table.names]
    codes = np.arange(table.row_count) + table.row_count
    codes[rows] = patterns
    distinct_rows = np.unique(codes, return_index=True)[1]
    # A row of zeros in a sparse table is common, however many columns it has.
    counts = [np.bincount(column[distinct_rows], minlength=column.max() + 1) for column in columns]
    modal_rows = rows[
        np.all(
            [own[c[rows]] > own.sum() / 2 for own, c in zip(counts, columns, strict=True)], axis=0
        )
    ]
    codes[modal_rows] = modal_rows + table.row_count
    codes = encode_values(codes)
    pair_count = _count_equal_pairs(codes)
    same_target_count = _count_equal_pairs(combine_codes(codes, encode_values(table.target)))
    if not pair_count or same_target_count < pair_count / 2:
        return None
    distinct_rows = np.unique(codes, return_index=True)[1]
    sizes, distinct = np.bincount(codes), [column[distinct_rows] for column in columns]
    if len(sizes) < _MIN_DISTINCT_COUNT:
        return None
    if pair_count >= _MIN_EXCESS * _estimate_coincidences(distinct, sizes):
        return codes
    # Copies multiply the coincidences too, which hides them if the columns have few values.
    expected_count = _estimate_coincidences(distinct, np.ones_like(sizes))
    return codes if np.sum(sizes == 2) >= _MIN_EXCESS / 2 * max(expected_count, 4) else None


def _estimate_coincidences(columns: list[Ints], sizes: Ints) -> float:
    """The pairs of equal rows to expect by chance, estimated from pairs that nearly are equal.

    `columns` hold the distinct rows, and `sizes` their multiplicities.
    Columns are added from the least varied. If the last one that separates any rows separates m
    pairs, and two rows agree in it with probability q, it left about m q / (1 - q) pairs equal.
    Unlike a product over the columns, this also holds for redundant and one-hot columns.
    """
    total = max(len(sizes) * (len(sizes) - 1) // 2, 1)
    # Each distinct row counts once, or copies would make their own values look common.
    agreements = [_count_equal_pairs(column) / total for column in columns]
    patterns = np.zeros(len(sizes), np.int64)
    pair_count, expected_count = _count_equal_pairs(patterns, sizes), np.inf
    for index in np.argsort(agreements, kind="stable")[::-1]:
        patterns = combine_codes(patterns, columns[index])
        separated_count = pair_count - _count_equal_pairs(patterns, sizes)
        pair_count -= separated_count
        if separated_count and (q := agreements[index]) < 1:
            expected_count = separated_count * q / (1 - q)
    # One column alone cannot tell copies from a category, so its values get a chance to repeat.
    independent_count = (
        float(sizes.sum()) ** 2 / 2 * np.prod(np.maximum(agreements, 1 / len(sizes)))
    )
    return float(max(expected_count, independent_count))


def _count_equal_pairs(codes: Ints, weights: Ints | None = None) -> int:
    counts = np.bincount(codes, weights).astype(np.int64)
    return int(counts @ (counts - 1)) // 2


def _encode_with_missing(values: Values) -> Ints:
    return np.asarray(pd.factorize(values)[0] + 1, np.int64)
