"""`FDR`, `Knockoffs` and `Stabl` against their definitions, and their simulated error rates."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.linalg import toeplitz
from scipy.signal import lfilter
from sklearn.feature_selection import SelectFdr, f_classif, f_regression
from sklearn.linear_model import Lasso

from fsbench.methods import FDR, Knockoffs, Splitter, Stabl
from fsbench.methods.core.dependence import Dependence
from fsbench.methods.core.design import standardise_columns
from fsbench.methods.core.problem import as_problem
from fsbench.methods.error_control import augmented, sampling
from fsbench.methods.error_control.knockoffs import find_threshold


def make_linear(seed, relevant_count=15, shape=(300, 60), correlation=0.6):
    """Every fourth column is relevant, up to `relevant_count`."""
    rng = np.random.default_rng(seed)
    factor = np.linalg.cholesky(toeplitz(correlation ** np.arange(shape[1])))
    X = rng.normal(size=shape) @ factor.T
    is_relevant = np.isin(np.arange(shape[1]), 4 * np.arange(relevant_count))
    return X, 0.5 * X[:, is_relevant].sum(axis=1) + rng.normal(size=shape[0]), is_relevant


@pytest.mark.parametrize("class_count", [0, 2, 4])
def test_fdr_equals_select_fdr_on_normal_columns(class_count):
    X, y, _ = make_linear(0, 4)
    y = pd.qcut(y, class_count, labels=False) if class_count else y
    expected = SelectFdr(f_classif if class_count else f_regression, alpha=0.1).fit(X, y)
    selector = FDR().fit(X, y)
    np.testing.assert_allclose(selector.pvalues_, expected.pvalues_, rtol=1e-6)
    assert selector.get_support().tolist() == expected.get_support().tolist()
    assert "independent of the target" in selector.note_


@pytest.mark.parametrize("overlap", [1, 2, 4])
def test_p_value_of_a_rare_value_and_a_rare_class_is_not_below_the_exact_one(overlap):
    rows = np.arange(1000)
    x, y = np.roll(rows < 5, 20 - overlap), rows < 20
    exact = stats.hypergeom.sf(overlap - 1, 1000, 20, 5)
    assert exact / 2 < FDR().fit(x[:, None], y).pvalues_[0] < 10 * np.sqrt(exact)


def make_null(kind, rng):
    """Return the arguments of `fit` for 100 null columns, and the splitter."""
    values, groups, covariates, splitter = rng.normal(size=(300, 101)), None, None, None
    if kind == "heavy_tails":
        values = np.exp(3 * values)
    elif kind == "rare_levels":
        frame = pd.DataFrame(rng.geometric(0.6, (300, 30))).astype("category")
        return (frame, values[:, 0] > 1.8), None
    elif kind == "groups":
        groups = rng.geometric(0.05, 300)
        values = values[groups] + 0.3 * rng.normal(size=values.shape)
    elif kind == "series":
        values = lfilter([1], [1, -0.9], values, axis=0)
        splitter = Splitter(time=np.arange(300), span=10)
    else:
        covariates = rng.random((300, 1)) < 0.2
        values = values * (1 + 4 * covariates) + 3 * covariates
    return (values[:, 1:], values[:, 0], groups, covariates), splitter


@pytest.mark.parametrize("kind", ["heavy_tails", "rare_levels", "groups", "series", "covariates"])
def test_fdr_rarely_selects_from_noise(kind):
    tables = (make_null(kind, np.random.default_rng(seed)) for seed in range(40))
    error_count = sum(FDR(cv=cv).fit(*arguments).get_support().any() for arguments, cv in tables)
    assert error_count <= stats.binom.ppf(0.99, 40, 0.1)


@pytest.mark.parametrize("offset", [0, 1])
def test_threshold_equals_its_definition(offset):
    for seed in range(30):
        w = np.random.default_rng(seed).normal(seed / 15, size=40).round(1)
        valid = [
            t
            for t in np.abs(w[w != 0])
            if (offset + (w <= -t).sum()) / max((w >= t).sum(), 1) <= 0.2
        ]
        assert find_threshold(w, 0.2, offset) == min(valid, default=np.inf)


def test_entropy_is_that_of_a_general_solver():
    covariance = toeplitz(0.7 ** np.arange(5))

    def compute_loss(s):
        return -np.log(np.r_[s, np.linalg.eigvalsh(2 * covariance - np.diag(s))].clip(1e-30)).sum()

    expected = optimize.minimize(compute_loss, np.full(5, 0.1), method="Nelder-Mead").x
    actual = sampling.maximise_entropy(np.linalg.inv(covariance))
    np.testing.assert_allclose(actual, expected, rtol=0.05)


@pytest.mark.parametrize("max_dense_columns", [0, 1000])
def test_knockoffs_have_the_correlations_of_the_columns(monkeypatch, max_dense_columns):
    monkeypatch.setattr(sampling, "MAX_DENSE_COLUMNS", max_dense_columns)
    X = standardise_columns(make_linear(0, shape=(20_000, 6), correlation=0.8)[0])
    joint = np.cov(X.T, sampling.build_sampler(X, None)(np.random.default_rng(1)).T)
    is_pair = ~np.eye(6, dtype=bool)
    np.testing.assert_allclose(joint[6:, 6:], joint[:6, :6], atol=0.025)
    np.testing.assert_allclose(joint[:6, 6:][is_pair], joint[:6, :6][is_pair], atol=0.025)
    assert joint[:6, 6:].diagonal().max() < 0.92


@pytest.mark.parametrize("radius", [0, 5])
def test_knockoffs_have_the_dependence_of_the_rows(radius):
    rng, rows = np.random.default_rng(0), np.arange(4000)
    X = rng.normal(size=(4000, 3))
    if radius:
        X[:, 0] = lfilter([1], [1, -0.9], X[:, 0])
    else:
        X[:, :2] = X[:, :2] * [0, 1] + rng.normal(size=(500, 2))[rows // 8]
    X, order = standardise_columns(X), rng.permutation(rows)
    sample = sampling.build_sampler(X[order], Dependence(order if radius else order // 8, radius))
    knockoffs = sample(rng)[np.argsort(order)]
    actual, expected = ((values[1:] * values[:-1]).mean(axis=0) for values in (knockoffs, X))
    np.testing.assert_allclose(actual, expected, atol=0.12)
    assert np.abs((knockoffs * X).mean(axis=0)).max() < 0.3


def test_coefficients_are_those_of_scikit_learn():
    X, y, _ = make_linear(0)
    rng = np.random.default_rng(1)
    artificial = rng.normal(size=X.shape)
    design = augmented.Candidates.from_problem(as_problem(X, y), None).augment(artificial, rng)
    path = design.build_path(np.arange(len(y)))
    *_, penalty = augmented.descend_to_noise_level(path)
    expected = Lasso(penalty, tol=1e-10).fit(stats.zscore(np.c_[X, artificial]), stats.zscore(y))
    np.testing.assert_allclose(
        design.compute_norms(path.coefficients).ravel(), abs(expected.coef_), atol=2e-3
    )


@pytest.mark.parametrize("selector", [Knockoffs(repeats=3), Stabl(pairs=5)])
def test_neighbours_of_relevant_columns_are_rarely_selected(selector):
    proportions, powers = [], []
    for seed in range(20):
        # The data and the selector have the same seed.
        X, y, is_relevant = make_linear(seed)
        support = selector.set_params(random_state=seed).fit(X, y).get_support()
        proportions.append(support[~is_relevant].sum() / max(support.sum(), 1))
        powers.append(support[is_relevant].mean())
    assert np.mean(proportions) < 0.13
    assert np.mean(powers) > 0.9


def test_note_says_when_the_minimum_size_leaves_the_selection_empty():
    X, y, is_relevant = make_linear(0, 3)
    selector = Knockoffs().fit(X, y)
    assert not selector.get_support().any()
    assert "at least 1/fdr = 10 columns" in selector.note_
    assert Knockoffs(offset=0).fit(X, y).get_support()[is_relevant].all()
    assert "1/fdr" not in Knockoffs().fit(*make_linear(0)[:2]).note_
    assert "1/fdr" not in Knockoffs().fit(*make_linear(0, 0)[:2]).note_


@pytest.mark.parametrize("artificial", ["knockoff", "permutation"])
def test_stabl_minimises_the_estimate_of_the_paper(artificial):
    selector = Stabl(artificial=artificial).fit(*make_linear(1, 6)[:2])
    real, decoys = selector.frequencies_, selector.artificial_frequencies_
    estimates = {
        t: (1 + (decoys >= t).sum()) / max((real >= t).sum(), 1) for t in np.arange(10, 101) / 100
    }
    assert selector.fdp_ == estimates[selector.threshold_] == min(estimates.values())
    assert selector.get_support().tolist() == (real >= selector.threshold_).tolist()
    assert f"{selector.fdp_:.2f}" in selector.note_


@pytest.mark.parametrize(
    ("method", "parameter", "value"),
    [
        (FDR, "fdr", 0),
        (FDR, "max_levels", 0),
        (Knockoffs, "fdr", 10),
        (Knockoffs, "repeats", 0),
        (Knockoffs, "offset", 2),
        (Stabl, "artificial", "noise"),
        (Stabl, "pairs", 0),
    ],
)
def test_invalid_parameter_is_named(method, parameter, value):
    with pytest.raises(ValueError, match=parameter):
        method(**{parameter: value}).fit(*make_linear(0)[:2])
