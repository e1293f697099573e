from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
import shap
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine, make_friedman1
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

from fsbench.methods import CART, SHAP, Boruta, BorutaSHAP, Forest, Permutation, RFEForest, XGBoost
from fsbench.methods.core.problem import as_problem
from fsbench.methods.core.table import Table
from fsbench.methods.models.boosting import Boosting
from fsbench.methods.trees.shapley import compute_mean_shap

SCORERS = [CART, Forest, Permutation, XGBoost, SHAP]
each_task = pytest.mark.parametrize("load", [load_breast_cancer, load_wine, load_diabetes])


def fit_reference_booster(load, X, y):
    kind = XGBRegressor if load is load_diabetes else XGBClassifier
    return kind(n_estimators=50, max_depth=4, max_bin=64, importance_type="total_gain").fit(X, y)


@each_task
def test_forest_importances_lie_within_scikit_learns_spread_between_seeds(load):
    X, y = load(return_X_y=True)
    kind = RandomForestRegressor if load is load_diabetes else RandomForestClassifier
    reference = np.array(
        [kind(max_features=4, random_state=s).fit(X, y).feature_importances_ for s in range(4)]
    )
    ours = Forest(trees=1000, tries=4).fit(X, y).scores_
    spread = np.linalg.norm(reference - reference.mean(axis=0), axis=1).mean()
    assert np.linalg.norm(ours - reference.mean(axis=0)) < spread
    assert ours.sum() == pytest.approx(1)


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_cart_importances_are_scikit_learns_where_bins_lose_nothing(n_classes):
    X, y = make_friedman1(3000, 6, noise=1, random_state=0)
    X, y = (X * 100).round(), pd.qcut(y, n_classes, labels=False) if n_classes else y
    reference = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(max_depth=4)
    np.testing.assert_allclose(
        CART(depth=4).fit(X, y).scores_, reference.fit(X, y).feature_importances_, rtol=1e-6
    )


@each_task
def test_total_gain_is_xgboosts(load):
    X, y = load(return_X_y=True)
    expected = fit_reference_booster(load, X, y).feature_importances_
    np.testing.assert_allclose(XGBoost().fit(X, y).scores_, expected, atol=1e-5)


@each_task
def test_shap_is_the_librarys_by_either_route(load):
    X, y = load(return_X_y=True)
    values = shap.TreeExplainer(fit_reference_booster(load, X, y)).shap_values(X)
    expected, method = np.abs(np.atleast_3d(values)).mean(axis=(0, 2)), SHAP(explained_rows=None)
    np.testing.assert_allclose(method.fit(X, y).scores_, expected, rtol=1e-4)
    direct = compute_mean_shap(Boosting(), as_problem(X, y), None, 0, direct=True)
    np.testing.assert_allclose(direct, expected, rtol=1e-4)


def test_shap_follows_shapleys_formula():
    """On a full grid the columns are independent, so a tree's path weights are expectations."""
    X = np.indices((3, 4, 2)).reshape(3, -1).T.astype(float)
    y = X[:, 0] * (X[:, 1] == 2) + 0.3 * X[:, 2] * X[:, 1] + 0.1 * X[:, 0]
    table = Table(np.asfortranarray(X), np.array([0, 4, 0]))
    fitted = pd.Series(Boosting().fit_predict(as_problem(table, y), table, 0)[:, 0])

    def compute_conditional_mean(known):
        return fitted.groupby(list(X.T[list(known)])).transform("mean") if known else fitted.mean()

    expected = [
        sum(
            (compute_conditional_mean((*others, j)) - compute_conditional_mean(others))
            / (3 * comb(2, size))
            for size in range(3)
            for others in combinations({0, 1, 2} - {j}, size)
        )
        for j in range(3)
    ]
    np.testing.assert_allclose(SHAP().fit(table, y).scores_, np.abs(expected).mean(1), rtol=1e-4)


def test_forest_rfe_with_an_estimator_is_scikit_learns():
    X, y = load_wine(return_X_y=True)
    model = ExtraTreesClassifier(10, random_state=0)
    expected = np.argsort(RFE(model, n_features_to_select=1).fit(X, y).ranking_)
    assert RFEForest(model=model).fit(X, y).order_.tolist() == expected.tolist()


@pytest.mark.parametrize("classes", [True, False])
def test_forest_rfe_on_our_own_trees_is_scikit_learns(classes):
    X = np.random.default_rng(0).normal(size=(600, 7))
    y = X @ [0, 2, 0, 4, 1.2, 0, 3]
    y, kind = (y > 0, RandomForestClassifier) if classes else (y, RandomForestRegressor)
    reference = RFE(kind(40, max_features="sqrt", random_state=0), n_features_to_select=1).fit(X, y)
    ours = RFEForest(tries="sqrt").fit(X, y).order_
    assert ours[:4].tolist() == np.argsort(reference.ranking_)[:4].tolist() == [3, 6, 1, 4]


@pytest.mark.parametrize("seed", range(4))
def test_forest_rfe_orders_copies_by_position(seed):
    X = np.random.default_rng(0).normal(size=(200, 4))
    order = RFEForest(random_state=seed).fit(X[:, [1, 1, 1, 2, 3]], X[:, 1] > 0).order_
    assert order[:3].tolist() == [0, 1, 2]


def test_forest_rfe_notes_coarse_elimination():
    X, y = load_wine(return_X_y=True)
    assert RFEForest(trees=5).fit(X, y).note_ == ""
    note = RFEForest(trees=5, coarse_above=4).fit(X, y).note_
    assert note == "coarse_above: dropped a fifth at a time down to 4 columns"


@pytest.mark.parametrize("method", [Permutation, RFEForest, Boruta, BorutaSHAP])
def test_a_cap_on_rows_keeps_a_rare_class_and_is_noted(method):
    X, y = np.random.default_rng(0).normal(size=(8000, 6)), np.arange(8000) < 40
    X[y, 4] += 2
    selector = method(max_rows=100).clone_with(k=1).fit(X, y)
    assert selector.support_[4]
    assert selector.support_.sum() <= 2
    assert "max_rows: used 100 rows" in selector.note_


@pytest.mark.parametrize("method", [*SCORERS, RFEForest])
def test_the_five_features_of_friedman_1_come_first(method):
    X, y = make_friedman1(600, 30, noise=0.5, random_state=0)
    assert set(method(5).fit(X[:, ::-1], y).order_[:5]) == set(range(25, 30))


@pytest.mark.parametrize("method", [Forest, Permutation, RFEForest, SHAP])
def test_another_estimator_sees_a_nominal_column_whole(method):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(150, 3))).assign(colour=rng.choice(list("rgby"), 150))
    X = X.rename(columns=str).mask(rng.random(X.shape) < 0.05)
    selector = method(1, model=RandomForestClassifier(10)).fit(X, X.colour.isin(["r", "b"]))
    assert selector.get_feature_names_out().tolist() == ["colour"]


@pytest.mark.parametrize("method", SCORERS)
def test_copies_get_equal_importance(method):
    X = np.random.default_rng(0).normal(size=(200, 3))
    scores = method().fit(X[:, [0, 1, 1, 2, 1]], X[:, 1] > 0).scores_
    assert scores[1] == scores[2] == scores[4] > max(scores[0], scores[3])


@pytest.mark.parametrize("method", [*SCORERS, RFEForest])
def test_being_missing_can_be_the_signal(method):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 4)), rng.integers(2, size=200)
    X[y == 1, 2] = np.nan
    assert method(1).fit(X, y).order_[0] == 2


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (Forest(model=KNeighborsClassifier()), "no coef_ or feature_importances_"),
        (SHAP(model=LogisticRegression()), "cannot explain LogisticRegression"),
        (SHAP(explained_rows=0), "explained_rows must be"),
        (Permutation(measure="auc"), "measure must be brier or accuracy"),
        (Permutation(repeats=0), "repeats must be"),
        (RFEForest(model="trees"), "is not a model"),
    ],
)
def test_a_bad_parameter_is_explained(selector, message):
    with pytest.raises(ValueError, match=message):
        selector.fit(*load_wine(return_X_y=True))


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_million_rows_give_a_rare_value_only_the_gain_that_it_has(n_classes):
    rng, n = np.random.default_rng(0), 2**20
    x = rng.integers(2, size=n)
    y = (rng.random(n) < np.where(x, 0.0012, 0.0008)).astype(int)
    X = np.c_[np.arange(n) == n - 1 - y[::-1].argmin(), x, np.arange(n) < 1000 * (n_classes == 3)]
    y[X[:, 2] == 1] = 2
    task = "classification" if n_classes else "regression"
    reference = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(random_state=0)
    expected = reference.fit(X, y).feature_importances_
    ours = CART(task=task).fit(X, y).scores_
    assert ours[0] < 1e-3 * ours[1]
    assert ours[1] == pytest.approx(expected[1], rel=1e-2)


@pytest.mark.parametrize("method", [XGBoost, SHAP])
def test_an_offset_does_not_blur_a_column_that_is_mostly_missing(method):
    rng, rows = np.random.default_rng(0), np.arange(640)
    x = np.where(rows % 4 == 1, rng.integers(2, size=640), np.nan)
    noise, y = rng.normal(size=640), x == 1
    moved = method().fit(np.c_[noise, x + 1.7e9], y).scores_
    np.testing.assert_allclose(moved, method().fit(np.c_[noise, x], y).scores_)
