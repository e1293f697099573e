"""The API key goes to the configured server, and nowhere else."""

import gzip
import logging
import traceback

import pytest
from openml_mock import ROWS, MockOpenML, make_flowers_arff

from fsbench.datasets import DataError, Unavailable, from_openml, from_openml_suite

KEY = "5ec2e7" * 5


@pytest.fixture(autouse=True)
def set_api_key(isolate_client, monkeypatch, caplog):
    monkeypatch.setattr("openml.config.apikey", KEY)
    caplog.set_level(logging.DEBUG)


@pytest.fixture
def other_host():
    with MockOpenML() as mock:
        yield mock


def test_private_data_loads_and_no_snapshot_or_log_has_the_key(server, remote, tmp_path, caplog):
    server.private[""] = KEY
    assert len(from_openml_suite(7, **remote)[0].load().splits) == 3
    assert from_openml("flowers", **remote).id == "1"
    assert "api_key=***" in caplog.text
    assert KEY not in caplog.text
    for path in tmp_path.glob("s/*/*"):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert KEY not in f"{path} {content}"


@pytest.mark.parametrize("path", ["data/1", "download/1"])
@pytest.mark.parametrize("fault", [None, 107, 404, 500, "cut", "reset", "garble", "stall"])
def test_no_error_has_the_key(server, remote, caplog, path, fault):
    server.private[path] = "another key"  # The mock's rejection quotes the key that it was given.
    server.faults[path] = fault
    with pytest.raises((DataError, Unavailable)) as caught:
        from_openml(1, **remote, timeout=0.2 if fault == "stall" else 20)
    assert KEY not in "".join(traceback.format_exception(caught.value)) + caplog.text


@pytest.mark.parametrize(("key", "advice"), [("", "set the API key"), (KEY, "check the API key")])
def test_denied_access_names_the_setting(server, remote, monkeypatch, key, advice):
    monkeypatch.setattr("openml.config.apikey", key)
    server.private["data/1"] = "another key"
    with pytest.raises(DataError, match=f"{advice}: apikey in .*config"):
        from_openml(1, **remote)


def test_a_file_host_gets_no_key(server, other_host, remote):
    server.add_dataset(3, make_flowers_arff(), url=f"{other_host.origin}/download/2?api_key={KEY}")
    other_host.pages["/download/2"] = make_flowers_arff()
    from_openml(3, **remote)
    assert other_host.urls == ["/download/2"]


def test_a_redirect_keeps_the_key_only_on_the_server(server, other_host, remote):
    server.private[""] = KEY
    server.pages["/moved"] = server.pages["data/1"]
    server.faults["data/1"] = (302, {"Location": "/moved"})
    target = f"{other_host.origin}/download/1?api_key={KEY}&token=a%2Fb"
    other_host.pages["/download/1"] = make_flowers_arff()
    server.faults["download/1"] = (307, {"Location": target})
    from_openml(1, **remote)
    assert other_host.urls == ["/download/1?token=a%2Fb"]


def test_a_private_file_on_another_host_comes_through_the_server(server, other_host, remote):
    other_host.private[""] = server.private[""] = KEY
    server.add_dataset(3, make_flowers_arff(), url=f"{other_host.origin}/download/1", file_id=77)
    with pytest.raises(DataError, match=r"gets no API key since it is not openml\.server"):
        from_openml(3, **remote)
    server.pages["/data/download/77"] = make_flowers_arff()
    assert len(from_openml(3, **remote).frame) == ROWS
    assert KEY not in str(other_host.urls)
