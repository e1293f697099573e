"""Edge-case tables and parameters, through every wrapper and every kind of inner model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from wrapper_data import make_numeric_data

from fsbench.methods import LOCO, RFE, RFECV, Backward, Forward, Genetic

SEARCHES = [
    method(model=model)
    for method in (Forward, Backward, LOCO, Genetic)
    for model in ("knn", "linear")
]
WRAPPERS = [*SEARCHES, RFE(), RFECV()]
REFITS = [method(model=LogisticRegression()) for method in (Forward, RFE, RFECV)]


def select_first(selector, X, y):
    fitted = clone(selector).fit(X, y)
    return fitted.order_[:1].tolist() if fitted.kind == "ranking" else [*fitted.get_support(True)]


@pytest.mark.parametrize("selector", WRAPPERS + REFITS, ids=repr)
def test_a_class_rarer_than_the_folds_still_picks_the_separating_column(selector):
    X, y = np.random.default_rng(0).normal(size=(40, 5)), np.r_[[0] * 37, [1] * 3]
    X[:, 3] += 10 * y
    assert select_first(selector, X, y) == [3]


@pytest.mark.parametrize("selector", WRAPPERS + REFITS, ids=repr)
def test_a_fold_that_trains_on_one_class_does_no_harm(selector):
    rows = np.arange(12)
    X, y = np.c_[rows % 2, rows % 3, np.r_[np.linspace(0, 0.01, 11), 1]], rows == 11
    # The lone row is never learned and tested at once, so the best a subset can do is raise no
    # false alarm. Column 2 raises none, nor does the empty subset, which Genetic finds cheaper.
    assert select_first(selector, X, y) == ([] if isinstance(selector, Genetic) else [2])


@pytest.mark.parametrize("method", [Forward, Backward, LOCO, Genetic, RFECV])
@pytest.mark.parametrize("seed", range(5))
def test_a_row_cap_keeps_the_rows_of_a_rare_class(method, seed):
    X, y = np.random.default_rng(seed).normal(size=(20_000, 6)), np.arange(20_000) < 100
    X[:, 4] += 2 * y
    selector = method(max_rows=500).clone_with(k=1).fit(X, y)
    assert selector.get_support()[4]
    assert selector.note_ == "max_rows: used 500 rows"


@pytest.mark.parametrize("selector", WRAPPERS, ids=repr)
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_nominal_column_is_never_taken_as_ordered(selector, task):
    rng = np.random.default_rng(0)
    level = np.arange(240) % 12
    X = pd.DataFrame({"a": rng.normal(size=240), "b": pd.Categorical(level), "c": rng.random(240)})
    assert select_first(clone(selector).set_params(task=task), X, level % 3 == 1) == [1]


@pytest.mark.parametrize("selector", WRAPPERS, ids=repr)
@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_scales_and_offsets_change_nothing(selector, classes, scale):
    X, y = make_numeric_data(classes=classes)
    moved = clone(selector).fit((X + 1e4) * scale, y if classes else (y + 1e4) / scale)
    if not classes and moved.kind == "ranking":
        assert moved.order_[0] == 0
    assert (moved.get_support() == clone(selector).fit(X, y).get_support()).all()


@pytest.mark.parametrize("selector", [s for s in WRAPPERS if s.kind == "ranking"], ids=repr)
@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(("n", "p"), [(2000, 10), (30, 80)])
def test_copies_of_a_column_rank_in_index_order(selector, classes, n, p):
    X, y = make_numeric_data(n, p, classes)
    order = list(clone(selector).set_params(k=1).fit_ranking(np.c_[X, X[:, : p // 2]], y))
    assert all(order.index(j) < order.index(p + j) for j in range(p // 2))


@pytest.mark.parametrize(
    "selector",
    [
        Forward(model="tree"),
        Forward(neighbours=0),
        Forward(max_columns=0),
        Backward(folds=1),
        LOCO(max_rows=2),
        Genetic(population=1),
        Genetic(generations=0),
        Genetic(patience=0),
        Genetic(size_penalty=-1),
        RFE(model="knn"),
        RFE(C=0),
        RFE(step=0),
        RFECV(folds=2.5),
    ],
    ids=repr,
)
def test_an_invalid_parameter_is_named_in_the_error(selector):
    defaults = type(selector)().get_params()
    (name,) = (key for key, value in selector.get_params().items() if value != defaults[key])
    with pytest.raises(ValueError, match=f"{name} must be"):
        selector.fit(*make_numeric_data())


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("selector", WRAPPERS, ids=repr)
def test_a_test_value_of_extreme_magnitude_leaves_scores_finite(selector):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = X[:, 2].copy()
    X[:, 0] *= 1e-200
    X[0, 0] = 1e200
    fitted = clone(selector).clone_with(k=1).fit(X, y)
    assert fitted.get_support()[2]
    assert np.isfinite(getattr(fitted, "cv_scores_", 0)).all()
