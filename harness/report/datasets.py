"""The report's section for each dataset."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import pandas as pd

from ..measure.agreement import compute_agreement, count_selections
from ..measure.comparison import Comparison
from ..measure.differences import compute_dataset_differences
from ..measure.pivot import BASELINES, rank_methods
from ..results import CellResult, DatasetInfo
from .document import Table
from .leaderboard import build_dataset_leaderboard
from .tables import build_dataset_table
from .text import escape_unprintable, format_count, format_counts

_MAX_FEATURES = 20


@dataclass(frozen=True)
class Feature:
    name: str
    frequency: float
    """The fraction of all selections, over methods and folds, that include the feature."""
    methods: int
    """How many methods chose it in most of their folds."""
    relevant: bool


@dataclass(frozen=True)
class DatasetSection:
    info: DatasetInfo
    shape: str
    n_methods: int
    """Those that finished, without the baselines."""
    agreement: float | None
    features: list[Feature]
    """The most chosen."""
    n_chosen: int
    tables: list[Table]
    """The leaderboard on this dataset: one table for each kind of method."""
    results: list[CellResult]
    differences: pd.DataFrame
    """By method: the `mean`, `low` and `high` of its difference from the reference."""


def build_dataset_sections(comparison: Comparison) -> list[DatasetSection]:
    results = defaultdict(list)
    for result in comparison.study.results:
        results[result.dataset.name].append(result)
    by_kind = [rank_methods(group.values) for group in comparison.kinds]
    ranks = pd.concat([pd.DataFrame(), *by_kind], axis=1).reindex(list(results))
    return [
        _build_section(results[name], cells, ranks.loc[name], comparison.against)
        for name, cells in comparison.study.cells.groupby("dataset")
    ]


def _build_section(
    results: list[CellResult], cells: pd.DataFrame, ranks: pd.Series, against: str | None
) -> DatasetSection:
    info = results[0].dataset
    candidates = [r for r in results if r.folds and r.method.name not in BASELINES]
    candidates.sort(key=lambda result: result.method.label)
    selection_counts = {r.method.label: count_selections(r) for r in candidates}
    total: Counter[str] = Counter()
    for counts in selection_counts.values():
        total.update(counts)
    features = [
        Feature(
            escape_unprintable(name),
            times / sum(len(r.folds) for r in candidates),
            sum(2 * selection_counts[r.method.label][name] > len(r.folds) for r in candidates),
            name in (info.relevant or ()),
        )
        for name, times in total.most_common(_MAX_FEATURES)
    ]
    lists = {
        label: format_counts(counts, _MAX_FEATURES) for label, counts in selection_counts.items()
    }
    differences = compute_dataset_differences(results, against)
    tables = build_dataset_leaderboard(
        build_dataset_table(cells, lists, results[0].metric), results, ranks, differences
    )
    return DatasetSection(
        info,
        _describe_shape(info),
        len(candidates),
        compute_agreement(candidates),
        features,
        len(total),
        tables,
        results,
        differences,
    )


def _describe_shape(info: DatasetInfo) -> str:
    if not info.task:
        return "could not be loaded"
    noise = f" ({info.n_noise:,} of them added noise)" if info.n_noise else ""
    target = f"{info.n_classes} classes" if info.task == "classification" else info.task
    rows, features = format_count(info.n_rows, "row"), format_count(info.n_features, "feature")
    return f"{rows}, {features}{noise}, {target}"
