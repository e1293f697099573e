from dataclasses import replace

import numpy as np
import pytest
from records import make_cell

from fsbench.harness.measure.comparison import Comparison
from fsbench.harness.measure.selection_bias import estimate_best_score
from fsbench.harness.measure.study import Study
from fsbench.harness.report.conclusions import build_conclusions


def make_comparison(n_test=20, **scores):
    """On 100 rows, so that five folds make a repeat."""
    return Comparison(
        Study("s", tuple(make_cell("d", m, s, n_test=n_test) for m, s in scores.items()))
    )


def test_a_lead_from_one_lucky_fold_is_not_carried_over():
    comparison = make_comparison(lucky=[1.0, 0.6, 0.6, 0.6, 0.6], lasso=0.65, all_features=0.9)
    best = estimate_best_score(comparison)
    assert (best.method, best.candidates, best.score) == ("lucky", 2, pytest.approx(0.68))
    assert best.held_out == pytest.approx((0.65 + 4 * 0.6) / 5)
    last = build_conclusions(comparison, brief=True)[-1].text
    assert "lucky scores 0.680, the best of 2" in last and "their mean is 0.665" in last


def test_a_steady_lead_is_kept():
    assert estimate_best_score(
        make_comparison(good=[0.8, 0.9, 0.7, 0.8, 0.8], bad=0.6)
    ).held_out == pytest.approx(0.8)


def test_a_repeat_does_not_vouch_for_the_same_rows_in_another():
    best = estimate_best_score(
        make_comparison(lucky=[1.0, 0.6, 0.6, 0.6, 0.6] * 3, steady=[0.65] * 15)
    )
    assert best.held_out == pytest.approx(0.61)


def test_on_noise_the_range_holds_the_truth_though_folds_overlap():
    rng, y, fold = np.random.default_rng(0), np.arange(100) % 2, np.arange(100) // 20

    def cross_validated(X):
        for train, test in ((fold != f, fold == f) for f in range(5)):
            direction = X[train & (y == 1)].mean(axis=0) - X[train & (y == 0)].mean(axis=0)
            yield np.mean((X[test] @ direction > 0) == y[test])

    tables = rng.normal(size=(60, 8, 100, 10))
    studies = ({f"m{i}": [*cross_validated(X)] for i, X in enumerate(own)} for own in tables)
    found = [estimate_best_score(make_comparison(**scores)) for scores in studies]
    low, high, own = np.mean([(w.average, w.held_out, w.score) for w in found], axis=0)
    assert low == pytest.approx(0.5, abs=0.01)
    assert 0.5 < high < own - 0.03


def test_splits_that_are_no_partition_give_a_warning_and_no_figure():
    comparison = make_comparison(n_test=33, a=0.7, b=0.6)
    assert estimate_best_score(comparison).held_out is None
    assert "optimistic" in build_conclusions(comparison, brief=True)[-1].text


def test_one_method_or_several_datasets_need_no_correction():
    assert estimate_best_score(make_comparison(only=0.7, random=0.5)) is None
    results = tuple(make_cell(d, m, 0.7) for d in "de" for m in "ab")
    assert estimate_best_score(Comparison(Study("s", results))) is None


@pytest.mark.parametrize(("draws", "warned"), [(["x0", "x1", "x2"], True), (["x0"] * 3, False)])
def test_an_unstable_list_of_features_is_called_so(draws, warned):
    result = replace(make_cell("d", "a", 0.7), draws=tuple((name,) for name in draws))
    text = " ".join(answer.text for answer in build_conclusions(Comparison(Study("s", (result,)))))
    assert ("largely different list" in text) == warned
