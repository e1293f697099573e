"""The leaderboard of the HTML report: over the whole study, and on one dataset."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from ..measure.comparison import Comparison
from ..measure.pivot import KINDS
from ..measure.seeds import list_repetitions
from ..results import CellResult
from .difference_columns import format_difference, format_interval
from .document import Column, Entry, Table
from .tables import build_comparison_tables
from .text import escape_unprintable

MAX_DEFAULT_DETAIL = 3
"""Columns with a higher `detail` are hidden until the reader asks for all columns."""
_SIZE_RANGE = Column("size_range", "Size range", str, detail=1)
_RANK = Column("rank", "Rank", "{:g}".format)
_DIFFERENCE = Column("difference", "Diff.", format_difference, half_width=True)
SIZE_RANGE_NOTE = "Size range: the smallest and the largest subset in any fold."
DATASET_LEGEND = (
    "On one dataset, Rank is by score within the kind. Diff. is the score minus that of the "
    "reference, or else of the kind's best on that dataset, ± its 95% confidence interval over the "
    f"folds, not adjusted for the number of methods. {SIZE_RANGE_NOTE}"
)


def build_leaderboard(comparison: Comparison) -> list[Table]:
    """Return the comparison tables with all their columns, and the range of the subset sizes."""
    tables = []
    for table in build_comparison_tables(comparison, ratings=True):
        columns = tuple(
            replace(c, detail=MAX_DEFAULT_DETAIL) if c.half_width or c.key == "family" else c
            for c in table.columns
        )
        tables.append(replace(table, columns=columns))
    ranges = _format_size_ranges(comparison.study.results)
    return [_insert_by_method(t, _SIZE_RANGE, ranges, "subset_size") for t in tables]


def build_dataset_leaderboard(
    table: Table, results: Sequence[CellResult], ranks: pd.Series, differences: pd.DataFrame
) -> list[Table]:
    """Split the `table` of one dataset by kind, and add `ranks`, `differences` and size ranges."""
    rank_entries = {method: Entry(f"{rank:g}", rank) for method, rank in ranks.dropna().items()}
    difference_entries = {
        method: Entry(format_interval(mean, high), mean)
        for method, mean, _, high in differences.itertuples()
    }
    table = _insert_by_method(table, _RANK, rank_entries, "method")
    table = _insert_by_method(table, _DIFFERENCE, difference_entries, results[0].metric_name)
    table = _insert_by_method(table, _SIZE_RANGE, _format_size_ranges(results), "subset_size")
    kinds = {escape_unprintable(result.method.label): result.method.kind for result in results}
    # An unranked baseline closes its table, as in the leaderboard of the study.
    rows = sorted(table.rows, key=lambda row: not row.get(_RANK.key, Entry("")).text)
    return [
        Table(f"{kind.capitalize()} methods", table.columns, members)
        for kind in KINDS
        if (members := tuple(row for row in rows if kinds[row["method"].text] == kind))
    ]


def _format_size_ranges(results: Iterable[CellResult]) -> dict[str, Entry]:
    sizes: dict[str, set[int]] = defaultdict(set)
    for result in results:
        for repetition in list_repetitions(result):
            sizes[result.method.label].update(len(fold.features) for fold in repetition.folds)
    return {
        method: Entry(
            "\N{EN DASH}".join(map(str, sorted({min(values), max(values)}))),
            max(values) - min(values),
        )
        for method, values in sizes.items()
        if values
    }


def _insert_by_method(table: Table, column: Column, entries: dict[str, Entry], after: str) -> Table:
    if not entries:
        return table
    by_text = {escape_unprintable(method): entry for method, entry in entries.items()}
    values = (by_text.get(row["method"].text, Entry("")) for row in table.rows)
    return table.insert_column(column, values, after=after)
