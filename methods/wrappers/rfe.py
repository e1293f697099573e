"""Recursive feature elimination."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.base import Ranker, Selector
from ..core.covariates import bind_covariates, get_covariate_indices
from ..core.cv import split_inner
from ..core.design import MAX_LEVELS, format_levels_note
from ..core.fold_scorer import FoldScorer
from ..core.parameters import check_count, check_positive
from ..core.problem import Problem
from ..core.scoring import predict_or_use_prior
from ..core.size import Size
from ..core.ties import find_best
from ..models.estimator import ByTask, wrap_estimator
from ..models.importance import compute_estimator_importance
from .elimination import eliminate_columns, format_coarse_note, rank_by_elimination
from .svm import ShrinkingSVM

Importance = Callable[[Ints], Floats]


class _Recursive(Selector):
    _covariate_mode = "residualised"
    model: Any
    C: float
    balanced: bool
    step: int | float
    max_columns: int | None
    max_levels: int | None

    def _check_parameters(self) -> None:
        check_positive("C", self.C)
        check_count("max_columns", self.max_columns, optional=True)
        check_count("max_levels", self.max_levels, optional=True)
        if isinstance(self.model, str) and self.model != "linear":
            raise ValueError(
                "model must be linear, or a scikit-learn estimator with coef_ or "
                f"feature_importances_, not {self.model!r}."
            )

    def _wrap_model(self) -> ByTask:
        given = wrap_estimator(self.model)
        return ByTask(given.classifier, given.regressor, max_levels=self.max_levels)

    def _build_importance(self, problem: Problem, *, one_at_a_time: bool = False) -> Importance:
        joined = problem.append_covariates()
        if isinstance(self.model, str):
            svm = ShrinkingSVM(joined, self.C, self.balanced, self.max_levels)
            # Screening finds the least important column alone, which could be a covariate.
            is_screened = one_at_a_time and problem.covariates is None
            return bind_covariates(
                svm.compute_screened_importance if is_screened else svm.compute_importance, problem
            )
        model = self._wrap_model()
        return bind_covariates(
            lambda kept: compute_estimator_importance(
                model, joined.select_columns(kept), self._get_seed()
            ),
            problem,
        )


class RFE(_Recursive, Ranker):
    """Rank columns by recursive feature elimination with a linear SVM.

    Each round fits, on standardised columns and for each class against the rest::

        minimise ||w||^2 / 2 + C * sum_i max(0, 1 - y_i w'x_i)^2

    as ``LinearSVC`` does, and drops the column with the smallest sum of squared coefficients.
    Regression uses the squared error. The last column dropped ranks first.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        Number of columns to select: a count, a fraction, the square root of their number, or a size
        chosen by inner cross-validation.
    model : "linear" or estimator, default="linear"
        The linear SVM, or any estimator with ``coef_`` or ``feature_importances_``.
    C : float, default=1.0
        Weight of the SVM's loss relative to its penalty.
    balanced : bool, default=False
        Whether the SVM weights the classes equally.
    step : int or float, default=1
        Number of columns dropped in a round, or a fraction of those that remain.
    max_columns : int or None, default=500
        If there are more rows than this, a round drops a fifth of the columns while more than
        this many remain. None always drops `step`.
    max_levels : int or None, default=64
        Number of most frequent levels of a nominal column, missing included, that get an indicator.
        None for no limit.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of `model`, if it is an estimator without one.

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
    It suits wide data with additive effects, and misses interactions. The indicators of a
    nominal column are dropped together.

    Each fit is exact. The inverse of the smaller of the primal and dual systems is updated, so a
    dropped column, or a row that crosses the margin, costs min(n, p)^2 for each class. The order
    equals that of scikit-learn's ``RFE(LinearSVC(tol=1e-9))``. At the default tolerance,
    scikit-learn's subset can differ on wide data, where one near-tie changes all later steps.

    References
    ----------
    Guyon, Weston, Barnhill and Vapnik (2002). Gene selection for cancer classification using
    support vector machines. Machine Learning, 46.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import RFE
    >>> X = np.random.default_rng(0).normal(size=(100, 6))
    >>> RFE(k=2).fit(X, 2 * X[:, 1] - X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        model: Any = "linear",
        C: float = 1.0,
        balanced: bool = False,
        step: int | float = 1,
        max_columns: int | None = 500,
        max_levels: int | None = MAX_LEVELS,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.model = model
        self.C = C
        self.balanced = balanced
        self.step = step
        self.max_columns = max_columns
        self.max_levels = max_levels
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _rank(self, problem: Problem) -> Ints:
        self._check_parameters()
        n, p = problem.table.shape
        limit = self.max_columns if n > (self.max_columns or n) else None
        self._add_note(
            format_coarse_note(p, limit), format_levels_note(problem.table, self.max_levels)
        )
        importance = self._build_importance(problem, one_at_a_time=self.step == 1 and limit is None)
        order, tied = rank_by_elimination(importance, problem.table, self.k_, self.step, limit)
        self._mark_tied(tied)
        return order


class RFECV(_Recursive):
    """Eliminate columns recursively, down to the size with the best cross-validation score.

    `RFE` runs in each inner fold. With S(f, m) the m columns that remain in fold f::

        size = argmax over m of the mean over f of score(S(f, m))

    The score is `scoring`, and ties go to the smaller size. A final elimination on all rows
    selects that many columns. For any metric but balanced accuracy, the SVM's margins are
    calibrated by Platt scaling.

    Parameters
    ----------
    model : "linear" or estimator, default="linear"
        The linear SVM, or any estimator with ``coef_`` or ``feature_importances_``.
    C : float, default=1.0
        Weight of the SVM's loss relative to its penalty.
    balanced : bool, default=True
        Whether the SVM weights the classes equally.
    step : int or float, default=1
        Number of columns dropped in a round, or a fraction of those that remain.
    folds : int, default=5
        Number of inner folds, unless `cv` is given.
    max_rows : int or None, default=None
        Size of the seeded, class-balanced row sample on which the size is chosen. The final
        elimination uses all rows. None for no limit; 20,000 in a study.
    max_columns : int or None, default=500
        While more columns remain, a round drops a fifth of them. None always drops `step`.
    max_levels : int or None, default=64
        Number of most frequent levels of a nominal column, missing included, that get an indicator.
        None for no limit.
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
    cv_sizes_ : ndarray of shape (n_sizes,)
        Subset sizes that were evaluated, in ascending order.
    cv_scores_ : ndarray of shape (n_sizes,)
        Mean inner score at each size.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    note_ : str
        The limits that applied during the fit, or an empty string.

    Notes
    -----
    It suits wide data with additive effects, and misses interactions.

    References
    ----------
    Guyon, Weston, Barnhill and Vapnik (2002). Gene selection for cancer classification using
    support vector machines. Machine Learning, 46.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import RFECV
    >>> X = np.random.default_rng(0).normal(size=(200, 6))
    >>> RFECV().fit(X, X[:, 1] > X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    _validates = True

    def __init__(
        self,
        *,
        model: Any = "linear",
        C: float = 1.0,
        balanced: bool = True,
        step: int | float = 1,
        folds: int = 5,
        max_rows: int | None = None,
        max_columns: int | None = 500,
        max_levels: int | None = MAX_LEVELS,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.model = model
        self.C = C
        self.balanced = balanced
        self.step = step
        self.folds = folds
        self.max_rows = max_rows
        self.max_columns = max_columns
        self.max_levels = max_levels
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _choose(self, problem: Problem) -> Ints:
        self._check_parameters()
        fold_count = self._get_fold_count()
        check_count("max_rows", self.max_rows, fold_count, optional=True)
        p, sample = problem.table.shape[1], self._limit_rows(problem, self.max_rows)
        self._add_note(
            format_coarse_note(p, self.max_columns),
            format_levels_note(problem.table, self.max_levels),
        )
        self.cv_sizes_, self.cv_scores_ = self._score_sizes(sample, fold_count)
        size = self.cv_sizes_[find_best(self.cv_scores_)]
        order = eliminate_columns(self._build_importance(problem), p, self.step, self.max_columns)
        return order[:size]

    def _score_sizes(self, problem: Problem, fold_count: int) -> tuple[Ints, Floats]:
        splits = split_inner(problem, fold_count, self._get_seed())
        scorer = FoldScorer(problem, splits)
        are_margins = isinstance(self.model, str) and problem.n_classes > 0

        def reduce_fold(index: int, predicted: Floats) -> Floats:
            """The default metric needs no other fold, so its score is kept instead."""
            if not scorer.is_default:
                return predicted
            labels = np.eye(problem.n_classes)[predicted.argmax(axis=1)] if are_margins else None
            return scorer.score_fold(index, predicted if labels is None else labels)

        curves = [
            self._compute_curve(
                problem.select_rows(train), problem.select_rows(test), partial(reduce_fold, index)
            )
            for index, (train, test) in enumerate(splits)
        ]
        sizes = np.array(sorted(curves[0]))
        if scorer.is_default:
            return sizes, np.mean([[curve[size] for size in sizes] for curve in curves], axis=0)
        by_size = ([curve[size] for curve in curves] for size in sizes)
        return sizes, np.array(
            [scorer.score(scorer.calibrate(folds) if are_margins else folds) for folds in by_size]
        )

    def _compute_curve(
        self, train: Problem, test: Problem, reduce: Callable[[Floats], Floats]
    ) -> dict[int, Floats]:
        """Return `reduce` of the test predictions at each size of an elimination on `train`."""
        curve, covariates, candidate_count = {}, get_covariate_indices(train), train.table.shape[1]
        train, test = train.append_covariates(), test.append_covariates()
        if isinstance(self.model, str):
            svm = ShrinkingSVM(train, self.C, self.balanced, self.max_levels)
            encoded = svm.encode(test.table)

            def fit_subset(kept: Ints) -> tuple[Floats, Floats]:
                return svm.compute_importance(kept), svm.predict(encoded)
        else:
            model, compute_weights = self._wrap_model(), self._build_importance(train)

            def fit_subset(kept: Ints) -> tuple[Floats, Floats]:
                X_test = test.table.select_columns(kept)
                weights = compute_weights(kept)
                return weights, predict_or_use_prior(
                    model, train.select_columns(kept), X_test, self._get_seed()
                )

        def compute_importance(kept: Ints) -> Floats:
            weights, predicted = fit_subset(np.concatenate((kept, covariates)))
            curve[len(kept)] = reduce(predicted)
            return weights[: len(kept)]

        order = eliminate_columns(compute_importance, candidate_count, self.step, self.max_columns)
        compute_importance(order[:1])  # Elimination never fits the last column alone.
        return curve
