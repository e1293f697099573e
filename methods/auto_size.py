"""`k="auto"`: the smallest size that scores within one standard error of the best, by inner CV.

The ranking is repeated in five inner folds of at most 5,000 rows. Sizes from 1 to 256 are scored by
the mean of a linear model, kNN and a forest of 30 trees.
"""

from collections.abc import Iterator
from copy import copy
from itertools import islice
from numbers import Integral
from typing import Any, Protocol, Self

import numpy as np

from ..core.arrays import Ints
from .core.folds import subsample_rows
from .core.problem import Problem
from .core.scorers import depends_on_priors
from .core.ties import find_best
from .subset_evaluation import SubsetEvaluator

FOLDS = 5
MAX_ROWS = 5000
MAX_SIZE = 256


class SupportsRanking(Protocol):
    """The interface of `Ranker` that sizing uses. The base class calls this module."""

    nested_: bool

    def clone_with(self, **parameters: object) -> Self: ...

    def set_params(self, **parameters: Any) -> Self: ...

    def fit_ranking(self, X: Any) -> Iterator[int]: ...


def choose_size(ranker: SupportsRanking, problem: Problem, seed: int) -> tuple[int, str, str]:
    """Return the size and two notes. Each inner fold is ranked on its own training rows.

    A pooled score has no standard error, so the best size is then taken.
    """
    p = problem.table.shape[1]
    grid = {*range(1, 8), *(base * 2**power for base in (4, 5, 6) for power in range(1, 7))}
    sizes = sorted({min(size, p, MAX_SIZE) for size in grid})
    capped = f"k=auto searched {MAX_ROWS:,} rows" * (len(problem.y) > MAX_ROWS)
    problem = subsample_rows(problem, MAX_ROWS, seed, even=not depends_on_priors(problem))
    cv, fold_count = getattr(ranker, "cv", None), FOLDS
    if isinstance(cv, Integral):
        fold_count = int(cv)
    elif cv is not None:
        # Its indices refer to all rows. Each fold gets its part of them from the splitter.
        ranker = copy(ranker).set_params(cv=None)
    evaluator = SubsetEvaluator(problem, fold_count, seed)
    if not evaluator.splits:
        raise ValueError("k=auto needs more rows of each class for its inner folds. Set a fixed k.")
    by_fold = [
        _select_subsets(ranker, evaluator.select_training_rows(index), sizes)
        for index in range(len(evaluator.splits))
    ]
    scores = np.column_stack([evaluator.score_subsets(s) for s in zip(*by_fold, strict=True)])
    mean = scores.mean(axis=0)
    top = find_best(mean)
    error = scores[:, top].std(ddof=1) / np.sqrt(len(scores)) if len(scores) > 1 else 0.0
    bounded = sizes[top] == MAX_SIZE < p
    note = f"k=auto reached its bound of {MAX_SIZE} features" if bounded else ""
    return sizes[find_best(np.minimum(mean, mean[top] - error))], capped, note


def _select_subsets(ranker: SupportsRanking, train: Problem, sizes: list[int]) -> list[Ints]:
    inner = ranker.clone_with(task=train.task)

    def select_top(size: int) -> Ints:
        ranking = inner.set_params(k=size).fit_ranking(train)
        return np.array(list(islice(ranking, size)))

    order = select_top(sizes[-1])
    return [np.sort(order[:size] if inner.nested_ else select_top(size)) for size in sizes]
