from dataclasses import replace

import pandas as pd
import pytest
from records import make_cell, make_records

from fsbench.harness.errors import UsageError
from fsbench.harness.measure.comparison import Comparison, compare_methods
from fsbench.harness.measure.study import Study
from fsbench.harness.measure.tradeoffs import (
    find_pareto_front,
    find_smallest_subsets,
    tabulate_scores_by_size,
)


def make_comparison(**scores):
    """From each method's score, or status, on each dataset."""
    cells = (make_cell(f"d{i}", m, s) for m, own in scores.items() for i, s in enumerate(own))
    return Comparison(Study("s", tuple(cells)))


def test_a_method_cannot_lead_by_skipping_or_failing():
    group = make_comparison(
        steady=[0.8, 0.8, 0.8], skips=[0.9, "skipped", "skipped"], fails=[0.85, "error", "memory"]
    ).ranking_groups["ranking"]
    assert group.leaders == ["steady"]
    assert group.mean_ranks.to_dict() == pytest.approx({"skips": 1, "steady": 5 / 3, "fails": 2})
    assert group.friedman.left_out == ("skips",)


def test_equal_leaders_are_all_named_and_baselines_never():
    own = make_comparison(random=[0.9, 0.9], all_features=[1, 1], b=[0.8, 0.7], a=[0.7, 0.8])
    assert own.ranking_groups["ranking"].leaders == ["a", "b"]
    assert "self-sizing" not in own.ranking_groups


def test_one_dataset_is_tested_by_its_folds():
    results = make_cell("d", "a", [0.82, 0.81, 0.83, 0.8, 0.84]), make_cell("d", "b", 0.8)
    tests = Comparison(Study("s", results)).ranking_groups["ranking"].tests_against_best
    assert tests.table.p["b"] == pytest.approx(0.132419, abs=1e-6)


def test_matching_all_features_has_to_be_shown():
    own = make_comparison(
        all_features=[0.8] * 8, close=[0.795] * 8, noisy=[0.7, 0.9] * 4, chance=[0.49, 0.51] * 4
    )
    assert own.tests_against_all_features.get_methods("better") == ["close"]
    assert set(own.tests_against_random.get_methods("better")) == {"close", "noisy"}


def test_a_failure_of_all_features_is_no_win_over_it():
    own = make_comparison(all_features=[0.9] + ["timeout"] * 11, poor=[0.6] * 12)
    assert own.tests_against_all_features.table.wins["poor"] == 0
    assert make_comparison(poor=[0.6]).tests_against_all_features is None


def test_baselines_do_not_raise_the_p_values_of_rivals():
    scores = {"mine": 0.9, "a": 0.8, "b": 0.7, "random": 0.5, "all_features": 0.95}
    study = make_comparison(**{method: [score] * 7 for method, score in scores.items()}).study
    tests = Comparison(study, "mine").tests_against_reference
    assert {name: own.table.p.to_dict() for name, own in tests.items()} == {
        "ranking methods": {"a": 2 / 64, "b": 2 / 64},
        "all_features": {"all_features": 1 / 64},
        "random": {"random": 1 / 64},
    }


def test_an_unknown_reference_or_an_empty_study_is_refused():
    with pytest.raises(UsageError, match="nearest is 'anova'"):
        compare_methods(Study("s", make_records()), "annova")
    with pytest.raises(UsageError, match="no results"):
        compare_methods(Study("s", ()))


def test_pareto_front_keeps_what_nothing_beats_in_every_respect():
    table = pd.DataFrame(
        {
            "strong": (1, 9, 0.5, 9),
            "twin": (1, 9, 0.5, 9),
            "small": (3, 2, 0.5, 9),
            "stable": (4, 9, 0.9, 9),
            "quick": (5, 9, 0.1, 1),
            "beaten": (2, 9, 0.5, 9),
            "undefined": (1, 9, None, 9),
        },
        index=["score_rank", "subset_size", "stability", "runtime_s"],
    ).T
    assert find_pareto_front(table) == ["strong", "twin", "small", "stable", "quick"]


def test_smallest_subset_comes_from_curves_and_own_sizes_but_not_from_chance():
    def make_curve(**scores):
        return {int(size[1:]): {"linear": score} for size, score in scores.items()}

    results = (
        *(make_cell(name, "all_features", 0.9) for name in ("curve", "own", "none")),
        make_cell("curve", "anova", 0.95, curve=make_curve(k1=0.88, k2=0.89)),
        make_cell("curve", "random", 0.95, curve=make_curve(k1=0.99)),
        make_cell("own", "boruta", 0.92, features=("x1",)),
        make_cell("none", "anova", 0.5, curve=make_curve(k10=0.9)),
    )
    study = Study("s", results)
    table = find_smallest_subsets(tabulate_scores_by_size(study.cells, study.curves))
    assert table.dropna()[["method", "k"]].to_dict("index") == {
        "curve": {"method": "anova", "k": 2},
        "own": {"method": "boruta", "k": 1},
    }
    assert table.all_score["none"] == pytest.approx(0.9)


def test_a_dataset_that_nobody_finished_changes_no_rank():
    results = make_records(6, 3)
    lost = [
        replace(make_cell("lost", r.method.label, "error"), method=r.method) for r in results[:6]
    ]
    before, after = (Comparison(Study("s", own)) for own in (results, (*results, *lost)))
    assert after.ranking_groups["lift"].mean_ranks.equals(before.ranking_groups["lift"].mean_ranks)
    assert after.incomplete == []
