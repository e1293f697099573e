import numpy as np
import pytest
from naive_information import compute_entropy

from fsbench.methods.core.problem import as_problem
from fsbench.methods.core.table import Table
from fsbench.methods.information.counting import Columns, Variable, discretise_problem


@pytest.mark.parametrize("other_levels", [1, 3, 40, 300])
def test_entropies_and_cells_match_the_definition_on_full_and_sparse_grids(other_levels):
    rng = np.random.default_rng(other_levels)
    sizes = np.array([1, 2, 7, 90, 5000])
    codes = rng.integers(0, sizes[:, None], (5, 300)).astype(np.uint16)
    other = rng.integers(0, other_levels, 300).astype(np.uint32)
    entropies, cells = Columns(codes, sizes).compute_occupancy(Variable(other, other_levels))
    assert entropies == pytest.approx([compute_entropy(x, other) for x in codes], abs=1e-12)
    assert cells.tolist() == [len(set(zip(x, other, strict=True))) for x in codes]


@pytest.mark.parametrize("rows", [5, 63, 64, 65, 700])
@pytest.mark.parametrize("among", [[0, 1, 2, 3], [2, 1], []])
def test_bit_planes_give_the_same_sums_to_the_last_bit(rows, among):
    sizes, among = np.array([2, 1, 9, 5]), np.array(among, np.int64)
    codes = np.random.default_rng(rows).integers(0, sizes[:, None], (4, rows)).astype(np.uint16)
    plain = Columns(codes, sizes)
    packed = plain.pack()
    assert packed.planes is not None
    for other in (None, plain[2], plain[0] & plain[3]):
        np.testing.assert_array_equal(
            packed.compute_occupancy(other, among), plain.compute_occupancy(other, among)
        )


def test_a_joint_variable_has_one_code_for_each_combination_that_occurs():
    codes = np.random.default_rng(0).integers(0, 4, (4, 200)).astype(np.uint16)
    joint = Columns(codes, np.full(4, 4)).join(range(4))
    combinations = set(map(tuple, codes.T))
    assert joint.size == len(combinations) == len(set(zip(joint.codes, *codes, strict=True)))
    assert joint.count_levels().min() > 0


def test_renaming_levels_changes_no_bit_of_an_entropy():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 50, 997)
    codes = np.array([rng.permutation(50)[x] for _ in range(20)], np.uint16)
    assert len(set(Columns(codes, np.full(20, 50)).compute_entropies())) == 1


def test_a_continuous_target_falls_into_equal_bins():
    y = np.random.default_rng(0).lognormal(size=100)
    assert discretise_problem(as_problem(y[:, None], y), 4)[1].count_levels().tolist() == [25] * 4


def test_a_class_without_rows_is_no_level_of_the_target():
    problem = as_problem(np.arange(6.0)[:, None], [0, 0, 1, 1, 2, 2]).select_rows(
        np.array([0, 1, 4, 5])
    )
    assert discretise_problem(problem, 5)[1].size == 2


def test_the_most_levels_are_counted_and_one_more_is_explained():
    values = np.r_[np.arange(65_535.0), np.nan][:, None]
    assert Columns.build(Table(values, np.array([65_535])), 5).compute_entropies()[
        0
    ] == pytest.approx(16)
    with pytest.raises(ValueError, match=r"65,536 levels.*Drop the column"):
        Columns.build(Table(values, np.array([65_536])), 5)
