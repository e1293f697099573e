"""A hash of each column's values, which orders columns independently of names and indices."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats


def hash_columns(columns: Floats, salt: int) -> NDArray[np.uint64]:
    """For each of (p, n) columns, a number that stands for its values and not its name or index."""
    bits = np.where(np.isnan(columns), np.nan, columns + 0.0).view(np.uint64) + np.uint64(1)
    # Adding 1 keeps a column of zeros from always coming first.
    # Two rounds of multiplying and folding let every bit of a value move the whole sum.
    for weights in _draw_hash_weights(salt, columns.shape[1]):
        bits ^= bits >> np.uint64(32)
        bits *= weights
    return np.asarray(bits.sum(axis=1))


@lru_cache(maxsize=1)
def _draw_hash_weights(salt: int, count: int) -> NDArray[np.uint64]:
    return np.random.default_rng(salt).integers(
        2**64, size=(2, count), dtype=np.uint64
    ) | np.uint64(1)
