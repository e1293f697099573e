"""The loader against the `openml` client: the same requests, and the same reading of responses."""

import gzip
import hashlib
import json
import re

import numpy as np
import openml
import pytest
from openml_mock import ROWS, get_test_rows, make_flowers_arff, make_splits_arff

from fsbench.datasets import DataError, from_openml, from_openml_suite, from_openml_task
from fsbench.datasets.remote.client import Client
from fsbench.datasets.remote.splits import parse_splits


@pytest.fixture(autouse=True)
def configure_openml(server, tmp_path, monkeypatch):
    monkeypatch.setattr("openml.config.server", server.url)
    monkeypatch.setattr("openml.config._root_cache_directory", tmp_path / "c")


def assert_same_dataset(server, id, path):
    facts = Client(server.url, None, 20).download_dataset(id, path)
    expected = openml.datasets.get_dataset(id)
    flagged = [*filter(None, [expected.row_id_attribute]), *(expected.ignore_attribute or [])]
    assert facts == {
        "name": expected.name,
        "version": expected.version,
        "target": expected.default_target_attribute,
        "flagged": flagged,
    }


def assert_same_task(server, id, path):
    client = Client(server.url, None, 20)
    facts, expected = client.fetch_task(id), openml.tasks.get_task(id, download_data=False)
    assert (facts["dataset"], facts["target"]) == (expected.dataset_id, expected.target_name)
    client.download_splits(id, path)
    repeat_count, fold_count, _ = expected.get_split_dimensions()
    actual = parse_splits(path, facts["splits"])
    assert len(actual) == facts["splits"] == repeat_count * fold_count
    for index, split in enumerate(actual):
        repeat, fold = divmod(index, fold_count)
        np.testing.assert_equal(split, tuple(expected.get_train_test_split_indices(fold, repeat)))


def test_requests_are_those_of_the_client(server, remote, monkeypatch):
    monkeypatch.setattr("openml.config.apikey", "abc123")
    from_openml("flowers", **remote)
    from_openml_suite("garden", **remote)[0].load()
    actual = set(server.urls)
    server.urls.clear()
    openml.datasets.get_dataset("flowers", download_data=True)
    openml.tasks.get_task(openml.study.get_suite("garden").tasks[0]).download_split()
    assert actual == {url for url in server.urls if "features" not in url}


def test_descriptions_are_read_as_by_the_client(server, tmp_path):
    server.add_dataset(
        3, make_flowers_arff(), row_id_attribute="", default_target_attribute=" a &amp; é "
    )
    flags = "".join(f"<oml:ignore_attribute>{name}</oml:ignore_attribute>" for name in "xy")
    server.pages["data/3"] = server.pages["data/3"].replace("<oml:url>", f"{flags}<oml:url>")
    for id in (1, 2, 3):
        assert_same_dataset(server, id, tmp_path / "data.gz")
    assert_same_task(server, 11, tmp_path / "splits.gz")


def test_real_descriptions_are_read_as_by_the_client(server, data_dir, tmp_path):
    def localize(path):
        text = re.sub(
            r"<oml:(md5_checksum|parquet_url|minio_url)>.*?</oml:\1>", "", path.read_text()
        )
        text = re.sub(r"(?<=<oml:url>)[^<]*", f"{server.origin}/download/1", text)
        return re.sub(r"(?<=<oml:data_splits_url>)[^<]*", f"{server.origin}/splits", text)

    for directory in (data_dir / "openml/datasets").iterdir():
        server.pages[f"data/{directory.name}"] = localize(directory / "description.xml")
        assert_same_dataset(server, int(directory.name), tmp_path / "data.gz")
    server.pages["task/1882"] = localize(data_dir / "openml/tasks/1882/task.xml")
    server.pages["/splits"] = (data_dir / "openml/tasks/1882/datasplits.arff").read_text()
    assert_same_task(server, 1882, tmp_path / "splits.gz")


def test_the_file_that_the_client_cached_is_reused(server, remote):
    openml.datasets.get_dataset(1, download_data=True)
    server.requests.clear()
    from_openml(1, **remote | {"cache": None})
    assert server.requests == ["data/1"]


@pytest.mark.parametrize("task_type", [4, 7, 99])
def test_a_task_type_that_the_client_lacks_is_wrong_input(server, remote, task_type):
    server.add_task(13, 1, kind=task_type)
    with pytest.raises(DataError, match="classification or regression"):
        from_openml_task(13, **remote)


def test_a_task_snapshot_of_version_0_3_needs_no_server(server, remote, tmp_path):
    from_openml(1, **remote)
    (directory,) = (tmp_path / "s").iterdir()
    facts = {"dataset": 1, "target": "class", "task": "classification", "splits": 3}
    data = gzip.compress(make_splits_arff().encode())
    content = json.dumps(facts, sort_keys=True).encode() + hashlib.sha256(data).digest()
    record = {"facts": facts, "sha256": hashlib.sha256(content).hexdigest()}
    (directory / "task-11.gz").write_bytes(data)
    (directory / "task-11.json").write_text(json.dumps(record))
    server.requests.clear()
    assert list(from_openml_task(11, **remote).splits[1][1]) == get_test_rows(1)
    assert len(from_openml_task(11, official_splits=False, **remote).frame) == ROWS
    assert server.requests == []
