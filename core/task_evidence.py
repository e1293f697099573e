"""Whether the features treat the whole numbers of a target as ordered values or as labels.

Given a quantity, the mean of a feature is a smooth function of the target's value. Given class
codes, the means differ, but any other numbering of the classes would fit them as well.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.special import chdtri

from .arrays import Bools, Floats, Ints

_FALSE_ALARM_RATE = 0.004
_PERMUTATION_COUNT = 499
_MAX_LEVELS = 30
_BLOCK_CELLS = 500_000


@dataclass(frozen=True)
class OrderEvidence:
    """Statistics of the features whose mean depends on the target."""

    smooth_fraction: float
    """The fraction of the variance between target values that a low-order polynomial explains."""
    order_p_value: float
    """How often a random numbering of the target values gives as strong a linear trend."""
    autocorrelation: float
    """Between the means at adjacent target values, in standard errors. It detects oscillations."""
    variance_ratio: float
    """The largest variance between target values, in multiples of that of pure noise."""

    @property
    def is_conclusive(self) -> bool:
        """Whether more rows are unlikely to change the inferred task."""
        is_clear = self.smooth_fraction < 0.5 or self.order_p_value <= 0.02
        return self.variance_ratio >= 8 and is_clear


def measure_order(codes: Ints, features: Floats, nominal: Bools) -> OrderEvidence | None:
    """Return None if no feature depends on the target, whose sorted values `codes` number."""
    rows = _find_distinct_rows(codes, features)
    if len(rows) < len(codes):
        codes, features = codes[rows], features[rows]
    codes = np.unique(codes, return_inverse=True)[1]
    counts = np.bincount(codes).astype(np.float64)
    row_count, value_count = len(codes), len(counts)
    if not 3 <= value_count < row_count:
        return None
    membership = sparse.csc_array(
        (np.ones(row_count), codes, np.arange(row_count + 1)), (value_count, row_count)
    )
    blocks = [
        (membership @ block, np.einsum("ij,ij->j", block, block))
        for block in map(_standardize_columns, _encode_blocks(features, nominal))
    ]
    if not any(len(squares) for _, squares in blocks):
        return None
    sums, total = (np.concatenate(parts, axis=-1) for parts in zip(*blocks, strict=True))

    # Each is chi-square distributed for a feature that is independent of the target.
    root_counts = np.sqrt(counts)[:, None]
    effects = sums / root_counts
    between = (effects**2).sum(axis=0)
    degree = int(np.clip((value_count - 1) // 3, 1, 4))
    quantiles = (counts.cumsum() - counts / 2) / row_count
    basis = np.linalg.qr(root_counts * np.vander(quantiles - 0.5, degree + 1, increasing=True))[0]
    components = (basis[:, 1:].T @ effects) ** 2
    alpha = _FALSE_ALARM_RATE / len(between)
    dependent = (between > chdtri(value_count - 1, alpha)) | (components[0] > chdtri(1, alpha))
    if not dependent.any():
        return None

    between, smooth = between[dependent], components[:, dependent].sum(axis=0)
    noise = (total[dependent] - between) / (row_count - value_count)
    # What noise leaves unexplained, up to one standard deviation above its mean, is no misfit.
    residual_df = value_count - 1 - degree
    misfit = np.maximum(between - smooth - noise * (residual_df + np.sqrt(2 * residual_df)), 0)
    # Features count equally, so that a single column cannot outweigh the others.
    lagged = (effects[1:, dependent] * effects[:-1, dependent]).sum(axis=0) / between
    return OrderEvidence(
        smooth_fraction=float(np.mean(smooth / (smooth + misfit + 1e-12))),
        order_p_value=_test_order(sums[:, dependent] / np.sqrt(between), counts),
        autocorrelation=float(lagged.mean() * np.sqrt(value_count)),
        variance_ratio=float(between.max() / (value_count - 1)),
    )


def is_bell_shaped(counts: Ints) -> bool:
    """Whether the rows concentrate on adjacent inner values, more than any numbering explains."""
    if max(counts[0], counts[-1]) > counts.max() / 2:
        return False
    scores, weights = _get_numberings(len(counts)), counts / counts.sum()
    variances = scores**2 @ weights - (scores @ weights) ** 2
    return bool(np.mean(variances <= variances[0] * (1 + 1e-9)) <= _FALSE_ALARM_RATE)


def _test_order(sums: Floats, counts: Floats) -> float:
    """Permute the target values as wholes, which is valid however the features are correlated."""
    scores = _get_numberings(len(counts))
    scores = scores - (scores @ counts / counts.sum())[:, None]
    if sums.shape[1] > len(counts):
        sums = np.asarray(np.linalg.qr(sums.T, mode="r")).T
    trends = ((scores @ sums) ** 2).sum(axis=1) / (scores**2 @ counts)
    return float(np.mean(trends >= trends[0] * (1 - 1e-9)))


@lru_cache(maxsize=4)
def _get_numberings(value_count: int) -> Floats:
    """The given numbering, then random ones."""
    numberings = np.tile(np.arange(value_count, dtype=np.float64), (_PERMUTATION_COUNT + 1, 1))
    numberings[1:] = np.random.default_rng(0).permuted(numberings[1:], axis=1)
    return numberings


def _find_distinct_rows(codes: Ints, features: Floats) -> Ints:
    """Duplicate rows would resemble a compact class. Discrete rows repeat by coincidence."""
    head = features[:100]
    if len(np.unique(head[head > np.floor(head)])) < 20:
        return np.arange(len(codes))
    # A wrapping sum of the bit patterns, which does not depend on the order of the columns.
    keys = features.view(np.uint64).sum(axis=1) + codes.astype(np.uint64) * np.uint64(2**40 + 1)
    return np.sort(np.unique(keys, return_index=True)[1])


def _encode_blocks(features: Floats, nominal: Bools) -> Iterator[Floats]:
    """Numeric columns and the indicators of nominal levels, without identifiers."""
    numeric, step = np.flatnonzero(~nominal), _BLOCK_CELLS // len(features) + 1
    for start in range(0, len(numeric), step):
        block = features[:, numeric[start : start + step]]
        identifiers = _find_identifiers(block)
        yield block[:, ~identifiers] if identifiers.any() else block
    for column in features.T[nominal]:
        levels = np.unique(column[~np.isnan(column)])
        if len(levels) <= _MAX_LEVELS:
            yield (column[:, None] == levels).astype(np.float64)


def _find_identifiers(block: Floats) -> Bools:
    """Distinct whole numbers that are sorted or dense. They order classes that were stacked."""
    head = np.sort(block[:32], axis=0)
    identifiers: Bools = (head == np.floor(head)).all(axis=0) & (head[1:] > head[:-1]).all(axis=0)
    for j in np.flatnonzero(identifiers):
        column = block[:, j]
        steps = np.diff(np.sort(column))
        is_dense = np.median(steps) == 1
        identifiers[j] = (steps >= 1).all() and (is_dense or (np.diff(column) > 0).all())
    return identifiers


def _standardize_columns(block: Floats) -> Floats:
    """Centre, scale and winsorize in place. A missing value becomes the mean."""
    missing = np.isnan(block)
    block[missing] = 0
    block -= block.sum(axis=0) / np.maximum(len(block) - missing.sum(axis=0), 1)
    block[missing] = 0
    deviation = np.abs(block).mean(axis=0)
    block /= np.where(deviation > 0, 1.25 * deviation, 1)
    np.clip(block, -3, 3, out=block)
    block -= block.mean(axis=0)
    # The floor keeps the few non-zeros of a sparse column from being significant by themselves.
    block /= np.maximum(np.sqrt(np.einsum("ij,ij->j", block, block) / len(block)), 0.7)
    return block
