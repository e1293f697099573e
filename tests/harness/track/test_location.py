from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stores import start_python

from fsbench.harness.errors import UsageError
from fsbench.harness.store_location import Location, strip_credentials
from fsbench.harness.track.tracker import Tracker


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("postgresql://ada:secret@db:5432/runs", "postgresql://db:5432/runs"),
        ("https://token@host/", "https://host/"),
        ("https://ada@corp.org:se@cr/et@host/x", "https://host/x"),
        ("'tracking_uri=http://ada:two words@host' k=3", "'tracking_uri=http://host' k=3"),
        ("http://a:b@one,http://c:d@two", "http://one,http://two"),
        ("postgresql://db/x?password=secret&ssl=1", "postgresql://db/x?password=***&ssl=1"),
    ],
)
def test_credentials_are_removed(text, clean):
    assert strip_credentials(text) == clean


@pytest.mark.parametrize(
    "text",
    ["sqlite:////home/a@corp/mlflow.db", "http://host:5000 belongs to ada@corp.org", "x@y a:b"],
)
def test_text_without_credentials_stays_as_it_is(text):
    assert strip_credentials(text) == text


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(min_codepoint=33, max_codepoint=126)).filter(lambda s: "//" not in s))
def test_any_password_is_removed(password):
    assert (
        strip_credentials(f"to http://ada:{password}@host:1/x failed")
        == "to http://host:1/x failed"
    )


def test_a_given_uri_beats_the_environment_which_beats_the_output(monkeypatch):
    assert str(Location(Path("out"))) == str(Path("out/mlflow.db"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///a.db")
    assert str(Location(Path("out"))) == "sqlite:///a.db"
    assert str(Location(Path("out"), "sqlite:///b.db")) == "sqlite:///b.db"


@pytest.mark.parametrize(
    "uri",
    [
        "./mlruns",
        "file:///mlruns",
        "sqlite://",
        "sqlite:///:memory:",
        "http://",
        "htp://ada:secret@host",
        "ada:secret@host:5000",
        "http://ada:secret@host:port",
        "postgresql+nodriver://ada:secret@host/db",
    ],
)
def test_a_bad_uri_is_refused_without_its_password(uri, tmp_path):
    with pytest.raises(UsageError) as refusal, Tracker(Location(tmp_path / "out", uri), "s"):
        pass
    assert "secret" not in str(refusal.value) + repr(Location(tmp_path, uri))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("own", "expected"), [("", "true"), ("false", "false")])
def test_telemetry_is_off_before_mlflow_is_imported_unless_the_user_chose(own, expected):
    code = """
import os, sys
os.environ.pop("MLFLOW_DISABLE_TELEMETRY")
if sys.argv[1]:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = sys.argv[1]
import fsbench.harness.track
assert "mlflow" not in sys.modules
assert os.environ["MLFLOW_DISABLE_TELEMETRY"] == sys.argv[2]
"""
    assert start_python(code, own, expected).wait() == 0
