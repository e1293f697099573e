"""Quantile bins, learned from training rows, for counting and for trees."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats, Ints
from ...core.jit import kernel
from .table import Table

Codes = NDArray[np.uint16]
MAX_CODES = 65_535


@dataclass(frozen=True)
class Bins:
    """Column j has the codes below `sizes[j]`, and the code `sizes[j]` for missing.

    A nominal column keeps its levels, and so does a numeric one with at most `bins` values.
    """

    edges: Floats
    """Shape (p, bins - 1). A number's code is the count of its column's edges below it."""
    sizes: Ints

    @classmethod
    def fit(cls, table: Table, bins: int) -> Self:
        if not 2 <= bins <= MAX_CODES:
            raise ValueError(f"bins must be between 2 and {MAX_CODES:,}, not {bins}.")
        if table.levels.max(initial=0) > MAX_CODES:
            raise ValueError(
                f"A nominal column has {table.levels.max():,} levels, and this method takes "
                f"at most {MAX_CODES:,}. Drop the column, or merge its rare levels."
            )
        ordered = np.ascontiguousarray(np.sort(table.values.T, axis=1))
        edges, sizes = _compute_edges(ordered, min(bins, table.shape[0] + 1))
        return cls(edges, np.where(table.nominal, table.levels, sizes))

    def transform(self, table: Table) -> Codes:
        """The (p, n) codes of any rows of the fitted columns."""
        return _assign_codes(
            np.ascontiguousarray(table.values.T), table.levels, self.edges, self.sizes
        )


@kernel
def _compute_edges(ordered: Floats, bins: int) -> tuple[Floats, Ints]:
    edges = np.full((len(ordered), bins - 1), np.inf)
    sizes = np.empty(len(ordered), np.int64)
    steps = np.empty(ordered.shape[1] + 1, np.int64)
    for j in range(len(ordered)):
        x, n, count = ordered[j], ordered.shape[1], 0
        while n > 0 and np.isnan(x[n - 1]):
            n -= 1
        for i in range(1, n):
            steps[count] = i
            count += x[i] != x[i - 1]
        steps[count] = n
        # Each bin targets an equal fraction of the remaining rows, so that a value which spans
        # several quantiles takes one bin and leaves the others to the remaining values.
        made = start = 0
        for s in range(count):
            if made == bins - 1:
                break
            middle = (steps[s] + steps[s + 1]) / 2
            if count - s < bins - made or (middle - start) * (bins - made) >= n - start:
                start = steps[s]
                edge = x[start - 1] / 2 + x[start] / 2
                edges[j, made] = edge if edge < x[start] else x[start - 1]
                made += 1
        sizes[j] = made + 1
    return edges, sizes


@kernel
def _assign_codes(columns: Floats, levels: Ints, edges: Floats, sizes: Ints) -> Codes:
    out = np.zeros(columns.shape, np.uint16)
    for j in range(len(columns)):
        x, code, edge, size = columns[j], out[j], edges[j], sizes[j]
        if levels[j]:
            for i in range(len(x)):
                code[i] = np.uint16(x[i] if x[i] == x[i] else 0.0)
        elif size <= 32:
            for b in range(size - 1):
                for i in range(len(x)):
                    code[i] += x[i] > edge[b]
        else:
            span = size
            while span > 1:
                half = span // 2
                for i in range(len(x)):
                    code[i] += half * (x[i] > edge[code[i] + half - 1])
                span -= half
        for i in range(len(x)):
            code[i] = code[i] if x[i] == x[i] else size
    return out
