"""The outer folds and stability resamples: their rows, and the order of their columns."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np
import pandas as pd

from ...core.arrays import Floats, Ints, Split
from ...methods.core.cv import split_inner
from ...methods.core.folds import get_strata, make_folds, subsample_rows
from ...methods.core.problem import Problem
from ...methods.core.table import Table
from .column_hashes import hash_columns
from .snapshot import Snapshot

_BLOCK_CELLS = 200_000
_INNER_FOLDS, _MAX_INNER_ROWS = 5, 10_000
_MIN_TEST_ROWS = 4
"""On fewer rows of a normal target, R² has no finite expectation."""


@dataclass(frozen=True)
class Resample:
    data: str
    """The name of the snapshot."""
    scheme: Literal["fold", "distinct", "bootstrap", "all"]
    index: int
    seed: int
    folds: int = 0
    inner_index: int | None = None
    """If set, it is this inner fold of the training rows that the other fields describe."""

    @property
    def has_test_rows(self) -> bool:
        return self.scheme == "fold" or self.inner_index is not None

    def stream(self, seed: int, *more: int) -> np.random.Generator:
        """Random numbers that differ between resamples, and do not depend on the data."""
        return np.random.default_rng([seed, self.scheme == "fold", self.index, *more, 1])

    def seed_everything(self, seed: int, purpose: int) -> int:
        """A seed for one fit. The global generators get it too, for code that draws from them."""
        drawn = int(self.stream(seed, purpose).integers(2**31))
        random.seed(drawn)
        np.random.seed(drawn)  # noqa: NPY002
        return drawn


@dataclass(frozen=True)
class FoldData:
    """The training and test data of one resample, with the columns in their shuffled order."""

    train: Problem
    test: Problem
    columns: Ints
    """For each column, its index in the dataset."""
    covariate_columns: Ints
    class_ranks: Ints
    class_weights: Floats
    """What a class's recall counts for in this fold. Equal, unless some folds lack a class."""
    is_named: bool = False
    """Whether the test rows are one cohort, or the only test set."""
    is_pooled: bool = False
    """Whether metrics are computed on the predictions of all folds of the repeat together."""
    has_constant_fold: bool = False
    """Whether a test set of the repeat has a single class or value."""


def get_row_indices(snapshot: Snapshot, resample: Resample) -> Split:
    """Return training and test rows. They depend only on the target, the splitter and the seed."""
    if resample.inner_index is not None:
        return _get_repeat_folds(snapshot, resample)[resample.inner_index]
    if resample.scheme == "fold":
        return _get_repeat_folds(snapshot, resample)[resample.index % resample.folds]
    problem, none = snapshot.problem, np.empty(0, np.int64)
    # The only test set stays unseen by the stability resamples and the final selection too.
    pool = np.arange(len(problem.y))
    if snapshot.splits and problem.splitter.kind == "holdout":
        pool = np.asarray(snapshot.splits[0][0])
    if resample.scheme == "all":
        return pool, none
    splitter, rng = problem.splitter.take_rows(pool), resample.stream(resample.seed)
    drawn = pool[splitter.sample_bootstrap(get_strata(problem)[pool], rng)]
    return np.unique(drawn) if resample.scheme == "distinct" else np.sort(drawn), none


def build_fold_data(snapshot: Snapshot, resample: Resample) -> FoldData:
    """Order the columns by a hash of their training values, which removes positional bias."""
    row_indices, problem = get_row_indices(snapshot, resample), snapshot.problem
    salt = int(resample.stream(resample.seed, 5).integers(2**63))
    order, tables = _split_table(problem.table, row_indices, snapshot.name_codes, salt)
    covariates: Sequence[Table | None] = (None, None)
    covariate_order = np.empty(0, np.int64)
    if problem.covariates is not None:
        tie_breakers = np.zeros(problem.covariate_count)
        covariate_order, covariates = _split_table(
            problem.covariates, row_indices, tie_breakers, salt
        )
    train, test = (
        Problem(
            table,
            np.asarray(problem.y)[index],
            problem.n_classes,
            problem.splitter.take_rows(index),
            own,
            problem.positive,
        )
        for index, table, own in zip(row_indices, tables, covariates, strict=True)
    )
    ranks, weights = np.array(snapshot.class_ranks), _compute_class_weights(snapshot, resample)
    is_named = problem.splitter.kind in ("cohort", "holdout")
    return FoldData(
        train,
        test,
        order,
        covariate_order,
        ranks,
        weights,
        is_named,
        *_inspect_test_sets(snapshot, resample),
    )


def _split_table(
    table: Table, row_indices: Split, name_codes: Floats, salt: int
) -> tuple[Ints, list[Table]]:
    """The order of the columns, and the training and test rows in that order."""
    train_rows = row_indices[0]
    source, levels = np.asarray(table.values).T, np.array(table.levels)
    seen = {j: pd.Index(source[j][train_rows]).dropna().unique() for j in np.flatnonzero(levels)}
    levels[list(seen)] = [max(len(known), 1) for known in seen.values()]

    def iter_blocks(columns: Ints, index: Ints) -> Iterator[tuple[slice, Floats]]:
        """A few columns at a time, so that a large table is never held twice."""
        step = max(1, _BLOCK_CELLS // source.shape[1])
        for part in (slice(start, start + step) for start in range(0, len(columns), step)):
            block = np.take(source[columns[part]], index, axis=1)
            for i in np.flatnonzero(levels[columns[part]]):
                # Levels are numbered from the training rows. One that only tests have is missing.
                codes = seen[columns[part][i]].get_indexer(block[i])
                block[i] = np.where(codes < 0, np.nan, codes)
            yield part, block

    def select_rows(index: Ints) -> Table:
        values = np.empty((len(order), len(index)))
        for part, block in iter_blocks(order, index):
            values[part] = block
        return Table(values.T, levels[order])

    hashes = [
        hash_columns(block, salt) for _, block in iter_blocks(np.arange(len(levels)), train_rows)
    ]
    # Names settle only the order of columns whose training values are the same.
    order = np.lexsort((hash_columns(name_codes[:, None], salt), np.concatenate(hashes)))
    return order, [select_rows(index) for index in row_indices]


@lru_cache(maxsize=1)
def _make_repeat_folds(snapshot: Snapshot, folds: int, seed: int, repeat: int) -> list[Split]:
    return make_folds(
        snapshot.problem, folds, int(np.random.default_rng([seed, repeat]).integers(2**31))
    )


@lru_cache(maxsize=1)
def make_inner_folds(snapshot: Snapshot, outer: Resample) -> list[Split]:
    """Return folds within the training rows of `outer`, as indices in the dataset."""
    problem = snapshot.problem
    indices = Table(np.arange(len(problem.y), dtype=float)[:, None], np.zeros(1, np.int64))
    train = replace(problem, table=indices, covariates=None)
    train = train.select_rows(get_row_indices(snapshot, outer)[0])
    seed = int(outer.stream(outer.seed, 6).integers(2**31))
    train = subsample_rows(train, _MAX_INNER_ROWS, seed)
    rows = train.table.values[:, 0].astype(np.int64)
    return [(rows[first], rows[second]) for first, second in split_inner(train, _INNER_FOLDS, seed)]


def _get_repeat_folds(snapshot: Snapshot, fold: Resample) -> Sequence[Split]:
    """A fold and the others of its repeat."""
    if fold.inner_index is not None:
        return make_inner_folds(snapshot, replace(fold, inner_index=None))
    return snapshot.splits or _make_repeat_folds(
        snapshot, fold.folds, fold.seed, fold.index // fold.folds
    )


def _inspect_test_sets(snapshot: Snapshot, resample: Resample) -> tuple[bool, bool]:
    """Whether the test sets are too small or uniform to score alone, and if any is constant."""
    if not resample.has_test_rows:
        return False, False
    y = np.asarray(snapshot.problem.y)
    targets = [y[test] for _, test in _get_repeat_folds(snapshot, resample)]
    is_constant = [np.ptp(values) == 0 for values in targets]
    # Class weights make up for a class that only some folds lack. R² needs spread in every fold.
    is_undefined = all(is_constant) if snapshot.problem.n_classes else any(is_constant)
    is_small = min(map(len, targets)) < _MIN_TEST_ROWS
    return (is_small or is_undefined) and bool(np.ptp(np.concatenate(targets))), any(is_constant)


def _compute_class_weights(snapshot: Snapshot, resample: Resample) -> Floats:
    """Weights under which each class counts equally in the mean over the folds."""
    y, count = snapshot.problem.y, snapshot.problem.n_classes
    if not resample.has_test_rows or not count:
        return np.empty(0)
    class_coverage = np.mean(
        [
            np.bincount(y[test], minlength=count) > 0
            for _, test in _get_repeat_folds(snapshot, resample)
        ],
        axis=0,
    )
    return np.asarray(
        np.divide(
            1 / np.count_nonzero(class_coverage),
            class_coverage,
            out=np.zeros(count),
            where=class_coverage > 0,
        )
    )
