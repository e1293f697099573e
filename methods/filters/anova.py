"""The univariate F statistic."""

from typing import Any

import numpy as np

from ...core.arrays import Floats
from ..core.base import ScoreBasedSelector
from ..core.problem import Problem
from ..core.size import Size
from .association import build_outputs, compute_associations

# Less unexplained variance than this is rounding. The floor keeps a perfect separator's F finite.
MIN_UNEXPLAINED_VARIANCE = 1e-12


def compute_f_scores(problem: Problem) -> Floats:
    """F = (SSB / (K - 1)) / (SSW / (n - K)), or the regression F. Finite, and 0 if constant."""
    # SSB / SST is the sum over classes of (1 - prior) r², with r the one-vs-rest correlation.
    weights = 1 - problem.priors if problem.n_classes else np.ones(1)
    groups = max(2, int(np.count_nonzero(weights < 1)))
    outputs, basis = build_outputs(problem)
    if basis.size:
        # The partial F: the explained variance is that in the span of the residual outputs.
        vectors, lengths, _ = np.linalg.svd(outputs, full_matrices=False)
        weights = (lengths > 1e-8 * np.sqrt(len(outputs))).astype(np.float64)
        outputs, groups = vectors * np.sqrt(len(outputs)), max(2, int(weights.sum()) + 1)
    explained = compute_associations(
        problem.table, outputs, basis, lambda r: np.square(r) @ weights
    )
    explained = np.minimum(explained, 1 - MIN_UNEXPLAINED_VARIANCE)
    freedom = max(len(problem.y) - groups - basis.shape[1], 1) / (groups - 1)
    return np.asarray(explained / (1 - explained) * freedom)


class ANOVA(ScoreBasedSelector):
    """Rank features by the one-way ANOVA F, or by the regression F.

    With n rows, K classes, the sums of squares SSB between and SSW within classes, and the
    correlation r with a continuous target::

        F = (SSB / (K - 1)) / (SSW / (n - K))    classification
        F = (n - 2) r^2 / (1 - r^2)              regression

    F is finite: a perfect separator is taken to leave 1e-12 of its variance unexplained. With
    covariates, it is the F of an analysis of covariance. A missing number takes the training mean,
    a missing level is one more level, and a nominal feature scores as the best of its indicators.

    The cost is O(n p K) for p features. Interactions and symmetric effects are not detected.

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
    .. [1] R. A. Fisher, "Statistical Methods for Research Workers", 1925.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import ANOVA
    >>> X, y = load_iris(return_X_y=True)
    >>> ANOVA(k=2).fit(X, y).get_support(indices=True)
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
        return compute_f_scores(problem)
