"""Methods condition on covariates, or say that they do not."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Lasso as ReferenceLasso
from sklearn.linear_model import LinearRegression
from studies import METHODS, build_templates

from fsbench.methods import ANOVA, Lasso, Pearson, RelevanceExact, Spearman
from fsbench.methods.core.base import MARGINAL_NOTE

MARGINAL = {
    *("variance", "laplacian", "relieff", "correlation_pruning", "cfs", "fcbf", "chi2"),
    *("mutual_info", "mutual_info_knn", "mutual_info_kde", "gain_ratio", "symmetric_uncertainty"),
}
CONDITIONAL = sorted(set(METHODS) - MARGINAL - {"all_features", "random"})
PROXY, WEAK = 0, 3


def make_confounded(task, kind, seed=0, row_count=600):
    """The target depends strongly on a covariate and weakly on column WEAK."""
    rng = np.random.default_rng(seed)
    X, age = rng.normal(size=(row_count, 5)), rng.normal(size=row_count)
    site = rng.integers(3, size=row_count)
    effect = age if kind == "numeric" else np.array([0.0, 1.3, -1.3])[site]
    X[:, PROXY] = effect + 0.3 * rng.normal(size=row_count)
    y = 2 * effect + X[:, WEAK] + 0.3 * rng.normal(size=row_count)
    covariates = pd.DataFrame({"age": age})
    if kind == "nominal":
        covariates = pd.DataFrame({"age": age, "site": np.array(list("abc"))[site]})
        covariates.loc[::20, "age"] = np.nan
        covariates.loc[(site == 0) & (age > 1), "site"] = None
    return X, (y > 0 if task == "classification" else y), covariates


def compute_residuals(values, covariates):
    return values - LinearRegression().fit(covariates, values).predict(covariates)


@pytest.mark.parametrize("kind", ["numeric", "nominal"])
@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("name", CONDITIONAL)
def test_proxy_of_a_covariate_loses_to_a_weaker_independent_column(name, task, kind):
    if (name, task) == ("logistic_l1", "regression"):
        pytest.skip("logistic_l1 is for classification")
    X, y, covariates = make_confounded(task, kind)
    selector = build_templates()[name].clone_with(k=1, trees=20).fit(X, y, covariates=covariates)
    support = selector.get_support()
    assert MARGINAL_NOTE not in selector.note_
    assert support.shape == (5,)
    assert support[WEAK]
    if hasattr(selector, "norms_"):
        assert selector.norms_.argmax() == WEAK
    elif name == "knockoffs":  # With offset=0, any positive statistic can pass among five columns.
        assert (selector.statistics_[:, PROXY] < selector.statistics_[:, WEAK] / 50).all()
    elif name == "stabl":  # Its estimate falls with each column that it adds, noise included.
        assert selector.frequencies_[PROXY] < 0.75 < selector.frequencies_[WEAK]
    elif name not in ("relevance", "relevance_exact", "rfecv"):  # These keep noise too.
        assert not support[PROXY]


@pytest.mark.parametrize("name", sorted(MARGINAL))
def test_marginal_method_says_so_and_selects_as_without_covariates(name):
    X, y, covariates = make_confounded("classification", "nominal", row_count=100)
    selector = build_templates()[name].clone_with(k=2)
    expected = selector.fit(X, y).get_support().tolist()
    assert MARGINAL_NOTE not in selector.note_
    assert selector.fit(X, y, covariates=covariates).get_support().tolist() == expected
    assert MARGINAL_NOTE in selector.note_


def test_scores_are_partial_correlations():
    X, y, _ = make_confounded("regression", "numeric", row_count=80)
    covariates = X[:, :2] + np.random.default_rng(1).normal(size=(80, 2))
    for method, transform in ((Pearson, np.asarray), (Spearman, stats.rankdata)):
        joined = np.apply_along_axis(transform, 0, np.c_[X, y, covariates])
        residuals = compute_residuals(joined[:, :6], joined[:, 6:])
        expected = np.abs(np.corrcoef(residuals.T)[5, :5])
        np.testing.assert_allclose(method().fit(X, y, covariates=covariates).scores_, expected)


def test_anova_is_the_analysis_of_covariance():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=90)
    covariates = rng.normal(size=(90, 2)) + y[:, None]
    X = rng.normal(size=(90, 4)) + covariates[:, :1] + 0.5 * (y == 1)[:, None]
    reduced, full = (
        np.square(compute_residuals(X, design)).sum(axis=0)
        for design in (covariates, np.c_[covariates, y == 1, y == 2])
    )
    expected = (reduced - full) / 2 / (full / (90 - 5))
    np.testing.assert_allclose(ANOVA().fit(X, y, covariates=covariates).scores_, expected)


def test_lasso_leaves_the_covariates_unpenalised():
    X, y, covariates = make_confounded("regression", "numeric", row_count=200)
    selector = Lasso().fit(X, y, covariates=covariates)
    # A large scale makes the penalty on the covariate negligible.
    design = np.c_[stats.zscore(X), 1e6 * covariates]
    reference = ReferenceLasso(selector.penalty_, tol=1e-12, max_iter=10**5)
    expected = np.abs(reference.fit(design, stats.zscore(y)).coef_[:5])
    np.testing.assert_allclose(selector.norms_, expected, atol=1e-4)


def test_exact_search_needs_only_the_partner_of_a_covariate():
    X = np.random.default_rng(0).integers(2, size=(300, 7))
    selector = RelevanceExact().fit(X[:, 1:], X[:, 0] ^ X[:, 4], covariates=X[:, 0])
    assert selector.get_support(indices=True).tolist() == [3]
    assert (selector.sufficient_, selector.stop_reason_) == (True, "optimal")


@pytest.mark.parametrize("name", CONDITIONAL)
def test_copies_of_the_covariates_are_not_selected(name):
    X, y, covariates = make_confounded("classification", "nominal", row_count=300)
    frame = pd.concat([covariates, pd.DataFrame({"weak": X[:, WEAK]})], axis=1)
    selector = (
        build_templates()[name].clone_with(k=1, trees=20).fit(frame, y, covariates=covariates)
    )
    assert selector.get_feature_names_out().tolist() == ["weak"]


def test_automatic_size_counts_what_candidates_add_to_the_covariates():
    rng = np.random.default_rng(0)
    covariates = rng.normal(size=(200, 3))
    X = np.c_[covariates * [4, 3, 2], rng.normal(size=(200, 2))]
    selector = build_templates()["variance"].clone_with(k="auto")
    assert selector.fit(X, covariates.sum(axis=1)).k_ == 3
    assert selector.fit(X, covariates.sum(axis=1), covariates=covariates).k_ <= 2


def test_invalid_covariates_are_named():
    X, y, covariates = make_confounded("regression", "numeric", row_count=20)
    with pytest.raises(ValueError, match="20 rows, but covariates has 5"):
        Pearson().fit(X, y, covariates=covariates[:5])
    with pytest.raises(ValueError, match=r"covariates.*infinity"):
        Pearson().fit(X, y, covariates=np.full(20, np.inf))
