"""What release 0.3.0 stored opens whole. That release wrote release_0_3_0/: never regenerate it."""

import json
import shutil
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest
from rich.console import Console
from stores import restore_runs, search_runs, track_results
from studies import InlineEngine, compute_study

from fsbench.harness import load_study
from fsbench.harness.execute import runner
from fsbench.harness.gate.baseline import read_baseline
from fsbench.harness.gate.replay import replay_baseline
from fsbench.harness.gate.sample import build_sample
from fsbench.harness.gate.seeds import run_with_seeds
from fsbench.harness.report.formats import render_study

STORED = Path(__file__).with_name("release_0_3_0")
BASELINES = sorted(file.stem for file in (STORED / "baselines").glob("*.json"))


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    return restore_runs(STORED / "runs.json", tmp_path_factory.mktemp("release_0_3_0"))


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A copy of the fixtures as the working directory, since their paths are relative."""
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "project"))


@pytest.mark.parametrize("name", ["cells", "summary", "folds", "selections", "curves"])
def test_stored_study_gives_the_same_tables(output, name):
    expected = pd.read_csv(STORED / f"{name}.csv").drop(columns="run_id", errors="ignore")
    actual = getattr(load_study(output), name)[expected.columns].replace("", float("nan"))
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, rtol=1e-9)


@pytest.mark.parametrize("format", ["markdown", "latex", "html", "json", "csv"])
def test_stored_study_renders_with_its_failed_method(output, format):
    report = render_study(load_study(output, all=True), format)
    assert all(method in report for method in ("anova", "broken", "logistic"))


def test_stored_study_has_no_value_for_metrics_that_need_the_data(output):
    study = load_study(output)
    for table in (study.cells, study.summary):
        assert table[["redundancy", "adjusted_stability"]].isna().all(axis=None)


def test_stored_study_keeps_its_command_traceback_and_machine(output):
    study = load_study(output)
    assert study.command.startswith("fsbench run --config-dir mine output=store study=kept")
    failed = [result for result in study.results if result.status == "error"]
    assert len(failed) == 6
    assert all("the matrix is singular" in result.traceback for result in failed)
    assert study.results[0].provenance.machines == ("laptop (x86_64)",)


def test_same_results_reuse_their_runs_and_leave_the_check(output):
    study = load_study(output)
    assert track_results(output, study.results, "kept", study.command) == study.results
    assert len(search_runs(output, None, "kept")) == 20 + len(study.summary)
    assert search_runs(output, "check", "kept")[0].data.tags["verdict"] == "passed"


def test_stored_cells_merge_with_current_ones(project, tmp_path):
    restore_runs(STORED / "runs.json", tmp_path)
    protocol = ["protocol.folds=3", "stability.resamples=2", "evaluator=knn", "k=2", "curve=[1,2]"]
    study = compute_study(tmp_path, "method=pearson", "dataset=corral,diabetes", *protocol)
    track_results(tmp_path, study.results, "kept")
    cells = load_study(tmp_path, all=True).cells
    assert "protocol" not in cells
    assert set(cells.method[cells.dataset == "corral"]) == {
        *("pearson", "anova", "logistic_l1", "broken")
    }
    assert len(cells) == 2 + 9


@pytest.mark.parametrize("name", BASELINES)
def test_stored_baseline_is_compared_with_the_same_scores(project, name):
    file = Path("baselines", f"{name}.json")
    stored = json.loads(file.read_text())
    today = replay_baseline(read_baseline(file), [], "mine" if stored["needs_config_dir"] else None)
    expected = {
        (label, dataset): sample
        for label, method in stored["methods"].items()
        for dataset, sample in method["cells"].items()
    }
    assert (today.cells.keys(), today.missing, today.unrecorded) == (expected.keys(), {}, [])
    with (
        mock.patch.object(runner, "open_engine", lambda _, data, __: InlineEngine(data, [])),
        runner.Runner(today.plan, Console(quiet=True)) as inline_runner,
    ):
        results = run_with_seeds(inline_runner, [(today.cells[key], range(1)) for key in expected])
    for (key, sample), cell_results in zip(expected.items(), results, strict=True):
        actual = build_sample(cell_results)
        assert (actual.status, actual.features) == ("ok", sample["features"]), key
        for metric in sample["values"].keys() - {"runtime"}:
            assert actual.values[metric] == sample["values"][metric], (key, metric)
