import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from wrapper_data import make_mixed_data, make_numeric_data, split_train_test

from fsbench.methods.core.design import Design
from fsbench.methods.core.problem import as_problem
from fsbench.methods.core.table import as_table
from fsbench.methods.models import linear
from fsbench.methods.models.linear import Linear


def predict_reference(train, test, C=1.0):
    design = Design.fit(train.table)
    X_train, X_test = design.transform(train.table), design.transform(test.table)
    if not train.n_classes:
        return Ridge(1 / C).fit(X_train, train.y).predict(X_test)[:, None]
    model = LogisticRegression(C=C, solver="newton-cg", tol=1e-10)
    return model.fit(X_train, train.y).predict_proba(X_test)


@pytest.mark.parametrize("table", [make_numeric_data, make_mixed_data])
@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize(("n", "p", "C"), [(300, 8, 1.0), (300, 8, 0.01), (45, 200, 10.0)])
def test_agrees_with_scikit_learn(table, classes, n, p, C):
    train, test = split_train_test(*table(n, p, classes))
    ours = Linear(C).fit_predict(train, test.table, 0)
    np.testing.assert_allclose(ours, predict_reference(train, test, C), atol=1e-4)


@pytest.mark.parametrize("C", [1.0, 1e6])
def test_separable_classes_and_a_class_of_one_row_converge(C):
    y = np.r_[np.arange(3).repeat(200), 3]
    train = as_problem(np.c_[y, y**2, y], y)
    assert (Linear(C).fit_predict(train, train.table, 0).argmax(1) == y)[:-1].all()


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_many_levels_go_sparse_and_give_the_same_model(classes, monkeypatch):
    X, y = make_mixed_data(1500, classes=classes)
    X["many"] = pd.Categorical(np.random.default_rng(0).integers(80, size=len(y)))
    train, test = split_train_test(X, y)
    monkeypatch.setattr(linear, "DENSE_CELLS", 0)
    assert sparse.issparse(linear._fit_encoder(Design.fit(train.table), train.table)[0])
    ours = Linear().fit_predict(train, test.table, 0)
    assert np.abs(ours - predict_reference(train, test)).mean() < 0.002


def test_a_class_with_no_training_row_has_probability_zero():
    train, test = split_train_test(*make_numeric_data(200, classes=4))
    train = train.select_rows(np.flatnonzero(train.y != 1))
    ours = Linear().fit_predict(train, test.table, 0)
    assert not ours[:, 1].any()
    np.testing.assert_allclose(ours[:, [0, 2, 3]], predict_reference(train, test), atol=1e-4)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scales_of_columns_and_target_do_not_matter(scale):
    X, y = make_numeric_data(classes=0)
    train, test = split_train_test(X * scale, y / scale)
    ours = Linear().fit_predict(train, test.table, 0)
    np.testing.assert_allclose(ours * scale, predict_reference(*split_train_test(X, y)))


def test_a_test_value_near_the_largest_float_gives_finite_probabilities():
    train = as_problem([[0.0], [1e-3], [2e-3], [3e-3]], [0, 0, 1, 1])
    assert Linear().fit_predict(train, as_table([[1e308]]), 0).tolist() == [[0, 1]]


def test_an_invalid_penalty_is_named_in_the_error():
    train, test = split_train_test(*make_numeric_data())
    with pytest.raises(ValueError, match="C must be a number above 0"):
        Linear(0).fit_predict(train, test.table, 0)
