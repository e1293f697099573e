"""The tables of `fsbench report --by`: each method's results in each group of datasets."""

import pandas as pd

from ..measure.breakdown import NOT_RECORDED, group_datasets
from ..measure.comparison import Comparison
from ..measure.pivot import rank_methods
from ..measure.rankings import RankingGroup
from ..measure.significance import count_outcomes
from .columns import COLUMNS, make_formatter
from .document import PARTIAL, Column, Entry, Table
from .text import escape_unprintable

_format_rank = make_formatter(1)


def build_breakdown_tables(comparison: Comparison) -> list[Table]:
    """Return methods by groups for each kind, or nothing unless `comparison.by` is set."""
    if comparison.by is None:
        return []
    groups = group_datasets(comparison, comparison.by)
    columns = [
        Column(str(index), f"{label} (n={len(names)})", _format_rank)
        for index, (label, names) in enumerate(groups.items())
    ]
    tables = []
    for kind in comparison.kinds:
        by_group = [_build_entries(comparison, kind, names) for names in groups.values()]
        rows = tuple(
            {"method": Entry(escape_unprintable(method))}
            | {c.key: entries[method] for c, entries in zip(columns, by_group, strict=True)}
            for method in kind.values
        )
        title = f"{kind.name.capitalize()} methods by {comparison.by}"
        tables.append(Table(title, (COLUMNS["method"], *columns), rows))
    return tables


def describe_breakdown(comparison: Comparison, tables: list[Table]) -> str:
    """Return the legend of `tables`, which are from `build_breakdown_tables`."""
    headers = [column.header for column in tables[0].columns]
    texts = [entry.text for table in tables for row in table.rows for entry in row.values()]
    notes = {
        "Mean rank by score within the kind, over the n datasets of each group; 1 is best.": True,
        "The groups are descriptive: no difference between them is tested.": True,
        f"In parentheses: datasets won, tied and lost against {comparison.against}.": (
            comparison.against in comparison.rankings.scores.values
        ),
        f"{PARTIAL} over fewer datasets than others.": any(t.startswith(PARTIAL) for t in texts),
        "Not recorded: results of fsbench 0.3.0 and earlier do not store the column types.": any(
            header.startswith(NOT_RECORDED) for header in headers
        ),
    }
    return escape_unprintable(" ".join(note for note, applies in notes.items() if applies))


def _build_entries(
    comparison: Comparison, kind: RankingGroup, datasets: list[str]
) -> dict[str, Entry]:
    """By method: its mean rank on `datasets`, in bold for the best of those that ran on all."""
    ranks = rank_methods(kind.values.loc[datasets])
    means, is_partial = ranks.mean(), ranks.count() < ranks.count().max()
    best, records = means[~is_partial].min(), _format_records(comparison, datasets)
    return {
        method: Entry("")
        if pd.isna(mean)
        else Entry(
            f"{PARTIAL * bool(is_partial[method])}{_format_rank(mean)}{records.get(method, '')}",
            mean,
            bold=bool(mean == best and not is_partial[method]),
        )
        for method, mean in means.items()
    }


def _format_records(comparison: Comparison, datasets: list[str]) -> dict[str, str]:
    """By method: its wins, ties and losses on `datasets` against `comparison.against`."""
    samples = comparison.rankings.dataset_scores
    if comparison.against is None or comparison.against not in samples.values:
        return {}
    others = [method for method in samples.values if method != comparison.against]
    differences = samples.subtract_reference(others, comparison.against).loc[datasets]
    return {
        method: " ({}-{}-{})".format(*count_outcomes(column))
        for method, column in differences.items()
        if column.count()
    }
