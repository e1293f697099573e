"""Counts of cells, and the entropies computed from them, in bits.

Cells are counted row by row in rows.py or, for packed columns, on the bit planes of bits.py.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.jit import kernel
from ..core.binning import Bins, Codes
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.table import Table, as_table
from ..core.target_tails import isolate_tails
from .bits import Planes, pack_bits, sum_packed_weights
from .rows import Cells, argsort_codes, compute_pearson_statistics, join_codes, sum_cell_weights

ENTROPY_TOLERANCE = 1e-12
"""Differences of entropies below this are rounding error."""
PACKED_CELLS = 128
"""Bit planes cost time for each cell of a table, and beat counting rows up to about this many."""


@dataclass(frozen=True)
class Weights:
    """Functions of a cell's count, a row each, and 0 for an empty cell.

    They are stored as integers, so that their sum does not depend on the order of the cells:
    columns that differ only in the names of their levels tie exactly.
    """

    whole: Ints
    unit: float

    @classmethod
    def build(cls, values: Floats) -> Self:
        """From the values at the counts 0 to n."""
        n = values.shape[1] - 1
        greatest_sum = n * np.abs(values[:, 1:] / np.arange(1, n + 1)).max()
        unit = 2.0 ** (np.frexp(greatest_sum)[1] - 62)
        return cls(np.rint(values / unit).astype(np.int64), unit)

    def sum_cells(self, variable: "Variable") -> Floats:
        """For each row of weights, the total over the cells of one variable."""
        totals: Floats = self.whole.take(variable.count_levels(), axis=1).sum(axis=1) * self.unit
        return totals


@lru_cache(maxsize=8)
def build_entropy_weights(n: int) -> Weights:
    """Each cell's contribution to the entropy of n rows."""
    fraction = np.arange(1, n + 1) / n
    return Weights.build(np.r_[0, -fraction * np.log2(fraction)][None])


@lru_cache(maxsize=8)
def build_occupancy_weights(n: int) -> Weights:
    """Each cell's contribution to the entropy, and to the number of occupied cells."""
    entropy = build_entropy_weights(n)
    return Weights.build(
        np.vstack([entropy.whole * entropy.unit, np.minimum(np.arange(n + 1), 1) / n])
    )


@dataclass(frozen=True)
class Variable:
    """One discrete variable, perhaps the joint of many: a code below `size` for each row."""

    codes: Cells
    size: int

    @classmethod
    def make_constant(cls, n: int) -> Self:
        return cls(np.zeros(n, np.uint32), 1)

    def __and__(self, other: Self) -> Self:
        """The joint variable. Every one of its codes occurs."""
        joint = np.empty_like(self.codes)
        order = argsort_codes(self.codes, self.size)
        return type(self)(joint, join_codes(other.codes, other.size, self.codes, order, joint))

    def select_rows(self, index: Ints) -> Self:
        return type(self)(self.codes[index], self.size)

    def count_levels(self) -> Ints:
        return np.bincount(self.codes, minlength=self.size)

    def compute_entropy(self) -> float:
        return float(build_entropy_weights(len(self.codes)).sum_cells(self)[0])

    def compute_information(self, other: Self) -> float:
        shared = self.compute_entropy() + other.compute_entropy() - (self & other).compute_entropy()
        return shared if shared >= ENTROPY_TOLERANCE else 0.0


@dataclass(frozen=True)
class Columns:
    """Discrete columns. The parameter `among` selects column indices; None means all."""

    codes: Codes
    """Shape (p, n). Missing is a level like any other."""
    sizes: Ints
    """Each column's codes are below its size."""
    planes: tuple[Planes, Ints] | None = None

    @classmethod
    def build(cls, table: Table, bins: int) -> Self:
        """Levels as they are, and numbers with over `bins` values in quantile bins."""
        check_count("bins", bins, 2)
        codes = Bins.fit(table, bins).transform(table)
        return cls(codes, codes.max(axis=1).astype(np.int64) + 1)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, column: int) -> Variable:
        return Variable(self.codes[column].astype(np.uint32), int(self.sizes[column]))

    @property
    def n_rows(self) -> int:
        return int(self.codes.shape[1])

    def select_rows(self, index: Ints) -> Self:
        return type(self)(np.take(self.codes, index, axis=1), self.sizes)

    def select_columns(self, index: Ints) -> Self:
        return type(self)(self.codes[index], self.sizes[index])

    def pack(self) -> Self:
        """Return the columns with bit planes, which make repeated counting faster."""
        starts = np.concatenate([[0], self.sizes.cumsum()])
        if starts[-1] > len(self) * PACKED_CELLS**0.5:
            return self
        return replace(self, planes=(pack_bits(self.codes, starts), starts))

    def join(self, columns: Iterable[int]) -> Variable:
        joint = Variable.make_constant(self.n_rows)
        for column in columns:
            if joint.size == self.n_rows:
                break
            joint &= self[column]
        return joint

    def sum_weights(
        self, weights: Weights, other: Variable | None, among: Ints | None = None
    ) -> Floats:
        """For each row of weights and each column x, the total over the cells of (x, other)."""
        other = other or Variable.make_constant(self.n_rows)
        among = np.arange(len(self)) if among is None else among
        if self.planes and other.size <= self._get_max_packed_levels():
            masks = pack_bits(other.codes.astype(np.uint16)[None], np.array([0, other.size]))
            totals = sum_packed_weights(*self.planes, among, masks, weights.whole)
        else:
            totals = sum_cell_weights(
                self.codes, self.sizes, among, other.codes, other.size, weights.whole
            )
        sums: Floats = totals * np.float64(weights.unit)
        return sums

    def _get_max_packed_levels(self) -> int:
        """The maximum level count of another variable for which bit planes are faster."""
        return len(self) * PACKED_CELLS // int(self.planes[1][-1]) if self.planes else 0

    def compute_entropies(self, other: Variable | None = None, among: Ints | None = None) -> Floats:
        """H(x, other) for each column x."""
        entropies: Floats = self.sum_weights(build_entropy_weights(self.n_rows), other, among)[0]
        return entropies

    def compute_occupancy(
        self, other: Variable | None = None, among: Ints | None = None
    ) -> tuple[Floats, Floats]:
        """H(x, other) and the number of occupied cells of (x, other), for each column x."""
        entropies, fraction = self.sum_weights(build_occupancy_weights(self.n_rows), other, among)
        return entropies, np.rint(fraction * self.n_rows)

    def compute_information(self, y: Variable, entropies: Floats | None = None) -> Floats:
        """I(x; y) for each column x. `entropies` is H(x), if already computed."""
        entropies = self.compute_entropies() if entropies is None else entropies
        return round_to_zero(entropies + y.compute_entropy() - self.compute_entropies(y))

    def build_pair_information(self, entropies: Floats) -> Callable[[int, Ints], Floats]:
        """Given each H(x), a function from a column s and `among` to I(x; s)."""
        weights, limit = build_entropy_weights(self.n_rows), self._get_max_packed_levels()

        def compute_information(s: int, among: Ints) -> Floats:
            if self.planes and self.sizes[s] <= limit:
                planes, starts = self.planes
                masks = planes[:, starts[s] : starts[s + 1]].copy()
                totals = sum_packed_weights(planes, starts, among, masks, weights.whole)
            else:
                x = self[s]
                totals = sum_cell_weights(
                    self.codes, self.sizes, among, x.codes, x.size, weights.whole
                )
            return _compute_pair_information(entropies, s, among, totals, weights.unit)

        return compute_information

    def compute_joint_information(
        self, other: Variable, y: Variable, among: Ints | None = None
    ) -> Floats:
        """I(x, other; y) for each column x."""
        with_y = self.compute_entropies(other & y, among)
        return round_to_zero(self.compute_entropies(other, among) + y.compute_entropy() - with_y)

    def compute_chi_square(self, y: Variable) -> Floats:
        """Pearson's statistic of each column against y."""
        return compute_pearson_statistics(self.codes, self.sizes, y.codes, y.count_levels())


def discretise_problem(problem: Problem, bins: int) -> tuple[Columns, Variable]:
    """The columns and the target as levels. A continuous target is binned like a column."""
    problem = isolate_tails(problem)
    columns = Columns.build(problem.table, bins)
    if not problem.n_classes:
        return columns, Columns.build(as_table(problem.y[:, None]), bins)[0]
    classes = Variable(problem.y.astype(np.uint32), problem.n_classes)
    return columns, Variable.make_constant(columns.n_rows) & classes


def compute_mutual_information(problem: Problem, bins: int) -> Floats:
    """I(x; y) for each column, by counting levels or quantile bins."""
    columns, y = discretise_problem(problem, bins)
    return columns.compute_information(y)


@kernel
def round_to_zero(difference: Floats) -> Floats:
    """A difference of entropies that is 0 in exact arithmetic becomes 0, so that zeros tie."""
    out = np.empty(len(difference))
    for i in range(len(out)):
        out[i] = 0.0 if abs(difference[i]) < ENTROPY_TOLERANCE else difference[i]
    return out


@kernel
def _compute_pair_information(
    entropies: Floats, s: int, among: Ints, totals: Ints, unit: float
) -> Floats:
    """H(x) + H(s) - H(x, s), with the last as totals of integer weights."""
    out = np.empty(len(among))
    for at in range(len(among)):
        out[at] = entropies[among[at]] + entropies[s] - totals[0, at] * unit
    return round_to_zero(out)


def estimate_bias(cell_counts: Floats, y: Variable) -> Floats:
    """The expected I(x; y) under independence, given each x's number of occupied cells."""
    bias: Floats = (cell_counts - 1) * (y.size - 1) / (2 * len(y.codes) * np.log(2))
    return bias


def divide_or_zero(top: Floats, bottom: Floats) -> Floats:
    """top / bottom, and 0 where bottom is 0."""
    quotient: Floats = np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
    return quotient
