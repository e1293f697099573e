"""The table of the smallest adequate subsets, with their features and all tied methods."""

from collections import Counter
from dataclasses import replace
from itertools import chain, zip_longest
from math import isclose
from statistics import fmean

import pandas as pd

from ..measure.comparison import Comparison
from ..measure.pivot import BASELINES
from ..measure.seeds import list_repetitions
from ..results import CellResult
from .document import Column, Entry, Table
from .tables import build_smallest_subset_table
from .text import escape_unprintable, format_counts, format_list


def build_smallest_subsets(comparison: Comparison, points: pd.DataFrame) -> Table | None:
    """Return the table. `points` has the score of each method at each size."""
    if (table := build_smallest_subset_table(comparison)) is None:
        return None
    smallest = comparison.smallest_subsets
    results = {(r.dataset.name, r.method.label): r for r in comparison.study.results}
    equal = points[~points.name.isin(BASELINES)].merge(smallest[["k", "score"]].reset_index())
    methods = equal.groupby("dataset").method.agg(list)
    rows, features, ties = [], [], []
    for row, (dataset, method, size) in zip(
        table.rows, smallest[["method", "k"]].itertuples(), strict=True
    ):
        is_found = pd.notna(method)
        rows.append(row | {"method": Entry(escape_unprintable(method))} if is_found else row)
        features.append(_describe_subset(results[dataset, method], size) if is_found else "")
        ties.append(format_list([name for name in methods.get(dataset, []) if name != method]))
    table = replace(table, rows=tuple(rows))
    for column, texts in (
        (Column("subset", "Features (folds that kept each)"), features),
        (Column("ties", "Same size and score"), ties),
    ):
        if any(texts):
            entries = (Entry(escape_unprintable(text)) for text in texts)
            table = table.insert_column(column, entries, after=table.columns[-1].key)
    return table


def _describe_subset(result: CellResult, size: float) -> str:
    """List the features of the subsets of `size`, which differ between folds."""
    folds = [fold for repetition in list_repetitions(result) for fold in repetition.folds]
    subsets, note = [fold.features for fold in folds], ""
    if not isclose(size, fmean(map(len, subsets))):
        count = int(size)
        subsets = [(f.curve_features or {}).get(count, f.features[:count]) for f in folds]
        if folds[0].curve_features is None:
            note = f"Not stored; the first {min(map(len, subsets))} of its ranking are "
    by_rank = chain.from_iterable(zip_longest(*subsets))
    counts = Counter(name for name in by_rank if name is not None)
    return note + format_counts(counts, len(counts))
