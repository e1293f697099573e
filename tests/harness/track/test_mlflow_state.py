"""MLflow's plugins, and the state that it keeps for the life of a process."""

import shutil

import pytest
from mlflow.tracking._tracking_service.utils import _tracking_store_registry
from records import make_records
from stores import make_client, search_runs, start_python, track_results

from fsbench.harness.errors import UsageError
from fsbench.harness.store_location import Location
from fsbench.harness.track.reader import read_study
from fsbench.harness.track.tracker import Tracker


def register_plugin(monkeypatch, scheme, build_store):
    monkeypatch.setitem(_tracking_store_registry._registry, scheme, build_store)


def test_plugin_uri_is_passed_through(output, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store = make_client(output)._tracking_client.store
    register_plugin(monkeypatch, "my-plugin", lambda store_uri, artifact_uri: store)
    location = Location(tmp_path / "local", "my-plugin://workspace/path")
    assert track_results(location, make_records(2, 1)) == read_study(location).results
    assert len(search_runs(output)) == 2


def test_plugin_that_cannot_start_gives_its_reason(tmp_path, monkeypatch):
    def build_store(store_uri, artifact_uri):
        raise RuntimeError("not logged in")

    register_plugin(monkeypatch, "broken-plugin", build_store)
    with pytest.raises(UsageError, match="not logged in"):
        track_results(Location(tmp_path, "broken-plugin://workspace"), make_records(1, 1))


@pytest.mark.parametrize("uri", ["file:///mlruns", "file:./mlruns", "./mlruns", "mlruns"])
def test_file_store_is_refused_with_the_reason(uri, tmp_path):
    with pytest.raises(UsageError, match="file store, which MLflow has deprecated"):
        read_study(Location(tmp_path, uri))


def test_output_that_is_replaced_within_a_process_is_written(output, blank_store):
    track_results(output, make_records(2, 1))
    shutil.rmtree(output)
    shutil.copytree(blank_store, output)
    assert track_results(output, make_records(1, 1)) == read_study(Location(output)).results


def test_copy_of_an_output_does_not_upload_into_the_original(output, tmp_path):
    track_results(output, make_records(1, 1))
    copy = shutil.copytree(output, tmp_path / "copy")
    (copy / "report" / "notes.txt").write_text("only in the copy")
    track_results(copy, make_records(1, 1))
    assert not list(output.rglob("notes.txt"))
    assert list((copy / "artifacts").rglob("notes.txt"))


def test_users_active_model_gets_no_metrics(output):
    client = make_client(output)
    model = client.create_logged_model("0").model_id
    code = """
import os, pathlib, sys
os.environ["MLFLOW_ACTIVE_MODEL_ID"] = sys.argv[2]
from records import make_records
from stores import track_results
track_results(pathlib.Path(sys.argv[1]), make_records(1, 1))
"""
    assert start_python(code, output, model).wait() == 0
    assert not client.get_logged_model(model).metrics


def test_another_programs_deleted_experiment_stays_deleted(output):
    client = make_client(output)
    client.delete_experiment(experiment := client.create_experiment("theirs"))
    with pytest.raises(UsageError, match="study=NAME"), Tracker(Location(output), "theirs"):
        pass
    assert client.get_experiment(experiment).lifecycle_stage == "deleted"
