import numpy as np
import pandas as pd
import pytest

from fsbench import methods

UNIVARIATE = ["ANOVA", "Pearson", "Spearman", "MutualInfoKNN", "MutualInfoKDE"]
SCORERS = [*UNIVARIATE, "ReliefF", "LaplacianScore"]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def compute_scores(name, X, y):
    return getattr(methods, name)().fit(X, y).scores_


@pytest.fixture(params=["classes", "continuous"])
def data(request):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(151, 5))
    y = X[:, 0] + 0.5 * X[:, 1] + 0.3 * rng.normal(size=151)
    return X, np.digitize(y, [-1, 1]) if request.param == "classes" else y


@pytest.mark.parametrize("name", [*SCORERS, "Variance"])
def test_copies_of_a_tied_column_with_missing_values_get_equal_scores(name, data):
    X, y = data
    x = np.where(np.arange(151) % 11, X[:, 0].round(1), np.nan)
    first, *others = compute_scores(name, np.c_[x, X, x, X, X, x], y)[[0, 6, 17]]
    assert first > 0
    assert others == pytest.approx([first, first], rel=1e-13)


@pytest.mark.parametrize("name", SCORERS)
def test_units_and_offsets_change_no_score(name, data):
    X, y = data
    moved = X * [1e300, 1e-300, 1, 3e307, 7] + [0, 0, 1e6, 0, -5]
    target = y * 1e200 if y.dtype == float else y
    np.testing.assert_allclose(
        compute_scores(name, moved, target), compute_scores(name, X, y), atol=1e-7
    )


@pytest.mark.parametrize("name", SCORERS)
def test_reversed_columns_get_reversed_scores_when_distances_tie(name, data):
    X, y = data[0].round(), data[1]
    np.testing.assert_allclose(
        compute_scores(name, X[:, ::-1], y)[::-1], compute_scores(name, X, y), atol=1e-12
    )


@pytest.mark.parametrize("name", [*SCORERS, "Variance"])
@pytest.mark.parametrize("y", [[0, 1], ["a", "b", "c"], [0.5, 1.5, 4.25]])
def test_a_few_awkward_rows_get_finite_scores(name, y):
    frame = pd.DataFrame({"x": [1.0, 2, 4], "gap": [np.nan, 1, 1], "id": list("pqr")})
    assert np.isfinite(compute_scores(name, frame[: len(y)], y)).all()


@pytest.mark.parametrize("name", [*UNIVARIATE, "ReliefF"])
def test_only_relieff_finds_a_xor_pair(name):
    found = 0
    for seed in range(10):
        X = np.random.default_rng(seed).integers(2, size=(500, 20))
        found += getattr(methods, name)(2).fit(X, X[:, 4] ^ X[:, 9]).get_support()[[4, 9]].all()
    assert found == (10 if name == "ReliefF" else 0)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("Variance", "threshold", -1),
        ("CorrelationPruning", "threshold", 1.5),
        ("MutualInfoKNN", "neighbours", 0),
        ("MutualInfoKDE", "bandwidth", 0),
        ("MutualInfoKDE", "bins", "many"),
        ("ReliefF", "max_rows", 1),
        ("LaplacianScore", "neighbours", 2.5),
    ],
)
def test_a_bad_parameter_is_named(name, parameter, value, data):
    with pytest.raises(ValueError, match=f"{parameter} must be"):
        getattr(methods, name)(**{parameter: value}).fit(*data)
