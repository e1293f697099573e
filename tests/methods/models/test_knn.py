import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from wrapper_data import make_mixed_data, make_numeric_data, split_train_test, standardize_split

from fsbench.methods.core.problem import as_problem
from fsbench.methods.core.table import as_table
from fsbench.methods.models.knn import KNN, NeighbourSpace


def predict_by_definition(train, test, k):
    distances = 0
    for X_train, X_test, nominal in zip(
        train.table.values.T, test.values.T, test.nominal, strict=True
    ):
        if nominal:
            X_train, X_test = np.nan_to_num(X_train, nan=-1), np.nan_to_num(X_test, nan=-1)
            distances += 2 * (X_test[:, None] != X_train) / (X_train[:, None] != X_train).mean()
        else:
            X_train, X_test = (np.nan_to_num(x, nan=np.nanmean(X_train)) for x in (X_train, X_test))
            distances += (X_test[:, None] - X_train) ** 2 / X_train.var()
    last = np.sort(distances, axis=1)[:, [k - 1]]
    tied = np.isclose(distances, last, rtol=1e-10, atol=0)
    inside = (distances < last) & ~tied
    weights = inside + tied * ((k - inside.sum(1)) / tied.sum(1))[:, None]
    return weights @ train.encode_outputs() / k


@pytest.mark.parametrize("classes", [0, 2, 6])
@pytest.mark.parametrize("k", [1, 5, 12])
def test_agrees_with_scikit_learn_where_no_distances_tie(classes, k):
    train, test = split_train_test(*make_numeric_data(200, 11, classes))
    X_train, X_test = standardize_split(train, test)
    if classes:
        expected = KNeighborsClassifier(k).fit(X_train, train.y).predict_proba(X_test)
    else:
        expected = KNeighborsRegressor(k).fit(X_train, train.y).predict(X_test)[:, None]
    np.testing.assert_allclose(KNN(k).fit_predict(train, test.table, 0), expected, atol=1e-12)


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("kept", [[0], [1], [0, 1, 3], [3, 4], list(range(8))])
def test_levels_missing_values_and_ties_follow_the_definition(classes, kept):
    train, test = (
        part.select_columns(kept)
        for part in split_train_test(*make_mixed_data(200, classes=classes))
    )
    expected = predict_by_definition(train, test.table, 5)
    np.testing.assert_allclose(KNN().fit_predict(train, test.table, 0), expected, atol=1e-12)


def test_equidistant_rows_split_the_vote():
    train = as_problem([[0.1], [0.3], [7.7]], [0, 1, 1])
    assert KNN(1).fit_predict(train, as_table([[0.2]]), 0).tolist() == [[0.5, 0.5]]


def test_the_order_of_training_rows_does_not_matter():
    train, test = (
        part.select_columns([0, 1, 3]) for part in split_train_test(*make_mixed_data(300))
    )
    first = KNN().fit_predict(train, test.table, 0)
    by_class = KNN().fit_predict(train.select_rows(np.argsort(train.y)), test.table, 0)
    np.testing.assert_allclose(by_class, first, atol=1e-12)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("p", [6, 150])
def test_adding_or_dropping_a_feature_equals_recomputing(seed, p):
    X, y = make_mixed_data(120, p, classes=seed % 2 * 4, seed=seed)
    X.loc[0, "2"] = 1e30  # in a test row, where it dwarfs every other term
    train, test = split_train_test(X, y)
    space, rng = (
        NeighbourSpace.from_problem(train, test.table, 1 + seed),
        np.random.default_rng(seed),
    )
    for size in (0, 1, 2, p // 2, p):
        kept = np.sort(rng.permutation(p)[:size])
        for sign, changed in ((-1, kept), (1, np.setdiff1d(np.arange(p), kept))):
            if len(changed):
                expected = [space.predict(np.setxor1d(kept, [c])) for c in changed]
                np.testing.assert_allclose(
                    space.predict_toggled(kept, changed, sign), expected, atol=1e-12
                )


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_scale_does_not_matter(scale):
    X, y = make_numeric_data()
    results = [
        KNN().fit_predict(a, b.table, 0)
        for a, b in (split_train_test(X, y), split_train_test(X * scale, y))
    ]
    np.testing.assert_allclose(*results)


def test_fewer_rows_than_neighbours_give_the_prior():
    train = as_problem([[0.0], [1], [2], [3]], [0, 0, 0, 1])
    assert KNN(9).fit_predict(train, as_table([[1e308]]), 0).tolist() == [[0.75, 0.25]]


def test_the_row_cap_is_seeded_and_keeps_the_priors_of_all_rows():
    train, test = split_train_test(*make_numeric_data(600))
    first, again, other = (KNN(max_rows=50).fit_predict(train, test.table, s) for s in (0, 0, 1))
    assert (first == again).all()
    assert (first != other).any()
    rare = as_problem(pd.DataFrame({"x": ["a"] * 1000}), [0] * 999 + [1])
    votes = KNN(max_rows=10).fit_predict(rare, rare.table.select_rows([0]), 0)
    np.testing.assert_allclose(votes, [[0.999, 0.001]])


@pytest.mark.parametrize("params", [{"neighbours": 0}, {"neighbours": 2.5}, {"max_rows": 0}])
def test_an_invalid_parameter_is_named_in_the_error(params):
    train, test = split_train_test(*make_numeric_data())
    with pytest.raises(ValueError, match=f"{next(iter(params))} must be"):
        KNN(**params).fit_predict(train, test.table, 0)
