"""The length of the target's code given a subset, and the search that shortens it."""

import numpy as np
from scipy.special import gammaln

from ...core.arrays import Floats
from ..core.ties import find_best
from ..information.counting import Variable, Weights
from .decisions import DecisionTable

# From cells that are nearly pure to cells that all follow the class priors.
CONCENTRATIONS = np.logspace(-2, 6, 9, base=4)
# Bits. A change must save more than rounding error.
MIN_SAVING_BITS = 1e-6


class TwoPartCode:
    """A two-part code: log2(p + 1) bits to name each column of S, then the labels cell by cell.

    A label of class k has probability (m_k + a prior_k) / (m + a), after m earlier rows of its
    cell, m_k of them in class k. A row alone in its cell thus costs what it does without S, and
    splitting the rows finely saves nothing. The code also names a, the best of nine values.
    `design_effect` rows count as one.
    """

    def __init__(self, table: DecisionTable, design_effect: float = 1.0) -> None:
        self.table, self.design_effect = table, design_effect
        self.name_bits = float(np.log2(len(table.columns) + 1))
        n = table.columns.n_rows
        self._denominators = _compute_log_rising_factorial(CONCENTRATIONS, n, design_effect)
        self._classes = []
        for k in range(table.y.size):
            rows = np.flatnonzero(table.y.codes == k)
            numerators = _compute_log_rising_factorial(
                CONCENTRATIONS * len(rows) / n, len(rows), design_effect
            )
            self._classes.append((rows, table.columns.select_rows(rows), numerators))

    def compute_label_bits(self, joint: Variable) -> float:
        """Bits for the labels, given this variable."""
        bits = self._denominators.sum_cells(joint)
        for rows, _, numerators in self._classes:
            bits -= numerators.sum_cells(joint.select_rows(rows))
        return float(bits.min())

    def compute_candidate_bits(self, joint: Variable) -> Floats:
        """Bits for the labels, given this variable and each column in turn."""
        bits = self.table.columns.sum_weights(self._denominators, joint)
        for rows, columns, numerators in self._classes:
            bits -= columns.sum_weights(numerators, joint.select_rows(rows))
        shortest: Floats = bits.min(axis=0)
        return shortest

    def compute_length(self, subset: list[int]) -> float:
        """All bits. The empty subset has only the priors, and no concentration to name."""
        if not subset and self.table.strata is None:
            return self.table.columns.n_rows * self.table.y.compute_entropy() / self.design_effect
        names = len(subset) * self.name_bits + float(np.log2(len(CONCENTRATIONS)))
        return names + self.compute_label_bits(self.table.join_columns(subset))

    def optimize_subset(self, start: list[int]) -> list[int]:
        """Remove and add single columns until no such change shortens the code."""
        subset = list(start)
        while True:
            joint = self.table.join_columns(subset)
            now = self.compute_label_bits(joint)
            without = np.array(
                [self.compute_label_bits(v) for v in self.table.join_leave_one_out(subset)]
            )
            if subset and without.min() - self.name_bits < now - MIN_SAVING_BITS:
                subset.pop(find_best(-without))
            elif (added := self.compute_candidate_bits(joint)).min(
                initial=now
            ) + self.name_bits < now - MIN_SAVING_BITS:
                subset.append(find_best(-added))
            else:
                return sorted(subset)


def _compute_log_rising_factorial(start: Floats, n: int, design_effect: float) -> Weights:
    """log2 of a (a + 1) ... (a + m - 1), for each start a and m = count / design_effect up to n."""
    a = start[:, None]
    return Weights.build((gammaln(a + np.arange(n + 1) / design_effect) - gammaln(a)) / np.log(2))
