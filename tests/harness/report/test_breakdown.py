"""`report --by`, the Elo ratings in the exports, and the protocol paragraph."""

import io
import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from records import PROTOCOL, make_cell, make_records
from rich.console import Console
from studies import compute_study

from fsbench.harness.cli import main
from fsbench.harness.measure.breakdown import GROUPINGS, group_datasets
from fsbench.harness.measure.comparison import Comparison
from fsbench.harness.measure.study import Study
from fsbench.harness.report.formats import render_study
from fsbench.harness.report.protocol_paragraph import write_protocol_paragraph
from fsbench.harness.report.terminal import print_study
from fsbench.harness.results import DatasetInfo


def update_dataset(cell, **fields):
    return replace(cell, dataset=replace(cell.dataset, **fields))


def group_by_field(by, field, values):
    cells = (
        update_dataset(make_cell(f"d{i:02}", "m", 0.5), **{field: v}) for i, v in enumerate(values)
    )
    groups = group_datasets(Comparison(Study("s", tuple(cells))), by)
    return {label: [values[int(name[1:])] for name in names] for label, names in groups.items()}


@pytest.fixture(scope="module")
def study():
    """`mine` beats anova on the three small datasets, and loses, ties and fails on the large."""
    scores = {"mine": [0.9, 0.9, 0.9, 0.7, 0.8, "error"], "anova": [0.8] * 6}
    cells = (
        update_dataset(make_cell(f"d{i}", method, score), n_rows=500 * (i + 1))
        for method, own in scores.items()
        for i, score in enumerate(own)
    )
    return Study("s", tuple(cells))


def test_the_command_offers_every_grouping():
    assert tuple(GROUPINGS) == main.GROUPINGS


def test_sizes_are_split_at_quantiles_and_equal_values_stay_together():
    assert group_by_field("rows", "n_rows", [10, 1000, 1000, 1000]) == {
        "10 rows": [10],
        "1,000 rows": [1000] * 3,
    }
    assert list(group_by_field("features", "n_features", list(range(9, 0, -1)))) == [
        f"{low} to {low + 2} features" for low in (1, 4, 7)
    ]
    rng = np.random.default_rng(0)
    for count in range(1, 14):
        values = rng.integers(1, 6, count).tolist()
        groups = list(group_by_field("rows", "n_rows", values).values())
        assert sorted(value for group in groups for value in group) == sorted(values)
        assert all(max(a) < min(b) for a, b in pairwise(groups))


def test_column_types_and_classes_are_grouped_without_guessing():
    assert group_by_field("nominal", "n_nominal", [10, None, 0, 3]) == {
        "numeric only": [0],
        "mixed": [3],
        "nominal only": [10],
        "not recorded": [None],
    }
    assert group_by_field("classes", "n_classes", [5, 2]) == {"binary": [2], "multiclass": [5]}


def test_a_run_records_its_nominal_columns_without_the_noise(tmp_path):
    overrides = ["method=variance", "dataset=monk1,wine", "evaluator=knn", "stability.resamples=0"]
    comparison = Comparison(compute_study(tmp_path, *overrides, "noise=0.5", "curve=[]"))
    expected = {"numeric only": ["wine"], "nominal only": ["monk1"]}
    assert group_datasets(comparison, "nominal") == expected


def test_every_format_has_the_ranks_and_records_of_each_group(study):
    options = {"against": "anova", "by": "rows"}
    page = render_study(study, "markdown", **options)
    assert "| Method | 500 to 1,500 rows (n=3) | 2,000 to 3,000 rows (n=3) |" in page
    assert (
        "| mine | **1.0 (3-0-0)** | 1.8 (0-1-2) |" in page and "| anova | 2.0 | **1.2** |" in page
    )
    terminal = io.StringIO()
    print_study(study, Console(file=terminal), **options)
    assert "1,500" in render_study(study, "latex", **options).split("by-rows")[1]
    pages = [render_study(study, format, **options) for format in ("latex", "html")]
    assert all("1.8 (0-1-2)" in page for page in (*pages, terminal.getvalue()))
    table = pd.read_csv(io.StringIO(render_study(study, "csv", **options))).query(
        "method == 'mine'"
    )
    assert table[["group", "n_datasets", "wins", "ties", "losses"]].to_numpy().tolist() == [
        ["500 to 1,500 rows", 3, 3, 0, 0],
        ["2,000 to 3,000 rows", 3, 0, 1, 2],
    ]


def test_a_group_of_one_dataset_counts_datasets_and_has_the_ranks_of_that_dataset():
    study = Study("s", make_records(["anova", "mrmr", "logistic_l1", "lasso"], 4))
    table = pd.read_csv(io.StringIO(render_study(study, "csv", against="mrmr", by="task")))
    rows = table[table.group == "regression"].set_index("method")
    expected = study.only(datasets="data3").summary.set_index("method")
    pd.testing.assert_series_equal(rows.mean_rank, expected.mean_rank)
    assert rows.loc["anova", ["wins", "ties", "losses"]].sum() == 1


def test_markdown_and_latex_have_the_elo_interval_of_the_csv(study):
    row = pd.read_csv(io.StringIO(render_study(study, "csv"))).iloc[0]
    assert row.elo_low < row.elo < row.elo_high
    expected = f"{row.elo:.0f} ({row.elo_low:.0f} to {row.elo_high:.0f})"
    assert all(expected in render_study(study, format) for format in ("markdown", "latex"))


def test_the_paragraph_states_the_datasets_settings_and_versions():
    protocol = replace(PROTOCOL, k=0.25, seed=7, metric={"roc_auc": {}})
    sources = {
        "credit": {"source": "openml", "id": "31", "version": "2"},
        "own": {"source": "file", "id": "/private/own.csv", "checksum": "abcdef0123456789"},
    }
    cells = [
        replace(update_dataset(make_cell(name, method, 0.8), **fields), protocol=protocol)
        for name, fields in sources.items()
        for method in ("anova", "mine", "random")
    ]
    tuned = tuple(replace(fold, parameters={"bins": 3}) for fold in cells[1].folds)
    cells[1] = replace(cells[1], method=replace(cells[1].method, tune=20), folds=tuned)
    cells[0] = replace(cells[0], status="timeout", folds=())
    study = Study("s", tuple(cells))
    paragraph = write_protocol_paragraph(Comparison(study))
    for expected in (
        "2 feature selection methods and the baseline random on 2 datasets",
        "credit (OpenML id 31, version 2; 100 rows, 10 features, 2 classes)",
        "own (checksum abcdef01;",
        "5-fold cross-validation",
        "(seed 7)",
        "25% of the features",
        "at most 20 candidates for mine",
        "by ROC AUC",
        "Wilcoxon",
        "Of 6 runs of a method on a dataset, 1 failed",
        "fsbench 0.1.0 and numpy 2.0.0",
    ):
        assert expected in paragraph
    assert "private" not in paragraph and "seeds" not in paragraph
    assert (
        json.loads(render_study(study, "json"))["protocols"][0]["protocol_paragraph"] == paragraph
    )
    assert all("OpenML id 31" in render_study(study, f) for f in ("markdown", "latex", "html"))


def test_captions_and_the_paragraph_state_tuning_pooling_and_column_roles():
    roles = {"age": "covariate: declared", "site": "cohort: declared", "id": "excluded: unique"}
    tuned = make_cell("d", "mine", 0.8, parameters={"bins": 3}, deviations={"score": 0.0})
    protocol = replace(PROTOCOL, metric={"roc_auc": {}})
    cells = [
        replace(cell, method=replace(cell.method, tune=5), protocol=protocol)
        for cell in (tuned, make_cell("d", "anova", 0.7))
    ]
    study = Study("s", tuple(update_dataset(cell, roles=roles, n_classes=3) for cell in cells))
    paragraph = write_protocol_paragraph(Comparison(study))
    pooling = "On d, the metric was computed on the pooled predictions"
    for expected in (pooling, "followed site.", "also got age,", "added to anova.", "macro"):
        assert expected in paragraph
    caption = render_study(study, "latex").partition(r"\caption")[2]
    assert "tune=5" in caption and pooling in caption


@pytest.mark.parametrize("format", ["csv", "json", "markdown", "latex"])
def test_a_study_without_a_finished_cell_has_no_groups(format):
    failed = replace(make_cell("d", "broken", "error"), dataset=DatasetInfo("d"))
    assert all("broken" in render_study(Study("s", (failed,)), format, by=by) for by in GROUPINGS)
