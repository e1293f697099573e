"""Ranking by XGBoost's total gain."""

from typing import Any

from ...core.arrays import Floats
from ..core.base import ScoreBasedSelector
from ..core.problem import Problem
from ..core.size import Size
from ..models.boosting import Boosting
from .importance import average_over_copies


class XGBoost(ScoreBasedSelector):
    """Rank columns by their total gain in gradient-boosted trees.

    The score of column j is::

        (loss reduction of the splits on j) / (that of all splits)

    The cost is ``trees * depth * p * n`` for n rows and p columns, times the number of classes
    if there are more than two.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        Number of columns to select: a count, a fraction, the square root of their number, or a size
        chosen by inner cross-validation.
    trees : int, default=50
        Number of boosting rounds.
    depth : int or None, default=4
        Maximum tree depth; None for no limit.
    bins : int, default=64
        Number of quantile bins of a numeric column. Binning is lossless for a column with at most
        this many distinct values.
    learning_rate : float, default=0.3
        Shrinkage of each tree.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Normalised total gain. Identical columns get the mean of their scores.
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

    Notes
    -----
    It finds a few columns that predict well together. Which of several redundant columns ranks
    first is unstable. In a perfectly balanced XOR no single split has any gain, and XGBoost
    makes none.

    XGBoost runs on one thread, and splits a nominal column as one level against the rest.
    Numeric columns are shifted and scaled first, because XGBoost uses single precision. Its
    ``min_child_weight`` is lowered from 1 if the rarest class could otherwise have no leaf.

    References
    ----------
    Chen and Guestrin (2016). XGBoost: a scalable tree boosting system. KDD.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import XGBoost
    >>> X = np.random.default_rng(0).integers(2, size=(300, 5))
    >>> XGBoost(k=2).fit(X, X[:, 1] ^ X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    _covariate_mode = "residualised"

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        trees: int = 50,
        depth: int | None = 4,
        bins: int = 64,
        learning_rate: float = 0.3,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
    ) -> None:
        self.k = k
        self.trees = trees
        self.depth = depth
        self.bins = bins
        self.learning_rate = learning_rate
        self.scoring = scoring
        self.cv = cv
        self.task = task

    def _score(self, problem: Problem) -> Floats:
        gains = Boosting.from_method(self).train(problem.append_covariates()).compute_gains()
        return average_over_copies(gains[: problem.table.shape[1]], problem.table)
