"""Rankers know which of their columns only the tie rule chose."""

import numpy as np
import pytest
from studies import METHODS, build_templates

from fsbench.methods import ANOVA, CART, CMIM, Backward, Forward, MarkovBlanket, TwoStage

RANKERS = [name for name in METHODS if build_templates()[name].kind == "ranking"]
SUPERVISED = sorted(set(RANKERS) - {"random", "variance", "laplacian"})


def make_signal(column_count=10):
    y = np.arange(80) % 2
    X = np.random.default_rng(0).normal(size=(80, column_count))
    X[:, 4] += 12 * y
    return X, y


def get_findings(selector):
    assert not (selector.tied_ & ~selector.get_support()).any()
    return np.flatnonzero(selector.get_support() & ~selector.tied_).tolist()


@pytest.mark.parametrize("name", RANKERS)
def test_constant_columns_are_tied(name):
    X, y = make_signal(5)
    X[:, :2] = 1
    selector = build_templates()[name].clone_with(k=4, trees=20).fit(X, y)
    assert selector.tied_[0] == (name != "random")


@pytest.mark.parametrize("name", sorted(set(SUPERVISED) - {"loco"}))
@pytest.mark.parametrize("k", [1, 2])
def test_copies_across_the_cut_are_still_a_finding(name, k):
    X, y = make_signal(5)
    selector = build_templates()[name].clone_with(k=k, trees=20).fit(X[:, [0, 4, 4, 1, 4]], y)
    assert {1, 2, 4} & set(get_findings(selector))


def test_rescaled_copies_are_a_finding_but_other_equal_scores_are_not():
    X, y = make_signal()
    assert get_findings(ANOVA(1).fit(np.c_[X, 32 - 1.8 * X[:, 4]], y)) == [4]
    reordered = np.roll(X[:, 4], 2)
    assert get_findings(ANOVA(1).fit(np.c_[X, reordered], y)) == []
    assert get_findings(ANOVA(2).fit(np.c_[X, reordered], y)) == [4, 10]


@pytest.mark.parametrize(
    "selector",
    [CART(3), CMIM(3, bins=2), Forward(3), Backward(3), TwoStage(3, second=MarkovBlanket())],
)
def test_padding_after_a_perfect_separator_is_tied(selector):
    X, y = make_signal(6)
    assert get_findings(selector.fit(X, y)) == [4]
    assert selector.tied_.sum() == 2


@pytest.mark.parametrize("name", ["anova", "relieff", "rfe", "forest", "mrmr", "two_stage"])
def test_distinct_scores_are_not_tied(name):
    X, y = make_signal()
    X[:, 4] -= 11 * y
    assert not build_templates()[name].clone_with(k=3).fit(X, y).tied_.any()
