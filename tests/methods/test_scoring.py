"""The `scoring` parameter, against scikit-learn's cross-validation on the same splits."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.feature_selection import RFECV as SklearnRFECV
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from studies import METHODS, build_templates

from fsbench.core.metrics import METRICS
from fsbench.methods import (
    ANOVA,
    LOCO,
    RFECV,
    Forward,
    Genetic,
    Lasso,
    LogisticL1,
    NotApplicable,
    Permutation,
    TwoStage,
)
from fsbench.methods.adapters.selectors import adapt_method
from fsbench.methods.core.calibration import calibrate_margins
from fsbench.methods.core.default_metric import bind_default_metric
from fsbench.methods.core.problem import as_problem
from fsbench.methods.models.forest import RandomForest
from fsbench.methods.models.knn import KNN
from fsbench.methods.trees import permutation

CV = KFold(3, shuffle=True, random_state=0)
VALIDATING = [name for name in METHODS if build_templates()[name].inherits_scoring()]


def make_table(class_count=2, row_count=150):
    """Four columns, with imbalanced text labels or, for `class_count` 0, a continuous target."""
    rng = np.random.default_rng(class_count)
    X = rng.normal(size=(row_count, 4))
    signal = X @ [1.5, 1, 0.5, 0] + rng.normal(size=row_count)
    if not class_count:
        return X, 100 * signal + 7
    edges = np.quantile(signal, [0.75] if class_count == 2 else [0.5, 0.8])
    return X, np.array(["low", "high", "top"])[np.digitize(signal, edges)]


def compute_loco(score_columns):
    return [score_columns([0, 1, 2, 3]) - score_columns(np.delete(range(4), j)) for j in range(4)]


@pytest.mark.parametrize(
    ("class_count", "scoring", "reference"),
    [
        (2, "roc_auc", None),
        (2, "accuracy", None),
        (2, "mcc", "matthews_corrcoef"),
        (2, "neg_log_loss", None),
        (2, "f1", metrics.make_scorer(metrics.f1_score, pos_label="high")),
        (2, metrics.make_scorer(metrics.recall_score, pos_label="low"), None),
        (2, lambda model, X, y: np.mean(model.predict(X) == y), None),
        (3, "f1_macro", None),
        (3, "brier", "neg_brier_score"),
        (3, ["rmse", "roc_auc_ovo"], "roc_auc_ovo"),
        (0, "mae", "neg_mean_absolute_error"),
        (0, "neg_mean_squared_error", None),
        (0, ["roc_auc"], "r2"),
    ],
)
def test_a_wrapper_scores_subsets_as_cross_val_score_does(class_count, scoring, reference):
    X, y = make_table(class_count)
    model = make_pipeline(
        StandardScaler(), KNeighborsClassifier() if class_count else KNeighborsRegressor()
    )
    expected = compute_loco(
        lambda kept: cross_val_score(
            model, X[:, kept], y, scoring=reference or scoring, cv=CV
        ).mean()
    )
    np.testing.assert_allclose(LOCO(scoring=scoring, cv=CV).fit(X, y).scores_, expected, atol=1e-7)


def test_least_squares_keeps_its_ranking_of_rows_under_roc_auc():
    X, y = make_table()
    model = make_pipeline(StandardScaler(), RidgeClassifier(class_weight="balanced"))
    expected = compute_loco(
        lambda kept: cross_val_score(model, X[:, kept], y, scoring="roc_auc", cv=CV).mean()
    )
    scores = LOCO(model="linear", scoring="roc_auc", cv=CV).fit(X, y).scores_
    np.testing.assert_allclose(scores, expected, atol=1e-9)


@pytest.mark.parametrize("class_count", [2, 3])
def test_calibration_is_that_of_scikit_learn(class_count):
    X, labels = make_table(class_count)
    y = np.unique(labels, return_inverse=True)[1]
    model = RidgeClassifier(class_weight="balanced").fit(X[:75], y[:75])
    X, y = X[75:], y[75:]
    expected = CalibratedClassifierCV(FrozenEstimator(model)).fit(X, y).predict_proba(X)
    margins = model.decision_function(X)
    margins = np.c_[-margins, margins] if class_count == 2 else margins
    np.testing.assert_allclose(calibrate_margins(margins, y), expected, atol=1e-4)


def test_calibration_neither_reverses_nor_saturates_a_model():
    y = (np.arange(1000) < 10).astype(np.int64)
    margins = np.array([np.c_[-z, z] for z in (y - 0.5, 0.5 - y, 0.0 * y)])
    perfect, inverted, constant = calibrate_margins(margins, y)[..., 1]
    np.testing.assert_allclose(perfect[[0, -1]], [11 / 12, 1 / 992], rtol=1e-5)
    assert inverted[0] < inverted[-1]
    np.testing.assert_allclose(constant, 0.01, atol=1e-3)


def test_the_log_loss_of_margins_is_near_that_of_logistic_regression():
    X, y = make_table(row_count=1500)
    expected = cross_val_score(LogisticRegression(), X, y, scoring="neg_log_loss", cv=CV).mean()
    assert RFECV(scoring="log_loss", cv=CV).fit(X, y).cv_scores_[-1] == pytest.approx(
        expected, abs=0.01
    )


def test_rfecv_has_the_curve_of_scikit_learn():
    X, y = make_table()
    X = StandardScaler().fit_transform(X)
    svm = make_pipeline(StandardScaler(), LinearSVC(class_weight="balanced", tol=1e-9))
    reference = SklearnRFECV(svm, scoring="roc_auc", cv=CV, importance_getter=lambda p: p[-1].coef_)
    expected = reference.fit(X, y).cv_results_["mean_test_score"]
    np.testing.assert_allclose(
        RFECV(scoring="roc_auc", cv=CV).fit(X, y).cv_scores_, expected, atol=1e-6
    )


@pytest.mark.parametrize(
    ("class_count", "scoring"), [(2, "roc_auc"), (2, "neg_log_loss"), (0, None), (0, "r2")]
)
def test_a_metric_that_is_undefined_in_a_fold_is_computed_on_pooled_predictions(
    class_count, scoring
):
    X, y = make_table(class_count, 12)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier() if class_count else Ridge())

    def score_columns(kept):
        method = "predict_proba" if class_count else "predict"
        predicted = cross_val_predict(model, X[:, kept], y, cv=LeaveOneOut(), method=method)
        if scoring == "roc_auc":
            return metrics.roc_auc_score(y, predicted[:, 1].round(9))
        return -metrics.log_loss(y, predicted) if class_count else metrics.r2_score(y, predicted)

    selector = LOCO(model="knn" if class_count else "linear", scoring=scoring, cv=LeaveOneOut())
    np.testing.assert_allclose(selector.fit(X, y).scores_, compute_loco(score_columns), atol=1e-9)


def test_a_metric_that_is_undefined_on_all_inner_test_rows_is_an_error():
    X, y = make_table()
    split = np.arange(20, 150), np.flatnonzero(y[:20] == "low")
    with pytest.raises(NotApplicable, match="roc_auc is undefined"):
        Forward(scoring="roc_auc", cv=[split]).fit(X, y)


def test_a_subset_without_a_defined_score_ranks_last():
    def compute_correlation(truth, predicted):
        return np.corrcoef(truth, predicted)[0, 1] if np.ptp(predicted) > 1e-9 else np.nan

    selector = Genetic(scoring=metrics.make_scorer(compute_correlation), cv=2, generations=2)
    assert selector.fit(*make_table(0)).get_support()[0]


@pytest.mark.parametrize("class_count", [0, 2, 3])
@pytest.mark.parametrize("model", [None, "opaque"])
def test_permutation_under_a_metric_agrees_with_its_sum_over_rows(class_count, model, monkeypatch):
    monkeypatch.setattr(permutation, "CELLS_PER_BLOCK", 2000)
    X, y = make_table(class_count)
    if model:
        model = LogisticRegression() if class_count else Ridge()
    selector = Permutation(measure="accuracy", trees=11, model=model)
    expected = selector.fit(X, y).scores_
    selector.set_params(scoring="balanced_accuracy" if class_count else "r2")
    np.testing.assert_allclose(selector.fit(X, y).scores_, expected, atol=1e-9)


@pytest.mark.parametrize("name", VALIDATING)
def test_every_validating_selector_maximises_the_scorer_that_it_is_given(name):
    X, y = make_table()
    selector = build_templates()[name].clone_with(k=1, trees=20, generations=2, cv=2)
    for scoring in ("log_loss", "average_precision", "f1_macro"):
        assert selector.set_params(scoring=scoring).fit(X, y).get_support()[0], scoring
    best = selector.set_params(scoring="brier").fit(X, y).get_support()
    reward_errors = metrics.make_scorer(
        metrics.brier_score_loss, response_method="predict_proba", pos_label="low"
    )
    assert (selector.set_params(scoring=reward_errors).fit(X, y).get_support() != best).any()


@pytest.mark.parametrize("covariates", [None, np.linspace(0, 1, 150) ** 2])
def test_the_lasso_predicts_in_the_units_of_the_target(covariates):
    X, y = make_table(0)
    y = y + (0 if covariates is None else 900 * covariates)
    expected = Lasso().fit(X, y, covariates=covariates).penalty_
    errors = []

    def record_error(model, X, truth):
        errors.append(np.mean((model.predict(X) - truth) ** 2))
        return -errors[-1]

    assert Lasso(scoring=record_error).fit(X, y, covariates=covariates).penalty_ == expected
    assert np.mean(errors[-3:]) == pytest.approx(100**2, rel=0.3)


@pytest.mark.parametrize("class_count", [0, 2, 11])
def test_the_bound_default_metric_is_exactly_that_of_the_registry(class_count):
    rng = np.random.default_rng(class_count)
    # Votes in fifths tie often, and the last class has neither a training nor a test row.
    predicted = rng.integers(6, size=(40, 30, class_count + 1)) / 5
    truth = rng.integers(class_count, size=30) if class_count else rng.normal(size=30)
    priors = np.r_[rng.integers(1, 4, class_count) / 30, 0] if class_count else None
    metric = METRICS["balanced_accuracy" if class_count else "r2"]
    for batch in (predicted, predicted[0]):
        expected = metric.score(truth, batch, priors)
        np.testing.assert_array_equal(bind_default_metric(truth, priors)(batch), expected)


def test_the_default_metric_by_name_changes_nothing():
    X, y = make_classification(150, 12, weights=[0.8], random_state=0)
    for selector in (Forward(4, model="linear"), RFECV(), LogisticL1(), ANOVA("auto")):
        expected = selector.fit(X, y).get_support()
        selector.set_params(scoring="balanced_accuracy")
        np.testing.assert_array_equal(selector.fit(X, y).get_support(), expected)


@pytest.mark.parametrize("scoring", ["rmse", "neg_mean_squared_error"])
def test_the_units_of_the_target_change_no_selection(scoring):
    X, y = make_table(0)
    for scale in (1e-12, 1e9):
        genetic = Genetic(model="linear", scoring=scoring, size_penalty=0.1, generations=2, cv=2)
        assert genetic.fit(X, y * scale).get_support().tolist() == [True, True, False, False]
        assert LOCO(model="linear", scoring=scoring).fit(X[:, ::-1], y * scale).order_[0] == 3


def test_a_row_sample_keeps_the_priors_that_the_metric_depends_on():
    X, y = make_table(row_count=400)
    fractions = []

    def record_fraction(model, X, truth):
        fractions.append(np.mean(truth == "high"))
        return 0.0

    LOCO(scoring=record_fraction, max_rows=100, cv=2).fit(X, y)
    assert np.mean(fractions) == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("name", [n for n in METHODS if build_templates()[n].kind == "ranking"])
def test_every_ranker_takes_scoring_and_cv_for_its_size(name):
    X, y = make_table(row_count=40)
    sizes = set()

    def record_size(model, X, truth):
        sizes.add(len(truth))
        return 0.0

    selector = build_templates()[name].clone_with(k="auto", trees=5)
    problem = replace(as_problem(X[:, :2], y), evaluators=(KNN(),))
    selector.set_params(scoring=record_size, cv=[(np.arange(27), np.arange(27, 40))])
    assert selector.fit(problem).k_ == 1
    assert 13 in sizes


def test_the_automatic_size_uses_the_evaluators_of_the_problem():
    X = np.random.default_rng(0).integers(2, size=(200, 4))
    problem = as_problem(X, X[:, 0] ^ X[:, 1] ^ X[:, 2] ^ X[:, 3])
    stump, tree = (RandomForest(trees=5, depth=depth, tries=1.0) for depth in (1, None))
    assert ANOVA("auto").fit(replace(problem, evaluators=(tree,))).k_ == 4
    assert ANOVA("auto").fit(replace(problem, evaluators=(stump,))).k_ < 4


def test_stages_inherit_scoring_and_cv_unless_they_set_them():
    X, y = make_table()
    staged = TwoStage(1, first=LOCO(scoring="f1"), second=LOCO(), scoring="brier", cv=3).fit(X, y)
    for stage, scoring in ((staged.first_, "f1"), (staged.second_, "brier")):
        np.testing.assert_array_equal(stage.scores_, LOCO(scoring=scoring, cv=3).fit(X, y).scores_)


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
def test_a_third_party_selector_gets_the_metric_unless_it_sets_one(model):
    X, y = make_classification(80, 7, flip_y=0.3, random_state=3)

    def select_adapted(scoring):
        search = SequentialFeatureSelector(model, scoring=scoring, cv=3)
        problem = replace(as_problem(X, y), scoring=["roc_auc"])
        return adapt_method(search).clone_with(k=2).fit(problem).get_support().tolist()

    by_auc, by_accuracy = (
        SequentialFeatureSelector(model, n_features_to_select=2, scoring=scoring, cv=3)
        .fit(X, y)
        .get_support()
        .tolist()
        for scoring in ("roc_auc", "accuracy")
    )
    assert select_adapted(None) == by_auc != by_accuracy == select_adapted("accuracy")


def test_a_third_party_selector_keeps_its_metric_if_a_fold_has_one_class():
    X, _ = make_table(row_count=30)
    problem = replace(as_problem(X, X[:, 0] > np.sort(X[:, 0])[-4]), scoring=["roc_auc"])
    with pytest.warns(UserWarning, match="least populated class"):
        selector = adapt_method(SklearnRFECV(LogisticRegression())).fit(problem)
    assert "roc_auc is undefined in an inner fold" in selector.note_


@pytest.mark.parametrize(
    ("scoring", "error", "message"),
    [
        ("auc", ValueError, "scoring must be one of .* not 'auc'"),
        (["f1", "mcc"], ValueError, "both for classification"),
        ("rmse", NotApplicable, "rmse is for regression"),
        ("neg_mean_squared_error", NotApplicable, "is for regression"),
    ],
)
def test_invalid_scoring_is_named(scoring, error, message):
    with pytest.raises(error, match=message):
        Lasso(scoring=scoring).fit(*make_table())
