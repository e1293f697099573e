"""Score by subset size on each dataset, between the two baselines."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ...measure.pivot import ALL_FEATURES, BASELINES, RANDOM
from .style import COLOURS, MARKERS, TEXT_COLOUR, set_log_ticks, truncate_label

_OTHERS = "#c4c4c4"
_SPACING_X, _SPACING_Y = 0.65, 0.7


def draw_size_curves(
    points: pd.DataFrame,
    random_scores: pd.DataFrame,
    metric_labels: dict[str, str],
    highlighted: list[str],
) -> Figure:
    """Draw axes for each dataset in `metric_labels`. Only `highlighted` methods are coloured."""
    columns = min(len(metric_labels), 2 if len(metric_labels) == 4 else 3)
    rows = math.ceil(len(metric_labels) / columns)
    axes_width, axes_height = {1: (5.4, 3.2), 2: (3.2, 2.2), 3: (2.25, 1.6)}[columns]
    width = columns * (axes_width + _SPACING_X) - _SPACING_X
    height = rows * (axes_height + _SPACING_Y) - _SPACING_Y
    figure = Figure(figsize=(width, height))
    keys: dict[str, Line2D] = {}
    for i, (dataset, metric_label) in enumerate(metric_labels.items()):
        row, column = divmod(i, columns)
        left, top = column * (axes_width + _SPACING_X), height - row * (axes_height + _SPACING_Y)
        box = (
            left / width,
            (top - axes_height) / height,
            axes_width / width,
            axes_height / height,
        )
        axes = figure.add_axes(box)
        own = points[points.dataset == dataset]
        keys |= _draw_dataset_axes(
            axes, own, random_scores[random_scores.dataset == dataset], highlighted
        )
        axes.set_title(truncate_label(dataset, int(13 * axes_width)), loc="left")
        axes.set(
            ylabel=metric_label, xlabel="Features kept" if i + columns >= len(metric_labels) else ""
        )
    order = sorted(
        keys, key=lambda key: highlighted.index(key) if key in highlighted else len(highlighted)
    )
    figure.legend(
        [keys[key] for key in order],
        [truncate_label(key) for key in order],
        loc="lower left",
        bbox_to_anchor=(0, 1 + 0.25 / height),
        ncols=max(
            1, min(5, int(width / (0.6 + 0.065 * max(len(truncate_label(key)) for key in keys))))
        ),
        borderaxespad=0,
    )
    return figure


def _draw_dataset_axes(
    axes: Axes, points: pd.DataFrame, random_scores: pd.DataFrame, highlighted: list[str]
) -> dict[str, Line2D]:
    """Draw one dataset, and return a sample of each kind of line for the legend."""
    keys = {}
    # A size of 0 cannot be drawn on a logarithmic axis.
    points, random_scores = points[points.k >= 1], random_scores[random_scores.k >= 1]
    high = max([2, *points.k])
    axes.set_xscale("log")
    axes.set_xlim(1 / 1.15, high * 1.15)
    set_log_ticks(axes.xaxis, 1, high, "{:g}".format)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))

    others = points[~points.method.isin(highlighted) & ~points.name.isin(BASELINES)]
    if len(others):
        xy = others[["k", "score"]].to_numpy()
        lines = [xy[rows] for rows in others.groupby("method").indices.values()]
        axes.add_collection(LineCollection(lines, colors=_OTHERS, linewidths=0.6, zorder=1))
        alone = others.drop_duplicates("method", keep=False)
        axes.plot(alone.k, alone.score, ".", color=_OTHERS, markersize=4, zorder=1)
        keys["other methods"] = Line2D([], [], color=_OTHERS, marker=".", linewidth=0.8)
    for method, colour, marker in zip(highlighted, COLOURS, MARKERS, strict=False):
        own = points[points.method == method]
        if len(own):
            ranking = own.kind.iloc[0] == "ranking"
            style = (
                {"ms": 3, "lw": 1.1}
                if ranking
                else {"ms": 6, "ls": "", "mfc": "white", "zorder": 4}
            )
            (keys[method],) = axes.plot(own.k, own.score, color=colour, marker=marker, **style)

    full, random = (points[points.name == name] for name in (ALL_FEATURES, RANDOM))
    if len(full):
        keys["all features"] = axes.axhline(full.score.iloc[0], color=TEXT_COLOUR, ls="--", lw=1)
    # Without the random method there are still the random subsets that lift is measured against.
    random = (random if len(random) else random_scores).groupby("k").score.mean()
    (keys["random subsets"],) = axes.plot(
        random, color=TEXT_COLOUR, ls=":", lw=1.2, marker="x", ms=3
    )
    axes.autoscale_view(scalex=False)
    bottom, top = axes.get_ylim()
    if bottom < -1 and top > 0:
        # One outlying R² would flatten every other line.
        axes.set_ylim(-1, min(top, 1.05))
    return keys
