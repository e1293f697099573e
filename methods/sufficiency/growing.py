"""Greedy growth to a sufficient subset, and the pair of columns from which it may start."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.ties import argsort_descending, find_best
from ..information.counting import Columns, Variable, divide_or_zero, estimate_bias, round_to_zero
from .decisions import DecisionTable


def grow_subset(table: DecisionTable, start: list[int], per_bit: bool = False) -> Iterator[int]:
    """Yield `start`, then the column of greatest r(x; Y | S) until S is sufficient.

    With `per_bit`, the gain is divided by H(x | S). A gain of 0 does not end the search, since
    each column of a parity has none until the last.
    """
    yield from start
    joint = table.join_columns(start)
    while (unresolved := table.find_unresolved(joint)).any():
        # Resolved rows add nothing to any gain, and a row alone in its cell nothing to H(x | S).
        rows = np.flatnonzero(joint.count_levels()[joint.codes] > 1 if per_bit else unresolved)
        columns, given, y = (
            table.columns.select_rows(rows),
            joint.select_rows(rows),
            table.y.select_rows(rows),
        )
        with_y = given & y
        added = round_to_zero(columns.compute_entropies(given) - given.compute_entropy())
        gain = round_to_zero(added - (columns.compute_entropies(with_y) - with_y.compute_entropy()))
        column = find_best(
            np.where(added > 0, divide_or_zero(gain, added) if per_bit else gain, -np.inf)
        )
        yield column
        joint &= table.columns[column]


def find_best_pair(table: DecisionTable, limit: int) -> list[int]:
    """The pair of greatest I(xi, xj; Y) less its bias, among the `limit` best single columns."""
    columns, y = table.columns, table.y
    alone = _estimate_unbiased_information(
        columns, table.join_columns([]), y, np.arange(len(columns))
    )
    among = np.sort(argsort_descending(alone)[:limit])
    if len(among) < 2:
        return []
    columns = columns.select_columns(among).pack()
    partners, scores = [], []
    for first in range(len(among) - 1):
        later = np.arange(first + 1, len(among))
        other = columns[first] if table.strata is None else table.strata & columns[first]
        information = _estimate_unbiased_information(columns, other, y, later)
        partners.append(among[later[find_best(information)]])
        scores.append(information.max())
    at = find_best(np.array(scores))
    return [int(among[at]), int(partners[at])]


def _estimate_unbiased_information(
    columns: Columns, other: Variable, y: Variable, among: Ints
) -> Floats:
    """I(x, other; Y) minus its expected value under independence."""
    entropies, cells = columns.compute_occupancy(other, among)
    information = entropies + y.compute_entropy() - columns.compute_entropies(other & y, among)
    return round_to_zero(information - estimate_bias(cells, y))
