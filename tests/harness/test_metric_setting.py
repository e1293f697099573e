"""`metric=` in a study, against scikit-learn on the predictions that the evaluator returned."""

import numpy as np
import pandas as pd
import pytest
from reference_metrics import compute_reference_metrics
from sklearn import metrics
from studies import QUICK, compute_study, write_files

from fsbench.core.metrics import METRICS
from fsbench.harness import UsageError
from fsbench.harness.execute import evaluation
from fsbench.harness.gate.sample import build_sample
from fsbench.harness.measure.fold_means import compute_fold_score
from fsbench.harness.measure.metrics import compute_cohort_score
from fsbench.harness.measure.rescoring import rescore_result

BASE = [*QUICK, "dataset.target=y", "method=all_features", "stability.resamples=0"]
USER_FILES = {
    "metric/cost.yaml": """
        _target_: own_costs.compute_cost
        prediction: label
        greater_is_better: false
        miss: 5
    """,
    "own_costs.py": """
        def compute_cost(y_true, y_pred, miss):
            return (miss * (y_true > y_pred) + (y_true < y_pred)).mean()
    """,
}


def make_frame(labels=None, row_count=90):
    """With `labels`, classes of unequal size. The first is the rarest."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(row_count, 4)), columns=list("abcd"))
    y = frame.a + frame.b + rng.normal(size=row_count)
    if labels:
        y = pd.qcut(y, np.linspace(0, 1, len(labels) + 1) ** 1.5, labels).astype(str)
    return frame.assign(y=y)


@pytest.fixture
def captured(monkeypatch):
    """The training problem, the first test column and the predictions of each evaluation."""
    calls, predict = [], evaluation.predict_or_use_prior

    def record_call(model, train, test, seed):
        calls.append((train, test.values[:, 0], predict(model, train, test, seed)))
        return calls[-1][2]

    monkeypatch.setattr(evaluation, "predict_or_use_prior", record_call)
    return calls


def find_truth(frame, test_column):
    """The target of the rows that hold these values in any feature."""
    rows = frame.melt("y", list("abcd")).set_index("value").y
    return rows[test_column].to_numpy()


@pytest.mark.parametrize(
    ("labels", "positive", "name"),
    [
        (["sick", "well"], None, "f1"),
        (["sick", "well"], "well", "average_precision"),
        (["red", "green", "blue"], None, "log_loss"),
        (None, None, "mae"),
    ],
)
def test_every_metric_equals_that_of_scikit_learn(tmp_path, captured, labels, positive, name):
    frame = make_frame(labels)
    overrides = [
        f"metric={name}",
        "evaluator=knn",
        *[f"dataset.positive={positive}"] * bool(positive),
    ]
    (result,) = compute_study(tmp_path, *BASE, *overrides, data=frame).results
    assert len(captured) == 3
    for fold, (train, column, predicted) in zip(result.folds, captured, strict=True):
        truth = find_truth(frame, column)
        if labels:
            classes = pd.Index(frame.y.unique())
            arguments = train.priors, classes.get_loc(positive or labels[0])
            expected = compute_reference_metrics(classes.get_indexer(truth), predicted, *arguments)
        else:
            expected = compute_reference_metrics(truth, predicted)
        expected["score"] = METRICS[name].sign * expected[name]
        assert fold.scores["knn"] == pytest.approx(expected)


def test_rescoring_equals_a_run_with_that_metric_and_reuses_every_task(tmp_path):
    frame, tasks = make_frame(["sick", "well"]), []
    overrides = [*BASE, "method=anova", "curve=[1,3]"]
    (default,) = compute_study(tmp_path, *overrides, data=frame).results
    (direct,) = compute_study(tmp_path, *overrides, "metric=brier", data=frame, log=tasks).results
    rescored = rescore_result(default, ["brier"])
    assert (rescored.folds, rescored.protocol) == (direct.folds, direct.protocol)
    assert rescored.inner_metric == "balanced_accuracy" and not tasks
    assert direct.folds[0].random_score < 0 and set(direct.folds[0].curve) == {1, 3}
    assert rescore_result(rescored, ["balanced_accuracy"]).folds == default.folds


def test_a_cohort_with_one_class_pools_only_the_undefined_metrics(tmp_path, captured):
    frame = make_frame(["sick", "well"]).assign(site=np.tile(["north", "south", "west"], 30))
    frame = frame[(frame.site != "west") | (frame.y == "well")]
    overrides = [*BASE, "dataset.cohort=site", "metric=mcc"]
    study = compute_study(tmp_path, *overrides, data=frame)
    classes = frame.y.unique()
    truths = [find_truth(frame, column) for _, column, _ in captured]
    labels = [classes[predicted.argmax(axis=1)] for *_, predicted in captured]
    pooled = metrics.matthews_corrcoef(np.concatenate(truths), np.concatenate(labels))
    accuracies = list(map(metrics.accuracy_score, truths, labels))
    folds = study.results[0].folds
    assert study.cells.score[0] == pytest.approx(pooled)
    assert [fold.scores["linear"]["accuracy"] for fold in folds] == pytest.approx(accuracies)
    assert np.ptp([compute_fold_score(fold) for fold in folds]) > 0
    own = {fold.cohort: compute_cohort_score(fold) for fold in folds}
    assert np.isnan(own["west"])
    assert own["north"] == pytest.approx(metrics.matthews_corrcoef(truths[0], labels[0]))

    overrides += ["dataset.test_cohort=west"]
    (result,) = compute_study(tmp_path, *overrides, data=frame).results
    assert result.status == "skipped" and result.reason.startswith("MCC is undefined")


def test_a_users_metric_is_pooled_as_the_equal_built_in_one_is(tmp_path):
    frame = make_frame(["sick", "well"]).assign(site=np.tile(["north", "south", "west"], 30))
    frame = frame[(frame.site != "west") | (frame.y == "well")]
    header = "prediction: label\ngreater_is_better: true\n_target_: sklearn.metrics."
    files = {
        "metric/own_f1.yaml": f"{header}f1_score",
        "metric/own_accuracy.yaml": f"{header}accuracy_score\nneeds_variation: false",
    }
    overrides = [*BASE, "dataset.cohort=site", "metric=own_f1,own_accuracy"]
    config_dir = write_files(tmp_path / "mine", files)
    study = compute_study(tmp_path, *overrides, data=frame, config_dir=config_dir)
    assert len(study.results) == 2
    for result in study.results:
        name = result.metric_name.removeprefix("own_")
        for fold in result.folds:
            assert fold.scores["linear"]["score"] == pytest.approx(fold.scores["linear"][name])
            assert ("score" in fold.cohort_scores) == (name in fold.cohort_scores)


def test_a_users_metric_gets_the_positive_class_as_1_and_an_edit_recomputes_it(tmp_path, captured):
    frame, config_dir = make_frame(["sick", "well"]), write_files(tmp_path / "mine", USER_FILES)

    def compute_cell():
        study = compute_study(tmp_path, *BASE, "metric=cost", data=frame, config_dir=config_dir)
        return study.cells.iloc[0]

    cell, costs = compute_cell(), []
    for _, column, predicted in captured:
        truth, labels = find_truth(frame, column), frame.y.unique()[predicted.argmax(axis=1)]
        costs.append(np.mean((truth != labels) * np.where(truth == "sick", 5, 1)))
    assert (cell.cost, cell.score) == pytest.approx((np.mean(costs), -np.mean(costs)))
    write_files(
        config_dir, {"own_costs.py": USER_FILES["own_costs.py"].replace("return", "return 2 *")}
    )
    assert compute_cell().cost == pytest.approx(2 * cell.cost)


def test_the_gate_compares_a_loss_with_units_relative_to_the_constant_predictor(tmp_path):
    frame = make_frame()
    results = [
        compute_study(tmp_path, *BASE, "metric=rmse", data=frame.assign(y=frame.y * unit)).results
        for unit in (1, 1000)
    ]
    assert results[0][0].dataset.constant_losses["rmse"] == pytest.approx(frame.y.std(ddof=0))
    small, large = (build_sample(cell).values["score"] for cell in results)
    assert small == large and -1 < np.mean(small) < 0


@pytest.mark.parametrize(
    ("override", "files", "message"),
    [
        ("metric=auc", {}, "roc_auc"),
        ("metric=[f1,mcc]", {}, "both for classification"),
        ("metric=own", {"metric/own.yaml": "_target_: math.hypot"}, "prediction"),
        ("metric=f1", {"metric/f1.yaml": "_target_: math.hypot"}, "name of a built-in"),
        ("metric=cost", {"metric/cost.yaml": USER_FILES["metric/cost.yaml"]}, "own_costs"),
    ],
)
def test_an_invalid_metric_fails_before_any_work(tmp_path, override, files, message):
    config_dir = write_files(tmp_path, files)
    with pytest.raises(UsageError, match=message):
        compute_study(tmp_path, *BASE, override, data=make_frame(), config_dir=config_dir)
