"""Elo ratings from one Bradley-Terry fit to all games, so that their order cannot matter."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from .pivot import DECIMALS

ELO_COLUMNS = ["elo", "elo_low", "elo_high"]
BOOTSTRAP_COUNT = 400
MIN_BOOTSTRAP_DATASETS = 6
"""Fewer datasets too often agree by chance, which would give an interval of no width."""
_POINTS = 400 / math.log(10)


def compute_elo_ratings(values: pd.DataFrame) -> pd.DataFrame:
    """Ratings around 1000, with 95% intervals from resampling the datasets.

    On each dataset, every two methods that apply to it play one game.
    """
    values = values.dropna(how="all").dropna(how="all", axis=1).sort_index().sort_index(axis=1)
    n, k = values.shape
    if n < 2 or k < 2:
        return pd.DataFrame(columns=ELO_COLUMNS, dtype=float)
    scores = values.round(DECIMALS).to_numpy()
    own, other = scores[:, :, None], scores[:, None, :]
    wins = ((own > other) + (own == other) / 2) * (1 - np.eye(k))
    ratings = _fit_bradley_terry(wins.sum(axis=0, keepdims=True))[0]
    if n < MIN_BOOTSTRAP_DATASETS:
        return pd.DataFrame({"elo": ratings, "elo_low": np.nan, "elo_high": np.nan}, values.columns)
    counts = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), BOOTSTRAP_COUNT)
    low, high = np.quantile(
        _fit_bradley_terry(np.tensordot(counts, wins, 1)), [0.025, 0.975], axis=0
    )
    return pd.DataFrame({"elo": ratings, "elo_low": low, "elo_high": high}, index=values.columns)


def _fit_bradley_terry(wins: NDArray[np.float64]) -> NDArray[np.float64]:
    """Newton's method on a stack of matrices that count the wins of a row over a column."""
    k = wins.shape[1]
    # A prior of one tied game for each method keeps the rating of an unbeaten method finite.
    wins = wins + (1 - np.eye(k)) / (2 * (k - 1))
    games = wins + wins.transpose(0, 2, 1)
    strength = np.zeros(wins.shape[:2])
    for _ in range(100):
        win_probability = expit(strength[:, :, None] - strength[:, None, :])
        expected = games * win_probability
        weight = expected * (1 - win_probability)
        # Only differences are determined; the constant term holds the mean at zero.
        hessian = weight.sum(axis=2, keepdims=True) * np.eye(k) - weight + 1
        step = np.linalg.solve(hessian, (wins - expected).sum(axis=2, keepdims=True))[..., 0]
        strength += step
        if np.abs(step).max() < 1e-4:
            break
    return 1000 + _POINTS * strength
