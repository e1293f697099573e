"""The time column, or the order of the file, along which rows are serially dependent."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd

from ...core.arrays import Floats, Ints
from ..parameters import format_count, format_items, format_override
from .findings import Confidence, Finding
from .names import is_time_name
from .panels import list_series_keys
from .ranks import RankedTable, Values, combine_codes, encode_levels, is_whole
from .serial import LocalDependence, find_sort_keys, measure_local_dependence, measure_similarity
from .trend import is_sorted_by_target

_MIN_TIME_COUNT = 12
_MAX_CANDIDATE_COUNT = 20
_MIN_SERIES_LENGTH = 10
_MIN_TIMESTAMP = 19_000_101
"""Dates as yyyymmdd, and seconds since 1970, are at least this large."""
_STRONG_SIMILARITY = 0.25


def find_time(
    columns: Mapping[str, Values],
    dates: Collection[str],
    table: RankedTable,
    groups: Ints | None,
    replicates: Ints | None,
) -> Finding | None:
    """The date or index along which the rows are the most serially dependent.

    Rows of one of the `groups` are not compared. Those that share a code in `replicates` and a time
    count once.
    """
    best: tuple[tuple[float, ...], Finding] | None = None
    for name, values in list_time_candidates(columns, dates):
        is_declared = name in dates or is_time_name(name)
        rows = np.flatnonzero(~np.isnan(values))
        if replicates is not None:
            codes = combine_codes(replicates[rows], encode_levels(values[rows]))
            rows = rows[np.unique(codes, return_index=True)[1]]
        confidence, strength, detail = _classify_time(
            table.drop_columns([name]),
            values,
            rows,
            groups,
            _find_series(columns, values, groups),
            is_date=name in dates,
        )
        evidence = f"rows that are adjacent in {name!r} resemble each other ({detail})"
        finding = Finding(
            confidence, evidence, format_override("time", name), "dataset.split=shuffled", name
        )
        # Of a date and a row number in the same order, the date says more.
        rank = confidence, strength * (1 + is_declared), len(pd.unique(values))
        if confidence and (best is None or rank > best[0]):
            best = rank, finding
    return best and best[1]


def find_blocks(columns: Mapping[str, Values], table: RankedTable, rows: Ints) -> Finding | None:
    """Whether consecutive `rows` resemble each other more than sorting by a column explains."""
    similarity = measure_similarity(table, rows)
    is_significant = similarity.z > (3.5 if similarity.value >= _STRONG_SIMILARITY else 5)
    if not (is_significant and similarity.value >= 0.03) and similarity.strongest < 0.3:
        return None
    keys, segments = list_sort_keys(columns, table, rows)
    table = table.drop_columns(keys)
    local = measure_local_dependence(table, rows, rows.astype(np.float64), segments)
    if keys:
        similarity = measure_similarity(table, rows)
        if not _is_widespread(local):
            return None
    # Discrete rows may be a systematic enumeration, which resembles a series and leaks nothing.
    is_certain = similarity.value >= _STRONG_SIMILARITY and local.z > 4
    is_certain &= bool(table.is_continuous.any())
    return Finding(
        Confidence.CERTAIN if is_certain else Confidence.PLAUSIBLE,
        f"consecutive rows resemble each other (similarity {similarity.value:.2f})"
        + f", beyond their sorting by {format_items(keys, 3)}" * bool(keys),
        "dataset.split=blocked",
        "dataset.split=shuffled",
    )


def list_sort_keys(
    columns: Mapping[str, Values], table: RankedTable, rows: Ints
) -> tuple[list[str], Ints]:
    """`find_sort_keys`, with a numeric target among the columns."""
    target = {} if table.is_classification else {"the target": table.target}
    return find_sort_keys({**columns, **target}, rows, table.strata[rows])


def fill_missing_times(values: Floats) -> Floats:
    """In a sorted column, a neighbour's time. Otherwise it stays missing."""
    return np.asarray(pd.Series(values).ffill().bfill()) if _is_sorted(values) else values


def list_time_candidates(
    columns: Mapping[str, Values], dates: Collection[str]
) -> Iterator[tuple[str, Floats]]:
    candidates = []
    for name, values in columns.items():
        if isinstance(values, pd.Categorical):
            continue
        is_declared = name in dates or is_time_name(name)
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if len(distinct) < _MIN_TIME_COUNT or counts.sum() < 0.5 * len(values):
            continue
        # Every period of a series has about as many rows, unlike every value of a count.
        is_balanced = np.mean(counts == np.median(counts)) >= 0.8
        is_stamp = is_whole(distinct) and distinct[0] >= _MIN_TIMESTAMP
        is_index = is_stamp or (is_balanced and _is_regular(distinct))
        if not is_whole(distinct) and name not in dates:
            is_index &= _is_sorted(values) or np.ptp(np.diff(distinct)) < np.diff(distinct).min()
        is_clock = is_declared and (is_whole(distinct) or len(distinct) > 0.9 * counts.sum())
        if is_index or is_clock or name in dates:
            candidates.append((not is_declared, not _is_regular(distinct), -len(distinct), name))
    for *_, name in sorted(candidates)[:_MAX_CANDIDATE_COUNT]:
        yield name, np.asarray(columns[name])


def _find_series(columns: Mapping[str, Values], time: Floats, groups: Ints | None) -> Ints | None:
    """In a panel, each row's series: its group, or else its level of the panel's key."""
    if groups is not None or not (keys := list_series_keys(columns, time)):
        return groups
    return encode_levels(columns[keys[0]]) + 1


def _classify_time(
    table: RankedTable,
    values: Floats,
    rows: Ints,
    groups: Ints | None,
    series: Ints | None,
    *,
    is_date: bool,
) -> tuple[Confidence, float, str]:
    time, order = values[rows], rows[np.argsort(values[rows], kind="stable")]
    distinct = np.unique(time)
    features = measure_local_dependence(table, rows, time, table.strata[rows], groups)
    if series is not None and len(rows) >= _MIN_SERIES_LENGTH * (series.max() + 1):
        within = measure_local_dependence(table, rows, time, series[rows])
        features = max(features, within, key=lambda local: local.z)
    target = 0.0
    if not is_sorted_by_target(table.target[order], table.is_classification):
        target = measure_local_dependence(table, rows, time, np.zeros_like(rows), groups).target
    found = [format_count(features.feature_count, "feature")] if features.feature_count else []
    detail = "in " + (
        " and ".join(found + ["the target"] * (target > 0)) or "many features, weakly"
    )
    is_calendar = is_date and _is_regular(distinct) and _is_sorted(values)
    if _is_widespread(features) or (target >= 0.2 and (is_calendar or features.z > 5)):
        return Confidence.CERTAIN, features.z, detail
    if is_date and groups is None and _is_sorted(values):
        similarity = measure_similarity(table, order)
        detail = f"similarity {similarity.value:.2f}"
        if similarity.value >= _STRONG_SIMILARITY and features.z > 5:
            return Confidence.CERTAIN, features.z, detail
        if is_calendar and (similarity.z > 5 or similarity.strongest):
            return Confidence.PLAUSIBLE, features.z, detail
    if target >= 0.2 or (target and is_date):
        return Confidence.PLAUSIBLE, target, "in the target"
    return Confidence.NONE, 0.0, ""


def _is_widespread(local: LocalDependence) -> bool:
    """One or two features may merely be step functions of the order, as an age band is of age."""
    return local.z > 5 and (
        local.feature_count >= 3 or local.feature_fraction >= 0.5 or local.is_diffuse
    )


def _is_regular(distinct: Floats) -> bool:
    """Whether most steps are about equal, which allows for weekends and unequal months."""
    steps = np.diff(distinct)
    return bool(np.mean(np.isclose(steps, np.median(steps), rtol=0.11, atol=0)) >= 0.7)


def _is_sorted(values: Floats) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return bool((steps >= 0).all() or (steps <= 0).all())
