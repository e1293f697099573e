"""The static figures in a real browser."""

from dataclasses import replace
from itertools import combinations

import pytest
from records import AWKWARD, PROTOCOL, make_records

from fsbench.harness.measure.comparison import compare_methods
from fsbench.harness.measure.study import Study
from fsbench.harness.report.figures.catalog import build_charts

BOXES = """texts => texts.map(text => {
    const {left, right, top, bottom} = text.getBoundingClientRect();
    return {name: text.textContent, left, right, top, bottom};
})"""


def export_svgs(study, names=None):
    charts = (c for c in build_charts(compare_methods(study))[""] if not names or c.name in names)
    sources = {chart.name: chart.export(["svg"])["svg"].decode() for chart in charts}
    return "".join(
        f'<figure id="{name}">{source[source.index("<svg") :]}</figure>'
        for name, source in sources.items()
    )


@pytest.fixture(scope="module")
def study():
    return Study("many", make_records(43, 4, failures=0.02))


@pytest.fixture(scope="module")
def page(open_html, study):
    return open_html(export_svgs(study))


def test_every_figure_is_drawn_with_its_data(page, study):
    names = {
        figure.get_attribute("id"): set(figure.locator("svg text").all_text_contents())
        for figure in page.locator("figure").all()
    }
    kinds = study.summary.groupby("kind").method.agg(set)
    assert set(names) == {
        *("ranks-ranking", "ranks-self-sizing", "ranks-lift", "scores", "curves", "recall"),
        *("score-size", "score-stability", "score-time"),
    }
    ranking = study.summary.query("kind == 'ranking'")
    rows = {f"{m} ({n} failed)" if n else m for m, n in ranking[["method", "n_failed"]].values}
    assert ranking.n_failed.any() and rows <= names["ranks-ranking"]
    assert not kinds["self-sizing"] & names["ranks-ranking"]
    assert {*study.cells.method, *study.cells.dataset, "failed"} <= names["scores"]
    assert {f"{score:.2f}" for score in study.cells.score.dropna()} <= names["scores"]
    assert {"all features", "random subsets", *study.cells.dataset} <= names["curves"]
    assert set(study.cells.method) <= {name.rstrip("†") for name in names["score-time"]}


def test_no_text_of_a_figure_is_cut_off_or_covers_a_methods_name(page, study):
    methods = set(study.cells.method)
    for svg in page.locator("figure svg").all():
        (frame,) = svg.evaluate(f"svg => ({BOXES})([svg])")
        boxes = svg.locator("text").evaluate_all(BOXES)
        for box in boxes:
            assert frame["left"] <= box["left"] and box["right"] <= frame["right"], box
            assert frame["top"] <= box["top"] and box["bottom"] <= frame["bottom"], box
        for a, b in combinations([box for box in boxes if box["name"].rstrip("†") in methods], 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert min(across, down) < 3, (a, b)


def test_names_stay_text_in_a_figure(open_html):
    results = make_records(0, 0, awkward=True)[: 2 * len(AWKWARD)]
    page = open_html(export_svgs(Study("s", results), ["scores"]))
    expected = {name.replace("\n", " ") for name in AWKWARD}
    assert expected <= set(page.locator("svg text").all_text_contents())


def test_axes_name_the_metric_of_the_study():
    results = make_records(["anova"], 1, protocol=replace(PROTOCOL, metric={"log_loss": {}}))
    source = export_svgs(Study("s", results), ["curves"])
    assert "Negated log loss" in source and "accuracy" not in source
