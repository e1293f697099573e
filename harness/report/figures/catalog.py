"""Which figures a study gets, and what their captions say."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from ....core.metrics import Metric
from ...measure.comparison import Comparison
from ...measure.pivot import get_score_scales, pivot_cells
from ...measure.rankings import LIFT
from ...measure.tradeoffs import COSTS, tabulate_scores_by_size
from .. import notes
from ..document import PARTIAL
from ..metric_notes import format_metric_titles, get_metric_title
from ..text import escape_unprintable, format_list

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILE_NAME = re.compile(
    r"(protocol-\d+-)?(ranks-(ranking|self-sizing|lift)|folds|scores|recall|curves(-\d+)?"
    r"|score-(size|stability|time))\.(svg|pdf)"
)
"""Matches the files that we write, and so may remove."""
_AXES_PER_FIGURE = 12


@dataclass(frozen=True)
class Chart:
    name: str
    """The stem of its files."""
    title: str
    caption: str
    draw: Callable[[], "Figure"]

    def export(self, formats: Iterable[str]) -> dict[str, bytes]:
        from .style import export_figure

        return export_figure(self.draw, formats)


def build_charts(comparisons: dict[str, Comparison]) -> dict[str, list[Chart]]:
    """The figures of each protocol. None is drawn yet."""
    charts = {}
    for number, (label, comparison) in enumerate(comparisons.items(), 1):
        prefix = f"protocol-{number}-" if len(comparisons) > 1 else ""
        charts[label] = [replace(c, name=prefix + c.name) for c in _iter_charts(comparison)]
    return charts


def _iter_charts(comparison: Comparison) -> Iterator[Chart]:
    cells = comparison.study.cells
    finished = cells[cells.status == "ok"]
    several = finished.method.nunique() > 1
    if several and comparison.is_single_dataset:
        caption = "Every method has the same folds, so the tests compare them fold by fold."
        yield Chart("folds", "Score on each fold", caption, partial(_draw_folds, comparison))
    elif several:
        yield from _iter_rank_charts(comparison)
        yield Chart(
            "scores",
            "Score on each dataset",
            f"The score is {format_metric_titles(comparison.study.metrics)}. Methods run from best "
            "to worst mean rank.",
            partial(_draw_heatmap, comparison, "score"),
        )
    yield from _iter_trade_off_charts(comparison)
    pages = [
        comparison.datasets[i : i + _AXES_PER_FIGURE]
        for i in range(0, len(comparison.datasets), _AXES_PER_FIGURE)
    ]
    chosen = f"{comparison.against} and " if comparison.against in comparison.candidates else ""
    for number, datasets in enumerate(pages, 1):
        yield Chart(
            f"curves-{number}" if len(pages) > 1 else "curves",
            "Score by subset size" + (f" ({number} of {len(pages)})" if len(pages) > 1 else ""),
            "A ranking method is a line, and a self-sizing method a point at its mean size, if "
            "that is at least 1. "
            f"Colours go to {escape_unprintable(chosen)}the methods of best mean rank.",
            partial(_draw_curves, comparison, datasets),
        )
    if several and finished.recall.notna().any():
        yield Chart(
            "recall",
            "Recall of the relevant features",
            "Where the truth is known. A ranking method is judged at the true count; a self-sizing "
            "one can reach 1 by keeping everything, so read this with its size.",
            partial(_draw_heatmap, comparison, "recall"),
        )


def _iter_rank_charts(comparison: Comparison) -> Iterator[Chart]:
    for name, group in comparison.ranking_groups.items():
        if group.friedman:
            yield Chart(
                f"ranks-{name}",
                "Ranks of all methods by lift" if name == LIFT else f"Ranks of the {name} methods",
                f"{notes.describe_friedman_test(group)} By Nemenyi's test at 5%, the methods "
                "beside one bar are not significantly different, nor are the filled points "
                "from the first. The table uses "
                "other tests, which can decide close cases otherwise.",
                partial(_draw_ranks, comparison, name),
            )


def _iter_trade_off_charts(comparison: Comparison) -> Iterator[Chart]:
    for cost, word in COSTS.items():
        if comparison.study.summary[cost].count() > 1:
            partial_note = f" {PARTIAL} lacks some datasets." if comparison.incomplete else ""
            yield Chart(
                f"score-{word}",
                f"Score against {word}",
                "The best scores are at the top. Names in bold are on the Pareto front of score, "
                f"{format_list(list(comparison.costs.values()))}.{partial_note}"
                + " The times are from different machines, so they are not comparable."
                * (cost not in comparison.costs),
                partial(_draw_trade_off, comparison, cost),
            )


def format_score_label(metric: Metric | None) -> str:
    """Return the axis label of the scores in `metric`, for which higher is better."""
    title = "score" if metric is None else get_metric_title(metric)
    title = escape_unprintable("negated " * bool(metric and metric.sign < 0) + title)
    return title[0].upper() + title[1:]


def _get_metric_labels(comparison: Comparison) -> dict[str, str]:
    return {r.dataset.name: format_score_label(r.metric) for r in comparison.study.results}


def _draw_ranks(comparison: Comparison, name: str) -> "Figure":
    from .ranks import draw_critical_difference

    test = comparison.ranking_groups[name].friedman
    assert test is not None
    return draw_critical_difference(test, comparison.failures, comparison.against)


def _draw_folds(comparison: Comparison) -> "Figure":
    from .ranks import draw_fold_scores

    scores = comparison.study.folds.pivot_table("score", "fold", "method")
    return draw_fold_scores(scores, _get_metric_labels(comparison)[comparison.datasets[0]])


def _draw_heatmap(comparison: Comparison, column: str) -> "Figure":
    from .heatmap import draw_recall_heatmap, draw_score_heatmap

    cells = comparison.study.cells
    values, status = pivot_cells(cells, column).dropna(how="all"), pivot_cells(cells, "status")
    if column == "recall":
        # A failure found nothing.
        order = values.fillna(0).mean().sort_values(ascending=False, kind="stable").index
        return draw_recall_heatmap(values[order], status)
    order = comparison.rank_table.score_rank.sort_values(kind="stable").index
    scales = get_score_scales(cells)[values.index]
    unit = ",\nrelative to the constant predictor's loss" * bool(scales.ne(1).any())
    return draw_score_heatmap(values[order].div(scales, axis=0), status, unit)


def _draw_trade_off(comparison: Comparison, cost: str) -> "Figure":
    from .scatter import MAX_COMPACT_METHODS, draw_trade_off

    cells, methods = comparison.study.cells, comparison.rank_table
    # Many scores crowd near the best one, where their ranks leave room for the names.
    is_rank = not comparison.is_single_dataset or len(methods) > MAX_COMPACT_METHODS
    if not is_rank:
        merit, axis_label = (
            pivot_cells(cells, "score").iloc[0],
            _get_metric_labels(comparison)[comparison.datasets[0]],
        )
    else:
        merit, axis_label = methods.score_rank, "Score, as its mean rank among all methods"
    methods = methods.assign(
        merit=merit,
        name=[name + PARTIAL * (name in comparison.incomplete) for name in methods.index],
        front=methods.index.isin(comparison.find_pareto_front()),
    )
    return draw_trade_off(methods.dropna(subset=[cost]), cost, axis_label, is_rank=is_rank)


def _draw_curves(comparison: Comparison, datasets: list[str]) -> "Figure":
    from .curves import draw_size_curves
    from .style import COLOURS

    study = comparison.study
    cells = study.cells[study.cells.dataset.isin(datasets) & (study.cells.status == "ok")]
    chance = cells.assign(k=cells.subset_size, score=cells.score - cells.lift)
    candidates = study.summary[study.summary.method.isin(comparison.candidates)]
    # The best of each kind first, then the second best, and so on.
    position = (
        candidates.groupby("kind").cumcount().mask(candidates.method == comparison.against, -1)
    )
    first = position.sort_values(kind="stable").index[: len(COLOURS)].sort_values()
    named = sorted(candidates.method[first], key=lambda method: method != comparison.against)
    metric_labels = _get_metric_labels(comparison)
    points = tabulate_scores_by_size(cells, study.curves[study.curves.dataset.isin(datasets)])
    return draw_size_curves(points, chance, {name: metric_labels[name] for name in datasets}, named)
