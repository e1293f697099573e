"""Logistic regression with an L1 penalty, one class against the rest."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from ...core.arrays import Floats, Ints
from ..core.base import NotApplicable
from ..core.default_metric import bind_default_metric
from ..core.fold_scorer import FoldScorer
from ..core.problem import Problem
from .descent import build_working_set, run_descent
from .inputs import Inputs, expand_to_classes
from .search import PenaltySearch

MAX_STEPS = 100
# A negligible penalty that keeps the log odds finite if the covariates separate the classes.
COVARIATE_C = 100.0


class LogisticL1(PenaltySearch):
    """Keep the columns with a non-zero coefficient in an L1-penalised logistic regression.

    For each class against the rest, with one shared penalty and an unpenalised intercept, it
    minimises::

        mean log loss + penalty * sum_j |b_j|

    A column is kept if any class uses it. The penalty has the best `scoring` on inner folds.

    Parameters
    ----------
    penalties : int, default=6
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
        balanced accuracy.
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        Inner splits. If given, it overrides `folds`.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it. Regression raises `NotApplicable`, which a study
        reports as skipped.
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
    The encoding, the limits and the extension of the search below `smallest` are those of
    `Lasso`. The solver is coordinate descent inside proximal Newton steps.

    References
    ----------
    Friedman, Hastie and Tibshirani (2010). Regularization paths for generalized linear models
    via coordinate descent. Journal of Statistical Software, 33(1).

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import LogisticL1
    >>> X = np.random.default_rng(0).integers(2, size=(300, 5))
    >>> LogisticL1().fit(X, X[:, 1] & X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    def __init__(
        self,
        *,
        penalties: int = 6,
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

    def _prepare(self, problem: Problem) -> Problem:
        problem = super()._prepare(problem)
        if not problem.n_classes:
            raise NotApplicable("logistic_l1 is for classification. For regression, use lasso.")
        return problem

    def _build_inputs(self, problem: Problem) -> Inputs:
        return Inputs.from_problem(problem, self.max_levels)

    def _build_path(self, inputs: Inputs, rows: Ints) -> "LogisticPath":
        return LogisticPath(inputs.columns, inputs.outputs, rows, inputs.basis)

    def _compute_error(self, inputs: Inputs, train: Ints, test: Ints, predicted: Floats) -> float:
        classes, probabilities = inputs.outputs, expit(predicted)
        if len(classes) == 1:
            classes = np.vstack([1 - classes, classes])
            probabilities = np.vstack([1 - probabilities, probabilities])
        y_true, priors = classes[:, test].argmax(axis=0), classes[:, train].mean(axis=1)
        return 1 - float(bind_default_metric(y_true, priors)(probabilities.T))

    def _convert_outputs(
        self, problem: Problem, scorer: FoldScorer, outputs: list[Floats]
    ) -> list[Floats]:
        odds = (expand_to_classes(expit(fold), problem) for fold in outputs)
        return [fold / fold.sum(axis=1, keepdims=True) for fold in odds]


class LogisticPath:
    """Minimises mean log loss + penalty sum |b_j| for each output, by proximal Newton steps.

    `columns` is (m, n) and `outputs` is (outputs, n). Only `rows` are used for training, and each
    `solve` is warm-started. The log odds of a model fitted on `basis`, the (n, rank) covariates,
    are a fixed offset.
    """

    def __init__(
        self, columns: Floats, outputs: Floats, rows: Ints, basis: Floats | None = None
    ) -> None:
        is_whole = np.array_equal(rows, np.arange(columns.shape[1]))
        self.columns = columns if is_whole else columns.take(rows, axis=1)
        self.outputs = outputs.take(rows, axis=1)
        priors = self.outputs.mean(axis=1)
        self.intercepts = logit(priors)
        self.rows, self.offsets, expected = rows, np.zeros(outputs.shape), priors[:, None]
        if basis is not None:
            for c in np.flatnonzero(np.isfinite(self.intercepts)):
                model = LogisticRegression(C=COVARIATE_C, max_iter=1000, tol=1e-8)
                model.fit(basis[rows], self.outputs[c])
                self.offsets[c], self.intercepts[c] = basis @ model.coef_[0], model.intercept_[0]
            expected = expit(self.offsets[:, rows] + self.intercepts[:, None])
        self.gradient = (self.outputs - expected) @ self.columns.T / len(rows)
        self.max_penalty = float(np.abs(self.gradient).max())
        self.coefficients = np.zeros_like(self.gradient)
        self.converged = True

    def solve(self, penalty: float, tolerance: float) -> None:
        self.converged = True
        # A class with none or all of the rows has an infinite intercept and needs no fit.
        for c in np.flatnonzero(np.isfinite(self.intercepts)):
            self.converged &= self._solve_class(int(c), penalty, tolerance)

    def build_predictor(self, columns: Floats, rows: Ints) -> Callable[[], Floats]:
        # Each fold already stores its training rows. Predicting all rows avoids another copy.
        return lambda: (
            (self.coefficients @ columns + self.offsets)[:, rows] + self.intercepts[:, None]
        )

    def _solve_class(self, c: int, penalty: float, tolerance: float) -> bool:
        gradient, coefficients = self.gradient[c], self.coefficients[c]
        for _ in range(MAX_STEPS):
            if _compute_violation(gradient, coefficients, penalty) <= tolerance:
                return True
            working_set = build_working_set(np.abs(gradient), np.flatnonzero(coefficients), penalty)
            coefficients[working_set], self.intercepts[c], residuals = _run_newton_step(
                self.columns[working_set],
                self.outputs[c],
                coefficients[working_set],
                self.intercepts[c],
                self.offsets[c, self.rows],
                penalty,
                tolerance,
            )
            gradient[:] = self.columns @ residuals
        return False


def _compute_violation(gradient: Floats, coefficients: Floats, penalty: float) -> float:
    """Return the largest optimality violation, as a fraction of `penalty`."""
    signs = np.sign(coefficients)
    return float((np.abs(gradient / penalty - signs) - (signs == 0)).max())


def _run_newton_step(
    block: Floats,
    y: Floats,
    weights: Floats,
    intercept: float,
    offsets: Floats,
    penalty: float,
    tolerance: float,
) -> tuple[Floats, float, Floats]:
    """Return the coefficients, intercept and residuals / n after one damped Newton step.

    `block` is overwritten.
    """
    n, signs = len(y), 1 - 2 * y

    def compute_objective(logits: Floats, weights: Floats) -> float:
        loss = np.log1p(np.exp(-np.abs(logits))).sum() + np.maximum(signs * logits, 0).sum()
        return float(loss / n + penalty * np.abs(weights).sum())

    logits = weights @ block + intercept + offsets
    probabilities = expit(logits)
    residuals = (y - probabilities) / n
    curvature = np.maximum(probabilities * (1 - probabilities), 1e-12) / n
    # Centring on the weighted means takes the intercept out of the quadratic model.
    means = block @ curvature / curvature.sum()
    gradient = block @ residuals - means * residuals.sum()
    block -= means[:, None]
    block *= np.sqrt(curvature)
    # Far from the optimum the quadratic model is inaccurate, so a loose tolerance suffices.
    violation = _compute_violation(gradient, weights, penalty)
    inner_tolerance = max(tolerance / 4, 0.03 * min(violation, 1.0))
    target = weights.copy()
    run_descent(block @ block.T, gradient[None], target[None], penalty, 0.0, inner_tolerance)
    step = target - weights
    intercept_step = residuals.sum() / curvature.sum()
    logit_step = step @ block / np.sqrt(curvature) + intercept_step
    shift = intercept_step - step @ means
    step_size, limit = 1.0, compute_objective(logits, weights) * (1 + 1e-12)
    while compute_objective(logits + step_size * logit_step, weights + step_size * step) > limit:
        step_size /= 2
    residuals = (y - expit(logits + step_size * logit_step)) / n
    return weights + step_size * step, intercept + step_size * shift, residuals
