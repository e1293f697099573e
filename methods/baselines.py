"""The baselines that every other method is compared with."""

from typing import Any

import numpy as np

from ..core.arrays import Ints
from .core.base import Ranker, Selector
from .core.problem import Problem
from .core.size import Size


class AllFeatures(Selector):
    """Keep every column: the baseline that shows whether selection helps at all.

    The selected subset is S = {0, ..., p - 1}, constant columns included. A report shows this
    baseline but does not rank it.

    Attributes
    ----------
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    note_ : str
        The limits that applied during the fit, or an empty string.

    Examples
    --------
    >>> from fsbench.methods import AllFeatures
    >>> AllFeatures().fit([[0, 1, 5], [1, 0, 5]]).get_support().tolist()
    [True, True, True]
    """

    supervised = False
    _hides_constants = False
    _covariate_mode = "raw"

    def _choose(self, problem: Problem) -> Ints:
        return np.arange(problem.table.shape[1])


class RandomOrder(Ranker):
    """Rank the columns in a seeded random order: the chance-level baseline.

    The ranking is a uniform permutation of the p columns, so each is selected with probability
    k / p. A study uses a new seed for each resample, so stability and lift are about 0.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        Number of columns to select: a count, a fraction, the square root of their number, or a size
        chosen by inner cross-validation.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    random_state : int or None, default=0
        Seed of the permutation.

    Attributes
    ----------
    order_ : ndarray of int
        Column indices, best first.
    k_ : int
        Number of columns selected.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    tied_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns that only tie-breaking chose.
    note_ : str
        The limits that applied during the fit, or an empty string.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import RandomOrder
    >>> RandomOrder(k=2).fit_transform(np.eye(5)).shape
    (5, 2)
    """

    supervised = False
    _hides_constants = False
    _covariate_mode = "raw"

    def __init__(
        self, k: Size = "sqrt", *, scoring: Any = None, cv: Any = None, random_state: int | None = 0
    ) -> None:
        self.k = k
        self.scoring = scoring
        self.cv = cv
        self.random_state = random_state

    def _rank(self, problem: Problem) -> Ints:
        return np.random.default_rng(self._get_seed()).permutation(problem.table.shape[1])
