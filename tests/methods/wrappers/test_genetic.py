from itertools import combinations

import numpy as np
import pytest
from wrapper_data import make_numeric_data

from fsbench.methods import Genetic
from fsbench.methods.core.problem import as_problem
from fsbench.methods.wrappers.scorer import SubsetScorer


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("classes", [0, 2, 4])
def test_finds_the_optimum_of_an_exhaustive_search(seed, classes):
    X, y = make_numeric_data(100, 8, classes, seed)
    scorer = SubsetScorer(as_problem(X, y), "knn", neighbours=5, folds=5, seed=seed)
    fitness = {
        subset: scorer.score(np.array(subset, np.int64)) - 0.002 * size
        for size in range(9)
        for subset in combinations(range(8), size)
    }
    chosen = Genetic(random_state=seed).fit(X, y).get_support(indices=True)
    assert fitness[tuple(chosen)] == pytest.approx(max(fitness.values()))


@pytest.mark.parametrize("seed", range(3))
def test_finds_exactly_the_pair_of_a_xor(seed):
    X = np.random.default_rng(seed).integers(2, size=(400, 20))
    selector = Genetic(random_state=seed).fit(X, X[:, 5] ^ X[:, 11])
    assert selector.get_support(indices=True).tolist() == [5, 11]
    assert selector.note_ == ""


def test_a_penalty_above_every_gain_selects_nothing():
    assert not Genetic(size_penalty=1).fit(*make_numeric_data()).get_support().any()


def test_a_search_that_reaches_generations_sets_a_note():
    assert "generations" in Genetic(generations=2).fit(*make_numeric_data()).note_


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_no_single_change_improves_the_result_on_all_rows(classes):
    X, y = make_numeric_data(300, 40, classes)
    selector = Genetic(population=4, patience=2, breeding_rows=60).fit(X, y)
    scorer = SubsetScorer(as_problem(X, y), "knn", neighbours=5, folds=5, seed=0)
    chosen = selector.get_support(indices=True)
    assert selector.fitness_ == pytest.approx(scorer.score(chosen) - 0.002 * len(chosen))
    for column in range(40):
        changed = np.setxor1d(chosen, [column])
        assert scorer.score(changed) - 0.002 * len(changed) <= selector.fitness_ + 1e-9
    assert selector.note_ == "breeding_rows: used 60 rows"


def test_a_climb_that_cannot_try_every_column_sets_a_note():
    assert "tried 5 columns" in Genetic(max_columns=5).fit(*make_numeric_data(100, 40)).note_
