import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial import KDTree
from scipy.special import digamma
from sklearn.datasets import make_friedman1
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.metrics import mutual_info_score

from fsbench.methods import MutualInfoKDE, MutualInfoKNN
from fsbench.methods.filters.windows import compute_radii_2d

BOTH = pytest.mark.parametrize("method", [MutualInfoKNN, MutualInfoKDE])


@pytest.mark.parametrize("neighbours", [1, 3, 8])
@pytest.mark.parametrize("sizes", [(150, 150), (200, 90, 20, 1), (20,) * 15])
def test_knn_agrees_with_scikit_learn_on_classes(neighbours, sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(0).normal(size=(len(y), 6)) + y[:, None] * np.linspace(0, 3, 6)
    expected = mutual_info_classif(X, y, n_neighbors=neighbours, random_state=0) / np.log(2)
    scores = MutualInfoKNN(neighbours=neighbours, task="classification").fit(X, y).scores_
    np.testing.assert_allclose(scores, expected, atol=1e-9)


def test_knn_follows_ross_on_classes_with_fewer_rows_than_neighbours():
    # On classes this small scikit-learn takes rounded distances, and miscounts some rows.
    y = np.repeat(np.arange(5), [40, 5, 4, 3, 2])
    x = np.random.default_rng(0).normal(size=len(y)) + y
    terms = []
    for value, label in zip(x, y, strict=True):
        missing, size = np.abs(x - value), np.sum(y == label)
        k = min(3, size - 1)
        within = np.sum(missing < np.sort(missing[y == label])[k])
        terms.append(digamma(len(y)) + digamma(k) - digamma(size) - digamma(within))
    assert MutualInfoKNN(task="classification").fit(x[:, None], y).scores_ == pytest.approx(
        [np.mean(terms) / np.log(2)]
    )


@pytest.mark.parametrize("neighbours", [1, 3, 8])
def test_knn_agrees_with_scikit_learn_on_a_continuous_target(neighbours):
    X, y = make_friedman1(600, 8, random_state=0)
    X[:, 3] = np.floor(4 * X[:, 3])
    expected = mutual_info_regression(
        X, y, discrete_features=[3], n_neighbors=neighbours, random_state=0
    )
    scores = MutualInfoKNN(neighbours=neighbours).fit(X, y).scores_
    np.testing.assert_allclose(scores, expected / np.log(2), atol=1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_radii_in_the_plane_are_those_of_a_tree(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([2, 5, 48, 49, 300, 2000]))
    k = int(rng.integers(1, min(n, 7)))
    x, y = rng.standard_cauchy((2, n)).round(seed % 3)
    y = np.sort(y)
    expected = KDTree(np.c_[x, y]).query(np.c_[x, y], k + 1, p=np.inf)[0][:, k]
    np.testing.assert_array_equal(compute_radii_2d(x, y, np.argsort(x), k), expected)


@BOTH
def test_discrete_columns_are_counted(method):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=300)
    few, many = y + rng.integers(3, size=300), 10 * y + rng.integers(25, size=300)
    frame = pd.DataFrame({"few": few, "nominal": pd.Categorical(many)})
    expected = [mutual_info_score(x, y) / np.log(2) for x in (few, many)]
    assert method().fit(frame, y).scores_ == pytest.approx(expected)


@BOTH
def test_ties_do_not_hide_a_perfect_column(method):
    x = np.array([0] + [5] * 7)
    assert method().fit(x[:, None], x > 0).scores_ == pytest.approx([0.544], abs=1e-3)


@BOTH
def test_rows_sorted_by_class_give_a_mostly_zero_column_no_information(method):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 5)) * (rng.random((2000, 5)) < 0.1)
    assert method().fit(X, np.arange(2000) < 1000).scores_.max() < 0.04


@BOTH
@pytest.mark.parametrize("rho", [0.0, 0.5, 0.8])
def test_two_gaussians_have_their_closed_form(method, rho):
    x, y = np.random.default_rng(0).multivariate_normal([0, 0], [[1, rho], [rho, 1]], 10_000).T
    exact = -np.log2(1 - rho**2) / 2
    assert method().fit(x[:, None], y).scores_ == pytest.approx([exact], abs=0.03)


@BOTH
def test_two_gaussian_classes_have_the_entropy_of_their_mixture(method):
    y = np.arange(10_000) % 2
    x = np.random.default_rng(0).normal(size=len(y)) + 2 * y
    grid = np.linspace(-8, 10, 2001)
    mixture = (stats.norm.pdf(grid) + stats.norm.pdf(grid, 2)) / 2
    exact = (-np.trapezoid(mixture * np.log(mixture), grid) - stats.norm.entropy()) / np.log(2)
    assert method().fit(x[:, None], y).scores_ == pytest.approx([exact], abs=0.02)


@pytest.mark.parametrize("bandwidth", [0.5, 1.0])
def test_the_grid_agrees_with_a_sum_over_all_pairs_of_rows(bandwidth):
    X, y = make_friedman1(400, 6, random_state=0)

    def compute_kernel(values):
        z = stats.norm.ppf((stats.rankdata(values) - 0.5) / 400)
        return stats.norm.pdf(z[:, None], z, bandwidth * 400 ** (-1 / 6))

    expected = [
        np.log2(
            (compute_kernel(x) * compute_kernel(y)).mean(0)
            / compute_kernel(x).mean(0)
            / compute_kernel(y).mean(0)
        ).mean()
        for x in X.T
    ]
    scores = MutualInfoKDE(bandwidth=bandwidth).fit(X, y).scores_
    np.testing.assert_allclose(scores, expected, atol=0.006)


@BOTH
def test_being_missing_is_information(method):
    y = np.arange(400) % 2
    x = np.where(y, np.nan, np.random.default_rng(0).normal(size=400))
    assert method().fit(x[:, None], y).scores_ == pytest.approx([1.0], abs=0.05)


@BOTH
def test_all_five_columns_of_friedman_1_come_first(method):
    X, y = make_friedman1(2000, 10, noise=1.0, random_state=0)
    assert method(5).fit(X, y).get_support(indices=True).tolist() == [0, 1, 2, 3, 4]
