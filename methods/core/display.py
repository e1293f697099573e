"""A selection as static HTML for a notebook: a table of its features, and a figure."""

import io
import warnings
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from .base import Selector

_MAX_BARS = 25
_MAX_UNCOLLAPSED_ROWS = 25
_MAX_LABEL_LENGTH = 40
_COLOURS = {"kept": "#0072B2", "not kept": "#c4c4c4"}
_SETTINGS: dict[Any, Any] = {"font.size": 8, "text.parse_math": False, "svg.fonttype": "none"}


def render_selection(selector: Selector) -> str:
    features = _tabulate_features(selector)
    counts = f"{features.is_kept.sum():,} of {len(features):,}"
    heading = f"{type(selector).__name__} kept {counts} features."
    return render_features(heading, [getattr(selector, "note_", "")], features, "Score")


def render_features(
    heading: str, notes: Sequence[str], features: pd.DataFrame, value_column: str
) -> str:
    """Return a table of the rows of `features` with `is_kept`, and bars of `value_column`.

    Without that column, the figure shows the indices in `Column`, if there are any.
    """
    # Control characters are invalid in SVG.
    labels = ["".join(c if c.isprintable() else " " for c in name) for name in features.Feature]
    features = features.assign(Feature=labels)
    kept = features[features.is_kept].drop(columns="is_kept")
    with pd.option_context("display.max_colwidth", None):
        table = kept.to_html(index=False, border=0, float_format="{:.4g}".format)
    if len(kept) > _MAX_UNCOLLAPSED_ROWS:
        table = f"<details><summary>Show the {len(kept):,} features</summary>{table}</details>"
    figure = ""
    if len(features) and not features.columns.intersection([value_column, "Column"]).empty:
        source = _encode_figure(features, value_column)
        figure = f'<img alt="The kept features" src="data:image/svg+xml;base64,{source}">'
    # The classes stop MathJax from typesetting a name that contains dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(heading)}</b> '
        f"{escape(' '.join(notes))}</p>{table}{figure}</div>"
    )


def _tabulate_features(selector: Selector) -> pd.DataFrame:
    """Return a row for each input column: best first if the method ranks or scores them."""
    is_kept = selector.get_support()
    indices = np.arange(len(is_kept))
    names = getattr(selector, "feature_names_in_", [f"x{index}" for index in indices])
    features = pd.DataFrame({"Feature": names, "Column": indices, "is_kept": is_kept})
    if (scores := np.asarray(getattr(selector, "scores_", ()))).shape == is_kept.shape:
        features = features.assign(Score=scores).sort_values("Score", ascending=False)
    if (order := getattr(selector, "order_", None)) is not None:
        features.insert(0, "Rank", pd.Series(np.arange(1, len(order) + 1), order, "Int64"))
        features = features.sort_values("Rank", kind="stable")
    if np.any(is_tied := getattr(selector, "tied_", False)):
        features["Chosen by"] = pd.Series(np.where(is_tied, "tie rule", "method"))
    return features


def _encode_figure(features: pd.DataFrame, value_column: str) -> str:
    file = io.BytesIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = (
            _draw_bars(features, value_column)
            if value_column in features
            else _draw_support(features)
        )
        if not features.is_kept.all():
            handles = [Patch(color=colour, label=label) for label, colour in _COLOURS.items()]
            figure.axes[0].legend(handles=handles, loc=(0, 1.02), ncols=2, frameon=False)
        figure.savefig(file, format="svg", bbox_inches="tight", metadata={"Date": None})
    return b64encode(file.getvalue()).decode()


def _draw_bars(features: pd.DataFrame, value_column: str) -> Figure:
    shown = features.head(_MAX_BARS)
    figure = Figure(figsize=(5, 0.4 + 0.2 * len(shown)))
    axes = figure.add_subplot()
    # A perfect predictor can have an infinite score, which gets the longest bar.
    finite = shown[value_column][np.isfinite(shown[value_column])].abs()
    limit = 1.1 * max(finite, default=0) or 1.0
    colours = np.where(shown.is_kept, *_COLOURS.values())
    axes.barh(range(len(shown)), shown[value_column].clip(-limit, limit), color=colours)
    labels = [
        name if len(name) <= _MAX_LABEL_LENGTH else f"{name[: _MAX_LABEL_LENGTH - 1]}…"
        for name in shown.Feature
    ]
    axes.set_yticks(range(len(shown)), labels)
    extent = f" (the first {len(shown)} features)" * (len(shown) < len(features))
    axes.set(xlabel=value_column + extent, ylim=(len(shown) - 0.4, -0.6))
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_support(features: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(6, 0.5))
    axes = figure.add_subplot(facecolor=_COLOURS["not kept"])
    bars = [(column - 0.4, 0.8) for column in features.Column[features.is_kept]]
    # The edge keeps a bar visible among thousands of columns.
    axes.broken_barh(bars, (0, 1), color=_COLOURS["kept"], linewidth=0.5)
    axes.set(xlim=(-0.5, len(features) - 0.5), ylim=(0, 1), yticks=[], xlabel="Column index")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[:].set_visible(False)
    return figure
