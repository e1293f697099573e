"""Faults of a local store, each really caused."""

import os
import pickle
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from records import make_records
from stores import make_client, search_runs, start_python, track_results

from fsbench.harness.errors import UsageError
from fsbench.harness.measure.study import Study
from fsbench.harness.store_location import Location
from fsbench.harness.track.reader import read_study
from fsbench.harness.track.tracker import Tracker

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs POSIX processes")

# Each command is a fork of one process, which pays for importing MLflow only once.
FORKS = """
import itertools, os, pickle, resource, shutil, signal, sys
from pathlib import Path
import sqlalchemy, mlflow.store.tracking.sqlalchemy_workspace_store
from records import make_records
from stores import track_results
sqlalchemy.orm.configure_mappers()

def fork(action):
    if pid := os.fork():
        return pid
    try:
        action()
    except BaseException as error:
        print(repr(error), flush=True)
        os._exit(1)
    os._exit(0)

def wait(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

def killed(output, event, at):
    count = itertools.count(1)
    def kill(*_):
        if next(count) == at:
            os.kill(os.getpid(), signal.SIGKILL)
    sqlalchemy.event.listen(sqlalchemy.Engine, event, kill)
    track_results(output, make_records(2, 1))

for line in sys.stdin:
    print("done", eval(line), flush=True)
"""


@pytest.fixture(scope="module")
def forks():
    """Evaluate an expression in that process. Returns its value and what the commands printed."""
    pipe = subprocess.PIPE
    with start_python(
        FORKS, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
    ) as process:

        def evaluate_expression(expression):
            print(expression, file=process.stdin, flush=True)
            printed = ""
            for line in process.stdout:
                if line.startswith("done "):
                    return line.removeprefix("done ").strip(), printed
                printed += line
            pytest.fail(printed)

        yield evaluate_expression


def assert_whole(output, results, study="s"):
    """One run for each cell, each method and the summary; none RUNNING even when deleted."""
    runs, methods = search_runs(output, None, study), list(Study(study, results).summary.method)
    assert [run.info.status for run in runs] == ["FINISHED"] * (len(results) + len(methods) + 1)
    assert [run.data.params["method"] for run in search_runs(output, "method", study)] == methods
    assert all(run.inputs.dataset_inputs for run in search_runs(output, study=study))
    with_files = [run for run in runs if run.data.tags["fsbench.role"] != "method"]
    assert all(make_client(output).list_artifacts(run.info.run_id) for run in with_files)
    assert not make_client(output).search_runs(
        [runs[0].info.experiment_id], "status = 'RUNNING'", 3
    )
    assert read_study(Location(output), study).results == results


def test_a_kill_at_any_commit_is_made_good_by_the_next_command(forks, blank_store, tmp_path):
    states = set()
    for at in range(1, 1000, 5):
        output = shutil.copytree(blank_store, tmp_path / str(at))
        code, _ = forks(f"wait(fork(lambda: killed(Path('{output}'), 'commit', {at})))")
        if code == "0":
            break
        assert code == "-9"
        with closing(sqlite3.connect(output / "mlflow.db")) as database:
            states.add(tuple(s for (s,) in database.execute("select status from runs")))
        assert_whole(output, track_results(output, make_records(2, 1)))
    assert {("RUNNING",), ("FINISHED", "RUNNING"), ("FINISHED", "FINISHED", "RUNNING")} <= states


def test_kills_during_creation_leave_no_trace(forks, tmp_path):
    for at in (20, 400):
        command = f"killed(Path('{tmp_path}'), 'after_cursor_execute', {at})"
        assert forks(f"wait(fork(lambda: {command}))")[0] == "-9"
        assert list(tmp_path.glob(".mlflow.db.new-*"))
    assert_whole(tmp_path, track_results(tmp_path, make_records(2, 1)))
    assert not list(tmp_path.glob(".mlflow.db.new-*"))


def test_commands_may_create_one_store_and_fill_one_study_together(forks, tmp_path):
    command = f"Path('{tmp_path}', str(i)).write_bytes(pickle.dumps("
    command += f"track_results(Path('{tmp_path}'), make_records(4, 2), study)))"
    started = f"[fork(lambda: {command}) for i, study in enumerate('ssst')]"
    assert forks(f"list(map(wait, {started}))") == ("[0, 0, 0, 0]", "")
    results = [pickle.loads((tmp_path / str(i)).read_bytes()) for i in range(4)]
    assert results[0] == results[1] == results[2]
    assert_whole(tmp_path, results[0])
    assert_whole(tmp_path, results[3], "t")


@pytest.mark.parametrize("fresh", [False, True])
def test_a_full_disk_is_named_and_harms_nothing(forks, output, fresh):
    earlier = track_results(output, make_records(4, 1))
    room = (output / "mlflow.db").stat().st_size
    if fresh:
        output, room = output / "new", 50_000
    # The system refuses to let any file of that process grow further.
    limit = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    code, printed = forks(
        f"wait(fork(lambda: ({limit}, track_results(Path('{output}'), make_records(4, 2)))))"
    )
    assert code == "1"
    assert printed.startswith("OSError(28, 'Cannot write to") and "disk is full" in printed
    assert fresh or read_study(Location(output)).results == earlier
    assert len(track_results(output, make_records(4, 2))) == len(search_runs(output)) == 8


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_output_uses_its_own_artifacts(output, tmp_path, relocate):
    cells = make_records(2, 1)
    first = track_results(output, cells[:1])
    moved = Path(relocate(output, tmp_path / "größe (2)"))
    left = sorted(output.rglob("*"))
    assert read_study(Location(moved)).results == first
    track_results(moved, cells)
    assert sorted(output.rglob("*")) == left
    shutil.rmtree(output, ignore_errors=True)
    listed = [
        make_client(moved).list_artifacts(run.info.run_id) for run in search_runs(moved, None)
    ]
    assert [files[-1].path for files in listed if files] == ["cell.json", "report.html"] * 2


def test_a_directory_may_have_the_characters_of_a_uri_in_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = Path("a?b#c 50%25 o'b@x")
    results = track_results(output, make_records(1, 1))
    assert read_study(Location(output)).results == results
    assert list(Path().iterdir()) == [output]
    assert len(list(output.rglob("cell.json"))) == 1


def test_a_deleted_run_is_missed_aloud_and_recorded_again(output, caplog):
    deleted, kept = track_results(output, make_records(2, 1))
    make_client(output).delete_run(deleted.run_id)
    assert read_study(Location(output)).results == (kept,)
    assert "1 of the cells" in caplog.text
    again = track_results(output, make_records(2, 1))
    assert again[0].run_id != deleted.run_id
    assert_whole(output, again)


def test_a_run_deleted_in_mid_study_is_recorded_again_at_the_end(output):
    with Tracker(Location(output), "s") as tracker:
        result = tracker.record(make_records(1, 1)[0])
        make_client(output).delete_run(result.run_id)
        tracker.finish([result], "fsbench run", output / "report")
    assert [found.key for found in read_study(Location(output)).results] == [result.key]


def test_a_deleted_experiment_is_restored_in_mid_study_or_by_the_next_command(output):
    first, second = make_records(2, 1)
    client = make_client(output)
    experiment = client.get_experiment_by_name("s").experiment_id
    with Tracker(Location(output), "s") as tracker:
        assert tracker.record(first).run_id
        client.delete_experiment(experiment)
        assert tracker.record(second).run_id
    client.delete_experiment(experiment)
    with pytest.raises(UsageError, match="no study"):
        read_study(Location(output))
    assert_whole(output, track_results(output, [first, second]))


def test_other_peoples_runs_in_the_experiment_are_left_alone(output):
    client = make_client(output)
    other_run = client.create_run(client.get_experiment_by_name("s").experiment_id).info
    assert track_results(output, make_records(1, 1)) == read_study(Location(output)).results
    after = client.get_run(other_run.run_id).info
    assert (after.status, after.lifecycle_stage) == ("RUNNING", "active")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("update experiment_tags set value = '99' where key = 'fsbench.format'", "newer"),
        ("update alembic_version set version_num = 'ffffffffffff'", "schema"),
    ],
)
def test_a_newer_store_is_refused_and_unchanged(output, tmp_path, change, message):
    track_results(output, make_records(1, 1))
    newer = shutil.copytree(output, tmp_path / "newer")
    with closing(sqlite3.connect(newer / "mlflow.db")) as database, database:
        database.execute(change)
    before = (newer / "mlflow.db").read_bytes()
    for study in ("s", "another"):
        with pytest.raises(UsageError, match=message):
            track_results(newer, make_records(2, 1), study)
    with pytest.raises(UsageError, match=message):
        read_study(Location(newer))
    assert (newer / "mlflow.db").read_bytes() == before


def test_a_file_that_is_no_database_is_refused_and_unchanged(tmp_path):
    (tmp_path / "mlflow.db").write_text("my notes\n" * 100)
    with pytest.raises(UsageError, match="not a database"):
        track_results(tmp_path, make_records(1, 1))
    assert (tmp_path / "mlflow.db").read_text() == "my notes\n" * 100


def test_results_are_kept_when_artifacts_cannot_be(output):
    (output / "artifacts").write_text("in the way")
    with Tracker(Location(output), "s") as tracker:
        results = tuple(map(tracker.record, make_records(2, 1)))
        tracker.finish(results, "fsbench run", output / "report")
    assert "artifacts" in tracker.problem
    assert read_study(Location(output)).results == results
