"""Scores of one column at a time, from its contingency table with the target."""

from typing import Any

import numpy as np
from scipy.stats import false_discovery_control

from ...core.arrays import Bools, Floats, Ints
from ..core.base import ScoreBasedSelector
from ..core.dependence import MIN_DESIGN_EFFECT, Dependence
from ..core.design import standardise_columns
from ..core.problem import Problem
from ..core.size import Size
from .counting import (
    Columns,
    Variable,
    compute_mutual_information,
    discretise_problem,
    divide_or_zero,
    round_to_zero,
)
from .significance import compute_negative_log_p

FALSE_DISCOVERY_RATE = 0.05


def compute_symmetric_uncertainty(
    columns: Columns, entropies: Floats, other: Variable, among: Ints | None = None
) -> Floats:
    """2 I(x; other) / (H(x) + H(other)), given H(x) for all columns."""
    total = (entropies if among is None else entropies[among]) + other.compute_entropy()
    return divide_or_zero(2 * round_to_zero(total - columns.compute_entropies(other, among)), total)


def compute_chi_square(
    problem: Problem, columns: Columns, y: Variable
) -> tuple[Floats, Floats, Floats]:
    """Pearson's statistic divided by the design effect, its degrees of freedom, and the effect."""
    effects = np.ones(len(columns))
    if (dependence := Dependence.from_problem(problem)) is not None:
        effects = dependence.estimate_test_effects(problem, columns.codes, y.codes)
    return (
        columns.compute_chi_square(y) / effects,
        (columns.compute_occupancy()[1] - 1) * (y.size - 1),
        effects,
    )


def find_spurious(problem: Problem, columns: Columns, y: Variable) -> Bools:
    """If dependent rows inflate associations with y, the columns that are not significant."""
    if Dependence.from_problem(problem) is None:
        return np.zeros(len(columns), bool)
    statistic, dof, effects = compute_chi_square(problem, columns, y)
    # Few units give a whole table little power, so the bins are also tested for a linear trend.
    codes = standardise_columns(columns.codes.T.astype(np.float64))
    outputs = standardise_columns(
        problem.encode_outputs() if problem.n_classes else y.codes[:, None].astype(float)
    )
    weights = 1 - problem.priors if problem.n_classes else np.ones(1)
    trend = np.square(codes.T @ outputs) @ weights / len(codes) / effects
    trend_dof = np.where(problem.table.nominal, 0, y.size - 1 if problem.n_classes else 1)
    evidence = np.maximum(
        compute_negative_log_p(statistic, dof), compute_negative_log_p(trend, trend_dof)
    )
    adjusted = false_discovery_control(np.minimum(2 * np.exp(-evidence), 1))
    return np.asarray((effects.max() > MIN_DESIGN_EFFECT) & (adjusted > FALSE_DISCOVERY_RATE))


class _BinnedSelector(ScoreBasedSelector):
    def __init__(
        self,
        k: Size = "sqrt",
        *,
        bins: int = 5,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
    ) -> None:
        self.k = k
        self.bins = bins
        self.scoring = scoring
        self.cv = cv
        self.task = task


class MutualInfo(_BinnedSelector):
    """Rank features by mutual information with the target, counted on bins.

    The score is in bits::

        I(x; y) = H(x) + H(y) - H(x, y)

    It favours features with many levels: for an independent feature, its expected value is about
    ``(levels - 1) (classes - 1) / (2 n ln 2)``. The cost is O(p n log n) for n rows and p features.
    Interactions and redundancy are not detected.

    Quantile bins hide a thin tail that holds most of a regression target's variance. If five bins
    retain under 70% of the variance, and the tail is explained by another feature than the one that
    best explains the ranks, the target's levels are instead: each such tail, a smaller extreme of
    the other rows, and the rest. All information-based selectors do this. A log-normal target keeps
    its quantile bins, as does one whose outliers are noise.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
    bins : int, default=5
        The number of quantile bins of a continuous feature or target. A nominal feature, or a
        numeric one with at most `bins` values, keeps its values. Missing is one more level.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.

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

    References
    ----------
    .. [1] C. E. Shannon, "A mathematical theory of communication", Bell System Technical Journal
       27, 1948.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import MutualInfo
    >>> X, y = load_iris(return_X_y=True)
    >>> MutualInfo(k=2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    def _score(self, problem: Problem) -> Floats:
        return compute_mutual_information(problem, self.bins)


class GainRatio(_BinnedSelector):
    """Rank features by mutual information divided by their own entropy.

    The score is ``I(x; y) / H(x)``. It corrects the bias of `MutualInfo` towards features with many
    levels, and favours nearly constant features. The cost is O(p n log n) for n rows and p
    features. Interactions and redundancy are not detected.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
    bins : int, default=5
        The number of quantile bins of a continuous feature or target. A nominal feature, or a
        numeric one with at most `bins` values, keeps its values. Missing is one more level.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.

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

    References
    ----------
    .. [1] J. R. Quinlan, "Induction of decision trees", Machine Learning 1, 1986.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import GainRatio
    >>> X, y = load_iris(return_X_y=True)
    >>> GainRatio(k=2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    def _score(self, problem: Problem) -> Floats:
        columns, y = discretise_problem(problem, self.bins)
        entropies = columns.compute_entropies()
        return divide_or_zero(columns.compute_information(y, entropies), entropies)


class SymmetricUncertainty(_BinnedSelector):
    """Rank features by mutual information, normalised by both entropies.

    The score is ``SU(x, y) = 2 I(x; y) / (H(x) + H(y))``, from 0 to 1. It is a compromise between
    `MutualInfo` and `GainRatio`. The cost is O(p n log n) for n rows and p features. Interactions
    and redundancy are not detected.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
    bins : int, default=5
        The number of quantile bins of a continuous feature or target. A nominal feature, or a
        numeric one with at most `bins` values, keeps its values. Missing is one more level.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.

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

    References
    ----------
    .. [1] M. A. Hall, "Correlation-based Feature Selection for Machine Learning", PhD thesis,
       University of Waikato, 1999.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import SymmetricUncertainty
    >>> X, y = load_iris(return_X_y=True)
    >>> SymmetricUncertainty(k=2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    def _score(self, problem: Problem) -> Floats:
        columns, y = discretise_problem(problem, self.bins)
        return compute_symmetric_uncertainty(columns, columns.compute_entropies(), y)


class Chi2(_BinnedSelector):
    """Rank features by Pearson's chi-square test of independence.

    With the observed counts O and expected counts E of a feature's contingency table, the statistic
    is ``sum((O - E)^2 / E)``, without continuity correction. scikit-learn's ``chi2`` is a different
    statistic. For dependent rows, it is divided by the design effect.

    The score is the negative natural logarithm of the p-value, so features with different numbers
    of levels are comparable if expected counts are not very small. It stays finite where the
    p-value underflows. The cost is O(p n log n) for n rows and p features. Interactions and
    redundancy are not detected.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
    bins : int, default=5
        The number of quantile bins of a continuous feature or target. A nominal feature, or a
        numeric one with at most `bins` values, keeps its values. Missing is one more level.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        Declares dependent rows by its `groups`, or by its series if `span` is above 1. With None or
        any other splitter, only the `groups` of `fit` count. It also gives the inner splits
        of ``k="auto"``.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.

    Attributes
    ----------
    statistic_ : ndarray of shape (n_features,)
        The test statistics.
    dof_ : ndarray of int of shape (n_features,)
        The degrees of freedom.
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

    References
    ----------
    .. [1] K. Pearson, Philosophical Magazine, Series 5, 50(302), 157-175, 1900.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import Chi2
    >>> X, y = load_iris(return_X_y=True)
    >>> Chi2(k=2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        bins: int = 5,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
    ) -> None:
        super().__init__(k, bins=bins, scoring=scoring, cv=cv, task=task)

    def _prepare(self, problem: Problem) -> Problem:
        problem = super()._prepare(problem)
        self.statistic_ = np.zeros(self.n_features_in_)
        self.dof_ = np.zeros(self.n_features_in_, np.int64)
        return problem

    def _score(self, problem: Problem) -> Floats:
        columns, y = discretise_problem(problem, self.bins)
        statistic, dof, _ = compute_chi_square(problem, columns, y)
        self.statistic_[self._active_columns], self.dof_[self._active_columns] = statistic, dof
        return compute_negative_log_p(statistic, dof)
