from functools import cache
from itertools import combinations

import numpy as np
import pytest
from naive_information import compute_entropy
from sklearn.datasets import load_breast_cancer

from fsbench.methods import Relevance, RelevanceExact, relevance

CRITERIA = ["occam", "fewest", "max_entropy", "mdl", "least_general"]
SEEDS = range(40)


@cache
def solve_exhaustively(seed):
    """A random table, often inconsistent or with a copy, and its irreducible sufficient subsets."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, rng.integers(2, 5, 8), (rng.integers(12, 40), 8))
    if seed % 3 == 0:
        X = X[rng.integers(0, len(X), 40)]
    if seed % 4 == 0:
        X[:, 6] = X[:, 1]
    y = rng.integers(0, 2 + seed % 2, len(X))
    floor = compute_entropy(*X.T, y) - compute_entropy(*X.T)
    subsets = []
    for size in range(9):
        for subset in combinations(range(8), size):
            columns = X.T[list(subset)]
            reducible = any(set(smaller) <= set(subset) for smaller in subsets)
            if (
                not reducible
                and compute_entropy(*columns, y) - compute_entropy(*columns) < floor + 1e-10
            ):
                subsets.append(subset)
    return X, y, subsets


def compute_sort_key(criterion, X, y, subset):
    columns = X.T[list(subset)]
    entropy, cells = compute_entropy(*columns, y), len(set(map(tuple, columns.T)))
    grid = np.prod([len(set(column)) for column in columns])
    cost = {
        "occam": entropy,
        "fewest": len(subset),
        "max_entropy": -entropy,
        "mdl": len(subset) * np.log2(9) + cells * np.log2(grid * len(set(y))),
        "least_general": cells / grid,
    }[criterion]
    return round(cost, 9), len(subset), round(entropy, 9), subset


def get_subset(fitted):
    return tuple(fitted.get_support(indices=True).tolist())


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_exact_search_agrees_with_brute_force(criterion):
    improved = 0
    for X, y, subsets in map(solve_exhaustively, SEEDS):
        fitted = RelevanceExact(criterion=criterion).fit(X, y)
        assert get_subset(fitted) == min(compute_sort_key(criterion, X, y, s) for s in subsets)[-1]
        assert (fitted.stop_reason_, fitted.note_) == ("optimal", "")
        improved += get_subset(fitted) != get_subset(Relevance(criterion=criterion).fit(X, y))
    assert improved >= 3


def test_the_core_is_the_intersection_of_all_sufficient_subsets():
    for X, y, subsets in map(solve_exhaustively, SEEDS):
        assert set(RelevanceExact().fit(X, y).core_) == set.intersection(*map(set, subsets))


@pytest.mark.parametrize("criterion", CRITERIA)
def test_greedy_and_unfinished_searches_give_irreducible_sufficient_subsets(criterion):
    for X, y, subsets in map(solve_exhaustively, SEEDS):
        assert get_subset(Relevance(criterion=criterion).fit(X, y)) in subsets
        assert get_subset(RelevanceExact(criterion=criterion, max_steps=7).fit(X, y)) in subsets


def test_a_sufficient_subset_leaves_the_other_columns_irrelevant():
    for X, y, _ in map(solve_exhaustively, SEEDS):
        kept = Relevance().fit(X, y).get_support()
        assert relevance(X[:, kept], y) == pytest.approx(relevance(X, y))
        assert relevance(X[:, ~kept], y, given=X[:, kept]) == 0


def test_occams_subset_is_the_one_to_which_the_target_is_most_relevant():
    for X, y, subsets in map(solve_exhaustively, range(10)):
        greatest = max(relevance(y, X[:, list(subset)]) for subset in subsets)
        assert RelevanceExact().fit(X, y).reverse_relevance_ == pytest.approx(greatest)


def test_a_search_that_reaches_its_limit_says_so_and_more_steps_never_hurt():
    X, y = load_breast_cancer(return_X_y=True)
    short, longer = (RelevanceExact(max_steps=steps).fit(X, y) for steps in (10, 5000))
    assert (short.stop_reason_, short.steps_, short.sufficient_) == ("limit", 10, True)
    assert short.note_ == "best of 10 steps, not proven optimal"
    assert longer.joint_entropy_ < short.joint_entropy_ <= Relevance().fit(X, y).joint_entropy_


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("name", ["mushroom", "vote", "kr-vs-kp"])
def test_the_default_limit_solves_the_classic_tables(real, name, criterion):
    fitted = RelevanceExact(criterion=criterion).fit(*real(name))
    assert (fitted.stop_reason_, fitted.sufficient_) == ("optimal", True)


@pytest.mark.parametrize("method", [Relevance, RelevanceExact])
@pytest.mark.parametrize(
    ("name", "entropy", "subset"),
    [("mushroom", 3.7938, (3, 10, 17, 19)), ("vote", 7.2323, (0, 1, 2, 3, 8, 10, 12, 14, 15))],
)
def test_the_known_optima_are_found(real, method, name, entropy, subset):
    fitted = method().fit(*real(name))
    assert get_subset(fitted) == subset
    assert fitted.joint_entropy_ == pytest.approx(entropy, abs=5e-5)
    assert get_subset(method(criterion="fewest").fit(*real(name))) == subset
