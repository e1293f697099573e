"""The study's metric decides ranks, lift, tests and headers, also when a report replaces it."""

import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from records import PROTOCOL, make_cell
from stores import restore_runs, track_results
from studies import compute_study, write_files

from fsbench.core.metrics import METRICS
from fsbench.harness import load_study, run_study
from fsbench.harness.cli.main import dispatch_command
from fsbench.harness.errors import UsageError
from fsbench.harness.measure.comparison import compare_methods
from fsbench.harness.measure.study import Study
from fsbench.harness.report.formats import render_study
from fsbench.harness.report.tables import build_smallest_subset_table

OVERRIDES = (
    "method=anova,variance,all_features",
    "dataset=wine,diabetes",
    "evaluator=knn",
    "stability.resamples=2",
)
RELEASE_0_3_0 = Path(__file__).parents[1] / "release_0_3_0"


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    return tmp_path_factory.mktemp("metric")


@pytest.fixture(scope="module")
def study(output):
    return compute_study(output, *OVERRIDES)


def make_rmse_cell(dataset, method, losses, scale):
    """A regression cell whose target has the standard deviation `scale`."""
    cell = make_cell(dataset, method, losses, task="regression")
    folds = tuple(
        replace(
            fold, scores={"linear": {"rmse": loss * scale}}, random_scores={"rmse": scale}
        ).apply_metric(METRICS["rmse"])
        for fold, loss in zip(cell.folds, losses, strict=True)
    )
    return replace(
        cell,
        folds=folds,
        dataset=replace(cell.dataset, constant_losses={"rmse": scale}),
        protocol=replace(PROTOCOL, metric={"rmse": {}}),
    )


def make_rmse_study(scales):
    methods = ("anova", "mrmr", "jmi", "all_features")
    losses = np.random.default_rng(0).uniform(0.5, 0.52, (len(scales), len(methods), 5))
    cells = (
        make_rmse_cell(f"d{i}", method, losses[i, j] + 0.005 * (j == 1), scale)
        for i, scale in enumerate(scales)
        for j, method in enumerate(methods)
    )
    return Study("s", tuple(cells))


def test_rescoring_equals_a_run_with_that_metric_for_methods_without_inner_cv(study, output):
    actual = study.rescore("log_loss,mae")
    expected = compute_study(output, *OVERRIDES, "metric=[log_loss,mae]")
    for name in ("cells", "summary", "folds", "curves"):
        one, other = (
            getattr(s, name).drop(columns=["inner_metric", "runtime_s"], errors="ignore")
            for s in (actual, expected)
        )
        pd.testing.assert_frame_equal(one, other)
    cells = actual.cells.drop_duplicates("dataset").set_index("dataset")
    assert cells.metric.to_dict() == {"wine": "log_loss", "diabetes": "mae"}
    assert cells.inner_metric.to_dict() == {"wine": "balanced_accuracy", "diabetes": "r2"}
    assert list(cells.score) == pytest.approx([-cells.log_loss["wine"], -cells.mae["diabetes"]])


def test_folds_have_every_metric_of_their_task(study):
    for dataset, task in (("wine", "classification"), ("diabetes", "regression")):
        folds = study.folds[study.folds.dataset == dataset]
        stored = [name for name in METRICS if folds[name].notna().all()]
        assert stored == [name for name, metric in METRICS.items() if metric.task == task]


def test_a_loss_has_its_natural_sign_under_its_name_and_the_lowest_is_best(study):
    rescored = study.rescore(["log_loss", "rmse"])
    page = render_study(rescored, "markdown")
    assert "| Log loss | Rel. RMSE |" in page and "Bal. acc." not in page
    assert "the inner CVs used balanced_accuracy" in page and "the inner CVs used r2" in page
    cells = rescored.cells.query("dataset == 'wine' and method != 'all_features'")
    assert re.search(rf"\| wine \|.*\*\*{cells.log_loss.min():.3f}\*\*", page)
    summary = rescored.summary.set_index("method")
    assert summary.curve_area.isna().all() and summary.rmse.isna().all()
    assert summary.curve_area_log_loss["anova"] == -cells.set_index("method").curve_area["anova"]


def test_one_dataset_is_described_in_the_units_of_its_target():
    study = make_rmse_study([1e-6])
    best = study.cells.query("method != 'all_features'").rmse.min()
    page = render_study(study, "markdown")
    assert f"leads with a loss of {best:#.4g}" in page and f"has a loss of {best:#.4g}" in page
    assert "| RMSE |" in page and f"| {best:#.4g} |" in page


@pytest.mark.parametrize("scales", [[1e-14], [1e9], [1e-14, 1e9, 3, 0.01, 70, 1e4, 0.2, 5]])
def test_the_units_of_the_target_change_no_rank_or_test(scales):
    studies = make_rmse_study(scales), make_rmse_study([1.0] * len(scales))
    columns = ["method", "mean_rank", "lift_rank", "relative_rmse", "p", "wins", "elo"]
    columns += ["p_beats_random", "p_matches_all_features"]
    actual, expected = (pd.read_csv(io.StringIO(render_study(s, "csv"))) for s in studies)
    pd.testing.assert_frame_equal(actual[columns], expected[columns])
    assert expected.mean_rank.nunique() == 3
    if len(scales) > 1:
        pd.testing.assert_frame_equal(actual, expected)
    one, other = (compare_methods(s)[""].smallest_subsets.method for s in studies)
    pd.testing.assert_series_equal(one, other)


def test_protocols_that_differ_only_in_their_metric_stay_apart_when_rescored(study):
    changed = replace(study.results[0].provenance, method_digest="with f1 in its inner CV")
    other = tuple(
        replace(
            r, inner_metric="", provenance=changed if r.method.name == "anova" else r.provenance
        )
        for r in study.rescore("f1").results
    )
    swept = Study("s", study.results + other)
    assert list(swept.by_protocol) == ["metric=auto", "metric=f1"]
    methods = set(swept.rescore("roc_auc").summary.method)
    assert methods == set(study.summary.method) ^ {
        "anova",
        "anova(metric=auto)",
        "anova(metric=f1)",
    }


def test_a_users_metric_of_one_protocol_ranks_a_sweep_over_metrics():
    config = {"prediction": "label", "greater_is_better": True, "has_units": False}
    plain = make_cell("d", "anova", 0.5)
    folds = tuple(replace(f, scores={"linear": {"score": 0.7, "f2": 0.7}}) for f in plain.folds)
    own = replace(plain, protocol=replace(PROTOCOL, metric={"f2": config}), folds=folds)
    cells = Study("s", (plain, own)).rescore("f2").cells.set_index("method")
    assert cells.score["anova(metric=f2)"] == pytest.approx(0.7)
    assert cells.status["anova(metric=auto)"] == "skipped"


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("roc_ac", "nearest is 'roc_auc'"),
        ("f1,mcc", "at most one metric for each task"),
        ("rmse", "no values of rmse. The stored metrics are accuracy, balanced_accuracy"),
    ],
)
def test_a_metric_that_cannot_rank_the_study_is_refused(study, metric, message):
    with pytest.raises(UsageError, match=message):
        study.only(datasets="wine").rescore(metric)


@pytest.mark.parametrize("name", ["precision", "status", "cohort"])
def test_a_users_metric_cannot_take_the_column_of_another_quantity(name, tmp_path):
    config = "_target_: sklearn.metrics.precision_score\nprediction: label\ngreater_is_better: true"
    write_files(tmp_path, {f"metric/{name}.yaml": config})
    overrides = ["method=anova", "dataset=wdbc", f"metric={name}", f"output={tmp_path}/output"]
    with pytest.raises(UsageError, match=f"metric/{name}.yaml has the name of another column"):
        run_study(overrides, config_dir=tmp_path, quiet=True)


def test_a_report_by_another_metric_keeps_the_own_report_and_the_store(study, tmp_path, capsys):
    track_results(tmp_path, study.only(methods="anova", datasets="wine").results)
    before, directory = load_study(tmp_path), tmp_path / "report"
    command = ["report", "--output", str(tmp_path), "--folder", str(directory), "--format", "csv"]
    assert dispatch_command(command) == 0
    own_page = (directory / "report.html").read_text("utf-8")
    assert dispatch_command([*command, "--metric", "brier"]) == 0
    assert "the inner CVs used balanced_accuracy" in capsys.readouterr().err
    assert list(pd.read_csv(directory / "cells.csv").metric) == ["brier"]
    (archived,) = directory.glob("earlier/*/report.html")
    assert archived.read_text("utf-8") == own_page
    assert load_study(tmp_path) == before
    assert load_study(tmp_path, metric="brier").command.endswith("--metric brier")


def test_a_study_of_0_3_0_is_ranked_by_what_it_stored(tmp_path):
    old = load_study(restore_runs(RELEASE_0_3_0 / "runs.json", tmp_path))
    cells = pd.read_csv(RELEASE_0_3_0 / "cells.csv").query("status == 'ok'")
    expected = cells.roc_auc.where(cells.task == "classification", -cells.rmse)
    rescored = old.rescore("roc_auc,rmse")
    np.testing.assert_allclose(rescored.cells.query("status == 'ok'").score, expected)
    assert rescored.summary.lift_rank.isna().all()
    single = rescored.only(datasets=cells.dataset.iloc[0])
    for part, format in ((rescored, "markdown"), (single, "markdown"), (single, "html")):
        page = render_study(part, format, by="nominal")
        assert "0.3.0 store only accuracy" in page and "not recorded" in page
        assert not re.search(r"\b(nan|inf)\b", re.sub("(?s)<script.*?</script>", "", page))
    with pytest.raises(UsageError, match=r"no values of f1\. The stored metrics are .*roc_auc"):
        old.rescore("f1")


def test_the_table_of_smallest_subsets_shows_a_loss_with_its_natural_sign(study):
    comparison = compare_methods(study.rescore(["log_loss", "rmse"]))[""]
    rows = build_smallest_subset_table(comparison).rows
    assert len(rows) == 2 and all(row["all_score"].value > 0 for row in rows)
