"""The tie rule: scores that agree to about ten digits are equal, and the lower index wins.

A ranking always keeps k columns, so `tied_` marks those that only this rule selected:

- Any method: constant columns.
- One score for each column: a score of 0 and any after it, or the score of a column beyond k.
- forward, mrmr, jmi and cmim: a step that tied with a column never selected, if it gained nothing
  or the tie lasted up to k.
- rfe and rfe_forest: an importance of 0, or that of a dropped column, in the round that leaves k.
- backward: a tie with a dropped column in any round, unless the column improves on those ranked
  before it.
- two_stage: the ties of `second`, and the padding after a self-sizing stage.

A tie among copies of one column does not count, since the copies are interchangeable.
"""

import math
from collections.abc import Callable

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from .copies import is_duplicate_set
from .table import Table

TOLERANCE = 1e-10


def argsort_descending(scores: Floats) -> Ints:
    """Indices from the highest score to the lowest, with NaN last."""
    order = np.argsort(-scores)
    ranked = scores[order]
    tied = np.isclose(ranked[1:], ranked[:-1], rtol=TOLERANCE, atol=0, equal_nan=True)
    if not tied.any():
        return order
    # One key, the run of tied scores and then the index, lets NumPy use its vectorised sort.
    keys: Ints = np.cumsum(np.r_[False, ~tied]) * len(order) + order
    return np.sort(keys) % len(order)


def find_best(scores: Floats) -> int:
    """The index of the highest score. Mask candidates with -inf, not NaN."""
    top = float(scores[scores.argmax()])
    return int((scores >= (top - TOLERANCE * abs(top) if math.isfinite(top) else top)).argmax())


def match_score(scores: Floats, score: float) -> Bools:
    """Which of `scores` tie with `score`, which is not NaN."""
    margin = TOLERANCE * abs(score) if math.isfinite(score) else 0.0
    return (scores >= score - margin) & (scores <= score + margin)


def find_tied(scores: Floats, kept: Ints, table: Table, *, zero_is_null: bool = True) -> Ints:
    """Those of `kept`, the indices of the best `scores` in order, that only the tie rule chose.

    They have no score (NaN), or tie with a column that was not kept. A tie among copies of one
    column does not count, since any of them is the same finding. With `zero_is_null`, a score of 0
    means that the method has no use for a column, and so does any score that ranks after a 0.
    """
    tied = np.isnan(scores)
    if zero_is_null and (scores == 0).any():
        tied |= scores <= 0
    if len(kept) and not tied[kept[-1]]:
        last = match_score(scores, float(scores[kept[-1]]))
        is_split = np.count_nonzero(last) > np.count_nonzero(last[kept])
        if is_split and not is_duplicate_set(table, np.flatnonzero(last)):
            tied |= last
    return kept[tied[kept]]


class StepTies:
    """Passes to `mark` those of a forward search's first `k` columns that only the tie rule chose.

    Such a column tied with one that was never chosen, which is not its copy. In addition, it
    brought no gain, or the same tie lasted up to step `k`.
    """

    def __init__(self, table: Table, k: int, mark: Callable[[Ints], None]) -> None:
        self._table, self._k, self._mark = table, k, mark
        self._steps: list[tuple[int, Ints, bool]] = []

    def add_step(self, candidates: Ints, scores: Floats, index: int, *, has_gain: bool) -> None:
        """Record that `candidates[index]` had the best of `scores`."""
        if len(self._steps) >= self._k:
            return
        equals = candidates[match_score(scores, float(scores[index]))]
        self._steps.append((int(candidates[index]), equals, has_gain))
        if len(self._steps) == self._k and any(len(step[1]) > 1 for step in self._steps):
            self._mark(self._find_tied())

    def _find_tied(self) -> Ints:
        is_excluded = np.ones(self._table.shape[1], bool)
        is_excluded[[chosen for chosen, _, _ in self._steps]] = False
        last = self._steps[-1][1]
        tied, at_cut, is_lasting = [], last[is_excluded[last]], True
        for chosen, equals, has_gain in reversed(self._steps):
            is_lasting = is_lasting and len(at_cut) > 0 and bool(np.isin(at_cut, equals).all())
            is_open = is_excluded[equals].any() and (is_lasting or not has_gain)
            if is_open and not (has_gain and is_duplicate_set(self._table, equals)):
                tied.append(chosen)
        return np.array(tied, np.int64)
