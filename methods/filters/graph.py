"""Nearest neighbours over all columns, for ReliefF and the Laplacian score.

A column adds min(|difference|, cap) to a distance, or the square of that. With the cap above a
numeric column's range and below the difference of two codes, this covers numbers and levels.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats, Ints
from ...core.jit import kernel, vector_kernel
from ..core.dependence import Dependence
from ..core.design import standardise_columns
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.table import Table

Float32s = NDArray[np.float32]

# Distances are held for this many pairs of rows at a time.
BLOCK_PAIRS = 2**24
# Distances this close are equal: rounding must not choose between rows that are equally far.
DISTANCE_TOLERANCE = 1e-10
VECTOR_WIDTH = 64


def shuffle_rows(problem: Problem, max_rows: int | None, seed: int) -> tuple[Ints, int, str]:
    """A random order of the rows, how many of them `max_rows` allows, and a note if not all.

    The order also breaks ties between neighbours.
    """
    check_count("max_rows", max_rows, 2, optional=True)
    n = len(problem.y)
    count = min(n, max_rows or n)
    note = f"scored on {count:,} of {n:,} rows" if count < n else ""
    return np.random.default_rng(seed).permutation(n), count, note


@dataclass(frozen=True)
class MetricSpace:
    rows: Floats
    """Shape (n, p), row-major."""
    caps: Floats
    squared: bool

    @classmethod
    def from_table(cls, table: Table, *, squared: bool) -> "MetricSpace":
        """Manhattan on columns of range 1, or squared Euclidean on columns of variance 1.

        Two levels differ by 1, or by a squared 2 like the average pair of numbers. A missing
        number is the mean, and a missing level is one more level.
        """
        values = standardise_columns(table.values)
        ranges = np.ptp(values, axis=0)
        if not squared:
            values /= np.where(ranges > 0, ranges, 1.0)
        values[:, table.nominal] = 2 * np.fmax(table.values[:, table.nominal], -1)
        caps = np.where(table.nominal, np.sqrt(2) if squared else 1.0, np.inf)
        return cls(np.ascontiguousarray(values), caps, squared)

    def find_neighbours(
        self,
        labels: Ints,
        k: int,
        count: int,
        *,
        exact: bool,
        y: Floats | None = None,
        dependence: Dependence | None = None,
    ) -> tuple[Ints, Ints, Floats]:
        """Flat arrays: the first `count` rows, their k nearest of each label, and the distances.

        Single precision screens the rows, and double precision decides among the close ones.
        Without `exact`, a row that is certainly among the nearest keeps its float32 distance.
        With `y`, all labels are 0, and a row counts as label 1 for those 1 or more away in `y`.
        With `dependence`, no row is a neighbour of one that it depends on.
        """
        n, p = self.rows.shape
        sizes, y = (np.bincount(labels), np.zeros(0)) if y is None else (np.full(2, n), y)
        starts = np.r_[0, np.cumsum(np.minimum(sizes, k))]
        found, distances = np.full((count, starts[-1]), -1), np.full((count, starts[-1]), np.inf)
        # Padding gives the vectorised loop whole steps, in columns and in rows.
        singles = np.zeros((-(-n // 4) * 4, -(-p // 16) * 16), np.float32)
        caps = np.zeros(singles.shape[1], np.float32)
        singles[:n, :p], caps[:p] = self.rows, self.caps
        # Bounds on the error of single precision: from the sum, and from rounding the values.
        epsilon = float(np.finfo(np.float32).eps)
        error = (p + 8) * epsilon
        largest = np.abs(singles[:, :p]).max(axis=0)[np.isinf(self.caps)].astype(np.float64)
        slack = 8 * epsilon * float((largest**2 if self.squared else largest).sum())
        height = max(4, BLOCK_PAIRS // n // 4 * 4)
        for top in range(0, count, height):
            approximate = np.empty(
                (min(height, -(-count // 4) * 4 - top), len(singles)), np.float32
            )
            _estimate_distances(singles, caps, self.squared, top, approximate)
            approximate = approximate[: count - top]
            if dependence is not None:
                approximate[:, :n][
                    dependence.find_dependent_rows(top + np.arange(len(approximate)))
                ] = np.inf
            # A finite limit keeps those rows out even where too few others are left.
            kth = np.minimum(
                _find_kth_smallest(approximate, top, labels, y, starts), np.finfo(np.float32).max
            )
            limits = kth * (1 + error) + slack
            sure = np.zeros_like(kth) if exact else kth * (1 - error) - slack
            _refine_neighbours(
                *self._get_kernel_arguments(),
                approximate,
                sure,
                limits,
                top,
                labels,
                y,
                starts,
                found,
                distances,
            )
        filled = found >= 0
        return np.nonzero(filled)[0], found[filled], distances[filled]

    def sum_differences(self, first: Ints, second: Ints, weights: Floats) -> Floats:
        """For each column, the weighted sum of what it adds to the distances of these pairs."""
        return _sum_differences(*self._get_kernel_arguments(), first, second, weights)

    def _get_kernel_arguments(self) -> tuple[Floats, Floats, bool]:
        return self.rows, self.caps, self.squared


@vector_kernel
def _estimate_distances(
    rows: Float32s, caps: Float32s, squared: bool, top: int, out: Float32s
) -> None:
    """Compute float32 distances from the rows that start at `top` to all rows, four at a time."""
    for i in range(0, len(out), 4):
        a, b, c, d = rows[top + i], rows[top + i + 1], rows[top + i + 2], rows[top + i + 3]
        for j in range(len(rows)):
            if top <= j < top + i:
                for t in range(i, i + 4):
                    out[t, j] = out[j - top, top + t]
                continue
            sa = sb = sc = sd = np.float32(0)
            for f in range(len(caps)):
                x, cap = rows[j, f], caps[f]
                da, db = min(abs(a[f] - x), cap), min(abs(b[f] - x), cap)
                dc, dd = min(abs(c[f] - x), cap), min(abs(d[f] - x), cap)
                if squared:
                    da, db, dc, dd = da * da, db * db, dc * dc, dd * dd
                sa, sb, sc, sd = sa + da, sb + db, sc + dc, sd + dd
            out[i, j], out[i + 1, j], out[i + 2, j], out[i + 3, j] = sa, sb, sc, sd


@kernel
def _find_kth_smallest(
    approximate: Float32s, top: int, labels: Ints, y: Floats, starts: Ints
) -> Floats:
    """For each row of the block and each label, the distance that fills the label's last slot."""
    limits = np.empty((len(approximate), len(starts) - 1))
    least, moving = (
        np.empty((starts[-1], VECTOR_WIDTH), np.float32),
        np.empty(VECTOR_WIDTH, np.float32),
    )
    # Many rows insert into their sorted slots side by side, which needs no branch.
    for first in range(0, len(approximate), VECTOR_WIDTH):
        width = min(VECTOR_WIDTH, len(approximate) - first)
        least.fill(np.inf)
        for j in range(len(labels)):
            for label in range(labels[j], labels[j] + (2 if len(y) else 1)):
                for i in range(width):
                    moving[i] = approximate[np.uint64(first + i), j]
                if len(y):
                    for i in range(width):
                        far = abs(y[np.uint64(top + first + i)] - y[j]) >= 1
                        moving[i] = moving[i] if far == label else np.float32(np.inf)
                if 0 <= j - top - first < width:
                    moving[j - top - first] = np.inf
                for slot in range(np.uint64(starts[label]), np.uint64(starts[label + 1])):
                    for i in range(VECTOR_WIDTH):
                        held, d = least[slot, i], moving[i]
                        least[slot, i], moving[i] = min(held, d), max(held, d)
        for i in range(width):
            for label in range(len(starts) - 1):
                limits[first + i, label] = least[starts[label + 1] - 1, i]
    return limits


@vector_kernel
def _refine_neighbours(
    rows: Floats,
    caps: Floats,
    squared: bool,
    approximate: Float32s,
    sure: Floats,
    limits: Floats,
    top: int,
    labels: Ints,
    y: Floats,
    starts: Ints,
    found: Ints,
    distances: Floats,
) -> None:
    n = len(labels)
    for i in range(top, top + len(limits)):
        # Ties go to the rows that follow i cyclically, so that no row wins every tie.
        for step in range(i + 1, i + n):
            j = step if step < n else step - n
            label = int(abs(y[i] - y[j]) >= 1) if len(y) else labels[j]
            if approximate[i - top, j] > limits[i - top, np.uint64(label)]:
                continue
            d: float = np.float64(approximate[i - top, j])
            if d >= sure[i - top, label]:
                d = 0.0
                for f in range(len(caps)):
                    difference = min(abs(rows[i, f] - rows[j, f]), caps[f])
                    d += difference * difference if squared else difference
            end = slot = starts[label + 1]
            while slot > starts[label] and d < distances[i, slot - 1] * (1 - DISTANCE_TOLERANCE):
                if slot < end:
                    distances[i, slot], found[i, slot] = distances[i, slot - 1], found[i, slot - 1]
                slot -= 1
            if slot < end:
                distances[i, slot], found[i, slot] = d, j


@kernel
def _sum_differences(
    rows: Floats, caps: Floats, squared: bool, first: Ints, second: Ints, weights: Floats
) -> Floats:
    totals = np.zeros(len(caps))
    for pair in range(len(weights)):
        a, b, weight = rows[first[pair]], rows[second[pair]], weights[pair]
        for f in range(len(caps)):
            difference = min(abs(a[f] - b[f]), caps[f])
            totals[f] += weight * (difference * difference if squared else difference)
    return totals
