import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

from fsbench import datasets
from fsbench.datasets import DataError

GENERATORS = ["corral", "friedman", "genes", "led", "linear", "madelon_like", "monk", "parity"]


def determines(data, columns):
    return data.target.groupby([data.frame[c] for c in columns], observed=True).nunique().max() == 1


@pytest.mark.parametrize(
    ("make", "parameters", "positives"),
    [
        (datasets.monk, {"problem": 1, "rows": 432}, 216),
        (datasets.monk, {"problem": 2, "rows": 432}, 142),
        (datasets.monk, {"problem": 3, "rows": 432}, 228),
        (datasets.corral, {"rows": 128}, 56),
        (datasets.parity, {"relevant": 4, "rows": 400}, pytest.approx(200, abs=30)),
    ],
)
def test_the_true_features_are_sufficient_and_each_is_needed(make, parameters, positives):
    data = make(**parameters, noise_columns=3, redundant=2)
    assert (data.target == 1).sum() == positives
    assert determines(data, data.relevant)
    assert not any(determines(data, set(data.relevant) - {column}) for column in data.relevant)


def test_corrals_decoy_has_the_most_information():
    data = datasets.corral(rows=512, noise_columns=1)
    assert data.frame.apply(mutual_info_score, args=(data.target,)).idxmax() == "decoy"


def test_led_has_the_known_bayes_accuracy():
    data = datasets.led(rows=50_000)
    counts = pd.crosstab([data.frame[c] for c in data.relevant], data.target)
    assert counts.max(axis=1).sum() / 50_000 == pytest.approx(0.74, abs=0.01)


def test_friedman_has_the_known_mean_and_spread():
    y = datasets.friedman(rows=50_000).target
    assert (y.mean(), y.std()) == pytest.approx((14.41, 4.88), abs=0.06)


def test_a_linear_fit_weighs_only_the_true_features():
    data = datasets.linear(task="regression", redundant=4, noise_columns=6)
    weights = np.linalg.lstsq(data.frame, data.target)[0]
    assert set(data.frame.columns[abs(weights) > 1e-9]) == set(data.relevant)


def test_madelons_true_features_span_the_hypercube():
    data = datasets.madelon_like(relevant=3, redundant=7, noise_columns=5)
    assert (len(data.relevant), np.linalg.matrix_rank(data.frame[list(data.relevant)])) == (10, 3)


def test_genes_have_their_effect_and_blocks():
    data = datasets.genes(rows=20_000, relevant=2, redundant=1, noise_columns=4, block=2, effect=1)
    shifts = data.frame.groupby(data.target).mean().diff().iloc[1].abs()
    assert shifts["relevant_1"] == pytest.approx(1 / np.sqrt(1.25), abs=0.05)
    assert shifts["noise_1"] < 0.05
    r = data.frame.corr()
    pairs = r.relevant_1.redundant_1, r.noise_1.noise_2, r.noise_2.noise_3
    assert pairs == pytest.approx((0.6, 0.36, 0), abs=0.03)


@pytest.mark.parametrize("name", GENERATORS)
def test_truth_follows_the_columns_through_shuffles_and_sweeps(name):
    make = getattr(datasets, name)
    plain, wide = make(shuffle=False), make(noise_columns=20, label_noise=0.1)
    truth = list(plain.relevant)
    assert list(plain.frame)[: len(truth)] == truth != list(wide.frame)[: len(truth)]
    pd.testing.assert_frame_equal(wide.frame[list(wide.relevant)], plain.frame[truth])
    if plain.task == "classification":
        assert (wide.target != plain.target).sum() == 50
    else:
        assert (wide.target - plain.target).std() / plain.target.std() == pytest.approx(0.1, 0.1)
    assert make().checksum == make().checksum != make(seed=1).checksum


@pytest.mark.parametrize(
    "wrong", [{"rows": 0}, {"rows": 2.5}, {"relevant": 0}, {"label_noise": 2}, {"seed": "x"}]
)
def test_a_wrong_parameter_is_named(wrong):
    with pytest.raises(DataError, match=f"dataset.{next(iter(wrong))} must be"):
        datasets.parity(**wrong)
