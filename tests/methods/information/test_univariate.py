import numpy as np
import pandas as pd
import pytest
from naive_information import (
    compute_entropy,
    compute_information,
    compute_uncertainty,
    make_related_table,
)
from scipy import sparse, special, stats
from sklearn.metrics import mutual_info_score

from fsbench.methods import Chi2, GainRatio, MutualInfo, SymmetricUncertainty
from fsbench.methods.information.significance import compute_negative_log_p

SCORERS = [Chi2, MutualInfo, GainRatio, SymmetricUncertainty]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("method", "reference"),
    [
        (MutualInfo, lambda x, y: mutual_info_score(x, y) / np.log(2)),
        (GainRatio, lambda x, y: compute_information(x, y) / compute_entropy(x)),
        (SymmetricUncertainty, compute_uncertainty),
    ],
)
def test_scores_match_their_reference(method, reference, seed):
    X, y = make_related_table(seed, classes=2 + 3 * seed)
    assert method().fit(X, y).scores_ == pytest.approx([reference(x, y) for x in X.T], abs=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_chi2_is_the_contingency_test(seed):
    X, y = make_related_table(seed, classes=2 + 3 * seed)
    tests = [stats.chi2_contingency(pd.crosstab(x, y), correction=False) for x in X.T]
    fitted = Chi2().fit(X, y)
    assert fitted.statistic_ == pytest.approx([test.statistic for test in tests])
    assert fitted.dof_.tolist() == [test.dof for test in tests]
    assert fitted.scores_ == pytest.approx([-np.log(test.pvalue) for test in tests])


def test_chi2_sees_classes_with_equal_means_and_negative_values():
    x = np.repeat([0, 2, 1], [10, 10, 20]) - 5
    fitted = Chi2().fit(np.c_[np.ones(40), x], np.repeat([0, 1], 20))
    assert fitted.statistic_ == pytest.approx([0, 40])
    assert fitted.dof_.tolist() == [0, 2]


def test_chi2_orders_columns_whose_p_values_underflow():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 20_000)
    X = y[:, None] ^ (rng.random((20_000, 3)) < [0.2, 0.1, 0.0])
    fitted = Chi2().fit(X, y)
    assert fitted.order_.tolist() == [2, 1, 0]
    exact = -np.log(2) - special.log_ndtr(-np.sqrt(fitted.statistic_))
    assert fitted.scores_ == pytest.approx(exact, rel=1e-12)


@pytest.mark.parametrize("dof", [2, 10, 400, 20_000])
@pytest.mark.parametrize("deviations", [1, 30, 50, 1000])
def test_the_tail_matches_its_closed_form_for_even_degrees_of_freedom(dof, deviations):
    statistic = dof + deviations * np.sqrt(2 * dof)
    log_p = special.logsumexp(stats.poisson.logpmf(np.arange(dof // 2), statistic / 2))
    assert compute_negative_log_p(np.array([statistic]), np.array([dof])) == pytest.approx(
        [-log_p], rel=1e-9
    )


def test_a_value_that_fills_most_quantiles_keeps_its_own_bin():
    x = np.array([0, 5, 5, 5, 5, 5, 5, 5])
    assert MutualInfo().fit(x[:, None], x > 0).scores_ == pytest.approx([0.544], abs=5e-4)


def test_regression_bins_both_sides_by_quantiles():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 3))
    y = X[:, 1] ** 2 + 0.1 * rng.normal(size=500)
    expected = [compute_information(pd.qcut(x, 5).codes, pd.qcut(y, 5).codes) for x in X.T]
    assert MutualInfo().fit(X, y).scores_ == pytest.approx(expected)


def test_missing_is_a_level_and_levels_are_never_merged():
    y = np.arange(6000) % 2
    X = pd.DataFrame(
        {"gap": np.where(y, 1.0, np.nan), "code": (np.arange(6000) % 3000).astype(str)}
    )
    assert MutualInfo().fit(X, y).scores_ == pytest.approx([1, 1])


@pytest.mark.parametrize("method", SCORERS)
def test_independent_columns_score_zero_and_tie_by_index(method):
    grid = np.indices((3, 5, 2, 3)).reshape(4, -1).T
    fitted = method().fit(grid[:, :3], grid[:, 3])
    assert fitted.scores_.tolist() == [0, 0, 0]
    assert fitted.order_.tolist() == [0, 1, 2]


@pytest.mark.parametrize("method", SCORERS)
def test_scores_ignore_scale_offset_and_storage(method):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 4)), rng.integers(0, 3, 80)
    scores = method().fit(X, y).scores_.tolist()
    for changed in (X * 1e300, X * 1e-300, X + 1e9, sparse.csr_array(X)):
        assert method().fit(changed, y).scores_.tolist() == scores


@pytest.mark.parametrize("method", SCORERS)
def test_one_column_at_a_time_misses_a_xor_pair(method):
    found = 0
    for seed in range(20):
        X = np.random.default_rng(seed).integers(0, 2, (500, 20))
        found += set(method(k=2).fit(X, X[:, 4] ^ X[:, 11]).get_support(indices=True)) == {4, 11}
    assert found <= 1


def test_the_corral_decoy_has_the_most_information(real):
    X, y = real("corral")
    assert X.columns[MutualInfo().fit(X, y).order_[0]] == "Correlated"


@pytest.mark.parametrize("method", SCORERS)
def test_the_led_segments_rank_first(real, method):
    assert method(k=7).fit(*real("led24")).get_support(indices=True).tolist() == list(range(7))
