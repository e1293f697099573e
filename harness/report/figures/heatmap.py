"""A value for every method on every dataset."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...measure.pivot import FAILURES
from .style import AXIS_COLOUR, FONT_SIZE, ROW_HEIGHT, TEXT_COLOUR, create_axes, truncate_label

_MAX_ANNOTATED_DATASETS = 16
"""With more datasets the cells are too narrow for their numbers."""
_MAX_DIFFERENCE = 0.2


def draw_score_heatmap(scores: pd.DataFrame, status: pd.DataFrame, unit: str) -> Figure:
    """Colour by the difference from each dataset's best: datasets differ more than methods."""
    differences = scores.sub(scores.max(axis=1), axis=0)
    low = min(max(differences.min().min(), -_MAX_DIFFERENCE), -0.01)
    label = f"Score minus the dataset's best{unit}"
    return _draw_heatmap(scores, differences, status, (low, 0), label)


def draw_recall_heatmap(recall: pd.DataFrame, status: pd.DataFrame) -> Figure:
    return _draw_heatmap(recall, recall, status, (0, 1), "Fraction of the relevant features found")


def _draw_heatmap(
    values: pd.DataFrame,
    shades: pd.DataFrame,
    status: pd.DataFrame,
    limits: tuple[float, float],
    colorbar_label: str,
) -> Figure:
    n, k = values.shape
    numbered = n <= _MAX_ANNOTATED_DATASETS
    width, height = n * (0.42 if numbered else 0.135), k * ROW_HEIGHT
    figure, axes = create_axes(width, height)
    low, high = limits
    shade = shades.to_numpy().T
    mesh = axes.pcolormesh(np.ma.masked_invalid(shade), cmap="viridis", vmin=low, vmax=high)
    axes.set_ylim(k, 0)
    axes.set_yticks(np.arange(k) + 0.5, map(truncate_label, values.columns))
    axes.xaxis.tick_top()
    axes.set_xticks(
        np.arange(n) + 0.5,
        [truncate_label(name, 44) for name in values.index],
        rotation=40 if numbered else 90,
        ha="left",
        va="center",
        rotation_mode="anchor",
    )
    axes.tick_params(length=0, pad=5)
    axes.spines[:].set_visible(False)
    if numbered:
        for (row, column), value in np.ndenumerate(values.to_numpy().T):
            if not np.isnan(value):
                colour = "black" if shade[row, column] > (low + high) / 2 else "white"
                text = f"{value:z.2f}" if value > -10 else "<-10"
                position = column + 0.5, row + 0.55
                label = axes.text(
                    *position, text, ha="center", va="center", color=colour, size=FONT_SIZE - 1
                )
                # It is inside the axes, so the bounding box need not measure it.
                label.set_in_layout(False)

    states = status.loc[values.index, values.columns].T
    marks: list[Line2D] = []
    for name, cells, marker, colour in (
        ("failed", states.isin(FAILURES), "x", TEXT_COLOUR),
        ("skipped or not run", ~states.isin(["ok", *FAILURES]), ".", AXIS_COLOUR),
    ):
        rows, columns = np.nonzero(cells.to_numpy())
        if len(rows):
            marks += axes.plot(columns + 0.5, rows + 0.5, marker, color=colour, ms=4, label=name)
    bar = axes.inset_axes((0, -0.22 / height, 2.2 / width, 0.1 / height))
    clipped = "min" if np.nanmin(shade) < low else "neither"
    scale = figure.colorbar(
        mesh, bar, orientation="horizontal", extend=clipped, label=colorbar_label
    )
    scale.set_ticks(
        [low, (low + high) / 2, high], labels=[f"{v:.2g}" for v in np.linspace(*limits, 3)]
    )
    assert scale.solids is not None
    scale.solids.set_rasterized(False)
    scale.solids.set_edgecolor("face")
    if marks:
        axes.legend(
            handles=marks, loc="upper left", bbox_to_anchor=(2.4 / width, 0), handlelength=1
        )
    return figure
