import numpy as np
import pytest
from scipy.stats import binom

from fsbench.methods.trees.hit_test import CONFIRMED, REJECTED, TENTATIVE, HitTest

LEVEL = 0.05 / 40


def run_hit_test(hits, level=LEVEL):
    """Of a (rounds, columns) table of hits."""
    hit_test = HitTest(hits.shape[1], len(hits), level)
    while hit_test.can_decide():
        hit_test.add_round(np.flatnonzero(hits[hit_test.rounds] & (hit_test.decisions != REJECTED)))
    return hit_test.decisions


@pytest.mark.parametrize("rounds", [12, 20, 21, 50])
def test_a_column_is_confirmed_in_an_early_round_or_on_the_hits_of_all(rounds):
    hits = np.random.default_rng(0).random((rounds, 3000)) < np.linspace(0, 1, 3000)
    counts, t = hits.cumsum(axis=0), np.arange(1, rounds + 1)[:, None]
    high = (binom.sf(counts - 1, t, 0.5) < LEVEL) & ((t <= 20) | (t == rounds))
    low = binom.cdf(counts, t, 0.5) < LEVEL
    first_high, first_low = (np.where(side, t, np.inf).min(axis=0) for side in (high, low))
    expected = np.select([first_high < first_low, first_low < first_high], [CONFIRMED, REJECTED])
    assert set(expected) == {CONFIRMED, TENTATIVE, REJECTED}
    np.testing.assert_array_equal(run_hit_test(hits), expected)


@pytest.mark.parametrize("rounds", [50, 100, 400])
@pytest.mark.parametrize(
    ("early", "late", "low", "high"),
    [(0.5, 0.5, 0, 0.01), (0.6, 0.6, 0, 0.08), (0.3, 0.8, 0, 0.03), (0.85, 0.85, 0.97, 1)],
)
def test_more_rounds_do_not_ease_the_test(rounds, early, late, low, high):
    probabilities = np.where(np.arange(rounds) < 20, early, late)[:, None]
    hits = np.random.default_rng(0).random((rounds, 2000)) < probabilities
    assert low <= np.mean(run_hit_test(hits) == CONFIRMED) <= high


def test_enough_rounds_meet_any_level():
    hits = np.tile([True, False], (80, 1))
    assert run_hit_test(hits, 2.0**-60).tolist() == [CONFIRMED, REJECTED]
