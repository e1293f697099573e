from collections import Counter
from math import log2

import numpy as np
import pandas as pd
import pytest
from naive_information import compute_entropy, compute_information, make_related_table

from fsbench.methods import Relevance, RelevanceExact, RelevanceMDL, relevance
from fsbench.methods.core.problem import as_problem
from fsbench.methods.sufficiency.decisions import DecisionTable
from fsbench.methods.sufficiency.growing import grow_subset
from fsbench.methods.sufficiency.levels import as_levels

SUFFICIENT = [Relevance, RelevanceExact]
ALL = [*SUFFICIENT, RelevanceMDL]


def select_indices(selector, X, y):
    return selector.fit(X, y).get_support(indices=True).tolist()


def make_monk_table(problem):
    a = np.indices((3, 3, 2, 3, 4, 2)).reshape(6, -1) + 1
    a1, a2, _, a4, a5, _ = a
    rules = (a1 == a2) | (a5 == 1), (a == 1).sum(axis=0) == 2
    return a.T, [*rules, ((a5 == 3) & (a4 == 1)) | ((a5 != 4) & (a2 != 3))][problem - 1]


@pytest.mark.parametrize("method", ALL)
def test_monk_1_and_3_give_their_rules_attributes(method):
    assert select_indices(method(), *make_monk_table(1)) == [0, 1, 4]
    assert select_indices(method(), *make_monk_table(3)) == [1, 3, 4]


@pytest.mark.parametrize("method", SUFFICIENT)
def test_monk_2_needs_all_six(method):
    assert select_indices(method(), *make_monk_table(2)) == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize(
    ("name", "subset"), [("corral", [0, 1, 2, 3]), ("parity5_plus_5", [1, 2, 3, 5, 7])]
)
def test_pruning_removes_what_greedy_search_took_on_the_way(real, method, name, subset):
    assert select_indices(method(), *real(name)) == subset


def test_greedy_search_takes_all_ten_of_parity5_plus_5_and_pruning_recovers_five(real):
    table = DecisionTable.build(*as_levels(as_problem(*real("parity5_plus_5")), 5))
    grown = list(grow_subset(table, []))
    assert sorted(grown) == list(range(10))
    assert sorted(table.prune(grown)) == [1, 2, 3, 5, 7]


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("missing", [1, 20, 87])
def test_a_perfect_separator_with_missing_values_in_one_class_suffices(method, missing):
    X = np.random.default_rng(0).normal(size=(200, 6))
    order = np.argsort(X[:, 2])
    y = np.isin(np.arange(200), order[:87])
    X[order[:missing], 2] = np.nan
    assert select_indices(method(), X, y) == [2]


def test_a_separators_missing_values_do_not_learn_their_class():
    x, y = np.arange(200.0), np.arange(200) < 87
    x[[0, 199]] = np.nan
    assert Relevance().fit(x[:, None], y).conditional_entropy_ == pytest.approx(2 / 200)


def test_sufficiency_keeps_13_noise_columns_of_led24_and_mdl_none(real):
    kept = select_indices(Relevance(), *real("led24"))
    assert (kept[:7], len(kept)) == (list(range(7)), 20)
    selector = RelevanceMDL()
    assert select_indices(selector, *real("led24")) == list(range(7))
    assert (selector.sufficient_, selector.stop_reason_) == (False, "no_gain")


def test_mdl_returns_exactly_the_gametes_pair(real):
    X, y = real("GAMETES_2way_20atts_0.4H")
    assert RelevanceMDL().fit(X, y).get_feature_names_out().tolist() == ["P1", "P2"]


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("width", [20, 50])
def test_a_binary_xor_pair_is_always_found(method, width):
    for seed in range(10):
        X = np.random.default_rng(seed).integers(0, 2, (500, width))
        assert select_indices(method(), X, X[:, 13] ^ X[:, 17]) == [13, 17]


def test_mdl_returns_exactly_the_pair_of_a_continuous_xor():
    for seed in range(10):
        X = np.random.default_rng(seed).uniform(-1, 1, (500, 20))
        assert select_indices(RelevanceMDL(), X, X[:, 13] * X[:, 17] > 0) == [13, 17]


def test_mdl_finds_the_interacting_pair_of_a_regression():
    X = np.random.default_rng(0).normal(size=(500, 12))
    assert select_indices(RelevanceMDL(), X, X[:, 3] * X[:, 8]) == [3, 8]


def test_mdl_keeps_next_to_nothing_of_noise():
    rng = np.random.default_rng(0)
    tables = [
        (rng.normal(size=(200, 20)), rng.random(200) < fraction) for fraction in [0.1, 0.5] * 10
    ]
    assert sum(len(select_indices(RelevanceMDL(), *table)) for table in tables) <= 2


@pytest.mark.parametrize("seed", range(5))
def test_the_mdl_subset_has_the_stated_length_and_no_neighbour_is_shorter(seed):
    X, y = make_related_table(seed, rows=200, columns=6)
    X, prior = X.astype(str), np.bincount(y) / 200

    def compute_label_bits(subset, a):
        seen, bits = Counter(), 0
        for cell, label in zip(map(tuple, X[:, sorted(subset)]), y, strict=True):
            bits -= log2((seen[cell, label] + a * prior[label]) / (seen[cell] + a))
            seen.update([cell, (cell, label)])
        return bits

    def compute_length(subset):
        shortest = min(compute_label_bits(subset, 4.0**i) for i in range(-2, 7))
        return len(subset) * log2(7) + log2(9) + shortest if subset else 200 * compute_entropy(y)

    selector = RelevanceMDL()
    subset = set(select_indices(selector, X, y))
    assert selector.code_length_ == pytest.approx(compute_length(subset))
    assert min(compute_length(subset ^ {j}) for j in range(6)) > selector.code_length_


@pytest.mark.parametrize("method", ALL)
def test_no_exact_or_blurred_copy_is_kept(method):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (500, 6))
    blurred = X[:, :3] ^ (rng.random((500, 3)) < 0.1)
    y = X[:, 0] & X[:, 1] | X[:, 2]
    assert select_indices(method(), np.c_[X, blurred, 1 - X[:, :3]], y) == [0, 1, 2]


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("seed", range(4))
def test_the_reported_entropies_are_those_of_the_subset(method, seed):
    X, y = make_related_table(seed, columns=5)
    fitted = method().fit(X, y)
    S = X[:, fitted.get_support()]
    conditional, floor = (
        compute_entropy(*S.T, y) - compute_entropy(*S.T),
        compute_entropy(*X.T, y) - compute_entropy(*X.T),
    )
    assert fitted.joint_entropy_ == pytest.approx(compute_entropy(*S.T, y))
    assert fitted.subset_entropy_ == pytest.approx(compute_entropy(*S.T))
    assert fitted.target_entropy_ == pytest.approx(compute_entropy(y))
    assert fitted.conditional_entropy_ == pytest.approx(conditional)
    assert fitted.full_conditional_entropy_ == pytest.approx(floor)
    assert fitted.relevance_ == pytest.approx(1 - conditional / compute_entropy(y))
    assert fitted.reverse_relevance_ == pytest.approx(relevance(y, S))
    assert fitted.sufficient_ == (conditional < floor + 1e-10)


@pytest.mark.parametrize("method", ALL)
def test_an_inconsistent_table_is_sufficient_short_of_full_relevance(method):
    signal, other, fifth = np.indices((2, 3, 50)).reshape(3, -1)
    y = signal ^ (fifth < 10)
    selector = method()
    assert select_indices(selector, np.c_[other, signal], y) == [1]
    assert selector.sufficient_
    assert selector.relevance_ == pytest.approx(compute_information(signal, y))


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("flips", [0, 0.1])
def test_a_key_does_not_win(method, flips):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2, (2, 200))
    X = pd.DataFrame({"one": 1, "key": rng.permutation(200).astype(str), "a": a, "b": b})
    selector = method()
    assert select_indices(selector, X, (a & b) ^ (rng.random(200) < flips)) == [2, 3]
    assert (selector.keys_.tolist(), selector.note_) == ([1], "key-like columns left out: 1")


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("counts", [(100, 100), (63, 137), (7, 50, 143)])
def test_a_numeric_separator_is_sufficient_alone_wherever_the_quantiles_fall(method, counts):
    y = np.repeat([1, 0, 2][: len(counts)], counts)
    X = np.random.default_rng(0).normal(size=(200, 5))
    X[:, 3] += 20 * y
    selector = method()
    assert select_indices(selector, X, y) == [3]
    assert selector.relevance_ == 1


def test_a_many_valued_column_loses_to_the_two_bits_within_it():
    code = np.arange(400) % 100
    a, b = code % 2, code // 2 % 2
    X = pd.DataFrame({"code": code.astype(str), "a": a, "b": b})
    assert select_indices(Relevance(pair_columns=0), X, a & b) == [1, 2]


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("X", [np.ones((4, 2)), np.array([[0], [0], [1], [1]])])
def test_the_empty_subset_is_sufficient_when_the_columns_say_nothing(method, X):
    selector = method()
    assert select_indices(selector, X, [0, 1, 0, 1]) == []
    assert (selector.sufficient_, selector.relevance_, selector.joint_entropy_) == (True, 0, 1)


@pytest.mark.parametrize("method", [Relevance, RelevanceMDL])
def test_a_xor_among_thousands_of_columns_is_found_by_default(method):
    X = np.random.default_rng(0).integers(2, size=(200, 2500))
    X[:, :2] = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (50, 1))  # Alone, these two score last.
    assert select_indices(method(), X, X[:, 0] ^ X[:, 1]) == [0, 1]


@pytest.mark.parametrize("method", [Relevance, RelevanceMDL])
def test_a_bounded_pair_search_is_noted(method):
    fitted = method(pair_columns=3).fit(*make_related_table(0))
    assert fitted.note_ == "pairs were searched among 3 of 8 columns"


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (Relevance(criterion="razor"), "criterion must be one of occam, fewest"),
        (RelevanceExact(max_steps=0), "max_steps must be"),
        (RelevanceMDL(pair_columns=-1), "pair_columns must be"),
        (RelevanceMDL(bins="auto"), "bins must be"),
    ],
)
def test_bad_parameters_are_named(selector, message):
    with pytest.raises(ValueError, match=message):
        selector.fit(*make_related_table(0))
