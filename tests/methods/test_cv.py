"""The `cv` parameter, and inner folds under every kind of split."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_validate
from sklearn.pipeline import make_pipeline
from studies import METHODS, build_templates

from fsbench.harness.plan.repository import ConfigRepository
from fsbench.methods import ANOVA, LOCO, RFECV, Boruta, Forward, Lasso, Splitter, TwoStage
from fsbench.methods.core.cv import apply_cv, split_halves, split_inner
from fsbench.methods.core.folds import subsample_rows
from fsbench.methods.core.problem import as_problem
from fsbench.methods.trees.permutation import sample_donors

ROWS = np.arange(120)
CONFIGS = ConfigRepository().load("method", METHODS)
WITH_CV = [name for name in METHODS if "cv" in CONFIGS[name]]
SPLITTERS = {
    "forward": Splitter(time=ROWS, span=4),
    "two_periods": Splitter(time=ROWS // 60),
    "blocked": Splitter(position=ROWS, span=5),
    "two_cohorts": Splitter(cohorts=ROWS // 60),
    "many_cohorts": Splitter(cohorts=ROWS // 4),
    "holdout": Splitter(is_test=ROWS >= 90),
    "panel": Splitter(time=ROWS // 20, groups=ROWS % 20),
    "one_group": Splitter(groups=ROWS * 0),
}


def make_signal():
    """Column 2 separates three classes, the last of which is missing from the first half."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 4)), np.r_[rng.integers(2, size=60), rng.integers(3, size=60)]
    X[:, 2] = 8 * y + rng.normal(size=120)
    return X, y


@pytest.mark.parametrize("name", [*WITH_CV, "anova"])
def test_every_kind_of_split_finds_the_signal(name):
    problem = as_problem(*make_signal())
    selector = build_templates()[name].clone_with(
        k=1 if name in WITH_CV else "auto", trees=10, pairs=5
    )
    for kind, splitter in SPLITTERS.items():
        assert selector.fit(replace(problem, splitter=splitter)).get_support()[2], kind


@pytest.mark.parametrize("name", WITH_CV)
def test_every_form_of_cv_is_accepted_under_a_row_cap(name):
    X, y = make_signal()
    dates = pd.Series(pd.date_range("2020-01-01", periods=120), index=ROWS[::-1])
    one_split = [(ROWS % 3 > 0, ROWS % 3 == 0)]
    for cv in (2, TimeSeriesSplit(3), one_split, Splitter(3, time=dates)):
        selector = build_templates()[name].clone_with(k=1, trees=10, pairs=5, max_rows=100, cv=cv)
        assert selector.fit(X, y).get_support()[2], cv


def test_scores_are_those_of_scikit_learn_on_the_same_splits():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 3))
    y, cv = X @ [2, 1, 0] + rng.normal(size=120), TimeSeriesSplit(3, gap=5)
    model = make_pipeline(sklearn.preprocessing.StandardScaler(), sklearn.linear_model.Ridge())
    full, *reduced = (
        cross_validate(model, X[:, kept], y, cv=cv)["test_score"].mean()
        for kept in ([0, 1, 2], [1, 2], [0, 2], [0, 1])
    )
    scores = LOCO(model="linear", cv=cv).fit(X, y).scores_
    np.testing.assert_allclose(scores, full - np.array(reduced), atol=1e-9)


def test_integer_cv_is_the_number_of_folds():
    X, y = make_signal()
    assert (LOCO(cv=3).fit(X, y).scores_ == LOCO(folds=3).fit(X, y).scores_).all()
    assert (LOCO(cv=3).fit(X, y).scores_ != LOCO().fit(X, y).scores_).any()


def test_row_cap_keeps_each_row_on_its_side():
    problem = apply_cv(as_problem(ROWS[:, None], ROWS % 2), TimeSeriesSplit(3))
    sample = subsample_rows(problem, 50, 0)
    rows, splits = sample.table.values[:, 0], split_inner(sample, 5, 0)
    assert len(splits) == 3
    for (train, test), start in zip(splits, (30, 60, 90), strict=True):
        assert rows[train].max() < start <= rows[test].min() <= rows[test].max() < start + 30


def test_many_cohorts_are_merged_into_few_folds():
    problem = replace(as_problem(*make_signal()), splitter=SPLITTERS["many_cohorts"])
    splits = split_inner(problem, 3, 0)
    assert len(splits) == 3
    assert all(not set(train // 4) & set(test // 4) for train, test in splits)


@pytest.mark.parametrize("kind", SPLITTERS)
def test_half_samples_are_random_and_complementary(kind):
    problem = replace(as_problem(*make_signal()), splitter=SPLITTERS[kind])
    first, second = split_halves(problem, 0)
    assert sorted([*first, *second]) == ROWS.tolist()
    assert abs(len(first) - 60) <= 6
    assert set(split_halves(problem, 1)[0]) not in (set(first), set(second))


def test_permutations_keep_the_rows_of_a_unit_together():
    groups = np.random.default_rng(0).permutation(ROWS // 6)
    problem = as_problem(*make_signal(), groups=groups)
    for donors in sample_donors(problem, 3, np.random.default_rng(0)):
        assert sorted(donors) == ROWS.tolist()
        assert pd.Series(groups[donors]).groupby(groups).nunique().mean() < 3
        assert (groups[donors] == groups).mean() < 0.3


@pytest.mark.parametrize("cv", [None, GroupKFold(3), Splitter(3)])
def test_groups_are_routed_to_the_inner_folds(cv):
    rng, groups = np.random.default_rng(0), ROWS // 6
    X, y = rng.normal(size=(20, 30))[groups] + 0.01 * rng.normal(size=(120, 30)), groups // 2 % 2
    pipeline = make_pipeline(RFECV(cv=cv), LogisticRegression())
    with sklearn.config_context(enable_metadata_routing=True):
        result = cross_validate(
            *(pipeline, X, y),
            cv=GroupKFold(2),
            params={"groups": groups},
            return_estimator=True,
            return_indices=True,
        )
    for fitted, rows in zip(result["estimator"], result["indices"]["train"], strict=True):
        expected = RFECV(cv=cv).fit(X[rows], y[rows], groups[rows]).cv_scores_
        np.testing.assert_array_equal(fitted[0].cv_scores_, expected)
        assert expected.mean() < 0.8 < RFECV().fit(X[rows], y[rows]).cv_scores_.mean()


def test_stages_and_automatic_size_get_the_splitter():
    X, y = make_signal()
    splitter = Splitter(time=ROWS)
    staged = TwoStage(1, first=ANOVA(), second=LOCO())
    staged.fit(replace(as_problem(X, y), splitter=splitter))
    np.testing.assert_array_equal(staged.second_.scores_, LOCO(cv=splitter).fit(X, y).scores_)
    assert Forward("auto", cv=KFold(3).split(X)).fit(X, y).order_[0] == 2


def test_splits_alone_do_not_describe_units_and_the_note_says_so():
    assert "cv:" in Boruta(trees=5, rounds=2, cv=KFold()).fit(*make_signal()).note_


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (1, "cv must be an integer"),
        ([], "at least one split"),
        ([([0, 1], [500])], "indices of the 120 rows"),
        (Splitter(groups=np.arange(7)), "groups has 7 rows"),
        ("blocked", "cv"),
    ],
)
def test_invalid_cv_is_named(cv, message):
    with pytest.raises(ValueError, match=message):
        Lasso(cv=cv).fit(*make_signal())
