"""The fast correlation-based filter."""

from typing import Any

import numpy as np

from ...core.arrays import Ints
from ..core.base import Selector
from ..core.parameters import check_fraction
from ..core.problem import Problem
from ..core.ties import argsort_descending
from .counting import ENTROPY_TOLERANCE, discretise_problem
from .univariate import compute_symmetric_uncertainty, find_spurious


class FCBF(Selector):
    """Select predominant features with the fast correlation-based filter.

    Features are visited in descending order of their symmetric uncertainty ``SU(x, y)``. A feature
    x is kept unless ``SU(x, s) >= SU(x, y)`` for a selected feature s.

    The method is self-sizing. It suits very wide tables, and does not detect a pure XOR. Each
    selected feature costs at most O(p n) for n rows and p features.

    With dependent rows, if any design effect exceeds 1.5, a candidate must pass the test of `Chi2`
    or a test for trend at a false discovery rate of 5%.

    Parameters
    ----------
    threshold : float, default=0.0
        The value in [0, 1) that ``SU(x, y)`` must exceed. At 0, noise that is unrelated to every
        selected feature is kept: set it above the chance level to remove that noise.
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
    support_ : ndarray of bool of shape (n_features,)
        The mask of the selected features.
    tied_ : ndarray of bool of shape (n_features,)
        The selected features that only the tie rule chose.
    note_ : str
        Any limit that the fit reached, or an empty string.

    References
    ----------
    .. [1] L. Yu and H. Liu, "Feature selection for high-dimensional data: a fast correlation-based
       filter solution", ICML, 2003.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import FCBF
    >>> X, y = load_iris(return_X_y=True)
    >>> FCBF().fit(X, y).get_support(indices=True)
    array([1, 2, 3])
    """

    def __init__(
        self, *, threshold: float = 0.0, bins: int = 5, cv: Any = None, task: str = "auto"
    ) -> None:
        self.threshold = threshold
        self.bins = bins
        self.cv = cv
        self.task = task

    def _choose(self, problem: Problem) -> Ints:
        check_fraction("threshold", self.threshold)
        columns, y = discretise_problem(problem, self.bins)
        entropies = columns.compute_entropies()
        relevance = compute_symmetric_uncertainty(columns, entropies, y)
        relevance[find_spurious(problem, columns, y)] = 0
        queue = argsort_descending(relevance)
        queue = queue[relevance[queue] > self.threshold]
        kept = []
        while len(queue):
            head, queue = queue[0], queue[1:]
            kept.append(head)
            redundancy = compute_symmetric_uncertainty(columns, entropies, columns[head], queue)
            queue = queue[redundancy < relevance[queue] - ENTROPY_TOLERANCE]
        return np.array(kept, np.int64)
