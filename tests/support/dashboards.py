"""`fsbench ui` in a process of its own, and a browser that can reach nothing else."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest
from stores import start_python

_SERVE = """
import sys
from pathlib import Path
from fsbench.harness.store_location import Location
from fsbench.harness.track.ui import serve_dashboards
sys.exit(serve_dashboards(Location(Path(sys.argv[1])), None, 0))
"""


@contextmanager
def serve_ui(output):
    """The process, and each dashboard's title and link as it printed them."""
    with start_python(_SERVE, output, stdout=subprocess.PIPE, text=True) as process:
        try:
            links, title = {}, ""
            for line in map(str.strip, process.stdout):
                if line.startswith("Press"):
                    break
                if line.startswith("http"):
                    links[title] = line
                title = line
            yield process, links
        finally:
            process.kill()


@contextmanager
def open_browser(link):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    server = link.partition("#")[0]
    with sync_playwright() as playwright:
        no_other_host = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[no_other_host])
        context = browser.new_context(viewport={"width": 1800, "height": 1000})
        context.route(lambda url: not url.startswith(server), lambda route: route.abort())
        # Keep the panel shut that MLflow opens on a first visit.
        context.add_init_script(
            "try { localStorage['mlflow.assistant.fab.autoOpenedOnFirstLoad_v1'] = true } catch {}"
        )
        context.set_default_timeout(120_000)
        yield context
        browser.close()
