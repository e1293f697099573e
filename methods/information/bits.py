"""Counting 64 rows at a time, for searches that pass over the same small tables many times."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from ...core.arrays import Ints
from ...core.jit import kernel
from ..core.binning import Codes

Planes = NDArray[np.uint64]
"""Shape (words, levels of all columns): a bit for each row that has the level."""


def _generate_popcount(context: Any, word: Any) -> tuple[Any, Callable[..., Any]]:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


_count_bits = cast(Callable[[np.uint64], np.uint64], intrinsic(_generate_popcount))


@kernel
def pack_bits(codes: Codes, starts: Ints) -> Planes:
    """The planes of columns whose levels begin at `starts`."""
    n = codes.shape[1]
    planes = np.zeros(((n + 63) // 64, starts[-1]), np.uint64)
    for j in range(len(codes)):
        for word in range(len(planes)):
            x, out = codes[j, 64 * word : 64 * word + 64], planes[word, starts[j] :]
            for row in range(len(x)):
                out[x[row]] |= np.uint64(1) << np.uint64(row)
    return planes


@kernel
def sum_packed_weights(
    planes: Planes, starts: Ints, among: Ints, other: Planes, weights: Ints
) -> Ints:
    """For each row of weights and each column x, the total over the cells of (x, other)."""
    low, high = starts[-1], 0
    for j in among:
        low, high = min(low, starts[j]), max(high, starts[j + 1])
    counts = np.empty(max(high - low, 0), np.uint64)
    by_level = np.zeros((len(weights), len(counts)), np.int64)
    for level in range(other.shape[1]):
        for i in range(len(counts)):
            counts[i] = 0
        for word in range(len(planes)):
            rows, mask = planes[word, low:high], other[word, level]
            for i in range(len(counts)):
                counts[i] += _count_bits(rows[i] & mask)
        for w in range(len(weights)):
            for i in range(len(counts)):
                by_level[w, i] += weights[w, counts[i]]
    totals = np.empty((len(weights), len(among)), np.int64)
    for w in range(len(weights)):
        for at in range(len(among)):
            total = 0
            for i in range(starts[among[at]] - low, starts[among[at] + 1] - low):
                total += by_level[w, np.uint64(i)]
            totals[w, at] = total
    return totals
