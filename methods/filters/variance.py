"""The variance of each raw column."""

from numbers import Real
from typing import Any, Self

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.base import ScoreBasedSelector, Selector
from ..core.design import Design
from ..core.problem import Problem
from ..core.size import Size
from ..core.table import Table
from ..core.ties import TOLERANCE


class Variance(ScoreBasedSelector):
    """Rank features by variance, without using the target.

    The score is ``mean((x - mean(x))^2)`` over the non-missing values, as in scikit-learn's
    ``VarianceThreshold``. A nominal feature scores the maximum of ``q (1 - q)`` over its level
    frequencies q. Scores are comparable only if the features have one unit. The cost is O(n p) for
    n rows and p features.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
    threshold : float, default=None
        If set, keep every feature whose variance exceeds it. The method is then self-sizing: `k` is
        ignored, and `order_` and `k_` are not set.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        The score of each feature. Higher is better, and a constant feature has 0.
    order_ : ndarray of int
        Feature indices, best first.
    k_ : int
        The count that `k` resolved to.
    support_ : ndarray of bool of shape (n_features,)
        The mask of the selected features.
    tied_ : ndarray of bool of shape (n_features,)
        The selected features that only the tie rule chose.
    note_ : str
        Any limit that the fit reached, or an empty string.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import Variance
    >>> X, y = load_iris(return_X_y=True)
    >>> Variance(threshold=0.6).fit(X).get_support(indices=True)
    array([0, 2])
    """

    supervised = False

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        threshold: float | None = None,
        scoring: Any = None,
        cv: Any = None,
    ) -> None:
        self.k = k
        self.threshold = threshold
        self.scoring = scoring
        self.cv = cv

    @property
    def kind(self) -> str:
        """Whether the method is "ranking", and keeps `k` features, or "self-sizing".

        Examples
        --------
        >>> from fsbench.methods import Variance
        >>> Variance(threshold=0.1).kind
        'self-sizing'
        """
        return "ranking" if self.threshold is None else "self-sizing"

    def fit(self, X: Any, y: Any = None, groups: Any = None, covariates: Any = None) -> Self:
        """Select the first `k` features by variance, or those above `threshold`.

        Parameters
        ----------
        X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features)
            The candidate features. Text and categorical columns are nominal, and NaN is missing.
        y : array-like of shape (n_samples,), default=None
            The target. An unsupervised method needs it only for ``k="auto"``.
        groups : array-like of shape (n_samples,), default=None
            Rows with one value are one unit in inner folds, permutations and tests.
        covariates : array-like or DataFrame, default=None
            Columns to condition on. They are never selected and do not count in `k`. A method that
            cannot condition on them reports that in `note_`.

        Returns
        -------
        self
            The fitted selector.

        Examples
        --------
        >>> from fsbench.methods import Variance
        >>> Variance(k=1).fit([[0, 0], [1, 4]]).order_
        array([1, 0])
        """
        if self.threshold is None:
            return super().fit(X, y, groups, covariates)
        if not (isinstance(self.threshold, Real) and self.threshold >= 0):
            raise ValueError(f"threshold must be a number >= 0, not {self.threshold!r}.")
        return Selector.fit(self, X, y, groups, covariates)

    def _choose(self, problem: Problem) -> Ints:
        least = np.sqrt(self.threshold or 0.0) * (1 + TOLERANCE)
        return np.flatnonzero(self._compute_deviations(problem.table) > least)

    def _rank(self, problem: Problem) -> Ints:
        return self._rank_by_scores(self._compute_deviations(problem.table), problem.table)

    def _compute_deviations(self, table: Table) -> Floats:
        """Standard deviations, which keep their order where variances overflow or vanish."""
        n, numeric = table.shape[0], np.flatnonzero(~table.nominal)
        numbers = table.select_columns(numeric) if table.nominal.any() else table
        unit, _, scale = Design.fit(numbers).moments.T
        present = n - np.isnan(numbers.values).sum(axis=0)
        varies = scale > 0
        deviations = np.zeros(table.shape[1])
        deviations[numeric[varies]] = np.sqrt(n / present[varies]) / scale[varies] / unit[varies]
        if table.nominal.any():
            counts, starts = table.count_levels()
            spreads = np.maximum.reduceat(counts * (n - counts), starts)
            deviations[table.nominal] = np.sqrt(spreads) / n
        with np.errstate(over="ignore"):
            self.scores_ = self._expand_to_input(np.nan_to_num(np.square(deviations)))
        return deviations
