"""The nested procedure of `fit`, without MLflow."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score, root_mean_squared_error
from studies import fit_inline

from fsbench.harness import UsageError
from fsbench.harness.fit.summary import format_summary
from fsbench.harness.protocol.resample import get_row_indices
from fsbench.harness.protocol.snapshot import load_snapshot

QUICK = ["dataset.target=y", "method=anova", "evaluator=linear", "stability.resamples=2"]


def make_sites(row_count=240):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(row_count, 5)), columns=["a", "b", "c", "d", "age"])
    frame["colour"] = rng.choice(["red", "green", "blue"], row_count)
    frame["sex"] = rng.choice(["f", "m"], row_count)
    y = frame.a + frame.age + 2 * (frame.colour == "red") + rng.normal(size=row_count)
    frame.loc[::7, "a"] = np.nan
    return frame.assign(site=np.resize(["north", "south", "west"], row_count), y=y)


@pytest.mark.parametrize("evaluator", ["linear", "knn", "forest", "tree", "svm", "xgboost"])
@pytest.mark.parametrize("metric", ["balanced_accuracy", "roc_auc", "rmse"])
def test_predictions_for_the_test_cohort_reproduce_the_score(tmp_path, evaluator, metric):
    frame = make_sites()
    if metric != "rmse":
        frame["y"] = np.where(frame.y > 1.5, "ill", "well")
    roles = ["dataset.cohort=site", "dataset.test_cohort=west", "dataset.covariates=[age,sex]"]
    options = [f"evaluator={evaluator}", f"metric={metric}", "k=3"]
    model = pickle.loads(pickle.dumps(fit_inline(tmp_path, frame, *QUICK, *roles, *options)))
    test = frame[frame.site == "west"].iloc[::-1]
    rows = test[["sex", *model.features_, "age"]]
    if metric == "rmse":
        expected = -root_mean_squared_error(test.y, model.predict(rows))
    elif metric == "roc_auc":
        expected = roc_auc_score(test.y == "ill", model.predict_proba(rows)[:, 0].round(12))
    else:
        expected = balanced_accuracy_score(test.y, model.predict(rows))
    assert model.score_ == pytest.approx(expected, abs=1e-3 * (metric == "roc_auc") + 1e-12)
    assert model.score_interval_[0] < model.score_ < model.score_interval_[1]
    assert len(model.features_) == 3 and not {"age", "sex"} & set(model.features_)
    one_by_one = pd.concat([model.predict_frame(rows[i : i + 1]) for i in range(3)])
    pd.testing.assert_frame_equal(one_by_one, model.predict_frame(rows)[:3])


def test_the_test_cohort_changes_no_choice(tmp_path):
    frame = make_sites()
    overrides = [
        *QUICK,
        "dataset.cohort=site",
        "dataset.test_cohort=west",
        "evaluator=[linear,knn]",
    ]
    other = frame.assign(y=frame.y.where(frame.site != "west", 5 * frame.c))
    first, second = (fit_inline(tmp_path, table, *overrides) for table in (frame, other))
    assert (first.features_, first.frequencies_) == (second.features_, second.frequencies_)
    np.testing.assert_array_equal(first.predict(frame), second.predict(frame))
    assert second.score_ < 0 < first.score_


def test_inner_folds_lie_within_the_training_rows_and_keep_units_whole(tmp_path):
    frame, tasks = make_sites().assign(unit=np.arange(240) // 4), []
    fit_inline(tmp_path, frame, *QUICK, "dataset.groups=unit", "k=2", log=tasks)
    snapshot = load_snapshot(next((tmp_path / "cache" / "data").glob("[!.]*")))
    inner = {t.step.resample for t in tasks if t.step.resample.inner_index is not None}
    assert len(inner) == 30
    for resample in inner:
        train, test = get_row_indices(snapshot, resample)
        outer = type(resample)(**vars(resample) | {"inner_index": None})
        assert sorted([*train, *test]) == sorted(get_row_indices(snapshot, outer)[0])
        assert not set(train // 4) & set(test // 4)


def test_noise_scores_chance_although_the_search_finds_a_subset(tmp_path):
    scores = []
    for seed in range(6):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 500))).add_prefix("x")
        model = fit_inline(tmp_path, frame.assign(y=np.arange(60) % 2), *QUICK, "k=10")
        scores.append(model.score_)
        assert (model.predict(frame) == np.arange(60) % 2).mean() > 0.8
    assert 0.4 < np.mean(scores) < 0.6


def test_the_size_method_and_model_follow_the_data_and_near_copies_are_named(tmp_path):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(300, 8)), columns=list("abcdefgh"))
    frame = frame.assign(y=frame.a**2 + 0.1 * rng.normal(size=300), twin=frame.a + frame.b / 20)
    overrides = ["method=random,mutual_info", "evaluator=[linear,knn]", "protocol.folds=3"]
    model = fit_inline(tmp_path, frame, *QUICK, *overrides)
    assert (model.method_, model.evaluator_, model.features_) == ("mutual_info", "knn", ["a"])
    assert model.near_copies_ == {"a": ["twin"]} and model.gain_interval_[0] > 0.5
    assert "twin" in format_summary(model) and "not significant" not in format_summary(model)


def test_features_that_repeat_a_covariate_have_no_gain(tmp_path):
    frame = make_sites()[["age", "b", "c"]]
    frame = frame.assign(y=frame.age + frame.c, months=12 * frame.age).drop(columns="c")
    model = fit_inline(tmp_path, frame, *QUICK, "dataset.covariates=[age]")
    assert model.score_ > 0.3 and abs(model.gain_) < 0.02
    assert "Gain over age alone" in format_summary(model)


def test_an_empty_selection_predicts_the_mean(tmp_path):
    frame = make_sites()
    model = fit_inline(tmp_path, frame, *QUICK, "method=variance", "method.threshold=1e9")
    assert model.features_ == [] and model.predict(frame[:2]) == pytest.approx(frame.y.mean())


@pytest.mark.parametrize(
    ("override", "message"),
    [("seed=0,1", "sweep only"), ("noise=1", "noise=0"), ("method=logistic_l1", "skipped")],
)
def test_what_cannot_give_one_model_is_refused(tmp_path, override, message):
    with pytest.raises(UsageError, match=message):
        fit_inline(tmp_path, make_sites(), *QUICK, override)
