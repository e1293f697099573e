import numpy as np
import pandas as pd
import pytest
import skrebate
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification, make_friedman1

from fsbench.methods import LaplacianScore, ReliefF
from fsbench.methods.core.table import as_table
from fsbench.methods.filters import graph


def make_mixed_table(n, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 3)) * [1, 50, 0.01], columns=list("abc"))
    frame.loc[::9, "a"] = np.nan
    frame["level"] = rng.choice(["x", "y", "z", None], n)
    return frame


def compute_differences(frame):
    """(n, n, columns), by the definition."""
    numbers = frame[list("abc")].pipe(lambda part: part.fillna(part.mean())).to_numpy()
    level = frame["level"].fillna("missing").to_numpy(str)
    distances = np.abs(numbers[:, None] - numbers) / np.ptp(numbers, axis=0)
    return np.dstack([distances, level[:, None] != level])


@pytest.mark.parametrize("classes", [2, 4])
def test_relieff_agrees_with_skrebate(classes):
    # skrebate weighs all other classes alike, which is right when they are equally common.
    X, y = make_classification(120, 8, n_informative=4, n_classes=classes, flip_y=0, random_state=0)
    expected = skrebate.ReliefF(n_neighbors=10).fit(X, y).feature_importances_
    np.testing.assert_allclose(ReliefF().fit(X, y).scores_, expected, atol=1e-12)


def test_relieff_weighs_misses_by_their_priors_and_copes_with_tiny_classes():
    y = np.repeat([0, 1, 2, 3], [50, 26, 3, 1])
    frame = make_mixed_table(80)
    diff, priors, expected = compute_differences(frame), np.bincount(y) / 80, np.zeros(4)
    for i in range(80):
        order = [j for j in np.argsort(diff[i].sum(axis=1)) if j != i]
        for c in range(4):
            if near := [j for j in order if y[j] == c][:5]:
                weight = -1 if c == y[i] else priors[c] / (1 - priors[y[i]])
                expected += weight * diff[i, near].mean(axis=0) / 80
    np.testing.assert_allclose(ReliefF(neighbours=5).fit(frame, y).scores_, expected, atol=1e-12)


@pytest.mark.parametrize("pairs", [3000, 2**24])
def test_regression_agrees_with_skrebate_in_any_blocks(monkeypatch, pairs):
    monkeypatch.setattr(graph, "BLOCK_PAIRS", pairs)
    X, y = make_friedman1(150, 6, noise=1.0, random_state=0)
    expected = skrebate.ReliefF(n_neighbors=5).fit(X, y).feature_importances_
    np.testing.assert_allclose(ReliefF(neighbours=5).fit(X, y).scores_, expected, atol=1e-12)


def test_a_binary_column_that_decides_a_continuous_target_scores_as_in_skrebate():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 5))
    X[:, 3] = np.arange(200) % 2
    y = 3 * X[:, 3] + 0.3 * rng.normal(size=200)
    expected = skrebate.ReliefF(n_neighbors=10).fit(X, y).feature_importances_[3]
    assert ReliefF().fit(X, y).scores_[3] == pytest.approx(expected)
    assert expected > 0.99


def test_regression_handles_levels_missing_values_and_rows_that_have_few_hits():
    frame = make_mixed_table(80)
    y, diff, expected = np.exp(frame["b"].to_numpy() / 30), compute_differences(frame), np.zeros(4)
    for i in range(80):
        order = [j for j in np.argsort(diff[i].sum(axis=1)) if j != i]
        for sign in (-1, 1):
            if near := [j for j in order if sign * (abs(y[i] - y[j]) - y.std(ddof=1)) > 0][:10]:
                expected += sign * diff[i, near].mean(axis=0) / 80
    np.testing.assert_allclose(ReliefF().fit(frame, y).scores_, expected, atol=1e-12)


def test_regression_finds_the_five_columns_of_friedman_1():
    X, y = make_friedman1(1000, 10, noise=1.0, random_state=0)
    assert ReliefF(5).fit(X, y).get_support(indices=True).tolist() == [0, 1, 2, 3, 4]


def test_relieff_finds_all_of_madelons_relevant_columns(real):
    relevant = [28, 48, 64, 105, 128, 153, 241, 281, 318, 336]
    relevant += [338, 378, 433, 442, 451, 453, 455, 472, 475, 493]
    assert ReliefF(20).fit(*real("madelon")).get_support(indices=True).tolist() == relevant


def test_sorted_rows_do_not_decide_between_equally_near_neighbours():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(600, 3))
    y = X[:, 0] + 0.3 * rng.normal(size=600)
    order = np.argsort(y)
    scores = [ReliefF(neighbours=100).fit(X[rows], y[rows]).scores_ for rows in (order, ...)]
    np.testing.assert_allclose(*scores, atol=0.02)


def test_a_row_cap_is_noted_and_estimates_the_scores_of_all_rows():
    X = np.random.default_rng(0).integers(2, size=(3000, 20))
    y = X[:, 4] ^ X[:, 9]
    selector = ReliefF(max_rows=501).fit(X, y)
    np.testing.assert_allclose(selector.scores_, ReliefF().fit(X, y).scores_, atol=0.025)
    assert selector.note_ == "scored on 501 of 3,000 rows"


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("pairs", [1, 3000, 2**24])
def test_neighbours_are_exact_in_any_blocks_and_below_single_precision(monkeypatch, squared, pairs):
    monkeypatch.setattr(graph, "BLOCK_PAIRS", pairs)
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(203, 1)) + 1e-7 * rng.normal(size=(203, 21))
    labels, space = (
        rng.integers(3, size=203),
        graph.MetricSpace.from_table(as_table(X), squared=squared),
    )
    dense = cdist(space.rows, space.rows, "sqeuclidean" if squared else "cityblock")
    np.fill_diagonal(dense, np.inf)
    expected = np.hstack([np.sort(dense[:, labels == c])[:, :4] for c in range(3)]).ravel()
    row, neighbour, distances = space.find_neighbours(labels, 4, 203, exact=True)
    np.testing.assert_allclose(distances, expected, rtol=1e-9)
    np.testing.assert_allclose(dense[row, neighbour], expected, rtol=1e-9)
    quick = space.find_neighbours(labels, 4, 203, exact=False)[1]
    np.testing.assert_array_equal(np.sort(quick.reshape(-1, 4)), np.sort(neighbour.reshape(-1, 4)))


def test_the_laplacian_score_follows_the_dense_formula():
    frame = make_mixed_table(90)
    numbers = frame[list("abc")].pipe(lambda part: part.fillna(part.mean())).to_numpy()
    F = np.c_[numbers / numbers.std(axis=0), pd.get_dummies(frame["level"], dummy_na=True)]
    squares = cdist(F, F, "sqeuclidean")
    joined = np.zeros((90, 90), bool)
    np.put_along_axis(joined, np.argsort(squares)[:, 1:6], True, axis=1)
    joined |= joined.T
    S = joined * np.exp(-squares / squares[joined].mean())
    D = np.diag(S.sum(axis=1))
    F -= (D @ F).sum(axis=0) / D.sum()
    top, bottom = (np.add.reduceat(np.diag(F.T @ M @ F), [0, 1, 2, 3]) for M in (D - S, D))
    np.testing.assert_allclose(LaplacianScore().fit(frame).scores_, 1 - top / bottom, rtol=1e-9)


@pytest.mark.parametrize("max_rows", [None, 150])
def test_the_laplacian_score_prefers_the_columns_that_form_clusters(max_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 8))
    X[:, [2, 5]] += 8 * rng.integers(2, size=(300, 1))
    selector = LaplacianScore(2, max_rows=max_rows).fit(X)
    assert bool(selector.note_) == bool(max_rows)
    assert selector.get_support(indices=True).tolist() == [2, 5]
