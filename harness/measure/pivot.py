"""Pivot the cells of one protocol to datasets by methods, and rank the methods."""

import numpy as np
import pandas as pd

ALL_FEATURES = "all_features"
RANDOM = "random"
BASELINES = (ALL_FEATURES, RANDOM)
KINDS = ("ranking", "self-sizing")
FAILURES = ("timeout", "memory", "error")
DECIMALS = 12
"""Values that agree to this many decimals tie: the rest is rounding error."""
MARGIN = 0.01
"""A score that is at most this far below another counts as matching it."""


def get_score_scales(cells: pd.DataFrame) -> pd.Series:
    """By dataset: the constant predictor's loss if the metric has units, and otherwise 1."""
    return cells.groupby("dataset").constant_loss.min().fillna(1.0)


def pivot_cells(cells: pd.DataFrame, column: str) -> pd.DataFrame:
    """`column` by dataset and method, without the datasets on which no method finished."""
    table = cells.pivot(index="dataset", columns="method", values=column)
    return table[table.index.isin(cells.dataset[cells.status == "ok"])]


def pivot_for_ranking(cells: pd.DataFrame, column: str) -> pd.DataFrame:
    """Pivot a `column` in the units of `score`, divided by `get_score_scales`.

    A failed cell is -inf and a skipped one NaN. A dataset without any value is left out.
    """
    values = cells[column] / cells.dataset.map(get_score_scales(cells))
    values = values.mask(cells.status.isin(FAILURES), -np.inf)
    table = pivot_cells(cells.assign(value=values), "value").astype(float)
    return table[np.isfinite(table).any(axis=1)]


def rank_methods(values: pd.DataFrame) -> pd.DataFrame:
    """Ranks within each dataset. The highest value has rank 1, and ties share their mean."""
    return values.round(DECIMALS).rank(axis=1, ascending=False)


def rank_by_parsimony(scores: pd.DataFrame, sizes: pd.DataFrame) -> pd.DataFrame:
    """Ranks within each dataset: by size within `MARGIN` of the best score, and then by score.

    A larger subset thus ranks higher only if it scores more than `MARGIN` better.
    """
    is_near_best = scores.rsub(scores.max(axis=1), axis=0).round(DECIMALS) <= MARGIN
    size_ranks = rank_methods(-sizes.reindex_like(scores).fillna(0).where(is_near_best, np.inf))
    # Score ranks are at most the number of methods, so they only break ties of the size ranks.
    return rank_methods(-(size_ranks * (scores.shape[1] + 1) + rank_methods(scores)))
