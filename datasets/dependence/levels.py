"""How much the rows that share a level of a column resemble each other."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Ints
from .ranks import MAX_PAIR_COUNT, RankedTable, compute_z_score, get_draw_count, sample_rows
from .trend import encode_outputs, explain_target

_MIN_PAIR_COUNT = 8


@dataclass(frozen=True)
class LevelStatistics:
    """Similarities are 0 for independent rows and 1 for equal ones."""

    level_count: int
    mean_size: float
    repeated_fraction: float
    """The fraction of the rows whose level has another row."""
    feature_similarity: float = 0.0
    feature_z: float = 0.0
    clustered_count: int = 0
    """The number of features that are clearly similar within levels."""
    clustered_fraction: float = 0.0
    continuous_similarity: float = 0.0
    target_similarity: float = 0.0
    target_z: float = 0.0
    trend_z: float = 0.0
    """How significantly adjacent levels have similar targets, as a quantity's do."""
    is_target_constant: bool = False
    explains_target: bool = False
    is_nested: bool = False
    """Whether nearly every level lies within one of the known groups."""


def measure_levels(
    table: RankedTable, codes: Ints, names: Collection[str], *, is_ordered: bool, known: Ints | None
) -> LevelStatistics:
    """Compare pairs of rows of one level with pairs of different levels.

    For a numeric column (`is_ordered`) the latter are adjacent levels: cars of one year resemble
    each other no more than cars of consecutive years. Pairs within one of the `known` groups are
    left out, as are the features `names` that gave the codes.
    """
    rng = np.random.default_rng(0)
    shuffled = rng.permutation(np.flatnonzero(codes >= 0))
    order = shuffled[np.argsort(codes[shuffled], kind="stable")]
    counts = np.bincount(codes[order])
    shape = len(counts), len(order) / len(counts), counts[counts > 1].sum() / len(codes)
    indices = np.flatnonzero(np.diff(codes[order]) == 0)
    if known is not None:
        indices = indices[known[order[indices]] != known[order[indices + 1]]]
        # Two groups are one piece of evidence, however many of their rows are paired.
        pairs = np.sort([known[order[indices]], known[order[indices + 1]]], axis=0)
        indices = indices[np.unique(pairs[0] * len(known) + pairs[1], return_index=True)[1]]
    if len(indices) < _MIN_PAIR_COUNT:
        return LevelStatistics(*shape, is_nested=known is not None)
    indices = sample_rows(indices, rng)
    rows, same = order[indices], order[indices + 1]
    # With few pairs, several draws of the other row keep the baseline from adding noise.
    draw_shape = get_draw_count(len(rows)), len(rows)
    other = unrelated = rng.choice(order, draw_shape)
    if is_ordered:
        level = codes[rows] + rng.choice((-1, 1), draw_shape)
        level = np.where(level < 0, 1, np.where(level == len(counts), level - 2, level))
        other = order[(np.cumsum(counts) - counts)[level] + rng.integers(counts[level])]

    columns = table.mask_other_columns(names)
    within, between, scale = (
        table.compute_distances(rows, partner)[:, columns] for partner in (same, other, unrelated)
    )
    gains, totals = between - within, np.maximum(scale.sum(axis=0), 1e-9)
    is_clustered = (gains.sum(axis=0) / totals > 0.15) & (compute_z_score(gains) > 2.5)
    is_continuous = table.is_continuous[columns] | ~table.is_continuous[columns].any()
    y_within, y_between, y_scale = (
        table.compute_target_distances(rows, partner) for partner in (same, other, unrelated)
    )
    sample = shuffled[:MAX_PAIR_COUNT]
    outputs = encode_outputs(table.target[sample], table.is_classification)
    return LevelStatistics(
        *shape,
        feature_similarity=min(float(gains.sum() / max(totals.sum(), 1e-9)), 1.0),
        feature_z=float(compute_z_score(gains.sum(axis=1))),
        clustered_count=int(is_clustered.sum()),
        clustered_fraction=float(totals[is_clustered].sum() / max(totals.sum(), 1e-9)),
        continuous_similarity=float(
            gains[:, is_continuous].sum() / max(totals[is_continuous].sum(), 1e-9)
        ),
        target_similarity=min(float((y_between - y_within).sum() / max(y_scale.sum(), 1e-9)), 1.0),
        target_z=float(compute_z_score(y_between - y_within)),
        trend_z=float(compute_z_score(y_scale - y_between)),
        explains_target=explain_target(codes[sample], outputs)[1] < 0.05,
        is_target_constant=bool(y_within.sum() <= 0.02 * y_scale.sum()),
    )
