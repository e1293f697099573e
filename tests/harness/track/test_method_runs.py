"""The method runs equal summary.csv, whatever happened before the latest command."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from records import PROTOCOL, make_cell, make_records
from rich.console import Console
from stores import (
    assert_leaderboard_equals,
    make_client,
    read_views,
    restore_runs,
    search_runs,
    track_results,
)

from fsbench.harness import study_workflow
from fsbench.harness.cli.main import dispatch_command
from fsbench.harness.measure.study import Study
from fsbench.harness.plan.plan import plan_study
from fsbench.harness.track import study_views
from fsbench.harness.track.run_writer import RunWriter

RELEASE = Path(__file__).parents[1] / "release_0_3_0"


def report_study(output, *options):
    assert dispatch_command(["report", "--output", str(output), "--format", "csv", *options]) == 0


def list_view_runs(output, title):
    return search_runs(output, None, where=read_views(output)[title]["searchFilter"])


def test_method_runs_follow_an_added_and_a_removed_method(output):
    results = make_records(["random", "anova", "lasso", "logistic_l1"], 4, failures=0.15)
    for methods in (["random", "anova"], None, ["lasso"]):
        study = Study("s", results).only(methods)
        track_results(output, study.results)
        assert_leaderboard_equals(output, study.summary)
    assert len(search_runs(output, None, where="params.kind != ''")) == len(results) + 1


def test_score_and_lift_are_logged_only_for_a_single_metric(output):
    first, second = (make_cell(name, "m", score) for name, score in (("a", 0.9), ("b", 0.7)))
    track_results(output, [first, second])
    (run,) = search_runs(output, "method")
    assert (run.data.metrics["score"], run.data.metrics["lift"]) == pytest.approx((0.8, 0.3))
    track_results(output, [first, make_cell("b", "m", 0.2, task="regression")])
    (run,) = search_runs(output, "method")
    assert not {"score", "lift"} & run.data.metrics.keys()
    assert (run.data.metrics["balanced_accuracy"], run.data.metrics["r2"]) == (0.9, 0.2)


def test_every_point_of_the_curve_is_a_mean_over_all_datasets(output):
    curves = {"narrow": {1: 0.6, 2: 0.8}, "wide": {1: 0.4, 2: 0.5, 4: 0.6}}
    cells = [
        make_cell(name, "m", 0.7, curve={size: {"linear": y} for size, y in curve.items()})
        for name, curve in curves.items()
    ]
    track_results(output, cells)
    (run,) = search_runs(output, "method")
    history = make_client(output).get_metric_history(run.info.run_id, "curve")
    assert {m.step: m.value for m in history} == pytest.approx({1: 0.5, 2: 0.65, 4: 0.7})


def test_the_summary_run_has_the_headline_and_the_latest_commit(output):
    results = [make_cell("d", "good", 0.9), make_cell("d", "bad", "error")]
    for commit in ("first", "second"):
        origin = replace(results[0].provenance, commit=commit)
        track_results(output, [replace(result, provenance=origin) for result in results])
    (run,) = search_runs(output, "summary")
    expected = {"n_cells": 2, "n_failed": 1, "best.ranking.balanced_accuracy": 0.9}
    assert run.data.metrics.items() >= expected.items()
    assert run.data.tags["best.ranking"] == "good"
    assert run.data.tags["mlflow.source.git.commit"] == "second"


def test_swept_protocols_have_their_own_run_names_and_views(output):
    small, large = (
        make_records(["anova", "mrmr"], 1, seed=k, protocol=replace(PROTOCOL, k=k)) for k in (2, 3)
    )
    track_results(output, small)
    track_results(output, [*small, *large])
    assert_leaderboard_equals(output, Study("s", (*small, *large)).summary)
    for k in (2, 3):
        names = {run.info.run_name for run in list_view_runs(output, f"Leaderboard (k={k})")}
        assert names == {f"anova (k={k})", f"mrmr (k={k})"}
        names = {run.info.run_name for run in list_view_runs(output, f"Dataset data0 (k={k})")}
        assert names == {f"anova on data0 (k={k})", f"mrmr on data0 (k={k})"}
    client = make_client(output)
    users_view = json.dumps({"name": "Mine", "createdAt": 1, "state": "{}"})
    experiment_id = client.get_experiment_by_name("s").experiment_id
    client.set_experiment_tag(experiment_id, "mlflow.sharedViewState.mine", users_view)
    track_results(output, large)
    titles = list(read_views(output))
    assert {"Leaderboard", "Mine"} <= set(titles) and "k=" not in str(titles)


def test_a_table_beyond_the_page_size_is_split_into_complete_views(output, monkeypatch):
    monkeypatch.setattr(study_views, "_MAX_METHOD_RUNS", 2)
    monkeypatch.setattr(study_views, "_MAX_CELL_RUNS", 2)
    track_results(output, [make_cell("d", m, y) for m, y in (("c", 0.6), ("a", 0.9), ("b", 0.7))])
    for title in ("Leaderboard (methods {} of 3)", "Dataset d (cells {} of 3)"):
        pages = [list_view_runs(output, title.format(rows)) for rows in ("1 to 2", "3 to 3")]
        assert [sorted(run.data.params["method"] for run in page) for page in pages] == [
            ["a", "b"],
            ["c"],
        ]


@pytest.mark.parametrize("step", ["create_run", "set_run_tag", "save_views"])
def test_a_report_completes_an_interrupted_update(output, monkeypatch, step):
    results = make_records(["anova", "mrmr", "lasso"], 1)
    track_results(output, results[:2])
    original = getattr(RunWriter, step)

    def exit_after_step(writer, *arguments):
        value = original(writer, *arguments)
        if "inactive_method" in str(arguments) or "leaderboard" in str(arguments):
            raise SystemExit
        return value

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(RunWriter, step, exit_after_step)
        track_results(output, results[1:])
    report_study(output)
    assert_leaderboard_equals(output, Study("s", results[1:]).summary)
    assert len(list_view_runs(output, "Dataset data0")) == 2


def test_a_filtered_report_writes_nothing(output):
    track_results(output, make_records(["anova"], 2))
    track_results(output, make_records(["lasso", "mrmr"], 2))
    before = (output / "mlflow.db").read_bytes()
    for options in (["--method", "mrmr"], ["--dataset", "data0"], ["--all"], ["--metric=accuracy"]):
        report_study(output, *options)
    assert (output / "mlflow.db").read_bytes() == before


def test_a_study_of_0_3_0_gains_method_runs_and_keeps_its_own(tmp_path):
    output = restore_runs(RELEASE / "runs.json", tmp_path, "s")
    before = [run.to_dictionary() for run in search_runs(output, None)]
    report_study(output, "--method", "anova")
    assert_leaderboard_equals(output, pd.read_csv(RELEASE / "summary.csv"))
    assert [run.to_dictionary() for run in search_runs(output, None)[: len(before)]] == before
    titles = [title for title in read_views(output) if title.startswith("Leaderboard")]
    assert [len(list_view_runs(output, title)) for title in titles] == [3, 3]


def test_the_files_and_the_store_end_with_the_same_of_two_commands(output, monkeypatch):
    results = {name: make_records([name], 1) for name in ("anova", "mrmr")}
    plans = [
        plan_study([f"method={m}", "dataset=wine", "study=s", f"output={output}"]) for m in results
    ]
    first_written, second_finished = threading.Event(), threading.Event()

    def compute_cells(plan, _, on_result):
        if plan is plans[1]:
            first_written.wait()
        (result,) = results[plan.cells[0].method.name]
        on_result(result)
        return [result]

    def write_summary(study, directory, archive):
        (directory / "summary.csv").write_text(study.summary.to_csv(index=False))
        if not first_written.is_set():
            first_written.set()
            second_finished.wait(2)  # Times out, unless the second command can overtake this one.

    monkeypatch.setattr(study_workflow, "compute_cells", compute_cells)
    monkeypatch.setattr(study_workflow, "write_report_directory", write_summary)
    with ThreadPoolExecutor(2) as threads:
        futures = [threads.submit(study_workflow.run_plan, p, Console(quiet=True)) for p in plans]
        futures[1].result()
        second_finished.set()
        futures[0].result()
    assert_leaderboard_equals(output, pd.read_csv(output / "s" / "summary.csv"))


def test_a_cell_shows_its_tuning_and_all_of_its_features(output):
    genes = tuple(f"gene {index}" for index in range(2000))
    tuned = make_cell("d", "tuned", 0.9, features=("<b>", "a`b"), parameters={"bins": 3})
    tuned = replace(tuned, method=replace(tuned.method, tune=8))
    track_results(output, [tuned, make_cell("d", "wide", 0.9, features=genes)])
    tuned_run, wide_run = search_runs(output)
    assert tuned_run.data.params.items() >= {"tune": "8", "metric": "balanced_accuracy"}.items()
    assert json.loads(tuned_run.data.tags["tuned_parameters"]) == [{"bins": 3}] * 5
    assert tuned_run.data.tags["mlflow.note.content"].endswith("\n\n    <b> (5/5)\n    a`b (5/5)")
    assert "features.txt" in wide_run.data.tags["mlflow.note.content"]
    file = Path(make_client(output).download_artifacts(wide_run.info.run_id, "features.txt"))
    assert file.read_text().splitlines() == [f"{gene} (5/5)" for gene in genes]
