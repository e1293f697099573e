"""The registry of study-level metrics; `core/metrics.py` has those of predictions.

An entry of `STUDY_METRICS` is a column of cells.csv and a metric in MLflow. Its fields decide
whether it is also a column of summary.csv and of the report's tables.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median, stdev
from typing import Literal

import numpy as np

from ...core.metrics import Metric
from ..results import CellResult, Fold
from .fold_means import (
    average_evaluators,
    compute_cell_score,
    compute_curve_metrics,
    compute_mean,
    get_constant_loss,
)
from .seeds import list_repetitions
from .stability import Stability, compute_mean_jaccard, compute_nogueira_index

Unit = Literal["index", "features", "seconds", "score", "gain", "spread"]
Formula = Callable[[CellResult], float | Stability | None]


@dataclass(frozen=True)
class StudyMetric:
    name: str
    label: str
    """The column header."""
    compute: Formula
    """Gives the value of a cell that has folds; None or NaN if it is undefined."""
    unit: Unit = "index"
    """Decides the number format. The last three are in the units of `score`, and summary.csv has
    their mean for each prediction metric apart, as `<name>_<metric>`."""
    detail: int | None = None
    """The `Column.detail` in the report's tables: 0 is always shown. None for no column."""
    legend: str = ""
    """Explains the column below the tables."""
    is_summarized: bool = True
    """Whether summary.csv has its mean over datasets."""
    has_interval: bool = False
    """Whether the value has `low` and `high`, which become `<name>_low` and `<name>_high`."""
    spans_seeds: bool = False
    """Whether `compute` takes the pooled result, not that of each seed, whose mean is taken."""

    @property
    def columns(self) -> list[str]:
        """Its columns in cells.csv."""
        bounds = [f"{self.name}_low", f"{self.name}_high"] if self.has_interval else []
        return [self.name, *bounds]

    @property
    def has_score_units(self) -> bool:
        return self.unit in ("score", "gain", "spread")

    def get_sign(self, metric: Metric) -> int:
        """Return the factor that gives a value the natural sign of the prediction `metric`."""
        return metric.sign if self.unit == "score" else 1


def _average_over_folds(get_value: Callable[[Fold], float | None]) -> Formula:
    """Return the formula for the mean over the folds in which `get_value` is not None."""
    return lambda result: compute_mean([v for v in map(get_value, result.folds) if v is not None])


def _compute_lift(result: CellResult) -> float:
    lift = compute_mean([average_evaluators(fold) - fold.random_score for fold in result.folds])
    scale = get_constant_loss(result) or 1.0
    # No gain is 0, not a rounding error that MLflow's table would cut down to "-1.11...".
    return round(lift / scale, 14) * scale + 0.0


def _compute_score_std(result: CellResult) -> float | None:
    scores = [compute_cell_score(repetition) for repetition in list_repetitions(result)]
    return stdev(scores) if len(scores) > 1 and all(map(math.isfinite, scores)) else None


def _compute_fdp(result: CellResult) -> float | None:
    """Return the mean fraction of irrelevant features in the kept subset; 0 for an empty one."""
    if not (relevant := set(result.dataset.relevant or ())):
        return None
    subsets = [set(fold.features) for fold in result.folds]
    return compute_mean([len(subset - relevant) / max(len(subset), 1) for subset in subsets])


def _compute_curve_area(result: CellResult) -> float:
    """Integrate the curve over log(size) by the trapezoidal rule, and divide by the axis length."""
    curve = compute_curve_metrics(result)
    scores = [compute_mean(by_evaluator.values()) for by_evaluator in curve.values()]
    if len(scores) < 2:
        return compute_mean(scores)
    widths = np.diff(np.log(list(curve)))
    return math.fsum(widths * np.add(scores[:-1], scores[1:])) / (2 * math.fsum(widths))


STUDY_METRICS = {
    metric.name: metric
    for metric in (
        StudyMetric(
            "score_std",
            "Seed SD",
            _compute_score_std,
            unit="spread",
            detail=2,
            legend="the standard deviation of the score over method seeds",
            spans_seeds=True,
        ),
        StudyMetric(
            "lift",
            "Lift",
            _compute_lift,
            unit="gain",
            detail=2,
            legend="the gain over random subsets of the same size",
        ),
        StudyMetric(
            "curve_area",
            "Curve area",
            _compute_curve_area,
            unit="score",
            detail=8,
            legend="the mean of the metric over subset sizes, on a logarithmic axis",
        ),
        StudyMetric(
            "subset_size",
            "Size",
            _average_over_folds(lambda fold: len(fold.features)),
            unit="features",
            detail=1,
        ),
        StudyMetric(
            "stability",
            "Stab.",
            lambda result: compute_nogueira_index(result.draws, result.dataset.n_features),
            detail=2,
            has_interval=True,
        ),
        StudyMetric(
            "adjusted_stability",
            "Adj. stab.",
            lambda result: result.adjusted_stability,
            detail=8,
            legend="stability that counts a swap between near-copies as agreement",
        ),
        StudyMetric(
            "redundancy",
            "Redundancy",
            _average_over_folds(lambda fold: fold.redundancy),
            detail=8,
            legend="the mean absolute association between selected features",
        ),
        StudyMetric("jaccard", "Jaccard", lambda result: compute_mean_jaccard(result.draws)),
        StudyMetric(
            "runtime_s",
            "Time",
            lambda result: median(fold.runtime_s for fold in result.folds),
            unit="seconds",
            detail=2,
            legend="one selection on one thread",
        ),
        StudyMetric("recall", "Recall", _average_over_folds(lambda fold: fold.recall), detail=6),
        StudyMetric(
            "fdp",
            "FDP",
            _compute_fdp,
            detail=6,
            legend="the false discovery proportion: the fraction of the subset that is irrelevant",
        ),
        StudyMetric("precision", "Precision", _average_over_folds(lambda fold: fold.precision)),
        StudyMetric(
            "false_picks",
            "False picks",
            _average_over_folds(lambda fold: fold.false_picks),
            detail=5,
        ),
        StudyMetric(
            "tied_fraction",
            "Tied",
            _average_over_folds(lambda fold: fold.tied_fraction),
            is_summarized=False,
        ),
    )
}
