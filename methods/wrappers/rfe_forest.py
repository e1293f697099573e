"""Recursive elimination by a random forest's importances."""

from typing import Any

from ...core.arrays import Floats, Ints
from ..core.base import Ranker
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.size import Size
from ..trees.importance import average_over_copies, build_importance
from ..trees.impurity import build_forest
from .elimination import format_coarse_note, rank_by_elimination


class RFEForest(Ranker):
    """Rank columns by recursive elimination with a random forest.

    Each round fits a forest on the remaining columns S, and drops::

        the `step` columns of S with the lowest impurity importance

    until one is left. The last column dropped ranks first. With the defaults, the cost is up to
    19 forests, and about 10 more for each tenfold increase of the columns above 20.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        Number of columns to select: a count, a fraction, the square root of their number, or a size
        chosen by inner cross-validation.
    step : int or float, default=1
        Number of columns dropped in a round, or a fraction of those that remain.
    coarse_above : int or None, default=20
        While more columns remain, a round drops a fifth of them, or as many as reach this
        number. None always drops `step`.
    trees : int, default=200
        Number of trees in a forest.
    depth : int or None, default=None
        Maximum tree depth; None for no limit.
    tries : int, float, "sqrt" or "auto", default="auto"
        Number of candidate columns at each split: a count, a fraction or the square root of their
        number. "auto" is the square root for classification and a third for regression. 1.0 tries
        every column, as scikit-learn's regression forest does.
    bins : int, default=255
        Number of quantile bins of a numeric column. Binning is lossless for a column with at most
        this many distinct values.
    max_rows : int or None, default=None
        Size of a seeded row sample, as balanced among the classes as their sizes allow. None for no
        limit; 20,000 in a study.
    model : estimator or None, default=None
        An estimator with ``feature_importances_`` or ``coef_``. It replaces the forest, whose
        parameters are then ignored, and receives standardised numeric columns and indicators of
        levels.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the forests and the row sample.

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

    Notes
    -----
    It finds a few columns that predict well together. Which of several redundant columns
    survives is unstable; identical columns rank in table order. The trees are those of `Forest`.

    References
    ----------
    Guyon, Weston, Barnhill and Vapnik (2002). Gene selection for cancer classification using
    support vector machines. Machine Learning, 46.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import RFEForest
    >>> X = np.random.default_rng(0).integers(2, size=(300, 5))
    >>> RFEForest(k=2, trees=50).fit(X, X[:, 1] ^ X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    _covariate_mode = "residualised"

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        step: int | float = 1,
        coarse_above: int | None = 20,
        trees: int = 200,
        depth: int | None = None,
        tries: Size = "auto",
        bins: int = 255,
        max_rows: int | None = None,
        model: Any = None,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.step = step
        self.coarse_above = coarse_above
        self.trees = trees
        self.depth = depth
        self.tries = tries
        self.bins = bins
        self.max_rows = max_rows
        self.model = model
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _rank(self, problem: Problem) -> Ints:
        check_count("coarse_above", self.coarse_above, optional=True)
        check_count("max_rows", self.max_rows, 2, optional=True)
        seed, p = self._get_seed(), problem.table.shape[1]
        sample = self._limit_rows(problem, self.max_rows)
        importance = build_importance(build_forest(self), sample)
        self._add_note(format_coarse_note(p, self.coarse_above, "coarse_above"))

        def compute_scores(kept: Ints) -> Floats:
            return average_over_copies(importance(kept, 0, seed), sample.table.select_columns(kept))

        order, tied = rank_by_elimination(
            compute_scores, problem.table, self.k_, self.step, self.coarse_above
        )
        self._mark_tied(tied)
        return order
