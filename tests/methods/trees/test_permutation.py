import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.metrics import brier_score_loss
from sklearn.utils.class_weight import compute_sample_weight

from fsbench.methods import Permutation
from fsbench.methods.core.folds import make_folds
from fsbench.methods.core.problem import Problem, as_problem
from fsbench.methods.core.scoring import compute_score
from fsbench.methods.core.table import Table
from fsbench.methods.models import forest
from fsbench.methods.models.estimator import as_model
from fsbench.methods.models.forest import RandomForest
from fsbench.methods.trees import permutation, permuted
from fsbench.methods.trees.permutation import compute_score_decrease


class Opaque:
    """A model whose trees cannot be seen."""

    def __init__(self, model):
        self.fit_predict = model.fit_predict


def compute_metric(measure, train, truth, predicted):
    if measure == "accuracy" or not train.n_classes:
        return compute_score(train, truth, predicted)
    odds, weights = predicted / train.priors, compute_sample_weight("balanced", truth)
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    return -brier_score_loss(truth, probabilities, sample_weight=weights, scale_by_half=False)


@pytest.mark.parametrize("wrap", [Opaque, lambda model: model], ids=["predicting", "traversal"])
@pytest.mark.parametrize("measure", ["brier", "accuracy"])
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_the_loss_is_that_of_predicting_each_shuffled_table(n_classes, measure, wrap, monkeypatch):
    monkeypatch.setattr(forest, "ROWS_PER_BATCH", 1000)
    monkeypatch.setattr(permuted, "VOTES_PER_BLOCK", 200)
    monkeypatch.setattr(permutation, "CELLS_PER_BLOCK", 2000)
    rng = np.random.default_rng(n_classes)
    values = rng.integers(5, size=(300, 5)).astype(float)
    y = values[:, 0] * values[:, 1] / 4 + (values[:, 2] == 3) + rng.random(300)
    y = np.minimum(y, n_classes - 1).astype(np.int64) if n_classes else y
    values[rng.random(values.shape) < 0.1] = np.nan
    problem = Problem(Table(np.asfortranarray(values), np.array([0, 0, 5, 5, 0])), y, n_classes)
    train, test = (problem.select_rows(rows) for rows in make_folds(problem, 3, 0)[0])
    model, donors = RandomForest(trees=12, depth=6), rng.random((2, 100)).argsort()

    def score_permuted(j, order):
        changed = test.table.values.copy(order="F")
        changed[:, j] = changed[order, j]
        predicted = model.fit_predict(train, Table(changed, test.table.levels), 7)
        return compute_metric(measure, train, test.y, predicted)

    expected = [
        score_permuted(0, np.arange(100)) - np.mean([score_permuted(j, d) for d in donors])
        for j in range(5)
    ]
    found = compute_score_decrease(wrap(model), train, test, donors, measure, 7)
    np.testing.assert_allclose(found, expected, atol=1e-9)
    assert found[0] > 0.01


def test_an_estimators_losses_are_scikit_learns_within_the_noise_of_shuffling():
    problem = as_problem(*load_diabetes(return_X_y=True))
    train, test = (problem.select_rows(rows) for rows in make_folds(problem, 3, 0)[0])
    fitted = LinearRegression().fit(train.table.values, train.y)
    reference = permutation_importance(
        fitted, test.table.values, test.y, n_repeats=40, random_state=0
    )
    donors = np.random.default_rng(0).random((400, len(test.y))).argsort()
    ours = compute_score_decrease(as_model(LinearRegression()), train, test, donors, "brier", 0)
    assert (
        np.abs(ours - reference.importances_mean) < 4 * reference.importances_std / 40**0.5
    ).all()


@pytest.mark.parametrize("linear", [True, False])
def test_fit_gives_scikit_learns_losses_averaged_over_the_folds(linear):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 5))
    y = X @ [3, 0, 2, 1, 0] + rng.normal(size=600)
    model = (
        LinearRegression() if linear else RandomForestRegressor(50, max_features=2, random_state=0)
    )
    reference = [
        permutation_importance(model.fit(X[a], y[a]), X[b], y[b], n_repeats=10, random_state=0)
        for a, b in make_folds(as_problem(X, y), 3, 0)
    ]
    expected = np.mean([result.importances_mean for result in reference], axis=0)
    ours = Permutation(repeats=30, model=model if linear else None).fit(X, y).scores_
    np.testing.assert_allclose(ours, expected, rtol=0.07, atol=0.005)


def test_noise_that_the_forest_has_memorised_loses_nothing():
    rng = np.random.default_rng(0)
    assert Permutation().fit(rng.normal(size=(600, 4)), rng.normal(size=600)).scores_.max() < 0.08


def test_a_column_that_only_names_the_group_scores_low_once_groups_stay_whole():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(90), 6)
    X = np.c_[rng.normal(size=90)[groups], rng.normal(size=540)]
    y = rng.normal(size=90)[groups]
    assert Permutation().fit(X, y).scores_[0] > 0.5 > Permutation().fit(X, y, groups).scores_[0]


def test_a_class_of_one_row_leaves_the_scores_finite():
    X, y = load_wine(return_X_y=True)
    y[0] = 3
    assert np.isfinite(Permutation().fit(X, y).scores_).all()


def test_a_fold_whose_huge_target_is_constant_loses_nothing():
    X, y = np.arange(8.0).reshape(4, 2), np.arange(4) * 1e200
    assert not Permutation(folds=4, task="regression").fit(X, y).scores_.any()
