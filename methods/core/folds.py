"""Seeded splits and samples of rows. They use the target and the groups, never the features."""

import numpy as np

from ...core.arrays import Ints, Split
from ...core.folds import encode_values, shuffle_by_class
from ...core.splitters import Splitter as Splitter
from .problem import Problem


def make_folds(problem: Problem, folds: int, seed: int) -> list[Split]:
    """Training and test rows of the folds that the problem's splitter allows."""
    return problem.splitter.make_folds(get_strata(problem), folds, seed)


def subsample_rows(
    problem: Problem, limit: int | None, seed: int, *, even: bool = False
) -> Problem:
    """A sample of at most `limit` rows, in which every class keeps a row.

    The sample is stratified. With `even`, classes get equal counts as far as their sizes allow.
    """
    n = len(problem.y)
    if limit is None or n <= limit:
        return problem
    order = shuffle_by_class(get_strata(problem), np.random.default_rng(seed))
    labels = get_strata(problem)[order]
    counts = np.bincount(labels)
    position = (np.arange(n) - (np.cumsum(counts) - counts)[labels]) / (
        1 if even else counts[labels]
    )
    return problem.select_rows(np.sort(order[np.argsort(position, kind="stable")[:limit]]))


def get_strata(problem: Problem) -> Ints:
    """Classes numbered by first appearance, so their names do not matter; one for regression."""
    return encode_values(problem.y) if problem.n_classes else np.zeros(len(problem.y), np.int64)
