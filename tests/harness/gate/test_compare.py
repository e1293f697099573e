from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from records import make_cell

from fsbench.harness.errors import UsageError
from fsbench.harness.gate.compare import compare_samples
from fsbench.harness.gate.criteria import parse_tolerances
from fsbench.harness.gate.sample import Sample, build_sample
from fsbench.harness.measure.stability import compute_nogueira_index

SEEDS = 5


def compare_rows(old, new, metric="score", tolerances=(), seeds=SEEDS):
    """Of one method, from the rows of each dataset."""
    sides = [
        {("m", f"d{i}"): Sample("ok", {metric: np.asarray(r).tolist()}) for i, r in enumerate(side)}
        for side in (old, new)
    ]
    return compare_samples(*sides, seeds, parse_tolerances(tolerances))


def make_constant_rows(value):
    return np.full((SEEDS, 5), value)


def test_the_standard_error_is_that_of_all_relabellings():
    old, new = np.random.default_rng(0).random((2, 3, 2))
    by_fold = [
        [
            column[list(picked)].mean() - np.delete(column, picked).mean()
            for picked in combinations(range(6), 3)
        ]
        for column in np.vstack([old, new]).T
    ]
    error = np.std([np.mean(differences) for differences in product(*by_fold)])
    (compute_change,) = compare_rows([old], [new], seeds=3)
    assert compute_change.z == pytest.approx((old.mean() - new.mean()) / error)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, shape: rng.normal(0.7, 0.1, shape),
        lambda rng, shape: 1 - 0.5 * (rng.random(shape) < 0.05),
    ],
    ids=["normal", "rare collapses"],
)
def test_luck_alone_is_called_a_change_at_most_once_in_twenty(draw):
    rng = np.random.default_rng(1)
    trials = (
        compare_rows(*draw(rng, (2, 10, SEEDS, 5)), tolerances=["score=0"]) for _ in range(300)
    )
    assert (
        np.mean(
            [any(compute_change.is_significant for compute_change in changes) for changes in trials]
        )
        <= 0.05
    )


def test_a_drop_too_small_for_any_cell_shows_in_the_mean_over_datasets():
    old, new = np.random.default_rng(2).normal(0.8, 0.05, (2, 30, SEEDS, 5))
    assert [len(c.datasets) for c in compare_rows(old, new - 0.014) if c.is_significant] == [30]


def test_folds_are_paired_so_their_own_difficulty_hides_nothing():
    old = make_constant_rows(0) + np.linspace(0.5, 0.9, 5)
    assert compare_rows([old], [old - 0.02])[0].is_significant


def test_unchanged_cells_do_not_weaken_the_test_of_the_others():
    alone = compare_rows([make_constant_rows(0.9)], [make_constant_rows(0.8)])[0]
    among = compare_rows(
        [make_constant_rows(0.9)] * 50, [make_constant_rows(0.8)] + [make_constant_rows(0.9)] * 49
    )[1]
    assert among.p <= 2 * alone.p * 1.001 < 1e-9


@pytest.mark.parametrize(
    ("metric", "old", "allowed", "too_much"),
    [
        ("score", 0.9, 0.89, 0.889),
        ("recall", 1, 0.95, 0.94),
        ("stability", 0.5, 0.45, 0.44),
        ("subset_size", 10, 12, 13),
        ("runtime", 0.1, 0.2, 0.21),
        ("runtime", 0.00005, 0.0004, 0.00041),
    ],
)
def test_each_metric_has_its_direction_and_tolerance(metric, old, allowed, too_much):
    def compute_change(a, b, *tolerances):
        return compare_rows([make_constant_rows(a)], [make_constant_rows(b)], metric, tolerances)[0]

    assert not compute_change(old, allowed).is_significant
    assert compute_change(old, too_much).is_significant and compute_change(old, too_much).loss > 0
    assert compute_change(too_much, old).is_significant and compute_change(too_much, old).loss < 0
    assert compute_change(old, allowed, f"{metric}=0").is_significant
    assert not compute_change(old, too_much, f"{metric}=inf").is_significant


@pytest.mark.parametrize("text", ["score", "score=-1", "score=nan", "score=a", "scor=0.1"])
def test_a_bad_tolerance_is_refused(text):
    with pytest.raises(UsageError, match="score"):
        parse_tolerances([text])


def test_the_values_of_stability_average_to_the_index_and_identify_an_outlying_resample():
    draws = (("a", "b"),) * 4 + (("a", "c"), ("d", "e"))
    (values,) = build_sample([replace(make_cell("d", "mrmr", 0.9), draws=draws)]).values[
        "stability"
    ]
    assert np.mean(values) == pytest.approx(compute_nogueira_index(draws, 10).value, abs=1e-3)
    assert values[0] > values[4] > values[5]


def test_seeds_that_agree_are_kept_once_and_one_failure_fails_the_cell():
    good, other = make_cell("d", "mrmr", 0.9), make_cell("d", "mrmr", 0.8)
    assert build_sample([good, good]).values["score"] == [[0.9] * 5]
    assert build_sample([good, other]).values["score"] == [[0.9] * 5, [0.8] * 5]
    assert build_sample([good, make_cell("d", "mrmr", "timeout")]) == Sample("timeout")
