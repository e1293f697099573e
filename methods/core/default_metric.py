"""Balanced accuracy and R² with everything that depends only on the test rows computed once.

A wrapper scores thousands of subsets on the same few rows, where the registry's general form
takes as long as the model. The values are identical.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats, Ints
from ...core.jit import kernel


def bind_default_metric(truth: NDArray[Any], priors: Floats | None) -> Callable[[Floats], Floats]:
    """Return the score of (..., rows, outputs) predictions. `priors` is None for regression."""
    if priors is None:
        spread = np.ptp(truth)
        centred = (truth - truth.mean()) / spread
        total = centred @ centred
        return lambda predicted: (
            1 - np.square((truth - predicted[..., 0]) / spread).sum(axis=-1) / total
        )
    sizes = np.bincount(truth, minlength=len(priors))
    divisors, class_count = np.where(priors > 0, priors, np.inf), np.count_nonzero(sizes)

    def compute_balanced_accuracy(predicted: Floats) -> Floats:
        batch = np.ascontiguousarray(predicted).reshape(-1, len(truth), len(sizes))
        errors = _compute_error_rates(batch, truth, divisors, sizes).sum(axis=1)
        return np.asarray(1 - errors / class_count).reshape(predicted.shape[:-2])

    return compute_balanced_accuracy


@kernel
def _compute_error_rates(batch: Floats, truth: Ints, divisors: Floats, sizes: Ints) -> Floats:
    """Return each class's error rate under the rule of `predict_balanced_labels`."""
    rates = np.zeros((len(batch), len(sizes)))
    for b in range(len(batch)):
        for i in range(len(truth)):
            label, highest = 0, -np.inf
            for c in range(len(sizes)):
                odds = np.rint(batch[b, i, c] / divisors[c] * 1e9)
                label, highest = c if odds > highest else label, max(odds, highest)
            rates[b, truth[i]] += label != truth[i]
        for c in range(len(sizes)):
            rates[b, c] /= max(sizes[c], 1)
    return rates
