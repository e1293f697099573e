"""The Friedman test of several methods across datasets, after Demsar (2006)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from scipy.special import fdtrc

from .paired import ALPHA
from .pivot import rank_methods


@dataclass(frozen=True)
class FriedmanResult:
    mean_ranks: dict[str, float]
    """Among the methods in the test, best first."""
    left_out: tuple[str, ...]
    """The methods that skip a dataset."""
    n_datasets: int
    chi_square: float
    """Without a correction for ties, which makes the test conservative."""
    f: float
    """Iman and Davenport's statistic, from which `p` comes."""
    p: float

    @cached_property
    def critical_difference(self) -> float:
        """Nemenyi's critical difference between two mean ranks, at level `ALPHA`."""
        from scipy.stats import studentized_range  # Slow to import, and only figures need it.

        k = len(self.mean_ranks)
        q = float(studentized_range.ppf(1 - ALPHA, k, math.inf))
        return q * math.sqrt(k * (k + 1) / (12 * self.n_datasets))


def run_friedman_test(values: pd.DataFrame) -> FriedmanResult | None:
    """Test `values` (datasets by methods). Return None without two complete columns and rows."""
    is_missing = values.isna().to_numpy()
    has_values = ~is_missing.all(axis=1)
    is_complete = ~is_missing[has_values].any(axis=0)
    complete = pd.DataFrame(
        values.to_numpy()[has_values][:, is_complete], columns=values.columns[is_complete]
    )
    n, k = complete.shape
    if n < 2 or k < 2:
        return None
    mean_ranks = rank_methods(complete).mean().sort_values(kind="stable")
    chi_square = float(12 * n / (k * (k + 1)) * ((mean_ranks.to_numpy() - (k + 1) / 2) ** 2).sum())
    denominator = n * (k - 1) - chi_square
    f = (n - 1) * chi_square / denominator if denominator > 1e-9 else math.inf
    # F gives p = 0 when all datasets agree, which even two do by chance once in k! times.
    p = max(float(fdtrc(k - 1, (k - 1) * (n - 1), f)), math.exp((1 - n) * math.lgamma(k + 1)))
    left_out = tuple(sorted(values.columns[~is_complete]))
    return FriedmanResult(mean_ranks.to_dict(), left_out, n, chi_square, f, p)


def find_cliques(mean_ranks: Sequence[float], distance: float) -> list[tuple[int, int]]:
    """The first and last index of each longest run of sorted ranks that lie within `distance`."""
    runs: list[tuple[int, int]] = []
    for first, rank in enumerate(mean_ranks):
        last = sum(other - rank <= distance for other in mean_ranks) - 1
        if last > first and (not runs or last > runs[-1][1]):
            runs.append((first, last))
    return runs
