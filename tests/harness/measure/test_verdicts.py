"""Simulations: equal methods differ significantly at most 5% of the time, and unequal ones do."""

import numpy as np
import pandas as pd
import pytest

from fsbench.harness.measure.pivot import rank_methods
from fsbench.harness.measure.significance import (
    PairedSamples,
    compare_with_best,
    compare_with_reference,
    run_one_sided_tests,
)

EQUAL = list("abcdefgh")
TRIALS = 200
LEVEL = 0.05 + 2 * (0.05 * 0.95 / TRIALS) ** 0.5
"""With two standard errors of the simulation."""


def simulate_scores(rows, shifts):
    rng = np.random.default_rng(0)
    for _ in range(TRIALS):
        yield pd.DataFrame(
            rng.normal(list(shifts.values()), size=(rows, len(shifts))), None, shifts
        )


def find_significant(values, test_train_ratio=None):
    order = list(rank_methods(values).mean().sort_values().index)
    verdicts = compare_with_best(PairedSamples(values, test_train_ratio), order, order[0], order)
    return set(verdicts.table.index) - set(verdicts.get_methods("open"))


def test_the_lucky_winner_among_equals_is_not_declared_better_even_beside_a_bad_method():
    # The bad method makes Friedman's test of all methods reject, so that cannot be the only guard.
    found = [
        find_significant(v) for v in simulate_scores(30, dict.fromkeys(EQUAL, 0) | {"bad": -2})
    ]
    assert np.mean([bool(names - {"bad"}) for names in found]) <= LEVEL
    assert all("bad" in names for names in found)


def test_equal_methods_are_not_significantly_different_from_the_best_on_folds():
    # Independent folds, for which the test without Nadeau and Bengio's slack is exact.
    found = [find_significant(v, 0.0) for v in simulate_scores(5, dict.fromkeys(EQUAL, 0))]
    assert np.mean([bool(names) for names in found]) <= LEVEL


def test_equal_methods_are_not_significantly_different_from_a_chosen_one_or_from_zero():
    chosen, zero = [], []
    for values in simulate_scores(15, dict.fromkeys(EQUAL[:4], 0)):
        evidence = PairedSamples(values)
        chosen.append(len(compare_with_reference(evidence, EQUAL[:4], "a").get_methods("open")) < 3)
        zero.append(bool(run_one_sided_tests(evidence, values, "zero").get_methods("better")))
    assert np.mean(chosen) <= LEVEL
    assert np.mean(zero) <= LEVEL


def test_a_pair_uses_the_datasets_that_apply_to_both_and_a_failure_loses():
    values = pd.DataFrame(
        {"a": [0.5, 0.5, 0.5, 0.5, -np.inf], "b": [0.6, np.nan, -np.inf, 0.5 + 1e-15, -np.inf]}
    )
    row = compare_with_reference(PairedSamples(values), ["b"], "a").table.loc["b"]
    assert (row.wins, row.ties, row.losses) == (1, 2, 1)
    assert (row.failure_losses, row.failure_wins) == (1, 0)


@pytest.mark.parametrize(("rows", "verdict"), [(5, "open"), (6, "worse")])
def test_five_datasets_are_too_few_for_any_pair(rows, verdict):
    values = pd.DataFrame({"a": np.ones(rows), "b": np.zeros(rows)})
    verdicts = compare_with_best(PairedSamples(values), ["a", "b"], "a", ["a", "b"])
    assert verdicts.get_methods(verdict) == ["b"]
    assert verdicts.is_underpowered == (verdict == "open")
