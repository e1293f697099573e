"""The command line, from one small study."""

import csv
import json
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from rich.console import Console
from sklearn.datasets import load_wine
from studies import METHODS, QUICK, assert_same_results, run_fsbench

from fsbench.harness import load_study, make_method, run_study
from fsbench.harness.cli.main import dispatch_command
from fsbench.harness.execute.final_selection import select_features
from fsbench.harness.measure.comparison import compare_methods
from fsbench.harness.plan.plan import plan_study
from fsbench.harness.report.datasets import build_dataset_sections
from fsbench.methods import MRMR

STUDY = [*QUICK, "method=all_features,random,mrmr", "dataset=wine,diabetes", "curve=[1,2]"]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    directory = tmp_path_factory.mktemp("Meine Größe")
    done = run_fsbench("run", "-m", *STUDY, cwd=directory, env={"COLUMNS": "80"})
    assert done.returncode == 0, done.stderr
    return directory / "results", done


def capture_stdout(capsys, *arguments):
    assert dispatch_command([str(argument) for argument in arguments]) == 0
    return capsys.readouterr().out


def test_run_prints_the_table_and_writes_only_its_output(ran):
    output, done = ran
    assert all(name in done.stdout for name in ("all_features", "random", "mrmr"))
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert "wine: 178 rows" in done.stderr and "study=NAME" not in done.stderr
    assert list(output.parent.iterdir()) == [output]
    cells = pd.read_csv(output / "default" / "cells.csv")
    assert len(cells) == 6 and cells.run_id.notna().all()
    assert (output / "default" / "report.html").exists()


def test_report_reads_the_same_study_from_the_store_alone(ran, capsys):
    output, _ = ran
    uri = f"sqlite:///{output / 'mlflow.db'}"
    assert "mrmr" in capture_stdout(capsys, "report", "--tracking-uri", uri)
    text = capture_stdout(
        capsys, "report", "--output", output, "--format=csv", "--method=mrmr,random"
    )
    assert {row["method"] for row in csv.DictReader(text.splitlines())} == {"mrmr", "random"}
    assert json.loads(capture_stdout(capsys, "report", "--output", output, "--format=json"))


def test_python_finds_the_same_study_cached_and_a_later_command_extends_it(ran, capsys):
    output, _ = ran
    common = [*STUDY, f"output={output}", "study=extended"]
    assert_same_results(run_study(common), load_study(output, "default"))
    assert "0 to compute, 6 cached" in capsys.readouterr().err
    run_study([*common, "method=anova", "engine.workers=1"])
    assert set(load_study(output, "extended").cells.method) == {"anova"}
    assert len(load_study(output, "extended", all=True).cells) == 8


def test_select_prints_what_the_estimator_chooses_from_all_rows(tmp_path, capsys):
    X, y = load_wine(return_X_y=True, as_frame=True)
    text = capture_stdout(
        capsys, "select", "method=mrmr", "dataset=wine", "k=3", f"output={tmp_path}"
    )
    assert text.splitlines() == X.columns[MRMR(k=3).fit(X, y).order_].tolist()


def test_select_uses_auto_unless_a_method_is_named(tmp_path, capsys):
    assert dispatch_command(["select", "dataset=wine", "k=3", f"output={tmp_path}"]) == 0
    output = capsys.readouterr()
    assert len(output.out.splitlines()) == 3
    assert "auto on wine: 3 features. auto: chose" in output.err
    text = capture_stdout(capsys, "select", "dataset=wine", "method=glob(*)", "--cfg", "job")
    assert all(f"\n  {name}:" in text for name in METHODS)


def test_columns_of_the_tie_rule_are_counted_but_not_listed(tmp_path, capsys):
    frame = load_wine(as_frame=True).data
    frame["outcome"] = (frame["proline"] > 700).map({True: "high", False: "low"})
    frame.to_csv(tmp_path / "wine.csv", index=False)
    overrides = ["method=cart", "k=4", "dataset=file", f"dataset.path={tmp_path / 'wine.csv'}"]
    overrides += ["dataset.target=outcome", f"output={tmp_path}"]
    assert dispatch_command(["select", *overrides]) == 0
    output = capsys.readouterr()
    assert output.out.splitlines() == ["proline"]
    assert "Left out 3 more that only the tie rule chose" in " ".join(output.err.split())
    study = run_study([*overrides, "evaluator=linear", "stability.resamples=0", "curve=[]"])
    assert study.cells[["subset_size", "tied_fraction"]].to_numpy().tolist() == [[4, 0.75]]
    (section,) = build_dataset_sections(compare_methods(study)[""])
    assert [feature.name for feature in section.features] == ["proline"]


def test_select_never_offers_a_column_of_added_noise(tmp_path, capsys):
    command = ["select", "method=all_features", "dataset=wine", "noise=1.0", f"output={tmp_path}"]
    assert sorted(capture_stdout(capsys, *command).splitlines()) == sorted(
        load_wine().feature_names
    )


def test_list_shows_each_method_on_one_line(capsys):
    lines = capture_stdout(capsys, "list", "methods").splitlines()[1:]
    assert sorted(line.split()[0] for line in lines) == METHODS
    assert {line.split()[2] for line in lines} == {"ranking", "self-sizing"}


def test_cfg_prints_the_resolved_config_without_credentials(capsys):
    overrides = ["method=mrmr", "method.bins=7", "seed=3", "tracking_uri=http://me:hush@127.0.0.1"]
    text = capture_stdout(capsys, "run", "--cfg", "job", *overrides)
    config = yaml.safe_load(text)
    assert (config["method"]["bins"], config["method_seed"]) == (7, 3)
    assert "hush" not in text


def test_make_method_sets_only_what_a_method_has():
    assert make_method("mrmr", k=10, random_state=3, bins=4).get_params().items() >= {
        ("k", 10),
        ("bins", 4),
    }
    assert make_method("boruta", k=10, random_state=3).random_state == 3


def test_help_imports_nothing_heavy():
    script = "import sys, fsbench.harness.cli.main; print({'numpy', 'mlflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_perfect_separator_ranks_first_and_survives_the_store(tmp_path, capsys):
    y = [0, 1] * 20
    frame = pd.DataFrame({"other": [i * 7 % 11 for i in range(40)], "=x": y, "y": y})
    overrides = [*QUICK, f"output={tmp_path}", "method=anova", "k=1", "dataset.target=y"]
    run_study([*overrides, "engine.workers=1"], data=frame)
    study = load_study(tmp_path)
    assert (set(study.selections.feature), study.cells.score[0]) == ({"=x"}, 1)
    assert "study=NAME" in capsys.readouterr().err


def test_select_gives_each_cell_its_own_outcome_in_order(tmp_path):
    overrides = ["method=logistic_l1,variance", "dataset=diabetes", "k=2", "engine.workers=1"]
    chosen = select_features(plan_study([*overrides, f"output={tmp_path}"]), Console(quiet=True))
    assert [(c.method, c.status, len(c.features + c.tied_features)) for c in chosen] == [
        ("logistic_l1", "skipped", 0),
        ("variance", "ok", 2),
    ]
