"""Sufficiency as an exact test on integers, and backward pruning by that test."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from operator import and_
from typing import Self

import numpy as np

from ...core.arrays import Bools
from ..information.counting import Columns, Variable


@dataclass(frozen=True)
class DecisionTable:
    """Discrete columns X and a target Y.

    A row's decision is the distribution of Y among the rows that equal it in all of X.
    H(Y|S) = H(Y|X) exactly when S determines the decision, so no tolerance is involved.
    """

    columns: Columns
    y: Variable
    decision: Variable
    strata: Variable | None = None
    """The covariates, which are part of X and of every S."""

    @classmethod
    def build(cls, columns: Columns, y: Variable, strata: Variable | None = None) -> Self:
        cells = cls(columns, y, y, strata).join_columns(range(len(columns)))
        mixed = _find_mixed_rows(cells, y)
        kept, cell = np.unique(cells.codes[mixed], return_inverse=True)
        counts = np.zeros((len(kept), y.size))
        np.add.at(counts, (cell, y.codes[mixed]), 1)
        # Division is correctly rounded, so equal fractions are equal floats.
        kinds, kind = np.unique(counts / counts.sum(axis=1)[:, None], axis=0, return_inverse=True)
        decision = y.codes.copy()
        decision[mixed] = y.size + kind[cell]
        return cls(columns, y, Variable(decision, y.size + len(kinds)), strata)

    def join_columns(self, subset: Iterable[int]) -> Variable:
        """The joint variable of the subset and the covariates."""
        joint = self.columns.join(subset)
        return joint if self.strata is None else self.strata & joint

    def find_unresolved(self, joint: Variable) -> Bools:
        """The rows that share their cell with a row of another decision."""
        return _find_mixed_rows(joint, self.decision)

    def is_sufficient(self, joint: Variable) -> bool:
        return not self.find_unresolved(joint).any()

    def prune(self, subset: list[int]) -> list[int]:
        """Drop, last first, every column without which a sufficient subset stays sufficient."""
        later = Variable.make_constant(self.columns.n_rows)
        kept = []
        for column, earlier in zip(subset[::-1], self._join_prefixes(subset)[::-1], strict=True):
            if not self.is_sufficient(earlier & later):
                kept.append(column)
                later &= self.columns[column]
        return sorted(kept)

    def join_leave_one_out(self, subset: list[int]) -> list[Variable]:
        """For each column of a subset, the joint variable of the others."""
        after = self._join_prefixes(subset[::-1])[::-1]
        return list(map(and_, self._join_prefixes(subset), after))

    def find_core(self, sufficient: list[int]) -> list[int]:
        """Return the columns of `sufficient` that every sufficient subset contains."""
        rest = self.columns.join(sorted(set(range(len(self.columns))) - set(sufficient)))
        without = zip(sufficient, self.join_leave_one_out(sufficient), strict=True)
        return [column for column, others in without if not self.is_sufficient(others & rest)]

    def _join_prefixes(self, subset: list[int]) -> list[Variable]:
        """For each column of a subset, the joint variable of those before it."""
        initial = self.join_columns([])
        return list(accumulate((self.columns[j] for j in subset), and_, initial=initial))[:-1]


def _find_mixed_rows(cells: Variable, values: Variable) -> Bools:
    """The rows in whose cell the values differ."""
    index = cells.codes.astype(np.intp)
    example = np.empty(cells.size, np.uint32)
    example[index] = values.codes
    differs = np.zeros(cells.size, bool)
    differs[index[example[index] != values.codes]] = True
    return differs[index]
