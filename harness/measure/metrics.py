"""The metrics of one cell, under their names in cells.csv and MLflow."""

import math
from collections import defaultdict
from collections.abc import Iterable

from ...core.metrics import METRICS
from ..results import CellResult, Fold
from .fold_means import compute_mean
from .registry import STUDY_METRICS
from .seeds import list_repetitions
from .stability import Stability


def list_metric_columns() -> list[str]:
    """Return the numeric columns that cells.csv has whatever finished."""
    relative = [get_relative_name(name) for name, metric in METRICS.items() if metric.has_units]
    study_columns = [name for metric in STUDY_METRICS.values() for name in metric.columns]
    return ["n_rows", "n_features", "score", *METRICS, *relative, *study_columns]


def get_relative_name(name: str) -> str:
    """Return the name of a metric with units once it is divided by the constant predictor's."""
    return f"relative_{name}"


def compute_cell_metrics(result: CellResult) -> dict[str, float]:
    """Return the metrics that are defined for the cell, and each evaluator's, as `score.linear`.

    With several seeds, each is the mean over the seeds under which it is defined.
    """
    metrics: dict[str, float] = {}
    if result.dataset.task:
        metrics |= {"n_rows": result.dataset.n_rows, "n_features": result.dataset.n_features}
    if result.folds:
        metrics |= _average_by_name(map(_measure_repetition, list_repetitions(result)))
        metrics |= _compute_study_metrics(result, spans_seeds=True)
    return {name: float(value) for name, value in metrics.items() if math.isfinite(value)}


def compute_cohort_score(fold: Fold) -> float:
    """The score on the fold's own test rows; NaN if the metric is undefined on them."""
    return fold.cohort_scores.get("score", math.nan)


def _measure_repetition(result: CellResult) -> dict[str, float]:
    means = _average_by_name(
        scores | {f"{name}.{evaluator}": value for name, value in scores.items()}
        for fold in result.folds
        for evaluator, scores in fold.scores.items()
    )
    means |= {
        get_relative_name(name): means[name] / loss
        for name, loss in result.dataset.constant_losses.items()
        if name in means and loss
    }
    return means | _compute_study_metrics(result, spans_seeds=False)


def _average_by_name(records: Iterable[dict[str, float]]) -> dict[str, float]:
    values: dict[str, list[float]] = defaultdict(list)
    for record in records:
        for name, value in record.items():
            if not math.isnan(value):
                values[name].append(value)
    return {name: compute_mean(column) for name, column in values.items()}


def _compute_study_metrics(result: CellResult, spans_seeds: bool) -> dict[str, float]:
    values: dict[str, float] = {}
    for metric in STUDY_METRICS.values():
        value = metric.compute(result) if metric.spans_seeds == spans_seeds else None
        if isinstance(value, Stability):
            values.update(zip(metric.columns, (value.value, value.low, value.high), strict=True))
        elif value is not None:
            values[metric.name] = value
    return values
