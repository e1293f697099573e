"""Classes for a regression target whose variance lies in tails that quantile bins would hide.

Information counts rows and ignores their magnitude, whereas outliers dominate squared error. If
4% of the rows hold most of the variance, a feature that identifies them has at most 0.24 bit.
"""

from dataclasses import replace

import numpy as np
from scipy.stats import hypergeom

from ...core.arrays import Floats, Ints
from ...core.jit import kernel
from .binning import Bins, Codes
from .problem import Problem
from .table import Table

_REFERENCE_BINS, _FINE_BINS = 5, 128
_MAX_RETAINED_VARIANCE = 0.7
"""Five quantile bins retain 90% of a normal target's variance, and 77% of an exponential one's."""
_MIN_TAIL_ROWS, _MAX_TAIL_FRACTION, _MIN_TAIL_VARIANCE = 4, 0.15, 0.2
_MIN_GAIN, _SIGNIFICANCE = 0.15, 0.01


def isolate_tails(problem: Problem) -> Problem:
    """Return `problem`, or its tails as classes if they call for other features than its ranks.

    So a log-normal target keeps its quantile bins, as does one whose outliers are noise.
    """
    y = problem.y
    if problem.n_classes or len(y) * _MAX_TAIL_FRACTION < _MIN_TAIL_ROWS or y.min() == y.max():
        return problem
    y = (y - y.mean()) / np.ptp(y)  # Squares of the raw values could overflow.
    y /= y.std()
    quantile_bins = _bin_columns(Table(y[:, None], np.zeros(1, np.int64)), _REFERENCE_BINS)
    if _explain_variance(quantile_bins, y)[0] > _MAX_RETAINED_VARIANCE:
        return problem
    sides = [(sign, *_find_tail(sign * y, len(y) * _MAX_TAIL_FRACTION)) for sign in (-1, 1)]
    classes = np.zeros(len(y), np.int64)
    for sign, threshold, variance in sides:
        if variance >= _MIN_TAIL_VARIANCE:
            classes[sign * y >= threshold] = classes.max() + 1
    if not classes.any() or not _needs_other_feature(problem.table, y, quantile_bins[0], classes):
        return problem
    # One more class, smaller than the tails, ranks the features that explain the other rows.
    bulk = classes == 0
    max_rows = max(np.bincount(classes)[1:].max() / 2, _MIN_TAIL_ROWS)
    sides = [(sign, *_find_tail(sign * y[bulk], max_rows)) for sign in (-1, 1)]
    sign, threshold, _ = max(sides, key=lambda side: side[2])
    classes[bulk & (sign * y >= threshold)] = classes.max() + 1
    return replace(problem, y=classes, n_classes=int(classes.max()) + 1)


def _find_tail(y: Floats, max_rows: float) -> tuple[float, float]:
    """The least-squares threshold of an upper tail, and the variance that it explains."""
    descending = np.sort(y)[::-1]
    sizes = np.arange(_MIN_TAIL_ROWS, min(int(max_rows) + 1, len(y)))
    sizes = sizes[descending[sizes - 1] > descending[sizes]]
    if not len(sizes):
        return np.inf, 0.0
    variances = (descending - y.mean()).cumsum()[sizes - 1] ** 2 / (sizes * (len(y) - sizes))
    return descending[sizes[variances.argmax()] - 1], variances.max()


def _needs_other_feature(table: Table, y: Floats, ranks: Codes, classes: Ints) -> bool:
    """Whether a feature finds a tail, and explains much more of y than the best for its ranks."""
    codes = _bin_columns(table, int(np.clip(len(y) // 6, _REFERENCE_BINS, _FINE_BINS)))
    explained = _explain_variance(codes, y)
    by_ranks = _explain_variance(codes, (ranks - ranks.mean()) / ranks.std()).argmax()
    best = codes[explained.argmax()]
    gain = explained.max() - explained[by_ranks]
    if gain < max(_MIN_GAIN, explained[by_ranks] / 2):
        return False
    sizes, in_tail = np.bincount(best), classes > 0
    hits = np.bincount(best[in_tail], minlength=len(sizes))
    p_value = hypergeom.sf(hits - 1, len(y), in_tail.sum(), sizes).min()
    return bool(p_value * len(sizes) * len(codes) < _SIGNIFICANCE)


def _bin_columns(table: Table, bins: int) -> Codes:
    return Bins.fit(table, bins).transform(table)


@kernel
def _explain_variance(codes: Codes, y: Floats) -> Floats:
    """The adjusted R² of each column's bin means, for a standardised y."""
    explained = np.empty(len(codes))
    for j in range(len(codes)):
        size = int(codes[j].max()) + 1
        sums, counts = np.zeros(size), np.zeros(size)
        for i in range(len(y)):
            sums[codes[j, i]] += y[i]
            counts[codes[j, i]] += 1
        residual = len(y) - (sums**2 / np.maximum(counts, 1)).sum()
        residual_df = len(y) - np.count_nonzero(counts)
        explained[j] = 1 - residual / residual_df if residual_df > len(y) / 2 else 0.0
    return explained
