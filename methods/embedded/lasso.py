"""The lasso (Tibshirani 1996) and the elastic net (Zou and Hastie 2005)."""

from numbers import Real
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.fold_scorer import FoldScorer
from ..core.problem import Problem
from .inputs import Inputs, expand_to_classes
from .search import PenaltySearch
from .squared import SquaredPath


class Lasso(PenaltySearch):
    """Keep the columns with a non-zero lasso coefficient at a cross-validated penalty.

    For n rows, it minimises, with unpenalised intercepts::

        ||Y - X B||^2 / (2 n) + penalty * sum_j ||b_j||

    b_j holds the coefficients of column j for all classes (a group lasso), so a column is kept
    or dropped for all classes at once. The penalty has the best `scoring` on inner folds.

    Parameters
    ----------
    penalties : int, default=20
        Number of penalties, evenly spaced on a log scale from the smallest one that selects no
        column.
    smallest : float, default=0.01
        Last of those penalties, as a fraction of the first.
    folds : int, default=3
        Number of inner folds, unless `cv` is given.
    max_levels : int or None, default=64
        Number of most frequent levels of a nominal column, missing included, that get an indicator.
        None for no limit.
    scoring : str, scorer or None, default=None
        Chooses the penalty: a metric of fsbench, or a scorer of scikit-learn or its name. None is
        the squared error. For classes, the outputs are first calibrated by Platt scaling.
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        Inner splits. If given, it overrides `folds`.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the inner folds.

    Attributes
    ----------
    penalty_ : float
        The selected penalty.
    norms_ : ndarray of shape (n_features,)
        Euclidean norm of each column's coefficients.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    note_ : str
        The limits that applied during the fit, or an empty string.

    Notes
    -----
    It suits additive, roughly linear effects, and misses interactions such as XOR. A penalty
    chosen for prediction admits noise columns: use `StabilitySelection` if false positives are
    costly.

    Numeric columns are standardised, and a missing value takes the training mean. A nominal
    column is kept if any of its indicators is used. Of exact copies, up to scale and sign, only
    the first is a candidate. A continuous target is standardised. Classes become one indicator
    each, or a single indicator if there are two.

    The search continues below `smallest` while each step reduces the inner error by 2%, down to
    1e-8 of the first penalty, so both columns of y = 1000 x0 + x1 are kept. For classification
    it is not extended once the held-out squared errors sum to under 1/4, which classifies every
    row correctly. The first penalty scores as the empty model in every fold, and ties go to the
    larger penalty.

    The solver is coordinate descent on a Gram matrix. With w columns in the working set, the
    matrix costs n w^2, and a sweep w^2 for each output; more sweeps are needed as w approaches
    n. If a sweep costs over 1e7 products, the inner folds use Anderson extrapolation.

    References
    ----------
    Tibshirani (1996). Regression shrinkage and selection via the lasso. Journal of the Royal
    Statistical Society, Series B, 58(1).

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import Lasso
    >>> X = np.random.default_rng(0).normal(size=(100, 6))
    >>> Lasso().fit(X, 2 * X[:, 1] - X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    l1_ratio = 1.0

    def __init__(
        self,
        *,
        penalties: int = 20,
        smallest: float = 0.01,
        folds: int = 3,
        max_levels: int | None = 64,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.penalties = penalties
        self.smallest = smallest
        self.folds = folds
        self.max_levels = max_levels
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _build_inputs(self, problem: Problem) -> Inputs:
        if not (isinstance(self.l1_ratio, Real) and 0 < self.l1_ratio <= 1):
            raise ValueError(f"l1_ratio must be above 0 and at most 1, not {self.l1_ratio!r}.")
        return Inputs.from_problem(
            problem, self.max_levels, copies=self.l1_ratio < 1
        ).residualize_outputs()

    def _build_path(self, inputs: Inputs, rows: Ints) -> SquaredPath:
        # Only folds solve below the best penalty, where fits are dense and converge slowly.
        is_fold = len(rows) < inputs.columns.shape[1]
        return SquaredPath(
            inputs.columns, inputs.outputs, rows, float(self.l1_ratio), accelerated=is_fold
        )

    def _compute_error(self, inputs: Inputs, train: Ints, test: Ints, predicted: Floats) -> float:
        residuals = inputs.outputs.take(test, axis=1) - predicted
        return float(np.vdot(residuals, residuals)) / len(test)

    def _convert_outputs(
        self, problem: Problem, scorer: FoldScorer, outputs: list[Floats]
    ) -> list[Floats]:
        if problem.n_classes:
            return scorer.calibrate(expand_to_classes(fold, problem) for fold in outputs)
        spread = np.ptp(problem.y)  # Squares of unscaled values could overflow.
        return [fold * spread * np.std(problem.y / spread) + problem.y.mean() for fold in outputs]

    def _get_error_floor(self, problem: Problem, folds: int) -> float:
        # Squared errors that sum to under 1/4 classify every held-out row correctly.
        return folds / (4 * len(problem.y)) if problem.n_classes else 0.0


class ElasticNet(Lasso):
    """Keep the columns with a non-zero elastic net coefficient at a cross-validated penalty.

    For n rows, it minimises, with unpenalised intercepts::

        ||Y - X B||^2 / (2 n)
            + penalty * (l1_ratio * sum_j ||b_j|| + (1 - l1_ratio) * ||B||^2 / 2)

    b_j holds the coefficients of column j for all classes. The L2 term keeps correlated columns,
    exact copies included, together.

    Parameters
    ----------
    l1_ratio : float, default=0.5
        Weight of the L1 term, in (0, 1]. 1 is the lasso.
    penalties : int, default=20
        Number of penalties, evenly spaced on a log scale from the smallest one that selects no
        column.
    smallest : float, default=0.01
        Last of those penalties, as a fraction of the first.
    folds : int, default=3
        Number of inner folds, unless `cv` is given.
    max_levels : int or None, default=64
        Number of most frequent levels of a nominal column, missing included, that get an indicator.
        None for no limit.
    scoring : str, scorer or None, default=None
        Chooses the penalty: a metric of fsbench, or a scorer of scikit-learn or its name. None is
        the squared error. For classes, the outputs are first calibrated by Platt scaling.
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        Inner splits. If given, it overrides `folds`.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the inner folds.

    Attributes
    ----------
    penalty_ : float
        The selected penalty.
    norms_ : ndarray of shape (n_features,)
        Euclidean norm of each column's coefficients.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    note_ : str
        The limits that applied during the fit, or an empty string.

    Notes
    -----
    The encoding, the penalty search, the solver and the limits are those of `Lasso`.

    References
    ----------
    Zou and Hastie (2005). Regularization and variable selection via the elastic net. Journal of
    the Royal Statistical Society, Series B, 67(2).

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import ElasticNet
    >>> X = np.random.default_rng(0).normal(size=(100, 6))
    >>> X[:, 5] = X[:, 1]
    >>> ElasticNet().fit(X, 2 * X[:, 1] - X[:, 4]).get_support(indices=True).tolist()
    [1, 4, 5]
    """

    def __init__(
        self,
        *,
        l1_ratio: float = 0.5,
        penalties: int = 20,
        smallest: float = 0.01,
        folds: int = 3,
        max_levels: int | None = 64,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.penalties = penalties
        self.smallest = smallest
        self.folds = folds
        self.max_levels = max_levels
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state
