"""Checks that run over every config in conf/method, so that a new method cannot miss them."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from studies import METHODS, build_templates

from fsbench.harness.plan.repository import ConfigRepository
from fsbench.methods import NotApplicable

pytestmark = pytest.mark.parametrize("name", METHODS)

BLIND = {"all_features", "random", "variance", "laplacian"}
"""These never look at the target."""
GENEROUS = {"correlation_pruning", "lasso", "elastic_net", "logistic_l1"}
"""These may keep all the noise too: a penalty that predicts best lets it in."""
CLASSES_ONLY = {"logistic_l1"}


def make_selector(name, k=1, seed=0):
    return build_templates()[name].clone_with(k=k, random_state=seed)


def select_indices(name, X, y, k=1):
    return np.flatnonzero(make_selector(name, k).fit(X, y).get_support()).tolist()


def make_signal(n=120, p=5, column=3):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(n, p)), np.arange(n) % 2
    X[:, column] = 6 * y + rng.normal(size=n)
    return X, y


def assert_finds(name, X, y, column):
    kept = select_indices(name, X, y)
    if name in BLIND:
        assert len(kept) == (X.shape[1] if name == "all_features" else 1)
    else:
        assert column in kept
        assert len(kept) < X.shape[1] or name in GENEROUS


def test_passes_the_estimator_checks_of_scikit_learn(name):
    check_estimator(make_selector(name, k="sqrt"), on_skip=None)


def test_config_describes_the_method_and_every_parameter(name):
    config = ConfigRepository().load("method", [name])[name]
    assert config["family"] in ("baseline", "filter", "relevance", "wrapper", "embedded", "hybrid")
    assert 0 < len(config["summary"]) <= 48
    parameters = set(inspect.signature(type(make_selector(name))).parameters)
    # A ranker without inner folds has these for k="auto" alone.
    for_sizing = {"scoring", "cv"} if "k" in parameters and "folds" not in parameters else set()
    assert parameters - {"k", "task", "random_state", *for_sizing} <= set(config)


def test_same_seed_gives_the_same_result_after_pickling(name):
    X, y = np.random.default_rng(1).normal(size=(60, 8)), np.arange(60) % 3
    first = make_selector(name, 3, seed=7).fit(X, y)
    second = pickle.loads(pickle.dumps(make_selector(name, 3, seed=7).fit(X, y)))
    assert first.get_support().tolist() == second.get_support().tolist()
    assert list(getattr(first, "order_", [])) == list(getattr(second, "order_", []))


def test_works_in_a_pipeline_under_grid_search(name):
    X, y = make_signal(60)
    selector = make_selector(name)
    pipeline = make_pipeline(selector, LogisticRegression())
    step = pipeline.steps[0][0]
    grid = {f"{step}__k": [1, 5]} if selector.kind == "ranking" else {"logisticregression__C": [1]}
    assert GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y).best_score_ > 0.9


def test_names_come_out_as_typed(name):
    names = ["mass[kg]", "age<30", "=1+1", "<b>", "a_b%", "o'brien", "größe", "größe"]
    X, y = make_signal(p=8, column=7)
    frame = pd.DataFrame(X, columns=names)
    selector = make_selector(name, 3).fit(frame, y)
    support = selector.get_support()
    assert selector.get_feature_names_out().tolist() == np.array(names)[support].tolist()
    np.testing.assert_array_equal(np.asarray(selector.transform(frame)), X[:, support])


def test_leaves_its_input_unchanged(name):
    X, y = make_signal()
    X = np.asfortranarray(X)
    X[0, 0] = np.nan
    before = X.copy(), y.copy()
    make_selector(name).fit(X, y)
    np.testing.assert_array_equal(X, before[0])
    np.testing.assert_array_equal(y, before[1])


def test_constant_columns_score_nothing_and_rank_last(name):
    X, y = make_signal()
    X[:, 0], X[:, 1] = 1.0, 0.1
    selector = make_selector(name, 5).fit(X, y)
    if name in ("all_features", "random"):
        assert selector.get_support().all()
    elif selector.kind == "ranking":
        assert selector.order_[-2:].tolist() == [0, 1]
        assert getattr(selector, "scores_", np.zeros(2))[:2].tolist() == [0, 0]
    else:
        assert not selector.get_support()[:2].any()


def test_finds_a_perfect_separator(name):
    X, y = make_signal()
    X[:, 3] = y
    assert_finds(name, X, y, 3)


@pytest.mark.parametrize(("scale", "offset"), [(1e-150, 0), (1e150, 0), (1, 1e9)])
def test_extreme_scales_and_offsets_hide_nothing(name, scale, offset):
    X, y = make_signal()
    assert_finds(name, X * scale + offset, y, 3)


def test_sparse_storage_changes_nothing(name):
    X, y = make_signal()
    X[np.abs(X) < 0.5] = 0
    assert select_indices(name, sparse.csr_array(X), y, 2) == select_indices(name, X, y, 2)


def test_nominal_column_counts_as_one_and_is_never_ordered(name):
    X, _ = make_signal(180, 3, column=0)
    level = np.arange(180) % 3
    frame = pd.DataFrame(np.random.default_rng(2).permuted(X, axis=0), columns=list("abc"))
    frame["colour"] = np.array(["blue", "green", "red"])[level]
    assert_finds(name, frame, np.where(level == 1, "yes", "no"), 3)


def test_missing_values_and_an_empty_column(name):
    X, y = make_signal()
    X[5, 3], X[::7, 0], X[:, 1] = np.nan, np.nan, np.nan
    assert_finds(name, X, y, 3)


def test_encoding_of_labels_changes_nothing(name):
    X, y = make_signal()
    expected = select_indices(name, X, y, 2)
    assert select_indices(name, X, np.array(["no", "yes"])[y], 2) == expected
    assert select_indices(name, X, 2 * y, 2) == expected


def test_rare_class(name):
    X, y = np.random.default_rng(3).normal(size=(40, 4)), np.zeros(40, int)
    y[[4, 17, 30]] = 1
    X[:, 2] = 10 * y
    assert_finds(name, X, y, 2)


def test_class_of_one_row(name):
    X, y = make_signal()
    y[0] = 2
    assert_finds(name, X, y, 3)


def test_continuous_target_is_regression(name):
    X = np.random.default_rng(4).normal(size=(200, 5))
    y = 3 * X[:, 3] + 0.1 * np.random.default_rng(5).normal(size=200)
    if name in CLASSES_ONLY:
        with pytest.raises(NotApplicable, match="classification"):
            make_selector(name).fit(X, y)
    else:
        assert_finds(name, X, y, 3)


def test_ranking_keeps_exactly_k_or_all(name):
    X = np.random.default_rng(6).integers(2, size=(64, 4))
    y = X[:, 0] ^ X[:, 1]
    for k, kept in ((2, 2), (9, 4), (0.5, 2)):
        selector = make_selector(name, k).fit(X, y)
        if selector.kind == "ranking":
            assert selector.get_support().sum() == selector.k_ == kept
            assert sorted(selector.order_[:kept]) == selector.get_support(indices=True).tolist()
        else:
            assert "k" not in selector.get_params() or name == "variance"


def test_one_column(name):
    X, y = make_signal(p=1, column=0)
    assert select_indices(name, X, y) == [0]


def test_more_columns_than_rows(name):
    X, y = make_signal(40, 120, column=77)
    X[:, 77] = 6 * y
    assert_finds(name, X, y, 77)


def test_nothing_but_constants(name):
    selector = make_selector(name, 2).fit(np.ones((20, 3)), np.arange(20) % 2)
    expected = 3 if name == "all_features" else 2 if selector.kind == "ranking" else 0
    assert selector.get_support().sum() == expected


def test_copies_get_equal_scores_and_the_first_wins(name):
    X, y = make_signal(column=0)
    selector = make_selector(name, 3).fit(X[:, [0, 0, 0, 1, 2]], y)
    if hasattr(selector, "scores_"):
        assert selector.scores_[1:3] == pytest.approx([selector.scores_[0]] * 2, rel=1e-9)
    elif selector.kind != "ranking":
        pytest.skip("The method has neither scores nor an order.")
    if selector.kind == "ranking" and name != "random":
        copies = [j for j in selector.order_ if j < 3]
        assert copies == sorted(copies)


def test_redundant_strong_columns_are_preferred_to_noise(name):
    if name in ("all_features", "random"):
        pytest.skip("The selection does not depend on the data.")
    if name == "loco":
        pytest.skip("By definition, a column that others can replace has no importance.")
    y = np.arange(60) % 2
    X = np.random.default_rng(7).normal(size=(60, 100))
    # The strong columns are in the middle, so that the tie rule cannot select them.
    is_strong = np.arange(100) // 10 == 4
    X[:, is_strong] += 6 * y[:, None]
    support = make_selector(name).fit(X, y).get_support()
    assert support[is_strong].any()
    assert not support[~is_strong].all() or name == "correlation_pruning"


def test_a_value_that_fills_most_rows_does_not_hide_the_other(name):
    X = np.random.default_rng(8).normal(size=(160, 4))
    X[:, 2] = np.tile([0, 5, 5, 5, 5, 5, 5, 5], 20)
    assert_finds(name, X, X[:, 2] > 0, 2)


def test_single_precision_with_a_large_offset(name):
    X, y = make_signal()
    assert_finds(name, (X + 10_000).astype(np.float32), y, 3)


def test_takes_groups(name):
    X, y = make_signal()
    kept = make_selector(name).fit(X, y, groups=np.arange(120) // 3).get_support()
    assert kept[3] or (name in BLIND and kept.any())
