"""Splits, cohorts and covariates, from the overrides to the reports."""

import joblib
import numpy as np
import pandas as pd
import pytest
from studies import QUICK, compute_study, write_files

from fsbench.harness import UsageError
from fsbench.harness.execute.selection import Select
from fsbench.harness.protocol.resample import get_row_indices
from fsbench.harness.report.formats import render_study

ALL = [*QUICK[1:3], "method=all_features", "dataset.target=y", "evaluator=[linear,knn]"]


def make_units():
    rng, units = np.random.default_rng(0), np.repeat(np.arange(100), 5)
    X = rng.normal(size=(100, 12))[units] + rng.normal(0, 0.1, (500, 12))
    return pd.DataFrame(X).add_prefix("x").assign(u7=units, y=rng.integers(2, size=100)[units])


def make_sites(seed=0):
    rng, site = np.random.default_rng(seed), np.arange(300) % 3
    frame = pd.DataFrame(rng.normal(size=(300, 4)), columns=["age", "marker", "a", "b"])
    y = 2 * frame.age + frame.marker + rng.normal(0, 0.3, 300) > 0
    return frame.assign(site=np.array(["<b>", "north", "south"])[site], y=y ^ (site == 2))


def run_cell(directory, frame, *overrides):
    return compute_study(directory, *ALL, *overrides, data=frame).cells.iloc[0]


def test_dependent_noise_scores_at_chance_unless_inference_is_off(tmp_path):
    honest, leaky = (
        run_cell(tmp_path, make_units(), f"dataset.split={split}", "evaluator=knn")
        for split in ("auto", "shuffled")
    )
    assert (honest.split, leaky.split) == ("grouped", "shuffled")
    assert honest.score < 0.6 and leaky.score > 0.9


def test_random_walks_score_no_better_than_their_mean_and_are_not_repeated(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 21)).cumsum(axis=0))
    frame = frame.rename(columns={0: "y"}).assign(d=pd.date_range("2020", periods=600))
    study = compute_study(tmp_path, *ALL, "protocol.repeats=3", data=frame)
    assert study.cells.split[0] == "forward" and study.cells.score[0] < 0
    assert [fold.n_train for fold in study.results[0].folds] == [100, 200, 300, 400, 500]
    assert "5-fold forward cross-validation" in render_study(study, "markdown")


def test_each_cohort_has_its_own_score_in_every_report(tmp_path):
    frame = pd.concat([make_sites(), make_sites(1).query("site != 'south'").assign(site="east")])
    study = compute_study(tmp_path, *ALL, "dataset.cohort=site", data=frame.reset_index(drop=True))
    scores = study.folds.groupby("cohort").score.mean()
    assert study.cells.split[0] == "cohort" and scores["south"] < 0.2 < 0.7 < scores["north"]
    assert "&lt;b&gt; (n=100)" in render_study(study, "html")
    assert f"| {scores['north']:.3f} | {scores['south']:.3f} |" in render_study(study, "markdown")


def test_a_cohort_without_a_class_is_scored_on_the_classes_that_it_has(tmp_path):
    frame = make_sites().assign(y=lambda table: table.age > 0)
    frame = frame[(frame.site != "south") | (frame.age > 1)]
    study = compute_study(tmp_path, *ALL, "dataset.cohort=site", "evaluator=linear", data=frame)
    assert study.results[0].folds[2].cohort_scores["score"] == 1


def test_a_test_file_equals_a_test_cohort_and_no_selection_sees_it(tmp_path):
    frame, tasks = make_sites(), []
    is_test = frame.site == "north"
    frame[is_test].drop(columns="site").iloc[:, ::-1].to_csv(tmp_path / "test.csv", index=False)
    by_file = compute_study(
        tmp_path,
        *(*ALL, f"dataset.test_path={tmp_path / 'test.csv'}", "dataset.drop=site"),
        data=frame[~is_test],
        log=tasks,
    )
    by_cohort = run_cell(tmp_path, frame, "dataset.cohort=site", "dataset.test_cohort=North")
    assert by_file.cells.split[0] == by_cohort.split == "holdout"
    assert by_file.cells.score[0] == pytest.approx(by_cohort.score)
    assert "holdout, since dataset.test_path gives 100 test rows" in render_study(by_file, "html")
    snapshot = joblib.load(next((tmp_path / "cache" / "data").glob(tasks[0].step.resample.data)))
    steps = [task.step for task in tasks if isinstance(task.step, Select)]
    assert [get_row_indices(snapshot, step.resample)[0].max() < 200 for step in steps] == [True] * 3


def test_covariates_are_in_every_model_and_are_never_selected(tmp_path):
    frame = make_sites().query("site != 'south'").drop(columns="site")
    options = [*ALL, "method=all_features,random,anova", "k=1"]
    study = compute_study(tmp_path, *options, "dataset.covariates=[age]", data=frame)
    cells = study.cells.set_index("method")
    assert list(cells.n_features) == [3] * 3 and "age" not in set(study.selections.feature)
    assert cells.score["random"] > 0.75 and cells.lift["anova"] > 0.03
    whole = run_cell(tmp_path, frame).score
    assert cells.score["all_features"] == pytest.approx(whole, abs=0.01)


def test_the_overrides_that_a_message_names_reach_a_users_loader(tmp_path):
    loader = (
        "import pandas\ndef load(path):\n    X = pandas.read_csv(path)\n    return X, X.pop('y')"
    )
    make_units().to_csv(tmp_path / "units.csv", index=False)
    config = f"_target_: unit_loader.load\npath: {tmp_path / 'units.csv'}"
    write_files(tmp_path, {"dataset/units.yaml": config, "unit_loader.py": loader})
    options = [*QUICK, "method=all_features", "dataset=units", "dataset.split=auto,shuffled"]
    study = compute_study(tmp_path / "out", *options, config_dir=tmp_path)
    assert list(study.cells.split) == ["grouped", "shuffled"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["dataset.test_cohort=north"], "Name that in dataset.cohort"),
        (["dataset.cohort=site", "dataset.test_cohort=nort"], "Did you mean 'north'"),
        (["dataset.time=site"], "needs dates or numbers"),
        (["dataset.time=age", "dataset.split=shuffled"], "contradicts"),
        (["dataset.covariates=[y]"], "cannot be in dataset.covariates"),
        (["dataset.split=random"], "must be one of auto"),
        (["dataset.test_path=absent.csv"], "dataset.test_path: there is no file"),
    ],
)
def test_a_wrong_role_is_refused_with_its_cause(tmp_path, overrides, message):
    with pytest.raises(UsageError, match=message):
        run_cell(tmp_path, make_sites(), *overrides)
