"""Whether rows that are near each other in some order resemble each other."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln

from ...core.arrays import Floats, Ints
from ...core.folds import encode_values
from .ranks import RankedTable, Values, combine_codes, compute_z_score, get_draw_count, sample_rows

_MIN_PAIR_COUNT = 16
_FAR_LAG_DIVISOR = 16
_TOLERANCE = 0.1
"""In standard deviations. A smooth trend bends by less than this between the two lags."""


@dataclass(frozen=True)
class Similarity:
    """Of consecutive rows of a class: 0 for independent rows, and 1 for equal ones."""

    value: float = 0.0
    z: float = 0.0
    strongest: float = 0.0
    """That of the single most similar feature, if it is significant."""


@dataclass(frozen=True)
class LocalDependence:
    """How much better a row's neighbours predict it than rows further off, beyond a trend."""

    feature_count: int = 0
    """The number of features for which they clearly do."""
    feature_fraction: float = 0.0
    z: float = 0.0
    """For all features together."""
    is_diffuse: bool = False
    """Whether they do for the median feature, however weakly."""
    target: float = 0.0
    """For the target, from 0 to 1; 0 unless it is significant."""


def measure_similarity(table: RankedTable, rows: Ints, lag: int = 1) -> Similarity:
    """1 minus the ratio of two mean squared distances: to the next of `rows`, and to any other."""
    rng = np.random.default_rng(0)
    strata = table.strata[rows]
    order = rows[np.argsort(strata, kind="stable")]
    indices = np.flatnonzero(table.strata[order[lag:]] == table.strata[order[:-lag]])
    if len(indices) < _MIN_PAIR_COUNT or not table.names:
        return Similarity()
    indices = sample_rows(indices, rng)
    first, counts = order[indices], np.bincount(strata)
    stratum = table.strata[first]
    start = (np.cumsum(counts) - counts)[stratum]
    offsets = rng.integers(1, counts[stratum], (get_draw_count(len(first)), len(first)))
    other = start + (indices - start + offsets) % counts[stratum]
    far = table.compute_distances(first, order[other])
    gains = far - table.compute_distances(first, order[indices + lag])
    by_feature = gains.sum(axis=0) / np.maximum(far.sum(axis=0), 1e-9)
    return Similarity(
        float(gains.sum() / max(far.sum(), 1e-9)),
        float(compute_z_score(gains.sum(axis=1))),
        float(np.max(by_feature * (compute_z_score(gains) > 6))),
    )


def measure_span(table: RankedTable, rows: Ints) -> int:
    """The lag at which the similarity of `rows` has fallen to a tenth; 1 if there is none."""
    first = measure_similarity(table, rows)
    if first.z < 4 and not first.strongest:
        return 1
    lag = 2
    while lag < len(rows) / 10 and measure_similarity(table, rows, lag).value > first.value / 10:
        lag += max(lag // 2, 1)
    return lag


def measure_local_dependence(
    table: RankedTable, rows: Ints, sequence: Floats, segments: Ints, groups: Ints | None = None
) -> LocalDependence:
    """A sign test on the error of interpolating a row from adjacent and from distant rows.

    Sorting independent rows by a feature gives every correlated feature a smooth trend, which
    interpolation removes. `sequence` orders `rows` within `segments`; rows that tie in it, or
    that share one of `groups`, are not compared.
    """
    rng = np.random.default_rng(0)
    order = np.lexsort((sequence, segments))
    rows, sequence, segments = rows[order], sequence[order], encode_values(segments[order])
    starts = np.flatnonzero(np.r_[True, (np.diff(sequence) != 0) | (np.diff(segments) != 0)])
    sizes, level_segments = np.diff(starts, append=len(rows)), segments[starts]
    level = np.repeat(np.arange(len(starts)), sizes)
    lag = np.maximum(3, np.bincount(level_segments) // _FAR_LAG_DIVISOR)[segments]
    padded = np.append(level_segments, -1)
    ends = (padded[np.clip(level + sign * lag, -1, len(starts))] for sign in (-1, 1))
    indices = sample_rows(np.flatnonzero(np.equal(*ends) & (level >= lag)), rng)
    indices = indices[padded[level[indices] - lag[indices]] == segments[indices]]
    centre = rows[indices]
    neighbours = np.array(
        [
            rows[starts[at] + rng.integers(sizes[at])]
            for at in (level[indices] + step for step in (-1, 1, -lag[indices], lag[indices]))
        ]
    )
    if groups is not None:
        is_apart = (groups[neighbours] != groups[centre]).all(axis=0)
        centre, neighbours = centre[is_apart], neighbours[:, is_apart]
    if len(centre) < _MIN_PAIR_COUNT:
        return LocalDependence()
    values = np.c_[table.ranks[centre], table.target[centre]]
    errors = [np.c_[table.ranks[other], table.target[other]] - values for other in neighbours]
    if table.is_classification:
        for error in errors:
            error[:, -1] = error[:, -1] != 0
    gains = (np.abs(errors[2] + errors[3]) - np.abs(errors[0] + errors[1])) / 2
    signs = np.sign(gains) * (np.abs(gains) > _TOLERANCE)
    means, z_scores = signs.mean(axis=0), compute_z_score(signs)
    is_dependent = ((means >= 0.1) & (z_scores > 3.5))[:-1]
    return LocalDependence(
        int(is_dependent.sum()),
        float(is_dependent.sum() / max(len(is_dependent), 1)),
        float(compute_z_score(signs[:, :-1].sum(axis=1))),
        len(is_dependent) >= 5 and float(np.median(z_scores[:-1])) > 1,
        float(means[-1] * (z_scores[-1] > 4.5)),
    )


def find_sort_keys(
    columns: Mapping[str, Values], rows: Ints, strata: Ints
) -> tuple[list[str], Ints]:
    """The columns by which `rows` are sorted within strata, and the runs that they leave tied."""
    order = np.argsort(strata, kind="stable")
    rows, segments = rows[order], encode_values(strata[order])
    keys: list[str] = []
    tied = segments

    def find_next_keys(*, is_exact: bool) -> dict[str, Ints]:
        return {
            name: runs
            for name, values in columns.items()
            if name not in keys
            and (runs := _split_sorted_runs(values, rows, tied, is_exact=is_exact)) is not None
        }

    # A secondary key is nearly sorted too, so exact keys go first.
    while found := find_next_keys(is_exact=True) or find_next_keys(is_exact=False):
        keys += found
        segments = tied
        for runs in found.values():
            tied = combine_codes(tied, runs)
    # Short runs of the last key would leave no distant rows to compare with.
    segments = tied if len(tied) >= 12 * (tied.max() + 1) else segments
    return keys, segments[np.argsort(order)]


def _split_sorted_runs(
    values: Values, rows: Ints, segments: Ints, *, is_exact: bool
) -> Ints | None:
    """The runs of equal values, if the column is sorted within each of `segments`."""
    is_nominal = isinstance(values, pd.Categorical)
    if is_nominal and not is_exact:
        return None  # A level that recurs, such as a month, follows an order of the rows.
    for count in (64, len(rows)):  # Nearly every column fails within a few rows.
        numbers = np.asarray(getattr(values, "codes", values))[rows[:count]]
        if is_nominal:  # In any alphabet, a sorted level does not recur.
            numbers = combine_codes(segments[:count], numbers.astype(np.int64) + 1)
        steps = np.diff(numbers)[np.diff(segments[:count]) == 0]
        # Rows that were appended to a sorted table, or sorted tables that were joined, add a few.
        reversals, advances = sorted((np.sum(steps > 0), np.sum(steps < 0)))
        allowed = min(8, advances / 20) + advances / 100 if count >= len(rows) else 4
        if reversals > (0 if is_exact else allowed):
            return None
    is_change = np.r_[True, (np.diff(numbers) != 0) & ~np.isnan(np.diff(numbers))]
    runs = combine_codes(segments, np.cumsum(is_change))
    # The logarithm of the number of orders that the rows could have had and do not.
    run_entropy, segment_entropy = (
        float(gammaln(np.bincount(codes) + 1).sum()) for codes in (runs, segments)
    )
    is_unique_text = is_nominal and runs.max() > len(rows) / 4
    return runs if segment_entropy - run_entropy > 20 and not is_unique_text else None
