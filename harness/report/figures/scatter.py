"""Score against one of its costs, with every method named beside its point."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from numpy.typing import NDArray

from .style import (
    AXIS_COLOUR,
    COLOURS,
    FONT_SIZE,
    MARKERS,
    TEXT_COLOUR,
    create_axes,
    set_log_ticks,
    truncate_label,
)

Floats = NDArray[np.float64]
MAX_COMPACT_METHODS = 15
"""More methods than this need more room."""
_FAMILIES = ("filter", "wrapper", "embedded", "relevance", "hybrid")
_COSTS = {
    "subset_size": "Features kept",
    "stability": "Stability (Nogueira's index)",
    "runtime_s": "Time of one selection",
}
_LABEL_FONT = FONT_SIZE - 1
_RADII = (5, 10, 17, 25, 35, 47, 62, 80, 100, 125)
"""How far from its point a name may stand, in points."""


def draw_trade_off(methods: pd.DataFrame, cost: str, merit: str, *, is_rank: bool) -> Figure:
    """`methods` has the cost, `merit`, `family`, `kind`, `name` and `front`, and no NaN."""
    figure, axes = create_axes(7.0, 5.4 if len(methods) > MAX_COMPACT_METHODS else 3.0)
    x = methods[cost]
    formatter = _format_seconds if cost == "runtime_s" else "{:z.6g}".format
    axes.xaxis.set_major_formatter(lambda value, _: formatter(round(value, 12)))
    if cost != "stability" and x.min() > 0 and x.max() > 4 * x.min():
        axes.set_xscale("log")
        set_log_ticks(axes.xaxis, x.min(), x.max(), formatter)
    handles = []
    for family, members in methods.groupby("family"):
        colour, marker = _get_family_style(family)
        handles.append(
            Line2D([], [], color=colour, marker=marker, ls="", label=truncate_label(family))
        )
        for kind, subset in members.groupby("kind"):
            face = colour if kind == "ranking" else "white"
            axes.plot(subset[cost], subset.merit, marker, color=colour, mfc=face, ms=5, mew=1.2)
    if (methods.kind != "ranking").any():
        hollow = "hollow: self-sizing"
        handles.append(
            Line2D([], [], color=TEXT_COLOUR, marker="o", mfc="white", ls="", label=hollow)
        )
    axes.legend(
        handles=handles,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=7,
        handletextpad=0.1,
        columnspacing=0.8,
    )
    axes.margins(0.12, 0.07)
    axes.set(xlabel=_COSTS[cost], ylabel=merit)
    if is_rank:
        axes.invert_yaxis()
    axes.autoscale_view()
    # Methods that chose the same subsets share a point, and so a block of names.
    blocks = (
        methods.round(9).groupby(["front", cost, "merit"], as_index=False).name.agg(_join_names)
    )
    _label_points(axes, blocks.sort_values("front", ascending=False, kind="stable"), cost)
    return figure


def _join_names(names: pd.Series) -> str:
    return textwrap.fill(", ".join(map(truncate_label, names)), 40, break_long_words=False)


def _format_seconds(seconds: float) -> str:
    return f"{seconds * 1000:g} ms" if seconds < 1 else f"{seconds:g} s"


def _get_family_style(family: str) -> tuple[str, str]:
    if family == "baseline":
        return TEXT_COLOUR, "X"
    index = _FAMILIES.index(family) if family in _FAMILIES else len(_FAMILIES)
    return COLOURS[index], MARKERS[index]


def _label_points(axes: Axes, methods: pd.DataFrame, cost: str) -> None:
    """Put each name in the nearest position that covers no point, no other name and no edge."""
    to_points = 72 / axes.figure.dpi
    data = methods[[cost, "merit"]].to_numpy()
    points = axes.transData.transform(data) * to_points
    corner = np.array(axes.bbox.max) * to_points
    # Never straight up or down: ranking methods share a size, and so stand in a column.
    angles = np.radians([0, 180, *(a * s for a in (20, 160, 40, 140, 65, 115) for s in (1, -1))])
    directions = np.tile(np.column_stack([np.cos(angles), np.sin(angles)]), (len(_RADII), 1))
    reach = np.repeat(_RADII, len(angles))
    # Rows of centre and half size.
    occupied = np.hstack([points, np.full_like(points, 3.5)])
    leaders = np.empty((0, 4))
    for position, point, name, bold in zip(data, points, methods.name, methods.front, strict=True):
        text = axes.text(0, 0, name, size=_LABEL_FONT, weight="bold" if bold else "normal")
        font = text.get_fontproperties()
        lines = name.split("\n")
        width = max(text_to_path.get_text_width_height_descent(s, font, False)[0] for s in lines)
        half = np.array([width / 2 + 1, 0.6 * _LABEL_FONT * len(lines)])
        ends = point + directions * reach[:, None]
        centres = ends + half * np.sign(directions) * [1, 0]
        covered = _compute_overlap(centres, half, np.vstack([occupied, leaders]))
        # A leader line is kept clear of names as a string of small boxes.
        strings = point + (ends - point)[:, None] * np.linspace(0.1, 1, 10)[:, None]
        crossed = _compute_overlap(strings, np.ones(2), occupied[len(points) :]).sum(axis=1)
        outside = ((centres < half) | (centres + half > corner)).any(axis=1)
        best = np.argmin(20 * covered + 4 * crossed + 1e4 * outside + reach)
        occupied = np.vstack([occupied, [*centres[best], *half]])
        centre, end = axes.transData.inverted().transform(
            np.array([centres[best], ends[best]]) / to_points
        )
        text.set(position=centre, ha="center", va="center", multialignment="left")
        if reach[best] > _RADII[0]:
            line = Line2D(
                *zip(position, end, strict=True), color=AXIS_COLOUR, linewidth=0.5, zorder=1
            )
            axes.add_artist(line)
            leaders = np.vstack([leaders, np.hstack([strings[best], np.full((10, 2), 0.4)])])


def _compute_overlap(centres: Floats, half: Floats, boxes: Floats) -> Floats:
    """For a box of half size `half` at each centre, the area that it shares with `boxes`."""
    depth = half + boxes[:, 2:] - np.abs(centres[..., None, :] - boxes[:, :2])
    sides = depth.clip(0, 2 * np.minimum(half, boxes[:, 2:]))
    return np.asarray((sides[..., 0] * sides[..., 1]).sum(axis=-1))
