"""A real MLflow server with basic auth, on which every user may read."""

from dataclasses import replace

import pytest
from records import make_cell, make_records
from stores import (
    ADMIN_PASSWORD,
    assert_leaderboard_equals,
    make_client,
    read_views,
    search_runs,
    serve_mlflow,
    track_results,
)

from fsbench.harness.cli.main import dispatch_command
from fsbench.harness.errors import UsageError
from fsbench.harness.measure.study import Study
from fsbench.harness.store_location import Location
from fsbench.harness.track import writer
from fsbench.harness.track.reader import read_study
from fsbench.harness.track.tracker import Tracker

pytest.importorskip("flask_wtf", reason="MLflow's basic auth needs flask-wtf")


@pytest.fixture(scope="module")
def uris(tmp_path_factory):
    """The tracking URI of each user. `editor` has EDIT on the studies `shared` and `deleted`."""
    from mlflow.server.auth.client import AuthServiceClient

    with serve_mlflow(tmp_path_factory.mktemp("auth"), auth=True) as server:
        host = server.uri.partition("@")[2]
        uris = {
            name: f"http://{name}:{ADMIN_PASSWORD}@{host}" for name in ("admin", "editor", "reader")
        }
        auth = AuthServiceClient(uris["admin"])
        for name in ("editor", "reader"):
            auth.create_user(name, ADMIN_PASSWORD)
        for study in ("shared", "deleted", "published", "changed", "old"):
            created = make_client(uris["admin"]).create_experiment(
                study, tags={"fsbench.format": "1"}
            )
            auth.grant_user_permission("editor", "experiment", created, "EDIT")
        yield uris


def test_editor_resumes_after_a_kill_without_deleting_runs(uris, tmp_path, monkeypatch):
    location = Location(tmp_path, uris["editor"])
    monkeypatch.setattr(writer, "GRACE_S", 0.1)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(writer, "format_readable_json", exit)
        track_results(location, make_records(1, 1), "shared")
    recorded = track_results(location, make_records(1, 1), "shared")
    assert read_study(location, "shared").results == recorded
    runs = search_runs(uris["editor"], study="shared")
    states = [(run.info.status, run.data.tags["fsbench.current"]) for run in runs]
    assert states == [("KILLED", "false"), ("FINISHED", "true")]
    track_results(replace(location, uri=uris["admin"]), make_records(1, 1), "shared")
    assert len(search_runs(uris["editor"], study="shared")) == 1


def test_reader_gets_reports_and_learns_which_permission_is_missing(uris, tmp_path):
    recorded = track_results(Location(tmp_path, uris["editor"]), make_records(1, 1), "published")
    location = Location(tmp_path, uris["reader"])
    assert read_study(location, "published").results == recorded
    with Tracker(location, "published") as tracker:
        assert "EDIT" in tracker.problem
        tracker.finish(make_records(2, 1), "fsbench run", tmp_path / "report")
    assert "EDIT" in tracker.problem and "study=NAME" in tracker.problem
    assert "again" not in tracker.problem and ADMIN_PASSWORD not in tracker.problem
    assert track_results(location, make_records(1, 1), "own")[0].run_id


def test_editor_replaces_method_runs_without_deleting_them(uris, tmp_path):
    location, results = (
        Location(tmp_path, uris["editor"]),
        [make_cell("data0", "mrmr", 0.9), make_cell("data1", "anova", 0.8)],
    )
    for methods, datasets in ((None, None), (["mrmr"], ["data0"])):
        study = Study("changed", results).only(methods, datasets)
        track_results(location, study.results, "changed")
        assert_leaderboard_equals(uris["editor"], study.summary, "changed")
        views = read_views(uris["editor"], "changed")
        assert ("Dataset data1" in views) == (datasets is None)
    assert len(search_runs(uris["editor"], "inactive_method", "changed")) == 2


def test_only_an_editors_report_adds_missing_method_runs(uris, tmp_path, caplog):
    results = track_results(Location(tmp_path, uris["editor"]), make_records(["mrmr"], 1), "old")
    make_client(uris["admin"]).delete_run(
        search_runs(uris["admin"], "method", "old")[0].info.run_id
    )
    report = ["report", "--study", "old", "--output", str(tmp_path), "--tracking-uri"]
    assert dispatch_command([*report, uris["reader"]]) == 0
    assert "out of date" in caplog.text and ADMIN_PASSWORD not in caplog.text
    assert not search_runs(uris["admin"], "method", "old")
    assert dispatch_command([*report, uris["editor"]]) == 0
    assert_leaderboard_equals(uris["reader"], Study("old", results).summary, "old")


def test_editor_learns_that_restoring_needs_manage(uris, tmp_path):
    client = make_client(uris["admin"])
    client.delete_experiment(client.get_experiment_by_name("deleted").experiment_id)
    with pytest.raises(UsageError, match=r"MANAGE.*study=NAME"):
        track_results(Location(tmp_path, uris["editor"]), make_records(1, 1), "deleted")


def test_wrong_password_names_the_variables(uris, tmp_path):
    with pytest.raises(UsageError, match="MLFLOW_TRACKING_PASSWORD"):
        read_study(Location(tmp_path, uris["reader"].replace("@", "x@")))
