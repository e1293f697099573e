"""One row for each method, from the cells of one protocol."""

from collections.abc import Sequence

import pandas as pd

from ...core.metrics import DEFAULT_METRICS, METRICS, Metric
from .metrics import get_relative_name
from .pivot import (
    ALL_FEATURES,
    FAILURES,
    KINDS,
    get_score_scales,
    pivot_cells,
    pivot_for_ranking,
    rank_by_parsimony,
    rank_methods,
)
from .registry import STUDY_METRICS


def summarize_methods(cells: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
    """Return ranks and means over datasets: ranking methods, then self-sizing ones, best first.

    `metrics` are those of `score`.
    """
    table = cells.groupby("method")[["family", "kind"]].first()
    ranked = cells.method[cells.name != ALL_FEATURES].unique()
    finished = cells[(cells.status == "ok") & (cells.name != ALL_FEATURES)]
    scores, sizes = pivot_for_ranking(cells, "score"), pivot_cells(cells, "subset_size")
    ranking, self_sizing = (table.index[table.kind == kind].intersection(ranked) for kind in KINDS)
    table["mean_rank"] = pd.concat([rank_methods(scores[m]).mean() for m in (ranking, self_sizing)])
    # A kind in which every cell failed has no ranks.
    table["mean_rank"] = table.mean_rank.where(table.kind.isin(finished.kind))
    table["lift_rank"] = rank_methods(pivot_for_ranking(cells, "lift")[ranked]).mean()
    parsimony_ranks = rank_by_parsimony(scores[self_sizing], sizes).mean()
    table["parsimony_rank"] = parsimony_ranks.where(table.mean_rank.notna())
    table = table.join(_extract_metrics(cells, metrics).groupby("method").mean())
    table["n_ok"] = (cells.status == "ok").groupby(cells.method).sum()
    table["n_skipped"] = (cells.status == "skipped").groupby(cells.method).sum()
    table["n_failed"] = cells.status.isin(FAILURES).groupby(cells.method).sum()
    order = table.assign(unranked=~table.index.isin(ranked))
    order = order.sort_values(["kind", "unranked", "mean_rank", "method"])
    return table.loc[order.index].reset_index()


def find_partial_means(cells: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
    """By method and metric: whether the mean lacks a dataset that another method's includes."""
    defined = _extract_metrics(cells, metrics).notna()
    counts = defined.groupby("method").sum()
    return counts.lt(defined.groupby("dataset").any().sum()) & counts.gt(0)


def get_summary_name(metric: Metric, is_single_dataset: bool) -> str:
    """Return the column of summary.csv that has the mean of `metric`."""
    is_relative = metric.has_units and not is_single_dataset
    return get_relative_name(metric.name) if is_relative else metric.name


def _extract_metrics(cells: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
    """By dataset and method: the columns that may be averaged over the datasets."""
    is_single_dataset = cells.dataset[cells.status == "ok"].nunique() == 1
    scales = 1.0 if is_single_dataset else cells.dataset.map(get_score_scales(cells))
    columns: dict[str, pd.Series | float] = {}
    for metric in (METRICS | {m.name: m for m in metrics}).values():
        names = [metric.name, *[get_relative_name(metric.name)] * metric.has_units]
        columns |= dict(cells.reindex(columns=names).items())
        if metric.has_units and not is_single_dataset:
            columns[metric.name] = float("nan")
    defaults = [METRICS[name] for name in DEFAULT_METRICS.values()]
    for entry in (entry for entry in STUDY_METRICS.values() if entry.is_summarized):
        if not entry.has_score_units:
            columns[entry.name] = cells[entry.name]
            continue
        values = cells[entry.name] / scales
        if entry.unit != "gain":
            columns[entry.name] = values if len(metrics) == 1 else float("nan")
        # lift_balanced_accuracy and lift_r2 exist whatever the tasks.
        for metric in [*defaults, *metrics] if entry.unit == "gain" else metrics:
            name = f"{entry.name}_{get_summary_name(metric, is_single_dataset)}"
            columns[name] = entry.get_sign(metric) * values.where(cells.metric == metric.name)
    # Sorted, so that the last digit of a mean does not depend on the order of the results.
    frame = pd.DataFrame(columns, cells.index, dtype=float)
    return frame.set_index([cells.dataset, cells.method]).sort_index()
