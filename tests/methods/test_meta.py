"""`consensus` and `auto`, against their definitions and on planted signals."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from sklearn.feature_selection import f_classif, r_regression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fsbench.harness import make_method
from fsbench.methods import ANOVA, FCBF, AutoSelector, Consensus, Pearson
from fsbench.methods.core.cv import split_halves
from fsbench.methods.core.problem import as_problem
from fsbench.methods.meta.candidates import balance_classes
from fsbench.methods.meta.interactions import compute_pair_statistics, find_interactions
from fsbench.methods.models.knn import KNN


def make_linear(row_count=120, column_count=9):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, column_count))
    return X, X[:, [6, 2, 4]] @ [3, 2, 1.5] + rng.normal(size=row_count)


def test_consensus_is_the_mean_of_the_ranks_of_scikit_learn():
    X, target = make_linear()
    y = (target > 0).astype(int)
    halves = [rows for seed in (0, 1) for rows in split_halves(as_problem(X, y), seed)]
    expected = [
        rankdata(-scores)
        for rows in halves
        for scores in (f_classif(X[rows], y[rows])[0], abs(r_regression(X[rows], y[rows])))
    ]
    selector = Consensus(methods=[ANOVA(), Pearson()], pairs=2).fit(X, y)
    np.testing.assert_allclose(selector.mean_ranks_, np.mean(expected, axis=0))


def test_consensus_gives_unranked_columns_the_mean_of_the_remaining_ranks():
    X, y = make_linear()
    selector = Consensus(2, methods=[Pearson()], pairs=0, max_rank=2).fit(X, y)
    assert selector.mean_ranks_.tolist() == [6, 6, 2, 6, 6, 6, 1, 6, 6]
    support = FCBF().fit(X, y).get_support()
    selector = Consensus(methods=[FCBF()], pairs=0).fit(X, y)
    np.testing.assert_array_equal(selector.mean_ranks_, rankdata(~support))


def test_consensus_takes_method_names_in_a_config():
    selector = make_method("consensus", methods=["anova", "fcbf"])
    assert list(map(type, selector.methods)) == [ANOVA, FCBF]
    with pytest.raises(ValueError, match="non-empty list"):
        Consensus(methods=[]).fit(*make_linear())


@pytest.mark.parametrize("kind", ["binary", "continuous", "nominal", "regression", "main effect"])
def test_auto_finds_xor_among_500_noise_columns(kind):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(400, 502))
    y = (X[:, 77] > 0) ^ (X[:, 401] > 0) ^ (rng.random(400) < 0.05)
    expected = [77, 401]
    if kind == "binary":
        X = X > 0
    elif kind == "nominal":
        X = pd.DataFrame(np.where(X > 0, "yes", "no"))
    elif kind != "continuous":
        y = y + 0.2 * rng.normal(size=400)
    if kind == "main effect":
        y, expected = y + X[:, 5], [5, *expected]
    selector = AutoSelector(len(expected)).fit(X, y)
    assert selector.get_support(indices=True).tolist() == expected
    assert not selector.tied_.any()
    assert not ANOVA(2).fit(X, y).get_support()[[77, 401]].any()


def test_pair_statistics_follow_their_definition():
    rng = np.random.default_rng(0)
    matrix, residual = rng.normal(size=(20, 300)), rng.normal(size=20)
    products = residual[:, None, None] * matrix[:, :, None] * matrix[:, None, :]
    expected = products.sum(axis=0) ** 2 / (products**2).sum(axis=0)
    actual = compute_pair_statistics(matrix, residual)
    np.testing.assert_allclose(np.triu(actual), np.triu(expected), atol=1e-9)


def test_noise_has_few_interactions():
    rng = np.random.default_rng(0)
    problems = (as_problem(rng.normal(size=(200, 40)), rng.normal(size=200)) for _ in range(40))
    assert sum(bool(find_interactions(one, np.arange(3))) for one in problems) <= 4


def test_auto_reports_the_cross_validated_score_of_its_choice():
    X, y = make_linear()
    cv = KFold(3)
    problem = replace(as_problem(X, y), evaluators=(KNN(),))
    selector = AutoSelector(cv=cv, scoring="mae").fit(problem)
    model = make_pipeline(StandardScaler(), KNeighborsRegressor())
    expected = cross_val_score(model, X[:, [2, 4, 6]], y, cv=cv, scoring="neg_mean_absolute_error")
    assert selector.get_support(indices=True).tolist() == [2, 4, 6]
    assert selector.candidate_scores_[selector.chosen_] == pytest.approx(expected.mean())
    assert f"auto: chose {selector.chosen_}" in selector.note_


def test_auto_prefers_a_weak_column_to_near_copies_of_a_strong_one():
    X, y = make_linear(300)
    X[:, :2] = X[:, [6]] + 0.05 * X[:, :2]
    assert AutoSelector(3).fit(X, y).get_support()[[2, 4]].all()


def test_auto_ranks_independently_of_k_and_chooses_a_size():
    X, y = make_linear()
    sized = AutoSelector("auto").fit(X, y)
    assert sized.get_support(indices=True).tolist() == [2, 4, 6]
    assert sized.order_.tolist() == AutoSelector(1).fit(X, y).order_.tolist()


def test_auto_needs_xgboost_only_for_boosting(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(ModuleNotFoundError, match="xgboost"):
        AutoSelector().fit(*make_linear())
    assert "xgboost" not in AutoSelector(boosting=False).fit(*make_linear()).candidate_scores_


def test_balanced_sample_has_equal_class_counts():
    y = np.repeat([0, 1, 2], [75, 12, 3])
    balanced = balance_classes(as_problem(np.arange(90.0)[:, None], y))
    assert np.bincount(balanced.y).tolist() == [30, 30, 30]
