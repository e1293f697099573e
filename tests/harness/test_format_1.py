"""What release 0.1.0 stored opens whole. That release wrote format_1/: never regenerate it."""

import json
from pathlib import Path

import msgspec
import pandas as pd
import pytest
from stores import restore_runs, search_runs, track_results

from fsbench.harness import load_study
from fsbench.harness.gate.baseline import read_baseline
from fsbench.harness.gate.replay import replay_baseline
from fsbench.harness.report.formats import render_study

STORED = Path(__file__).with_name("format_1")


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    return restore_runs(STORED / "runs.json", tmp_path_factory.mktemp("format_1"))


@pytest.mark.parametrize("name", ["cells", "folds", "selections", "curves"])
def test_a_stored_study_gives_the_tables_that_it_gave(output, name):
    then = pd.read_csv(STORED / f"{name}.csv").drop(columns="run_id", errors="ignore")
    now = getattr(load_study(output), name)[then.columns].replace("", float("nan"))
    pd.testing.assert_frame_equal(now, then, check_dtype=False, rtol=1e-9)


def test_a_stored_study_keeps_its_command_and_provenance(output):
    study = load_study(output, all=True)
    assert study.command.startswith("fsbench run study=kept method=anova,logistic_l1")
    origin = study.results[0].provenance
    assert (origin.machines, origin.versions["numpy"]) == (("laptop (x86_64)",), "2.4.6")
    assert "laptop (x86_64)" in render_study(study, "html")


def test_the_same_results_find_their_stored_runs(output):
    study = load_study(output)
    assert track_results(output, study.results, "kept", study.command) == study.results
    assert len(search_runs(output, None, "kept")) == 5 + len(study.summary)


def test_a_stored_baseline_opens_whole_and_matches_todays_cells(tmp_path):
    file = STORED / "baseline.json"
    baseline = read_baseline(file)
    read = {"fsbench_baseline": 1} | msgspec.to_builtins(baseline)
    stored = json.loads(file.read_text())
    assert {key: read[key] for key in stored} == stored
    today = replay_baseline(baseline, [f"output={tmp_path}"], None)
    assert (len(today.cells), today.missing, today.unrecorded) == (4, {}, [])
