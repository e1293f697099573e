from functools import partial

import numpy as np
import pytest
from sklearn.feature_selection import SelectFromModel, SelectKBest, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from fsbench.methods import ANOVA, FCBF, LOCO, MutualInfo, NotApplicable, SelectorSearchCV
from fsbench.methods.models.knn import KNN
from fsbench.methods.search_space import sample_candidates

CV = KFold(3, shuffle=True, random_state=0)


class RecordingModel:
    def __init__(self):
        self.calls = []

    def fit_predict(self, train, test, seed):
        self.calls.append((train, test))
        return KNN().fit_predict(train, test, seed)


def make_table():
    X = np.random.default_rng(0).normal(size=(120, 6))
    return X, X[:, :3] @ [1, 1, 1] + np.random.default_rng(1).normal(size=120) > 0


def score_one_column(X, y, column=0):
    if column < 0:
        raise NotApplicable("column is negative.")
    return np.eye(X.shape[1])[column]


@pytest.mark.parametrize("estimator", [MutualInfo(), FCBF()], ids=repr)
def test_passes_the_estimator_checks_of_scikit_learn(estimator):
    search = SelectorSearchCV(estimator, {"bins": [3]}, evaluator=KNN())
    check_estimator(search, on_skip=None)


@pytest.mark.parametrize("scoring", ["roc_auc", "f1_macro"])
@pytest.mark.parametrize("estimator", [ANOVA(k=1), SelectKBest(k=1)], ids=repr)
def test_scores_are_those_of_a_grid_search_over_a_pipeline(estimator, scoring):
    X, y = make_table()
    pipeline = make_pipeline(SelectKBest(), StandardScaler(), KNeighborsClassifier())
    expected = GridSearchCV(pipeline, {"selectkbest__k": [1, 2, 3, 5]}, scoring=scoring, cv=CV)
    expected.fit(X, y)
    search = SelectorSearchCV(
        estimator, {"k": [1, 2, 3, 5]}, evaluator=KNeighborsClassifier(), scoring=scoring, cv=CV
    ).fit(X, y)
    np.testing.assert_allclose(
        search.cv_results_["mean_test_score"], expected.cv_results_["mean_test_score"]
    )
    assert search.best_params_ == {"k": expected.best_params_["selectkbest__k"]}
    np.testing.assert_array_equal(search.transform(X), expected.best_estimator_[0].transform(X))


def test_the_default_wins_ties_and_equal_subsets_are_evaluated_once():
    model = RecordingModel()
    search = SelectorSearchCV(MutualInfo(k=1.0, bins=7), {"bins": [3, 4, 5]}, evaluator=model)
    assert search.fit(*make_table()).best_params_ == {"bins": 7}
    assert len(search.cv_results_["params"]) == 4
    assert len(model.calls) == 3


@pytest.mark.parametrize("seed", range(5))
def test_a_sample_has_the_default_first_no_duplicate_and_grows_by_addition(seed):
    grid, defaults, previous = {"a": [1, 2, 3, 3], "b": [None, 1, 1.0]}, {"a": 2, "b": None}, set()
    for count in range(1, 12):
        sample = sample_candidates(grid, defaults, count, seed)
        assert sample[0] == defaults
        distinct = set(map(repr, sample))
        assert len(sample) == len(distinct) == min(count, 9)
        assert previous <= distinct
        previous = distinct


def test_a_grid_smaller_than_n_iter_is_noted():
    search = SelectorSearchCV(FCBF(), {"bins": [3, 5, 8]}, evaluator=KNN())
    assert "whole grid, 3 candidates" in search.set_params(n_iter=4).fit(*make_table()).note_
    assert not search.set_params(n_iter=2).fit(*make_table()).note_


def test_groups_covariates_and_splits_reach_the_evaluators_and_the_estimator():
    (X, y), rows, model = make_table(), np.arange(120.0), RecordingModel()
    search = SelectorSearchCV(LOCO(k=2), {"neighbours": [9]}, evaluator=model, scoring="brier")
    search.fit(X, y, groups=rows // 4, covariates=rows)
    for train, test in model.calls:
        assert test.shape[1] == 3
        assert not set(train.table.values[:, -1] // 4) & set(test.values[:, -1] // 4)
    expected = LOCO(scoring="brier", **search.best_params_).fit(X, y, rows // 4, rows)
    np.testing.assert_array_equal(search.best_estimator_.scores_, expected.scores_)
    model.calls.clear()
    search.set_params(cv=TimeSeriesSplit(3)).fit(X, y, covariates=rows)
    assert {len(train.y) for train, _ in model.calls} == {30, 60, 90}


def test_a_pipeline_is_searched_by_its_parameter_names_and_left_unchanged():
    model = LogisticRegression(C=1e-3, l1_ratio=1, solver="liblinear")
    pipeline = make_pipeline(StandardScaler(), SelectFromModel(model, threshold=1e-5))
    search = SelectorSearchCV(pipeline, {"selectfrommodel__estimator__C": [0.1]}, evaluator=KNN())
    assert search.fit(*make_table()).get_support()[:3].all()
    assert (search.best_index_, search.kind, model.C) == (1, "self-sizing", 1e-3)


def test_a_candidate_that_does_not_apply_is_noted_and_one_that_fails_is_named():
    search = SelectorSearchCV(partial(score_one_column, column=5), {"column": [-1, 1]}, k=1)
    assert search.fit(*make_table()).get_support(indices=True).tolist() == [1]
    assert np.isnan(search.cv_results_["mean_test_score"]).tolist() == [False, True, False]
    assert "1 of the candidates" in search.note_
    with pytest.raises(ValueError, match=r"candidate \{'column': 9\} raised IndexError"):
        search.set_params(param_grid={"column": [9]}).fit(*make_table())


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"param_grid": {"bin": [3]}}, "'bin', which is no parameter"),
        ({"param_grid": {"score_func": f_classif}}, "needs to be a list"),
        ({"param_grid": {"k": []}}, "non-empty"),
        ({"param_grid": {}, "n_iter": 0}, "n_iter must be"),
    ],
)
def test_invalid_parameters_are_named(parameters, message):
    with pytest.raises((TypeError, ValueError), match=message):
        SelectorSearchCV(SelectKBest(), **parameters).fit(*make_table())
