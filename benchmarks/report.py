"""The time to render and to load the page of a large study: `python -m benchmarks.report`.

The study is synthetic, with 60 methods on 100 datasets. Each load is in a new Chromium context,
timed from the start of the navigation, and the table has the median of three.
"""

import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from fsbench.harness.measure.study import Study
from fsbench.harness.report.formats import render_study
from tests.support.records import make_records

_TIME_NEXT_PAINT = """() => new Promise(resolve => requestAnimationFrame(
    () => setTimeout(() => resolve(performance.now() / 1000))))"""


def make_study() -> Study:
    built_in = [result.method.label for result in make_records(43, 1)]
    methods = [*built_in, *(f"mrmr(bins={bins})" for bins in range(2, 19))]
    return Study("large", make_records(methods, 100, failures=0.01))


def time_page(browser: Browser, path: Path, width: int, height: int) -> list[float]:
    """Return the seconds to the first screen and to the first charts, and the CPU time."""
    with browser.new_page(viewport={"width": width, "height": height}, offline=True) as page:
        page.set_default_timeout(0)
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable")
        # The load event waits for the page's own script.
        page.add_init_script(
            f"addEventListener('load', () => window.firstScreen = ({_TIME_NEXT_PAINT})())"
        )
        page.goto(path.as_uri())
        first_screen = page.evaluate("firstScreen")
        page.evaluate("document.querySelector('details.charts').scrollIntoView()")
        page.wait_for_function("document.querySelector('[data-option=runtime_s] .point')")
        charts = page.evaluate(_TIME_NEXT_PAINT)
        metrics = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
        return [first_screen, charts, metrics["ThreadTime"]]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        study, path = make_study(), Path(directory, "report.html")
        start = time.process_time()
        size = path.write_bytes(render_study(study, "html").encode())
        print(f"Rendered {size / 1e6:.1f} MB in {time.process_time() - start:.1f} s of CPU time.")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print("| Viewport | First screen, s | With charts, s | The same, main thread's CPU s |")
        print("|---|--:|--:|--:|")
        for width, height in ((1280, 800), (390, 844)):
            runs = [time_page(browser, path, width, height) for _ in range(3)]
            medians = " | ".join(f"{median(values):.2f}" for values in zip(*runs, strict=True))
            print(f"| {width} x {height} | {medians} |", flush=True)


if __name__ == "__main__":
    main()
