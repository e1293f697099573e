"""The criteria that choose among sufficient subsets, and the branch and bound that applies them."""

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.jit import kernel
from ..core.binning import Codes
from ..core.ties import TOLERANCE, argsort_descending
from ..information.counting import Columns
from ..information.rows import Cells
from .decisions import DecisionTable

CRITERIA = ("occam", "fewest", "mdl", "max_entropy", "least_general")
OCCAM, FEWEST, MDL, MAX_ENTROPY, LEAST_GENERAL = range(5)

SortKey = tuple[float, float, float]
"""A subset's cost under the criterion, its size and H(S,Y). Lower is better, in that order."""
Partitions = tuple[Cells, Cells, Ints]
"""For each depth: rows grouped by cell, where each cell starts, and the number of cells.

A row alone in its cell is left out. Within a cell, rows stay in the order of their classes.
"""


class SubsetOptimizer:
    """Compares and searches the sufficient subsets of `table` under `criterion`."""

    def __init__(self, table: DecisionTable, criterion: str) -> None:
        self.table = table
        self.criterion = CRITERIA.index(criterion)
        self.columns, self.fixed = table.columns, np.empty(0, np.int64)
        if table.strata is not None:
            # The search takes the covariates as one more column, which is in the core.
            codes = np.vstack([table.columns.codes, table.strata.codes.astype(np.uint16)])
            self.columns = Columns(codes, np.r_[table.columns.sizes, table.strata.size])
            self.fixed = np.array([len(table.columns)])
        self.value_bits = np.log2(self.columns.compute_occupancy()[1])

    def choose_best(self, subsets: list[list[int]]) -> list[int]:
        """Return the best of `subsets`. Ties go to the lower indices."""
        winner, *others = sorted(map(list, {tuple(sorted(subset)) for subset in subsets}))
        for subset in others:
            if _compare_keys(self._compute_key(subset), self._compute_key(winner), TOLERANCE) < 0:
                winner = subset
        return winner

    def search(self, known: list[int], core: list[int], limit: int) -> tuple[list[int], int, bool]:
        """Improve on a known subset. Return the best, the steps taken and whether it is proven."""
        columns, y = self.columns, self.table.y
        chosen = np.isin(np.arange(len(columns)), [*known, *self.fixed])
        steps, proven = _search_subsets(
            columns.codes,
            np.ascontiguousarray(columns.codes.T),
            y.codes,
            self.table.decision.codes,
            np.argsort(y.codes, kind="stable").astype(np.uint32),
            np.array([*core, *self.fixed], np.int64),
            argsort_descending(columns.compute_information(y)),
            self.criterion,
            self.value_bits,
            float(np.log2(y.size)),
            chosen,
            self._compute_key(known),
            int(limit),
            TOLERANCE,
        )
        # An unfinished search may hold a subset before it meets the irreducible one within it.
        chosen[self.fixed] = False
        return self.table.prune(np.flatnonzero(chosen).tolist()), steps, proven

    def _compute_key(self, subset: list[int]) -> SortKey:
        columns, y = self.columns, self.table.y
        subset = subset + self.fixed.tolist()
        joint = columns.join(subset)
        grid_bits, class_bits = float(self.value_bits[subset].sum()), float(np.log2(y.size))
        entropy = (joint & y).compute_entropy()
        return _compute_sort_key(
            self.criterion, len(subset), entropy, joint.size, grid_bits, class_bits, len(columns)
        )


@kernel
def _compute_sort_key(
    criterion: int,
    size: int,
    entropy: float,
    cells: int,
    grid_bits: float,
    class_bits: float,
    n_columns: int,
) -> SortKey:
    cost = float(size)
    if criterion == OCCAM:
        cost = entropy
    elif criterion == MDL:
        # Name the columns, then list each seen cell with its class. The second part of the code,
        # n H(Y|S), is the same for all sufficient subsets.
        cost = size * np.log2(n_columns + 1) + cells * (grid_bits + class_bits)
    elif criterion == MAX_ENTROPY:
        cost = -entropy
    elif criterion == LEAST_GENERAL:
        cost = np.log2(cells) - grid_bits
    return cost, float(size), entropy


@kernel
def _compare_keys(a: SortKey, b: SortKey, tolerance: float) -> int:
    """`tolerance` is passed in, as a cached kernel would not see a change in another file."""
    for i in range(3):
        if abs(a[i] - b[i]) > tolerance * max(abs(b[i]), 1.0):
            return -1 if a[i] < b[i] else 1
    return 0


@kernel
def _split_partition(parts: Partitions, source: int, target: int, x: Codes, scratch: Cells) -> None:
    """Divide the cells at one depth by a column. `scratch[0]` is 0 on entry and on return."""
    rows, out, starts = parts[0][source], parts[0][target], parts[1][target]
    count, offsets = scratch[0], scratch[1]
    cells = filled = 0
    for cell in range(parts[2][source]):
        first, stop = parts[1][source, cell], parts[1][source, cell + 1]
        for at in range(first, stop):
            count[x[rows[at]]] += 1
        for at in range(first, stop):
            level = x[rows[at]]
            if count[level]:
                # A row that is alone goes to the slot past the end, which nothing reads.
                offsets[level] = len(out) - 1
                if count[level] > 1:
                    starts[cells] = offsets[level] = filled
                    filled += count[level]
                    cells += 1
                count[level] = 0
            out[offsets[level]] = rows[at]
            offsets[level] += 1
    starts[cells] = filled
    parts[2][target] = cells


@kernel
def _describe_partition(
    parts: Partitions, depth: int, y: Cells, decision: Cells, n_log_n: Floats
) -> tuple[float, int, bool]:
    """H(S,Y), the number of occupied cells, and whether S is sufficient."""
    rows, starts, cells = parts[0][depth], parts[1][depth], parts[2][depth]
    total, sufficient = 0.0, True
    for cell in range(cells):
        run = 1
        for at in range(starts[cell] + 1, starts[cell + 1]):
            sufficient &= decision[rows[at]] == decision[rows[at - 1]]
            if y[rows[at]] != y[rows[at - 1]]:
                total += n_log_n[run]
                run = 0
            run += 1
        total += n_log_n[run]
    n = len(y)
    return (n_log_n[n] - total) / n, n - starts[cells] + cells, sufficient


@kernel
def _find_closest_conflict(
    parts: Partitions, depth: int, by_row: Codes, decision: Cells, free: Codes
) -> tuple[np.uint32, np.uint32]:
    """Two rows of one cell and different decisions, which differ in few of the free columns."""
    rows, starts = parts[0][depth], parts[1][depth]
    fewest, pair = np.uint32(len(free) + 1), (rows[0], rows[0])
    for cell in range(parts[2][depth]):
        first, last = rows[starts[cell]], rows[starts[cell + 1] - 1]
        for at in range(starts[cell] + 1, starts[cell + 1]):
            row = rows[at]
            other = first if decision[row] != decision[first] else last
            if decision[row] != decision[other]:
                differing = np.uint32(0)
                for j in range(len(free)):
                    differing = np.uint32(
                        differing + (free[j] & (by_row[row, j] != by_row[other, j]))
                    )
                if differing < fewest:
                    fewest, pair = differing, (row, other)
                    if fewest <= 1:
                        return pair
    return pair


@kernel
def _has_redundant_column(
    parts: Partitions,
    path: Ints,
    start: int,
    depth: int,
    codes: Codes,
    decision: Cells,
    scratch: Cells,
) -> bool:
    """Whether a column of `path` separates no conflicting rows that the others do not."""
    for left_out in range(start, depth - 1):
        source = left_out
        for d in range(left_out + 1, depth):
            _split_partition(parts, source, depth + 1 + d % 2, codes[path[d]], scratch)
            source = depth + 1 + d % 2
        rows, starts, x = parts[0][source], parts[1][source], codes[path[left_out]]
        for cell in range(parts[2][source]):
            mixed = parted = False
            for at in range(starts[cell] + 1, starts[cell + 1]):
                mixed |= decision[rows[at]] != decision[rows[at - 1]]
                parted |= x[rows[at]] != x[rows[at - 1]]
            if mixed and parted:
                break
        else:
            return True
    return False


@kernel
def _search_subsets(
    codes: Codes,
    by_row: Codes,
    y: Cells,
    decision: Cells,
    by_class: Cells,
    core: Ints,
    priority: Ints,
    criterion: int,
    value_bits: Floats,
    class_bits: float,
    chosen: Bools,
    incumbent_key: SortKey,
    limit: int,
    tolerance: float,
) -> tuple[int, bool]:
    """Depth first from the core, leaving the best subset in `chosen`. A step is one subset.

    Some column must separate each conflicting pair of rows, so a node branches on the columns that
    separate one pair. A tried column is excluded from its siblings, so no subset is visited twice.
    """
    p, n = codes.shape
    deepest = min(p, n) + 3
    parts = (
        np.empty((deepest, n + 1), np.uint32),
        np.empty((deepest, n // 2 + 1), np.uint32),
        np.empty(deepest, np.int64),
    )
    n_log_n, scratch = np.zeros(n + 1), np.zeros((2, 2**16), np.uint32)
    for i in range(n):
        parts[0][0, i] = by_class[i]
        n_log_n[i + 1] = (i + 1) * np.log2(i + 1)
    parts[1][0, 0], parts[1][0, 1], parts[2][0] = 0, n, 1
    path, cursor = np.zeros(deepest, np.int64), np.zeros(deepest, np.int64)
    pairs, grid_bits = np.zeros((deepest, 2), np.int64), np.zeros(deepest)
    free, closed_at = np.zeros(p, np.uint16), np.zeros(p, np.int64)
    for j in range(p):
        free[j] = 1
    for d in range(len(core)):
        path[d], free[core[d]] = core[d], 0
        grid_bits[d + 1] = grid_bits[d] + value_bits[core[d]]
        _split_partition(parts, d, d + 1, codes[core[d]], scratch)

    # Only these costs never fall as a subset grows, so only they give a bound.
    bounded = criterion <= MDL
    depth, start, steps = len(core), len(core), 0
    while True:
        steps += 1
        entropy, cells, sufficient = _describe_partition(parts, depth, y, decision, n_log_n)
        size = depth + (not sufficient)
        rank = _compute_sort_key(criterion, size, entropy, cells, grid_bits[depth], class_bits, p)
        order = _compare_keys(rank, incumbent_key, tolerance)
        alive = order <= 0 or not (bounded or sufficient)
        if alive and not bounded:
            alive = not _has_redundant_column(parts, path, start, depth, codes, decision, scratch)
        cursor[depth] = p
        if alive and not sufficient:
            cursor[depth] = 0
            pairs[depth, 0], pairs[depth, 1] = _find_closest_conflict(
                parts, depth, by_row, decision, free
            )
        elif alive and _update_incumbent(chosen, path, depth, order < 0):
            incumbent_key = rank
        column = -1
        while column < 0:
            if cursor[depth] < p:
                j = priority[cursor[depth]]
                cursor[depth] += 1
                if free[j] and by_row[pairs[depth, 0], j] != by_row[pairs[depth, 1], j]:
                    column = j
            elif depth == start:
                return steps, True
            else:
                for j in range(p):
                    free[j] |= closed_at[j] == depth
                depth -= 1
        if steps == limit:
            return steps, False
        path[depth], free[column], closed_at[column] = column, 0, depth
        grid_bits[depth + 1] = grid_bits[depth] + value_bits[column]
        _split_partition(parts, depth, depth + 1, codes[column], scratch)
        depth += 1


@kernel
def _update_incumbent(chosen: Bools, path: Ints, depth: int, better: bool) -> bool:
    """Replace `chosen` by `path` if that is better, or ties with lower indices."""
    members = np.zeros(len(chosen), np.uint16)
    for d in range(depth):
        members[path[d]] = 1
    for j in range(len(chosen)):
        if not better and chosen[j] and not members[j]:
            return False
        better |= members[j] and not chosen[j]
        chosen[j] = members[j]
    return True
