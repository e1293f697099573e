"""A user's method gets the problem's folds and covariates, and its ties are no finding."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.feature_selection import (
    RFECV,
    SelectFromModel,
    SelectKBest,
    SelectPercentile,
    SequentialFeatureSelector,
)
from sklearn.linear_model import LassoCV, LinearRegression, RidgeCV
from sklearn.model_selection import KFold, check_cv
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fsbench.core.splitters import Splitter
from fsbench.methods.adapters.selectors import adapt_method
from fsbench.methods.core.base import MARGINAL_NOTE
from fsbench.methods.core.problem import as_problem

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 6))
Y = X[:, 4] + 0.1 * RNG.normal(size=60)
GROUPS = np.arange(60) % 12
SPLITTERS = {
    "grouped": Splitter(groups=GROUPS),
    "forward": Splitter(time=np.arange(60.0)),
    "cohort": Splitter(cohorts=GROUPS % 2),
    "duplicates": Splitter(duplicates=GROUPS),
}


def fit_method(method, splitter):
    problem = replace(as_problem(X, Y), splitter=splitter)
    return adapt_method(method).clone_with(k=1).fit(problem)


class RecordFolds(BaseEstimator):
    def __init__(self, record, cv=None):
        self.record, self.cv = record, cv

    def fit(self, X, y):
        self.record(self.cv)
        self.coef_ = np.arange(X.shape[1]) + 1.0
        return self


@pytest.mark.parametrize("kind", SPLITTERS)
@pytest.mark.parametrize("form", ["function", "estimator", "pipeline", "meta-estimator"])
@pytest.mark.parametrize("fold_count", [None, 3])
def test_an_unset_or_counted_cv_becomes_the_problems_splitter(kind, form, fold_count):
    received = []

    def score(X, y, cv=fold_count):
        received.append(cv)
        return X.var(axis=0)

    estimator = RecordFolds(lambda cv: received.append(cv), fold_count)
    method = {
        "function": score,
        "estimator": estimator,
        "pipeline": make_pipeline(StandardScaler(), estimator),
        "meta-estimator": make_pipeline(StandardScaler(), SelectFromModel(estimator)),
    }[form]
    fit_method(method, SPLITTERS[kind])
    folds = list(check_cv(received[0]).split(X, Y))
    assert len(folds) == received[0].get_n_splits() == (2 if kind == "cohort" else fold_count or 5)
    for train, test in folds:
        if kind == "forward":
            assert train.max() < test.min()
        else:
            assert not set(GROUPS[train]) & set(GROUPS[test])


@pytest.mark.parametrize(
    ("cv", "splitter"),
    [
        (None, Splitter()),
        (3, Splitter()),
        (KFold(4), SPLITTERS["grouped"]),
        (0, SPLITTERS["grouped"]),
    ],
)
def test_another_cv_is_left_as_it_is(cv, splitter):
    received = []
    fit_method(RecordFolds(lambda cv: received.append(cv), cv), splitter)
    assert repr(received) == repr([cv])


@pytest.mark.parametrize("kind", SPLITTERS)
def test_scikit_learns_searches_run_on_each_kind_of_split(kind):
    for method in (RFECV(LinearRegression()), SelectFromModel(LassoCV(alphas=5)), RidgeCV()):
        selector = fit_method(method, SPLITTERS[kind])
        assert selector.support_[4] and selector.note_ == ""


def test_folds_within_a_methods_own_folds_are_reported():
    method = SequentialFeatureSelector(LassoCV(alphas=2, cv=2), cv=2)
    selector = fit_method(method, SPLITTERS["grouped"])
    assert selector.get_support(indices=True).tolist() == [4]
    assert selector.note_ == "cv: folds within its own folds ignore the grouped split"


def score_residuals(X, y, covariates=None):
    if covariates is not None:
        y = y - LinearRegression().fit(covariates, y).predict(covariates)
    return np.abs(np.corrcoef(np.asarray(X).T, y)[-1, :-1])


class ResidualScores(BaseEstimator):
    def fit(self, X, y, covariates=None):
        self.scores_ = score_residuals(X, y, covariates)
        return self


@pytest.mark.parametrize(
    ("method", "expected", "note"),
    [
        (score_residuals, 1, ""),
        (ResidualScores(), 1, ""),
        (make_pipeline(StandardScaler(), ResidualScores()), 1, ""),
        (lambda X, y: score_residuals(X, y), 4, MARGINAL_NOTE),
    ],
)
def test_covariates_reach_the_methods_that_take_them(method, expected, note):
    selector = adapt_method(method).clone_with(k=1)
    y = 3 * X[:, 4] + X[:, 1]
    assert selector.fit(X, y).order_[0] == 4
    selector.fit(X, y, covariates=X[:, 4] + 0.01 * X[:, 0])
    assert (selector.order_[0], selector.note_) == (expected, note)


def build_constant_methods(value):
    def score(X, y):
        return np.full(X.shape[1], value)

    class Importances(BaseEstimator):
        def fit(self, X, y):
            self.feature_importances_ = score(X, y)
            return self

    return [
        score,
        Importances(),
        SelectKBest(score),
        SelectPercentile(score, percentile=50),
        SelectFromModel(Importances()),
    ]


@pytest.mark.parametrize("k", [2, 6])
@pytest.mark.parametrize(
    "method",
    [
        *(method for value in (0.0, 0.5) for method in build_constant_methods(value)),
        lambda X, y: np.full(X.shape[1], -1.0),
        lambda X, y, k: np.zeros(X.shape[1], bool),
    ],
)
def test_a_constant_score_leaves_every_kept_column_tied(method, k):
    selector = adapt_method(method).clone_with(k=k).fit(X, Y)
    assert selector.support_.any() and selector.tied_.tolist() == selector.support_.tolist()


@pytest.mark.parametrize("method", build_constant_methods(np.nan))
def test_scores_that_are_all_nan_are_an_error(method):
    with pytest.raises(ValueError, match="NaN for every column"):
        adapt_method(method).clone_with(k=2).fit(X, Y)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (lambda X, y: [0.0, 0, 0, 0, 2, 0], [0]),
        (lambda X, y: [np.nan, np.nan, np.nan, np.nan, 2, np.nan], [0]),
        (lambda X, y: [-1.0, -2, -3, -4, 0, -5], []),
        (lambda X, y, k: [4], [0]),
        (lambda X, y, k: [4, 3, 2], []),
        (lambda X, y, k: np.ones(6, bool), [0, 1]),
    ],
)
def test_only_the_columns_that_the_method_left_undecided_are_tied(method, expected):
    assert np.flatnonzero(adapt_method(method).clone_with(k=2).fit(X, Y).tied_).tolist() == expected
