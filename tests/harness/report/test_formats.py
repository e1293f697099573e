import csv
import html
import io
import json
import random
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from records import AWKWARD, PROTOCOL, make_cell, make_records
from rich.console import Console

from fsbench.harness.cli.main import FORMATS
from fsbench.harness.errors import UsageError
from fsbench.harness.measure.comparison import compare_methods
from fsbench.harness.measure.study import Study
from fsbench.harness.report import text
from fsbench.harness.report.figures.catalog import build_charts
from fsbench.harness.report.formats import render_study
from fsbench.harness.report.tables import build_lift_table
from fsbench.harness.report.terminal import print_study
from fsbench.harness.results import DatasetInfo

EDGE_CASE_STUDIES = {
    "nothing loaded": (replace(make_cell("d", "a", "error"), dataset=DatasetInfo("d")),),
    "all skipped": (make_cell("d", "a", "skipped"), make_cell("e", "a", "skipped")),
    "only all features": (make_cell("d", "all_features", 0.9),),
    "only all features finished": (
        make_cell("d", "all_features", 0.9),
        make_cell("d", "a", "error"),
    ),
    "one fold, nothing chosen": (
        make_cell("d", "boruta", [0.5], features=(), runtime_s=0.0),
        make_cell("d", "lasso", [0.5], features=()),
    ),
    "no shared dataset": (make_cell("d", "a", 0.8), make_cell("e", "b", -40.0, task="regression")),
}


@pytest.fixture(scope="module")
def awkward():
    return Study("<i>&_%", make_records([*AWKWARD, "all_features"], AWKWARD[:7], failures=0.05))


@pytest.mark.parametrize("case", EDGE_CASE_STUDIES)
def test_every_format_shows_every_method_of_an_edge_case_study(case):
    study = Study("s", EDGE_CASE_STUDIES[case])
    terminal = io.StringIO()
    print_study(study, Console(file=terminal), against=study.cells.method[0])
    for page in [terminal.getvalue(), *(render_study(study, f) for f in FORMATS if f != "table")]:
        page = page.replace("\\_", "_")
        assert all(re.search(rf"\b{method}\b", page) for method in study.cells.method)
        assert not re.search(r"\b(nan|inf|NaN|NA)\b", re.sub("(?s)<script.*", "", page))


def test_an_unknown_format_is_refused():
    with pytest.raises(UsageError, match="nearest is 'latex'"):
        render_study(Study("s", make_records()), "tex")


def test_the_order_of_results_changes_no_figure():
    results = make_records(8, 7, failures=0.05)
    shuffled = tuple(random.Random(0).sample(results, len(results)))
    assert render_study(Study("s", shuffled), "csv") == render_study(Study("s", results), "csv")


def test_csv_is_the_summary_with_its_statistics_for_each_protocol():
    study = Study("s", make_records(6, 6) + make_records(6, 6, protocol=replace(PROTOCOL, k=2)))
    table = pd.read_csv(io.StringIO(render_study(study, "csv", against="mrmr")))
    pd.testing.assert_frame_equal(table[study.summary.columns], study.summary)
    others = table[table.method != "mrmr"]
    assert (others.reference == "mrmr").all()
    assert (others.wins + others.ties + others.losses == 6).all()


def test_csv_guards_formulas_and_leaves_numbers_and_other_text():
    formulas = ["=1+1", "+1", "-1", "@a", " =1", "\t1", "\r1"]
    plain = ["a=1", "o'brien", 'a,"b"\nc', "a\r=1", "größe"]
    frame = pd.DataFrame({"name": formulas + plain, "value": -1.5})
    _, *rows = csv.reader(io.StringIO(text.to_csv(frame), newline=""))
    assert rows == [[name, "-1.5"] for name in [*(f"'{name}" for name in formulas), *plain]]


def test_negative_scores_stay_numbers_beside_a_protocol_without_any():
    failed = replace(make_cell("d", "a", "error"), protocol=replace(PROTOCOL, k=2))
    study = Study("s", (make_cell("d", "a", -0.5, task="regression"), failed))
    assert list(pd.read_csv(io.StringIO(text.to_csv(study.folds))).score) == [-0.5] * 5
    assert (study.folds.score.dtype, study.folds.fold.dtype) == (float, int)


def test_json_is_strict_and_keeps_names_as_typed(awkward):
    document = json.loads(render_study(awkward, "json"), parse_constant=pytest.fail)
    assert {row["method"] for row in document["summary"]} == {*AWKWARD, "all_features"}
    assert len(document["cells"]) == len(awkward.results)
    assert document["protocols"][0]["friedman"]["ranking"]["n_datasets"] == 7


def test_markdown_shows_names_as_typed(awkward):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    page = page.render(render_study(awkward, "markdown"))
    cells = {html.unescape(text) for text in re.findall("<td[^>]*>([^<]*)</td>", page)}
    assert {name.replace("\n", " ") for name in AWKWARD} <= cells
    assert not re.search("<(b|i|img|em|code|a|s)[ >]", page)


@pytest.fixture(scope="module")
def paper():
    scores = {"mine": [0.8] * 10, "frail": [0.9] + ["error"] * 9, "all_features": [0.95] * 10}
    cells = (make_cell(f"d{i}", m, s) for m, own in scores.items() for i, s in enumerate(own))
    return Study("s", tuple(cells))


def test_latex_gives_an_author_the_tests_the_failures_and_the_scores(paper):
    source = render_study(paper, "latex", against="mine")
    _, tests, scores, _ = source.split(r"\begin{table}")
    assert r"\textbf{mine} & 1.1 & ref. &" in tests and r"all\_features &" in tests
    assert "frail & 1.9 & worse & 0.004 & 1-0-9 & 1/10 &" in tests
    assert all("frail on 9 of 10 datasets" in table for table in (tests, scores))
    assert r"d0 & 0.800 & \textbf{0.900} & 0.950" in scores
    assert r"d1 & \textbf{0.800} & failed & 0.950" in scores


def test_latex_has_labels_and_friedmans_test_and_explains_only_what_it_shows():
    source = render_study(Study("my study", make_records(["anova", "mrmr", "jmi"], 3)), "latex")
    assert re.findall(r"\\label\{(.*?)\}", source) == [
        f"tab:my-study{suffix}" for suffix in ("", "-scores", "-ratings")
    ]
    assert "test of 3 ranking methods on 3 datasets: F = " in source
    assert "n/a" not in source and "all\\_features" not in source


def test_a_rival_that_wins_by_keeping_more_is_also_judged_by_lift():
    mine = [make_cell(f"d{i}", "mine", 0.8, chance=0.6) for i in range(8)]
    study = Study("s", (*mine, *(make_cell(f"d{i}", "lasso", 0.85, chance=0.8) for i in range(8))))
    page = render_study(study, "markdown", against="mine")
    assert re.search("Better than mine: lasso. By lift.*: Worse than mine: lasso", page)
    assert "self-sizing methods keep other numbers" in render_study(study, "latex", against="mine")


def test_friedmans_test_names_its_kind_and_has_no_infinite_statistic():
    scores = {"a": [0.9] * 3, "b": [0.8] * 3, "lasso": [0.7] * 3, "boruta": [0.6, 0.8, 0.9]}
    cells = (make_cell(f"d{i}", m, s) for m, own in scores.items() for i, s in enumerate(own))
    source = render_study(Study("s", tuple(cells)), "latex")
    assert "2 ranking methods on 3 datasets: the same order on each, p = 0.250." in source
    assert "2 self-sizing methods on 3 datasets: F = 0.25, p = 0.667." in source


def test_nothing_is_called_better_than_all_features_for_its_lift():
    scores = {"poor": (0.7, 0.5), "all_features": (0.9, 0.9)}
    cells = (make_cell(f"d{i}", m, s, chance=c) for m, (s, c) in scores.items() for i in range(8))
    study = Study("s", tuple(cells))
    page = render_study(study, "markdown", against="all_features")
    assert "Worse than all_features: poor" in page and "Better than all_features" not in page
    assert "verdict" not in build_lift_table(compare_methods(study, "all_features")[""]).rows[0]


def test_captions_explain_only_what_the_charts_show():
    results = (*make_records(["anova", "mrmr", "random"], 2), make_cell("data0", "frail", "error"))
    (figure_specs,) = build_charts(compare_methods(Study("s", results), "random")).values()
    captions = " ".join(chart.caption for chart in figure_specs)
    assert "†" not in captions and "Colours go to the methods of" in captions


def test_the_reference_need_not_have_run_under_every_protocol():
    other = make_records(["anova", "jmi"], 2, protocol=replace(PROTOCOL, k=2))
    study = Study("s", make_records(["anova", "mine"], 2) + other)
    _, first, second = re.split("(?m)^## ", render_study(study, "markdown", against="mine"))
    assert "Against mine, ranking methods" in first and "**Against mine.** Not known" in second
    assert render_study(study, "html", against="mine").count("<article") == 2


@pytest.mark.parametrize(
    ("tasks", "unit"),
    [
        (["classification"] * 2, "Balanced accuracy"),
        (["regression"] * 2, "R²"),
        (["classification", "regression"], "Balanced accuracy, or R² where the row says so"),
    ],
)
def test_the_scores_are_named_for_the_tasks_at_hand(tasks, unit):
    study = Study(
        "s", tuple(make_cell(f"d{i}", "a", 0.8, task=task) for i, task in enumerate(tasks))
    )
    assert f"\n{unit}. Bold" in render_study(study, "markdown")


def test_the_table_by_lift_has_the_same_reference_and_shows_failures(paper):
    rows = build_lift_table(compare_methods(paper, "mine")[""]).rows
    shown = [[row[key].text for key in ("method", "verdict", "done")] for row in rows]
    assert shown == [["mine", "ref.", "10/10"], ["frail", "worse", "1/10"]]


def test_markdown_has_the_scores_with_the_best_in_bold(paper):
    page = render_study(paper, "markdown")
    assert "| Dataset | mine | frail | all_features |" in page
    assert "| d0 | 0.800 | **0.900** | 0.950 |\n| d1 | **0.800** | failed | 0.950 |" in page


def compile_latex(study, directory, **view):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex or pdftotext is not installed")
    start = "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n"
    source = f"{start}{render_study(study, 'latex', **view)}\\end{{document}}\n"
    (directory / "paper.tex").write_text(source, encoding="utf-8")
    options = {"cwd": directory, "capture_output": True, "text": True, "errors": "replace"}
    run = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], **options)
    assert run.returncode == 0, run.stdout
    return run.stdout, subprocess.run(["pdftotext", "paper.pdf", "-"], **options).stdout


def test_latex_compiles_with_awkward_names(awkward, tmp_path):
    log, page = compile_latex(awkward, tmp_path, against="a_b%", by="rows")
    assert "Overfull" not in log
    assert all(name in page for name in ("mass[kg]", "age<30", "<b>", "[red]x[/]", "[U+57FA]"))


def test_latex_of_many_methods_fits_the_page(tmp_path):
    variants = [f"mrmr(bins={n})" for n in range(50)]
    study = Study("s", make_records(43, 4, failures=0.05) + make_records(variants, 4))
    log, page = compile_latex(study, tmp_path)
    assert "Overfull" not in log and "too large" not in log
    assert all(name in page for name in variants)


def test_latex_of_43_methods_on_70_datasets_fits_and_has_every_score(tmp_path):
    quick = replace(PROTOCOL, folds=1, resamples=0, evaluators={"linear": {}})
    study = Study("s", make_records(43, 70, failures=0.02, protocol=quick))
    log, page = compile_latex(study, tmp_path)
    assert "Overfull" not in log and "too large" not in log
    scores = Counter(f"{score:.3f}" for score in study.cells.score.dropna().abs())
    assert scores <= Counter(re.findall(r"\d\.\d{3}", page))
