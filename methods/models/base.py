"""Base class of the models, which can be trained once and applied later."""

from collections.abc import Callable

from sklearn.base import BaseEstimator

from ...core.arrays import Floats
from ..core.problem import Problem
from ..core.table import Table

Predictor = Callable[[Table], Floats]
"""Gives what `Model.fit_predict` does. It can be pickled, and treats each row independently."""


class TrainableModel(BaseEstimator):  # type: ignore[misc]
    def fit_predict(self, train: Problem, test: Table, seed: int) -> Floats:
        return self.fit_predictor(train, seed)(test)

    def fit_predictor(self, train: Problem, seed: int) -> Predictor:
        raise NotImplementedError
