import numpy as np
import pytest

from fsbench.core.shuffling import shuffle_groups

SIZES = {"equal": [5] * 80, "uneven": [1] * 100 + [3] * 60 + [20] * 12}


def generate_columns(sizes, shared):
    """100 columns, a share of whose variance belongs to the group."""
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    between, within = rng.normal(size=(100, len(sizes))), rng.normal(size=(100, len(groups)))
    return np.sqrt(shared) * between[:, groups] + np.sqrt(1 - shared) * within, groups


def shuffle_copy(columns, groups):
    copies = columns.copy()
    shuffle_groups(copies, 5 * groups, 0)
    return copies


def compute_intraclass_correlation(columns, groups):
    first, second = np.nonzero(np.triu(groups[:, None] == groups, 1))
    return np.corrcoef(columns[:, first].ravel(), columns[:, second].ravel())[0, 1]


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("shared", [0, 0.3, 0.7, 1])
@pytest.mark.parametrize("cut", [None, 0, 1.3])
def test_a_column_clusters_as_much_after_as_before(sizes, shared, cut):
    columns, groups = generate_columns(SIZES[sizes], shared)
    if cut is not None:
        columns = (columns > cut).astype(np.uint16)
    before, after = (
        compute_intraclass_correlation(c, groups) for c in (columns, shuffle_copy(columns, groups))
    )
    # Every value is kept, so a rare one may have to end in the middle of a large group.
    assert after == pytest.approx(before, abs=0.1 if cut else 0.08)


def test_values_and_missing_values_are_preserved():
    columns, groups = generate_columns(SIZES["uneven"], 0.5)
    columns[columns > 1], columns[0], columns[1] = np.nan, 7, np.nan
    np.testing.assert_array_equal(np.sort(shuffle_copy(columns, groups)), np.sort(columns))


def test_nothing_is_left_of_a_link_to_the_size_of_the_group():
    columns, groups = generate_columns(SIZES["uneven"], 0.5)
    large = np.bincount(groups)[groups] == 20
    copies = shuffle_copy(columns + 2 * large, groups)
    assert copies[:, large].mean() == pytest.approx(copies[:, ~large].mean(), abs=0.1)


def test_rows_that_are_each_a_group_are_simply_permuted():
    columns = np.tile(np.arange(50.0), (400, 1))
    assert shuffle_copy(columns, np.arange(50)).mean(axis=0) == pytest.approx(24.5, abs=3)
