"""Open a store, creating it if need be."""

import logging
import os
from pathlib import Path

import sqlalchemy as sql
from mlflow import MlflowClient
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

from ..errors import UsageError
from .address import ARTIFACTS, Address, StoreError, format_sqlite_uri

_CREATION_LOCK = 0x6673_6265


class MissingStoreError(UsageError):
    """There is no store to read at the address."""


def connect_store(address: Address, *, create: bool) -> tuple[MlflowClient, sql.Engine | None]:
    """A client and, unless a server stands in between, the database itself."""
    # This logger announces each migration, and prints tracebacks of errors that we explain.
    logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)
    # MLflow caches these by run id, which a copied store shares, and with the first credentials.
    _artifact_repos_cache.clear()
    if address.is_server:
        # MLflow's own default takes four minutes to give up.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "0")
        # It would print links to each run, with the credentials in them.
        os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
        try:
            return address.call(lambda: MlflowClient(address.uri), timeout_factor=4), None
        except StoreError as error:
            raise UsageError(f"Cannot use the MLflow store {address.location}: {error}") from None
    if address.file and not _has_content(address.file):
        if not create:
            raise _make_missing_store_error(address)
        _create_file(address, address.file)
    engine = _create_engine(address)
    try:
        # Connect first, because MLflow would retry a dead database for minutes.
        address.call(lambda: engine.connect().close())
        return address.call(
            lambda: _create_database_client(address, engine, create), timeout_factor=8
        ), engine
    except BaseException:
        engine.dispose()
        raise


def _has_content(file: Path) -> bool:
    """SQLite leaves an empty file wherever a program has looked for a database."""
    return file.exists() and file.stat().st_size > 0


def _make_missing_store_error(address: Address) -> UsageError:
    return MissingStoreError(
        f"There is no MLflow store at {address.location}. Run a study first, or name the store "
        "with --output or --tracking-uri."
    )


def _create_file(address: Address, file: Path) -> None:
    """Build under another name: a database whose creation was cut short never opens again."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore  # Slow, and not for servers.

    with address.lock():
        if _has_content(file):
            return
        for leftover in file.parent.iterdir():
            if leftover.name.startswith(f".{file.name}.new-"):
                leftover.unlink()
        temporary_path = file.with_name(f".{file.name}.new-{os.urandom(4).hex()}")
        SqlAlchemyStore(
            format_sqlite_uri(temporary_path), (file.parent / ARTIFACTS).as_uri()
        ).engine.dispose()
        temporary_path.replace(file)


def _create_engine(address: Address) -> sql.Engine:
    try:
        options = {"connect_args": {"timeout": 60}} if address.file else {}
        return sql.create_engine(address.uri, pool_pre_ping=True, **options)
    except (ImportError, sql.exc.NoSuchModuleError) as error:
        raise UsageError(
            f"The database driver for {address.location} is missing ({error}). For PostgreSQL, "
            "install fsbench with the extra 'postgres'."
        ) from None


def _create_database_client(address: Address, engine: sql.Engine, create: bool) -> MlflowClient:
    from .schema import prepare_schema  # Slow, and not for servers.

    with engine.begin() as connection:
        if engine.dialect.name == "postgresql":
            # The first client creates the tables; others, on any machine, wait for it.
            connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_CREATION_LOCK)))
        if not prepare_schema(address, engine) and not create:
            raise _make_missing_store_error(address)
        client = MlflowClient(address.uri)
    if address.file:
        # MLflow pools connections by URI for the life of the process, also to a replaced file.
        client._tracking_client.store.engine.dispose()
    return client
