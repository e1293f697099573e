"""Each saved view in a browser, on a study of 430 cells that has had ten checks."""

import hashlib
import io
import signal
import socket
from dataclasses import replace
from urllib.parse import urlsplit
from urllib.request import urlopen

import numpy as np
import pandas as pd
import psutil
import pytest
from checks import make_check, make_checked_cell, track_checks
from dashboards import open_browser, serve_ui
from records import PROTOCOL, make_cell, make_records
from stores import track_results

from fsbench.harness.errors import UsageError
from fsbench.harness.measure.study import Study
from fsbench.harness.report.text import to_csv
from fsbench.harness.store_location import Location
from fsbench.harness.track.ui import serve_dashboards

METHOD, DATASET = "<b>x</b>", 'o\'b "<i>d</i>"'
COMMITS = [hashlib.sha1(bytes([index])).hexdigest() for index in range(10)]
SCORES = [0.9, 0.901, 0.899, 0.9, 0.902, 0.9, 0.84, 0.841, 0.84, 0.839]


@pytest.fixture(scope="module")
def study():
    methods = [result.method.label for result in make_records(42, 1)]
    protocol = replace(PROTOCOL, folds=2, resamples=3, evaluators={"knn": {"_target_": "knn"}})
    datasets = [*(f"data{index}" for index in range(9)), DATASET]
    results = make_records([*methods, METHOD], datasets, failures=0.02, protocol=protocol)
    # A run without an input is written faster.
    return Study("s", tuple(replace(r, dataset=replace(r.dataset, checksum="")) for r in results))


@pytest.fixture(scope="module")
def summary(study):
    """The content of summary.csv."""
    return pd.read_csv(io.StringIO(to_csv(study.summary)), float_precision="round_trip")


@pytest.fixture(scope="module")
def served_output(tmp_path_factory, study):
    output = tmp_path_factory.mktemp("served")
    checks = [
        make_check(
            commit, make_checked_cell("anova", "d"), make_checked_cell("mine", "d", score=score)
        )
        for commit, score in zip(COMMITS, SCORES, strict=True)
    ]
    track_checks(output, checks)
    track_results(output, [make_cell(DATASET, "earlier", 0.99), make_cell("d", "fixed", "error")])
    track_results(output, study.results)
    return output


@pytest.fixture(scope="module")
def served(served_output):
    with serve_ui(served_output) as process_and_links:
        yield process_and_links


@pytest.fixture(scope="module")
def view(served):
    """Open a view by the link that was printed for it, or else the given address."""
    _, links = served
    with open_browser(links["Leaderboard"]) as browser:

        def open_view(title, width=1800):
            for page in browser.pages:
                page.close()
            page = browser.new_page()
            link = links.get(title, title)
            if "CHART" not in link:  # A table draws only its visible rows and columns.
                page.set_viewport_size({"width": width, "height": 1900})
            page.goto(link)
            return page

        yield open_view


def read_table(page, row_count):
    """The text of the table of runs, with a column for each header."""
    page.get_by_text(f"{row_count} matching run").wait_for()
    page.locator(f".ag-center-cols-container .ag-row[row-index='{row_count - 1}']").wait_for()
    rows = page.evaluate(
        """() => {
            const names = {}, rows = []
            for (const header of document.querySelectorAll('.ag-header-cell'))
                names[header.getAttribute('col-id')] = header.innerText.trim()
            for (const cell of document.querySelectorAll('.ag-row .ag-cell')) {
                const row = (rows[cell.closest('.ag-row').getAttribute('row-index')] ??= {})
                const content = cell.querySelector('a') ?? cell
                row[names[cell.getAttribute('col-id')]] = content.innerText.trim()
            }
            return rows
        }"""
    )
    return pd.DataFrame(rows).replace({"-": np.nan})


def read_chart(page, index=0):
    """The x and y values of each drawn trace."""
    traces = page.wait_for_function(
        """index => {
            const chart = document.querySelectorAll('.js-plotly-plot')[index]
            if (!chart?.querySelector('.point')) return null
            return chart.data.map(t => [Array.from(t.x ?? []), Array.from(t.y ?? [])])
        }""",
        arg=index,
    )
    # A line is there twice: once smoothed.
    return {(tuple(x), tuple(y)) for x, y in traces.json_value() if x}


def read_points(page, index=0):
    traces = read_chart(page, index)
    points = (point for xs, ys in traces for point in zip(xs, ys, strict=True))
    return np.array(sorted(point for point in points if None not in point))


def test_the_leaderboard_has_the_order_and_the_values_of_summary_csv(view, study, summary):
    assert len(study.results) > 400
    page = view("Leaderboard", width=6000)
    table = read_table(page, len(summary))
    assert list(table["Run Name"]) == list(summary.method)
    numbers = summary.select_dtypes("number").dropna(axis=1, how="all")
    pd.testing.assert_frame_equal(table[numbers.columns].astype(float), numbers.astype(float))
    for name in ("kind", "family", "verdict_vs_best"):
        assert list(table[name].fillna("")) == list(summary[name].fillna(""))
    page.goto(page.url.replace("compareRunsMode=TABLE", "compareRunsMode=CHART"))
    assert list(read_points(page)[:, 0].astype(float)) == sorted(summary.mean_rank.dropna())
    assert page.get_by_text(METHOD, exact=True).count() == 2  # In the list and in the legend.


@pytest.mark.parametrize(
    ("title", "x", "ys"),
    [
        ("Score against stability", "stability", ["balanced_accuracy", "r2"]),
        ("Score against runtime", "log10_runtime_s", ["balanced_accuracy", "r2"]),
        ("Accuracy against subset size", "subset_size", ["accuracy", "r2"]),
        ("Stability against runtime", "log10_runtime_s", ["stability"]),
    ],
)
def test_a_scatter_chart_has_every_method_with_a_value_and_says_how_many(
    view, summary, title, x, ys
):
    page, table = view(title), summary.assign(log10_runtime_s=np.log10(summary.runtime_s))
    counts = []
    for index, y in enumerate(ys):
        expected = table[[x, y]].dropna().sort_values([x, y]).to_numpy()
        np.testing.assert_allclose(read_points(page, index), expected)
        chart = page.locator(".js-plotly-plot").nth(index)
        assert chart.locator(".point").count() == len(expected)
        counts.append(str(len(expected)))
    partial_count = (summary.n_ok < 10).sum()
    heading = f"{' and '.join(dict.fromkeys(counts))} of 43 methods; {partial_count} without some"
    assert page.get_by_text(heading).is_visible()


def test_the_curves_have_a_line_for_each_ranking_method(view, summary):
    page = view("Size curves")
    for index, metric in enumerate(["balanced_accuracy", "r2"]):
        expected_count = summary[summary.kind == "ranking"][metric].count()
        page.wait_for_function(
            """([index, count]) => new Set(document.querySelectorAll('.js-plotly-plot')[index]
                ?.data?.filter(t => t.x?.length > 1).map(t => String(t.y))).size >= count""",
            arg=[index, int(expected_count)],
        )
        lines = read_chart(page, index)
        assert len(lines) == expected_count
        assert {sizes[:4] for sizes, _ in lines} == {(1, 2, 4, 8)}


def test_a_dataset_has_its_cells_by_score_and_a_cell_its_features(view, study):
    cells = study.cells[study.cells.dataset == DATASET].sort_values("score", ascending=False)
    page = view(f"Dataset {DATASET}")
    table = read_table(page, len(cells))
    assert set(table["Run Name"]) == {f"{method} on {DATASET}" for method in cells.method}
    np.testing.assert_allclose(table.score.astype(float), cells.score)
    page.goto(page.url.replace("compareRunsMode=TABLE", "compareRunsMode=CHART"))
    assert len(read_points(page)) == cells.score.count()
    page.get_by_role("link", name=f"all_features on {DATASET}").click()
    feature_count = cells.n_features.iloc[0]
    assert len(page.locator("pre code").first.inner_text().splitlines()) == feature_count


def test_the_failures_are_the_current_ones_with_their_reasons(view, study):
    failed = study.cells[study.cells.status != "ok"]
    table = read_table(view("Failures"), len(failed))
    expected = zip(failed.method + " on " + failed.dataset, failed.reason, strict=True)
    assert dict(zip(table["Run Name"], table.reason, strict=True)) == dict(expected)


def test_the_history_shows_a_planted_regression_with_its_band_and_commit(view):
    page, steps = view("History"), tuple(range(1, 11))
    page.get_by_text(f"Worse since {COMMITS[6][:7]} (check 7)").wait_for()
    page.wait_for_function(
        """() => new Set(document.querySelector('.js-plotly-plot')?.data
            ?.filter(t => t.x?.length == 10).map(t => String(t.y))).size == 3"""
    )
    lines = {ys for xs, ys in read_chart(page) if xs == steps}
    assert lines == {tuple(SCORES), (0.89,) * 10, (0.91,) * 10}
    assert "mine on d" in page.get_by_text("score.balanced_accuracy by cell/").first.inner_text()
    assert page.get_by_text("Worse since").count() == 1
    for number, commit in enumerate(COMMITS, 1):
        assert page.get_by_role("link", name=f"check {number} at {commit[:7]}").is_visible()


def test_the_bare_address_opens_the_leaderboard(view, served, summary):
    page = view(served[1]["Leaderboard"].partition("#")[0])
    assert list(read_table(page, len(summary))["Run Name"]) == list(summary.method)


def test_the_report_opens_from_the_summary_run(view):
    report = view("Report").frame_locator("iframe").locator("p")
    assert report.inner_text() == "the report"


def test_the_server_is_one_process_on_loopback_that_ctrl_c_ends(served):
    process, links = served
    address = urlsplit(links["Leaderboard"])
    with urlopen(f"http://{address.netloc}/health") as answer:
        assert answer.status == 200
    server = psutil.Process(process.pid)
    listening = [tuple(c.laddr) for c in server.net_connections() if c.status == "LISTEN"]
    assert listening == [("127.0.0.1", address.port)]
    assert not server.children()
    process.send_signal(signal.SIGINT)
    assert process.wait() == 0


def test_a_taken_port_and_a_missing_store_are_named(output, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UsageError, match=f"port {port}"):
            serve_dashboards(Location(output), "s", port)
    with pytest.raises(UsageError, match="no MLflow store"):
        serve_dashboards(Location(tmp_path / "none"), None, 0)
