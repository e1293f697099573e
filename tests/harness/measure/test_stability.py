import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsbench.harness.measure.stability import compute_mean_jaccard, compute_nogueira_index


def test_worked_example():
    subsets = [(0, 1), (0, 1), (0, 2), (0, 1, 3)]
    index = compute_nogueira_index(subsets, 6)
    assert index.value == pytest.approx(0.466667, abs=1e-6)
    assert index.variance == pytest.approx(0.0210963, abs=1e-7)
    assert (index.low, index.high) == pytest.approx((0.18199, 0.75134), abs=1e-5)
    assert compute_mean_jaccard(subsets) == pytest.approx(0.541667, abs=1e-6)


@pytest.mark.parametrize("subsets", [[], [("a",)], [(), ()], [("a", "b"), ("b", "a")]])
def test_index_is_undefined_without_a_choice_to_repeat(subsets):
    assert compute_nogueira_index(subsets, 2) is None


def test_empty_subsets_earn_no_overlap():
    assert compute_mean_jaccard([(), ()]) is None
    assert compute_mean_jaccard([(), (), ("a",)]) == 0


@pytest.mark.parametrize(("size", "overlap"), [(10, 0.055), (50, 0.335), (90, 0.818)])
def test_only_nogueiras_index_is_corrected_for_chance(size, overlap):
    rng = np.random.default_rng(0)
    subsets = [rng.permutation(100)[:size] for _ in range(200)]
    assert compute_nogueira_index(subsets, 100).value == pytest.approx(0, abs=0.005)
    assert compute_mean_jaccard(subsets) == pytest.approx(overlap, abs=0.004)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sets(st.integers(0, 7), min_size=1), min_size=2, max_size=6))
def test_index_equals_the_formula_on_the_full_matrix(sets):
    z = np.array([[j in chosen for j in range(12)] for chosen in sets])
    fraction = z.mean()
    expected = 1 - z.var(axis=0, ddof=1).mean() / (fraction * (1 - fraction))
    index = compute_nogueira_index([sorted(chosen) for chosen in sets], 12)
    assert index.value == pytest.approx(expected)
    assert index == compute_nogueira_index([sorted(chosen, reverse=True) for chosen in sets], 12)
