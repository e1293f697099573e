"""The HTML report in a real browser."""

import json
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from records import AWKWARD, make_cell, make_records

from fsbench.harness.measure.study import Study
from fsbench.harness.report.formats import render_study

NAMES = ".leaderboard td.method:visible"
SECOND = "data1"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def study():
    return Study("many", make_records(43, 4, failures=0.04), "fsbench run 'method=glob(*)' k=<5>")


@pytest.fixture(scope="module")
def html(study):
    return render_study(study, "html")


@pytest.fixture
def page(open_html, html):
    with open_html(html) as page:
        yield page


def open_charts(page):
    for section in page.locator("details.charts").all():
        section.evaluate("section => { section.open = true; section.scrollIntoView(); }")
        section.locator(".main-svg").first.wait_for(state="attached")


def read_points(page, chart, option=""):
    """Return the x and y of each method that the chart has drawn."""
    plot = page.locator(f"[data-chart={chart}][data-option='{option}'] .js-plotly-plot")
    traces = plot.evaluate("plot => plot.data")
    points = {
        re.match("<b>(.*?)†?</b>", text)[1]: (x, y)
        for trace in traces
        for text, x, y in zip(trace["hovertext"], trace["x"], trace["y"], strict=True)
    }
    expect(plot.locator(".scatterlayer .point")).to_have_count(len(points))
    return points


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (390, 844)])
def test_the_first_screen_has_the_verdict_and_both_leaders(open_html, html, study, width, height):
    page = open_html(html, width, height)
    leaders = study.summary.best_method.dropna().unique()
    assert len(leaders) == 2 and set(leaders) <= set(page.locator(NAMES).all_text_contents())
    assert page.locator(".verdict dd").count() == 3
    assert all(name in page.locator(".verdict dd").first.text_content() for name in leaders)
    for selector in (".verdict", ".warnings", ".filters", ".leaderboard"):
        box = page.locator(selector).bounding_box()
        assert box["y"] + box["height"] <= height and box["x"] + box["width"] <= width
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate("document.documentElement.scrollHeight") < 4 * height
    scroller = page.locator(".leaderboard .scroll")
    left = page.locator(NAMES).first.bounding_box()["x"]
    offset = scroller.evaluate("element => { element.scrollLeft = 500; return element.scrollLeft }")
    assert (offset > 0) == (width < 1280)
    assert page.locator(NAMES).first.bounding_box()["x"] == left
    page.close()


def test_the_keyboard_alone_filters_sorts_and_expands(page, study):
    def press_tab_until(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab does not reach {selector}")

    press_tab_until("[name=kind]")
    page.keyboard.press("ArrowDown")
    press_tab_until("button:text-is('Time')")
    page.keyboard.press("Enter")
    press_tab_until("button.expand")
    page.keyboard.press("Space")
    by_time = study.summary.query("kind == 'ranking'").sort_values("runtime_s").method
    assert page.locator(NAMES).all_text_contents() == list(by_time)
    page.get_by_role("button", name="Time").first.press("Enter")
    assert page.locator(NAMES).all_text_contents() == list(by_time[::-1])
    press_tab_until(".key summary")
    page.keyboard.press("Enter")
    assert "confidence interval" in page.locator(".key ul").inner_text()


def test_filters_update_tables_and_charts_together(page, study):
    open_charts(page)
    summary = study.summary.set_index("method")
    points = read_points(page, "tradeOff", "runtime_s")
    assert {name: x for name, (x, _) in points.items()} == pytest.approx(
        dict(summary.runtime_s), rel=1e-4
    )
    verdict = page.locator(".verdict").text_content()

    page.get_by_label("Family", exact=True).select_option("embedded")
    page.get_by_label("Kind", exact=True).select_option("ranking")
    page.get_by_label("Method name").fill("O")
    expected = [
        name for name in summary.query("family == 'embedded' and kind == 'ranking'").index
        if "o" in name
    ]  # fmt: skip
    assert page.locator(NAMES).all_text_contents() == expected != []
    assert set(read_points(page, "tradeOff", "stability")) == set(expected)
    assert set(read_points(page, "ranks", "ranking")) == set(expected)
    assert f"{len(expected)} of 43 methods" in page.get_by_role("status").text_content()

    page.get_by_label("Dataset", exact=True).select_option(label=SECOND)
    cells = study.cells[(study.cells.dataset == SECOND) & study.cells.method.isin(expected)]
    cells = cells.sort_values("score", ascending=False)
    assert page.locator(NAMES).all_text_contents() == list(cells.method)
    cells = cells.dropna(subset="score")
    first_row = page.locator(".leaderboard tr:visible", has_text=cells.method.iloc[0])
    assert f"{cells.score.iloc[0]:.3f}" in first_row.text_content()
    scores = {name: y for name, (_, y) in read_points(page, "tradeOff", "subset_size").items()}
    assert scores == pytest.approx(dict(cells[["method", "score"]].values), rel=1e-4)
    assert page.locator("[data-chart=ranks]:visible").count() == 0
    assert page.locator("details.dataset:not([hidden]) summary b").all_text_contents() == [SECOND]
    assert "cover the whole study" in page.get_by_role("status").text_content()
    assert page.locator(".verdict").text_content() == verdict

    page.get_by_label("Method name").fill("no such method")
    assert page.locator(NAMES).count() == page.locator(".point:visible").count() == 0


def test_counts_ranges_and_lists_match_the_results(page, study):
    page.evaluate("document.querySelectorAll('details:not(.charts)').forEach(d => d.open = true)")
    statuses = study.cells.status.value_counts()
    counts = {"Failures": statuses.drop(["ok", "skipped"]).sum(), "Skips": statuses.skipped}
    for title, count in counts.items():
        section = page.locator(f"#{title.lower()}-1")
        assert section.locator("h2").text_content() == f"{title} ({count})"
        assert section.locator("tbody tr").count() == count
    assert page.get_by_role("link", name=f"Failures ({counts['Failures']})").count() == 1

    sizes = study.selections.query("method == 'cfs'").groupby(["dataset", "fold"]).size()
    row = page.locator(".leaderboard tr", has=page.locator("td.method:text-is('cfs')"))
    assert f"{sizes.min()}\N{EN DASH}{sizes.max()}" in row.locator("td").all_text_contents()

    section = page.locator("details.dataset").first
    assert not re.search(r"and \d+ more", page.locator("main").inner_text())
    chosen = study.selections.query("dataset == 'data0' and method == 'cmim'").feature
    cell = section.locator("tr", has=page.locator("td:text-is('cmim')")).locator(".features")
    assert len(re.findall(r"feature \d+", cell.inner_text())) < chosen.nunique()
    cell.get_by_role("button").click()
    assert set(re.findall(r"feature \d+", cell.inner_text())) == set(chosen)

    chosen = study.selections.query(
        "dataset == 'data0' and method not in ['all_features', 'random']"
    )
    frequency = chosen.feature.value_counts() / len(chosen.drop_duplicates(["method", "fold"]))
    first = section.locator("tbody tr").first.locator("td")
    assert first.all_text_contents()[:2] == [frequency.index[0], f"{frequency.iloc[0]:.0%}"]
    assert page.locator("#reproduce pre").text_content() == study.command
    assert "2.0.0" in page.locator("dt:text-is('numpy') + dd").text_content()


def test_links_and_charts_work_in_a_frame_like_that_of_mlflow(open_html, html):
    source = json.dumps(html).replace("<", r"\u003c")
    page = open_html(
        '<iframe sandbox="allow-scripts" width="900" height="600"></iframe><script>'
        f"const blob = new Blob([{source}], {{type: 'text/html'}});"
        "document.querySelector('iframe').src = URL.createObjectURL(blob)</script>"
    )
    frame = page.frame_locator("iframe")
    frame.locator("button.expand").first.wait_for()
    frame.get_by_role("link", name="Reproduce").click()
    expect(frame.locator("#reproduce pre")).to_be_in_viewport()
    frame.get_by_role("link", name="Charts").click()
    expect(frame.locator(".scatterlayer .point").first).to_be_in_viewport()


def test_names_stay_text_in_tables_charts_tooltips_and_filters(open_html):
    names = [*AWKWARD, '<a href="x">link</a>', "&lt;%{x}<br>", "2024-01-01", "__proto__"]
    results = make_records(names, [names[10], names[13]], awkward=True, failures=0.02)
    results = [
        replace(r, method=replace(r.method, family="<i>family"))
        for r in {(r.dataset.name, r.method.label): r for r in results[:60]}.values()
    ]
    page = open_html(render_study(Study("</title><img src=x>", tuple(results)), "html"))
    open_charts(page)
    expected = {name.replace("\n", " ") for name in names}
    assert page.title().startswith("</title><img src=x>")
    assert expected <= set(page.locator(".leaderboard td.method").all_text_contents())
    features = {
        text.removesuffix(" relevant") for text in page.locator("td.feature").all_text_contents()
    }
    assert {name.replace("\n", " ") for name in AWKWARD} <= features
    heatmap = page.locator("[data-option=behindBest]")
    ticks = set(heatmap.locator(".ytick text").all_text_contents())
    assert {name for name in expected if len(name) <= 28} <= ticks
    assert names[13] in heatmap.locator(".xtick text").all_text_contents()
    assert page.locator(".legendtext").first.text_content() == "<i>family"
    assert {names[10], names[13], "<i>family"} <= set(page.locator("option").all_text_contents())

    page.evaluate("document.querySelectorAll('details.charts').forEach((d, i) => d.open = !i)")
    plot = page.locator("[data-option=runtime_s] .js-plotly-plot")
    plot.scroll_into_view_if_needed()
    for name in (names[10], names[13], names[14], r"$\frac{$ & #~^"):
        page.get_by_label("Method name").fill(name)
        assert page.locator(NAMES).all_text_contents() == [name]
        page.mouse.move(0, 0)
        plot.locator(".scatterlayer .point").hover(force=True)
        expect(plot.locator(".hovertext")).to_contain_text(name)
    assert page.locator("main img, svg a, main i, main script:not(.data)").count() == 0


@pytest.mark.parametrize(
    "results",
    [
        [make_cell("d", "a", "error")],
        [make_cell("d", "all_features", 0.9), make_cell("d", "random", 0.6)],
        [make_cell("d", "a", 0.9), make_cell("d", "lasso", 0.5, features=())],
        [make_cell("d", "a", 0.9), make_cell("d", "b", "skipped"), make_cell("e", "a", "memory")],
    ],
)
def test_every_chart_and_filter_of_a_degenerate_study_works(open_html, results):
    with open_html(render_study(Study("s", tuple(results)), "html"), height=4000) as page:
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        if page.locator("figure").count():
            page.locator("[data-chart=curves] .main-svg").first.wait_for()
        page.get_by_label("Dataset", exact=True).select_option(label=results[-1].dataset.name)
        expected = {r.method.label for r in results if r.dataset == results[-1].dataset}
        assert set(page.locator(NAMES).all_text_contents()) == expected
        assert not re.search(r"\b(nan|NaN|undefined|null)\b", page.locator("main").inner_text())
