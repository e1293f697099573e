"""Permutations that keep the dependence between the rows of a column."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from scipy.stats import rankdata

from .arrays import Floats, Ints

_BLOCK_CELLS = 2**20


def shuffle_groups(columns: NDArray[Any], groups: Ints, seed: int) -> None:
    """Permute each of `columns` so that it clusters by group as much as it did, but at random.

    The sorted values are assigned in the order of a normal variate for the group plus one for the
    row, mixed to the column's own correlation within groups. Swapping whole groups is invalid:
    a large group filled from a small one becomes more clustered, and groups of similar size
    have the same label if group size depends on the class.
    """
    rng = np.random.default_rng(seed)
    group = np.unique(groups, return_inverse=True)[1]
    step = max(_BLOCK_CELLS // len(group), 1)
    for block in np.split(columns, range(step, len(columns), step)):
        shared = _estimate_intraclass_correlation(block, group)[:, None]
        draws = np.sqrt(shared) * rng.normal(size=(len(block), group.max() + 1))[:, group]
        draws += np.sqrt(1 - shared) * rng.normal(size=block.shape)
        np.put_along_axis(block, np.argsort(draws), np.sort(block), axis=1)


def _estimate_intraclass_correlation(columns: NDArray[Any], group: Ints) -> Floats:
    """The correlation of two rows of a group, in the normal variable behind each column."""
    n, sizes = len(group), np.bincount(group)
    ranks = rankdata(np.nan_to_num(columns, nan=np.inf), axis=1)
    scores = ndtri(ranks[:, np.argsort(group, kind="stable")] / (n + 1))
    scores -= scores.mean(axis=1, keepdims=True)
    sums, squares = (np.add.reduceat(scores**k, np.cumsum(sizes) - sizes, axis=1) for k in (1, 2))
    observed = (sums**2 - squares).sum(axis=1) / np.maximum(squares @ (sizes - 1), 1e-12)
    # Ties hide some of it: a correlation r shows as about c r + (1 - c) r⁵, where c is the fraction
    # of the normal variable that the column retains.
    normal = ndtri(np.arange(1, n + 1) / (n + 1))
    retained = (np.sort(scores) @ normal) ** 2 / (normal @ normal)
    retained /= np.maximum(squares.sum(axis=1), 1e-12)
    r = np.linspace(0, 1, 201)
    shown = retained[:, None] * (r - r**5) + r**5
    return np.asarray(r[np.abs(shown - observed[:, None]).argmin(axis=1)])


def rotate_series(columns: NDArray[Any], order: Ints, seed: int) -> None:
    """Rotate each of `columns` along `order` by a random offset, which keeps its autocorrelation.

    An offset near 0 would leave the column aligned with the target, so a tenth of the rows at
    either end is excluded.
    """
    rng, margin = np.random.default_rng(seed), len(order) // 10
    for column in columns:
        series = column[order][:: rng.choice((1, -1))]
        column[order] = np.roll(series, rng.integers(margin, len(order) - margin))
