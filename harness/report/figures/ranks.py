"""The critical-difference diagram across datasets, and the fold scores on one dataset."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...measure.friedman import FriedmanResult, find_cliques
from .style import (
    AXIS_COLOUR,
    COLOURS,
    GRID_COLOUR,
    ROW_HEIGHT,
    TEXT_COLOUR,
    create_axes,
    truncate_label,
)

_WIDTH = 4.6


def draw_critical_difference(
    test: FriedmanResult, failures: dict[str, int], reference: str | None
) -> Figure:
    """Demsar's diagram with a row for each method, which stays legible for dozens of them."""
    names, ranks = list(test.mean_ranks), list(test.mean_ranks.values())
    k, distance = len(names), test.critical_difference
    # A failure ranks last, and the figure has to say so without its caption.
    rows = [f"{name} ({failures[name]} failed)" if name in failures else name for name in names]
    figure, axes = _create_row_axes(rows, extra_rows=1.6)
    if reference in names:
        axes.get_yticklabels()[names.index(reference)].set_fontweight("bold")
    end = ranks[0] + distance
    axes.set_xlim(1 - 0.03 * k, max(k, end) + 0.03 * k)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel(f"Mean rank on {test.n_datasets} datasets (1 is best)")
    axes.axvspan(ranks[0], end, color=COLOURS[5], alpha=0.15, linewidth=0)
    axes.plot([ranks[0], end], [-0.9, -0.9], color=TEXT_COLOUR, marker="|", linewidth=1)
    axes.text(ranks[0], -1.25, f"Critical difference {distance:.2f}", va="bottom")
    near = np.array(ranks) <= end
    for which, face in ((near, COLOURS[0]), (~near, "white")):
        points = np.array(ranks)[which], np.flatnonzero(which)
        axes.plot(*points, "o", color=COLOURS[0], markerfacecolor=face, markersize=5)

    # Bars share a column where they do not overlap.
    column_ends: list[int] = []
    for first, last in find_cliques(ranks, distance):
        column = next(
            (i for i, last_row in enumerate(column_ends) if last_row < first - 1), len(column_ends)
        )
        column_ends[column : column + 1] = [last]
        axes.plot(
            [1.02 + 0.016 * column] * 2,
            [first, last],
            transform=axes.get_yaxis_transform(),
            color=TEXT_COLOUR,
            linewidth=2,
            solid_capstyle="round",
            clip_on=False,
        )
    return figure


def draw_fold_scores(scores: pd.DataFrame, metric_label: str) -> Figure:
    """From folds by methods: each method's folds and their mean, best first."""
    means = scores.mean().sort_index().sort_values(ascending=False, kind="stable")
    figure, axes = _create_row_axes(list(means.index), extra_rows=0)
    rows = np.arange(len(means))
    folds = scores[means.index].to_numpy().ravel(), np.tile(rows, len(scores))
    axes.plot(*folds, "|", color=AXIS_COLOUR, markersize=6, label="one fold")
    axes.plot(means.to_numpy(), rows, "o", color=COLOURS[0], markersize=5, label="mean")
    axes.set_xlabel(metric_label)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
    return figure


def _create_row_axes(names: list[str], extra_rows: float) -> tuple[Figure, Axes]:
    figure, axes = create_axes(_WIDTH, ROW_HEIGHT * (len(names) + extra_rows + 0.4))
    axes.set_ylim(len(names) - 0.3, -0.7 - extra_rows)
    axes.set_yticks(range(len(names)), map(truncate_label, names))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color=GRID_COLOUR, linewidth=0.6)
    axes.spines["left"].set_visible(False)
    return figure, axes
