"""The data of the HTML report's charts, which templates/charts.js draws with plotly.js."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import isfinite
from typing import Any

import pandas as pd

from ...measure.comparison import Comparison
from ...measure.differences import summarize_differences
from ...measure.fold_means import compute_fold_score
from ...measure.pivot import ALL_FEATURES, BASELINES, pivot_for_ranking
from ...measure.rankings import LIFT
from ...measure.tradeoffs import COSTS
from ..datasets import DatasetSection
from ..difference_columns import build_difference_columns
from ..notes import describe_friedman_test
from ..text import escape_unprintable
from .catalog import format_score_label

Json = dict[str, Any]


def build_chart_data(
    comparison: Comparison, sections: Sequence[DatasetSection], points: pd.DataFrame
) -> Json:
    """Return the methods, and a view of the study and of each dataset.

    The lists of a view have one item for each method, in the order of `methods`.
    """
    summary, cells = comparison.rank_table, comparison.study.cells
    names = cells.groupby("method").name.first()
    front = set(comparison.find_pareto_front()) if comparison.candidates else set()
    curves: dict[tuple[str, str], list[list[float | None]]] = defaultdict(list)
    for dataset, method, *point in points[["dataset", "method", "k", "score"]].to_numpy():
        curves[dataset, method].append(_round_values(point))
    scores = pivot_for_ranking(cells, "score").reindex(columns=summary.index)
    behind_best = scores.sub(scores.max(axis=1), axis=0).reindex([s.info.name for s in sections])
    by_dataset = cells.set_index("method")[["dataset", "status", "score", "recall", *COSTS]]
    frames = dict(iter(by_dataset.groupby("dataset")))
    return {
        "methods": [
            {
                "name": escape_unprintable(method),
                "family": escape_unprintable(family),
                "kind": kind,
                "isBaseline": names[method] in BASELINES,
                "keepsAll": names[method] == ALL_FEATURES,
                "isReference": method == comparison.against,
                "isOnFront": method in front,
                "isIncomplete": method in comparison.incomplete,
            }
            for method, family, kind in summary[["family", "kind"]].itertuples()
        ],
        "study": _build_study_view(comparison),
        "datasets": [
            _build_dataset_view(section, frames[name].reindex(summary.index))
            | {
                "curves": [curves[name, method] for method in summary.index],
                "behindBest": _round_values(behind_best.loc[name]),
            }
            for section in sections
            for name in [section.info.name]
        ],
    }


def _build_study_view(comparison: Comparison) -> Json:
    summary = comparison.rank_table
    differences = summarize_differences(comparison).reindex(summary.index)
    return {
        "metric": "Mean rank by score, both kinds",
        "isRank": True,
        "score": _round_values(summary.score_rank),
        **{cost: _round_values(summary[cost]) for cost in COSTS},
        "differences": [
            _serialize_intervals(task, differences[[c.key, f"{c.key}_low", f"{c.key}_high"]])
            for c in build_difference_columns(comparison, is_required=True)
            for task in [c.key.removeprefix("difference_")]
            if c.key in differences
        ],
        "ranks": {
            name: {
                "label": "Mean rank by lift" if name == LIFT else "Mean rank by score",
                "values": _round_values(pd.Series(test.mean_ranks).reindex(summary.index)),
                "criticalDifference": round(test.critical_difference, 3),
                "note": describe_friedman_test(group),
            }
            for name, group in comparison.ranking_groups.items()
            if (test := group.friedman)
        },
    }


def _build_dataset_view(section: DatasetSection, cells: pd.DataFrame) -> Json:
    results = {result.method.label: result for result in section.results}
    return {
        "name": escape_unprintable(section.info.name),
        "metric": format_score_label(section.results[0].metric),
        "status": list(cells.status.fillna("not run")),
        **{key: _round_values(cells[key]) for key in ("score", "recall", *COSTS)},
        "differences": [
            _serialize_intervals(section.info.task, section.differences.reindex(cells.index))
        ],
        "folds": [
            _round_values(map(compute_fold_score, results[m].folds if m in results else ()))
            for m in cells.index
        ],
    }


def _serialize_intervals(task: str, frame: pd.DataFrame) -> Json:
    mean, low, high = map(_round_values, frame.to_numpy(float).T)
    return {"task": task, "mean": mean, "low": low, "high": high}


def _round_values(values: Iterable[float]) -> list[float | None]:
    """Round to five significant digits. JSON has no NaN or infinity, so those become None."""
    return [float(f"{value:.5g}") if isfinite(value) else None for value in values]
