"""A user's function of `y_true` and `y_pred`, in the form of scikit-learn's, as a `Metric`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from .arrays import Floats
from .metrics import Metric, PredictionKind
from .predictions import Predictions


def make_metric(
    name: str,
    function: Callable[..., Any] | None,
    prediction: PredictionKind,
    greater_is_better: bool,
    has_units: bool = False,
    needs_variation: bool = True,
) -> Metric:
    """Return the metric. Without `function` it describes stored values, and computes none.

    `needs_variation` is true by default, since scikit-learn's functions return a substitute such
    as 0 where they are undefined.
    """
    formula = _FunctionFormula(function, prediction)
    flags = {"has_units": has_units, "needs_variation": needs_variation}
    return Metric(name, name, prediction, formula, greater_is_better, None, **flags)


@dataclass(frozen=True)
class _FunctionFormula:
    """Passes classes as indices into the sorted labels.

    Of two classes, the positive one is 1, and only its probability is passed.
    """

    function: Callable[..., Any] | None
    prediction: PredictionKind

    def __call__(self, p: Predictions) -> Floats:
        assert self.function is not None
        truth, outputs = p.truth, cast(Any, p.predicted)
        ranks = np.arange(outputs.shape[-1]) if p.class_ranks is None else p.class_ranks
        if p.is_binary:
            ranks = (np.arange(2) == p.positive).astype(np.int64)
        if self.prediction == "value":
            outputs = outputs[..., 0]
        elif self.prediction == "label":
            truth, outputs = ranks[truth], ranks[p.labels]
        else:
            truth = ranks[truth]
            outputs = outputs[..., p.positive if p.is_binary else np.argsort(ranks)]
        values = np.full(p.predicted.shape[:-2], np.nan)
        for index in np.ndindex(values.shape):
            try:
                values[index] = float(self.function(truth.copy(), outputs[index].copy()))
            except (ValueError, ZeroDivisionError):
                if not p.is_constant:  # Otherwise it is undefined, and predictions are pooled.
                    raise
        return values
