"""The history figure: a row of axes for each method, and a column for each metric."""

import math
from itertools import cycle, groupby, product

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..report.figures.style import (
    AXIS_COLOUR,
    COLOURS,
    MARKERS,
    TEXT_COLOUR,
    set_log_ticks,
    truncate_label,
)
from .criteria import CRITERIA
from .history import Revision

_MAX_TICKS = 10
_LEGEND_COLUMNS = 7
Styles = dict[str, tuple[str, str]]


def draw_history(histories: dict[str, list[Revision]]) -> Figure:
    revisions = [revision for history in histories.values() for revision in history]
    datasets = sorted({dataset for revision in revisions for dataset in revision.metrics})
    styles = dict(zip(datasets, cycle(product(MARKERS, COLOURS))))
    metrics = [m for m in CRITERIA if any(m in f for r in revisions for f in r.metrics.values())]
    metrics = metrics or ["score"]
    height = 2.1 * len(histories) + 0.2 * math.ceil((len(datasets) + 3) / _LEGEND_COLUMNS) + 0.2
    figure = Figure(figsize=(2.3 * len(metrics), height), layout="constrained")
    axes_grid = figure.subplots(len(histories), len(metrics), squeeze=False)
    for (method, history), row in zip(histories.items(), axes_grid, strict=True):
        row[0].set_ylabel("\n".join(map(truncate_label, method.rsplit(": ", 1))), fontweight="bold")
        for metric, axes in zip(metrics, row, strict=True):
            _draw_metric_axes(axes, history, metric, styles)
    handles: list[Artist] = [
        Line2D([], [], marker=m, color=c, markersize=3) for m, c in styles.values()
    ]
    handles += [Line2D([], [], ls="", marker=m, color=TEXT_COLOUR, mfc="none", ms=8) for m in "v^"]
    names = [*map(truncate_label, datasets), "got worse", "got better"]
    if any(revision.bands for revision in revisions):
        handles.append(Patch(color=AXIS_COLOUR, alpha=0.3, lw=0))
        names.append("baseline's tolerance band")
    figure.legend(handles, names, loc="outside lower center", ncols=_LEGEND_COLUMNS)
    # Saving crops to what it measures first, so the layout must be settled by then.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    return figure


def _draw_metric_axes(axes: Axes, history: list[Revision], metric: str, styles: Styles) -> None:
    axes.set_title(metric, loc="left")
    plotted_values = []
    for dataset, (marker, colour) in styles.items():
        values = [revision.metrics.get(dataset, {}).get(metric, math.nan) for revision in history]
        plotted_values += [value for value in values if not math.isnan(value)]
        axes.plot(values, marker=marker, color=colour, markersize=3, linewidth=1)
        _draw_band(axes, [revision.bands.get((dataset, metric)) for revision in history], colour)
        for x, revision in enumerate(history):
            if (worse := revision.changes.get((dataset, metric))) is not None:
                axes.plot(
                    x, values[x], marker="v" if worse else "^", color=TEXT_COLOUR, mfc="none", ms=8
                )
    _label_changes(axes, history, metric)
    ticks = range(len(history))[:: -math.ceil(len(history) / _MAX_TICKS)]
    axes.set_xticks(ticks, [history[x].commit for x in ticks], rotation=45, ha="right")
    axes.set_xlim(-0.4, len(history) - 0.6)
    axes.margins(y=0.1)
    if metric == "runtime" and plotted_values:
        low, high = min(plotted_values) / 3, max(plotted_values) * 3
        axes.set(yscale="log", ylim=(low, high))
        set_log_ticks(axes.yaxis, low, high, CRITERIA[metric].format_value)
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def _draw_band(axes: Axes, bands: list[tuple[float, float] | None], colour: str) -> None:
    """Shade each check's band around its own index, since a new baseline moves the band."""
    start = 0
    for band, group in groupby(bands):
        stop = start + len(list(group))
        if band and all(map(math.isfinite, band)):
            axes.fill_between([start - 0.5, stop - 0.5], *band, color=colour, alpha=0.15, lw=0)
        start = stop


def _label_changes(axes: Axes, history: list[Revision], metric: str) -> None:
    """Name the commit at which each change began: the ticks may omit it."""
    for x, revision in enumerate(history):
        if any(changed == metric for _, changed in revision.changes):
            axes.axvline(x, color=AXIS_COLOUR, linewidth=0.7, linestyle="--", zorder=0)
            axes.annotate(
                revision.commit,
                (x, 0.5),
                xycoords=axes.get_xaxis_transform(),
                rotation=90,
                ha="left",
                va="center",
                fontweight="bold",
                xytext=(3, 0),
                textcoords="offset points",
            )
