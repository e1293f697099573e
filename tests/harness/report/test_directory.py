import pickle
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest
from records import PROTOCOL, make_cell, make_records

from fsbench.harness.cli import report as command
from fsbench.harness.cli.main import dispatch_command
from fsbench.harness.measure.comparison import compare_methods
from fsbench.harness.measure.study import Study
from fsbench.harness.report.directory import write_report_directory
from fsbench.harness.report.figures import catalog
from fsbench.harness.report.figures.catalog import FILE_NAME, Chart, build_charts

ONE = Study("one", make_records(["anova"], 1))
OTHER = Study("other", make_records(["mrmr"], ["elsewhere"], seed=1))


def read_files(directory):
    return {p.relative_to(directory): p.read_bytes() for p in directory.rglob("*") if p.is_file()}


@pytest.fixture
def drawn(monkeypatch):
    """The names of the figures that get drawn."""
    names, export = [], Chart.export
    monkeypatch.setattr(Chart, "export", lambda c, f: names.append(c.name) or export(c, f))
    return names


def test_the_directory_holds_the_frames_the_report_and_each_figure_twice(tmp_path):
    write_report_directory(ONE, tmp_path)
    for name in ("cells", "summary", "folds", "selections", "curves"):
        frame, saved = getattr(ONE, name), pd.read_csv(tmp_path / f"{name}.csv")
        assert list(saved) == list(frame) and len(saved) == len(frame) > 0
    assert pd.read_csv(tmp_path / "cells.csv").score[0] == pytest.approx(ONE.cells.score[0])
    assert "anova" in "".join(
        ElementTree.parse(tmp_path / "figures/curves.svg").getroot().itertext()
    )
    assert (tmp_path / "figures/curves.pdf").read_bytes().startswith(b"%PDF")
    assert '"method">anova<' in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_stale_charts_are_removed_and_user_files_are_kept(tmp_path):
    results = (r for k in (2, 3) for r in make_records(["a"], 1, protocol=replace(PROTOCOL, k=k)))
    write_report_directory(Study("s", tuple(results)), tmp_path)
    assert (tmp_path / "figures/protocol-2-curves.pdf").exists()
    (tmp_path / "figures/curves-final.pdf").write_text("mine")
    write_report_directory(Study("s", (make_cell("d", "a", "error"),)), tmp_path)
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["curves-final.pdf"]


@pytest.mark.parametrize("datasets", [1, 13])
def test_every_figure_has_a_name_that_matches_the_cleanup_pattern(datasets):
    (figure_specs,) = build_charts(
        compare_methods(Study("s", make_records(["a", "boruta", "lasso", "b"], datasets)))
    ).values()
    assert len(figure_specs) > 4 and all(FILE_NAME.fullmatch(f"{c.name}.svg") for c in figure_specs)


def test_charts_are_redrawn_only_if_their_data_or_their_files_changed(tmp_path, drawn):
    write_report_directory(ONE, tmp_path)
    before = read_files(tmp_path)
    write_report_directory(replace(ONE), tmp_path)
    assert drawn == ["curves"]
    (tmp_path / "figures/curves.svg").write_text("<svg>damaged")
    write_report_directory(ONE, tmp_path)
    assert read_files(tmp_path) == before
    write_report_directory(OTHER, tmp_path)
    assert drawn == ["curves"] * 3


def test_the_method_to_test_against_reaches_the_report_and_has_a_colour(tmp_path, monkeypatch):
    results = tuple(make_cell("d", f"m{i}", 0.9 - i / 100) for i in range(8))
    monkeypatch.setattr(command, "read_study", lambda *_, **__: Study("s", results))
    monkeypatch.setattr(command, "repair_leaderboard", lambda *_: None)
    monkeypatch.setattr(catalog, "_iter_trade_off_charts", lambda _: ())
    for options, named in (([], False), (["--against", "m7"], True)):
        assert dispatch_command(["report", "--folder", str(tmp_path), *options]) == 0
        assert ("Against m7" in (tmp_path / "report.html").read_text(encoding="utf-8")) == named
        assert (">m7<" in (tmp_path / "figures/curves.svg").read_text(encoding="utf-8")) == named


def test_two_processes_leave_the_whole_directory_of_one_study(tmp_path):
    script = (
        "import pathlib, pickle, sys; "
        "from fsbench.harness.report.directory import write_report_directory; "
        "write_report_directory(pickle.load(sys.stdin.buffer), pathlib.Path(sys.argv[1]))"
    )
    command = [sys.executable, "-c", script, tmp_path / "shared"]
    writers = [subprocess.Popen(command, stdin=subprocess.PIPE) for _ in range(2)]
    for writer, study in zip(writers, (ONE, OTHER), strict=True):
        writer.stdin.write(pickle.dumps(Study(study.name, study.results)))
        writer.stdin.close()
    assert [writer.wait(120) for writer in writers] == [0, 0]
    for study in (ONE, OTHER):
        write_report_directory(study, tmp_path / study.name)
    assert read_files(tmp_path / "shared") in [
        read_files(tmp_path / name) for name in ("one", "other")
    ]
