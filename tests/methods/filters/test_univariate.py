import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_diabetes, load_wine, make_friedman1
from sklearn.feature_selection import VarianceThreshold, f_classif, f_regression

from fsbench.methods import ANOVA, Pearson, Spearman, Variance
from fsbench.methods.core.problem import as_problem
from fsbench.methods.filters.anova import compute_f_scores
from fsbench.methods.filters.association import compute_ranks

MADELON = [28, 48, 64, 105, 128, 153, 241, 281, 318, 336]
MADELON += [338, 378, 433, 442, 451, 453, 455, 472, 475, 493]
CORRELATIONS = [(Pearson, stats.pearsonr), (Spearman, stats.spearmanr)]


@pytest.mark.parametrize(
    ("load", "reference"), [(load_wine, f_classif), (load_diabetes, f_regression)]
)
def test_anova_agrees_with_scikit_learn(load, reference):
    X, y = load(return_X_y=True)
    np.testing.assert_allclose(ANOVA().fit(X, y).scores_, reference(X, y)[0], rtol=1e-9)


def test_a_class_with_no_row_costs_no_degree_of_freedom():
    X, y = load_wine(return_X_y=True)
    rows = np.flatnonzero(y != 1)
    expected = f_classif(X[rows], y[rows])[0]
    np.testing.assert_allclose(
        compute_f_scores(as_problem(X, y).select_rows(rows)), expected, rtol=1e-9
    )


@pytest.mark.parametrize(("offset", "dtype"), [(1e4, np.float32), (1e15, np.float64)])
def test_an_offset_does_not_cancel(offset, dtype):
    X = (offset + np.array([[0], [1], [2], [5], [6], [7]])).astype(dtype)
    assert ANOVA().fit(X, [0, 0, 0, 1, 1, 1]).scores_ == pytest.approx([37.5])


def test_perfect_separators_tie_for_first_rank_with_a_finite_f():
    y = np.arange(30) % 3
    near = y + 1e-3 * np.random.default_rng(0).normal(size=30)
    selector = ANOVA().fit(np.c_[near, 0.1 * y, y, 7 - y], y)
    assert selector.order_.tolist() == [1, 2, 3, 0]
    assert len(set(json.loads(json.dumps(selector.scores_.tolist(), allow_nan=False)))) == 2


def test_the_top_20_of_anova_hold_13_of_madelons_relevant_columns(real):
    assert ANOVA(20).fit(*real("madelon")).get_support()[MADELON].sum() == 13


@pytest.mark.parametrize(("method", "reference"), CORRELATIONS)
def test_correlations_agree_with_scipy_on_tied_values(method, reference):
    X, y = load_diabetes(return_X_y=True)
    expected = [abs(reference(x, y).statistic) for x in X.T]
    np.testing.assert_allclose(method().fit(X, y).scores_, expected, rtol=1e-9)


@pytest.mark.parametrize(("method", "reference"), CORRELATIONS)
def test_several_classes_are_taken_one_against_the_rest(method, reference):
    X, y = load_wine(return_X_y=True)
    expected = [max(abs(reference(x, 1.0 * (y == c)).statistic) for c in range(3)) for x in X.T]
    np.testing.assert_allclose(method().fit(X, y).scores_, expected, rtol=1e-9)


@pytest.mark.parametrize("method", [ANOVA, Pearson, Spearman])
@pytest.mark.parametrize("classes", [True, False])
def test_a_nominal_column_scores_as_its_best_indicator(method, classes):
    rng = np.random.default_rng(1)
    colour = pd.Series(rng.choice(["red", "green", "blue", None], 200))
    y = colour.isna().to_numpy() + rng.normal(size=200)
    y = np.digitize(y, [0, 1]) if classes else y
    expected = method().fit(pd.get_dummies(colour, dummy_na=True).to_numpy(), y).scores_.max()
    assert method().fit(colour.to_frame(), y).scores_ == pytest.approx([expected])


def test_a_missing_number_takes_the_mean_or_the_mean_rank():
    rng = np.random.default_rng(2)
    x = pd.Series(rng.exponential(size=80)).mask(np.arange(80) % 7 == 0)
    y = x.fillna(0) + rng.normal(size=80)
    pearson = x.fillna(x.mean()).corr(y)
    spearman = x.rank().fillna(x.rank().mean()).corr(y.rank())
    assert Pearson().fit(x.to_frame(), y).scores_ == pytest.approx([pearson])
    assert Spearman().fit(x.to_frame(), y).scores_ == pytest.approx([spearman])


def test_pearson_misses_the_square_term_of_friedman_1():
    scores = Pearson().fit(*make_friedman1(2000, 10, noise=1.0, random_state=0)).scores_
    assert scores[2] < 0.05 < 0.2 < scores[[0, 1, 3, 4]].min()


def test_variance_agrees_with_numpy_and_ignores_missing_values():
    X = load_wine().data
    X[::5, 2] = np.nan
    np.testing.assert_allclose(Variance().fit(X).scores_, np.nanvar(X, axis=0), rtol=1e-10)


def test_the_variance_of_a_nominal_column_is_that_of_its_best_indicator():
    frame = pd.DataFrame({"level": list("aaaabbcdef")})
    assert Variance().fit(frame).scores_ == pytest.approx([0.24])


def test_variances_keep_their_order_beyond_the_range_of_a_float():
    X = np.arange(5.0)[:, None] * [1e-300, 1e-200, 1e200, 1e300]
    selector = Variance().fit(X)
    assert selector.order_.tolist() == [3, 2, 1, 0]
    assert np.isfinite(selector.scores_).all()


@pytest.mark.parametrize("threshold", [0, 0.5, 100])
def test_a_threshold_makes_variance_self_sizing(threshold):
    X = np.c_[load_wine().data, np.full(178, 0.1)]
    selector = Variance(k=1, threshold=threshold)
    assert (Variance().kind, selector.kind) == ("ranking", "self-sizing")
    expected = VarianceThreshold(threshold).fit(X).get_support()
    np.testing.assert_array_equal(selector.fit(X).get_support(), expected)


def test_a_variance_equal_to_the_threshold_is_not_above_it():
    for n in range(2, 60, 2):
        X = np.c_[np.arange(n) % 2 * 3, np.arange(n) % 2 * 4]
        assert Variance(threshold=2.25).fit(X).get_support().tolist() == [False, True]


@pytest.mark.parametrize("n", [1, 2, 3, 8, 9, 100])
def test_ranks_agree_with_scipy_on_any_mix_of_ties_and_missing_values(n):
    rng = np.random.default_rng(n)
    pools = [[np.nan], [0.0, -0.0], [0, 0, 0, 0, -1, 1, np.nan], [-1e308, 5e-324, 0, 1e308]]
    columns = np.array([rng.choice(pool, n) for pool in [*pools, rng.normal(size=300)] * 10])
    expected = stats.rankdata(columns, axis=1, nan_policy="omit") - 0.5
    np.testing.assert_array_equal(compute_ranks(columns), expected)
