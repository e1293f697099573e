"""Leave-one-out and other tiny test sets, against scikit-learn's pooled predictions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from openml_mock import MockOpenML, make_splits_arff
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import (
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from studies import compute_study, write_files

from fsbench.datasets import from_frame
from fsbench.harness.measure.fold_means import compute_fold_score
from fsbench.harness.measure.metrics import compute_cohort_score

ROW_COUNT = 24
OVERRIDES = ["stability.resamples=0", "curve=[]", "method=all_features"]


@pytest.fixture
def run_inline(tmp_path):
    evaluators = {
        "evaluator/ols.yaml": "_target_: sklearn.linear_model.LinearRegression",
        "evaluator/logit.yaml": "_target_: sklearn.linear_model.LogisticRegression",
    }
    config_dir = write_files(tmp_path / "mine", evaluators)
    return lambda *overrides, **options: compute_study(
        tmp_path, *OVERRIDES, *overrides, config_dir=config_dir, **options
    )


def make_table(seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(ROW_COUNT, 3)), columns=list("abc"))
    return frame, (frame.a + frame.b + rng.normal(size=ROW_COUNT)).rename("y")


def make_split_dataset(frame, y, cv):
    return replace(from_frame(frame, y), splits=tuple(cv.split(frame)))


@pytest.mark.parametrize("cv", [LeaveOneOut(), KFold(12), KFold(7)], ids=["1", "2", "3 or 4"])
def test_r2_and_rmse_are_those_of_the_pooled_predictions(run_inline, cv):
    frame, y = make_table()
    study = run_inline("evaluator=ols", data=make_split_dataset(frame, y, cv))
    predicted = cross_val_predict(LinearRegression(), frame, y, cv=cv)
    assert study.cells.score[0] == pytest.approx(metrics.r2_score(y, predicted))
    assert study.cells.rmse[0] == pytest.approx(metrics.root_mean_squared_error(y, predicted))
    others = np.array([metrics.r2_score(y[rows], predicted[rows]) for rows, _ in cv.split(frame)])
    expected = study.cells.score[0] + (len(others) - 1) * (others.mean() - others)
    np.testing.assert_allclose([compute_fold_score(f) for f in study.results[0].folds], expected)


def test_folds_of_four_rows_are_scored_one_by_one(run_inline):
    frame, y = make_table()
    study = run_inline("evaluator=ols", data=make_split_dataset(frame, y, KFold(6)))
    expected = cross_val_score(LinearRegression(), frame, y, cv=KFold(6))
    np.testing.assert_allclose(study.folds.score, expected)


def test_a_fold_with_a_constant_target_is_pooled(run_inline):
    frame, y = make_table()
    y[:8] = 0.5
    study = run_inline("evaluator=ols", data=make_split_dataset(frame, y, KFold(3)))
    predicted = cross_val_predict(LinearRegression(), frame, y, cv=KFold(3))
    assert study.cells.score[0] == pytest.approx(metrics.r2_score(y, predicted))


def test_a_tiny_cohort_is_pooled_and_each_cohort_keeps_its_own_score(run_inline):
    frame, y = make_table()
    sites = np.repeat(["north", "south", "west"], [11, 11, 2])
    data = from_frame(frame.assign(site=sites), y, cohort="site")
    study = run_inline("evaluator=ols", data=data)
    options = {"groups": sites, "cv": LeaveOneGroupOut()}
    predicted = cross_val_predict(LinearRegression(), frame, y, **options)
    assert study.cells.score[0] == pytest.approx(metrics.r2_score(y, predicted))
    actual = [compute_cohort_score(fold) for fold in study.results[0].folds]
    np.testing.assert_allclose(actual, cross_val_score(LinearRegression(), frame, y, **options))


def test_r2_is_skipped_if_all_test_rows_have_one_value(run_inline):
    frame, y = make_table()
    y[:2] = 0.5
    pairs = tuple((np.arange(2, ROW_COUNT), np.array([row])) for row in range(2))
    study = run_inline("evaluator=ols", data=replace(from_frame(frame, y), splits=pairs))
    assert study.results[0].status == "skipped" and "R² is undefined" in study.results[0].reason


def test_as_many_folds_as_rows_with_repeats_a_curve_and_the_cache(run_inline):
    frame, y = make_table(1)
    overrides = ["evaluator=ols", f"protocol.folds={ROW_COUNT}", "protocol.repeats=2"]
    overrides += ["method=anova", "k=3", "curve=[1,3]"]
    study, tasks = run_inline(*overrides, data=from_frame(frame, y)), []
    expected = metrics.r2_score(y, cross_val_predict(LinearRegression(), frame, y, cv=ROW_COUNT))
    assert study.cells.score[0] == pytest.approx(expected)
    assert study.curves.set_index("k").score[3] == pytest.approx(expected)
    cached = run_inline(*overrides, "method=all_features", data=from_frame(frame, y), log=tasks)
    assert cached.cells.score[0] == study.cells.score[0]
    assert {type(task.step).__name__ for task in tasks} == {"Select"}


@pytest.mark.parametrize("cv", [LeaveOneOut(), KFold(8)], ids=["1", "3"])
def test_class_metrics_are_those_of_the_pooled_predictions(run_inline, cv):
    frame, y = make_table(2)
    y = (y > y.quantile(0.65)).to_numpy().astype(int)
    cell = run_inline("evaluator=logit", data=make_split_dataset(frame, y, cv)).cells.iloc[0]
    probabilities, odds = np.empty((2, ROW_COUNT, 2))
    for train, test in cv.split(frame):
        scaled = ((frame - frame.iloc[train].mean()) / frame.iloc[train].std(ddof=0)).to_numpy()
        model = LogisticRegression().fit(scaled[train], y[train])
        probabilities[test] = model.predict_proba(scaled[test])
        odds[test] = probabilities[test] / np.bincount(y[train]) * len(train)
    assert cell.score == pytest.approx(metrics.balanced_accuracy_score(y, odds.argmax(axis=1)))
    assert cell.accuracy == pytest.approx(metrics.accuracy_score(y, probabilities.argmax(axis=1)))
    assert cell.roc_auc == pytest.approx(metrics.roc_auc_score(y, odds[:, 1] / odds[:, 0]))


def test_an_empty_subset_scores_chance_on_a_leave_one_out_task(run_inline):
    with MockOpenML() as server:
        rows = set(range(ROW_COUNT))
        server.pages["/splits"] = make_splits_arff([(rows - {row}, [row]) for row in rows])
        task = ["dataset=openml_task", "dataset.id=12", f"openml.server={server.url}"]
        cells = run_inline(*task, "method=variance", "method.threshold=1e9").cells
    assert (cells.score[0], cells.roc_auc[0]) == (pytest.approx(0.5), 0.5)


def test_leave_one_out_does_not_break_tied_votes_towards_the_true_class(run_inline):
    frame, y = make_table(3)[0], np.arange(ROW_COUNT) % 2
    cell = run_inline("evaluator=knn", data=make_split_dataset(frame, y, LeaveOneOut())).cells
    model = make_pipeline(StandardScaler(), KNeighborsClassifier())
    votes = cross_val_predict(model, frame, y, cv=LeaveOneOut(), method="predict_proba")
    assert cell.roc_auc[0] == pytest.approx(metrics.roc_auc_score(y, votes[:, 1]))
