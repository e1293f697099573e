"""The study's metric as the `scoring` argument of an adapted method that sets none."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_regressor
from sklearn.linear_model import RidgeClassifierCV, RidgeCV

from ...core.arrays import Floats, Ints
from ...core.metrics import Metric, resolve_metric
from ..core.base import Selector
from ..core.calibration import calibrate_margins
from ..core.cv import DEFAULT_FOLD_COUNT, split_inner
from ..core.fold_scorer import FoldScorer
from ..core.problem import Problem
from ..core.scorers import resolve_scoring
from .introspection import get_parameters


def find_unset_scoring(method: Any) -> dict[str, Any]:
    """Return the path of each `scoring` parameter that is None or required, with its owner."""
    parameters = get_parameters(method)
    owners = {
        path: parameters.get(path.rpartition("__")[0], method)
        for path, value in parameters.items()
        if path.rpartition("__")[2] == "scoring"
        and (value is None or value is inspect.Parameter.empty)
    }
    return {
        path: owner
        for path, owner in owners.items()
        if not isinstance(owner, Selector) or owner.inherits_scoring()
    }


def build_scoring_arguments(
    method: Any, problem: Problem, seed: int, add_note: Callable[[str], None]
) -> dict[str, Any]:
    """Return a scorer for each unset `scoring`. Without a metric, a method keeps its default."""
    metric = resolve_scoring(problem)
    if metric is None and get_parameters(method).get("scoring") is not inspect.Parameter.empty:
        return {}
    metric = metric or resolve_metric(None, problem.task)
    arguments: dict[str, Any] = {}
    for path, owner in find_unset_scoring(method).items():
        if isinstance(owner, Selector):
            arguments[path] = metric
        elif isinstance(owner, RidgeCV | RidgeClassifierCV):
            # They call a scorer with a stand-in estimator and a transformed target.
            add_note(f"{path}: {type(owner).__name__} does not use {metric.name}")
        elif _has_undefined_folds(owner, problem, seed):
            # A scorer sees one fold at a time, and scikit-learn would average its NaN.
            add_note(f"{path}: {metric.name} is undefined in an inner fold, so it is not used")
        else:
            priors = problem.priors if problem.n_classes else None
            arguments[path] = _EstimatorScorer(metric, priors, problem.positive)
    return arguments


def _has_undefined_folds(owner: Any, problem: Problem, seed: int) -> bool:
    cv = get_parameters(owner).get("cv")
    fold_count = cv if isinstance(cv, int) else getattr(cv, "n_splits", DEFAULT_FOLD_COUNT)
    return FoldScorer(problem, split_inner(problem, max(fold_count, 2), seed)).is_pooled


@dataclass(frozen=True, eq=False)
class _EstimatorScorer:
    """A metric as a scikit-learn scorer, for any estimator that was fitted on class indices."""

    metric: Metric
    priors: Floats | None
    positive: int

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        if self.priors is None:
            predicted = np.asarray(estimator.predict(X), np.float64).reshape(-1, 1)
            return float(self.metric.score(np.asarray(y, np.float64).ravel(), predicted))
        truth = np.asarray(y, np.int64).ravel()
        predicted = np.zeros((len(truth), len(self.priors)))
        classes = np.asarray(getattr(estimator, "classes_", range(len(self.priors))), np.int64)
        predicted[:, classes] = _predict_probabilities(estimator, X, truth, classes)
        return float(self.metric.score(truth, predicted, self.priors, self.positive))


def _predict_probabilities(estimator: Any, X: Any, truth: Ints, classes: Ints) -> Any:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(X)
    if isinstance(estimator, BaseEstimator) and is_regressor(estimator):
        margins = np.ravel(estimator.predict(X))
    elif hasattr(estimator, "decision_function"):
        margins = estimator.decision_function(X)
    else:
        return np.asarray(estimator.predict(X))[:, None] == classes
    margins = np.c_[-margins, margins] if np.ndim(margins) == 1 else np.asarray(margins)
    indices = np.where(np.isin(truth, classes), np.searchsorted(classes, truth), -1)
    return calibrate_margins(margins.astype(np.float64), indices)
