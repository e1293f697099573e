"""The three sentences of the verdict, and the features of the smallest adequate subset."""

from dataclasses import replace

import numpy as np
from records import make_cell
from studies import compute_study

from fsbench.harness.measure.comparison import Comparison
from fsbench.harness.measure.study import Study
from fsbench.harness.report.formats import render_study
from fsbench.harness.report.verdict import build_verdict


def make_cells(method, score, count=10, **fold):
    return [make_cell(f"d{index}", method, score, **fold) for index in range(count)]


def read_verdict(*cells):
    study = Study("s", tuple(cell for group in cells for cell in group))
    return [sentence.text for sentence in build_verdict(Comparison(study))]


def test_the_verdict_names_the_best_a_cheaper_equal_and_the_evidence():
    # The faster method is close on average; the fastest is far behind.
    fast = [
        make_cell(f"d{index}", "fast", 0.901 if index < 4 else 0.895, runtime_s=0.1)
        for index in range(10)
    ]
    assert read_verdict(
        make_cells("top", 0.9, runtime_s=2.0),
        fast,
        make_cells("poor", 0.6, runtime_s=0.001),
        make_cells("lasso", 0.895, runtime_s=2.0, features=("x0",)),
    ) == [
        "Use top (first of 3 ranking methods), or lasso for an automatic subset size.",
        "Within 0.01 of top in score, fast is 20 times as fast; lasso keeps fewer features "
        "(1.0 against 3.0).",
        "On 10 datasets, top significantly beats 1 of 2 other ranking methods; its gain over "
        "random subsets is significant.",
    ]


def test_a_method_that_failed_somewhere_is_no_alternative():
    frail = [*make_cells("frail", 0.9, 2, runtime_s=0.001), make_cell("d2", "frail", "timeout")]
    _, alternatives, certainty = read_verdict(make_cells("top", 0.9, 3, runtime_s=2.0), frail)
    assert alternatives.startswith("No method within 0.01")
    assert certainty.startswith("The lead of top may be chance: a test needs 6 datasets, not 3;")


def test_no_method_is_recommended_if_random_subsets_do_as_well():
    for rivals in (make_cells("b", 0.4), make_cells("random", 0.7)):
        score = 0.6 if rivals[0].method.name == "random" else 0.5
        assert read_verdict(make_cells("a", score), rivals)[0].startswith("None yet: a is")


def test_the_verdict_gives_the_position_of_the_reference_method():
    scores = {"a": 0.9, "random": 0.8, "mine": 0.7, "b": 0.6}
    study = Study("s", tuple(make_cell("d", *item) for item in scores.items()))
    choice = build_verdict(Comparison(study, "mine"))[0].text
    assert choice.endswith("; mine is number 2 of the 3 ranking methods.")


def test_a_possible_leak_is_in_the_verdict():
    cell = make_cell("d", "a", np.linspace(0.9, 1, 5))
    cell = replace(cell, dataset=replace(cell.dataset, leak_suspects=("x0",)))
    assert "possible leak" in read_verdict([cell])[2]


def test_the_smallest_subset_lists_its_own_features_and_every_tied_method():
    def render_html(**fold):
        cells = [make_cell("d", name, 0.7, **fold) for name in ("first", "second", "third")]
        return render_study(Study("s", (*cells, make_cell("d", "all_features", 0.9))), "html")

    large = {"curve": {4: {"linear": 0.9}}}
    html = render_html(**large, curve_features={4: ("x9", "x0", "x1", "x2")})
    assert '"subset">x9 (5), x0 (5), x1 (5) and x2 (5)<' in html
    assert '"ties">second and third<' in html
    assert '"subset">x0 (5)<' in render_html(curve={1: {"linear": 0.9}}, curve_features={})
    assert '"subset">Not stored; the first 3 of its ranking are x0 (5), ' in render_html(**large)


def test_a_fold_stores_the_subsets_of_its_curve_beyond_k(tmp_path):
    overrides = "method=anova", "dataset=wine", "evaluator=knn", "stability.resamples=0", "k=2,4"
    small, large = compute_study(tmp_path, *overrides).results
    assert [fold.curve_features for fold in small.folds] == [
        {4: fold.features} for fold in large.folds
    ]
