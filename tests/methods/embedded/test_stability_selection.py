import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.linear_model import lars_path
from sklearn.preprocessing import scale

from fsbench.methods import Lasso, StabilitySelection


@pytest.mark.parametrize("bound", [1, 2])
@pytest.mark.parametrize("shape", [(200, 20), (60, 500)])
def test_false_picks_on_noise_stay_within_the_bound(bound, shape):
    rng = np.random.default_rng(0)
    selector = StabilitySelection(false_picks=bound)
    picks = [
        selector.fit(rng.normal(size=shape), np.arange(shape[0]) % 2).get_support().sum()
        for _ in range(15)
    ]
    assert np.mean(picks) <= bound
    assert selector.q_**2 / (0.5 * shape[1]) <= bound
    assert selector.frequencies_.sum() == pytest.approx(selector.q_)


def test_it_keeps_the_linear_terms_of_friedman_1_without_the_lassos_noise():
    X, y = make_friedman1(500, 50, noise=1.0, random_state=1)
    assert StabilitySelection().fit(X, y).get_support(indices=True).tolist() == [0, 1, 3, 4]
    assert Lasso().fit(X, y).get_support()[5:].any()


def test_frequencies_agree_with_exact_lasso_paths_on_other_half_samples():
    rng = np.random.default_rng(0)
    X = scale(rng.normal(size=(120, 25)))
    y = X[:, :6] @ [1, 0.7, 0.5, 0.4, 0.3, 0.2] + rng.normal(size=120)
    selector, expected = StabilitySelection(pairs=150).fit(X, y), np.zeros(25)
    for _ in range(300):
        half = rng.permutation(120)[:60]
        centred = scale(X[half], with_std=False), y[half] - y[half].mean()
        expected[lars_path(*centred, method="lasso", max_iter=selector.q_)[1]] += 1 / 300
    np.testing.assert_allclose(selector.frequencies_, expected, atol=0.1)


def test_copies_do_not_split_a_columns_votes():
    X = np.random.default_rng(0).normal(size=(100, 10))
    selector = StabilitySelection().fit(np.c_[X, X[:, 2], X[:, 2]], X[:, 2] > 0)
    assert selector.frequencies_[[2, 10, 11]].tolist() == [1, 0, 0]


def test_a_single_column_can_be_kept():
    y = np.arange(20) % 2
    assert StabilitySelection(false_picks=1).fit(y[:, None], y).get_support().all()


def test_a_bound_too_tight_for_any_pick_is_noted():
    y = np.arange(20) % 2
    selector = StabilitySelection(false_picks=0.1).fit(y[:, None], y)
    assert not selector.get_support().any()
    assert "allows no pick" in selector.note_


@pytest.mark.parametrize(
    ("parameter", "value"), [("threshold", 0.5), ("false_picks", 0), ("pairs", 0)]
)
def test_an_invalid_parameter_is_named_in_the_error(parameter, value):
    with pytest.raises(ValueError, match=f"{parameter} must be"):
        StabilitySelection(**{parameter: value}).fit(*make_friedman1(random_state=0))


def test_one_of_many_strong_near_copies_is_kept_but_none_of_correlated_noise():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    X = rng.normal(size=(200, 50))
    is_copy = np.arange(50) < 30
    [kept] = StabilitySelection().fit(X + 6 * y[:, None] * is_copy, y).get_support(indices=True)
    assert is_copy[kept]
    noise = X + 3 * rng.normal(size=(200, 1)) * is_copy
    assert not StabilitySelection().fit(noise, y).get_support()[is_copy].any()
