import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import f_regression

from fsbench.methods import CorrelationPruning


@pytest.mark.parametrize("threshold", [0.5, 0.9])
def test_pruning_agrees_with_a_loop_over_many_batches(threshold):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 4)) @ rng.normal(size=(4, 700)) + 0.3 * rng.normal(size=(60, 700))
    y = X[:, 0] + rng.normal(size=60)
    r, kept = np.abs(np.corrcoef(X.T)), []
    for j in np.argsort(-f_regression(X, y)[0]):
        if (r[j, kept] <= threshold).all():
            kept.append(j)
    selector = CorrelationPruning(threshold=threshold).fit(X, y)
    assert selector.get_support(indices=True).tolist() == sorted(kept)


def test_a_dropped_column_drops_no_other():
    a, b = np.random.default_rng(0).normal(size=(2, 500))
    selector = CorrelationPruning(threshold=0.6).fit(np.c_[b, a + b, a], a)
    assert selector.get_support().tolist() == [True, False, True]


def test_a_renamed_nominal_column_goes_but_one_with_a_common_level_stays():
    rng = np.random.default_rng(0)
    first, other = (pd.Series(rng.choice(list("abcd"), 400)) for _ in range(2))
    first[:20] = other[:20] = "unknown"
    frame = pd.DataFrame({"first": first, "copy": first.str.upper(), "other": other})
    selector = CorrelationPruning().fit(frame, first == "a")
    assert selector.get_feature_names_out().tolist() == ["first", "other"]


def test_a_threshold_of_1_keeps_even_copies():
    x = np.random.default_rng(0).normal(size=50)
    assert CorrelationPruning(threshold=1).fit(np.c_[x, x, -3 * x], x > 0).get_support().all()


def test_levels_left_out_are_noted():
    X, y = pd.DataFrame({"a": list("abcde") * 8}), np.arange(40) % 2
    assert "4 commonest levels" in CorrelationPruning(max_levels=4).fit(X, y).note_
    assert CorrelationPruning(max_levels=5).fit(X, y).note_ == ""
