"""The heights at which a dendrogram of rows separates replicates from unrelated rows."""

import numpy as np
from scipy.special import bdtr

from ...core.arrays import Floats

MIN_CLUSTER_COUNT = 6
_MIN_MERGED_FRACTION = 0.05
_SIGNIFICANCE_BY_WIDTH = {0.05: 1e-7, 0.1: 1e-6, 0.2: 1e-5, 0.4: 1e-3, 0.8: 1e-2}
"""There are many narrow bands, so chance empties some of them."""
_MAX_VALLEY_COUNT = 3
_MIN_ISOLATION = 0.35
_MIN_LOOSE_CLUSTER_COUNT = 20
_DISCRETE_STEP = 2.0
"""About the squared distance between two rows that differ in one discrete column."""


def find_valleys(heights: Floats, *, is_discrete: bool) -> list[float]:
    """The valleys in the distribution of the logarithms of the sorted merge heights."""
    logs = np.log(np.maximum(heights, 1e-9))
    starts = np.arange(logs[0], logs[-1], 0.01)
    below = np.searchsorted(logs, starts)
    is_allowed = below >= _MIN_MERGED_FRACTION * len(logs)
    valleys = []
    for width, significance in _SIGNIFICANCE_BY_WIDTH.items():
        ends = starts + width
        if is_discrete:
            ends = np.maximum(ends, np.log(np.exp(2 * starts) + 2 * _DISCRETE_STEP) / 2)
        counts, inside = (np.searchsorted(logs, end) - below for end in (starts + width, ends))
        earlier = np.searchsorted(logs, starts) - np.searchsorted(logs, starts - width)
        # The lower of the two peaks on either side.
        peaks = np.minimum(
            np.maximum.accumulate(earlier), np.maximum.accumulate(counts[::-1])[::-1]
        )
        is_valley = is_allowed & (len(logs) - below - inside + 1 >= MIN_CLUSTER_COUNT)
        p_values = np.where(
            is_valley & (inside <= 0.4 * peaks), bdtr(inside, inside + peaks, 0.5), 1
        )
        valleys += [
            (p_values[index], below[index] + inside[index] // 2)
            for index in np.flatnonzero(p_values < significance)
        ]
    chosen: dict[int, float] = {}
    for _, merge_count in sorted(valleys):
        remaining = len(logs) - merge_count
        if all(not 0.8 < remaining / other < 1.25 for other in chosen):
            chosen[remaining] = _find_widest_step(logs, remaining)
    return list(chosen.values())[:_MAX_VALLEY_COUNT]


def _find_widest_step(logs: Floats, remaining: int) -> float:
    """The height in the widest step between merges near the cut that leaves `remaining` merges."""
    start = max(len(logs) - int(1.1 * remaining) - 2, 0)
    near = logs[start : len(logs) - int(0.85 * remaining) + 1]
    index = np.diff(near).argmax()
    return float(np.exp(near[index : index + 2].mean()))


def find_isolated_level(tree: Floats) -> list[float]:
    """The cut below which clusters are far more isolated than their own parts are.

    A few large clusters have too few merges between them to form a peak. A cluster's isolation is
    the logarithm of the ratio of the height at which it is absorbed to that at which it formed.
    """
    row_count, logs = len(tree) + 1, np.log(np.maximum(tree[:, 2], 1e-9))
    merges, sides = np.nonzero(tree[:, :2] >= row_count)
    children = tree[merges, sides].astype(np.int64) - row_count

    def measure_isolation(cluster_count: int) -> float:
        cut = row_count - cluster_count
        alive = (children < cut) & (merges >= cut)
        isolations = logs[merges[alive]] - logs[children[alive]]
        return float(np.median(isolations.repeat(tree[children[alive], 3].astype(np.int64))))

    if row_count < 24:
        return []
    counts = np.unique(
        np.geomspace(MIN_CLUSTER_COUNT, max(row_count // 4, min(row_count // 2, 30)), 100)
        .round()
        .astype(int)
    )
    isolations = np.array([measure_isolation(count) for count in counts])
    isolation, count = isolations.max(), int(counts[isolations.argmax()])
    finer = measure_isolation(min(4 * count, 3 * row_count // 4))
    if isolation < max(_MIN_ISOLATION, 1.7 * finer):
        return []
    # Of about equal cuts, the highest leaves the fewest outliers beside their clusters.
    coarser = int(counts[np.argmax(isolations >= 0.95 * isolation)])
    return [float(tree[row_count - own - 1, 2]) for own in {count, coarser}]


def find_target_cut(tree: Floats, outputs: Floats) -> list[float]:
    """The cut below which merged clusters share their target, and above which they do not.

    Loose replicates leave no gap in the distances. But real signal fades slowly with distance,
    whereas the agreement of replicates ends abruptly.
    """
    row_count = len(outputs)
    if row_count < 3 * _MIN_LOOSE_CLUSTER_COUNT:
        return []
    centred = outputs - outputs.mean(axis=0)
    sums, sizes = np.r_[centred, np.empty_like(centred)[1:]], np.r_[np.ones(row_count), tree[:, 3]]
    left, right = tree[:, :2].astype(np.int64).T
    for index in range(len(tree)):
        sums[row_count + index] = sums[left[index]] + sums[right[index]]
    means = sums / sizes[:, None]
    variance = max(np.square(centred).sum(axis=1).mean(), 1e-12)
    agreements = (means[left] * means[right]).sum(axis=1) / variance
    # An outlier that joins its own cluster late says little, and its merge is a small one.
    weights = np.sqrt(np.minimum(sizes[left], sizes[right]))
    for count in np.geomspace(0.6 * row_count, _MIN_LOOSE_CLUSTER_COUNT, 40).astype(int):
        below = agreements[: row_count - count]
        upper = slice(row_count - count, row_count - count // 3)
        above = np.average(agreements[upper], weights=weights[upper])
        is_significant = below.mean() * np.sqrt(len(below)) > 4.5
        if is_significant and below.mean() >= 0.35 and above <= 0.12 * below.mean():
            return [float(tree[row_count - count - 1, 2])]
    return []
