"""A store's validated address, with timeouts and actionable errors for its requests."""

import errno
import re
import sqlite3
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import sqlalchemy as sql
from filelock import FileLock
from mlflow.exceptions import MlflowException
from mlflow.store.db.db_types import DATABASE_ENGINES
from mlflow.tracking._tracking_service.utils import _tracking_store_registry

from ..errors import UsageError
from ..store_location import Location, strip_credentials

REQUEST_TIMEOUT_S = 15.0
"""The timeout of one request to a remote store."""
ARTIFACTS = "artifacts"

_FORMS = (
    "Use sqlite:///FILE, postgresql://USER@HOST/DATABASE, http(s)://HOST:PORT, databricks, "
    "or the scheme of an installed MLflow plugin."
)
_ADVICE = {
    401: " Check MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN.",
    403: " A report needs the READ permission on the study's experiment, and a run needs EDIT.",
}
_DATABRICKS_NAMES = ("databricks", "databricks-uc")
_FULL = re.compile("database or disk is full|disk I/O error")
_REFUSED = re.compile(
    "authentication failed|no password supplied|(database|role) .* does not exist"
    "|out-of-date database schema|Can't locate revision|not a database|image is malformed"
    "|readonly database|unable to open database|invalid connection option|permission denied"
)
_LOCK_TIMEOUT_S = 180
"""Only a suspended command holds the lock for this long."""

T = TypeVar("T")


class StoreError(Exception):
    """A request failed, and may succeed on a retry. The message contains no credentials."""


class DeletedError(StoreError):
    """Someone deleted the run or the experiment that was being written."""


class ReadOnlyError(StoreError):
    """The user may read the study but not write it. The message says what to do."""


@dataclass(frozen=True, repr=False)
class Address:
    location: Location
    uri: str
    file: Path | None = None
    """The database, if it is SQLite."""
    is_server: bool = False
    """Whether only MLflow's client reaches the store: over HTTP, on Databricks or by a plugin."""

    @property
    def is_http(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def directory(self) -> Path:
        """The directory of the lock, and of the artifacts unless a server keeps them."""
        return self.file.parent if self.file else self.location.output.resolve()

    def lock(self) -> FileLock:
        """Held while a run is written. The system frees it when its holder dies."""
        name = self.file.name if self.file else "mlflow"
        return FileLock(self.directory / f".{name}.lock", timeout=_LOCK_TIMEOUT_S)

    def call(self, request: Callable[[], T], timeout_factor: float = 1) -> T:
        """Call `request`, with a timeout of `timeout_factor * REQUEST_TIMEOUT_S` if remote."""
        if self.file:
            return request()
        # Drivers have no common timeout, and none at all for a database that has frozen.
        response: Future[T] = Future()

        def send_request() -> None:
            try:
                response.set_result(request())
            except (MlflowException, OSError, StoreError, UsageError) as error:
                response.set_exception(error)
            except Exception as error:
                # Plugins and the SDKs of cloud storage raise exceptions of their own.
                response.set_exception(
                    StoreError(_summarize_error(error)) if self.is_server else error
                )

        threading.Thread(target=send_request, daemon=True).start()
        if not wait([response], REQUEST_TIMEOUT_S * timeout_factor).done:
            raise StoreError(f"no answer within {REQUEST_TIMEOUT_S * timeout_factor:g} s")
        return response.result()

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        """Raise OSError for a full disk, UsageError for a refusal, and StoreError otherwise."""
        try:
            yield
        except (MlflowException, sql.exc.SQLAlchemyError, sqlite3.Error, OSError) as error:
            # `from None`: the original's message may hold the URI's password.
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> Exception:
        text = _summarize_error(error)
        is_disk_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if is_disk_full or (self.file and _FULL.search(text)):
            return OSError(
                errno.ENOSPC,
                f"Cannot write to {self.directory}: the disk is full or failing. What is stored is "
                "unharmed. Free some space and run the same command again.",
            )
        status = error.get_http_status_code() if isinstance(error, MlflowException) else 0
        if status in (401, 403) or "error code 404" in text or _REFUSED.search(text):
            advice = _ADVICE.get(status, "") if self.is_http else ""
            return UsageError(f"Cannot use the MLflow store {self.location}: {text}{advice}")
        return (DeletedError if "must be in the 'active' state" in text else StoreError)(text)


def resolve_address(location: Location) -> Address:
    """Check the location's URI, without touching the store."""
    uri = location.given_uri
    if not uri:
        return _make_sqlite_address(location, location.default_file)
    try:
        if (scheme := urlsplit(uri).scheme) == "file" or (not scheme and _is_path(uri)):
            raise _make_file_store_error(location)
        if uri.startswith(("http://", "https://")):
            parts = urlsplit(uri)
            if parts.hostname and parts.port != 0 and "@" not in parts.path + parts.fragment:
                return Address(location, uri, is_server=True)
        elif _is_delegated(uri, scheme):
            return Address(location, uri, is_server=True)
        elif (url := sql.make_url(uri)).get_backend_name() == "sqlite":
            if url.database and url.database != ":memory:":
                return _make_sqlite_address(location, Path(url.database))
        elif url.get_backend_name() in DATABASE_ENGINES and "@" not in (url.host or ""):
            return Address(location, uri)
    except UsageError:
        raise
    except (ValueError, sql.exc.ArgumentError):
        pass
    raise UsageError(
        f"'{location}' is not a tracking URI. {_FORMS} In a password, write @ as %40 and / as %2F."
    )


def _is_path(uri: str) -> bool:
    return ":" not in uri and "@" not in uri and uri not in _DATABRICKS_NAMES


def _is_delegated(uri: str, scheme: str) -> bool:
    """Whether Databricks or an installed plugin handles the URI."""
    if scheme.partition("+")[0] in ("http", "https", *DATABASE_ENGINES):
        return False
    try:
        _tracking_store_registry.get_store_builder(uri)
    except MlflowException:
        return False
    return bool(scheme) or uri in _DATABRICKS_NAMES


def _make_file_store_error(location: Location) -> UsageError:
    return UsageError(
        f"'{location}' names a directory for MLflow's file store, which MLflow has deprecated and "
        "refuses by default. Use a database, such as sqlite:///mlflow.db. "
        "`mlflow migrate-filestore` converts an existing directory."
    )


def _make_sqlite_address(location: Location, file: Path) -> Address:
    file = file.expanduser().resolve()
    return Address(location, format_sqlite_uri(file), file)


def format_sqlite_uri(file: Path) -> str:
    return sql.URL.create("sqlite", database=str(file)).render_as_string()


def _summarize_error(error: Exception) -> str:
    """The message on one line, without credentials, SQL or the layers of a connection error."""
    text = strip_credentials(str(error)).partition("[SQL:")[0].partition("(Background on")[0]
    cause = re.search(r"\[(?:Errno|WinError) -?\d+\] [\w ]+", text)
    return cause[0] if cause and "API request" in text else " ".join(text.split())[:500]
