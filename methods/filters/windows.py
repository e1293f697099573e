"""Kernels that find neighbours in one or two dimensions from sorted values, with no tree."""

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.jit import kernel

# Tuning only: a strip holds WIDTH sqrt(n k) points, and the first steps number HEAD k each way.
WIDTH, HEAD = 4, 4


@kernel
def compute_radii_1d(ordered: Floats, levels: Ints, counts: Ints, k: int) -> tuple[Floats, Floats]:
    """The values, level by level, and the distance of each to its level's k-th nearest."""
    ends = np.empty(len(counts), np.int64)
    total = 0
    for level in range(len(counts)):
        ends[level] = total
        total += counts[level]
    centres, radii = np.empty(total), np.empty(total)
    for i in range(total):
        centres[ends[levels[i]]] = ordered[i]
        ends[levels[i]] += 1
        radii[i] = np.inf
    for level in range(len(counts)):
        start, reach = ends[level] - counts[level], min(k, counts[level] - 1)
        low, high = centres[start:], centres[start + max(reach, 0) :]
        # A value and its k nearest are k + 1 consecutive values: try each offset in that window.
        for offset in range(reach + 1):
            x, radius = centres[start + offset :], radii[start + offset :]
            for i in range(counts[level] - reach):
                radius[i] = min(radius[i], max(x[i] - low[i], high[i] - x[i]))
    return centres, radii


@kernel
def compute_radii_2d(x: Floats, y: Floats, by_x: Ints, k: int) -> Floats:
    """Each point's maximum-norm distance to its k-th nearest. The points come sorted by y.

    The plane is cut into strips of equally many points, each sorted by y. A search walks up and
    down its own strip, then those beside it, for as long as they could hold a nearer point.
    Its first steps, which are usually all it needs, are taken for all points at once.
    """
    n = len(x)
    width, head = int(WIDTH * np.sqrt(n * k)), HEAD * k
    strips = (n + width - 1) // width
    strip, cursor = np.empty(n, np.int64), np.empty(strips, np.int64)
    least, most = np.empty(strips), np.empty(strips)
    # Infinite points at both ends of each strip stop the walks.
    stride = width + head + 1
    size = n + (strips + 1) * (head + 1)
    xs, ys = np.full(size, np.inf), np.full(size, np.inf)
    for s in range(strips):
        end = min(n, (s + 1) * width)
        least[s], most[s], cursor[s] = x[by_x[s * width]], x[by_x[end - 1]], s * stride + head + 1
        for rank in range(s * width, end):
            strip[by_x[rank]] = s
    for i in range(n):
        xs[cursor[strip[i]]], ys[cursor[strip[i]]] = x[i], y[i]
        cursor[strip[i]] += 1
    heads, distances = np.full((strips, k, width), np.inf), np.empty(width)
    for s in range(strips):
        start, count = s * stride + head + 1, min(width, n - s * width)
        for shift in range(-head, head + 1):
            if shift != 0:
                a, b = np.uint64(start), np.uint64(start + shift)
                for m in range(np.uint64(count)):
                    distances[m] = max(abs(xs[a + m] - xs[b + m]), abs(ys[a + m] - ys[b + m]))
                for t in range(k):
                    for i in range(count):
                        held, distance = heads[s, t, i], distances[i]
                        heads[s, t, i], distances[i] = min(held, distance), max(held, distance)
    radii, nearest = np.empty(n), np.empty(k)
    for i in range(n - 1, -1, -1):
        own, u, v = strip[i], x[i], y[i]
        cursor[own] -= 1
        for t in range(k):
            nearest[t] = heads[own, t, cursor[own] - own * stride - head - 1]
        radius = nearest[k - 1]
        for side in range(1, -2, -2):
            s = own if side == 1 else own - 1
            while 0 <= s < strips and max(least[s] - u, u - most[s]) < radius:
                skipped = head + 1 if s == own else 0
                for j, step in ((cursor[s] + skipped, 1), (cursor[s] - max(skipped, 1), -1)):
                    while abs(ys[np.uint64(j)] - v) < radius:
                        d = max(abs(xs[np.uint64(j)] - u), abs(ys[np.uint64(j)] - v))
                        if d < radius:
                            for t in range(k):
                                radius = min(nearest[t], d)
                                nearest[t], d = radius, max(nearest[t], d)
                        j += step
                s += side
        radii[i] = radius
    return radii


@kernel
def sum_count_weights(ordered: Floats, centres: Floats, radii: Floats, weight: Floats) -> float:
    """The sum over centres of `weight[count of values strictly within the radius]`."""
    low, high = np.zeros(len(centres), np.uint64), np.zeros(len(centres), np.uint64)
    span = len(ordered) + 1
    # All the binary searches advance together and without branches, so none waits for another.
    while span > 1:
        half = np.uint64(span // 2)
        probe = ordered[span // 2 - 1 :]
        for i in range(len(centres)):
            low[i] += half * np.uint64(centres[i] - probe[low[i]] >= radii[i])
            high[i] += half * np.uint64(probe[high[i]] - centres[i] < radii[i])
        span -= span // 2
    total = 0.0
    for i in range(len(centres)):
        total += weight[max(high[i], low[i]) - low[i]]
    return total
