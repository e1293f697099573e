"""Gradient-boosted trees from XGBoost."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Bools, Floats, Ints
from ..core.parameters import check_count, check_positive
from ..core.problem import Problem
from ..core.table import Table
from .base import Predictor, TrainableModel

if TYPE_CHECKING:
    # Imported lazily, so that methods can be listed and skipped if XGBoost fails to load.
    import xgboost

MAX_FLOAT32 = float(np.finfo(np.float32).max) / 4


@dataclass(frozen=True)
class Float32Scaler:
    """A monotonic shift and scale that keeps numeric values distinct in single precision."""

    exponent: Ints
    centre: Floats
    nominal: Bools

    @classmethod
    def fit(cls, table: Table) -> Self:
        values, nominal = table.values, table.nominal
        # The median of a few rows is enough to remove an offset, and no outlier can move it.
        medians = _compute_medians(values[:: -(-len(values) // 32)])
        is_unsampled = np.isnan(medians) & ~nominal
        medians[is_unsampled] = _compute_medians(values[:, is_unsampled])
        largest = np.fmax(np.fmax.reduce(values), -np.fmin.reduce(values))
        exponent = np.where(nominal, 0, np.minimum(64 - np.frexp(largest)[1], 1000))
        centre = np.ldexp(np.where(nominal, 0, np.nan_to_num(medians)), exponent)
        return cls(exponent, centre, nominal)

    def transform(self, table: Table) -> NDArray[np.float32]:
        with np.errstate(over="ignore"):
            scaled = table.values * np.ldexp(1.0, self.exponent)
        scaled -= self.centre
        return np.asarray(
            np.clip(scaled, -MAX_FLOAT32, MAX_FLOAT32, out=scaled), np.float32, order="C"
        )


def _compute_medians(values: Floats) -> Floats:
    """Return the upper median of each column, ignoring NaN. A mean of two could overflow."""
    ordered = np.sort(values, axis=0)
    medians: Floats = ordered[(ordered == ordered).sum(axis=0) // 2, np.arange(values.shape[1])]
    return medians


@dataclass(frozen=True)
class FittedBooster:
    """A trained booster. It predicts `classes`, or (target - `offset`) / `unit`."""

    booster: "xgboost.Booster"
    scaler: Float32Scaler
    classes: Ints
    unit: float
    offset: float

    def build_dmatrix(self, table: Table) -> "xgboost.DMatrix":
        import xgboost

        return xgboost.DMatrix(
            self.scaler.transform(table), **_build_dmatrix_options(table.nominal)
        )

    def predict(self, n_classes: int, test: Table) -> Floats:
        output = self.booster.predict(self.build_dmatrix(test)).astype(float)
        output = output.reshape(test.shape[0], -1)
        if not n_classes:
            return np.asarray(output * self.unit + self.offset, np.float64)
        probabilities = np.zeros((len(output), n_classes))
        predicted = np.hstack([1 - output, output]) if output.shape[1] == 1 else output
        probabilities[:, self.classes] = predicted[:, : len(self.classes)]
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True), np.float64)

    def compute_gains(self) -> Floats:
        """Return each column's fraction of the total gain."""
        gains = np.zeros(len(self.scaler.nominal))
        for name, gain in self.booster.get_score(importance_type="total_gain").items():
            gains[int(name[1:])] = gain
        return gains / (gains.sum() or 1)


class Boosting(TrainableModel):
    """XGBoost. A split on a nominal column sets one level against the rest."""

    def __init__(
        self, *, trees: int = 50, depth: int | None = 4, bins: int = 64, learning_rate: float = 0.3
    ) -> None:
        self.trees = trees
        self.depth = depth
        self.bins = bins
        self.learning_rate = learning_rate

    @classmethod
    def from_method(cls, method: Any) -> Self:
        """Build the model from the parameters of `method` that have the same names."""
        return cls(**{name: getattr(method, name) for name in cls._get_param_names()})

    def fit_predictor(self, train: Problem, seed: int) -> Predictor:
        return partial(self.train(train).predict, train.n_classes)

    def train(self, problem: Problem) -> FittedBooster:
        import xgboost

        check_count("trees", self.trees)
        check_count("depth", self.depth, optional=True)
        check_count("bins", self.bins, 2)
        check_positive("learning_rate", self.learning_rate)
        settings: dict[str, Any] = {
            "max_depth": self.depth or 0,
            "max_bin": self.bins,
            "eta": self.learning_rate,
            "max_cat_to_onehot": 2**30,
            "nthread": 1,
        }
        classes, unit, offset = np.zeros(0, np.int64), 1.0, 0.0
        if problem.n_classes:
            # XGBoost requires consecutive labels, and a class may have no training row.
            classes, y, counts = np.unique(problem.y, return_inverse=True, return_counts=True)
            settings["min_child_weight"] = compute_min_child_weight(counts)
            multiclass = {"objective": "multi:softprob", "num_class": len(classes)}
            settings |= multiclass if len(classes) > 2 else {"objective": "binary:logistic"}
        else:
            # XGBoost ignores gains below 1e-6, whatever the target's units.
            unit, offset = float(np.ptp(problem.y)) / 1024 or 1.0, float(np.median(problem.y))
            y = (problem.y - offset) / unit
        scaler = Float32Scaler.fit(problem.table)
        rows = xgboost.DMatrix(
            scaler.transform(problem.table), y, **_build_dmatrix_options(scaler.nominal)
        )
        # `xgboost.train` ends by copying the model, which is a tenth of a small fit.
        booster = xgboost.Booster(settings, [rows])
        for iteration in range(self.trees):
            booster.update(rows, iteration)
        return FittedBooster(booster, scaler, classes, unit, offset)


def compute_min_child_weight(class_counts: Ints) -> float:
    """Return the minimum Hessian sum of a leaf. XGBoost's default of 1 excludes rare classes."""
    fraction = class_counts.min() / class_counts.sum()
    return float(min(1, class_counts.min() * fraction * (1 - fraction) / 2))


def _build_dmatrix_options(nominal: Bools) -> dict[str, Any]:
    types = np.where(nominal, "c", "q").tolist() if nominal.any() else None
    return {"feature_types": types, "enable_categorical": True, "nthread": 1}
