"""Retries, fallbacks and the circuit breaker, against a server that injects faults."""

import io
import random
import time
from email.utils import formatdate

import pandas as pd
import pytest
from openml_mock import ROWS, MockOpenML, make_flowers_arff

from fsbench.datasets import Unavailable, from_openml, from_openml_suite, from_openml_task
from fsbench.datasets.remote import retry

PATHS = ["study/7", "task/12", "splits", "data/2", "download/2", "data/list"]
OVERLOADS = [107, 429, 500, 502, 503, 504]
FAULTS = [*OVERLOADS, "cut", "truncate", "reset", "garble"]


class FakeClock:
    def __init__(self):
        self.now, self.delays = 0.0, []

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self.delays.append(seconds)


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(retry, "BACKOFF_SECONDS", 0.25)
    monkeypatch.setattr(retry, "time", fake := FakeClock())
    return fake


def download_snapshots(remote, directory):
    remote = remote | {"snapshots": directory}
    from_openml_suite(7, **remote)[1].load()
    from_openml("flowers", version=2, **remote)
    return {path.name: path.read_bytes() for path in directory.glob("*/*")}


def add_parquet(server, origin):
    """Publish dataset 3 in both formats, with Parquet at `origin`."""
    lines = make_flowers_arff().partition("@data\n")[2]
    names = ["serial", "note", "length", "colour", "class"]
    frame = pd.read_csv(io.StringIO(lines), names=names, dtype=dict.fromkeys(names[3:], "category"))
    origin.pages["/three.pq"] = frame.to_parquet()
    server.add_dataset(3, make_flowers_arff(), parquet_url=f"{origin.origin}/three.pq")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_transient_fault_on_every_path_gives_identical_snapshots(server, remote, tmp_path, fault):
    expected = download_snapshots(remote, tmp_path / "healthy")
    server.faults = {path: [fault] * (5 if fault in OVERLOADS else 2) for path in PATHS}
    assert download_snapshots(remote, tmp_path / "faulty") == expected
    assert not any(server.faults.values())
    assert {"dataset-2.gz", "splits-of-task-12.gz", "suite-7.json"} <= expected.keys()


@pytest.mark.parametrize("seed", range(5))
def test_mixed_faults_and_gzip_encoding_give_identical_snapshots(server, remote, tmp_path, seed):
    expected, generator = download_snapshots(remote, tmp_path / "healthy"), random.Random(seed)
    server.compresses = True
    server.faults = {
        path: generator.choices(FAULTS, k=2) + generator.choices(OVERLOADS, k=3) for path in PATHS
    }
    assert download_snapshots(remote, tmp_path / "faulty") == expected
    assert not any(server.faults.values())


@pytest.mark.parametrize(("fault", "reason"), [(107, "error 107"), (429, "HTTP 429")])
def test_backoff_is_exponential_and_bounded(server, remote, clock, fault, reason):
    server.faults["data/1"] = fault
    with pytest.raises(Unavailable, match=reason):
        from_openml(1, **remote)
    assert clock.delays == [0.25, 0.5, 1, 2, 4]


@pytest.mark.parametrize("status", [400, 403, 404])
def test_a_client_error_is_not_retried(server, remote, status):
    server.faults["data/1"] = status
    with pytest.raises(Unavailable, match=f"HTTP {status}"):
        from_openml(1, **remote)
    assert server.requests == ["data/1"]


@pytest.mark.parametrize("path", ["data/1", "download/1"])
def test_retry_after_sets_the_delay(server, remote, clock, path):
    values = [7, "soon", formatdate(time.time() + 60, usegmt=True)]
    server.faults[path] = [(429, {"Retry-After": value}) for value in values]
    assert from_openml(1, **remote).id == "1"
    assert clock.delays == [7, 0.5, pytest.approx(55, abs=5)]


def test_a_long_retry_after_fails_at_once(server, remote, clock):
    server.faults["data/1"] = (503, {"Retry-After": 3600})
    with pytest.raises(Unavailable, match="asked to wait 3600 s"):
        from_openml(1, **remote)
    assert (clock.delays, server.requests) == ([], ["data/1"])


@pytest.mark.parametrize("path", ["data/2", "download/2"])
def test_the_breaker_shortens_the_timeout_until_its_cooldown_ends(server, remote, clock, path):
    server.faults[path] = "stall"
    # Failures while it is open must not extend the cooldown, which is 0.3 s.
    for pause, timeout in [(0, 0.3)] * 3 + [(0, 0.03), (0.2, 0.03), (0.2, 0.3), (0, 0.03)]:
        clock.sleep(pause)
        with pytest.raises(Unavailable, match=f"stalled for {timeout} s"):
            from_openml(2, **remote, timeout=0.3)
    assert from_openml(1, **remote).id == "1"
    with pytest.raises(Unavailable, match=r"stalled for 0\.3 s"):
        from_openml(2, **remote, timeout=0.3)


def test_a_server_that_is_down_costs_later_members_one_retry(server, remote, clock):
    server.add_suite(8, [21, 22, 23, 24, 25])
    server.faults["task"] = 502
    for member in from_openml_suite(8, **remote):
        with pytest.raises(Unavailable, match="HTTP 502"):
            member.load()
    assert [server.requests.count(f"task/{task}") for task in range(21, 26)] == [6, 6, 6, 2, 2]


@pytest.mark.parametrize("broken_path", ["three.pq", "download/3"])
@pytest.mark.parametrize("fault", [403, 404, 500, "cut", "garble", "reset", "stall"])
def test_either_format_serves_when_the_other_fails(server, remote, tmp_path, broken_path, fault):
    with MockOpenML() as storage:
        add_parquet(server, storage)
        expected = from_openml(3, **remote | {"snapshots": tmp_path / "healthy"})
        server.faults[broken_path] = storage.faults[broken_path] = fault
        actual = from_openml(3, **remote, timeout=0.5 if fault == "stall" else 20)
    assert (actual.checksum, len(actual.frame)) == (expected.checksum, ROWS)


def test_skip_parquet_is_honoured(server, remote, monkeypatch):
    add_parquet(server, server)
    server.faults["download/3"] = 404
    monkeypatch.setenv("OPENML_SKIP_PARQUET", "True")
    with pytest.raises(Unavailable, match="HTTP 404"):
        from_openml(3, **remote)


@pytest.mark.parametrize("path", ["/splits", "/download/1"])
def test_a_missing_file_is_not_reported_as_an_unknown_id(server, remote, path):
    del server.pages[path]
    with pytest.raises(Unavailable, match="Could not download"):
        from_openml_task(11, **remote)
