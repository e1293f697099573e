import pytest
from openml_mock import MockOpenML

from fsbench.datasets.remote import client, retry


@pytest.fixture(autouse=True)
def isolate_client(monkeypatch):
    """No long backoff, no open circuit breaker, and never the developer's own API key."""
    monkeypatch.setattr(retry, "BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr("openml.config.apikey", "")
    monkeypatch.delenv("OPENML_SKIP_PARQUET", raising=False)
    client._breakers.clear()


@pytest.fixture
def server():
    with MockOpenML() as mock:
        yield mock


@pytest.fixture
def remote(server, tmp_path):
    return {"server": server.url, "cache": str(tmp_path / "c"), "snapshots": str(tmp_path / "s")}
