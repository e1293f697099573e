"""How a column relates to the target, which tells a quantity from a numbering."""

import numpy as np
from scipy.special import chdtrc

from ...core.arrays import Floats, Ints
from .ranks import compute_ranks

_BIN_COUNT = 8
_MIN_EXPLAINED_FRACTION = 0.03
_SIGNIFICANCE = 0.001


def has_target_trend(values: Floats, target: Floats, is_classification: bool) -> bool:
    """Whether the target varies with `values` as it does with a year or a rank.

    Row numbers of a table that is sorted by its target determine it, and do not count.
    """
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    y = target[order]
    if len(y) < 2 * _BIN_COUNT or is_sorted_by_target(y, is_classification):
        return False
    bins = np.searchsorted(values[order], values[order]) * _BIN_COUNT // len(y)
    outputs = encode_outputs(y, is_classification)
    # Few wide bins have the power for a monotone relation, and narrow ones for any other.
    fits = (explain_target(codes, outputs) for codes in (bins * 3 // _BIN_COUNT, bins))
    return any(fraction >= _MIN_EXPLAINED_FRACTION and p < _SIGNIFICANCE for fraction, p in fits)


def encode_outputs(y: Floats, is_classification: bool) -> Floats:
    """Indicators of the commonest classes, or one column of ranks."""
    if not is_classification:
        return compute_ranks(y)[:, None]
    commonest = np.argsort(-np.bincount(y.astype(np.int64)), kind="stable")[:10]
    return np.asarray(y[:, None] == commonest, np.float64)


def explain_target(codes: Ints, outputs: Floats) -> tuple[float, float]:
    """The fraction of the variance that the levels explain, and its chi-squared p-value."""
    centred, counts = outputs - outputs.mean(axis=0), np.bincount(codes)
    sums = np.array([np.bincount(codes, output) for output in centred.T])
    fraction = (sums**2 / np.maximum(counts, 1)).sum() / max(np.square(centred).sum(), 1e-12)
    output_count = max(outputs.shape[1] - 1, 1)
    freedom = max(int(np.count_nonzero(counts)) - 1, 1) * output_count
    return float(fraction), float(chdtrc(freedom, fraction * len(codes) * output_count))


def is_sorted_by_target(y: Floats, is_classification: bool) -> bool:
    """Whether the classes come in a few long runs, or a numeric target is monotone."""
    steps = np.diff(y)
    if not is_classification:
        return bool((steps >= 0).all() or (steps <= 0).all())
    fractions = np.bincount(y.astype(np.int64)) / len(y)
    expected_changes = len(y) * float(1 - fractions @ fractions)
    class_count = int(np.count_nonzero(fractions))
    return bool(np.count_nonzero(steps) <= min(3 * class_count, expected_changes / 4))
