"""The registry of prediction metrics, for evaluation, inner CV, tracking, reports and the gate."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats
from .predictions import Predictions

Formula = Callable[[Predictions], Any]
PredictionKind = Literal["label", "probability", "value"]

DEFAULT_METRICS = {"classification": "balanced_accuracy", "regression": "r2"}
SMOOTHING_MASS = 0.002
"""Log loss raises each probability to at least this divided by the number of classes."""


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    """The column header."""
    prediction: PredictionKind
    formula: Formula
    """Gives one value for each prediction of a batch, with the metric's natural sign."""
    greater_is_better: bool = True
    chance: float | None = None
    """The value without any signal in a binary or regression task, unless the data decide it."""
    has_units: bool = False
    """Whether it must be divided by the constant predictor's loss to compare datasets."""
    needs_variation: bool = False
    """Whether it is undefined for test rows with a single class or value."""

    @property
    def task(self) -> str:
        return "regression" if self.prediction == "value" else "classification"

    @property
    def sign(self) -> int:
        """The factor that turns a value into a score, for which higher is better."""
        return 1 if self.greater_is_better else -1

    def compute(self, predictions: Predictions) -> Floats:
        """Return the value of each prediction of the batch; NaN if it is undefined."""
        if self.needs_variation and predictions.is_constant:
            return np.full(predictions.predicted.shape[:-2], np.nan)
        return np.asarray(self.formula(predictions), np.float64)

    def score(
        self,
        truth: NDArray[Any],
        predicted: Floats,
        priors: Floats | None = None,
        positive: int = 1,
    ) -> Floats:
        """Return `compute` for these fields of `Predictions`, negated if it is a loss."""
        return self.sign * self.compute(Predictions(truth, predicted, priors, positive))


def _compute_accuracy(p: Predictions) -> Any:
    return p.label_counts[0].sum(axis=-1) / len(p.truth)


def _compute_balanced_accuracy(p: Predictions) -> Any:
    if p.class_weights is not None:
        # An exact sum, so that the order of the classes cannot break a tie between methods.
        return round(1 - math.fsum(p.class_weights * p.class_errors), 15)
    return 1 - p.class_errors.sum(axis=-1) / np.count_nonzero(p.class_sizes)


def _compute_roc_auc(p: Predictions) -> Any:
    return p.curve_areas[0].mean(axis=-1)


def _compute_average_precision(p: Predictions) -> Any:
    areas = p.curve_areas[1]
    return areas[..., p.positive] if p.is_binary else areas.mean(axis=-1)


def _compute_f1(p: Predictions) -> Any:
    correct, total = p.label_counts
    sizes = total + p.class_sizes
    by_class = 2 * correct / np.maximum(sizes, 1)
    if p.is_binary:
        return by_class[..., p.positive]
    return by_class.sum(axis=-1) / (sizes > 0).sum(axis=-1)


def _compute_mcc(p: Predictions) -> Any:
    (correct, total), sizes, count = p.label_counts, p.class_sizes, len(p.truth)
    covariance = correct.sum(axis=-1) * count - total @ sizes
    variances = (count**2 - np.square(total).sum(axis=-1)) * (count**2 - sizes @ sizes)
    return covariance / np.sqrt(np.maximum(variances, 1))  # 0 for a constant prediction.


def _compute_log_loss(p: Predictions) -> Any:
    smoothed = np.maximum(p.predicted, SMOOTHING_MASS / p.predicted.shape[-1])
    of_truth = smoothed[..., np.arange(len(p.truth)), p.truth] / smoothed.sum(axis=-1)
    return -np.log(of_truth).mean(axis=-1)


def _compute_brier_score(p: Predictions) -> Any:
    errors = p.predicted - (p.truth[:, None] == np.arange(p.predicted.shape[-1]))
    return np.square(errors).sum(axis=(-2, -1)) / len(p.truth) / (2 if p.is_binary else 1)


def _compute_r2(p: Predictions) -> Any:
    spread = np.ptp(p.truth)  # Squares of unscaled values could overflow.
    total = (p.truth - p.truth.mean()) / spread
    return 1 - np.square(p.residuals / spread).sum(axis=-1) / (total @ total)


def _compute_rmse(p: Predictions) -> Any:
    if p.residuals.ndim > 1:
        return np.hypot.reduce(p.residuals, axis=-1, initial=0) / math.sqrt(len(p.truth))
    return math.hypot(*p.residuals.tolist()) / math.sqrt(len(p.truth))


def _compute_mae(p: Predictions) -> Any:
    return np.abs(p.residuals).mean(axis=-1)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "Acc.", "label", _compute_accuracy),
        Metric("balanced_accuracy", "Bal. acc.", "label", _compute_balanced_accuracy, chance=0.5),
        Metric(
            "roc_auc", "ROC AUC", "probability", _compute_roc_auc, chance=0.5, needs_variation=True
        ),
        Metric(
            "average_precision",
            "Avg. prec.",
            "probability",
            _compute_average_precision,
            needs_variation=True,
        ),
        Metric("f1", "F1", "label", _compute_f1, needs_variation=True),
        Metric("mcc", "MCC", "label", _compute_mcc, chance=0, needs_variation=True),
        Metric("log_loss", "Log loss", "probability", _compute_log_loss, greater_is_better=False),
        Metric("brier", "Brier", "probability", _compute_brier_score, greater_is_better=False),
        Metric("r2", "R²", "value", _compute_r2, chance=0, needs_variation=True),
        Metric("rmse", "RMSE", "value", _compute_rmse, greater_is_better=False, has_units=True),
        Metric("mae", "MAE", "value", _compute_mae, greater_is_better=False, has_units=True),
    )
}


def list_metrics(task: str) -> list[Metric]:
    """Return the built-in metrics that apply to `task`."""
    return [metric for metric in METRICS.values() if metric.task == task]


def resolve_metric(scoring: str | Metric | Sequence[str | Metric] | None, task: str) -> Metric:
    """Return the metric for `task`: `scoring`, its entry for that task, or the default."""
    if isinstance(scoring, Metric | str) and scoring != "auto":
        if (metric := _get_metric(scoring)).task != task:
            raise ValueError(f"The metric {metric.name} is for {metric.task}, not for {task}.")
        return metric
    listed = [] if scoring is None or isinstance(scoring, Metric | str) else scoring
    matches = [metric for metric in map(_get_metric, listed) if metric.task == task]
    if len(matches) > 1:
        names = " and ".join(metric.name for metric in matches)
        raise ValueError(f"The metrics {names} are both for {task}. Give one for each task.")
    return matches[0] if matches else METRICS[DEFAULT_METRICS[task]]


def _get_metric(name: str | Metric) -> Metric:
    if isinstance(name, str) and name not in METRICS:
        raise ValueError(f"Unknown metric {name!r}. Choose from {', '.join(METRICS)}.")
    return METRICS[name] if isinstance(name, str) else name
