import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from fsbench.methods import ConditionalPermutation, Permutation


def make_decoy():
    """Column 1 is a noisy copy of column 0, and the target depends on columns 0 and 2."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 4))
    X[:, 1] = X[:, 0] + X[:, 1] / 2
    return X, 2 * X[:, 0] + X[:, 2] + rng.normal(size=2000)


@pytest.mark.parametrize("scoring", [None, "r2"])
def test_scores_equal_a_loop_over_scikit_learn(scoring):
    (X, y), (train, test) = make_decoy(), np.split(np.arange(2000), 2)
    model, rng = LinearRegression().fit(X[train], y[train]), np.random.default_rng(1)
    expected = np.full(4, r2_score(y[test], model.predict(X[test])))
    for j in np.tile(np.arange(4), 10):
        others, changed = np.delete(X, j, axis=1), X[test]
        predicted = LinearRegression().fit(others[train], X[train, j]).predict(others[test])
        changed[:, j] = predicted + rng.permutation(X[test, j] - predicted)
        expected[j] -= r2_score(y[test], model.predict(changed)) / 10
    selector = ConditionalPermutation(
        model=LinearRegression(), repeats=10, scoring=scoring, cv=[(train, test)]
    )
    np.testing.assert_allclose(selector.fit(X, y).scores_, expected, atol=0.02)


@pytest.mark.parametrize("scoring", [None, "mae"])
@pytest.mark.parametrize("is_nominal", [False, True])
def test_correlated_decoy_scores_about_zero(is_nominal, scoring):
    X, y = make_decoy()
    frame = pd.DataFrame(X)
    if is_nominal:
        frame[1] = pd.qcut(X[:, 0], 3).astype(str)
    conditional, marginal = (
        method(trees=20, tries=1, scoring=scoring).fit(frame, y).scores_
        for method in (ConditionalPermutation, Permutation)
    )
    assert abs(conditional[1]) < marginal[1] / 5
    assert conditional[[0, 2]].min() > 3 * abs(conditional[1])
    assert conditional[2] == pytest.approx(marginal[2], rel=0.2)
