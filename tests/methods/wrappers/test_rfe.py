import numpy as np
import pandas as pd
import pytest
from sklearn import feature_selection
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import LinearSVC, LinearSVR
from sklearn.tree import DecisionTreeRegressor
from wrapper_data import make_mixed_data, make_numeric_data

from fsbench.methods import RFE, RFECV
from fsbench.methods.core.folds import make_folds
from fsbench.methods.core.problem import as_problem
from fsbench.methods.wrappers.elimination import eliminate_columns
from fsbench.methods.wrappers.svm import ShrinkingSVM


def make_svm(classes, C=1.0, balanced=False):
    exact = {"C": C, "dual": False, "tol": 1e-10, "max_iter": 100_000}
    if classes:
        return LinearSVC(class_weight="balanced" if balanced else None, **exact)
    return LinearSVR(loss="squared_epsilon_insensitive", **exact)


def compute_reference_order(estimator, X, y, step=1):
    reference = feature_selection.RFE(estimator, n_features_to_select=1, step=step)
    return np.argsort(reference.fit(scale(X), y).ranking_).tolist()


@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize(("n", "p", "C"), [(300, 20, 1.0), (30, 120, 1.0), (60, 60, 0.01)])
def test_the_whole_order_is_scikit_learns(classes, n, p, C):
    X, y = make_numeric_data(n, p, classes)
    assert RFE(C=C).fit(X, y).order_.tolist() == compute_reference_order(make_svm(classes, C), X, y)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("n", [25, 200])
def test_nominal_columns_go_whole_and_classes_weigh_as_in_liblinear(classes, balanced, n):
    X, y = make_mixed_data(n, 20, classes)
    expected = RFE(model=make_svm(classes, balanced=balanced)).fit(X, y).order_
    assert RFE(balanced=balanced).fit(X, y).order_.tolist() == expected.tolist()


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(("n", "p"), [(120, 400), (700, 280)])
def test_coefficients_stay_exact_over_large_and_small_drops(classes, n, p):
    X, y = make_numeric_data(n, p, classes)
    ours = ShrinkingSVM(as_problem(X, y), 0.05, False, None)
    for size in (p, p - 100, *range(p - 101, 140, -1), 20, *range(19, 4, -1)):
        squares = ours.compute_importance(np.arange(size))
        if size in (p, p - 100, 141, 20, 5):
            target = y if classes else (y - y.mean()) / np.ptp(y)
            fitted = make_svm(classes, 0.05).fit(scale(X[:, :size]), target)
            expected = np.square(np.atleast_2d(fitted.coef_)).sum(0)
            np.testing.assert_allclose(squares, expected, atol=1e-6 * expected.max())


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_screening_wide_data_changes_no_step(classes):
    X, y = make_numeric_data(24, 2500, classes)
    unscreened = eliminate_columns(
        ShrinkingSVM(as_problem(X, y), 1.0, False, None).compute_importance, 2500
    )
    assert RFE().fit(X, y).order_.tolist() == unscreened.tolist()


def test_copies_of_strongly_correlated_columns_rank_in_index_order():
    X, y = load_breast_cancer(return_X_y=True)
    ranks = np.argsort(RFE().fit(np.c_[X, X, -3 * X], y).order_).reshape(3, -1)
    assert (np.diff(ranks, axis=0) > 0).all()


@pytest.mark.parametrize("estimator", [Ridge(5), DecisionTreeRegressor(random_state=0)])
def test_any_estimator_with_importances_can_rank(estimator):
    X, y = make_numeric_data(classes=0)
    ours = RFE(model=make_pipeline(estimator)).fit(X, y)
    assert ours.order_.tolist() == compute_reference_order(estimator, X, y)


def test_an_estimator_without_importances_is_rejected():
    with pytest.raises(ValueError, match="KNeighborsClassifier has no coef_"):
        RFE(model=KNeighborsClassifier()).fit(*make_numeric_data())


@pytest.mark.parametrize(
    ("classes", "model"), [(0, "linear"), (2, "linear"), (4, "linear"), (2, LogisticRegression())]
)
def test_rfecv_agrees_with_scikit_learn_on_the_same_folds(classes, model):
    X, y = make_numeric_data(120, 10, classes)
    estimator = make_svm(classes, balanced=True) if model == "linear" else model
    y = y if classes else y - y.mean()
    reference = feature_selection.RFECV(
        make_pipeline(StandardScaler(), estimator),
        cv=make_folds(as_problem(X, y), 5, 0),
        scoring="balanced_accuracy" if classes else "r2",
        importance_getter=lambda pipeline: pipeline[-1].coef_,
    ).fit(X, y)
    ours = RFECV(model=model).fit(X, y)
    assert ours.cv_sizes_.tolist() == list(range(1, 11))
    assert ours.cv_scores_ == pytest.approx(reference.cv_results_["mean_test_score"], abs=1e-4)
    assert (ours.get_support() == reference.support_).all()


def test_rfecv_takes_the_smaller_size_on_ties():
    X, y = make_numeric_data(classes=2)
    X[:, 5] = y
    selector = RFECV().fit(X, y)
    assert selector.cv_scores_.min() == 1
    assert selector.get_support(indices=True).tolist() == [5]


def test_only_tables_both_tall_and_wide_make_rfe_coarse():
    assert RFE(max_columns=40).fit(*make_numeric_data(40, 100)).note_ == ""
    assert "max_columns" in RFE(max_columns=40).fit(*make_numeric_data(60, 100)).note_


@pytest.mark.parametrize("method", [RFE, RFECV])
def test_a_column_of_very_many_levels_is_capped_and_named(method):
    X, y = make_numeric_data(3000, 4, classes=2)
    frame = pd.DataFrame(X).astype({3: "category"})
    selector = method().fit(frame, y)
    assert "max_levels" in selector.note_
    assert selector.get_support()[:2].all()


def test_rfecv_names_each_bound_that_it_reached():
    selector = RFECV(max_columns=10, max_rows=200).fit(*make_numeric_data(300, 40, classes=0))
    assert "max_rows" in selector.note_
    assert "max_columns" in selector.note_
    assert selector.get_support()[:3].all()
