"""The algorithms that assign rows to folds. `Splitter` chooses among them."""

import numpy as np
import pandas as pd

from .arrays import Floats, Ints, Split

_MAX_BUFFER_FRACTION = 0.1


def encode_values(values: object) -> Ints:
    """Codes 0, 1, ... in order of first appearance, so that no name or sort order matters."""
    return np.asarray(pd.factorize(np.asarray(values))[0], np.int64)


def shuffle_by_class(labels: Ints, rng: np.random.Generator) -> Ints:
    """Row indices, sorted by class and shuffled within each class."""
    shuffled = rng.permutation(len(labels))
    return shuffled[np.argsort(labels[shuffled], kind="stable")]


def assign_shuffled_folds(
    labels: Ints, duplicates: Ints | None, fold_count: int, rng: np.random.Generator
) -> Ints:
    """A stratified fold for each row. Rows with one code in `duplicates` share a fold."""
    if duplicates is not None:
        _, first, inverse = np.unique(duplicates, return_index=True, return_inverse=True)
        return assign_shuffled_folds(labels[first], None, fold_count, rng)[inverse]
    fold = np.empty(len(labels), np.int64)
    fold[shuffle_by_class(labels, rng)] = np.arange(len(fold)) % fold_count
    return fold


def assign_group_folds(
    labels: Ints, groups: Ints, fold_count: int, rng: np.random.Generator
) -> Ints:
    """Assign each group, roughly the largest first, to the fold with the least of its classes."""
    groups = encode_values(groups)
    fractions = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(fractions, (groups, labels), 1 / np.bincount(labels)[labels])
    # In the strict order of size, every seed would give the same folds.
    sizes = np.bincount(groups) * rng.lognormal(0, 0.5, len(fractions))
    totals = np.zeros((fold_count, fractions.shape[1]))
    fold = np.empty(len(fractions), np.int64)
    for group in np.argsort(-sizes):
        fold[group] = np.argmin(totals @ (fractions[group] + 1e-9))
        totals[fold[group]] += fractions[group]
    return fold[groups]


def build_splits(fold: Ints) -> list[Split]:
    """Test each fold once, and train on all other rows."""
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in np.unique(fold)]


def build_blocked_splits(
    labels: Ints, position: Ints, groups: Ints | None, span: int, fold_count: int
) -> list[Split]:
    """Contiguous test blocks within each class. A group follows its first row.

    Up to `span` rows on either side of a block resemble it, so they are left out of training.
    """
    order = np.lexsort((position, labels))
    counts = np.bincount(labels)
    rank = np.empty(len(labels), np.int64)
    rank[order] = np.arange(len(labels)) - (np.cumsum(counts) - counts)[labels[order]]
    size = counts[labels]
    fold = rank * fold_count // size
    if groups is not None:
        _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
        fold = fold[first][inverse]
    buffer_size = np.minimum(span - 1, (size * _MAX_BUFFER_FRACTION).astype(np.int64))
    earliest, latest = (
        (rank + offset) * fold_count // size for offset in (-buffer_size, buffer_size)
    )
    return [
        (np.flatnonzero((fold != f) & ((latest < f) | (earliest > f))), np.flatnonzero(fold == f))
        for f in np.unique(fold)
    ]


def assign_periods(time: Floats, period_count: int) -> Ints:
    """Consecutive periods of about equal row counts. Rows with one time share a period."""
    _, inverse, counts = np.unique(time, return_inverse=True, return_counts=True)
    if len(counts) <= period_count:
        return np.asarray(inverse, np.int64)
    midpoints = np.cumsum(counts) - counts / 2
    periods = (midpoints * period_count // len(time)).astype(np.int64)
    return encode_values(periods)[inverse]


def build_forward_splits(
    labels: Ints, time: Floats, groups: Ints | None, fold_count: int, rng: np.random.Generator
) -> list[Split]:
    """Test each period but the first, and train on the earlier rows of other groups."""
    period, is_known = np.full(len(time), -1), ~np.isnan(time)
    period[is_known] = assign_periods(time[is_known], fold_count + 1)
    group_fold = None if groups is None else assign_group_folds(labels, groups, fold_count, rng)
    splits = []
    for index in range(1, period.max() + 1):
        train, test = np.flatnonzero(is_known & (period < index)), np.flatnonzero(period == index)
        if group_fold is not None and 2 * len(purge_groups(train, test, groups)) < len(train):
            # In panel data, every group is in every period: test only one fold of the groups.
            present = np.unique(group_fold[test])
            test = test[group_fold[test] == present[index % len(present)]]
        splits.append((train, test))
    return splits


def purge_groups(train: Ints, test: Ints, groups: Ints | None) -> Ints:
    """The training rows whose group has no test row."""
    return train if groups is None else train[~np.isin(groups[train], groups[test])]
