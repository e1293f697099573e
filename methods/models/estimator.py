"""Any scikit-learn estimator as a `Model`.

For balanced accuracy, a classifier's classes are balanced by the first of these that it supports:
dividing `predict_proba` by the priors, `class_weight`, `sample_weight`, or repeating the rows of
the smaller classes. Without `predict_proba`, ROC AUC uses the softmax of `decision_function`, or
the predicted labels.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from ...core.arrays import Floats, Ints
from ..core.base import NotApplicable
from ..core.design import MAX_LEVELS, Design
from ..core.folds import subsample_rows
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.scoring import Model
from ..core.table import Table
from .base import Predictor, TrainableModel


class ByTask(TrainableModel):
    """A scikit-learn classifier or regressor, whichever the task needs, on standardised columns.

    A nominal column becomes indicators of its `max_levels` commonest levels.
    """

    def __init__(
        self,
        classifier: Any = None,
        regressor: Any = None,
        *,
        max_rows: int | None = None,
        max_levels: int | None = MAX_LEVELS,
    ) -> None:
        self.classifier = classifier
        self.regressor = regressor
        self.max_rows = max_rows
        self.max_levels = max_levels

    def fit_predictor(self, train: Problem, seed: int) -> Predictor:
        check_count("max_rows", self.max_rows, 2, optional=True)
        check_count("max_levels", self.max_levels, optional=True)
        estimator = self.clone_for_task(train, seed)
        sample = subsample_rows(train, self.max_rows, seed)
        design = Design.fit(sample.table, self.max_levels)
        X = design.transform(sample.table)
        if not train.n_classes:
            return partial(_predict_values, design, estimator.fit(X, sample.y))
        # Some libraries require consecutive labels, and a class may have no training row.
        classes, y = np.unique(sample.y, return_inverse=True)
        divisors = _fit_balanced(estimator, X, y)
        return partial(_predict_probabilities, design, estimator, divisors, classes, train.priors)

    def clone_for_task(self, problem: Problem, seed: int) -> Any:
        """Clone the estimator for the task of `problem`, with `seed` as each unset random_state."""
        estimator = self.classifier if problem.n_classes else self.regressor
        if estimator is None:
            other = type(self.regressor if problem.n_classes else self.classifier).__name__
            raise NotApplicable(f"{other} does not do {problem.task}.")
        estimator = clone(estimator, safe=False)
        unset = [
            name
            for name, value in _find_parameters(estimator, "random_state").items()
            if value is None
        ]
        return estimator.set_params(**dict.fromkeys(unset, seed % 2**31)) if unset else estimator


def as_model(model: Any) -> Model:
    """Return `model` if it is a `Model`, or else wrap the scikit-learn estimator as one."""
    # Pipelines and clusterers have a fit_predict of their own, with other arguments.
    is_model = (
        isinstance(model, Model) and not isinstance(model, type) and not hasattr(model, "fit")
    )
    return model if is_model else wrap_estimator(model)


def wrap_estimator(estimator: Any) -> ByTask:
    if isinstance(estimator, ByTask):
        return estimator
    if isinstance(estimator, type) or not all(hasattr(estimator, m) for m in ("fit", "predict")):
        raise ValueError(
            f"{estimator!r} is not a model. Pass an estimator instance with fit and predict, "
            "such as LogisticRegression()."
        )
    tagged = hasattr(estimator, "__sklearn_tags__")
    kind = estimator.__sklearn_tags__().estimator_type if tagged else None
    return ByTask(
        None if kind == "regressor" else estimator, None if kind == "classifier" else estimator
    )


def _find_parameters(estimator: Any, name: str) -> dict[str, Any]:
    """Return the parameters called `name`, including those of nested estimators."""
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return {key: value for key, value in params.items() if key.split("__")[-1] == name}


def _predict_values(design: Design, estimator: Any, test: Table) -> Floats:
    return np.asarray(estimator.predict(design.transform(test)), float).reshape(-1, 1)


def _predict_probabilities(
    design: Design, estimator: Any, divisors: Floats, classes: Ints, priors: Floats, test: Table
) -> Floats:
    weights = np.zeros((test.shape[0], len(priors)))
    odds = _predict_odds(estimator, design.transform(test), len(classes)) / divisors
    weights[:, classes] = odds * priors[classes]
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _fit_balanced(estimator: Any, X_train: Floats, y: Ints) -> Floats:
    """Fit `estimator`, and return the divisors that give its odds uniform priors."""
    priors = np.bincount(y) / len(y)
    weighting = _find_parameters(estimator, "class_weight")
    if hasattr(estimator, "predict_proba"):
        estimator.fit(X_train, y)
        balanced = any(str(value).startswith("balanced") for value in weighting.values())
        return np.ones(len(priors)) if balanced else priors
    # Labels cannot be corrected for the priors afterwards, so the fit itself is balanced.
    if weighting:
        estimator.set_params(**dict.fromkeys(weighting, "balanced")).fit(X_train, y)
    elif has_fit_parameter(estimator, "sample_weight"):
        estimator.fit(X_train, y, sample_weight=1 / (len(priors) * priors[y]))
    else:
        largest = np.bincount(y).max()
        rows = np.concatenate([np.resize(np.flatnonzero(y == c), largest) for c in np.unique(y)])
        estimator.fit(X_train[rows], y[rows])
    return np.ones(len(priors))


def _predict_odds(estimator: Any, X_test: Floats, class_count: int) -> Floats:
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X_test), float)
    pairwise = "ovo" in _find_parameters(estimator, "decision_function_shape").values()
    if pairwise or not hasattr(estimator, "decision_function"):
        return np.eye(class_count)[np.asarray(estimator.predict(X_test), np.int64)]
    margins = estimator.decision_function(X_test)
    odds: Floats = softmax(np.c_[-margins, margins] if margins.ndim == 1 else margins, axis=1)
    return odds
