"""Leave one covariate out."""

from typing import Any

import numpy as np

from ...core.arrays import Floats
from ..core.base import ScoreBasedSelector
from ..core.problem import Problem
from ..core.size import Size
from .base import Wrapper


class LOCO(Wrapper, ScoreBasedSelector):
    """Rank columns by the decrease in score when each is left out (leave one covariate out).

    With S the set of all p columns, the score of column x is::

        J(S) - J(S - x)

    J is `scoring`, averaged over inner folds.
    All subsets use the same folds, and scaling is fitted within each fold.
    It evaluates p + 1 subsets.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        Number of columns to select: a count, a fraction, the square root of their number, or a size
        chosen by inner cross-validation.
    model : "knn", "linear" or estimator, default="knn"
        Model that scores a subset. "knn" is the kNN evaluator. "linear" is ``Ridge()`` or
        ``RidgeClassifier(class_weight="balanced")``, with at most 64 levels for each column. A
        scikit-learn estimator is wrapped as an evaluator is.
    neighbours : int, default=5
        Number of neighbours of "knn".
    folds : int, default=5
        Number of inner folds, unless `cv` is given.
    max_rows : int or None, default=None
        Size of a seeded row sample, as balanced among the classes as their sizes allow. None for no
        limit; 5,000 in a study.
    scoring : str, scorer or None, default=None
        The inner metric: a metric of fsbench, or a scorer of scikit-learn or its name. None is
        balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        Inner splits. If given, it overrides `folds`.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the inner folds and the row sample.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Decrease in inner score, rounded to 12 decimals.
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
    It measures what each column adds to all the others. With redundant or very many columns,
    most scores tie at 0. The confidence intervals of Lei et al. are not computed. See `Forward`
    for the cost of each `model`.

    References
    ----------
    Lei, G'Sell, Rinaldo, Tibshirani and Wasserman (2018). Distribution-free predictive inference
    for regression. Journal of the American Statistical Association, 113(523).

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import LOCO
    >>> X = np.random.default_rng(0).integers(2, size=(300, 5))
    >>> LOCO(k=2).fit(X, X[:, 1] ^ X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        model: Any = "knn",
        neighbours: int = 5,
        folds: int = 5,
        max_rows: int | None = None,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.model = model
        self.neighbours = neighbours
        self.folds = folds
        self.max_rows = max_rows
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _score(self, problem: Problem) -> Floats:
        scorer, columns = self._build_scorer(problem), np.arange(problem.table.shape[1])
        # Equal scores summed in another order differ by about 1e-16. The relative tie tolerance
        # cannot tie that with 0, so rounding error would order the irrelevant columns.
        decreases = scorer.score(columns) - scorer.score_removals(columns)
        return (decreases / scorer.unit).round(12) * scorer.unit
