"""Export from one real store, and import into another."""

import shutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from records import PROTOCOL, make_cell, make_records
from stores import restore_runs, track_results

from fsbench.harness import Study, UsageError, export_study, import_study, load_study
from fsbench.harness.cli.main import dispatch_command
from fsbench.harness.exchange import importing
from fsbench.harness.exchange.export_file import mark_origin
from fsbench.harness.report.formats import render_study
from fsbench.harness.store_location import Location
from fsbench.harness.track.tracker import Tracker

HARNESS_TESTS = Path(__file__).parent.parent
SMALL = Study("small", (make_cell("data", "anova", 0.8), make_cell("data", "mrmr", "error")), "x")


@pytest.fixture
def no_report(monkeypatch):
    """Drawing figures is most of the time of a small import."""
    monkeypatch.setattr(importing, "write_report_directory", lambda *_, **__: None)


def run_command(capsys, *arguments, status=0):
    actual, captured = dispatch_command(list(map(str, arguments))), capsys.readouterr()
    assert actual == status, captured.err
    return captured.err if status else captured.out


def dump_directory(output):
    with closing(sqlite3.connect(output / "mlflow.db")) as connection:
        rows = list(connection.iterdump())
    files = (path for path in output.rglob("*") if path.is_file() and path.name[0] != ".")
    return rows, {path: path.read_bytes() for path in files if path.name != "mlflow.db"}


def render_reports(output, *formats):
    """The reports without the run ids, which each store assigns."""
    study = load_study(output)
    study = replace(study, results=tuple(replace(r, run_id="") for r in study.results))
    return [render_study(study, format) for format in formats]


def transfer_study(capsys, source, target):
    """Export and import by the commands, and check that further imports change neither store."""
    file = source.with_suffix(".jsonl.xz")
    run_command(capsys, "export", file, "--output", source)
    run_command(capsys, "import", file, "--output", target)
    assert render_reports(target, "json", "latex") == render_reports(source, "json", "latex")
    for output in (target, source):
        before = dump_directory(output)
        run_command(capsys, "import", file, "--output", output)
        assert dump_directory(output) == before


def test_two_protocols_with_a_failure_give_an_identical_report(output, tmp_path, capsys):
    results = make_records(["anova", "mrmr"], 1)
    failed = replace(make_cell("data", "anova", "timeout"), protocol=replace(PROTOCOL, k=2))
    track_results(output, [*results, failed], command="fsbench run k=sqrt,2")
    transfer_study(capsys, output, tmp_path / "target")
    assert [(tmp_path / "target/s/report.html").read_text()] == render_reports(output, "html")


def test_study_of_release_0_3_0_gives_an_identical_report(output, blank_store, capsys, no_report):
    restore_runs(HARNESS_TESTS / "release_0_3_0" / "runs.json", output)
    transfer_study(capsys, output, shutil.copytree(blank_store, output.with_name("target")))


def test_import_keeps_another_study_of_the_same_name(output, tmp_path, capsys, no_report):
    file = tmp_path / "study.xz"
    existing = track_results(output, [make_cell("data", "anova", 0.6)], "small")
    export_study(SMALL, file)
    before = dump_directory(output)
    assert "--study NAME" in run_command(capsys, "import", file, "--output", output, status=2)
    assert dump_directory(output) == before
    imported = import_study(file, output, "other")
    assert load_study(output, "other") == imported
    assert load_study(output, "small").results == existing
    later = track_results(output, existing, "other")
    assert import_study(file, output, "other") == imported
    assert load_study(output, "other").results == later


def test_interrupted_import_resumes(output, tmp_path, no_report):
    export_study(SMALL, tmp_path / "study.xz")
    with Tracker(Location(output), "small") as tracker:
        first = tracker.record(mark_origin(SMALL.results[0], is_imported=True))
    imported = import_study(tmp_path / "study.xz", output)
    assert imported.results[0] == first
    assert load_study(output) == imported


@pytest.mark.parametrize("name", ["../escape", "{}/escape", "..", "", "cache", "a\0b"])
def test_invalid_study_name_creates_nothing(tmp_path, name):
    export_study(replace(SMALL, name=name.format(tmp_path)), tmp_path / "study.xz")
    with pytest.raises(UsageError, match="cannot name a directory"):
        import_study(tmp_path / "study.xz", tmp_path / "output")
    assert [path.name for path in tmp_path.iterdir()] == ["study.xz"]


def test_damaged_file_creates_no_store(tmp_path, capsys):
    file, cell = tmp_path / "study.xz", SMALL.results[0]
    folds = tuple(replace(fold, scores={"linear": {}}) for fold in cell.folds)
    export_study(replace(SMALL, results=(replace(cell, folds=folds),)), file)
    for content in (file.read_bytes(), file.read_bytes()[:-20]):
        file.write_bytes(content)
        error = run_command(capsys, "import", file, "--output", tmp_path / "output", status=2)
        assert "is damaged" in error
    assert list(tmp_path.iterdir()) == [file]


def test_no_stored_target_is_imported(output, tmp_path, capsys, monkeypatch, no_report):
    (tmp_path / "canary_module.py").write_text("def build(**_): pass")
    monkeypatch.syspath_prepend(tmp_path)
    config = {"_target_": "canary_module.build"}
    protocol = replace(PROTOCOL, evaluators={"linear": config})
    results = tuple(
        replace(cell, method=replace(cell.method, config=config), protocol=protocol)
        for cell in SMALL.results
    )
    command = "fsbench run method=anova dataset=wine method._target_=canary_module.build"
    export_study(Study("s", results, command), tmp_path / "study.xz")
    store = ["--output", output]
    run_command(capsys, "import", tmp_path / "study.xz", *store)
    run_command(capsys, "report", "--all", "--format", "json", *store)
    assert "was imported" in run_command(capsys, "baseline", tmp_path / "b.json", *store, status=2)
    assert "canary_module" not in sys.modules
