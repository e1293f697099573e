"""Stability indices of the subsets that a method selects on resamples."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Subsets = Sequence[Sequence[Hashable]]
_Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Stability:
    """An index with its variance and its 95% normal interval."""

    value: float
    variance: float

    @property
    def low(self) -> float:
        return self.value - _Z_95 * math.sqrt(self.variance)

    @property
    def high(self) -> float:
        return self.value + _Z_95 * math.sqrt(self.variance)


def compute_nogueira_index(subsets: Subsets, n_features: int) -> Stability | None:
    """The index of Nogueira, Sechidis and Brown (2018): 1 if all agree, about 0 by chance.

    It is undefined for fewer than two subsets, and when nothing or everything is selected.
    """
    z = _build_selection_matrix(subsets)
    m, d = len(z), n_features
    if m < 2 or z.sum() in (0, m * d):
        return None
    p = z.mean(axis=0)
    fractions = z.sum(axis=1) / d
    mean_fraction = fractions.mean()
    null_variance = mean_fraction * (1 - mean_fraction)
    value = 1 - m / (m - 1) * (p @ (1 - p)) / d / null_variance
    influence = (
        z @ p / d
        - fractions * mean_fraction
        + value / 2 * (2 * fractions * mean_fraction - fractions - mean_fraction + 1)
    )
    return Stability(float(value), float(4 / m * np.var(influence / null_variance)))


def compute_mean_jaccard(subsets: Subsets) -> float | None:
    """The mean pairwise Jaccard index. A pair of empty subsets has none, and is left out."""
    z = _build_selection_matrix(subsets)
    intersection = z @ z.T
    union = intersection.diagonal() + intersection.diagonal()[:, None] - intersection
    pairs = np.triu(union > 0, 1)
    return float(np.mean(intersection[pairs] / union[pairs])) if pairs.any() else None


def _build_selection_matrix(subsets: Subsets) -> NDArray[np.float64]:
    """Subsets by features. A feature that is never chosen adds to no sum, so it has no column."""
    column = {name: i for i, name in enumerate(dict.fromkeys(chain.from_iterable(subsets)))}
    z = np.zeros((len(subsets), len(column)))
    for row, subset in zip(z, subsets, strict=True):
        row[[column[name] for name in subset]] = 1
    # One order of columns, so that the last digit does not depend on how subsets are listed.
    return z[:, np.lexsort(z)] if z.size else z
