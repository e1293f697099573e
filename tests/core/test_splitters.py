import numpy as np
import pytest
import sklearn
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_validate

from fsbench.core.splitters import Splitter

ROW_COUNT = 120
ROWS = np.arange(ROW_COUNT)
NO_CLASSES = np.zeros(ROW_COUNT, np.int64)


@pytest.mark.parametrize("seed", range(30))
def test_no_group_crosses_a_split_of_any_kind(seed):
    rng = np.random.default_rng(seed)
    groups, labels = rng.integers(rng.integers(20, 100), size=ROW_COUNT), rng.integers(2, size=120)
    kinds = {
        "grouped": {},
        "forward": {"time": rng.integers(40, size=ROW_COUNT) * 1.0},
        "blocked": {"position": rng.permutation(ROW_COUNT), "span": 3},
        "cohort": {"cohorts": rng.integers(4, size=ROW_COUNT)},
        "holdout": {"is_test": rng.random(ROW_COUNT) < 0.2},
    }
    for kind, arrays in kinds.items():
        splitter = Splitter(groups=groups, **arrays)
        assert splitter.kind == kind
        for train, test in splitter.make_folds(labels, 5, seed):
            assert not set(groups[train]) & set(groups[test])
            for inner in splitter.take_rows(train).make_folds(labels[train], 3, seed):
                assert not set(groups[train][inner[0]]) & set(groups[train][inner[1]])


def test_forward_folds_are_those_of_time_series_split_in_any_row_order():
    time = np.random.default_rng(0).permutation(ROW_COUNT)
    found = Splitter(time=time * 1.0).make_folds(NO_CLASSES, 5, 0)
    expected = sklearn.model_selection.TimeSeriesSplit(5).split(ROWS)
    assert [[sorted(time[part]) for part in split] for split in found] == [
        [list(part) for part in split] for split in expected
    ]


def test_longitudinal_data_tests_other_units_in_a_later_period():
    time, units = np.divmod(ROWS, 10)
    splits = Splitter(time=time * 1.0, groups=units).make_folds(NO_CLASSES, 5, 0)
    assert all(time[train].max() < time[test].min() for train, test in splits)
    assert sorted(unit for _, test in splits for unit in set(units[test])) == list(range(10))


def test_blocks_are_contiguous_within_classes_and_their_neighbours_are_purged():
    labels = ROWS // 60
    train, test = Splitter(position=ROWS, span=4).make_folds(labels, 5, 0)[1]
    assert list(test) == [*range(12, 24), *range(72, 84)]
    assert sorted(set(ROWS) - {*train, *test}) == [9, 10, 11, 24, 25, 26, 69, 70, 71, 84, 85, 86]


def test_one_remaining_cohort_falls_back_to_the_next_kind():
    splitter = Splitter(cohorts=ROWS // 60, groups=ROWS // 3)
    assert splitter.take_rows(ROWS[:60]).kind == "grouped"
    assert splitter.take_rows(ROWS[30:]).kind == "cohort"


def test_a_permuted_series_keeps_its_autocorrelation_and_loses_its_alignment():
    walks = np.random.default_rng(0).normal(size=(50, ROW_COUNT)).cumsum(axis=1)
    permuted = walks.copy()
    Splitter(position=ROWS, span=20).permute_columns(permuted, 0)
    np.testing.assert_array_equal(np.sort(permuted), np.sort(walks))
    assert np.median(np.abs(np.diff(permuted))) < 1.1 * np.median(np.abs(np.diff(walks)))
    assert (
        abs(np.mean([np.corrcoef(a, b)[0, 1] for a, b in zip(walks, permuted, strict=True)])) < 0.3
    )


def test_scikit_learn_routes_groups_to_the_splitter():
    X, groups = np.random.default_rng(0).normal(size=(ROW_COUNT, 2)), ROWS // 6
    with sklearn.config_context(enable_metadata_routing=True):
        result = cross_validate(
            Ridge(), X, X[:, 0], cv=Splitter(4), params={"groups": groups}, return_indices=True
        )
    assert [len(set(groups[test])) for test in result["indices"]["test"]] == [5] * 4
