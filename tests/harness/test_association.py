"""`redundancy` and `adjusted_stability`, against SciPy and the formulas written with sets."""

import math
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from studies import QUICK, compute_study

from fsbench.datasets import from_frame
from fsbench.harness.execute import adjusted_stability, association
from fsbench.harness.execute.adjusted_stability import AdjustedStability
from fsbench.harness.execute.association import Associations
from fsbench.harness.measure.stability import compute_nogueira_index
from fsbench.methods.core.table import as_table


def compute_matrix(data):
    associations = Associations(as_table(data))
    return associations.compute_block(associations.positions, associations.positions)


def compute_adjusted_index(data, subsets):
    stability = AdjustedStability(Associations(as_table(data)))
    return stability.compute_index([np.array(subset, np.int64) for subset in subsets])


def make_clusters(cluster_count, cluster_size, seed=0, row_count=60):
    """Column j is a near-copy of the others of cluster j // cluster_size."""
    rng = np.random.default_rng(seed)
    X = np.repeat(rng.normal(size=(row_count, cluster_count)), cluster_size, axis=1)
    return X + rng.normal(0, 0.02, X.shape)


def make_mixed_frame(row_count=300):
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(row_count, 1)) + rng.normal(size=(row_count, 6))
    frame = pd.DataFrame({"x": np.exp(latent[:, 0]), "count": -latent[:, 1].round()})
    for index, level_count in enumerate((2, 2, 4, 7), 2):
        frame[f"c{index}"] = pd.qcut(latent[:, index], level_count, labels=False).astype(str)
    return frame


def test_associations_equal_scipys():
    frame = make_mixed_frame()
    actual, n = pd.DataFrame(compute_matrix(frame), list(frame), list(frame)), len(frame)
    np.testing.assert_allclose(actual, actual.T, atol=1e-12)
    assert actual.x["count"] == pytest.approx(abs(stats.spearmanr(frame.x, frame["count"])[0]))
    assert actual.x.c2 == pytest.approx(abs(stats.spearmanr(frame.x, frame.c2 == "1")[0]))
    phi = stats.contingency.association(pd.crosstab(frame.c2, frame.c3))
    assert actual.c2.c3 == pytest.approx(phi)
    # Kelley's epsilon squared, from the Kruskal-Wallis statistic of 7 groups.
    h = stats.kruskal(*(values for _, values in frame.x.groupby(frame.c5))).statistic
    assert actual.x.c5**2 == pytest.approx((h - 6) / (n - 7))
    v = stats.contingency.association(pd.crosstab(frame.c4, frame.c5))
    assert actual.c4.c5**2 == pytest.approx(1 - (1 - v**2) * (n - 1) / (n - 7))


def test_missing_values_constants_and_many_levels():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(400) < 0.3, np.nan, rng.normal(size=400))
    codes = rng.integers(150, size=(2, 400))
    frame = pd.DataFrame({"x": x, "transformed": -np.exp(x) * 1e300})
    frame["level"] = np.where(codes[0] < 20, None, codes[0].astype(str))
    frame["renamed"] = frame.level.map(lambda level: f"{level[::-1]}!", na_action="ignore")
    frame = frame.assign(other=codes[1].astype(str), constant=1.0, empty=np.nan, label="a")
    matrix = compute_matrix(frame)
    assert [matrix[0, 1], matrix[2, 3]] == pytest.approx([1, 1])
    assert matrix[4, :4].max() < 0.2
    assert not matrix[5:].any()


@pytest.mark.parametrize("shape", [(200_000, 6), (60, 3000)])
def test_redundancy_of_tall_and_wide_tables_is_close_to_the_exact_value(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) + rng.normal(size=(shape[0], 1)) * rng.random(shape[1]) * 2
    exact = np.abs(np.corrcoef(stats.rankdata(X, axis=0).T))
    associations = Associations(as_table(X))
    for size in (5, shape[1]):
        expected = exact[np.triu_indices(size, 1)].mean()
        assert associations.compute_redundancy(np.arange(size)) == pytest.approx(expected, abs=0.02)
    assert associations.compute_redundancy(np.arange(1)) is None


def test_blocks_equal_the_full_matrix(monkeypatch):
    expected = compute_matrix(make_mixed_frame())
    monkeypatch.setattr(association, "_MAX_MATRIX_ENTRIES", 1)
    monkeypatch.setattr(association, "_BLOCK_VECTORS", 3)
    np.testing.assert_allclose(compute_matrix(make_mixed_frame()), expected, atol=1e-12)


def test_published_examples():
    X = make_clusters(3, 1)[:, [0, 0, 1, 2]]
    assert compute_adjusted_index(X, [[0, 2], [1, 2]]) == 1
    # Only neighbours are near-copies, as with a similarity of 0.92 ** |i - j|.
    covariance = 0.935 ** np.abs(np.subtract.outer(range(10), range(10)))
    X = np.random.default_rng(0).multivariate_normal(np.zeros(10), covariance, 5000)
    index = compute_adjusted_index(X, [range(3), range(4), range(5)])
    assert index == pytest.approx(0.5622, abs=0.005)


@pytest.mark.parametrize("seed", range(2, 5))
def test_adjusted_stability_equals_the_formula_over_all_subsets(seed, monkeypatch):
    monkeypatch.setattr(adjusted_stability, "_MAX_SIMULATIONS", 200_000)
    monkeypatch.setattr(adjusted_stability, "_MIN_SIMULATIONS", 200_000)
    rng = np.random.default_rng(seed)
    cluster = rng.integers(6, size=7)

    def count_agreement(first, second):
        first, second = set(first), set(second)
        removed, added = cluster[list(first - second)], cluster[list(second - first)]
        swaps = min(np.isin(removed, added).sum(), np.isin(added, removed).sum())
        return len(first & second) + swaps

    def compute_pair_score(first, second):
        candidates = product(
            combinations(range(7), len(first)), combinations(range(7), len(second))
        )
        chance = np.mean([count_agreement(*pair) for pair in candidates])
        maximum = math.sqrt(len(first) * len(second))
        return (count_agreement(first, second) - chance) / (maximum - chance)

    subsets = [rng.permutation(7)[: rng.integers(1, 4)] for _ in range(4)]
    expected = np.mean([compute_pair_score(*pair) for pair in combinations(subsets, 2)])
    actual = compute_adjusted_index(make_clusters(6, 1)[:, cluster], subsets)
    assert actual == pytest.approx(expected, abs=0.005)


def test_without_near_copies_it_equals_nogueiras_index_for_one_size():
    rng = np.random.default_rng(0)
    subsets = [rng.permutation(8)[:5] for _ in range(10)]
    expected = compute_nogueira_index(subsets, 30).value
    assert compute_adjusted_index(make_clusters(30, 1), subsets) == pytest.approx(expected)


@pytest.mark.parametrize(("cluster_count", "size"), [(40, 12), (1000, 60), (1000, 1500)])
def test_random_subsets_score_0_and_swaps_1_in_any_column_order(cluster_count, size):
    rng, X = np.random.default_rng(0), make_clusters(cluster_count, 4)
    order = rng.permutation(X.shape[1])
    stabilities = [AdjustedStability(Associations(as_table(data))) for data in (X, X[:, order])]
    subsets = [rng.permutation(X.shape[1])[:size] for _ in range(10)]
    index = stabilities[0].compute_index(subsets)
    assert index == pytest.approx(0, abs=0.07)
    assert index == stabilities[1].compute_index([np.argsort(order)[one] for one in subsets])
    count = min(size, cluster_count)
    swapped = [4 * np.arange(count) + rng.integers(4, size=count) for _ in range(10)]
    assert stabilities[0].compute_index(swapped) == pytest.approx(1)


def test_undefined_cases_have_no_value():
    X = make_clusters(4, 1)
    for subsets in ([], [[0]], [[], []], [range(4), range(4)]):
        assert compute_adjusted_index(X, subsets) is None
    assert compute_adjusted_index(make_clusters(1, 8), [[0, 1], [2, 3]]) is None
    assert compute_adjusted_index(X, [[0], [0], []]) == pytest.approx(1 / 3)


def test_a_study_reports_both_metrics(tmp_path):
    X = make_clusters(8, 3, row_count=200)
    frame = pd.DataFrame(X).add_prefix("x")
    data = from_frame(frame, (X[:, 0] + 0.7 * X[:, 3] > 0).astype(int))
    overrides = ["method=anova,mrmr", "k=2", "stability.resamples=10"]
    study = compute_study(tmp_path, *QUICK, *overrides, data=data)
    correlations = frame.corr("spearman").abs()
    expected = [np.mean([correlations.loc[f.features] for f in r.folds]) for r in study.results]
    assert study.cells.redundancy.tolist() == pytest.approx(expected)
    summary = study.summary.set_index("method")
    assert summary.redundancy.anova > 0.99 and summary.redundancy.mrmr < 0.2
    assert summary.adjusted_stability.tolist() == [1, 1] and summary.stability.max() < 0.8
