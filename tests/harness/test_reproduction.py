"""Commands that follow each other in one study, and the commands that reproduce its report."""

import json
import os
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from records import make_records
from stores import track_results
from studies import FSBENCH, QUICK, InlineEngine, assert_same_results

from fsbench.harness import load_study, run_study
from fsbench.harness.cli.main import dispatch_command
from fsbench.harness.execute import runner
from fsbench.harness.store_location import Location
from fsbench.harness.track.tracker import Tracker


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """Run in an empty directory, without worker processes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "open_engine", lambda _, data, *rest: InlineEngine(data, []))


def run_line(line, capsys):
    assert dispatch_command(shlex.split(line)[1:]) == 0
    return capsys.readouterr()


def run_methods(methods, capsys):
    return run_line(
        f"fsbench run study=s dataset=wine method={methods} {shlex.join(QUICK)}", capsys
    )


def test_one_more_method_keeps_the_earlier_report_and_prints_the_merge(capsys):
    assert "earlier" not in run_methods("anova,pearson", capsys).err
    first = Path("results/s/report.html").read_bytes()
    *_, kept, _, merge = run_methods("variance", capsys).err.partition("\n\nReport")[0].splitlines()
    archived = Path(kept.rpartition(" ")[2])
    assert archived.read_bytes() == first != Path("results/s/report.html").read_bytes()
    assert set(pd.read_csv(archived.with_name("cells.csv")).method) == {"anova", "pearson"}
    assert list(archived.parent.glob("figures/*.pdf"))
    assert not list(Path("results/artifacts").rglob("earlier"))
    merged = json.loads(run_line(f"{merge} --format json", capsys).out)
    assert {row["method"] for row in merged["cells"]} == {"anova", "pearson", "variance"}
    for methods in ("variance", "variance,anova"):
        assert "earlier" not in run_methods(methods, capsys).err


def test_reproduce_gives_a_merged_and_narrowed_report(capsys, tmp_path, monkeypatch):
    for methods in ("chi2", "anova,pearson", "chi2,spearman", "variance"):
        run_methods(methods, capsys)
    request = "fsbench report --all --method anova,chi2,variance --against anova"
    expected = run_line(f"{request} --format json", capsys).out
    *runs, report = json.loads(expected)["command"].splitlines()
    assert len(runs) == 3 and "--against anova" in report
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    for line in runs:
        run_line(line, capsys)
    actual = run_line(f"{report} --format json", capsys).out
    original, reproduced = (
        [(row["method"], row["score"]) for row in json.loads(text)["cells"]]
        for text in (expected, actual)
    )
    assert reproduced == original and len(original) == 3


def test_reproduce_is_python_for_a_data_frame(capsys, tmp_path, monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)), columns=[*"abc", "o'y"])
    overrides = ['dataset.target="o\'y"', *QUICK]
    run_line(f"fsbench run dataset=diabetes method=anova {shlex.join(QUICK)}", capsys)
    study = run_study(["method=pearson", *overrides], data=frame, quiet=True)
    assert dispatch_command(["baseline", "baseline.json"]) == 2
    assert "data in memory" in capsys.readouterr().err
    for index, expected in enumerate([study, load_study(all=True)]):
        (tmp_path / str(index)).mkdir()
        monkeypatch.chdir(tmp_path / str(index))
        exec(expected.command, namespace := {"frame": frame})
        assert len(expected.results) == index + 1
        assert_same_results(namespace["study"], expected)


def test_shell_command_stored_for_a_data_frame_becomes_python(tmp_path):
    (result,) = make_records(["anova"], 1)
    result = replace(result, dataset=replace(result.dataset, source="frame"))
    track_results(tmp_path, [result], command="fsbench run dataset.target=y")
    assert "run_study(['dataset.target=y'], data=frame)" in load_study(tmp_path).command


def test_reproduce_counts_the_cells_of_unfinished_commands(tmp_path):
    finished, unfinished = make_records(["anova", "mrmr"], 1)
    track_results(tmp_path, [finished])
    with Tracker(Location(tmp_path), "s") as tracker:
        tracker.record(unfinished)
    assert load_study(tmp_path).command == "fsbench run"
    assert load_study(tmp_path, all=True).command.endswith("not listed: 1")


def test_files_are_complete_when_the_reader_of_the_output_has_left(tmp_path):
    track_results(tmp_path, make_records(["anova"], 1))
    commands = {
        "figure.svg": ["history", "--plot", "figure.svg"],
        "table/report.html": ["report", "--folder", "table"],
        "csv/report.html": ["report", "--folder", "csv", "--format", "csv"],
    }
    reader, writer = os.pipe()
    os.close(reader)
    processes = [
        subprocess.Popen([FSBENCH, *words, "--output", tmp_path], stdout=writer, stderr=writer)
        for words in commands.values()
    ]
    os.close(writer)
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert all(Path(file).read_text().rstrip().endswith(("</svg>", "</html>")) for file in commands)
