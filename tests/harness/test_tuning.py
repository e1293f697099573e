"""`tune=N`, and the study's metric and evaluators in the inner CVs of its methods."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from rich.console import Console
from studies import METHODS, QUICK, InlineEngine, compute_study, write_files

from fsbench.datasets import from_frame
from fsbench.harness import UsageError
from fsbench.harness.execute import runner
from fsbench.harness.execute.clock import CLOCK
from fsbench.harness.execute.final_selection import select_features
from fsbench.harness.execute.selection import Select
from fsbench.harness.plan.plan import plan_study
from fsbench.harness.plan.repository import ConfigRepository

FOLDS_ONLY = [*QUICK, "stability.resamples=0"]
FILES = {
    "method/tuning_methods.py": """
        import numpy as np

        def score_randomly(X, y, salt=0):
            return np.random.default_rng(salt).random(X.shape[1])

        def score_by_strategy(X, y, search):
            return X.std(axis=0) * {"up": 1, "down": -1}[search]

        class SignedCorrelation:
            def __init__(self, sign=-1):
                self.factor = sign

            def fit(self, X, y):
                self.scores_ = self.factor * abs(np.corrcoef(X.T, y)[-1, :-1])

        def compute_error_rate(y_true, y_pred):
            return np.mean(y_true != y_pred)
        """,
    "method/own_class.yaml": "{_target_: tuning_methods.SignedCorrelation, search: {sign: [1]}}",
    "method/own_function.yaml": """
        _target_: tuning_methods.score_randomly
        search:
          salt: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22]
        """,
    "method/own_pipeline.yaml": """
        _target_: sklearn.pipeline.make_pipeline
        _args_:
          - _target_: sklearn.preprocessing.StandardScaler
          - _target_: sklearn.feature_selection.SelectFromModel
            threshold: 1.0e-5
            estimator: {_target_: sklearn.linear_model.Lasso, alpha: 10.0}
        search:
          selectfrommodel__estimator__alpha: [0.1]
        """,
    "method/own_search.yaml": "{_target_: tuning_methods.score_by_strategy, search: up}",
    "method/best.yaml": "_target_: sklearn.feature_selection.SelectKBest",
    "method/stepwise.yaml": """
        _target_: sklearn.feature_selection.SequentialFeatureSelector
        estimator: {_target_: sklearn.naive_bayes.GaussianNB}
        cv: 2
        """,
    "metric/miss_rate.yaml": """
        _target_: tuning_methods.compute_error_rate
        prediction: label
        greater_is_better: true
        """,
}


@pytest.fixture(scope="module")
def config_dir(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("conf"), FILES)


def make_dataset():
    X = np.random.default_rng(0).random((90, 5))
    return from_frame(
        pd.DataFrame(X).add_prefix("x"), X[:, 0] > 0.5, name="table", split="shuffled"
    )


def plan_methods(tmp_path, config_dir, *overrides):
    plan = plan_study([f"output={tmp_path}", *overrides], config_dir, make_dataset())
    return {cell.method.label: cell for cell in plan.cells}


@cache
def get_component_keys(config_dir, *overrides):
    methods = "method=mrmr,forward,lasso,two_stage,best,stepwise"
    cells = plan_methods(config_dir / "output", config_dir, methods, *overrides)
    return {label: cell.component.key for label, cell in cells.items()}


def test_on_noise_tuning_scores_chance_and_its_inner_score_does_not(tmp_path, config_dir):
    rng = np.random.default_rng(0)
    noise = [
        from_frame(
            pd.DataFrame(rng.normal(size=(60, 40))),
            np.arange(60) % 2,
            name=f"noise{i}",
            split="shuffled",
        )
        for i in range(5)
    ]
    overrides = [*FOLDS_ONLY, "method=own_function", "tune=20", "k=3", "evaluator=knn"]
    folds = compute_study(tmp_path, *overrides, data=noise, config_dir=config_dir).folds
    assert folds.score.mean() == pytest.approx(0.5, abs=0.05)
    assert folds.inner_score.mean() > 0.62
    assert folds.parameters.nunique() > 5


def test_tuning_recovers_the_loss_of_a_poor_default(tmp_path):
    # Each of the default's five bins holds both classes in equal numbers.
    X = np.random.default_rng(0).random((600, 12))
    data = from_frame(
        pd.DataFrame(X).add_prefix("x"), X[:, 0] * 10 // 1 % 2, name="stripes", split="shuffled"
    )
    overrides = [*FOLDS_ONLY, "method=mutual_info,anova", "tune=0,9", "k=1", "evaluator=knn"]
    cells = compute_study(tmp_path, *overrides, data=data).cells.set_index("method")
    assert sorted(cells.index) == ["anova", "mutual_info", "mutual_info(tune=9)"]
    assert cells.score["mutual_info"] < 0.7 < 0.95 < cells.score["mutual_info(tune=9)"]
    assert cells.runtime_s["mutual_info(tune=9)"] > 5 * cells.runtime_s["mutual_info"]
    assert cells.reason["mutual_info(tune=9)"] == "tune: searched the whole space, 5 candidates"


def test_a_users_class_and_pipeline_are_tuned(tmp_path, config_dir):
    overrides = [*FOLDS_ONLY, "method=own_class,own_pipeline,own_search", "tune=2", "k=1"]
    study = compute_study(tmp_path, *overrides, data=make_dataset(), config_dir=config_dir)
    folds = study.folds.set_index("method")
    assert folds.score.drop("own_search").min() > 0.9
    assert folds.parameters.groupby("method").agg(set).to_dict() == {
        "own_class": {json.dumps({"sign": 1})},
        "own_pipeline": {json.dumps({"selectfrommodel__estimator__alpha": 0.1})},
        "own_search": {""},
    }


def test_a_default_that_wins_selects_as_it_does_untuned(tmp_path):
    overrides = [*QUICK, "method=forest", "method.trees=5", "method.search={bins:[256]}", "k=4"]
    overrides += ["tune=0,2", "curve=[2,5]"]
    untuned, tuned = compute_study(tmp_path, *overrides, data=make_dataset()).results
    assert untuned.method.label == "forest(trees=5)"
    assert {fold.parameters["bins"] for fold in tuned.folds} == {255}
    assert tuned.draws == untuned.draws
    assert [(f.features, f.curve) for f in tuned.folds] == [
        (f.features, f.curve) for f in untuned.folds
    ]


def test_the_time_limit_restarts_with_each_fit_of_a_search(tmp_path, monkeypatch):
    events, log = [], []
    monkeypatch.setattr(CLOCK, "on_event", lambda name: events.append((name, log[-1].step)))
    compute_study(tmp_path, *FOLDS_ONLY, "method=jmi", "tune=2", data=make_dataset(), log=log)
    last = [task.step for task in log if isinstance(task.step, Select)][-1]
    # The task, three selections and one evaluation for each candidate, and the refit.
    assert events.count(("start", last)) == 1 + 2 * 4 + 1


def test_select_tunes_on_all_rows_and_names_the_chosen_values(tmp_path, config_dir, monkeypatch):
    monkeypatch.setattr(runner, "open_engine", lambda _, directory, __: InlineEngine(directory, []))
    overrides = [f"output={tmp_path}", "method=own_class", "tune=2", "k=1", "evaluator=knn"]
    plan = plan_study(overrides, config_dir, make_dataset())
    (selection,) = select_features(plan, Console(quiet=True))
    assert (selection.features, selection.reason) == (("x0",), 'tune: chose {"sign": 1}')


def test_every_built_in_space_is_valid_and_has_the_same_budget(tmp_path):
    cells = plan_methods(tmp_path, None, f"method={','.join(METHODS)}", "tune=3")
    searches = {
        n: c.component.config.get("_validation_", {}).get("search") for n, c in cells.items()
    }
    tunable = {
        name for name, c in ConfigRepository().load("method", METHODS).items() if "search" in c
    }
    assert {name for name, search in searches.items() if search} == tunable
    assert {len(search["candidates"]) for search in searches.values() if search} == {3}


def test_tune_changes_the_method_digest_only_of_a_tuned_method(tmp_path):
    overrides = ["method=random,mrmr", "dataset=wine", *QUICK, "stability.resamples=0"]
    untuned, tuned = (
        {r.method.name: r.provenance.method_digest for r in study.results}
        for study in (compute_study(tmp_path, *overrides, f"tune={n}") for n in (0, 2))
    )
    assert untuned["random"] == tuned["random"] and untuned["mrmr"] != tuned["mrmr"]


def test_an_overridden_parameter_is_fixed(tmp_path):
    overrides = ["method=mrmr,jmi,two_stage", "tune=50", "method.bins=4", "method.second=forward"]
    cells = plan_methods(tmp_path, None, *overrides, "per_method.two_stage.keep=5")
    assert [list(cell.method.config.get("search", ())) for cell in cells.values()] == [
        ["variant"],
        [],
        ["second.neighbours"],
    ]


@pytest.mark.parametrize(
    ("overrides", "change", "expected"),
    [
        ([], "metric=roc_auc", {"forward", "lasso", "stepwise"}),
        ([], "evaluator=knn", set()),
        ([], "method.search.bins=[2,9]", set()),
        ([], "tune=1", set()),
        ([], "tune=2", {"mrmr", "forward", "lasso", "two_stage"}),
        (["tune=2"], "evaluator=knn", {"mrmr", "forward", "lasso", "two_stage"}),
        (
            ["k=auto"],
            "evaluator.neighbours=3",
            {"mrmr", "forward", "two_stage", "best", "stepwise"},
        ),
        (
            ["method.scoring=f1", "method.second=loco", "per_method.mrmr.k=auto"],
            "metric=miss_rate",
            {"mrmr(k=auto)", "stepwise"},
        ),
        (
            ["method.second=loco"],
            "metric=f1",
            {"forward", "lasso", "stepwise", "two_stage(second=loco)"},
        ),
    ],
)
def test_a_setting_changes_the_keys_of_the_methods_that_it_affects(
    config_dir, overrides, change, expected
):
    before, after = (get_component_keys(config_dir, *overrides, *more) for more in ([], [change]))
    assert {label for label, key in before.items() if key != after[label]} == expected


def test_a_users_metric_drives_every_inner_cv_and_is_fingerprinted(tmp_path, config_dir):
    # This metric rewards errors, so whatever maximises it avoids the one informative column.
    overrides = [*FOLDS_ONLY, "method=forward,stepwise,own_class", "k=1", "tune=2"]
    for metric, expected in (("accuracy", True), ("miss_rate", False)):
        study = compute_study(
            tmp_path, *overrides, f"metric={metric}", data=make_dataset(), config_dir=config_dir
        )
        assert (study.selections.feature == "x0").tolist() == [expected] * 9
    forward = plan_methods(tmp_path, config_dir, "method=forward", "metric=miss_rate")["forward"]
    assert "tuning_methods" in forward.component.code.modules


def test_the_automatic_size_is_chosen_for_the_studys_evaluator(tmp_path):
    X = np.random.default_rng(0).integers(2, size=(150, 2))
    data = from_frame(
        pd.DataFrame(X).add_prefix("x"), X[:, 0] ^ X[:, 1], name="xor", split="shuffled"
    )
    overrides = [*FOLDS_ONLY, "method=anova", "k=auto", "evaluator=tree", "evaluator.depth=1,2"]
    stump, tree = compute_study(tmp_path, *overrides, data=data).cells.subset_size
    assert stump < tree == 2


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["method=mrmr", "method.search=[3,4]"], "search must map each parameter to a list"),
        (["method=mrmr", "method.search.bins=4"], "search.bins must be a non-empty list"),
        (["method=mrmr", "method.search.bins=[]"], "search.bins must be a non-empty list"),
        (["method=mrmr", "+method.search.bin=[3]"], "search 'bin'. The nearest is 'bins'"),
        (["method=jmi", "method.search.bins=[0]"], r"candidate search\(bins=0\): bins must be"),
        (["method=mrmr", "+method.search.k=[1,2]"], "search.k is the subset size"),
        (["method=best", "+method.search.k=[1,2]"], "search.k is the subset size"),
        (["method=cart", "+method.search.random_state=[1]"], "the study sets it"),
        (["method=two_stage", "+method.search.first=[jmi]"], "would change the method"),
        (["method=variance", "+method.search.threshold=[0.1]"], "is a self-sizing method"),
        (["method=own_function", "+method.search.pepper=[1]"], "search 'pepper'"),
        (["method=stepwise", "+method.search.direction=[up]"], "'direction' parameter"),
        (["method=mrmr", "tune=-1"], "Bad value for tune"),
    ],
)
def test_a_bad_search_block_fails_at_planning(tmp_path, config_dir, overrides, message):
    with pytest.raises(UsageError, match=message):
        plan_methods(tmp_path, config_dir, "tune=9", *overrides)
