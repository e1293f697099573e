"""SQL stores whose schema is not that of the installed MLflow."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from records import make_records
from stores import create_outdated_store, track_results

from fsbench.harness.cli.main import dispatch_command
from fsbench.harness.errors import UsageError
from fsbench.harness.store_location import Location
from fsbench.harness.track import schema
from fsbench.harness.track.reader import read_study


def execute_script(file, script):
    with closing(sqlite3.connect(file)) as database:
        database.executescript(script)


@pytest.fixture(scope="module")
def outdated_template(tmp_path_factory):
    file = tmp_path_factory.mktemp("outdated") / "mlflow.db"
    create_outdated_store(f"sqlite:///{file}")
    return file


@pytest.fixture
def outdated(outdated_template, tmp_path):
    (tmp_path / "old").mkdir()
    return shutil.copy(outdated_template, tmp_path / "old" / "mlflow.db")


@pytest.fixture
def own_results(output, outdated):
    """Fill `outdated` with the rows of a store that fsbench created, and return its results."""
    results = track_results(output, make_records(2, 1))
    with closing(sqlite3.connect(outdated)) as database, database:
        database.execute("attach ? as current", [str(output / "mlflow.db")])
        database.execute("delete from experiments")
        for table in ("experiments", "experiment_tags", "runs", "tags"):
            names = ",".join(row[1] for row in database.execute(f"pragma main.table_info({table})"))
            database.execute(f"insert into {table} select {names} from current.{table}")
    return results


@pytest.mark.parametrize("verb", ["report", "history", "ui", "baseline"])
def test_reading_leaves_another_programs_store_byte_identical(outdated, tmp_path, capsys, verb):
    before, file = outdated.read_bytes(), [str(tmp_path / "baseline.json")] * (verb == "baseline")
    assert dispatch_command([verb, *file, "--tracking-uri", f"sqlite:///{outdated}"]) == 2
    assert f"mlflow db upgrade sqlite:///{outdated}" in capsys.readouterr().err
    assert outdated.read_bytes() == before
    assert list(outdated.parent.iterdir()) == [outdated]


def test_writing_leaves_another_programs_store_byte_identical(outdated):
    before = outdated.read_bytes()
    with pytest.raises(UsageError, match="mlflow db upgrade"):
        track_results(outdated.parent, make_records(1, 1))
    assert outdated.read_bytes() == before


@pytest.mark.parametrize(
    "change",
    [
        "update experiments set artifact_location = '/mlruns/0' where experiment_id = 0",
        "delete from experiment_tags",
    ],
)
def test_a_study_in_a_store_does_not_make_it_fsbenchs(outdated, own_results, change):
    execute_script(outdated, change)
    before = outdated.read_bytes()
    with pytest.raises(UsageError, match="mlflow db upgrade"):
        read_study(Location(outdated.parent))
    assert outdated.read_bytes() == before


def test_a_database_of_another_application_gets_no_tables(tmp_path):
    file = tmp_path / "mlflow.db"
    execute_script(file, "create table experiments (name text)")
    before = file.read_bytes()
    with pytest.raises(UsageError, match="another program's tables"):
        track_results(tmp_path, make_records(1, 1))
    assert file.read_bytes() == before


def test_own_store_is_backed_up_and_upgraded_once(outdated, own_results, caplog):
    def dump_database(file):
        with closing(sqlite3.connect(file)) as database:
            return list(database.iterdump())

    before = dump_database(outdated)
    for _ in range(2):
        assert read_study(Location(outdated.parent)).results == own_results
    (backup,) = outdated.parent.glob("mlflow.db.backup*")
    assert dump_database(backup) == before != dump_database(outdated)
    assert str(backup) in caplog.text
    assert track_results(outdated.parent, make_records(3, 1))[-1].run_id


def test_interrupted_upgrade_leaves_the_store_unchanged(outdated, own_results, monkeypatch):
    def raise_during_upgrade(engine):
        execute_script(engine.url.database, "drop table tags")
        raise OSError("interrupted")

    before = outdated.read_bytes()
    monkeypatch.setattr(schema, "_upgrade_db", raise_during_upgrade)
    with pytest.raises(UsageError, match="interrupted"):
        read_study(Location(outdated.parent))
    assert outdated.read_bytes() == before
