"""A table as ranks, on which the distance between two rows measures their resemblance."""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.arrays import Bools, Floats, Ints
from ...core.folds import encode_values

Values: TypeAlias = Floats | pd.Categorical
Matrix = NDArray[np.float32]

MAX_PAIR_COUNT = 4000
"""Statistics over pairs of rows use a sample of this size, whatever the table's."""
_REFERENCE_ROW_COUNT = 2000
_MAX_CELL_COUNT = 20_000_000
_MIN_CONTINUOUS_LEVELS = 20


@dataclass(frozen=True)
class RankedTable:
    names: tuple[str, ...]
    """A sample of the features, in an order that depends on their values alone."""
    ranks: Matrix
    """Rows by features. A column without ties has variance 1, and a rare value weighs little."""
    is_continuous: Bools
    target: Floats
    """Class codes, or scaled ranks for regression."""
    is_classification: bool
    strata: Ints
    """The class, within the cohort if there is one."""
    residuals: Matrix
    """`ranks` minus the mean of the row's stratum, since rows of one class rightly resemble."""

    @classmethod
    def build(cls, features: Mapping[str, Values], y: pd.Series, cohorts: Ints | None) -> Self:
        column_limit = int(np.clip(_MAX_CELL_COUNT // len(y), 32, 128))
        names = sorted(features, key=lambda name: _hash_values(features[name]))[:column_limit]
        ranks = np.empty((len(y), len(names)), np.float32)
        for index, name in enumerate(names):
            ranks[:, index] = compute_ranks(features[name])
        is_continuous = np.array([_is_continuous(features[name]) for name in names], bool)
        is_classification = y.dtype == "category"
        strata = encode_values(y.cat.codes) if is_classification else np.zeros(len(y), np.int64)
        target = strata.astype(float) if is_classification else compute_ranks(y.to_numpy())
        if cohorts is not None:
            strata = combine_codes(strata, cohorts)
        residuals = ranks - pd.DataFrame(ranks).groupby(strata).mean().to_numpy(np.float32)[strata]
        return cls(tuple(names), ranks, is_continuous, target, is_classification, strata, residuals)

    @property
    def row_count(self) -> int:
        return len(self.target)

    @property
    def labels(self) -> Ints:
        """Class codes, or all 0 for regression."""
        return (self.target * self.is_classification).astype(np.int64)

    def mask_other_columns(self, excluded: Collection[str]) -> Bools:
        return np.array([name not in excluded for name in self.names], bool)

    def drop_columns(self, excluded: Collection[str]) -> Self:
        if (kept := self.mask_other_columns(excluded)).all():
            return self
        return replace(
            self,
            names=tuple(name for name in self.names if name not in excluded),
            ranks=self.ranks[:, kept],
            is_continuous=self.is_continuous[kept],
            residuals=self.residuals[:, kept],
        )

    def compute_distances(self, first: Ints, second: Ints) -> Matrix:
        """For each pair of rows, the squared difference in each feature.

        `second` may hold several draws of a partner for each of `first`, which are averaged.
        """
        differences = self.residuals[first] - self.residuals[np.atleast_2d(second)]
        return np.asarray(np.square(differences).mean(axis=0), np.float32)

    def compute_target_distances(self, first: Ints, second: Ints) -> Floats:
        differences = self.target[first] - self.target[np.atleast_2d(second)]
        distances = differences != 0 if self.is_classification else np.square(differences)
        return np.asarray(distances.mean(axis=0), np.float64)


def compute_ranks(values: Values) -> Floats:
    """Mid-ranks, centred and scaled. Levels get a random order, and a missing value the median."""
    if isinstance(values, pd.Categorical):
        codes = encode_values(values.codes)
        values = np.random.default_rng(0).permutation(codes.max() + 1)[codes].astype(float)
    reference = values[np.random.default_rng(0).permutation(len(values))[:_REFERENCE_ROW_COUNT]]
    distinct, counts = np.unique(reference[~np.isnan(reference)], return_counts=True)
    if len(distinct) < 2:
        return np.zeros(len(values))
    quantiles = (np.cumsum(counts) - counts / 2) / counts.sum()
    ranks: Floats = np.nan_to_num((np.interp(values, distinct, quantiles) - 0.5) * np.sqrt(12))
    return ranks


def encode_levels(values: Values) -> Ints:
    """Codes that rise with a numeric column's values; -1 for a missing value."""
    if isinstance(values, pd.Categorical):
        return np.asarray(pd.factorize(values)[0], np.int64)
    return np.asarray(pd.factorize(values, sort=True)[0], np.int64)


def combine_codes(first: Ints, second: Ints) -> Ints:
    """A code for each combination of two non-negative codes."""
    return encode_values(first * (second.max() + 1) + second)


def sample_rows(rows: Ints, rng: np.random.Generator) -> Ints:
    return rows if len(rows) <= MAX_PAIR_COUNT else rng.choice(rows, MAX_PAIR_COUNT, replace=False)


def get_draw_count(pair_count: int) -> int:
    return min(8, max(1, MAX_PAIR_COUNT // 4 // pair_count))


def compute_z_score(differences: NDArray[np.floating]) -> Floats:
    """The mean along the first axis, in standard errors."""
    # The second term keeps a few equal differences from being infinitely significant.
    mean = differences.mean(axis=0, dtype=float)
    variance = differences.var(axis=0, dtype=float) + 4 * mean**2 / len(differences)
    return np.asarray(mean * np.sqrt(len(differences) / np.maximum(variance, 1e-12)))


def is_whole(values: Floats) -> bool:
    # Most columns with fractions show one early.
    return not any((part % 1 > 0).any() for part in (values[:16], values))


def _is_continuous(values: Values) -> bool:
    if isinstance(values, pd.Categorical):
        return False
    sample = values[:: len(values) // _REFERENCE_ROW_COUNT + 1]
    return len(pd.unique(sample)) >= min(_MIN_CONTINUOUS_LEVELS, len(sample) / 2)


def _hash_values(values: Values) -> tuple[bool, int]:
    """A sort key that neither a column's name nor its index affects. Constants come last."""
    sample = values[:: len(values) // _REFERENCE_ROW_COUNT + 1]
    numbers = pd.factorize(sample.codes)[0] if isinstance(sample, pd.Categorical) else sample + 0.0
    numbers[numbers != numbers] = 0  # NaN has many bit patterns.
    return bool((numbers == numbers[0]).all()), zlib.crc32(numbers.tobytes())
