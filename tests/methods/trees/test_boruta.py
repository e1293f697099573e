import numpy as np
import pandas as pd
import pytest
import shap
from boruta import BorutaPy
from scipy.stats import binom, chisquare
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from xgboost import XGBClassifier

from fsbench.methods import Boruta, BorutaSHAP
from fsbench.methods.trees.growing import shuffle_codes

MADELON = "28 48 64 105 128 153 241 281 318 336 338 378 433 442 451 453 455 472 475 493"
both = pytest.mark.parametrize("method", [Boruta, BorutaSHAP])


def select_indices(selector, X, y):
    return selector.fit(X, y).get_support(indices=True).tolist()


class Scripted(Boruta):
    """Column 0 always beats the shadows, column 1 every other round, and the rest only tie."""

    def _build_importance(self, problem):
        self.calls = []

        def compute_importance(columns, shuffled_count, seed):
            self.calls.append(
                (columns[:shuffled_count].tolist(), columns[shuffled_count:].tolist(), seed)
            )
            wins = (columns == 0) | ((columns == 1) & (len(self.calls) % 2 == 0))
            return 1.0 + wins * (np.arange(len(columns)) >= shuffled_count)

        return compute_importance


def test_hits_are_tested_both_ways_and_rejected_columns_leave_with_their_shadows():
    X = np.c_[np.random.default_rng(0).normal(size=(20, 8)), np.ones(20)]
    selector = Scripted(rounds=30, alpha=0.01).fit(X, np.arange(20) % 2)
    first = next(t for t in range(1, 30) if binom.cdf(0, t, 0.5) < 0.01 / 8)
    # Seven hits and seven misses rule out both verdicts, whatever the other rounds would bring.
    assert binom.cdf(6, 30, 0.5) < 0.01 / 8 < binom.cdf(7, 30, 0.5)
    assert [call[1] for call in selector.calls] == [[*range(8)]] * first + [[0, 1]] * (14 - first)
    assert selector.calls[0][0] == [*range(8)]
    assert selector.calls[-1][0] == [0, 1] * 4
    assert len({call[2] for call in selector.calls}) == selector.n_rounds_ == 14
    assert selector.hits_.tolist() == [14, 7] + [0] * 7
    decisions = np.array([selector.confirmed_, selector.tentative_, selector.rejected_])
    assert decisions.T.tolist() == np.eye(3, dtype=bool)[[0, 1] + [2] * 7].tolist()
    assert selector.get_support(indices=True).tolist() == [0]
    assert selector.note_ == "1 of 8 columns cannot be decided in 30 rounds"


@pytest.mark.parametrize(("method", "shadows"), [(Boruta, 10), (BorutaSHAP, 20)])
def test_rejections_leave_enough_shadows_to_beat(method, shadows):
    selector = type("Scripted", (method,), {"_build_importance": Scripted._build_importance})()
    selector.fit(np.eye(40), np.arange(40) % 2)
    assert selector.calls[-1][:2] == ([0, 1] * (shadows // 2), [0, 1])


def test_too_few_rounds_to_decide_anything_set_a_note():
    selector = Scripted(rounds=9, alpha=0.01).fit(np.eye(8), np.arange(8) % 2)
    assert selector.note_ == "no column can be decided in under 10 rounds"


def test_shadows_take_every_order_equally_often():
    codes = np.tile(np.arange(4, dtype=np.uint16), (12_000, 1))
    shuffle_codes(codes, 0)
    orders, counts = np.unique(codes, axis=0, return_counts=True)
    assert (np.sort(orders) == np.arange(4)).all()
    assert len(orders) == 24
    assert chisquare(counts).pvalue > 0.001


def test_exactly_the_twenty_of_madelon_are_confirmed(real):
    assert select_indices(Boruta(), *real("madelon")) == [int(j) for j in MADELON.split()]


def test_the_choice_is_borutapys():
    X, y = make_classification(300, 12, n_informative=3, shuffle=False, random_state=1)
    model = RandomForestClassifier(max_depth=5)
    reference = BorutaPy(model, 50, alpha=0.01, two_step=False, max_iter=41, random_state=0).fit(
        X, y
    )
    ours = select_indices(Boruta(trees=50, depth=5, rounds=40, alpha=0.01), X, y)
    assert ours == np.flatnonzero(reference.support_).tolist() == [0, 1, 2, 3, 4]


def test_shap_confirms_most_of_madelons_twenty_and_little_else(real):
    kept, true = set(select_indices(BorutaSHAP(), *real("madelon"))), set(map(int, MADELON.split()))
    assert len(kept & true) >= 12
    assert len(kept - true) <= 2


def test_the_choice_by_shap_is_borutapys_on_the_shap_librarys_values():
    class Explained(XGBClassifier):
        def fit(self, X, y):
            values = shap.TreeExplainer(XGBClassifier(**settings).fit(X, y)).shap_values(X)
            self.sizes = np.abs(values).mean(axis=0)
            return self

        feature_importances_ = property(lambda self: self.sizes)

    settings = {"n_estimators": 20, "max_depth": 4, "max_bin": 32, "n_jobs": 1}
    X = np.random.default_rng(0).normal(size=(300, 12))
    y = (X[:, 1] - X[:, 4] + np.abs(X[:, 9]) * 2 > 1.5).astype(int)
    reference = BorutaPy(Explained(), 20, two_step=False, max_iter=51, random_state=0).fit(X, y)
    assert (
        select_indices(BorutaSHAP(), X, y)
        == np.flatnonzero(reference.support_).tolist()
        == [1, 4, 9]
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_pair_of_a_binary_xor_is_found(seed):
    X = np.random.default_rng(seed).integers(2, size=(500, 20))
    assert select_indices(Boruta(), X, X[:, 4] ^ X[:, 13]) == [4, 13]


@both
def test_the_three_of_monk_1_are_found(method):
    X = pd.DataFrame(np.indices((3, 3, 2, 3, 4, 2)).reshape(6, -1).T)
    assert select_indices(method(), X.astype("category"), (X[0] == X[1]) | (X[4] == 0)) == [0, 1, 4]


@both
def test_exact_copies_are_all_kept(method):
    X = np.random.default_rng(0).normal(size=(300, 6))
    assert select_indices(method(), X[:, [0, 1, 2, 3, 4, 5, 1, 1]], X[:, 1] > 0) == [1, 6, 7]


@pytest.mark.parametrize(("n", "seed"), [(500, 0), (500, 1), (500, 2), (2000, 0), (6000, 0)])
def test_a_binary_column_is_not_hidden_by_continuous_shadows(n, seed):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.integers(2, size=n), rng.normal(size=(n, 2))]
    assert select_indices(Boruta(), X, rng.random(n) < 0.35 + 0.3 * X[:, 0]) == [0]


def make_grouped_noise(rng):
    groups = np.repeat(np.arange(40), 10)
    return rng.normal(size=(40, 10))[groups] + rng.normal(0, 0.01, (400, 10)), groups


@both
def test_columns_that_only_name_the_group_are_not_confirmed(method):
    counts = []
    for rng in map(np.random.default_rng, range(4)):
        X, groups = make_grouped_noise(rng)
        y = rng.integers(2, size=40)[groups]
        counts.append(method().fit(X, y, groups).support_.sum())
    assert max(counts) <= 1
    assert len(select_indices(method(), X, y)) >= 5


@both
@pytest.mark.parametrize("within", [True, False])
def test_a_column_that_matters_within_or_between_groups_is_found(method, within):
    rng = np.random.default_rng(0)
    X, groups = make_grouped_noise(rng)
    if within:
        X[:, 3] = rng.normal(size=400)
    y = X[:, 3] + within * rng.normal(size=40)[groups] > 0
    support = method().fit(X, y, groups).support_
    assert support[3]
    assert support.sum() <= 2


@both
def test_columns_are_found_when_group_size_depends_on_the_class(method):
    rng, sick = np.random.default_rng(0), np.arange(120) % 2
    groups = np.repeat(np.arange(120), np.where(sick, 4, 1))
    X = rng.normal(size=(120, 20))[groups] + rng.normal(0, 0.5, (len(groups), 20))
    X[:, :2] += 2 * sick[groups, None]
    support = method().fit(X, sick[groups], groups).support_
    assert support[:2].all()
    assert support.sum() <= 3


@both
def test_noise_is_not_confirmed_among_groups_of_very_unlike_sizes(method):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(60), [100, 100] + [2] * 58)
    X, y = rng.normal(size=(len(groups), 20)), rng.integers(2, size=len(groups))
    assert method().fit(X, y, groups).support_.sum() <= 2


@both
def test_a_few_large_groups_do_not_hide_what_many_single_rows_show(method):
    groups = np.repeat(np.arange(154), [1] * 150 + [40] * 4)
    X = np.random.default_rng(0).normal(size=(len(groups), 10))
    X[:, :3] += groups[:, None] % 2
    assert method().fit(X, groups % 2, groups).support_[:3].all()


def test_noisy_copies_are_kept():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 10))
    X[:, 8:] = X[:, :1] + rng.normal(0, 0.3, (300, 2))
    assert select_indices(Boruta(), X, X[:, 0] > 0) == [0, 8, 9]


@both
def test_little_is_picked_from_noise_and_nothing_is_a_valid_result(method):
    counts = []
    for rng in map(np.random.default_rng, range(6)):
        counts.append(
            len(select_indices(method(), rng.normal(size=(200, 20)), rng.integers(2, size=200)))
        )
    assert min(counts) == 0
    assert np.mean(counts) <= 1


def test_any_estimator_with_coefficients_is_accepted():
    X = np.random.default_rng(0).normal(size=(100, 8))
    before = X.copy()
    assert {2, 5} <= set(select_indices(Boruta(model=LinearRegression()), X, X[:, 2] - X[:, 5]))
    np.testing.assert_array_equal(X, before)


def test_the_screen_for_wide_rounds_keeps_the_signal_and_says_that_it_ran():
    X = np.random.default_rng(0).normal(size=(300, 150))
    y, screened = X[:, [7, 80, 149]].sum(axis=1) > 0, BorutaSHAP(max_columns=40)
    kept, unscreened = set(select_indices(screened, X, y)), set(select_indices(BorutaSHAP(), X, y))
    assert {7, 80, 149} <= kept & unscreened
    assert len(kept ^ unscreened) <= 1
    assert "screened rounds of over 40 columns" in screened.note_


def test_many_classes_divide_max_trees_and_their_columns_are_confirmed():
    X = np.random.default_rng(0).integers(2, size=(400, 8))
    selector = BorutaSHAP()
    assert select_indices(selector, X, X[:, [1, 4, 6]] @ [1, 2, 4]) == [1, 4, 6]
    assert selector.note_ == "8 trees for each of 8 classes"


@both
@pytest.mark.parametrize(("name", "value"), [("rounds", 0), ("alpha", 0.5), ("max_rows", 1)])
def test_an_invalid_parameter_is_named_in_the_error(method, name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        method(**{name: value}).fit(np.eye(4), [0, 1, 0, 1])
