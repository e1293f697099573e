from dataclasses import replace

import pandas as pd
import pytest
from records import PROTOCOL, make_cell, make_records

from fsbench.harness.errors import UsageError
from fsbench.harness.measure.study import Study

COLUMNS = {
    "cells": "dataset task method family status reason n_rows n_features score accuracy "
    "balanced_accuracy roc_auc r2 rmse lift subset_size stability stability_low stability_high "
    "jaccard runtime_s recall precision false_picks tied_fraction run_id",
    "summary": "method family kind mean_rank accuracy balanced_accuracy r2 subset_size stability "
    "runtime_s",
    "folds": "dataset method fold evaluator score",
    "selections": "dataset method fold feature",
    "curves": "dataset method k evaluator score",
}


@pytest.mark.parametrize("results", [make_records(), (make_cell("d", "m", "error"),), ()])
def test_frames_have_their_public_columns_whatever_finished(results):
    study = Study("s", results)
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(getattr(study, name))
        assert "protocol" not in getattr(study, name)


def test_a_cells_score_is_the_mean_of_its_evaluations():
    study = Study("s", make_records())
    means = study.folds.groupby(["dataset", "method"]).score.mean()
    cells = study.cells.set_index(["dataset", "method"]).sort_index()
    pd.testing.assert_series_equal(cells.score, means)
    assert len(study.selections) == round(5 * cells.subset_size.sum())


def test_kinds_are_ranked_apart_by_score_and_together_by_lift():
    results = (
        make_cell("d", "all_features", 0.99),
        make_cell("d", "anova", 0.8, chance=0.5),
        make_cell("d", "mrmr", 0.7, chance=0.5),
        make_cell("d", "boruta", 0.9, chance=0.8),
        make_cell("d", "lasso", "timeout"),
        make_cell("d", "logistic_l1", "skipped"),
    )
    summary = Study("s", results).summary.set_index("method")
    assert summary.mean_rank.dropna().to_dict() == {"anova": 1, "mrmr": 2, "boruta": 1, "lasso": 2}
    assert summary.lift_rank.dropna().to_dict() == {"anova": 1, "mrmr": 2, "boruta": 3, "lasso": 4}
    assert len(summary) == 6


def test_a_failure_with_no_rival_gets_no_first_rank():
    summary = Study("s", (make_cell("d", "anova", 0.8), make_cell("d", "boruta", "error"))).summary
    assert summary.set_index("method").mean_rank.dropna().to_dict() == {"anova": 1}


def test_accuracy_is_never_averaged_with_r2():
    results = make_cell("c", "m", 0.9), make_cell("r", "m", 0.2, task="regression", chance=0.1)
    (row,) = Study("s", results).summary.to_dict("records")
    assert (row["balanced_accuracy"], row["r2"]) == pytest.approx((0.9, 0.2))
    assert (row["lift_balanced_accuracy"], row["lift_r2"]) == pytest.approx((0.4, 0.1))
    assert not {"score", "lift"} & set(row)


def test_each_protocol_is_summarised_alone():
    parts = {
        f"seed={seed} k={k}": make_records(seed=seed, protocol=replace(PROTOCOL, seed=seed, k=k))
        for seed, k in ((0, 2), (1, 5))
    }
    study = Study("s", sum(parts.values(), ()))
    for name in COLUMNS:
        frame = getattr(study, name)
        for label, results in parts.items():
            own = frame[frame.protocol == label].drop(columns="protocol").reset_index(drop=True)
            pd.testing.assert_frame_equal(own, getattr(Study("s", results), name))


def test_protocols_that_differ_in_an_evaluators_parameter_are_named_by_it():
    protocols = [replace(PROTOCOL, evaluators={"knn": {"n": n, "p": 2}}) for n in (3, 7)]
    study = Study("s", tuple(replace(make_cell("d", "m", 0.5), protocol=own) for own in protocols))
    assert list(study.by_protocol) == ["knn.n=3", "knn.n=7"]


def test_only_keeps_the_named_cells_and_ranks_them_anew():
    study = Study("s", make_records(["anova", "mrmr(bins=5)", "mrmr(bins=9)"], 3), "fsbench run")
    assert set(study.only(methods=["mrmr"]).cells.method) == {"mrmr(bins=5)", "mrmr(bins=9)"}
    one = study.only(methods=["mrmr(bins=5)"], datasets="data1")
    assert one.cells[["dataset", "method"]].to_numpy().tolist() == [["data1", "mrmr(bins=5)"]]
    assert one.summary.mean_rank.tolist() == [1]


def test_only_names_the_nearest_choice():
    study = Study("s", (make_cell("wine", "anova", 0.5), make_cell("wdbc", "mrmr", 0.5)))
    with pytest.raises(UsageError, match=r"dataset 'whine'.*'wine'"):
        study.only(datasets=["whine"])
    with pytest.raises(UsageError, match="none of these"):
        study.only(methods=["anova"], datasets=["wdbc"])


def test_one_feature_and_all_features_are_two_protocols():
    protocols = [replace(PROTOCOL, k=k) for k in (1, 1.0)]
    study = Study("s", tuple(replace(make_cell("d", "m", 0.5), protocol=own) for own in protocols))
    assert list(study.summary.protocol) == ["k=1", "k=1.0"]
