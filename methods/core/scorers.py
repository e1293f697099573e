"""The `scoring` parameter as a `Metric`: a metric of the registry, or a scikit-learn scorer."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils import Tags

from ...core.arrays import Floats, Ints
from ...core.metrics import METRICS, Metric, resolve_metric
from ...core.predictions import Predictions, predict_labels
from .problem import Problem

_REGRESSION_SCORERS = re.compile(r"explained_variance|d2_absolute.*|neg_.*_(error|deviance)")
_PRIOR_FREE_METRICS = ("balanced_accuracy", "roc_auc")
_MIN_PROBABILITY = 1e-12


def resolve_scoring(problem: Problem) -> Metric | None:
    """Return the metric of `problem.scoring`, or None if it names none for the problem's task.

    A single metric is returned even if it is for the other task.
    """
    scoring = problem.scoring
    if scoring is None or (isinstance(scoring, str) and scoring == "auto"):
        return None
    if not isinstance(scoring, list | tuple):
        return _convert_to_metric(scoring, problem)
    metrics = [_convert_to_metric(entry, problem) for entry in scoring]
    is_listed = any(metric.task == problem.task for metric in metrics)
    return resolve_metric(metrics, problem.task) if is_listed else None


def depends_on_priors(problem: Problem) -> bool:
    """Whether a row sample with other class fractions would change what the metric rewards."""
    metric = resolve_scoring(problem)
    return metric is not None and metric.name not in _PRIOR_FREE_METRICS


def _convert_to_metric(scoring: Any, problem: Problem) -> Metric:
    if isinstance(scoring, Metric):
        return scoring
    if callable(scoring):
        name, is_regression = repr(scoring), not problem.n_classes
    elif isinstance(scoring, str) and scoring in METRICS:
        return METRICS[scoring]
    elif isinstance(scoring, str) and scoring in get_scorer_names():
        name, is_regression = scoring, bool(_REGRESSION_SCORERS.fullmatch(scoring))
    else:
        raise ValueError(
            f"scoring must be one of {', '.join(METRICS)}, a name from "
            f"sklearn.metrics.get_scorer_names(), or a scorer, not {scoring!r}."
        )
    formula = _ScorerFormula(get_scorer(scoring), problem.labels)
    return Metric(name, name, "value" if is_regression else "probability", formula)


@dataclass(frozen=True)
class _ScorerFormula:
    """Calls `scorer(estimator, X, y)` with the user's own labels, which `pos_label` refers to."""

    scorer: Callable[..., Any]
    labels: NDArray[Any] | None

    def __call__(self, p: Predictions) -> Floats:
        truth, outputs, classes = p.truth, p.predicted, None
        if p.priors is not None:
            labels = np.arange(outputs.shape[-1]) if self.labels is None else self.labels
            order = np.argsort(labels)
            truth, outputs, classes = labels[truth], outputs[..., order], labels[order]
        scores, rows = np.empty(outputs.shape[:-2]), np.arange(len(truth))[:, None]
        for index in np.ndindex(scores.shape):
            scores[index] = self.scorer(_StoredPredictor(outputs[index], classes), rows, truth)
        return scores


class _StoredPredictor(BaseEstimator):  # type: ignore[misc]
    """A fitted estimator whose X is a column of indices into the rows of `outputs`."""

    def __init__(self, outputs: Floats, classes: NDArray[Any] | None) -> None:
        self.outputs = outputs
        self.classes = self.classes_ = classes

    def predict(self, X: Ints) -> NDArray[Any]:
        outputs = self.outputs[X[:, 0]]
        return outputs[:, 0] if self.classes is None else self.classes[predict_labels(outputs)]

    def predict_proba(self, X: Ints) -> Floats:
        return self.outputs[X[:, 0]]

    def decision_function(self, X: Ints) -> Floats:
        outputs = self.predict_proba(X)
        if outputs.shape[1] != 2:
            return outputs
        return np.asarray(logit(outputs[:, 1].clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.classes is None else "classifier"
        return tags
