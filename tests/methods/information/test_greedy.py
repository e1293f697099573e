import numpy as np
import pandas as pd
import pytest
from naive_information import compute_entropy, compute_information, make_related_table
from sklearn.datasets import load_diabetes, load_wine
from sklearn.feature_selection import f_classif, f_regression

from fsbench.methods import CMIM, JMI, MRMR


def compute_naive_order(X, first, criterion):
    order = [first]
    while rest := [j for j in range(X.shape[1]) if j not in order]:
        order.append(max(rest, key=lambda j: round(criterion(j, order), 10)))
    return order


def compute_redundancy(x, S):
    return np.mean([compute_information(x, s) for s in S])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("selector", "criterion"),
    [
        (MRMR(k=8), lambda x, S, y: compute_information(x, y) - compute_redundancy(x, S)),
        (
            MRMR(k=8, variant="miq"),
            lambda x, S, y: compute_information(x, y) / (compute_redundancy(x, S) + 1e-4),
        ),
        (
            JMI(k=8),
            lambda x, S, y: sum(
                compute_entropy(x, s) + compute_entropy(y) - compute_entropy(x, s, y) for s in S
            ),
        ),
        (CMIM(k=8), lambda x, S, y: min(compute_information(x, y, s) for s in S)),
    ],
    ids=["mid", "miq", "jmi", "cmim"],
)
def test_the_order_is_that_of_a_naive_loop(selector, criterion, seed):
    X, y = make_related_table(seed, classes=2 + seed)
    first = np.argmax([compute_information(x, y) for x in X.T])
    expected = compute_naive_order(X, first, lambda j, S: criterion(X[:, j], X.T[S], y))
    assert selector.fit(X, y).order_.tolist() == expected


@pytest.mark.parametrize(("load", "test"), [(load_wine, f_classif), (load_diabetes, f_regression)])
def test_fcq_divides_f_by_the_mean_correlation(load, test):
    X, y = load(return_X_y=True)
    F, r = test(X, y)[0], np.abs(np.corrcoef(X.T)).clip(0.001)
    expected = compute_naive_order(X, F.argmax(), lambda j, S: F[j] / r[j, S].mean())
    assert MRMR(k=1.0, variant="fcq").fit(X, y).order_.tolist() == expected


def test_fcq_agrees_with_mrmr_selection():
    X, y = load_wine(return_X_y=True)
    X = np.c_[X, X[:, 6]]
    # The output of mrmr_classif(X, y, K=10) in mrmr-selection 0.2.8.
    expected = [6, 9, 12, 13, 11, 0, 10, 5, 3, 1]
    assert MRMR(k=10, variant="fcq").fit(X, y).order_.tolist() == expected


@pytest.mark.parametrize(
    ("variant", "order"),
    [
        ("miq", [765, 1123, 1772, 286, 467, 377, 513, 1325, 1972, 1412]),
        ("mid", [765, 1582, 1672, 513, 1671, 1325, 1381, 1972, 1423, 1412]),
    ],
)
def test_colon_gives_the_order_of_pengs_program(real, variant, order):
    assert (MRMR(k=10, variant=variant).fit(*real("colon")).order_ + 1).tolist() == order


@pytest.mark.parametrize(
    "selector", [MRMR(k=2, variant=v) for v in ("mid", "miq", "fcq")] + [JMI(k=2), CMIM(k=2)]
)
class TestEveryCriterion:
    def test_xor_still_gives_k_columns(self, selector):
        X = np.indices((2, 2, 2)).reshape(3, -1).T
        assert selector.fit(X, X[:, 0] ^ X[:, 1]).order_.tolist() == [0, 1]

    def test_a_renamed_nominal_copy_loses_to_a_weaker_column(self, selector):
        rng = np.random.default_rng(0)
        y = rng.integers(0, 3, 400)
        strong = np.where(rng.random(400) < 0.7, y, rng.integers(0, 3, 400))
        weak = y + rng.normal(size=400)
        names = np.array(list("abc"))
        X = pd.DataFrame({"a": names[strong], "copy": names[(strong + 1) % 3], "weak": weak})
        assert selector.fit(X, y).order_.tolist() == [0, 2]

    def test_the_ranking_goes_on_past_k(self, selector):
        X, y = make_related_table(0)
        assert sorted(selector.fit_ranking(X, y)) == list(range(8))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"variant": "MID"}, "mid, miq or fcq"),
        ({"bins": 1}, "bins must be an integer >= 2"),
        ({"bins": 2.5}, "bins must be an integer >= 2"),
        ({"max_levels": 0}, "max_levels"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        MRMR(**parameters).fit(*make_related_table(0))


def test_fcq_alone_notes_levels_left_out():
    X, y = pd.DataFrame({"a": list("abcde") * 8}), np.arange(40) % 2
    assert "4 commonest levels" in MRMR(variant="fcq", max_levels=4).fit(X, y).note_
    assert MRMR(variant="fcq", max_levels=5).fit(X, y).note_ == ""
    assert MRMR(variant="mid", max_levels=4).fit(X, y).note_ == ""
