import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_digits, load_iris, load_wine, make_classification

from fsbench.core.target import find_default_positive, rank_classes
from fsbench.datasets import from_frame
from fsbench.methods.core.problem import as_problem


def make_ratings(rng, value_count=16, row_count=400):
    X = rng.normal(size=(row_count, 8))
    latent = X[:, :3].sum(axis=1) + rng.normal(size=row_count) * 1.7
    return X, np.digitize(latent, np.linspace(-4, 4, value_count - 1))


def make_quintiles(rng):
    X = rng.normal(size=(400, 8))
    return X, pd.qcut(X[:, 0], 5, labels=False)


def make_counts(rng):
    X = rng.normal(size=(400, 8))
    return X, rng.poisson(3 * np.exp(0.4 * X[:, 0]))


def make_counts_by_level(rng):
    levels = rng.integers(6, size=500)
    return pd.DataFrame({"level": np.array(list("cafdbe"))[levels]}), rng.poisson(1 + 2 * levels)


def make_oscillation(rng):
    y = rng.integers(60, size=1200)
    return np.c_[np.sin(y / 2) + rng.normal(size=1200) / 3], y


def make_duplicated_noise(rng):
    X, y = rng.normal(size=(200, 20)), rng.integers(50, size=200)
    return np.repeat(X, 3, axis=0), np.repeat(y, 3)


def make_codes(rng, class_count=40):
    X, y = make_classification(
        20 * class_count,
        n_informative=8,
        n_classes=class_count,
        n_clusters_per_class=1,
        random_state=rng.integers(1000),
    )
    return X, rng.choice(1000, class_count, replace=False)[y]


def make_stacked_codes(rng):
    y = np.repeat(np.arange(12), 30)
    return np.c_[np.arange(360), rng.normal(size=360)], y


def make_noise(value_count, row_count=400):
    return lambda rng: (rng.normal(size=(row_count, 30)), rng.integers(value_count, size=row_count))


@pytest.mark.parametrize(
    ("make_table", "expected"),
    [
        (make_ratings, "regression"),
        (lambda rng: make_ratings(rng, 5), "regression"),
        (lambda rng: make_ratings(rng, 16, 20_000), "regression"),
        (make_counts, "regression"),
        (make_counts_by_level, "regression"),
        (make_oscillation, "regression"),
        (make_duplicated_noise, "regression"),
        (make_noise(60), "regression"),
        (lambda rng: (rng.normal(size=(400, 5)), rng.poisson(6, 400)), "regression"),
        (make_quintiles, "classification"),
        (make_codes, "classification"),
        (lambda rng: make_codes(rng, 8), "classification"),
        (make_stacked_codes, "classification"),
        (make_noise(10), "classification"),
        (make_noise(5, 20), "classification"),
    ],
)
def test_studies_and_estimators_infer_the_task_in_any_column_order(make_table, expected):
    for seed in range(5):
        X, y = make_table(np.random.default_rng(seed))
        assert as_problem(X, y).task == expected
        assert as_problem(pd.DataFrame(X).iloc[:, ::-1], y).task == expected
    assert from_frame(X, y).task == expected


@pytest.mark.parametrize("load", [load_iris, load_wine, load_digits, load_diabetes])
def test_scikit_learn_tables_keep_their_task_as_plain_arrays(load):
    expected = "regression" if load is load_diabetes else "classification"
    assert as_problem(*load(return_X_y=True)).task == expected


def test_the_rows_of_a_group_are_no_evidence_of_classes():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 8)
    X = rng.normal(size=(60, 20))[groups] + rng.normal(size=(480, 20)) / 10
    ages = rng.integers(20, 90, size=60)[groups]
    assert as_problem(X, ages, groups=groups).task == "regression"
    assert from_frame(X, ages, groups=groups).task == "regression"


def test_the_choice_is_described_with_its_evidence_and_override():
    X, y = make_ratings(np.random.default_rng(0))
    (note,) = [note for note in from_frame(X, y).notes if "dataset.task=classification" in note]
    assert "16 whole numbers" in note and "p = 0.002" in note
    assert from_frame(X, y, task="classification").target.nunique() == 16


def test_classes_are_ranked_by_value_with_an_explicit_positive_last():
    assert rank_classes(["10", "9", "-1"]).tolist() == [2, 1, 0]
    assert rank_classes(["Yes", "no"]).tolist() == [1, 0]
    assert rank_classes(["Yes", "no"], "no").tolist() == [0, 1]


@pytest.mark.parametrize(
    ("labels", "expected"), [("abb", "a"), ("aab", "b"), ("ba", "b"), ("ab", "b"), ("abc", None)]
)
def test_the_default_positive_class_is_the_rarer(labels, expected):
    assert find_default_positive(pd.Series(list(labels), dtype="category")) == expected
