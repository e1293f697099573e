"""CFS, FCBF and the Markov blanket."""

from itertools import combinations

import numpy as np
import pytest
from naive_information import compute_information, compute_uncertainty, make_related_table
from scipy import stats

from fsbench.methods import CFS, FCBF, MarkovBlanket


def select_indices(selector, X, y):
    return set(selector.fit(X, y).get_support(indices=True).tolist())


def build_merit_function(X, y):
    with_class = [compute_uncertainty(x, y) for x in X.T]
    between = np.array([[compute_uncertainty(a, b) for a in X.T] for b in X.T])

    def compute_merit(subset):
        k = len(subset)
        r_ff = np.mean([between[pair] for pair in combinations(subset, 2)] or [0])
        return k * np.mean([with_class[j] for j in subset]) / np.sqrt(k + k * (k - 1) * r_ff)

    return compute_merit


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("patience", [1, 5])
def test_cfs_matches_a_naive_best_first_search(seed, patience):
    X, y = make_related_table(seed, rows=60, columns=12)
    compute_merit = build_merit_function(X, y)
    current = winner = frozenset()
    seen, queue, record, stale = set(), {}, 0, 0
    while stale < patience:
        children = {current | {j} for j in range(12) if j not in current} - seen
        seen |= children
        queue |= {child: compute_merit(child) for child in children}
        current = max(queue, key=queue.get)
        value, stale = queue.pop(current), stale + 1
        if value > record:
            winner, record, stale = current, value, 0
    selector = CFS(patience=patience)
    assert select_indices(selector, X, y) == winner
    assert selector.merit_ == pytest.approx(record)


def test_cfs_without_early_stopping_is_exhaustive():
    X, y = make_related_table(1, columns=6)
    subsets = [s for size in range(1, 7) for s in combinations(range(6), size)]
    assert select_indices(CFS(patience=100), X, y) == set(
        max(subsets, key=build_merit_function(X, y))
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("threshold", [0, 0.05])
def test_fcbf_matches_a_naive_loop(seed, threshold):
    X, y = make_related_table(seed, columns=12)
    su = [compute_uncertainty(x, y) for x in X.T]
    kept = set()
    for j in sorted(range(12), key=lambda j: -su[j]):
        if su[j] > threshold and all(compute_uncertainty(X[:, j], X[:, i]) < su[j] for i in kept):
            kept.add(j)
    assert select_indices(FCBF(threshold=threshold), X, y) == kept


@pytest.mark.parametrize("seed", range(6))
def test_the_blanket_matches_a_naive_iamb(seed):
    X, y = make_related_table(seed, rows=500)

    def log_p(j, blanket):
        given = sorted(blanket - {j})
        G = 2 * 500 * np.log(2) * compute_information(X[:, j], y, *X.T[given])
        return stats.chi2.logsf(G, (len(set(X[:, j])) - 1) * 2 * len(set(map(tuple, X[:, given]))))

    blanket, level = set(), np.log(0.05 / 8)
    while (top := min((log_p(j, blanket), j) for j in set(range(8)) - blanket))[0] < level:
        blanket.add(top[1])
    while (weakest := max((log_p(j, blanket), j) for j in blanket))[0] >= level:
        blanket.remove(weakest[1])
    assert select_indices(MarkovBlanket(bins=5), X, y) == blanket


@pytest.mark.parametrize("seed", range(3))
def test_the_blanket_of_a_known_network_is_parents_child_and_spouse(seed):
    rng = np.random.default_rng(seed)

    def add_noise(x, fraction):
        return x ^ (rng.random(5000) < fraction)

    grandparent, father, spouse, stranger = rng.integers(0, 2, (4, 5000))
    mother = add_noise(grandparent, 0.1)
    y = add_noise(mother & father, 0.1)
    child = add_noise(y | spouse, 0.1)
    X = np.c_[
        mother, father, child, spouse, grandparent, add_noise(child, 0.1), add_noise(father, 0.1)
    ]
    assert select_indices(MarkovBlanket(), np.c_[X, stranger], y) == {0, 1, 2, 3}


def test_the_blanket_sheds_the_corral_decoy(real):
    X, y = real("corral")
    assert select_indices(MarkovBlanket(), X.iloc[np.tile(range(160), 4)], np.tile(y, 4)) == {
        0,
        1,
        2,
        3,
    }


def test_the_blanket_of_noise_is_nearly_always_empty():
    rng = np.random.default_rng(0)
    tables = [(rng.normal(size=(300, 40)), rng.integers(0, 2, 300)) for _ in range(60)]
    assert sum(bool(select_indices(MarkovBlanket(), *table)) for table in tables) <= 7


@pytest.mark.parametrize("method", [CFS, FCBF, MarkovBlanket])
def test_one_of_three_copies_is_kept_and_it_is_the_first(method):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 300)
    x = y + rng.normal(size=300)
    assert select_indices(method(), np.c_[x, x, 2 * x], y) == {0}


@pytest.mark.parametrize("method", [CFS, FCBF, MarkovBlanket])
def test_independent_columns_give_an_empty_selection(method):
    grid = np.indices((3, 3, 2)).reshape(3, -1).T
    assert select_indices(method(), grid[:, :2], grid[:, 2]) == set()


@pytest.mark.parametrize(
    ("selector", "name"),
    [
        (CFS(patience=0), "patience"),
        (FCBF(threshold=-0.1), "threshold"),
        (FCBF(threshold="high"), "threshold"),
        (MarkovBlanket(alpha=0), "alpha"),
        (MarkovBlanket(alpha=5), "alpha"),
    ],
)
def test_bad_parameters_are_named(selector, name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        selector.fit(*make_related_table(0))
