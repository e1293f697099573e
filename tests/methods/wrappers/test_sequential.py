import numpy as np
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from wrapper_data import make_numeric_data

from fsbench.methods import Backward, Forward
from fsbench.methods.core.folds import make_folds
from fsbench.methods.core.problem import as_problem


@pytest.mark.parametrize("method", [Forward, Backward])
@pytest.mark.parametrize(
    ("model", "classes", "estimator"),
    [
        ("knn", 2, KNeighborsClassifier()),
        ("knn", 4, KNeighborsClassifier()),
        ("knn", 0, KNeighborsRegressor()),
        ("linear", 0, Ridge()),
    ],
)
def test_agrees_with_scikit_learn_on_the_same_folds(method, model, classes, estimator):
    X, y = make_numeric_data(120, 9, classes)
    # Going backward, scikit-learn drops the lower index of a tie, and we keep it.
    columns = slice(None, None, 1 if method is Forward else -1)
    reference = SequentialFeatureSelector(
        make_pipeline(StandardScaler(), estimator),
        n_features_to_select=5,
        direction=method.__name__.lower(),
        scoring="balanced_accuracy" if classes else "r2",
        cv=make_folds(as_problem(X, y), 5, 0),
    ).fit(X[:, columns], y)
    assert (method(5, model=model).fit(X, y).get_support() == reference.support_[columns]).all()


def test_backward_search_keeps_a_pair_that_only_matters_together():
    X = np.random.default_rng(0).integers(2, size=(500, 14))
    assert set(Backward(2).fit(X, X[:, 5] ^ X[:, 11]).order_[:2]) == {5, 11}


def test_a_forward_search_read_further_is_the_search_for_a_larger_size():
    X, y = make_numeric_data()
    assert list(Forward(2).fit_ranking(X, y)) == Forward(8).fit(X, y).order_.tolist()


@pytest.mark.parametrize("method", [Forward, Backward])
@pytest.mark.parametrize("bound", [{"max_columns": 10}, {"max_rows": 250}])
def test_a_bounded_search_sets_a_note_and_still_ranks_every_column(method, bound):
    X, y = make_numeric_data(400, 30, classes=0)
    selector = method(3, **bound)
    order = list(selector.fit_ranking(X[:, ::-1], y))
    assert next(iter(bound)) in selector.note_
    assert sorted(order) == list(range(30))
    assert set(order[:3]) == {27, 28, 29}
    assert method(3).fit(X, y).note_ == ""
