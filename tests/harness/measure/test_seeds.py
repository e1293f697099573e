"""A sweep over `method_seed` gives one row for each method, which counts once in every test."""

import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from records import PROVENANCE, make_cell, make_method_info
from studies import compute_study

from fsbench.harness.measure.comparison import compare_methods
from fsbench.harness.measure.seeds import strip_method_seed
from fsbench.harness.measure.study import Study
from fsbench.harness.report.formats import render_study
from fsbench.harness.track.comparability import select_comparable


def make_seeded_cell(dataset, seed, scores, *, is_swept=True, code="v1", **options):
    cell = make_cell(
        dataset, f"mine(method_seed={seed})" if is_swept else "mine", scores, **options
    )
    return replace(
        cell,
        key=f"{dataset}/{seed}/{code}",
        method=replace(cell.method, seed=seed, seeded=True),
        provenance=replace(PROVENANCE, versions={"fsbench": "0.3.0"}, method_digest=code),
    )


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("a(method_seed=1)", "a"),
        ("a(bins=5,method_seed=1)", "a(bins=5)"),
        ("a(method_seed=1,tune=5)", "a(tune=5)"),
        ("a(bins=5,method_seed=1,tune=5)", "a(bins=5,tune=5)"),
        ("a(own_method_seed=1)", "a(own_method_seed=1)"),
    ],
)
def test_only_the_seed_is_stripped_from_a_label(label, expected):
    assert strip_method_seed(replace(make_method_info(label), seed=1)) == expected


def test_a_sweep_equals_the_mean_of_separate_studies(tmp_path):
    overrides = ["method=anova,random", "dataset=wine", "evaluator=knn", "stability.resamples=3"]
    swept = compute_study(tmp_path, *overrides, "method_seed=0,1,2")
    separate = [compute_study(tmp_path, *overrides, f"method_seed={seed}") for seed in range(3)]
    assert list(swept.summary.method) == ["anova", "random"]
    columns = ["score", "roc_auc", "lift", "curve_area", "stability", "jaccard", "runtime_s"]
    expected = pd.concat([study.cells for study in separate]).groupby("method")
    actual = swept.cells.set_index("method")
    pd.testing.assert_frame_equal(actual[columns], expected[columns].mean())
    assert actual.score_std["random"] == pytest.approx(expected.score.std()["random"])
    assert actual.score_std["random"] > 0 and list(actual.n_seeds) == [1, 3]
    curves = pd.concat([study.curves for study in separate]).groupby(["method", "k"]).score.mean()
    pd.testing.assert_series_equal(swept.curves.set_index(["method", "k"]).score, curves)
    chosen = swept.selections.query("method == 'random' and method_seed == 2").feature
    assert list(chosen) == list(separate[2].selections.query("method == 'random'").feature)
    assert len(swept.folds) == 5 * (1 + 3)


@pytest.mark.parametrize("dataset_count", [1, 8])
def test_seeds_count_once_in_every_test(dataset_count):
    scores = np.random.default_rng(0).uniform(0.6, 0.9, (dataset_count, 4, 5))
    rivals = [make_cell(f"d{i}", "anova", own[3] - 0.1) for i, own in enumerate(scores)]
    seeds = [make_seeded_cell(f"d{i}", s, own[s]) for i, own in enumerate(scores) for s in range(3)]
    means = [make_cell(f"d{i}", "mine", own[:3].mean(axis=0)) for i, own in enumerate(scores)]
    random.Random(0).shuffle(seeds)
    actual, expected = (
        compare_methods(Study("s", (*rivals, *cells)), "mine")[""] for cells in (seeds, means)
    )
    for name in ("tests_against_random", "tests_against_reference"):
        one, other = (getattr(comparison, name) for comparison in (actual, expected))
        if isinstance(one, dict):
            one, other = one["ranking methods"], other["ranking methods"]
        assert one.n == other.n
        pd.testing.assert_frame_equal(one.table, other.table)


def test_one_failed_seed_fails_the_cell_and_is_named():
    cells = [make_seeded_cell("d", s, score) for s, score in enumerate([0.99, "timeout", 0.99])]
    study = Study("s", (make_cell("d", "anova", 0.6), *cells))
    row = study.cells.set_index("method").loc["mine"]
    assert row.status == "timeout" and np.isnan(row.score)
    assert row.reason == "With method_seed=1 (1 of 3 seeds): the reason for timeout"
    assert list(study.summary.method) == ["anova", "mine"] and set(study.folds.method) == {"anova"}


def test_stability_is_within_each_seed():
    cells = [make_seeded_cell("d", s, 0.8, features=(f"x{s}",)) for s in range(3)]
    assert list(Study("s", tuple(cells)).cells.stability) == [1]


@pytest.mark.parametrize("format", ["csv", "json", "markdown", "latex", "html"])
def test_no_format_names_a_seed_as_a_method(format):
    cells = [make_seeded_cell("d", s, 0.7 + s / 10) for s in range(3)]
    study = Study("s", (make_cell("d", "anova", 0.6), *cells))
    page = render_study(study.only(methods="mine,anova"), format, against="mine")
    assert "seed=1" not in page and ("Seed" in page or "score_std" in page)


def test_earlier_seeds_are_pooled_only_if_the_same_code_ran():
    newest_first = []

    def load_after(*cells):
        added = select_comparable(list(cells), newest_first)
        newest_first[:0] = cells
        (row,) = Study("s", (*cells, *added)).cells.itertuples()
        return row.n_seeds, round(row.score, 9)

    assert load_after(make_seeded_cell("d", 0, 0.6), make_seeded_cell("d", 1, 0.7)) == (2, 0.65)
    assert load_after(make_seeded_cell("d", 0, 0.6, is_swept=False)) == (2, 0.65)
    assert load_after(make_seeded_cell("d", 2, 0.8, is_swept=False)) == (3, 0.7)
    assert load_after(make_seeded_cell("d", 0, 0.9, is_swept=False, code="v2")) == (1, 0.9)
    # Release 0.3.0 stored no digest of the code.
    old = [make_seeded_cell("d", seed, 0.5, code="") for seed in (3, 4)]
    assert load_after(*old) == (2, 0.5)
    assert load_after(make_seeded_cell("d", 5, 0.4, is_swept=False, code="")) == (1, 0.4)
