"""The differences from the best method, against SciPy and a published example."""

import io

import numpy as np
import pandas as pd
import pytest
from records import make_cell, make_records
from scipy import stats

from fsbench.harness.measure.comparison import Comparison
from fsbench.harness.measure.differences import summarize_differences
from fsbench.harness.measure.study import Study
from fsbench.harness.report.formats import render_study

KEY = "difference_classification"


def compute_differences(results, against=None):
    return summarize_differences(Comparison(Study("s", tuple(results)), against))


@pytest.mark.parametrize(("seed", "against"), [(0, None), (1, None), (2, "chi2")])
def test_intervals_equal_scipys_paired_t_interval_within_each_task(seed, against):
    study = Study("s", make_records(7, 12, seed=seed, failures=0.04))
    comparison = Comparison(study, against)
    differences = summarize_differences(comparison)
    reference = against or comparison.ranking_groups["ranking"].leaders[0]
    assert differences.loc[reference].isna().all()
    for task, cells in study.cells.groupby("task"):
        scores = cells.pivot(index="dataset", columns="method", values="score")
        for method in set(study.summary.query("kind == 'ranking'").method) - {reference}:
            pairs = scores[[method, reference]].dropna()
            row = differences.loc[method].filter(like=task)
            expected = (pairs[method] - pairs[reference]).mean(), np.nan, np.nan, len(pairs)
            if len(pairs) > 1:
                interval = stats.ttest_rel(pairs[method], pairs[reference]).confidence_interval()
                expected = expected[0], *interval, len(pairs)
            np.testing.assert_allclose(row.astype(float), expected, atol=1e-9)


def test_one_dataset_has_nadeau_and_bengios_interval():
    # These differences have the corrected t statistic 1.885618.
    scores = 0.8 - np.array([0.02, 0.01, 0.03, 0, 0.04])
    row = compute_differences([make_cell("d", "a", 0.8), make_cell("d", "b", scores)]).loc["b"]
    half_width = stats.t.ppf(0.975, 4) * 0.02 / 1.885618
    assert list(row) == pytest.approx([-0.02, -0.02 - half_width, -0.02 + half_width, 1])


def test_intervals_cover_the_true_difference_in_95_percent_of_pairs():
    rng = np.random.default_rng(0)
    results = [make_cell(f"d{i}", "mine", 0.8) for i in range(3)]
    results += [
        make_cell(f"d{i}", f"m{j}", [rng.normal(0.77, 0.02)]) for i in range(3) for j in range(600)
    ]
    frame = compute_differences(results, "mine").drop(index="mine")
    coverage = ((frame[f"{KEY}_low"] < -0.03) & (frame[f"{KEY}_high"] > -0.03)).mean()
    assert coverage == pytest.approx(0.95, abs=0.025)


def test_exports_of_a_small_study_have_differences_instead_of_question_marks():
    scores = {"top": (0.9, 0.8, 0.7), "low": (0.8, 0.6, 0.4), "frail": (0.8, 0.7, "error")}
    results = [make_cell(f"d{i}", m, s) for m, row in scores.items() for i, s in enumerate(row)]
    study = Study("s", tuple(results))
    markdown, latex = render_study(study, "markdown"), render_study(study, "latex")
    assert "| -0.200±0.248 |" in markdown and "| †-0.100±0.000 |" in markdown
    assert r"$-$0.200\textpm{}0.248" in latex
    assert all("?" not in text and "confidence interval" in text for text in (markdown, latex))
    row = pd.read_csv(io.StringIO(render_study(study, "csv"))).set_index("method").loc["low"]
    assert list(row.filter(like=KEY)) == pytest.approx([-0.2, -0.4484, 0.0484, 3], abs=1e-4)
