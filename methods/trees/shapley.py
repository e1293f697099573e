"""Ranking by mean absolute TreeSHAP value."""

from typing import Any

import numpy as np
import shap

from ...core.arrays import Floats
from ..core.base import ScoreBasedSelector
from ..core.folds import subsample_rows
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.size import Size
from ..core.table import Table
from ..models.boosting import Boosting
from ..models.importance import fit_estimator
from .importance import average_over_copies


class SHAP(ScoreBasedSelector):
    """Rank columns by their mean absolute TreeSHAP value in gradient-boosted trees.

    With phi(i, j, c) the SHAP value of column j for row i and class c, the score of j is::

        mean over i and c of |phi(i, j, c)|

    The cost is that of `XGBoost`, plus ``explained_rows * leaves * depth^2``.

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
    explained_rows : int or None, default=256
        Number of training rows whose SHAP values are averaged; None for all.
    model : estimator or None, default=None
        An estimator that ``shap.TreeExplainer`` supports. It replaces XGBoost, whose parameters are
        then ignored, and receives standardised numeric columns and indicators of levels.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the explained rows and of `model`.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Mean absolute SHAP value, in units of the prediction (log odds for classification).
        Identical columns get the mean of their scores.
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
    The values explain the fitted model, overfitting included. The model is that of `XGBoost`.

    References
    ----------
    Lundberg et al. (2020). From local explanations to global understanding with explainable AI for
    trees. Nature Machine Intelligence, 2(1).

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import SHAP
    >>> X = np.random.default_rng(0).integers(2, size=(300, 5))
    >>> SHAP(k=2).fit(X, X[:, 1] ^ X[:, 4]).get_support(indices=True).tolist()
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
        explained_rows: int | None = 256,
        model: Any = None,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.trees = trees
        self.depth = depth
        self.bins = bins
        self.learning_rate = learning_rate
        self.explained_rows = explained_rows
        self.model = model
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _score(self, problem: Problem) -> Floats:
        model = Boosting.from_method(self) if self.model is None else self.model
        scores = compute_mean_shap(model, problem, self.explained_rows, self._get_seed())
        return average_over_copies(scores, problem.table)


def compute_mean_shap(
    model: Any, problem: Problem, explained_rows: int | None, seed: int, *, direct: bool = False
) -> Floats:
    """Fit `model`, and return the mean |SHAP value| over `explained_rows` training rows.

    `direct` gets the values from XGBoost. `shap` returns the same values, but first parses every
    tree, which takes longer than growing a small one.
    """
    check_count("explained_rows", explained_rows, optional=True)
    candidates, problem = slice(problem.table.shape[1]), problem.append_covariates()
    sample = subsample_rows(problem, explained_rows, seed).table
    if not isinstance(model, Boosting):
        return _explain_estimator(model, problem, sample, seed)[candidates]
    fitted = model.train(problem)
    rows = fitted.build_dmatrix(sample)
    if direct:
        values = np.moveaxis(fitted.booster.predict(rows, pred_contribs=True)[..., :-1], -1, 1)
    else:
        values = shap.TreeExplainer(fitted.booster).shap_values(rows, check_additivity=False)
    return _average_absolute(values)[candidates] * fitted.unit


def _explain_estimator(model: Any, problem: Problem, sample: Table, seed: int) -> Floats:
    estimator, design = fit_estimator(model, problem, seed)
    try:
        explainer = shap.TreeExplainer(estimator)
    except shap.utils._exceptions.InvalidModelError as error:
        raise ValueError(
            f"TreeSHAP cannot explain {type(estimator).__name__}. Set model to a tree "
            "model, such as RandomForestClassifier(), or use the permutation method."
        ) from error
    values = explainer.shap_values(design.transform(sample), check_additivity=False)
    # A nominal column's value is the sum of its indicators' values, whose signs may cancel.
    return _average_absolute(design.reduce_sum(values.swapaxes(0, 1)).swapaxes(0, 1))


def _average_absolute(values: Floats) -> Floats:
    """Return each column's mean |value|, from (rows, columns) or (rows, columns, classes)."""
    return np.asarray(np.abs(np.atleast_3d(values)).mean(axis=(0, 2), dtype=np.float64))
