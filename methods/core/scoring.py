"""The measure that studies report and that inner searches optimise."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats
from ...core.metrics import resolve_metric
from .problem import Problem
from .table import Table


@runtime_checkable
class Model(Protocol):
    """A predictor that does its own encoding, from the training rows alone."""

    def fit_predict(self, train: Problem, test: Table, seed: int) -> Floats:
        """(rows, n_classes) probabilities under the training priors, or (rows, 1) predictions.

        A class with no training row has probability 0.
        """
        ...


def predict_or_use_prior(model: Model, train: Problem, test: Table, seed: int) -> Floats:
    """The model's predictions, or the prior if the features or the target are constant."""
    if not train.table.find_varying().any() or (train.y == train.y[0]).all():
        prior = train.priors if train.n_classes else [train.y.mean()]
        return np.tile(prior, (test.shape[0], 1))
    return model.fit_predict(train, test, seed)


def compute_scores(truth: NDArray[Any], predicted: Floats, priors: Floats | None) -> Floats:
    """Balanced accuracy over the classes in `truth`, or R² (0 if `truth` is constant).

    `predicted` is (..., rows, outputs), and assumes `priors`, which are None for regression.
    """
    metric = resolve_metric(None, "regression" if priors is None else "classification")
    return np.nan_to_num(metric.score(truth, predicted, priors), posinf=np.inf, neginf=-np.inf)


def compute_score(train: Problem, truth: NDArray[Any], predicted: Floats) -> float:
    """`compute_scores` of one prediction by a model of `train`."""
    return float(compute_scores(truth, predicted, train.priors if train.n_classes else None))
