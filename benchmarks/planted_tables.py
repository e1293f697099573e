"""Seeded tables with a planted target, whose null columns are known."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import stats
from scipy.signal import lfilter

from fsbench.methods import Splitter

from .timing import load_real_dataset

RELEVANT_COUNT = 20


@dataclass(frozen=True)
class PlantedTable:
    X: pd.DataFrame
    y: np.ndarray
    is_relevant: np.ndarray
    splitter: Splitter | None = None
    covariates: np.ndarray | None = None


def sample_chain(rng, shape, correlation, axis=1):
    """Standard normal values with a first-order autocorrelation along `axis`."""
    noise = np.moveaxis(rng.normal(size=shape), axis, 0)
    noise[1:] *= np.sqrt(1 - correlation**2)
    return np.moveaxis(lfilter([1], [1, -correlation], noise, axis=0), 0, axis)


def plant_target(rng, X, effect, noise=None, positive_fraction=None, **fields):
    """Add `effect` times each of 20 standardised columns, with random signs, to the noise."""
    X = pd.DataFrame(X)
    is_relevant = rng.permutation(X.shape[1]) < RELEVANT_COUNT
    y = rng.normal(size=len(X)) if noise is None else noise
    for _, column in X.loc[:, is_relevant].items():
        if column.dtype == "category":
            column = rng.normal(size=len(column.cat.categories) + 1)[column.cat.codes]
        y = y + effect * rng.choice([-1, 1]) * np.nan_to_num(
            stats.zscore(column, nan_policy="omit")
        )
    if positive_fraction:
        y = y > np.quantile(y, 1 - positive_fraction)
    return PlantedTable(X, y, is_relevant, **fields)


def generate_gaussian(rng, correlation, effect=0.2, shape=(500, 200), **options):
    return plant_target(rng, sample_chain(rng, shape, correlation), effect, **options)


def generate_factors(rng):
    X = rng.normal(size=(500, 5)) @ rng.normal(size=(5, 200)) + rng.normal(size=(500, 200))
    return plant_target(rng, X, 0.5)


def generate_heavy_tails(rng):
    X = np.exp(1.5 * sample_chain(rng, (500, 200), 0.5))
    return plant_target(rng, X, 0.5, rng.standard_t(2, 500))


def generate_sparse(rng):
    X = sample_chain(rng, (1000, 200), 0.5) > rng.uniform(1, 2.6, 200)
    return plant_target(rng, X.astype(float), 0.6, positive_fraction=0.1)


def generate_nominal(rng):
    quantiles = stats.norm.cdf(sample_chain(rng, (800, 80), 0.5))
    codes = (quantiles**3 * rng.integers(2, 9, 80)).astype(int)
    return plant_target(rng, pd.DataFrame(codes).astype("category"), 0.6, positive_fraction=0.3)


def generate_grouped(rng):
    groups = np.repeat(np.arange(100), rng.integers(2, 15, 100))
    shared = np.r_[rng.choice([0.3, 0.7, 1.0], 100), 0.7]
    values = np.sqrt(shared) * sample_chain(rng, (100, 101), 0.5)[groups]
    values += np.sqrt(1 - shared) * sample_chain(rng, values.shape, 0.5)
    noise = np.sqrt(0.7) * rng.normal(size=100)[groups] + 0.55 * rng.normal(size=len(groups))
    return plant_target(rng, values[:, :100], 0.4, noise, splitter=Splitter(groups=groups))


def generate_series(rng):
    values = sample_chain(rng, (800, 101), 0.8, axis=0)
    splitter = Splitter(time=np.arange(800), span=10)
    return plant_target(rng, values[:, :100], 0.4, values[:, 100], splitter=splitter)


def generate_confounded(rng):
    """The covariate shifts and scales both the columns and the target."""
    covariate = rng.normal(size=(500, 1))
    values = covariate + np.exp(0.3 * covariate) * rng.normal(size=(500, 101))
    return plant_target(rng, values[:, :100], 0.4, values[:, 100], covariates=covariate)


@cache
def load_features(name):
    return load_real_dataset(name)[0]


def generate_real(rng, name, effect=0.4):
    X = load_features(name)
    X = X.iloc[rng.permutation(len(X))[:1000]].reset_index(drop=True)
    return plant_target(rng, X.loc[:, X.nunique() > 1], effect)


GENERATORS = {
    "independent": partial(generate_gaussian, correlation=0),
    "correlated 0.5": partial(generate_gaussian, correlation=0.5),
    "correlated 0.9": partial(generate_gaussian, correlation=0.9, effect=0.5),
    "five factors": generate_factors,
    "two classes": partial(generate_gaussian, correlation=0.5, effect=0.6, positive_fraction=0.5),
    "heavy tails": generate_heavy_tails,
    "sparse, rare class": generate_sparse,
    "nominal": generate_nominal,
    "grouped": generate_grouped,
    "series": generate_series,
    "covariate": generate_confounded,
    "wide 0.5": partial(generate_gaussian, correlation=0.5, effect=1, shape=(200, 1000)),
    "wide 0.9": partial(generate_gaussian, correlation=0.9, effect=1, shape=(200, 1000)),
}
REAL_GENERATORS = {
    name: partial(generate_real, name=name)
    for name in ("spambase", "splice", "ozone-level-8hr", "mfeat-factors", "arrhythmia")
} | {"colon": partial(generate_real, name="colon", effect=1)}
