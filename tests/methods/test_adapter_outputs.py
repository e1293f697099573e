"""Every form in which a user's method can name its columns is read rightly, or refused."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

from fsbench.methods.adapters.selectors import RankerAdapter, SelectorAdapter

X = np.random.default_rng(0).normal(size=(200, 6))
Y = (X[:, 4] + 0.7 * X[:, 5] > 0).astype(int)


def compute_sorted_scores(X, y):
    return pd.DataFrame(X).corrwith(pd.Series(y)).abs().sort_values(ascending=False)


class Keeps(BaseEstimator):
    def __init__(self, name, make):
        self.name, self.make = name, make

    def fit(self, X, y):
        setattr(self, self.name, self.make(compute_sorted_scores(X, y)))
        return self


@pytest.mark.parametrize("encoding", ["numbers", "frame"])
@pytest.mark.parametrize(
    "selector",
    [
        RankerAdapter(2, method=Keeps("scores_", lambda s: s)),
        RankerAdapter(2, method=Keeps("feature_importances_", lambda s: s)),
        RankerAdapter(2, method=Keeps("ranking_", lambda s: s.rank(ascending=False))),
        SelectorAdapter(method=Keeps("ranking_", lambda s: 2 - (s > 0.3))),
        SelectorAdapter(method=Keeps("support_", lambda s: s > 0.3)),
        SelectorAdapter(method=lambda X, y: (compute_sorted_scores(X, y) > 0.3).astype(int)),
    ],
)
def test_a_sorted_series_goes_by_its_labels(selector, encoding):
    fitted = selector.set_params(encoding=encoding).fit(X, Y)
    assert fitted.get_support(indices=True).tolist() == [4, 5]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            lambda X, y: compute_sorted_scores(X, y).add_prefix("f"),
            "label 'f4', which names no column",
        ),
        (lambda X, y: compute_sorted_scores(X, y).index.to_numpy(), "may be column indices"),
    ],
)
def test_an_ambiguous_answer_is_refused(function, message):
    with pytest.raises(ValueError, match=message):
        RankerAdapter(2, method=function).fit(X, Y)


def test_both_indices_of_two_columns_are_no_mask():
    assert SelectorAdapter(method=lambda X, y: [0, 1]).fit(X[:, 4:], Y).get_support().all()
