"""Boruta on SHAP values."""

from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.ties import argsort_descending
from ..models.boosting import Boosting
from ..models.forest import RandomForest
from .boruta import ShadowTest
from .importance import Importance, average_over_copies, build_importance, build_refit_importance
from .shapley import compute_mean_shap

# In 100 trees, each column is a candidate at about five roots.
SCREEN_TRIES = 0.05


class BorutaSHAP(ShadowTest):
    """Keep every column whose SHAP importance significantly exceeds that of shuffled columns.

    It applies the test of `Boruta` to the importance of `SHAP`. A column scores a hit in a round
    if its mean absolute TreeSHAP value exceeds that of every shadow. After t rounds, with
    B ~ Binomial(t, 1/2) and p columns::

        confirmed if P(B >= hits) < alpha / p
        rejected  if P(B <= hits) < alpha / p

    The cost is up to `rounds` fits of `SHAP`.

    Parameters
    ----------
    rounds : int, default=50
        Maximum number of rounds. The loop ends earlier once the remaining rounds could decide no
        column. More than 50 make the decisions more stable, but not easier to reach.
    alpha : float, default=0.05
        Significance level, in (0, 0.5), before division by the number of columns. Raise it to
        confirm more columns, true and false alike.
    trees : int, default=20
        Number of boosting rounds.
    max_trees : int or None, default=60
        With more than two classes, each boosting round grows one tree for each class. Boosting
        then stops at about this total number of trees. None for no limit.
    depth : int or None, default=4
        Maximum tree depth; None for no limit.
    bins : int, default=32
        Number of quantile bins of a numeric column. Binning is lossless for a column with at most
        this many distinct values.
    learning_rate : float, default=0.3
        Shrinkage of each tree.
    explained_rows : int or None, default=384
        Number of training rows whose SHAP values are averaged; None for all.
    max_rows : int or None, default=None
        Size of a seeded row sample, as balanced among the classes as their sizes allow. None for no
        limit; 20,000 in a study.
    max_columns : int or None, default=2000
        A round with more columns, shadows included, is first reduced to those that a shallow
        forest uses. Shadows pass the same screen. None for no limit.
    model : estimator or None, default=None
        An estimator that ``shap.TreeExplainer`` supports. It replaces XGBoost, whose parameters are
        then ignored, and receives standardised numeric columns and indicators of levels.
    cv : Splitter or None, default=None
        Declares how rows depend on each other, which the shadows preserve. No folds are made.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the shadows and the row samples.

    Attributes
    ----------
    confirmed_ : ndarray of bool of shape (n_features,)
        Mask of the confirmed columns, which are the selected ones.
    tentative_ : ndarray of bool of shape (n_features,)
        Mask of the undecided columns.
    rejected_ : ndarray of bool of shape (n_features,)
        Mask of the rejected columns.
    hits_ : ndarray of int of shape (n_features,)
        Number of hits of each column.
    n_rounds_ : int
        Number of rounds that ran.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    note_ : str
        The number of undecided columns and the limits that applied, or an empty string.

    Notes
    -----
    It selects fewer columns than `Boruta`: boosting ignores many redundant columns, and can miss
    a pure XOR. Each round has at least min(p, 20) shadows, and never fewer than 5. The other
    notes on `Boruta` apply.

    References
    ----------
    Kursa and Rudnicki (2010). Feature selection with the Boruta package. Journal of Statistical
    Software, 36(11).

    Lundberg et al. (2020). From local explanations to global understanding with explainable AI for
    trees. Nature Machine Intelligence, 2(1).

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import BorutaSHAP
    >>> X = np.random.default_rng(0).integers(2, size=(300, 5))
    >>> BorutaSHAP().fit(X, X[:, 1] & X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    # Boosting is deterministic, so a chance correlation recurs in every round.
    _min_shadows = 20

    def __init__(
        self,
        *,
        rounds: int = 50,
        alpha: float = 0.05,
        trees: int = 20,
        max_trees: int | None = 60,
        depth: int | None = 4,
        bins: int = 32,
        learning_rate: float = 0.3,
        explained_rows: int | None = 384,
        max_rows: int | None = None,
        max_columns: int | None = 2000,
        model: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.rounds = rounds
        self.alpha = alpha
        self.trees = trees
        self.max_trees = max_trees
        self.depth = depth
        self.bins = bins
        self.learning_rate = learning_rate
        self.explained_rows = explained_rows
        self.max_rows = max_rows
        self.max_columns = max_columns
        self.model = model
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _build_importance(self, problem: Problem) -> Importance:
        check_count("max_columns", self.max_columns, optional=True)
        if self._is_too_wide(2 * problem.table.shape[1]):
            self._add_note(f"a forest screened rounds of over {self.max_columns} columns")
        model = self._build_boosting(problem) if self.model is None else self.model
        return build_refit_importance(partial(self._compute_scores, model), problem)

    def _build_boosting(self, problem: Problem) -> Boosting:
        """With over two classes, each round of boosting grows a tree for every class."""
        check_count("trees", self.trees)
        check_count("max_trees", self.max_trees, optional=True)
        model = Boosting.from_method(self)
        classes = len(np.unique(problem.y)) if problem.n_classes else 0
        if classes > 2 and self.max_trees is not None and self.trees * classes > self.max_trees:
            model.trees = -(-self.max_trees // classes)
            self._add_note(f"{model.trees} trees for each of {classes} classes")
        return model

    def _is_too_wide(self, columns: int) -> bool:
        return self.max_columns is not None and columns > self.max_columns

    def _compute_scores(self, model: Any, problem: Problem, seed: int) -> Floats:
        p = problem.table.shape[1]
        scores, chosen = np.zeros(p), np.arange(p)
        if self._is_too_wide(p):
            screen = RandomForest(depth=self.depth, tries=SCREEN_TRIES, bins=self.bins)
            used = build_importance(screen, problem)(chosen, 0, seed)
            chosen = np.sort(argsort_descending(used)[: np.count_nonzero(used)][: self.max_columns])
        if len(chosen):
            scores[chosen] = compute_mean_shap(
                model, problem.select_columns(chosen), self.explained_rows, seed, direct=True
            )
        return average_over_copies(scores, problem.table)
