"""`fsbench ui`: MLflow's UI on loopback, inside this process, so that none can be left behind."""

import json
import logging
import os
import socket
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ..errors import UsageError
from ..store_location import Location
from .address import ARTIFACTS, Address
from .leaderboard import repair_leaderboard
from .reader import open_existing_store
from .run_schema import ROLE
from .store import find_latest_summary
from .views import build_links

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send

_HOST = "127.0.0.1"


def serve_dashboards(location: Location, study: str | None, port: int) -> int:
    """Print the links to the study's dashboards, and serve them until interrupted.

    Port 0 takes any free one. A tracking server has its own UI, so only its links are printed.
    """
    repair_leaderboard(location, study)
    with open_existing_store(location) as store:
        address, experiment = store.address, store.get_study(study)
        summary = find_latest_summary(store.list_runs(experiment, tag=(ROLE, "summary")))

    def print_links(server: str) -> str:
        """Return the first link, which is the leaderboard's once a command has ended."""
        tags, summary_id = experiment.tags, summary.id if summary else ""
        links = build_links(server, experiment.experiment_id, tags, summary_id)
        print(f"Dashboards of study '{experiment.name}':")
        for title, link in links.items():
            print(f"\n{title}\n{link}", flush=True)
        return next(iter(links.values()))

    if address.is_http:
        print_links(str(location))
        return 0
    if address.is_server:
        print(f"{location} has its own UI. Open the experiment '{experiment.name}' there.")
        return 0
    with _open_listener(port) as listener, suppress(KeyboardInterrupt):
        _configure_server(address)
        with warnings.catch_warnings(action="ignore"):  # They are for MLflow's developers.
            import uvicorn
            from mlflow.server.fastapi_app import app  # Reads its settings as it is imported.

        # The UI asks for each artifact in a way that only cloud storage has, then falls back.
        logging.getLogger("mlflow.server.handlers").addFilter(
            lambda record: "Presigned download is not supported" not in record.getMessage()
        )
        start_link = print_links(f"http://{_HOST}:{listener.getsockname()[1]}")
        config = uvicorn.Config(
            _set_start_page(app, start_link), log_level="error", timeout_graceful_shutdown=1
        )
        print("\nPress Ctrl-C to stop.", flush=True)
        uvicorn.Server(config).run([listener])
    return 0


def _set_start_page(app: "ASGIApp", link: str) -> "ASGIApp":
    """Return `app` with an index page that opens `link` if the address has no route.

    The route is the URL's fragment, which only a script can see.
    """
    from mlflow import server
    from starlette.responses import HTMLResponse

    route = json.dumps(f"#{link.partition('#')[2]}").replace("<", r"\u003c")
    script = f"<script>location.hash || history.replaceState(null, '', {route})</script>"
    index = Path(server.__file__).with_name("js") / "build" / "index.html"
    page = HTMLResponse(index.read_text(encoding="utf-8").replace("<head>", f"<head>{script}", 1))

    async def route_request(scope: "Scope", receive: "Receive", send: "Send") -> None:
        await (page if scope.get("path") == "/" else app)(scope, receive, send)

    return route_request


def _open_listener(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except (OSError, OverflowError) as error:
        raise UsageError(f"Cannot listen on port {port} ({error}). Try another --port.") from None


def _configure_server(address: Address) -> None:
    """Set what `mlflow server` hands to its workers."""
    # This server has no login. MLflow looks for that plug-in on many requests, and others that
    # run meanwhile crash on the half-imported module.
    cast(dict[str, object], sys.modules).setdefault("mlflow.server.auth", None)
    os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")  # It would be fetched from GitHub.
    os.environ.update(
        _MLFLOW_SERVER_FILE_STORE=address.uri,
        _MLFLOW_SERVER_REGISTRY_STORE=address.uri,
        _MLFLOW_SERVER_ARTIFACT_ROOT=(address.directory / ARTIFACTS).as_uri(),
        _MLFLOW_SGI_NAME="uvicorn",
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
    )
