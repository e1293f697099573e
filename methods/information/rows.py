"""Kernels that count cells row by row, for any number of levels."""

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats, Ints
from ...core.jit import kernel
from ..core.binning import Codes

Cells = NDArray[np.uint32]


@kernel
def argsort_codes(codes: Cells, size: int) -> Cells:
    """The rows in the order of their codes."""
    start = np.zeros(size + 1, np.int64)
    for code in codes:
        start[code + 1] += 1
    for code in range(size):
        start[code + 1] += start[code]
    order = np.empty(len(codes), np.uint32)
    for row in range(len(codes)):
        order[start[codes[row]]] = row
        start[codes[row]] += 1
    return order


@kernel
def join_codes(x: Codes | Cells, size: int, other: Cells, order: Cells, out: Cells) -> int:
    """Number the occupied cells of (other, x), given the rows in the order of `other`."""
    latest = np.zeros(size, np.int64)
    cells = first = 0
    current = other[order[0]]
    for row in order:
        first = cells if other[row] != current else first
        current = other[row]
        new = latest[x[row]] <= first
        cells += new
        cell = cells if new else latest[x[row]]
        latest[x[row]] = cell
        out[row] = cell - 1
    return cells


@kernel
def _count_cells(x: Codes, size: int, other: Cells, table: Cells) -> None:
    """Add each row to its cell of the table of (other, x)."""
    width = np.uint64(size)
    for row in range(len(x)):
        table[other[row] * width + x[row]] += np.uint32(1)


@kernel
def sum_cell_weights(
    codes: Codes, sizes: Ints, among: Ints, other: Cells, other_size: int, weights: Ints
) -> Ints:
    """For each row of weights and each column x, the total over the cells of (x, other)."""
    n = len(other)
    totals = np.empty((len(weights), len(among)), np.int64)
    table = np.zeros(8 * n, np.uint32)
    order, joint = np.empty(0, np.uint32), np.empty(n, np.uint32)
    for at in range(len(among)):
        x, size = codes[among[at]], sizes[among[at]]
        cells = size * other_size
        if cells <= len(table):
            _count_cells(x, size, other, table)
        else:
            # Most of this grid is empty, so only the occupied cells get an index in the table.
            if len(order) == 0:
                order = argsort_codes(other, other_size)
            cells = join_codes(x, size, other, order, joint)
            for row in range(n):
                table[joint[row]] += np.uint32(1)
        for w in range(len(weights)):
            total = 0
            for cell in range(cells):
                total += weights[w, table[cell]]
            totals[w, at] = total
        for cell in range(cells):
            table[cell] = 0
    return totals


@kernel
def compute_pearson_statistics(codes: Codes, sizes: Ints, y: Cells, class_counts: Ints) -> Floats:
    """The chi-square statistic of each column against y."""
    statistic = np.zeros(len(codes))
    for j in range(len(codes)):
        size = sizes[j]
        table = np.zeros(size * len(class_counts), np.uint32)
        _count_cells(codes[j], size, y, table)
        for level in range(size):
            rows = 0
            for c in range(len(class_counts)):
                rows += table[c * size + level]
            for c in range(len(class_counts)):
                expected = rows * class_counts[c] / len(y)
                if expected > 0:
                    statistic[j] += (table[c * size + level] - expected) ** 2 / expected
    return statistic
