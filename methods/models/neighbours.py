"""Kernels that find nearest neighbours and count their votes, one test row at a time.

Both matrices have shape (features, rows). A feature adds min(difference², cap) to a squared
distance, which covers numeric columns (no cap) and level codes. Distances are additive over
features, so those of one subset give those of every subset with one feature more or fewer, and a
lower bound that excludes most training rows. Memory is linear in the rows.
"""

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.jit import kernel

# Distances within these tolerances are tied, so that rounding error selects no neighbour.
RELATIVE_TOLERANCE = 1e-10
ABSOLUTE_TOLERANCE = 1e-28
# A float's leading bits are its logarithm: dropping 50 leaves four buckets to each doubling.
SHIFT = 50
BUCKETS = 64
# Maximum number of candidate subsets that are processed together in SIMD instructions.
BLOCK_WIDTH = 64


@kernel
def predict_knn(
    train: Floats, test: Floats, caps: Floats, kept: Ints, y: Floats, n_classes: int, k: int
) -> Floats:
    """Return the class fractions, or the mean, of the `k` nearest rows over `kept`.

    The shape is (test rows, outputs). Rows tied at the k-th distance divide the remaining votes.
    """
    n = train.shape[1]
    out = np.zeros((test.shape[1], max(n_classes, 1)))
    distances, unused = np.empty(n), np.empty(n)
    row_ids, nearest = np.empty(n, np.int64), np.empty(k)
    for i in range(test.shape[1]):
        _compute_distances(train, test, i, caps, kept, False, distances, unused)
        count = _filter_rows(distances, _compute_kth_bound(distances, k), row_ids)
        for t in range(k):
            nearest[t] = np.inf
        for index in range(count):
            d = distances[row_ids[index]]
            if d < nearest[k - 1]:
                for t in range(k):
                    nearest[t], d = min(nearest[t], d), max(nearest[t], d)
        low, high = _subtract_tolerance(nearest[k - 1]), _add_tolerance(nearest[k - 1])
        inside, within = 0, 0
        for index in range(count):
            j = row_ids[within] = row_ids[index]
            inside += distances[j] < low
            within += distances[j] <= high
        tie_weight = (k - inside) / (within - inside) / k
        for index in range(within):
            j = row_ids[index]
            weight = 1 / k if distances[j] < low else tie_weight
            if n_classes:
                out[i, int(y[j])] += weight
            else:
                out[i, 0] += weight * y[j]
    return out


@kernel
def predict_knn_toggled(
    train: Floats,
    test: Floats,
    caps: Floats,
    kept: Ints,
    changed: Ints,
    sign: float,
    y: Floats,
    n_classes: int,
    k: int,
) -> Floats:
    """Predict with each of `changed` added to `kept` (`sign` 1) or removed (-1)."""
    n, outputs = train.shape[1], max(n_classes, 1)
    blocks = (len(changed) + BLOCK_WIDTH - 1) // BLOCK_WIDTH
    width = (len(changed) + blocks - 1) // blocks
    width = (width + 3) // 4 * 4
    features, values = np.empty((blocks, width), np.int64), np.empty((blocks, n, width))
    for b in range(blocks):
        for c in range(width):
            features[b, c] = changed[min(b * width + c, len(changed) - 1)]
            for j in range(n):
                values[b, j, c] = train[features[b, c], j]
    out = np.empty((len(changed), test.shape[1], outputs))
    partials, max_terms, lower_bounds = np.empty(n), np.empty(n), np.empty(n)
    order, row_ids = np.empty(n, np.int64), np.empty(n, np.int64)
    starts, query = np.empty(BUCKETS + 1, np.int64), np.empty((2, width))
    nearest, row_distances = np.empty((k, width)), np.empty((n, width))
    vote_sums = np.empty((2, outputs + 1, width))
    for i in range(test.shape[1]):
        _compute_distances(train, test, i, caps, kept, sign < 0, partials, max_terms)
        bound = np.inf
        if sign < 0:  # Removing a feature increases no distance.
            for j in range(n):
                lower_bounds[j] = partials[j] + max_terms[j]
            bound = _compute_kth_bound(lower_bounds, k)
        count = _filter_rows(partials, bound, row_ids)
        _sort_by_bucket(partials, row_ids, count, starts, order, lower_bounds)
        for b in range(blocks):
            for c in range(width):
                query[0, c], query[1, c] = test[features[b, c], i], caps[features[b, c]]
            row_count = _scan_candidates(
                values[b],
                query,
                sign,
                partials,
                max_terms,
                order,
                lower_bounds,
                count,
                nearest,
                row_ids,
                row_distances,
            )
            _sum_votes(row_distances, row_ids, row_count, nearest[k - 1], y, n_classes, vote_sums)
            for c in range(min(width, len(changed) - b * width)):
                tie_weight = (k - vote_sums[0, outputs, c]) / vote_sums[1, outputs, c]
                for o in range(outputs):
                    out[b * width + c, i, o] = (
                        vote_sums[0, o, c] + tie_weight * vote_sums[1, o, c]
                    ) * (1 / k)
    return out


@kernel
def _scan_candidates(
    values: Floats,
    query: Floats,
    sign: float,
    partials: Floats,
    max_terms: Floats,
    order: Ints,
    lower_bounds: Floats,
    count: int,
    nearest: Floats,
    row_ids: Ints,
    row_distances: Floats,
) -> int:
    """Scan rows in `order` until no candidate can gain a neighbour; return the number stored.

    `query` holds each candidate's test value and cap. `nearest` receives its k smallest distances,
    in order, and `row_distances` its distances to `row_ids`.
    """
    k, width = nearest.shape
    for t in range(k):
        for c in range(width):
            nearest[t, c] = np.inf
    row_count = 0
    for index in range(count):
        j, lower_bound = order[index], lower_bounds[index]
        others, largest = partials[j], max_terms[j]
        for c in range(width):
            term = min((values[j, c] - query[0, c]) ** 2, query[1, c])
            row_distances[row_count, c] = others + (largest + sign * term)
        # Three counts packed in one vectorisable sum: candidates unfinished, reached, improved.
        counts = 0
        for c in range(width):
            d, last = row_distances[row_count, c], nearest[k - 1, c]
            high = _add_tolerance(last)
            counts += (lower_bound <= high) + ((d <= high) << 8) + ((d < last) << 16)
        if counts == 0:
            break
        if counts >> 16:
            for t in range(k - 1, 0, -1):
                for c in range(width):
                    nearest[t, c] = min(
                        nearest[t, c], max(nearest[t - 1, c], row_distances[row_count, c])
                    )
            for c in range(width):
                nearest[0, c] = min(nearest[0, c], row_distances[row_count, c])
        row_ids[row_count] = j
        row_count += counts >> 8 > 0
    return row_count


@kernel
def _sum_votes(
    row_distances: Floats,
    row_ids: Ints,
    row_count: int,
    last: Floats,
    y: Floats,
    n_classes: int,
    vote_sums: Floats,
) -> None:
    """Sum the outputs of rows nearer than `last` in `vote_sums[0]`, and of tied rows in `[1]`.

    The final row of each is the number of such rows.
    """
    total, width = vote_sums.shape[1] - 1, len(last)
    for o in range(total + 1):
        for c in range(width):
            vote_sums[0, o, c] = vote_sums[1, o, c] = 0.0
    for t in range(row_count):
        # A class is one sum. A continuous target is two: its value, and the count.
        slot, value = (int(y[row_ids[t]]), 1.0) if n_classes else (0, y[row_ids[t]])
        for _ in range(1 if n_classes else 2):
            for c in range(width):
                inside = row_distances[t, c] < _subtract_tolerance(last[c])
                within = row_distances[t, c] <= _add_tolerance(last[c])
                vote_sums[0, slot, c] += value if inside else 0.0
                vote_sums[1, slot, c] += value if within != inside else 0.0
            slot, value = total, 1.0
    for o in range(n_classes):
        for c in range(width):
            vote_sums[0, total, c] += vote_sums[0, o, c]
            vote_sums[1, total, c] += vote_sums[1, o, c]


@kernel
def _compute_distances(
    train: Floats,
    test: Floats,
    i: int,
    caps: Floats,
    kept: Ints,
    separate_max: bool,
    partials: Floats,
    max_terms: Floats,
) -> None:
    """Compute the squared distances from test row `i`, as `partials + max_terms`.

    With `separate_max`, `max_terms` holds the largest term. `partials` is then a lower bound on
    the distance without any one feature, and subtracting a dominant term loses no precision.
    """
    n = len(partials)
    for j in range(n):
        partials[j] = max_terms[j] = 0.0
    # Unrolled by four features: memory traffic dominates, not arithmetic.
    unrolled_count = len(kept) // 4 * 4
    for start in range(0, unrolled_count, 4):
        a, b, c, d = kept[start], kept[start + 1], kept[start + 2], kept[start + 3]
        xa, xb, xc, xd = test[a, i], test[b, i], test[c, i], test[d, i]
        ca, cb, cc, cd = caps[a], caps[b], caps[c], caps[d]
        for j in range(n):
            ta, tb = min((train[a, j] - xa) ** 2, ca), min((train[b, j] - xb) ** 2, cb)
            tc, td = min((train[c, j] - xc) ** 2, cc), min((train[d, j] - xd) ** 2, cd)
            if separate_max:  # The maximum goes to `max_terms`; the others are summed.
                ta, tb, tc, td = min(ta, tb), max(ta, tb), min(tc, td), max(tc, td)
                tb, td = min(tb, td), max(tb, td)
                td, max_terms[j] = min(max_terms[j], td), max(max_terms[j], td)
            partials[j] += (ta + tb) + (tc + td)
    for index in range(unrolled_count, len(kept)):
        a = kept[index]
        xa, ca = test[a, i], caps[a]
        for j in range(n):
            term = min((train[a, j] - xa) ** 2, ca)
            if separate_max:
                term, max_terms[j] = min(max_terms[j], term), max(max_terms[j], term)
            partials[j] += term


@kernel
def _compute_kth_bound(distances: Floats, k: int) -> float:
    """Return an upper bound on the k-th distance: the largest of the minima of `k` blocks."""
    # Non-negative floats order as their bits do, and integer minima vectorise.
    n, bits, greatest = len(distances), distances.view(np.int64), 0
    for block in range(k):
        part, lowest = bits[block * n // k : (block + 1) * n // k], 2**63 - 1
        for j in range(len(part)):
            lowest = min(lowest, part[j])
        greatest = max(greatest, lowest)
    return _add_tolerance(np.int64(greatest).view(np.float64))


@kernel
def _filter_rows(distances: Floats, bound: float, row_ids: Ints) -> int:
    count = np.uint64(0)
    for j in range(len(distances)):
        row_ids[count] = j
        count += np.uint64(distances[j] <= bound)
    return int(np.int64(count))


@kernel
def _sort_by_bucket(
    partials: Floats, row_ids: Ints, count: int, starts: Ints, order: Ints, lower_bounds: Floats
) -> None:
    """Bucket-sort rows by `partials`. `lower_bounds` receives the suffix minima."""
    bits, highest = partials.view(np.int64), 0
    for t in range(count):
        highest = max(highest, bits[row_ids[t]] >> SHIFT)
    offset = highest - BUCKETS + 1
    for bucket in range(BUCKETS + 1):
        starts[bucket] = 0
    for t in range(count):
        starts[max((bits[row_ids[t]] >> SHIFT) - offset, 0) + 1] += 1
    for bucket in range(BUCKETS):
        starts[bucket + 1] += starts[bucket]
    for t in range(count):
        bucket = max((bits[row_ids[t]] >> SHIFT) - offset, 0)
        order[starts[bucket]] = row_ids[t]
        starts[bucket] += 1
    lowest = np.inf
    for t in range(count - 1, -1, -1):
        lower_bounds[t] = lowest = min(lowest, partials[order[t]])


@kernel
def _subtract_tolerance(distance: float) -> float:
    return distance * (1 - RELATIVE_TOLERANCE) - ABSOLUTE_TOLERANCE


@kernel
def _add_tolerance(distance: float) -> float:
    return distance * (1 + RELATIVE_TOLERANCE) + ABSOLUTE_TOLERANCE
