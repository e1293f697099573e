"""Panel data: several series that share their dates."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ...core.arrays import Floats, Ints
from ...core.folds import encode_values
from .ranks import RankedTable, Values, combine_codes, encode_levels

_MAX_PERIOD_SIZE = 2000
_PROBED_PERIOD_COUNT = 24


def list_series_keys(columns: Mapping[str, Values], time: Floats) -> list[str]:
    """The columns of which each period has nearly every level, and each of those once."""
    periods = encode_levels(time) + 1
    level_limit = 1.5 * np.bincount(periods).max()
    if level_limit < 2.5 or periods.max() < 4:
        return []
    keys = []
    for name, values in columns.items():
        if len(pd.unique(values[: int(4 * level_limit)])) <= level_limit:
            codes = encode_levels(values) + 1
            if codes.max() <= level_limit and combine_codes(periods, codes).max() + 1 == len(codes):
                keys.append(name)
    return keys


def match_series(table: RankedTable, time: Floats) -> Ints | None:
    """A series code for each row, from matching each period's rows with those of the last.

    None unless the rows of adjacent periods match far better than those of distant periods.
    """
    order = np.argsort(time, kind="stable")
    starts = np.flatnonzero(np.diff(time[order])) + 1
    if not (table.names and 2 * (len(starts) + 1) <= len(time) and len(starts) >= 4):
        return None
    periods = np.split(order, starts)
    if max(map(len, periods)) > min(_MAX_PERIOD_SIZE, 1.5 * len(time) / len(periods)):
        return None
    lag = max(3, len(periods) // 8)
    probed = np.unique(np.linspace(0, len(periods) - lag - 1, _PROBED_PERIOD_COUNT).astype(int))
    near, far = (
        sum(_match_rows(table, periods[index], periods[index + step])[2] for index in probed)
        for step in (1, lag)
    )
    if near > 0.6 * far or not far:
        return None
    # The rows of one period may all resemble those of the next without forming any series.
    triples = (periods[index : index + 3] for index in probed)
    if np.mean([_measure_consistency(table, *triple) for triple in triples]) < 0.5:
        return None
    series = np.arange(len(time))
    for earlier, later in pairwise(periods):
        sources, targets, _ = _match_rows(table, earlier, later)
        series[targets] = series[sources]
    return encode_values(series)


def _measure_consistency(table: RankedTable, first: Ints, second: Ints, third: Ints) -> float:
    """The fraction of rows whose match two periods on is also the match of their match."""
    step, next_step, leap = (
        dict(zip(*_match_rows(table, earlier, later)[:2], strict=True))
        for earlier, later in ((first, second), (second, third), (first, third))
    )
    return float(np.mean([next_step.get(step.get(row)) == leap[row] for row in leap]))


def _match_rows(table: RankedTable, earlier: Ints, later: Ints) -> tuple[Ints, Ints, float]:
    """The matched rows of each period, and their mean squared distance."""
    distances = cdist(table.ranks[earlier], table.ranks[later], "sqeuclidean")
    sources, targets = linear_sum_assignment(distances)
    return earlier[sources], later[targets], float(distances[sources, targets].mean())
