"""Correlation-based feature selection."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.base import Selector
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.ties import TOLERANCE, find_best
from .counting import discretise_problem
from .univariate import compute_symmetric_uncertainty, find_spurious

Subset = frozenset[int]


class CFS(Selector):
    """Select the subset that maximises Hall's merit, by forward best-first search.

    With the symmetric uncertainty SU, and sums over the features and the pairs of a subset S::

        merit(S) = sum SU(x, y) / sqrt(|S| + 2 sum SU(x, x'))

    The method is self-sizing. It suits many weak, overlapping features, and does not detect a pure
    XOR. Unlike Hall's, it uses quantile bins and has no final pass for locally predictive features.
    Each expanded feature costs O(p n) for n rows and p features.

    With dependent rows, if any design effect exceeds 1.5, a candidate must pass the test of `Chi2`
    or a test for trend at a false discovery rate of 5%.

    Parameters
    ----------
    patience : int, default=5
        The search stops after this many consecutive expansions without an improvement.
    bins : int, default=5
        The number of quantile bins of a continuous feature or target. A nominal feature, or a
        numeric one with at most `bins` values, keeps its values. Missing is one more level.
    cv : Splitter, default=None
        Declares dependent rows by its `groups`, or by its series if `span` is above 1. With None or
        any other splitter, only the `groups` of `fit` count. No folds are fitted.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.

    Attributes
    ----------
    merit_ : float
        The merit of the selected subset.
    support_ : ndarray of bool of shape (n_features,)
        The mask of the selected features.
    tied_ : ndarray of bool of shape (n_features,)
        The selected features that only the tie rule chose.
    note_ : str
        Any limit that the fit reached, or an empty string.

    References
    ----------
    .. [1] M. A. Hall, "Correlation-based Feature Selection for Machine Learning", PhD thesis,
       University of Waikato, 1999.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import CFS
    >>> X, y = load_iris(return_X_y=True)
    >>> CFS().fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    def __init__(
        self, *, patience: int = 5, bins: int = 5, cv: Any = None, task: str = "auto"
    ) -> None:
        self.patience = patience
        self.bins = bins
        self.cv = cv
        self.task = task

    def _prepare(self, problem: Problem) -> Problem:
        self.merit_ = 0.0
        return super()._prepare(problem)

    def _choose(self, problem: Problem) -> Ints:
        check_count("patience", self.patience, 1)
        columns, y = discretise_problem(problem, self.bins)
        columns = columns.pack()
        entropies = columns.compute_entropies()
        relevance = compute_symmetric_uncertainty(columns, entropies, y)
        relevance[find_spurious(problem, columns, y)] = 0
        redundancy = cache(lambda j: compute_symmetric_uncertainty(columns, entropies, columns[j]))

        def compute_merits(subset: Subset) -> Floats:
            """The merit of the subset with each other column added."""
            members = sorted(subset)
            shared = sum(map(redundancy, members), np.zeros(len(columns)))
            # Summed over the members, `shared` has each pair twice and each member once.
            spread = shared[members].sum() + 1 + 2 * shared
            grown: Floats = (relevance[members].sum() + relevance) / np.sqrt(spread)
            grown[members] = -np.inf
            return grown

        chosen: Subset = frozenset()
        stale = 0
        for merit, subset in _search_best_first(compute_merits):
            stale += 1
            if merit > self.merit_ * (1 + TOLERANCE):
                self.merit_, chosen, stale = merit, subset, 0
            if stale == self.patience:
                break
        return np.array(sorted(chosen), np.int64)


def _search_best_first(
    compute_merits: Callable[[Subset], Floats],
) -> Iterator[tuple[float, Subset]]:
    """After each expansion, the best subset that is still open, which is expanded next."""
    subset: Subset = frozenset()
    expanded: list[Subset] = []
    children: list[Floats] = []
    tops: list[float] = []
    while True:
        expanded.append(subset)
        children.append(compute_merits(subset))
        tops.append(children[-1].max())
        while subset in expanded:
            parent = find_best(np.array(tops))
            merit, column = float(tops[parent]), find_best(children[parent])
            if merit == -np.inf:
                return
            subset = expanded[parent] | {column}
            children[parent][column] = -np.inf
            tops[parent] = children[parent].max()
        yield merit, subset
