"""Boruta's sequential binomial test on each column's hits."""

import numpy as np
from scipy.special import bdtr

from ...core.arrays import Bools, Floats, Ints

CONFIRMED, TENTATIVE, REJECTED = 1, 0, -1
EARLY_ROUNDS, MAX_TRIALS = 20, 50


class HitTest:
    """Tests hits against Binomial(trials, 1/2) in both directions, at `level` over all rounds.

    Rounds reuse the same rows, and late rounds have few shadows. If each were a full trial followed
    by a test, enough rounds would confirm any noise column with a hit rate just over 1/2. So the
    rounds after `EARLY_ROUNDS` divide the rest of `MAX_TRIALS`, and a column that is undecided by
    then is tested for confirmation once, on the hits of all rounds.
    """

    def __init__(self, column_count: int, max_rounds: int, level: float) -> None:
        self.decisions = np.full(column_count, TENTATIVE)
        self.hits = np.zeros(column_count, np.int64)
        self.rounds = 0
        self.min_rounds = int(-np.log2(level)) + 1
        """The number of rounds that decides a column with only hits or only misses."""
        self._max_rounds, self._level = max_rounds, level
        self._max_trials = min(max_rounds, max(MAX_TRIALS, self.min_rounds))
        self._weighted_hits, self._trials = np.zeros(column_count), 0.0

    def add_round(self, hit_columns: Ints) -> None:
        """Record a round in which `hit_columns` exceeded every shadow."""
        self.rounds += 1
        early, weight = self.rounds <= EARLY_ROUNDS, 1.0
        if not early:
            weight = (self._max_trials - EARLY_ROUNDS) / (self._max_rounds - EARLY_ROUNDS)
        self.hits[hit_columns] += 1
        self._weighted_hits[hit_columns] += weight
        self._trials += weight
        undecided, hits = self.decisions == TENTATIVE, self._weighted_hits
        trials = round(self._trials)
        # Future rounds count as misses, so this only anticipates the final decision.
        planned = trials if early else self._max_trials
        misses = planned - np.rint(hits)
        self.decisions[undecided & self._is_significant(misses, planned)] = CONFIRMED
        self.decisions[undecided & self._is_significant(hits, trials)] = REJECTED

    def can_decide(self) -> bool:
        """Return whether the remaining rounds, if all hits or all misses, decide a column."""
        hits = self._weighted_hits[self.decisions == TENTATIVE]
        minority = np.minimum(hits, self._trials - hits)
        is_decidable = self._is_significant(minority, self._max_trials)
        return self.rounds < self._max_rounds and bool(is_decidable.any())

    def _is_significant(self, count: Floats, trials: int) -> Bools:
        return np.asarray(bdtr(np.rint(count), trials, 0.5) < self._level)
