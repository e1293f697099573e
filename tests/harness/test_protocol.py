"""No leakage, shared splits, and no help from a column's position."""

from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from reference_metrics import compute_reference_metrics
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from studies import METHODS, QUICK, build_templates, compute_study, write_files

from fsbench.datasets import from_frame
from fsbench.harness.components import MethodTemplate
from fsbench.harness.execute.notes import merge_notes
from fsbench.harness.execute.selection import Select
from fsbench.harness.protocol.resample import Resample, build_fold_data, get_row_indices
from fsbench.harness.protocol.snapshot import create_snapshot


def make_mixed_table(n=90, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 6)).round(1), columns=list("abcdef"))
    y = frame.a + frame.b + rng.normal(size=n) > 0
    frame["colour"] = rng.choice(["red", "green", "blue"], n)
    frame.loc[::9, "c"] = np.nan
    return frame, y


def make_snapshot(frame, y, **options):
    return create_snapshot(from_frame(frame, y, **options), 0, 0, 5)


@pytest.mark.parametrize("name", METHODS)
def test_a_folds_test_features_change_none_of_its_selections(name):
    frame, y = make_mixed_table()
    fold = Resample("", "fold", 0, seed=0, folds=3)
    test_rows = get_row_indices(make_snapshot(frame, y), fold)[1]
    altered = frame.copy()
    altered.loc[test_rows, list("abcdef")] = 1e3 * y[test_rows].to_numpy()[:, None] * np.ones(6)
    altered.loc[test_rows, "colour"] = np.where(y[test_rows], "amber", "red")
    template = build_templates()[name]
    step = Select(fold, 0, 3 if template.kind == "ranking" else None, sizes=(1, 5))
    snapshots = (make_snapshot(table, y, split="shuffled") for table in (frame, altered))
    before, after = (
        step.run(MethodTemplate(template), build_fold_data(snapshot, fold))
        for snapshot in snapshots
    )
    assert (before.columns, before.by_size) == (after.columns, after.by_size)


def test_selection_on_wide_noise_scores_at_chance(tmp_path):
    rng = np.random.default_rng(0)
    noise = [
        from_frame(pd.DataFrame(rng.normal(size=(60, 2000))), np.arange(60) % 2, name=f"noise{i}")
        for i in range(8)
    ]
    overrides = ["method=anova,mrmr,rfe,lasso", "k=20", "stability.resamples=0"]
    cells = compute_study(tmp_path, *QUICK, *overrides, data=noise).cells
    assert cells.groupby("method").score.mean().between(0.42, 0.58).all()


def test_a_search_is_scored_on_rows_that_it_never_saw(tmp_path):
    rng = np.random.default_rng(1)
    noise = [
        from_frame(rng.normal(size=(40, 40)), np.arange(40) % 2, name=f"n{i}") for i in range(12)
    ]
    overrides = ["method=forward,genetic", "evaluator=knn", "stability.resamples=0"]
    cells = compute_study(tmp_path, *QUICK, *overrides, data=noise).cells
    assert cells.groupby("method").score.mean().between(0.42, 0.58).all()


def test_order_and_names_of_columns_and_labels_change_no_score(tmp_path):
    frame, y = make_mixed_table()
    frame["copy"] = frame.a
    other = frame.iloc[:, ::-1].set_axis([f"v{i}" for i in range(8)], axis=1)
    data = [from_frame(frame, y, name="one"), from_frame(other, np.where(y, "a", "b"), name="two")]
    overrides = [
        "evaluator=[knn,forest]",
        "noise=0.5",
        "protocol.folds=3",
    ]
    study = compute_study(tmp_path, *overrides, "stability.resamples=0", data=data)
    for table, columns in ((study.cells, ["score", "lift"]), (study.curves, ["score"])):
        one, two = (table[table.dataset == name][columns].to_numpy() for name in ("one", "two"))
        np.testing.assert_array_equal(one, two)


def test_scores_equal_those_of_a_scikit_learn_pipeline_on_the_same_split(tmp_path):
    files = {"evaluator/logit.yaml": "_target_: sklearn.linear_model.LogisticRegression\ntol: 1e-9"}
    overrides = [*QUICK, "evaluator=logit", "method=anova", "dataset=wine", "k=2"]
    (result,) = compute_study(
        tmp_path, *overrides, config_dir=write_files(tmp_path / "c", files)
    ).results
    snapshot = joblib.load(next((tmp_path / "cache" / "data").glob("[!.]*")))
    X, y = pd.DataFrame(snapshot.problem.table.values, columns=snapshot.names), snapshot.problem.y
    for index, fold in enumerate(result.folds):
        train, test = get_row_indices(snapshot, Resample("", "fold", index, 0, 3))
        kept = X[list(fold.features)].to_numpy()
        model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-9))
        p = model.fit(kept[train], y[train]).predict_proba(kept[test])
        expected = compute_reference_metrics(y[test], p, np.bincount(y[train]) / len(train))
        expected["score"] = expected["balanced_accuracy"]
        assert fold.scores["logit"] == pytest.approx(expected)


def test_folds_partition_the_rows_and_repeats_differ():
    snapshot = make_snapshot(*make_mixed_table())
    tests = [get_row_indices(snapshot, Resample("", "fold", i, 0, 3))[1].tolist() for i in range(6)]
    for repeat in (tests[:3], tests[3:]):
        assert sorted(row for fold in repeat for row in fold) == list(range(90))
    assert tests[0] not in tests[3:]


def test_draws_keep_every_class_and_whole_groups():
    frame, y = make_mixed_table()
    y = np.where(np.arange(90) < 3, "rare", np.where(y, "a", "b"))
    snapshot = make_snapshot(frame, y, groups=np.arange(90) // 3)
    for index in range(20):
        draw = Resample("", "bootstrap", index, 0)
        copies = np.bincount(get_row_indices(snapshot, draw)[0], minlength=90).reshape(30, 3)
        assert (copies == copies[:, :1]).all() and copies[0, 0] > 0 and copies.sum() == 90
        distinct = get_row_indices(snapshot, replace(draw, scheme="distinct"))[0]
        assert distinct.tolist() == np.flatnonzero(copies).tolist()


def test_groups_bring_a_score_that_rests_on_recognising_patients_down_to_chance(tmp_path):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(120), 5)
    frame = pd.DataFrame(rng.normal(size=(120, 6))[patient] + rng.normal(0, 0.01, (600, 6)))
    frame = frame.add_prefix("x").assign(y=patient % 2, patient=patient)
    common = [*QUICK, "method=forward", "evaluator=[knn,forest]", "dataset.target=y"]
    leaky = compute_study(
        tmp_path, *common, "dataset.drop=patient", "dataset.split=shuffled", data=frame
    ).cells.score[0]
    honest = compute_study(tmp_path, *common, "dataset.groups=patient", data=frame).cells.score[0]
    assert leaky > 0.8 and 0.38 < honest < 0.62


def test_sizes_ignore_added_noise_and_false_picks_count_it(tmp_path):
    overrides = ["method=all_features,anova", "dataset=wdbc", "noise=1.0", "curve=auto"]
    study = compute_study(tmp_path, *QUICK, *overrides)
    assert study.cells.n_features.tolist() == [60, 60]
    assert study.cells.subset_size.tolist() == [60, 6]
    assert study.cells.false_picks.tolist() == [0.5, 0]
    assert sorted(set(study.curves.k)) == [1, 2, 4, 6, 8, 12]


@pytest.mark.parametrize(("signal", "expected"), [(0, 0.5), (3, 0.25)])
def test_added_noise_tempts_as_real_noise_does_among_groups(tmp_path, signal, expected):
    """With a signal, 20 of the 40 places go to it, though the sick have more visits."""
    rng, sick = np.random.default_rng(0), np.arange(60) % 2
    patient = np.repeat(np.arange(60), np.where(sick & bool(signal), 8, 4))
    X = rng.normal(size=(60, 200))[patient] + rng.normal(0, 0.5, (len(patient), 200))
    X[:, :20] += signal * sick[patient, None]
    data = from_frame(X, sick[patient], groups=patient)
    cells = compute_study(tmp_path, *QUICK, "method=anova", "noise=1.0", "k=40", data=data).cells
    assert cells.false_picks[0] == pytest.approx(expected, abs=0.12)


def test_added_noise_does_not_cluster_if_its_source_does_not(tmp_path):
    patient = np.repeat(np.arange(70), [2] * 60 + [30] * 10)
    X = np.random.default_rng(0).normal(size=(len(patient), 200))
    data = from_frame(X, patient % 2, groups=patient)
    cells = compute_study(
        tmp_path, *QUICK, "method=mutual_info", "noise=1.0", "k=40", data=data
    ).cells
    assert cells.false_picks[0] == pytest.approx(0.5, abs=0.12)


def test_a_ranking_is_judged_at_the_true_count_and_k_is_capped(tmp_path):
    cells = compute_study(tmp_path, *QUICK, "method=forest", "dataset=monk1", "k=9").cells
    assert cells.loc[0, ["subset_size", "recall", "precision", "lift"]].tolist() == pytest.approx(
        [6, 1, 1, 0]
    )


def test_an_empty_selection_scores_as_the_prior(tmp_path):
    overrides = [
        "method=variance",
        "method.threshold=1e9",
        "dataset=wine",
        "evaluator=[knn,forest]",
    ]
    cells = compute_study(tmp_path, *QUICK, *overrides).cells
    assert cells.loc[0, ["status", "subset_size", "lift"]].tolist() == ["ok", 0, 0]
    assert cells.score[0] == pytest.approx(1 / 3)
    assert np.isnan(cells.stability[0])


def test_random_is_unstable_and_gains_nothing(tmp_path):
    overrides = ["method=random", "dataset=wdbc", "stability.resamples=40", "protocol.repeats=10"]
    cells = compute_study(tmp_path, *QUICK, *overrides).cells
    assert abs(cells.stability[0]) < 0.03 and abs(cells.lift[0]) < 0.02


def test_classes_rarer_than_the_folds_stop_nothing(tmp_path):
    frame, y = make_mixed_table()
    labels = np.where(y, "a", "b").astype(object)
    labels[:3] = ["once", "twice", "twice"]
    overrides = ["method=anova,forward,lasso,xgboost", "stability.resamples=3", "k=auto"]
    cells = compute_study(tmp_path, *overrides, data=from_frame(frame, labels)).cells
    assert set(cells.status) == {"ok"} and cells.roc_auc.notna().all()


def test_method_seed_moves_only_methods_that_draw_random_numbers(tmp_path):
    overrides = ["method=anova,random", "dataset=wine", "method_seed=1,2"]
    cells = compute_study(tmp_path, *QUICK, *overrides).cells
    assert cells.method.tolist() == ["anova", "random"]
    assert cells.n_seeds.tolist() == [1, 2] and cells.score_std[1] > 0


def test_notes_of_many_selections_become_one():
    notes = ["3 of 1,200 undecided; capped", "", "1 of 1,200 undecided", "capped"]
    assert merge_notes(notes) == "1-3 of 1,200 undecided; capped"


@pytest.mark.parametrize("positives", [[0, 1, 2], [50, 70, 89]])
def test_chance_is_a_half_even_if_some_folds_lack_a_class(tmp_path, positives):
    frame, _ = make_mixed_table()
    y = np.isin(np.arange(90), positives)
    overrides = ["method=variance", "method.threshold=1e9", "evaluator=knn"]
    assert compute_study(tmp_path, *overrides, data=from_frame(frame, y)).cells.score[
        0
    ] == pytest.approx(0.5)
    perfect = from_frame(frame[["a"]].assign(a=y + frame.a / 100), y)
    assert (
        compute_study(tmp_path, "method=anova", "evaluator=linear", data=perfect).cells.score[0]
        == 1
    )
