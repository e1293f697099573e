from itertools import count

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import linear_model
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine, make_regression
from sklearn.preprocessing import label_binarize, scale

from fsbench.methods import ElasticNet, Lasso, LogisticL1, NotApplicable
from fsbench.methods.core.folds import make_folds
from fsbench.methods.core.problem import as_problem
from fsbench.methods.embedded import descent, logistic
from fsbench.methods.embedded.logistic import LogisticPath

ALL = pytest.mark.parametrize("method", [Lasso, ElasticNet, LogisticL1])

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def make_wide_data(return_X_y):
    return make_regression(60, 300, n_informative=5, noise=60, random_state=0)


@pytest.mark.parametrize("load", [load_diabetes, load_breast_cancer, load_wine, make_wide_data])
@pytest.mark.parametrize("method", [Lasso, ElasticNet])
def test_penalty_subset_and_coefficients_agree_with_scikit_learn(method, load):
    X, y = load(return_X_y=True)
    problem, selector = as_problem(X, y), method().fit(X, y)
    target = label_binarize(y, classes=np.unique(y)).squeeze() if problem.n_classes else scale(y)
    search = linear_model.ElasticNetCV if target.ndim == 1 else linear_model.MultiTaskElasticNetCV
    reference = search(
        l1_ratio=selector.l1_ratio,
        alphas=20,
        eps=0.01,
        cv=make_folds(problem, 3, 0),
        tol=1e-8,
        max_iter=100_000,
    ).fit(scale(X), target)
    norms = np.linalg.norm(np.atleast_2d(reference.coef_), axis=0)
    assert selector.penalty_ == pytest.approx(reference.alpha_)
    np.testing.assert_array_equal(selector.get_support(), norms > 0)
    np.testing.assert_allclose(selector.norms_, norms, atol=2e-4)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_logistic_l1_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X = scale(rng.normal(size=(300, 25)))
    y = np.argsort(np.argsort(X[:, :3] @ [2, -1, 1] + rng.logistic(size=300))) // 150
    penalties = np.abs(X.T @ y).max() / 300 * np.geomspace(1, 0.01, 6)
    folds, selector = make_folds(as_problem(X, y), 3, 0), LogisticL1().fit(X, y)
    options = {"solver": "saga", "tol": 1e-8, "max_iter": 10_000, "random_state": 0}
    # C multiplies a sum over rows, so one penalty is another C in a fold than on all rows.
    search = linear_model.LogisticRegressionCV(
        Cs=1 / (200 * penalties), cv=folds, l1_ratios=(1,), scoring="balanced_accuracy", **options
    ).fit(X, y)
    C = np.ravel(search.C_)[0] * 200 / 300
    reference = linear_model.LogisticRegression(C=C, l1_ratio=1, **options).fit(X, y).coef_[0]
    assert selector.penalty_ == pytest.approx(1 / (300 * C))
    np.testing.assert_array_equal(selector.get_support(), reference != 0)
    np.testing.assert_allclose(selector.norms_, np.abs(reference), atol=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_the_logistic_path_meets_the_conditions_for_an_optimum(seed):
    rng = np.random.default_rng(seed)
    n, p = [(40, 400), (200, 10)][seed % 2]
    X = scale(rng.standard_t(2, size=(n, p)) + 2 * rng.normal(size=(n, 1)))
    y = np.digitize(X[:, 0], np.quantile(X[:, 0], [0.05, 0.5]))
    outputs = np.eye(3)[:, y]
    path = LogisticPath(X.T.copy(), outputs, np.arange(n))
    for penalty in path.max_penalty * np.array([0.5, 0.02, 1e-4]):
        path.solve(penalty, 1e-4)
        residuals = outputs - expit(path.coefficients @ X.T + path.intercepts[:, None])
        gradient, active = residuals @ X / n / penalty, path.coefficients != 0
        assert path.converged
        assert np.abs(gradient).max() < 1.001
        np.testing.assert_allclose(gradient[active], np.sign(path.coefficients[active]), atol=1e-3)
        np.testing.assert_allclose(residuals.mean(axis=1) / penalty, 0, atol=1e-2)


@pytest.mark.parametrize("method", [Lasso, ElasticNet])
@pytest.mark.parametrize("strength", [10, 1000, 100_000])
def test_a_weak_column_is_not_hidden_by_a_strong_one(method, strength):
    X = np.random.default_rng(0).normal(size=(200, 6))
    assert method().fit(X, strength * X[:, 0] + X[:, 1]).get_support()[:2].all()


@pytest.mark.parametrize("method", [Lasso, ElasticNet])
def test_the_search_ends_once_every_row_is_in_its_class(method):
    X = np.random.default_rng(0).integers(2, size=(400, 6))
    selector = method().fit(X, X[:, 2])
    assert selector.get_support(indices=True).tolist() == [2]
    assert selector.penalty_ > 1e-3


@pytest.mark.parametrize(("method", "kept"), [(Lasso, 1), (LogisticL1, 1), (ElasticNet, 3)])
def test_an_l1_penalty_keeps_the_first_copy_and_a_ridge_term_all(method, kept):
    X = np.random.default_rng(0).normal(size=(200, 4))
    x = X[:, 0] + X[:, 1]
    support = method().fit(np.c_[x, X[:, 1:3], x, 1 - 3 * x], x + X[:, 2] > 0).get_support()
    assert support[0]
    assert support[[0, 3, 4]].sum() == kept


@ALL
def test_a_nominal_column_is_kept_whole_and_never_as_ordered(method):
    rng = np.random.default_rng(0)
    colour = np.tile(["red", "green", "blue"], 50)
    frame = pd.DataFrame({"noise": rng.normal(size=150), "colour": colour})
    assert method().fit(frame, colour == "green").get_feature_names_out().tolist() == ["colour"]


@ALL
def test_a_column_of_many_levels_is_cut_with_a_note_and_still_found(method):
    level = np.random.default_rng(0).integers(1000, size=5000)
    selector = method().fit(pd.DataFrame({"level": pd.Categorical(level)}), level % 2)
    assert selector.get_support().all()
    assert "64 commonest levels" in selector.note_


@ALL
def test_three_positives_are_enough_to_find_their_column(method):
    y = np.arange(40) < 3
    X = np.random.default_rng(0).normal(size=(40, 5))
    X[:, 3] += 10 * y
    assert method(folds=5).fit(X, y).norms_.argmax() == 3


@ALL
def test_a_class_of_one_row_is_supported(method):
    X, y = load_wine(return_X_y=True)
    y[0] = 9
    assert method().fit(X, y).get_support()[[6, 12]].all()


@ALL
def test_nothing_is_kept_when_no_column_correlates(method):
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (10, 1))
    assert not method().fit(X, X[:, 0] ^ X[:, 1]).get_support().any()


def test_groups_stop_copies_of_rows_from_lowering_the_penalty():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 6)
    X, y = rng.normal(size=(30, 50))[groups], rng.normal(size=30)[groups]
    assert Lasso().fit(X, y, groups).penalty_ > 20 * Lasso().fit(X, y).penalty_


def test_logistic_l1_does_not_apply_to_a_continuous_target():
    with pytest.raises(NotApplicable, match="lasso"):
        LogisticL1().fit(*load_diabetes(return_X_y=True))


def test_a_solver_that_runs_out_of_steps_sets_a_note(monkeypatch):
    monkeypatch.setattr(logistic, "MAX_STEPS", 1)
    assert "limit of steps" in LogisticL1().fit(*load_wine(return_X_y=True)).note_


@pytest.mark.parametrize(
    ("parameter", "value"),
    [("l1_ratio", 0), ("penalties", 1), ("smallest", 1), ("folds", 1), ("max_levels", 0)],
)
def test_an_invalid_parameter_is_named_in_the_error(parameter, value):
    with pytest.raises(ValueError, match=f"{parameter} must be"):
        ElasticNet(**{parameter: value}).fit(*load_wine(return_X_y=True))


@ALL
@pytest.mark.parametrize("seed", range(10))
def test_separable_classes_keep_their_separating_columns(method, seed):
    X, y = np.random.default_rng(seed).normal(size=(60, 200)), np.arange(60) % 2
    X[:, :20] += 6 * y[:, None]
    assert method().fit(X, y).get_support()[:20].sum() >= 5


@pytest.mark.parametrize("ratio", [1.0, 0.5])
@pytest.mark.parametrize("outputs", [1, 4])
def test_extrapolation_reaches_the_same_optimum_in_fewer_sweeps(monkeypatch, ratio, outputs):
    rng = np.random.default_rng(0)
    X = scale(rng.normal(size=(60, 40)) + 3 * rng.normal(size=(60, 1)))
    Y = scale(X[:, :20] @ rng.normal(size=(20, outputs)) + rng.normal(size=(60, outputs)))
    gram, l1, l2 = X.T @ X / 60, 0.01 * ratio, 0.01 * (1 - ratio)
    reference = linear_model.MultiTaskElasticNet(0.01, l1_ratio=ratio, tol=1e-12, max_iter=10**5)
    sweep, sweeps = descent._run_sweep, []
    gradient, coefficients = Y.T @ X / 60, np.zeros((outputs, 40))
    plain = next(s for s in count(1) if sweep(gram, gradient, coefficients, l1, l2) <= 1e-7 * l1)
    monkeypatch.setattr(descent, "COSTLY_SWEEP", 0)
    monkeypatch.setattr(descent, "_run_sweep", lambda *given: sweeps.append(1) or sweep(*given))
    gradient, coefficients = Y.T @ X / 60, np.zeros((outputs, 40))
    assert descent.run_accelerated_descent(gram, gradient, coefficients, l1, l2, 1e-7)
    assert len(sweeps) < plain / 2
    np.testing.assert_allclose(coefficients, reference.fit(X, Y).coef_, atol=1e-5)
    np.testing.assert_allclose(gradient, Y.T @ X / 60 - coefficients @ gram, atol=1e-10)
