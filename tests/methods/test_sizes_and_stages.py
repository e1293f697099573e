import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest

from fsbench.harness import make_method
from fsbench.methods import ANOVA, MRMR, RFE, Forward, Lasso, TwoStage, Variance


def make_three_signal_table(p, n=300):
    X = np.random.default_rng(0).normal(size=(n, p))
    return X, X[:, [2, 5, 9]].sum(axis=1)


@pytest.mark.parametrize("method", [ANOVA, MRMR, Forward])
def test_auto_finds_the_number_of_features_that_matter(method):
    selector = method(k="auto").fit(*make_three_signal_table(30))
    assert selector.k_ == 3
    assert selector.get_support(indices=True).tolist() == [2, 5, 9]


def test_auto_keeps_few_on_noise():
    rng = np.random.default_rng(1)
    sizes = [ANOVA(k="auto").fit(rng.normal(size=(60, 50)), np.arange(60) % 2).k_ for _ in range(5)]
    assert np.median(sizes) <= 7


def test_auto_sizes_an_unsupervised_ranking_by_the_target():
    X, y = make_three_signal_table(12)
    X[:, [2, 5, 9]] *= 10
    assert Variance(k="auto").fit(X, y).k_ == 3


@pytest.mark.parametrize("k", [0, -1, 1.5, "all", True, None])
def test_a_bad_size_is_named(k):
    with pytest.raises(ValueError, match=f"k={k} is not a size"):
        ANOVA(k=k).fit(*make_three_signal_table(12))


def test_two_stage_equals_its_two_parts():
    X, y = make_three_signal_table(60, n=50)
    passed = ANOVA(k=20).fit(X, y).get_support(indices=True)
    expected = passed[RFE(k=5).fit(X[:, passed], y).order_[:5]]
    assert TwoStage(k=5, keep=20).fit(X, y).order_.tolist() == expected.tolist()


def test_two_stage_ranks_every_column_once():
    X, y = make_three_signal_table(30)
    assert sorted(TwoStage(k=2, keep=8).fit_ranking(X, y)) == list(range(30))


@pytest.mark.parametrize(
    ("first", "second"),
    [("spearman", "forward"), ("relieff", "lasso"), ("cfs", "forest"), ("mutual_info", "boruta")],
)
def test_any_filter_goes_before_any_wrapper_or_embedded_method(first, second):
    selector = make_method("two_stage", k=3, first=first, second=second, keep=10)
    assert selector.fit(*make_three_signal_table(40)).get_support(indices=True).tolist() == [
        2,
        5,
        9,
    ]


def test_a_stage_may_be_a_selector_of_scikit_learn():
    X, y = make_three_signal_table(40)
    selector = TwoStage(k=3, first=SelectKBest(), second=Lasso(), keep=10).fit(X, y > 0)
    assert selector.get_support(indices=True).tolist() == [2, 5, 9]


def test_a_first_stage_with_a_threshold_passes_on_only_its_choice():
    X, y = make_three_signal_table(12)
    X[:, 2] /= 100
    selector = TwoStage(k=3, first=Variance(threshold=0.5)).fit(X, y)
    assert 2 not in selector.order_
    assert selector.note_ == "keep: passed on 11 columns"
