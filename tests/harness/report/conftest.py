import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def open_html(tmp_path_factory):
    """Open HTML in an offline browser, and fail on any script error, dialog or request."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        events = []

        def open_html(html, width=1280, height=800):
            path = tmp_path_factory.mktemp("report") / "report.html"
            path.write_text(f"\ufeff{html}", encoding="utf-8")
            page = browser.new_page(offline=True, viewport={"width": width, "height": height})
            page.set_default_timeout(120_000)
            for event in ("pageerror", "console", "dialog"):
                page.on(event, lambda cause: events.append(cause))
            page.on("request", lambda r: r.url.startswith(("file:", "blob:")) or events.append(r))
            page.goto(path.as_uri())
            assert events == []
            return page

        yield open_html
        browser.close()
        assert events == []
