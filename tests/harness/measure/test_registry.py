import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from records import make_cell, make_records

from fsbench.harness.measure.metrics import compute_cell_metrics
from fsbench.harness.measure.pivot import MARGIN, rank_by_parsimony
from fsbench.harness.measure.registry import STUDY_METRICS, StudyMetric
from fsbench.harness.measure.study import Study
from fsbench.harness.report.formats import render_study
from fsbench.harness.track.run_schema import build_cell_entry


def test_a_new_entry_reaches_every_table_and_mlflow(monkeypatch):
    entry = StudyMetric("fold_count", "Folds", lambda r: len(r.folds), detail=1, legend="their sum")
    monkeypatch.setitem(STUDY_METRICS, entry.name, entry)
    study = Study("s", make_records(["anova", "mrmr"], 2))
    assert set(study.cells.fold_count) == set(study.summary.fold_count) == {5}
    assert ("fold_count", 5, 0) in build_cell_entry(study.results[0], "{}").metrics
    for format in ("markdown", "latex"):
        page = render_study(study, format)
        assert "Folds: their sum." in page and " 5.00 " in page


def compute_curve_area(scores_by_size):
    curve = {size: {"a": s + 0.1, "b": s - 0.1} for size, s in scores_by_size.items()}
    return compute_cell_metrics(make_cell("d", "m", 0.5, curve=curve)).get("curve_area")


def test_curve_area_is_the_mean_on_a_logarithmic_axis():
    assert compute_curve_area({1: 0.5, 2: 0.7, 8: 0.9}) == pytest.approx((0.6 + 2 * 0.8) / 3)
    linear_in_log = {size: math.log(size) / 10 for size in (2, 3, 4, 17, 50)}
    assert compute_curve_area(linear_in_log) == pytest.approx(math.log(10) / 10)
    assert compute_curve_area({4: 0.7}) == pytest.approx(0.7)
    assert compute_curve_area({}) is None


def test_a_large_subset_ranks_first_only_if_it_scores_better():
    def summarize_with_large_score(score):
        large = make_cell("d", "lasso", score, chance=score, features=tuple("abcdefghij"))
        summary = Study("s", (large, make_cell("d", "boruta", 0.8))).summary.set_index("method")
        return tuple(summary.loc["lasso", ["mean_rank", "parsimony_rank", "lift_rank"]])

    assert summarize_with_large_score(0.9) == (1, 1, 2)
    assert summarize_with_large_score(0.805) == (1, 2, 2)


def test_parsimony_ranks_equal_those_of_a_sort():
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.uniform(0.8, 0.84, (50, 6)))
    sizes = pd.DataFrame(rng.integers(0, 4, scores.shape)).astype(float)
    scores[4], scores[5], sizes[[4, 5]] = -np.inf, np.nan, np.nan
    actual = rank_by_parsimony(scores, sizes)
    assert actual[5].isna().all()
    for index, row in scores.iterrows():
        keys = {
            j: (sizes[j][index] if row.max() - row[j] <= MARGIN else 9, -row[j]) for j in range(5)
        }
        assert [actual[j][index] for j in sorted(keys, key=keys.get)] == [1, 2, 3, 4, 5]


def test_the_summary_has_each_methods_test_against_the_best():
    scores = {"anova": 0.9, "mrmr": 0.8}
    cells = [make_cell(f"d{i}", m, s - i / 100) for m, s in scores.items() for i in range(8)]
    cells[-1] = replace(cells[-1], status="error", folds=())
    summary = Study("s", tuple(cells)).summary
    assert list(summary.verdict_vs_best) == ["best", "worse"]
    assert (summary.best_method[1], summary.p_vs_best[1]) == ("anova", pytest.approx(2**-7))
