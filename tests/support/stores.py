"""Real MLflow servers and PostgreSQL databases on loopback, and ways to look into a store."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

from fsbench.harness.store_location import Location
from fsbench.harness.track.tracker import Tracker

PASSWORD = "hunter2-Zq9"
MLFLOW_2_22_REVISION = "0584bdc529eb"
ADMIN_PASSWORD = f"admin-{PASSWORD}"


def track_results(location, results, study="s", command="fsbench run"):
    """Do what a command does, and return the results with their run ids."""
    location = location if isinstance(location, Location) else Location(location)
    directory = location.output / "report"
    (directory / "figures").mkdir(parents=True, exist_ok=True)
    (directory / "report.html").write_text("<p>the report</p>")
    (directory / "figures" / "ranks.svg").write_text("<svg/>")
    with Tracker(location, study) as tracker:
        recorded = tuple(tracker.record(result) for result in results)
        tracker.finish(recorded, command, directory)
    assert tracker.problem == ""
    return recorded


def make_client(store):
    """A plain MLflow client for an output directory or a URI."""
    from mlflow import MlflowClient

    return MlflowClient(store if isinstance(store, str) else f"sqlite:///{store}/mlflow.db")


def restore_runs(file, output, study="kept"):
    """Put a fixture's tags in a new store, since the database's schema is MLflow's to change."""
    stored, client = json.loads(file.read_text()), make_client(output)
    experiment = client.create_experiment(study, (output / "artifacts").as_uri(), stored["tags"])
    for run in stored["runs"]:
        created = client.create_run(experiment, run["start_time"], run["tags"], run["name"])
        client.set_terminated(created.info.run_id, run["status"])
    return output


def create_outdated_store(uri, default_location="mlflow-artifacts:/0"):
    """A store with the schema of MLflow 2.22, from the installed MLflow's own migrations."""
    import sqlalchemy as sql
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config
    from mlflow.store.tracking.dbmodels.initial_models import Base

    engine, config = sql.create_engine(uri, poolclass=sql.NullPool), _get_alembic_config(uri)
    Base.metadata.create_all(engine)
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, MLFLOW_2_22_REVISION)
        insert = "insert into experiments values (0, 'Default', :location, 'active', 0, 0)"
        connection.execute(sql.text(insert), {"location": default_location})


def search_runs(store, role="cell", study="s", where=""):
    client = make_client(store)
    experiment = client.get_experiment_by_name(study).experiment_id
    runs = client.search_runs([experiment], where, order_by=["start_time ASC"])
    return [run for run in runs if role in (None, run.data.tags.get("fsbench.role"))]


def assert_leaderboard_equals(store, summary, study="s"):
    """There is one method run for each row of `summary`, with its position and every value."""
    runs = sorted(search_runs(store, "method", study), key=lambda r: r.data.metrics["position"])
    assert [run.data.metrics["position"] for run in runs] == list(range(1, len(summary) + 1))
    logged = pd.DataFrame([run.data.params | run.data.metrics for run in runs])
    for name, expected in summary.items():
        actual = logged.reindex(columns=[name])[name]
        assert list(actual.isna()) == list(expected.isna()), name
        assert list(actual.dropna()) == pytest.approx(list(expected.dropna())), name


def read_views(store, study="s"):
    """The state of each saved view, by title."""
    tags = make_client(store).get_experiment_by_name(study).tags
    views = [json.loads(tags[key]) for key in tags if key.startswith("mlflow.sharedViewState.")]
    return {view["name"]: json.loads(view["state"]) for view in views}


def start_python(code, *args, **options):
    """Start a script that can import these helpers."""
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    return subprocess.Popen([sys.executable, "-c", code, *map(str, args)], env=env, **options)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Service:
    """A server in processes of its own, which can be killed, frozen and started again."""

    def __init__(self, command, is_ready, **options):
        self.command, self.ready, self.options = list(map(str, command)), is_ready, options
        self.process = None

    def start(self):
        if self.process:
            return
        self.process = subprocess.Popen(
            self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **self.options
        )
        deadline = time.monotonic() + 180
        while not self.ready():
            assert self.process.poll() is None and time.monotonic() < deadline, self.command
            time.sleep(0.1)

    def kill(self):
        if self.process:
            self._send_signal(signal.SIGSTOP)  # So that none starts another meanwhile.
            self._send_signal(signal.SIGKILL)
            self.process.wait()
            self.process = None

    @contextmanager
    def suspend(self):
        self._send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._send_signal(signal.SIGCONT)

    def _send_signal(self, number):
        parent = psutil.Process(self.process.pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)


@contextmanager
def serve_mlflow(directory, auth=False):
    """With `auth`, the user `admin` has the password ADMIN_PASSWORD."""
    port = find_free_port()

    def is_ready():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [sys.executable, "-m", "mlflow", "server", "--workers", 1, "--host", "127.0.0.1"]
    command += ["--port", port, "--backend-store-uri", f"sqlite:///{directory}/server.db"]
    light = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""}
    if auth:
        command += ["--app-name", "basic-auth"]
        # Without the cache, the server hashes the password for every request.
        (directory / "auth.ini").write_text(
            f"[mlflow]\ndefault_permission = READ\ndatabase_uri = sqlite:///{directory}/auth.db\n"
            "admin_username = admin\nauth_cache_ttl_seconds = 600\n"
        )
        light |= {
            "MLFLOW_FLASK_SERVER_SECRET_KEY": "test",
            "MLFLOW_AUTH_ADMIN_PASSWORD": ADMIN_PASSWORD,
            "MLFLOW_AUTH_CONFIG_PATH": str(directory / "auth.ini"),
        }
    server = Service(command, is_ready, cwd=directory, env=os.environ | light)
    server.uri = f"http://ada:{PASSWORD}@127.0.0.1:{port}"
    try:
        server.start()
        yield server
    finally:
        server.kill()


@contextmanager
def serve_postgres():
    psycopg = pytest.importorskip("psycopg", reason="the extra 'postgres' is not installed")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    if not initdb:
        pytest.skip("PostgreSQL's initdb was not found")
    # PostgreSQL refuses to run as root, and pytest's directories are closed to other users.
    owner = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as directory:
        if owner:
            shutil.chown(directory, **owner)
        Path(directory, "password").write_text(PASSWORD)
        setup = [initdb, "-D", "data", "-U", "ada", "--pwfile=password", "-A", "scram-sha-256"]
        setup += ["-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(setup, cwd=directory, check=True, capture_output=True, **owner)
        port = find_free_port()
        root = f"postgresql://ada:{PASSWORD}@127.0.0.1:{port}"

        def is_ready():
            with suppress(psycopg.OperationalError), psycopg.connect(f"{root}/postgres"):
                return True

        def create_database(name):
            with psycopg.connect(f"{root}/postgres", autocommit=True) as connection:
                connection.execute(f"create database {name}")
            return f"{root}/{name}"

        command = [Path(initdb).resolve().with_name("postgres"), "-D", "data", "-F"]
        command += ["-h", "127.0.0.1", "-p", port, "-k", ""]
        server = Service(command, is_ready, cwd=directory, **owner)
        try:
            server.start()
            server.uri, server.new_database = create_database("studies"), create_database
            yield server
        finally:
            with suppress(psutil.NoSuchProcess, AttributeError):
                # Its own quick exit, unlike a kill, frees its shared memory.
                server.process.send_signal(signal.SIGQUIT)
                server.process.wait()
