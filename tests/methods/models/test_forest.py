import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

from fsbench.methods.core.folds import make_folds
from fsbench.methods.core.problem import Problem, as_problem
from fsbench.methods.core.scoring import Model, compute_score
from fsbench.methods.core.table import Table, as_table
from fsbench.methods.models import forest
from fsbench.methods.models.boosting import Boosting
from fsbench.methods.models.forest import RandomForest
from fsbench.methods.models.tree import DecisionTree

every_model = pytest.mark.parametrize(
    "model", [RandomForest(trees=30), DecisionTree(), Boosting()], ids=lambda m: type(m).__name__
)


def split_train_test(X, y, task="auto"):
    problem = as_problem(X, y, task)
    return [problem.select_rows(rows) for rows in make_folds(problem, 3, 0)[0]]


def compute_min_error(problem):
    """The squared error after the best of all splits, each tried on the raw values."""
    outputs, sides = problem.encode_outputs(), []
    for x, nominal in zip(problem.table.values.T, problem.table.nominal, strict=True):
        is_missing, values = np.isnan(x), np.unique(x[~np.isnan(x)])
        sides += [is_missing, *(x == v for v in values)] if nominal else [x <= v for v in values]
        sides += [] if nominal else [(x <= v) | is_missing for v in values]
    return min(
        sum(outputs[part].var(axis=0).sum() * part.sum() for part in (side, ~side) if part.any())
        for side in sides
    )


@pytest.mark.parametrize("n_classes", [0, 2, 3, 8, 12, 30])
def test_a_stump_makes_the_best_of_all_splits(n_classes):
    rng = np.random.default_rng(n_classes)
    for _ in range(60):
        n, p = rng.integers(4, 150), rng.integers(1, 4)
        sizes = rng.choice([2, 3, 8, 200], p)
        values = rng.integers(sizes, size=(n, p)).astype(float)
        values[rng.random((n, p)) < rng.choice([0, 0.1, 0.6], p)] = np.nan
        values[0] = 0
        y = rng.integers(n_classes, size=n) if n_classes else rng.normal(size=n)
        table = Table(np.asfortranarray(values), sizes * rng.integers(2, size=p))
        problem = Problem(table, y, n_classes)
        predicted = DecisionTree(depth=1).fit_predict(problem, table, 0)
        error = np.square(predicted - problem.encode_outputs()).sum()
        assert error == pytest.approx(compute_min_error(problem), rel=1e-6)


@pytest.mark.parametrize("n_classes", [0, 2, 7, 19])
def test_a_tree_predicts_as_scikit_learns_where_bins_lose_nothing(n_classes):
    rng = np.random.default_rng(1)
    X = rng.integers(100, size=(4000, 4)).astype(float)
    y = X[:, 0] + X[:, 1] * X[:, 2] / 50 + rng.normal(0, 20, 4000)
    y = pd.qcut(y, n_classes, labels=False) if n_classes else y
    train, test = split_train_test(X, y, "classification" if n_classes else "regression")
    reference = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(max_depth=3)
    reference.fit(train.table.values, train.y)
    expected = (reference.predict_proba if n_classes else reference.predict)(test.table.values)
    ours = DecisionTree(depth=3).fit_predict(train, test.table, 0)
    np.testing.assert_allclose(ours, expected.reshape(ours.shape))


@pytest.mark.parametrize("n_classes", [0, 2, 9])
def test_a_full_tree_gives_each_distinct_row_its_own_mean(n_classes):
    rng = np.random.default_rng(2)
    X = pd.DataFrame(rng.choice([0, 1, 2, np.nan], (600, 4))).astype({0: "category"})
    problem = as_problem(X, rng.integers(n_classes, size=600) if n_classes else rng.random(600))
    cells = X.groupby(list(X), dropna=False, observed=True).ngroup()
    expected = pd.DataFrame(problem.encode_outputs()).groupby(cells).transform("mean")
    ours = DecisionTree().fit_predict(problem, problem.table, 0)
    np.testing.assert_allclose(ours, expected, atol=1e-12)


@pytest.mark.parametrize("load", [load_breast_cancer, load_digits, load_diabetes])
def test_the_forest_is_as_near_to_scikit_learns_as_another_seed_is(load):
    train, test = split_train_test(*load(return_X_y=True))

    def predict_reference(seed):
        if train.n_classes:
            model = RandomForestClassifier(random_state=seed).fit(train.table.values, train.y)
            return model.predict_proba(test.table.values)
        model = RandomForestRegressor(max_features=4, random_state=seed)
        return model.fit(train.table.values, train.y).predict(test.table.values)[:, None]

    ours, first, second = (
        RandomForest().fit_predict(train, test.table, 0),
        *map(predict_reference, (0, 1)),
    )
    assert np.abs(ours - first).mean() < 1.2 * np.abs(second - first).mean()
    assert compute_score(train, test.y, ours) == pytest.approx(
        compute_score(train, test.y, first), abs=0.03
    )


@pytest.mark.parametrize("load", [load_breast_cancer, load_digits, load_diabetes])
def test_boosting_fits_what_xgboost_does(load):
    train, _ = split_train_test(*load(return_X_y=True))
    kind = XGBClassifier if train.n_classes else XGBRegressor
    reference = kind(n_estimators=10, max_depth=4, max_bin=64).fit(train.table.values, train.y)
    expected = (reference.predict_proba if train.n_classes else reference.predict)(
        train.table.values
    )
    ours = Boosting(trees=10).fit_predict(train, train.table, 0)
    np.testing.assert_allclose(ours, expected.reshape(ours.shape), rtol=1e-4)


def test_batches_of_trees_change_nothing(monkeypatch):
    train, test = split_train_test(*load_breast_cancer(return_X_y=True))
    whole = RandomForest(trees=10).fit_predict(train, test.table, 3)
    monkeypatch.setattr(forest, "ROWS_PER_BATCH", 1200)
    np.testing.assert_array_equal(RandomForest(trees=10).fit_predict(train, test.table, 3), whole)
    assert (RandomForest(trees=10).fit_predict(train, test.table, 4) != whole).any()


@pytest.mark.parametrize("common", [0, 1])
@pytest.mark.parametrize("levels", [0, 3])
def test_a_missing_value_or_level_that_training_never_saw_follows_the_majority(common, levels):
    y = np.array([common] * 7 + [1 - common] * 3)
    train = Problem(Table(y[:, None].astype(float), np.array([levels])), y, 2)
    X_test = Table(np.array([[np.nan], [2.0 if levels else np.nan]]), np.array([levels]))
    assert DecisionTree().fit_predict(train, X_test, 0).argmax(axis=1).tolist() == [common] * 2


@every_model
def test_one_split_picks_out_a_middle_level(model):
    x = np.tile(["a", "b", "c", "d", "e"], 40)
    problem = as_problem(pd.DataFrame({"x": x}), x == "c")
    shallow = (
        type(model)(depth=1) if not isinstance(model, Boosting) else Boosting(trees=1, depth=1)
    )
    probability = shallow.fit_predict(problem, problem.table, 0)[:, 1]
    assert np.ptp(probability[x != "c"]) == 0
    assert probability[x == "c"].min() > probability[x != "c"].max()


def test_a_thousand_levels_are_all_distinguished():
    rng = np.random.default_rng(0)
    codes = np.tile(np.arange(1000), 3)
    problem = as_problem(pd.DataFrame({"x": codes.astype(str)}), rng.integers(3, size=1000)[codes])
    assert (
        compute_score(problem, problem.y, DecisionTree().fit_predict(problem, problem.table, 0))
        == 1
    )


@every_model
@pytest.mark.parametrize("classes", [[0, 3], [1, 2, 4]])
def test_a_class_with_no_training_row_has_probability_zero(model, classes):
    y = np.repeat(classes, 20)
    table = as_table(y[:, None])
    predicted = model.fit_predict(Problem(table, y, 5), table, 0)
    assert isinstance(model, Model)
    assert np.flatnonzero(predicted.any(axis=0)).tolist() == classes
    assert (predicted.argmax(axis=1) == y).all()
    np.testing.assert_allclose(predicted.sum(axis=1), 1)


@every_model
@pytest.mark.parametrize(("scale", "offset"), [(2.0**600, 0), (2.0**-600, 0), (1, 2.0**36)])
def test_scales_and_offsets_change_nothing(model, scale, offset):
    rng = np.random.default_rng(0)
    X = rng.integers(50, size=(300, 3)).astype(float)
    y = X[:, 0] + X[:, 1] + rng.normal(size=300)
    plain, moved = (
        as_problem(X, y),
        as_problem(X * scale + offset, y * scale + offset, "regression"),
    )
    expected = model.fit_predict(plain, plain.table, 0)
    found = (model.fit_predict(moved, moved.table, 0) - offset) / scale
    assert np.abs(found - expected).mean() < 0.01 * y.std()


@every_model
def test_an_enormous_outlier_hides_no_other_value(model):
    x = np.r_[np.arange(200.0), 1e30][:, None]
    problem = as_problem(x, x[:, 0] >= 100)
    predicted = model.fit_predict(problem, as_table([[-1e300], [50], [150], [1e300]]), 0)
    assert predicted.argmax(axis=1).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (RandomForest, "trees", 0),
        (RandomForest, "depth", 0),
        (RandomForest, "tries", "half"),
        (RandomForest, "tries", 1.5),
        (RandomForest, "bins", 2.5),
        (Boosting, "learning_rate", 0),
        (Boosting, "bins", 1),
    ],
)
def test_an_invalid_parameter_is_named_in_the_error(kind, name, value):
    problem = as_problem(np.eye(4), [0, 1, 0, 1])
    with pytest.raises(ValueError, match=f"^{name} must be"):
        kind(**{name: value}).fit_predict(problem, problem.table, 0)
