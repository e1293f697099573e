"""A real `mlflow server` and a real PostgreSQL database."""

import json
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest
import sqlalchemy as sql
from records import AWKWARD, make_cell, make_records
from stores import (
    MLFLOW_2_22_REVISION,
    PASSWORD,
    assert_leaderboard_equals,
    create_outdated_store,
    make_client,
    search_runs,
    serve_mlflow,
    serve_postgres,
    start_python,
    track_results,
)

from fsbench.harness.errors import UsageError
from fsbench.harness.store_location import Location
from fsbench.harness.track import address, store, writer
from fsbench.harness.track.reader import read_study
from fsbench.harness.track.tracker import Tracker
from fsbench.harness.track.ui import serve_dashboards


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve_mlflow(tmp_path_factory.mktemp("server")) as service:
        yield service


@pytest.fixture(scope="module")
def database():
    with serve_postgres() as service:
        yield service


@pytest.fixture(params=["server", "database"])
def shared(request, capfd, caplog):
    """Each kind of store. Its URI has a password, which nothing may print or log."""
    service = request.getfixturevalue(request.param)
    service.start()
    caplog.set_level(logging.INFO)
    yield service
    logged = [record.getMessage() for record in caplog.get_records("call")]
    assert PASSWORD not in repr([capfd.readouterr(), logged])


def test_a_study_is_stored_once_and_read_from_another_directory(shared, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_PAGE_SIZE", 3)
    results = [
        *make_records(3, 2, failures=0.3),
        make_cell(AWKWARD[5], "nul\0", 0.5, features=AWKWARD),
    ]
    recorded = track_results(Location(tmp_path, shared.uri), results, "o'b")
    assert track_results(Location(tmp_path / "other", shared.uri), results, "o'b") == recorded
    assert read_study(Location(tmp_path / "third", shared.uri)).results == recorded
    assert len(search_runs(shared.uri, study="o'b")) == 7
    (summary,) = search_runs(shared.uri, "summary", "o'b")
    files = make_client(shared.uri).list_artifacts(summary.info.run_id)
    assert [file.path for file in files] == ["figures", "report.html"]
    assert not (tmp_path / "mlflow.db").exists()


def test_cells_missed_while_the_store_was_unreachable_are_uploaded_later(shared, tmp_path):
    location, (first, second) = Location(tmp_path, shared.uri), make_records(2, 1)
    with Tracker(location, "away") as tracker:
        first = tracker.record(first)
        shared.kill()
        assert first.run_id and not tracker.record(second).run_id
        tracker.finish([first, second], "fsbench run", tmp_path / "report")
    assert "127.0.0.1" in tracker.problem and "refused" in tracker.problem
    assert PASSWORD not in tracker.problem
    with pytest.raises(UsageError, match="Cannot read"):
        read_study(location)

    with Tracker(location, "away") as tracker:
        assert tracker.problem and not tracker.record(second).run_id
        shared.start()
        tracker.finish([first, second], "fsbench run", tmp_path / "report")
    assert tracker.problem == ""
    assert track_results(location, [first, second], "away")[0] == first
    assert len(search_runs(shared.uri, None, "away")) == 2 + 2 + 1


def test_a_frozen_store_is_given_up_on(shared, tmp_path, monkeypatch):
    location = Location(tmp_path, shared.uri)
    with Tracker(location, "frozen") as tracker, shared.suspend(), monkeypatch.context() as patch:
        patch.setattr(address, "REQUEST_TIMEOUT_S", 0.2)
        assert not any(tracker.record(result).run_id for result in make_records(2, 1))
        tracker.finish(make_records(2, 1), "fsbench run", tmp_path / "report")
    assert "no answer" in tracker.problem
    assert track_results(location, make_records(2, 1), "frozen") == read_study(location).results


def test_the_run_of_a_dead_command_on_another_machine_is_dropped(shared, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "GRACE_S", 0.1)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(writer, "format_readable_json", exit)
        track_results(Location(tmp_path / "there", shared.uri), make_records(1, 1), "dead")
    assert [run.info.status for run in search_runs(shared.uri, None, "dead")] == ["RUNNING"]
    track_results(Location(tmp_path / "here", shared.uri), make_records(1, 1), "dead")
    assert [run.info.status for run in search_runs(shared.uri, None, "dead")] == ["FINISHED"] * 3


def test_commands_in_separate_directories_leave_one_run_for_each_cell(shared, tmp_path):
    locations = [Location(tmp_path / name, shared.uri) for name in "ab"]
    with ThreadPoolExecutor(2) as threads:
        list(
            threads.map(
                lambda location: track_results(location, make_records(3, 2), "both"), locations
            )
        )
    assert [run.info.status for run in search_runs(shared.uri, study="both")] == ["FINISHED"] * 6
    results = read_study(locations[0], "both").results
    assert tuple(replace(result, run_id="") for result in results) == make_records(3, 2)


def test_different_commands_on_two_machines_leave_the_latest_ones_method_runs(shared, tmp_path):
    results = make_records(["anova", "mrmr", "lasso"], 1)
    locations = [Location(tmp_path / name, shared.uri) for name in "ab"]
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(track_results, locations, (results[:2], results[1:]), ["race"] * 2))
    study = read_study(locations[0], "race")
    assert_leaderboard_equals(shared.uri, study.summary, "race")
    current = search_runs(shared.uri, study="race", where="tags.`fsbench.current` = 'true'")
    assert {run.info.run_id for run in current} == {result.run_id for result in study.results}


def test_a_newer_study_on_a_shared_store_blocks_only_itself(shared, tmp_path):
    location = Location(tmp_path, shared.uri)
    track_results(location, make_records(1, 1), "older")
    client = make_client(shared.uri)
    newer = client.create_experiment("newer", tags={"fsbench.format": "99"})
    with pytest.raises(UsageError, match="format 99"):
        track_results(location, make_records(1, 1), "newer")
    assert client.get_experiment(newer).tags == {"fsbench.format": "99"}
    assert track_results(location, make_records(1, 1), "older")


def test_the_ui_of_a_server_is_its_own(server, tmp_path, capsys):
    server.start()
    track_results(Location(tmp_path, server.uri), make_records(1, 1), "links")
    assert serve_dashboards(Location(tmp_path, server.uri), None, 0) == 0
    assert f"\nhttp://{server.uri.partition('@')[2]}/#/experiments/" in capsys.readouterr().out


def test_an_mlflow_2_server_gets_views_and_links_in_its_own_format(server, tmp_path, monkeypatch):
    server.start()
    location = Location(tmp_path, server.uri)
    for version, route in ((None, "/runs?"), ("2.22.0", "?")):
        if version:
            response = SimpleNamespace(text=version)
            monkeypatch.setattr(store, "http_request", lambda *_, response=response: response)
        track_results(location, make_records(1, 1), "versions")
        experiment = make_client(server.uri).get_experiment_by_name("versions")
        with Tracker(location, "versions") as tracker:
            link = tracker.get_link("Leaderboard")
        assert f"/experiments/{experiment.experiment_id}{route}" in link and PASSWORD not in link
        view = json.loads(experiment.tags["mlflow.sharedViewState.leaderboard"])
        assert ("searchFilter" in view) == bool(version)


def test_databricks_uri_reaches_its_workspace(server, tmp_path, monkeypatch, capsys):
    server.start()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("DATABRICKS_HOST", f"http://{server.uri.partition('@')[2]}")
    monkeypatch.setenv("DATABRICKS_TOKEN", PASSWORD)
    monkeypatch.setenv("DATABRICKS_AUTH_TYPE", "pat")
    monkeypatch.setenv("FSBENCH_EXPERIMENT_PREFIX", "/Users/ada/")
    location = Location(tmp_path, "databricks")
    with Tracker(location, "cloud") as tracker:
        recorded = tuple(map(tracker.record, make_records(2, 1)))
        tracker.finish(recorded, "fsbench run", tmp_path / "report")
    study = read_study(location, "cloud")
    assert (study.name, study.results) == ("cloud", recorded)
    assert len(search_runs(server.uri, study="/Users/ada/cloud")) == 2
    assert serve_dashboards(location, "cloud", 0) == 0
    assert "'/Users/ada/cloud'" in capsys.readouterr().out


def test_outdated_postgresql_schema_is_refused_and_unchanged(database, tmp_path):
    database.start()
    uri = database.new_database("outdated")
    create_outdated_store(uri)
    for action in (read_study, lambda location: track_results(location, make_records(1, 1))):
        with pytest.raises(UsageError, match="mlflow db upgrade postgresql://127") as refusal:
            action(Location(tmp_path, uri))
        assert PASSWORD not in str(refusal.value)
    with sql.create_engine(uri, poolclass=sql.NullPool).connect() as connection:
        assert connection.scalar(sql.text("select * from alembic_version")) == MLFLOW_2_22_REVISION


def test_an_address_where_mlflow_is_not_served_is_refused(server, tmp_path):
    server.start()
    with pytest.raises(UsageError, match="404") as refusal:
        track_results(Location(tmp_path, f"{server.uri}/elsewhere"), make_records(1, 1))
    assert PASSWORD not in str(refusal.value)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [("ada:", "ada:x", "authentication failed"), ("studies", "typo", "does not exist")],
)
def test_a_wrong_password_or_database_is_refused(database, tmp_path, right, wrong, message):
    database.start()
    with pytest.raises(UsageError, match=message) as refusal:
        track_results(Location(tmp_path, database.uri.replace(right, wrong)), make_records(1, 1))
    assert PASSWORD not in str(refusal.value)


def test_a_database_whose_creation_was_killed_is_completed_by_two_commands_at_once(
    database, tmp_path
):
    database.start()
    location = Location(tmp_path, database.new_database("fresh"))
    code = """
import os, sys, pathlib, sqlalchemy
from stores import Location, track_results
@sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if "CREATE TABLE trace_info" in statement:
        os._exit(9)
track_results(Location(pathlib.Path(sys.argv[1]), sys.argv[2]), [])
"""
    with pytest.raises(UsageError, match="no MLflow store"):
        read_study(location)
    assert start_python(code, tmp_path, location.uri).wait() == 9
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(lambda _: track_results(location, make_records(1, 1)), range(2))
    assert first == second == read_study(location).results
