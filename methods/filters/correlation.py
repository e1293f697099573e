"""Filters on correlation: with the target, and between columns."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.base import ScoreBasedSelector, Selector
from ..core.design import Design, format_levels_note
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.size import Size
from ..core.table import Table
from ..core.ties import TOLERANCE, argsort_descending
from .anova import compute_f_scores
from .association import build_outputs, compute_associations, compute_ranks, split_blocks

# Candidates are compared with the kept columns in batches of about this many matrix columns.
BATCH_COLUMNS = 256


class Pearson(ScoreBasedSelector):
    """Rank features by their absolute Pearson correlation with the target.

    The score is ``|cov(x, y)| / (std(x) std(y))``. For classification it is the maximum over the
    one-vs-rest class indicators. With covariates, it is the partial correlation. A missing number
    takes the training mean, a missing level is one more level, and a nominal feature scores as the
    best of its indicators.

    The cost is O(n p K) for n rows, p features and K classes. Interactions and symmetric effects
    are not detected.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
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
    .. [1] K. Pearson, "Note on regression and inheritance in the case of two parents", Proceedings
       of the Royal Society of London 58, 1895.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import Pearson
    >>> X, y = load_iris(return_X_y=True)
    >>> Pearson(k=2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    _covariate_mode = "raw"

    def __init__(
        self, k: Size = "sqrt", *, scoring: Any = None, cv: Any = None, task: str = "auto"
    ) -> None:
        self.k = k
        self.scoring = scoring
        self.cv = cv
        self.task = task

    def _score(self, problem: Problem) -> Floats:
        scores = compute_associations(
            problem.table, *build_outputs(problem), lambda r: np.abs(r).max(axis=1)
        )
        return np.minimum(scores, 1.0)


class Spearman(Pearson):
    """Rank features by their absolute rank correlation with the target.

    The score is that of `Pearson` on ranks, ``|corr(rank(x), rank(y))|``, so it detects monotonic
    effects and is robust to outliers. Equal values get their mean rank, and a missing number gets
    the mean of all ranks. Nominal features and classes are not ranked. With covariates, it is the
    partial correlation of ranks.

    The cost is O(p n log n) for n rows and p features. Interactions and symmetric effects are not
    detected.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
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
    .. [1] C. Spearman, "The proof and measurement of association between two things", American
       Journal of Psychology 15(1), 1904.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import Spearman
    >>> X, y = load_iris(return_X_y=True)
    >>> Spearman(k=2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    def _score(self, problem: Problem) -> Floats:
        y = problem.y if problem.n_classes else compute_ranks(np.array([problem.y]))[0]
        table = _rank_columns(problem.table)
        covariates = None if problem.covariates is None else _rank_columns(problem.covariates)
        return super()._score(replace(problem, table=table, y=y, covariates=covariates))


def _rank_columns(table: Table) -> Table:
    columns = table.values.T.copy()
    for block in split_blocks(np.flatnonzero(~table.nominal), table.shape[0]):
        columns[block] = compute_ranks(columns[block])
    return Table(columns.T, table.levels)


class CorrelationPruning(Selector):
    """Drop each feature that is highly correlated with a selected one.

    Features are visited in descending order of ANOVA F. The correlation of two features with
    standardised columns A and B is the square root of the RV coefficient::

        RV = ||A'B||^2 / (||A'A|| ||B'B||)

    That is ``|r|`` for numeric and two-level features. A nominal feature enters as one block of
    indicators. The method is self-sizing: it removes redundant features and keeps noise. The cost
    is O(n p s) for n rows, p features and s selected features.

    Parameters
    ----------
    threshold : float, default=0.9
        A feature is dropped if its correlation with a selected one exceeds this value in [0, 1].
    max_levels : int or None, default=64
        The number of most frequent levels of a nominal feature that get an indicator, or None for
        all. `note_` reports omitted levels.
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
    .. [1] P. Robert and Y. Escoufier, "A unifying tool for linear multivariate statistical methods:
       the RV-coefficient", Applied Statistics 25(3), 1976.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import CorrelationPruning
    >>> X, y = load_iris(return_X_y=True)
    >>> CorrelationPruning(threshold=0.9).fit(X, y).get_support(indices=True)
    array([0, 1, 2])
    """

    def __init__(
        self, *, threshold: float = 0.9, max_levels: int | None = 64, task: str = "auto"
    ) -> None:
        self.threshold = threshold
        self.max_levels = max_levels
        self.task = task

    def _choose(self, problem: Problem) -> Ints:
        if not (isinstance(self.threshold, Real) and 0 <= self.threshold <= 1):
            raise ValueError(f"threshold must be from 0 to 1, not {self.threshold!r}.")
        check_count("max_levels", self.max_levels, optional=True)
        order = argsort_descending(compute_f_scores(problem))
        table = problem.table.select_columns(order)
        design = Design.fit(table, self.max_levels)
        self._add_note(format_levels_note(table, self.max_levels))
        limit = self.threshold**2 * (1 + TOLERANCE)
        return order[_prune_correlated(design.transform(table).T, np.bincount(design.owner), limit)]


def _prune_correlated(columns: Floats, widths: Ints, limit: float) -> Ints:
    """The features whose RV with each earlier survivor is at most `limit`. Overwrites `columns`."""
    ends = np.cumsum(widths)
    starts = ends - widths
    kept, norms, filled = np.empty(0, np.int64), np.empty(len(widths)), 0
    for batch in np.split(
        np.arange(len(widths)), np.flatnonzero(np.diff(starts // BATCH_COLUMNS)) + 1
    ):
        block = columns[starts[batch[0]] : ends[batch[-1]]]
        inner = _sum_squared_products(block, widths[batch], block, widths[batch])
        norms[batch] = np.sqrt(inner.diagonal())
        outer = _sum_squared_products(block, widths[batch], columns[:filled], widths[kept])
        is_kept = np.asarray((outer <= limit * np.outer(norms[batch], norms[kept])).all(axis=1))
        close = np.triu(inner > limit * np.outer(norms[batch], norms[batch]), 1)
        for j in np.flatnonzero(close.any(axis=1)):
            if is_kept[j]:
                is_kept &= ~close[j]
        survivors = block[np.repeat(is_kept, widths[batch])]
        columns[filled : filled + len(survivors)] = survivors
        kept, filled = np.r_[kept, batch[is_kept]], filled + len(survivors)
    return kept


def _sum_squared_products(a: Floats, a_widths: Ints, b: Floats, b_widths: Ints) -> Floats:
    """For each pair of features, the sum of the squared inner products of their columns."""
    squares: Floats = np.square(a @ b.T)
    for axis, widths in enumerate((a_widths, b_widths)):
        if (widths > 1).any():
            squares = np.add.reduceat(squares, np.cumsum(widths) - widths, axis=axis)
    return squares
