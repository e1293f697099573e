"""A 95% interval for the score that the final model has on new units."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from ...core.arrays import Ints
from ...core.metrics import METRICS, Metric
from ...methods.core.problem import Problem
from ..execute.evaluation import Evaluation
from ..execute.pooling import pool_predictions, select_prediction_rows
from .search import compute_fold_scores

_BOOTSTRAP_SAMPLES = 200
_TRAINING_INFLATION = 1.6
"""The bootstrap holds the fitted models fixed, while the final model is another one.

`python -m benchmarks.intervals` measures the coverage that this factor gives.
"""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Repeat(NamedTuple):
    """The outer folds of one repeat, for the chosen models and for the covariates alone."""

    rows: Ints
    """The test rows of all folds, concatenated."""
    selected: Sequence[Evaluation]
    baseline: Sequence[Evaluation]


def estimate_score(
    repeats: Sequence[Repeat], problem: Problem, metric: Metric
) -> tuple[Estimate, Estimate]:
    """Return the score, and its gain over the covariates alone."""
    folds = np.array(
        [[compute_fold_scores(part, metric) for part in (r.selected, r.baseline)] for r in repeats]
    )
    samples = np.array([_bootstrap_scores(repeat, problem, metric) for repeat in repeats])
    units = problem.splitter.take_rows(repeats[0].rows).get_units(len(repeats[0].rows))
    unit_count, has_clusters = len(np.unique(units)), problem.splitter.has_dependent_rows
    has_clusters |= problem.splitter.kind == "cohort"
    score, gain = (
        _combine_errors(weights @ folds, weights @ samples, unit_count, has_clusters)
        for weights in (np.array([1, 0]), np.array([1, -1]))
    )
    if metric.name in METRICS:
        # Without any error among the test rows the bootstrap has no spread: the rule of three.
        margin = 3 / unit_count if metric.task == "classification" else 0
        best = float(metric.greater_is_better)
        score = Estimate(score.value, min(score.low, best - margin), min(score.high, best))
    return score, gain


def _bootstrap_scores(repeat: Repeat, problem: Problem, metric: Metric) -> list[list[float]]:
    """Resample whole units of the pooled predictions, without stratification."""
    splitter, rng = problem.splitter.take_rows(repeat.rows), np.random.default_rng(0)
    pooled = [pool_predictions(folds) for folds in (repeat.selected, repeat.baseline)]
    strata, scores = np.zeros(len(repeat.rows), np.int64), []
    for _ in range(_BOOTSTRAP_SAMPLES):
        rows = splitter.sample_bootstrap(strata, rng)
        scores.append([float(metric.compute(select_prediction_rows(p, rows))) for p in pooled])
    return [[metric.sign * value for value in column] for column in zip(*scores, strict=True)]


def _combine_errors(
    folds: np.ndarray, samples: np.ndarray, unit_count: int, has_clusters: bool
) -> Estimate:
    """`folds` and `samples` have a row for each repeat."""
    value, fold_count = float(folds.mean()), folds.shape[1]
    finite = np.ma.masked_invalid(samples)
    error = math.sqrt(float(np.ma.filled(finite.var(axis=1, ddof=1).mean(), math.inf)))
    half_width = stdtrit(max(unit_count - 1, 1), 0.975) * error
    if fold_count > 1:
        half_width *= _TRAINING_INFLATION
    if fold_count > 1 and has_clusters:
        # Cohorts and periods differ by more than their rows show.
        fold_error = math.sqrt(folds.var(axis=1, ddof=1).mean() / fold_count)
        half_width = max(half_width, stdtrit(fold_count - 1, 0.975) * fold_error)
    return Estimate(value, value - float(half_width), value + float(half_width))
