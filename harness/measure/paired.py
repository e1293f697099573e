"""Tests of the paired differences between two methods, and Holm's correction for many."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr

from .pivot import DECIMALS

ALPHA = 0.05


@dataclass(frozen=True)
class PairedTestResult:
    statistic: float
    p_above: float
    """One-sided, for differences that lie above zero."""
    p_below: float

    @property
    def p(self) -> float:
        """Two-sided."""
        return min(1.0, 2 * min(self.p_above, self.p_below))


def run_wilcoxon_test(differences: ArrayLike) -> PairedTestResult:
    """The signed-rank test with zeros split. Its statistic is the smaller rank sum.

    The p values are exact with ties too, which are common among selectors. SciPy approximates
    them from 14 datasets on, and is slow just below that count.
    """
    values = np.asarray(differences, dtype=float)
    doubled = (2 * pd.Series(np.abs(values)).rank().to_numpy()).astype(np.int64)
    above, below = doubled[values > 0].sum(), doubled[values < 0].sum()
    cdf = _compute_rank_sum_distribution(doubled[values != 0]).cumsum()
    statistic = min(above, below) / 2 + doubled[values == 0].sum() / 4
    return PairedTestResult(float(statistic), float(cdf[below]), float(cdf[above]))


def run_corrected_t_test(differences: ArrayLike, test_train_ratio: float) -> PairedTestResult:
    """Nadeau and Bengio's t-test over folds. `test_train_ratio` is n_test / n_train."""
    values = np.asarray(differences, dtype=float)
    if len(values) < 2 or not values.any():
        return PairedTestResult(0.0, 1.0, 1.0)
    if np.ptp(values) <= 2 * 10.0**-DECIMALS:
        # Scores are discrete, so the differences can be equal by chance. With zero variance,
        # use the p value of the sign test.
        above = 0.5 ** int((values > 0).sum())
        below = 0.5 ** int((values < 0).sum())
        return PairedTestResult(math.copysign(math.inf, values.mean()), above, below)
    t = float(values.mean() / math.sqrt((1 / len(values) + test_train_ratio) * values.var(ddof=1)))
    return PairedTestResult(t, float(stdtr(len(values) - 1, -t)), float(stdtr(len(values) - 1, t)))


def apply_holm_correction(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's adjusted p values, in the order given."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1.0)


def compute_min_datasets(comparisons: int, sides: int = 2) -> int:
    """Return the least N at which Wilcoxon-Holm can reject: no p value is below sides / 2^N."""
    return math.ceil(math.log2(sides * comparisons / ALPHA))


def _compute_rank_sum_distribution(ranks: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the null distribution of the sum, which includes each rank with probability 1/2."""
    mass = np.zeros(ranks.sum() + 1)
    mass[0] = 1.0
    for rank in ranks:
        mass[rank:] += mass[:-rank]
        mass /= 2
    return mass
