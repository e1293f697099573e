"""One evaluator on one subset: trained on a fold's training rows, scored on its test rows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import Ints
from ...core.metrics import Metric
from ...core.predictions import Predictions
from ...methods.core.problem import Problem
from ...methods.core.scoring import predict_or_use_prior
from ..components import Evaluator
from ..protocol.resample import FoldData, Resample
from .clock import CLOCK

Scores = dict[str, float]
"""By metric, with its natural sign."""
RANDOM_SUBSETS = 3
"""How many random subsets of a selection's size each fold scores for `lift`."""


class FoldPredictions(NamedTuple):
    """The fields of `Predictions` in a form that the cache can store."""

    truth: list[float]
    predicted: list[list[float]]
    priors: list[float]
    positive: int
    class_ranks: list[int]


class Evaluation(NamedTuple):
    scores: Scores
    """The fold's part in the mean over folds. It lacks the metrics that must be pooled."""
    cohort_scores: Scores
    """The metrics of a cohort's test rows alone."""
    predictions: FoldPredictions | None
    """Present if a metric is undefined in some fold of the repeat."""
    is_pooled: bool


@dataclass(frozen=True)
class Evaluate:
    """Holds nothing of the method, so all that choose this subset share the result."""

    resample: Resample
    columns: tuple[int, ...] | tuple[str, int, int]
    """Sorted indices in the dataset, or ("random", which, size) for a random subset."""
    keeps_predictions: bool = False

    def run(self, evaluator: Evaluator, fold_data: FoldData) -> Evaluation:
        CLOCK.on_event("start")
        train, test, seed = self.prepare_inputs(fold_data)
        predicted = predict_or_use_prior(evaluator.model, train, test.table, seed)
        if not np.isfinite(predicted).all():
            raise ValueError("The evaluator predicted NaN or infinity.")
        priors, metrics = (
            train.priors if train.n_classes else None,
            evaluator.list_metrics(train.task),
        )
        own = Predictions(test.y, predicted, priors, train.positive, fold_data.class_ranks)
        weighted = replace(own, class_weights=fold_data.class_weights)
        kept = None
        if self.keeps_predictions or fold_data.is_pooled or fold_data.has_constant_fold:
            kept = FoldPredictions(
                test.y.astype(float).tolist(),
                predicted.tolist(),
                [] if priors is None else priors.tolist(),
                train.positive,
                fold_data.class_ranks.tolist(),
            )
        return Evaluation(
            {} if fold_data.is_pooled else compute_defined_scores(metrics, weighted),
            compute_defined_scores(metrics, own) if fold_data.is_named else {},
            kept,
            fold_data.is_pooled,
        )

    def prepare_inputs(self, fold_data: FoldData) -> tuple[Problem, Problem, int]:
        """Return the training and test data of the subset and the covariates, and the seed."""
        positions = self.find_positions(fold_data)
        train, test = (
            part.select_columns(positions).append_covariates()
            for part in (fold_data.train, fold_data.test)
        )
        return train, test, self.resample.seed_everything(self.resample.seed, 3)

    def find_positions(self, fold_data: FoldData) -> Ints:
        match self.columns:
            case ("random", int(which), int(size)):
                # Drawn among positions, which no reordering of the file changes. They start from
                # far apart in one shuffle, so that they overlap little and their mean is steadier.
                shuffled = self.resample.stream(self.resample.seed, 4).permutation(
                    len(fold_data.columns)
                )
                return np.sort(np.roll(shuffled, -(which * len(shuffled) // RANDOM_SUBSETS))[:size])
        chosen = np.zeros(len(fold_data.columns), bool)
        chosen[np.array(self.columns, np.int64)] = True
        return np.flatnonzero(chosen[fold_data.columns])


def compute_defined_scores(metrics: Iterable[Metric], predictions: Predictions) -> Scores:
    values = {metric.name: float(metric.compute(predictions)) for metric in metrics}
    return {name: value for name, value in values.items() if math.isfinite(value)}
