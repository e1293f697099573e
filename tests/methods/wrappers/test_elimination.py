import numpy as np
import pytest

from fsbench.methods.wrappers.elimination import eliminate_columns


def run_elimination(weights, **params):
    sizes = []

    def compute_importance(kept):
        assert (np.diff(kept) > 0).all()
        sizes.append(len(kept))
        return np.asarray(weights, float)[kept]

    return eliminate_columns(compute_importance, len(weights), **params).tolist(), sizes


@pytest.mark.parametrize("step", [1, 2, 50, 0.3])
def test_fixed_importances_give_their_own_order_with_ties_to_the_lower_index(step):
    assert run_elimination([1, 3, 1 + 1e-13, 0, 3, 2, 0], step=step)[0] == [1, 4, 5, 0, 2, 3, 6]


@pytest.mark.parametrize(
    ("params", "sizes"),
    [
        ({"step": 8}, [20, 12, 4]),
        ({"step": 0.5}, [20, 10, 5, 3, 2]),
        ({"coarse_above": 12}, [20, 16, 13, *range(12, 1, -1)]),
    ],
)
def test_rounds_drop_the_stated_number(params, sizes):
    assert run_elimination(range(20), **params)[1] == sizes


def test_one_column_needs_no_fit():
    assert run_elimination([5]) == ([0], [])


@pytest.mark.parametrize("step", [0, -1, 1.5, "two", None])
def test_an_invalid_step_is_named_in_the_error(step):
    with pytest.raises(ValueError, match="step must be"):
        run_elimination([1, 2], step=step)
