"""Columns that may name batches or sites, which only the user can declare as cohorts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...core.arrays import Ints
from .ranks import RankedTable, Values, encode_levels, sample_rows
from .trend import encode_outputs, explain_target

_MAX_BATCH_COUNT = 20
_MAX_NUMBERED_BATCH_COUNT = 6
_MAX_CANDIDATE_COUNT = 50


def find_batches(
    columns: Mapping[str, Values], table: RankedTable, groups: Ints | None
) -> list[str]:
    """Columns of a few levels that shift the target and, within classes, most measurements."""
    if table.is_continuous.sum() < 4:
        return []
    rows = np.arange(table.row_count) if groups is None else np.unique(groups, return_index=True)[1]
    rows = sample_rows(rows, np.random.default_rng(0))
    measurements = table.residuals[rows][:, table.is_continuous][:, :32].astype(float)
    outputs = encode_outputs(table.target[rows], table.is_classification)
    candidates = {name: v for name, v in columns.items() if _has_batch_levels(v[rows])}
    if len(candidates) > _MAX_CANDIDATE_COUNT:  # Among so many, small numbers are counts.
        candidates = {name: v for name, v in candidates.items() if isinstance(v, pd.Categorical)}
    batches = []
    for name, values in candidates.items():
        codes = encode_levels(values[rows]) + 1
        fraction, p_value = explain_target(codes, outputs)
        if fraction >= 0.05 and p_value < 0.001:
            fractions, p_values = np.transpose(
                [explain_target(codes, x[:, None]) for x in measurements.T]
            )
            if np.sum((fractions > 0.015) & (p_values < 0.05)) >= max(4, len(fractions) / 2):
                batches.append(name)
    return batches


def _has_batch_levels(values: Values) -> bool:
    is_nominal = isinstance(values, pd.Categorical)
    limit = _MAX_BATCH_COUNT if is_nominal else _MAX_NUMBERED_BATCH_COUNT
    counts = np.bincount(pd.factorize(values)[0] + 1)
    return bool(2 <= np.count_nonzero(counts) <= limit and counts.max() <= 0.85 * len(values))
