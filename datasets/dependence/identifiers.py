"""Columns that only name their rows. A selector would rank one first."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...core.arrays import Floats
from ...core.folds import encode_values
from .names import is_counter_name, is_identifier_name
from .ranks import Values, compute_ranks, is_whole
from .serial import find_sort_keys
from .trend import has_target_trend

IDENTIFIER = "an identifier"
FREE_TEXT = "free text"


def find_row_identifiers(features: Mapping[str, Values], y: pd.Series) -> dict[str, str]:
    """The columns whose values nearly all differ and are no quantity, with what each looks like."""
    is_classification = y.dtype == "category"
    target = np.asarray(encode_values(y.cat.codes) if is_classification else y, np.float64)
    found, counters = {}, {}
    for name, values in features.items():
        if isinstance(values, pd.Categorical):
            if kind := _classify_levels(name, values):
                found[name] = kind
        elif is_whole(values) and _is_possible_numbering(name, values, len(features)):
            if not has_target_trend(values, target, is_classification):
                found[name] = IDENTIFIER
            elif is_row_number(values):
                counters[name] = values
    if counters:
        others = {name: v for name, v in features.items() if name not in found | counters}
        if _is_explained_by_sorting(others, np.sign(target) if is_classification else target):
            found |= dict.fromkeys(counters, IDENTIFIER)
    return found


def is_row_number(values: Floats) -> bool:
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def _classify_levels(name: str, values: pd.Categorical) -> str:
    filled, distinct = int(values.notna().sum()), len(values.categories)
    is_unique = distinct == filled >= min(10, len(values))
    if is_unique or distinct > max(5 if is_identifier_name(name) else 20, filled / 2):
        spaces = np.mean([str(level).count(" ") for level in values.categories[:1000]])
        return FREE_TEXT if spaces >= 3 else IDENTIFIER
    return ""


def _is_possible_numbering(name: str, values: Floats, column_count: int) -> bool:
    present = values[~np.isnan(values)]
    n, distinct = len(present), len(pd.unique(present))
    if is_identifier_name(name) and distinct > n / 2 and distinct >= min(6, len(values)):
        return True
    return distinct >= 0.9 * len(values) and is_numbering(
        present, column_count, is_counter_name(name)
    )


def is_numbering(present: Floats, column_count: int, has_counter_name: bool) -> bool:
    """Whether whole numbers count up, or lie too close together to repeat so seldom by chance."""
    n = len(present)
    is_rising = has_counter_name and (np.diff(present) > 0).all()
    if n >= 6 and (is_rising or is_row_number(present)):
        return True
    if (span := float(present.max()) - float(present.min()) + 1) > 10 * n:
        return False
    counts = np.unique(present, return_counts=True)[1]
    pairs, expected = (counts * (counts - 1)).sum() / 2, n * (n - 1) / (2 * span)
    # Equal pairs among n uniform draws are about Poisson. This is Chernoff's bound on so few.
    surprise = expected - pairs + pairs * np.log(max(pairs, 1) / expected)
    return bool(pairs < expected and surprise > np.log(1000 * column_count))


def _is_explained_by_sorting(features: Mapping[str, Values], target: Floats) -> bool:
    """Whether row numbers predict the target only because the rows are sorted by a feature."""
    rows = np.arange(len(target))
    keys, runs = find_sort_keys(features, rows, np.zeros_like(rows))
    if not keys or not runs.any():
        return bool(keys)
    by_run = pd.Series(compute_ranks(target)).groupby(runs)
    position = (by_run.cumcount() / by_run.transform("size")).to_numpy()
    residuals = (by_run.obj - by_run.transform("mean")).to_numpy()
    return not has_target_trend(position, residuals, is_classification=False)
