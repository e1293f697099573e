"""Tests and neighbours count independent units, not rows."""

import numpy as np
import pytest
from scipy.signal import lfilter

from fsbench.methods import (
    CFS,
    FCBF,
    Chi2,
    MarkovBlanket,
    MutualInfoKNN,
    RelevanceMDL,
    ReliefF,
    Splitter,
    StabilitySelection,
)
from fsbench.methods.core.dependence import Dependence

KINDS = ["equal_units", "unequal_units", "within_units", "autoregressive", "random_walk"]


def make_dependent(kind, seed, slope):
    """20 columns of dependent noise. The target has `slope` on column 0."""
    rng = np.random.default_rng(seed)
    if kind.endswith("units"):
        sizes = rng.integers(2, 15, 60) if kind == "unequal_units" else 8
        groups = rng.permutation(np.repeat(np.arange(60), sizes))
        values = rng.normal(size=(60, 21))[groups]
        values[:, :20] += 0.05 * rng.normal(size=(len(groups), 20))
        if kind == "within_units":
            values[:, 0] = rng.normal(size=len(groups)) / 2
        splitter = Splitter(groups=groups)
    else:
        memory = 0.9 if kind == "autoregressive" else 1.0
        values = lfilter([1], [1, -memory], rng.normal(size=(480, 21)), axis=0)
        splitter = Splitter(time=np.arange(480), span=20)
    return values[:, :20], slope * values[:, 0] + values[:, 20], splitter


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", [MarkovBlanket, RelevanceMDL, FCBF, CFS, StabilitySelection])
def test_noise_is_dropped_and_signal_is_found(method, kind):
    noise_count = 0
    for seed in range(4):
        for slope in (0, 3):
            X, y, splitter = make_dependent(kind, seed, slope)
            selector = method(cv=splitter).clone_with(pairs=10)
            # A random walk crosses its median too rarely to show a signal in two classes.
            is_binary = seed % 2 and not (kind == "random_walk" and slope)
            support = selector.fit(X, y > np.median(y) if is_binary else y).get_support()
            assert support[0] or not slope
            noise_count += support[bool(slope) :].sum()
    # Stability selection promises at most 2 in each of the 8 fits.
    assert noise_count <= (6 if method is StabilitySelection else 2)


def test_design_effect_is_that_of_kish_and_of_bartlett():
    rng, rows = np.random.default_rng(0), np.arange(40_000)
    shared = rng.normal(size=(2, 5000))[:, rows // 8] > 0
    codes = np.array([shared[0], rng.random(len(rows)) < 0.5], np.int64)
    effects = Dependence(rows // 8, 0).estimate_design_effects(codes, shared[1].astype(np.int64))
    np.testing.assert_allclose(effects, [8, 1], rtol=0.05)
    # Two-state Markov chains with an autocorrelation of 0.8 at lag 1.
    chains = np.cumsum(rng.random((2, len(rows))) < 0.1, axis=1) % 2
    effects = Dependence(rows, 10).estimate_design_effects(chains[:1], chains[1])
    np.testing.assert_allclose(effects, (1 + 0.64) / (1 - 0.64), rtol=0.1)


def test_chi2_of_repeated_rows_is_that_of_one_row_for_each_unit():
    rng, groups = np.random.default_rng(0), np.arange(480) // 8
    X, y = rng.integers(3, size=(60, 5)), rng.integers(2, size=60)
    repeated = Chi2().fit(X[groups], y[groups], groups)
    np.testing.assert_allclose(repeated.scores_, Chi2().fit(X, y).scores_)


@pytest.mark.parametrize("is_regression", [False, True])
@pytest.mark.parametrize("method", [ReliefF, MutualInfoKNN])
def test_neighbours_do_not_favour_traits_of_the_unit(method, is_regression):
    rng, groups = np.random.default_rng(0), np.arange(480) // 8
    target = rng.normal(size=60)[groups]
    X = rng.normal(size=(60, 6))[groups] + 0.02 * rng.normal(size=(480, 6))
    X[:, 0], X[:, 1] = target + rng.normal(size=480) / 2, target + X[:, 1] / 2
    y = target if is_regression else target > 0
    assert set(method(2).fit(X, y, groups).order_[:2]) == {0, 1}
    grouped, ungrouped = (method().fit(X, y, units).scores_[2:].mean() for units in (groups, None))
    assert grouped < ungrouped / 3
