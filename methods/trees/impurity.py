"""Rankings by mean decrease in impurity."""

from typing import Any

import numpy as np

from ...core.arrays import Floats
from ..core.base import ScoreBasedSelector
from ..core.problem import Problem
from ..core.size import Size
from ..models.forest import RandomForest
from ..models.tree import DecisionTree
from .importance import average_over_copies, build_importance


class Forest(ScoreBasedSelector):
    """Rank columns by their mean decrease in impurity in a random forest.

    Each tree is grown on a bootstrap sample, and minimises Gini impurity or squared error. The
    score of column j is::

        mean over trees of (impurity decrease of the splits on j) / (that of all splits)

    The cost is ``trees * tries * n log n`` for n rows.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        Number of columns to select: a count, a fraction, the square root of their number, or a size
        chosen by inner cross-validation.
    trees : int, default=400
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
        Seed of the bootstrap samples and the candidate columns.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Normalised impurity decrease. Identical columns get the mean of their scores.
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
    It is a fast ranking that detects thresholds and interactions. Impurity favours columns with
    many distinct values, and redundant columns rank side by side.

    A numeric split is a threshold between quantile bins. A nominal split is one level against
    the rest, so levels have no order. Missing values are tried on both sides of a split, and
    alone. A level or missing value that a node never saw follows the rest, or the larger child
    if the node saw only two levels, or no missing value.

    References
    ----------
    Breiman (2001). Random forests. Machine Learning, 45(1).

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import Forest
    >>> X = np.random.default_rng(0).integers(2, size=(300, 5))
    >>> Forest(k=2, trees=50).fit(X, X[:, 1] ^ X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    _covariate_mode = "residualised"

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        trees: int = 400,
        depth: int | None = None,
        tries: Size = "auto",
        bins: int = 255,
        model: Any = None,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.trees = trees
        self.depth = depth
        self.tries = tries
        self.bins = bins
        self.model = model
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _score(self, problem: Problem) -> Floats:
        return _compute_impurity_scores(build_forest(self), problem, self._get_seed())


class CART(ScoreBasedSelector):
    """Rank columns by their decrease in impurity in one unpruned decision tree.

    The tree uses every row, tries every column, and minimises Gini impurity or squared error.
    The score of column j is::

        (impurity decrease of the splits on j) / (that of all splits)

    The cost is ``p n log n`` for n rows and p columns.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        Number of columns to select: a count, a fraction, the square root of their number, or a size
        chosen by inner cross-validation.
    depth : int or None, default=None
        Maximum tree depth; None for no limit.
    bins : int, default=255
        Number of quantile bins of a numeric column. Binning is lossless for a column with at most
        this many distinct values.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed that breaks ties between splits.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Normalised impurity decrease. Identical columns get the mean of their scores.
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
    It gives the columns of one interpretable model, and is the least stable tree method. Unused
    columns tie at 0. Splits are those of `Forest`.

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984). Classification and Regression Trees. Wadsworth.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import CART
    >>> X = np.random.default_rng(0).integers(2, size=(300, 5))
    >>> CART(k=2).fit(X, X[:, 1] ^ X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    _covariate_mode = "residualised"

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        depth: int | None = None,
        bins: int = 255,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.depth = depth
        self.bins = bins
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _score(self, problem: Problem) -> Floats:
        return _compute_impurity_scores(
            DecisionTree(depth=self.depth, bins=self.bins), problem, self._get_seed()
        )


def build_forest(method: Any) -> Any:
    """Return `method.model` if it is set, or else the forest that its parameters describe."""
    if method.model is not None:
        return method.model
    return RandomForest(
        trees=method.trees, depth=method.depth, tries=method.tries, bins=method.bins
    )


def _compute_impurity_scores(model: Any, problem: Problem, seed: int) -> Floats:
    scores = build_importance(model, problem)(np.arange(problem.table.shape[1]), 0, seed)
    return average_over_copies(scores, problem.table)
