import numpy as np

from fsbench.methods.core.folds import make_folds, subsample_rows
from fsbench.methods.core.problem import as_problem


def test_seeds_give_other_folds_on_groups_of_unequal_size():
    groups = np.repeat(np.arange(20), np.arange(10, 30))
    problem = as_problem(groups[:, None], groups % 2, groups=groups)
    partitions = set()
    for seed in range(20):
        tests = [test for _, test in make_folds(problem, 5, seed)]
        assert sum(len(set(groups[test])) for test in tests) == 20
        assert all(len(set(problem.y[test])) == 2 and 50 < len(test) < 110 for test in tests)
        partitions.add(frozenset(frozenset(groups[test]) for test in tests))
    assert len(partitions) == 20


def test_subsampling_stratifies_or_balances_classes():
    problem = as_problem(np.arange(1000)[:, None], np.arange(1000) < 20)
    assert np.bincount(subsample_rows(problem, 100, 0).y).tolist() == [98, 2]
    assert np.bincount(subsample_rows(problem, 100, 0, even=True).y).tolist() == [80, 20]
