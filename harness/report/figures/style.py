"""The fonts, colours, axes and export settings of all figures."""

import io
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from ..text import escape_unprintable

FONT_SIZE = 8.0
ROW_HEIGHT = 0.17
"""Inches for a line of text."""
TEXT_COLOUR, AXIS_COLOUR, GRID_COLOUR = "#222222", "#8a8a8a", "#e4e4e4"
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
"""Okabe and Ito's, which colour-blind readers can tell apart. Shapes repeat what they say."""
MARKERS = ("o", "s", "^", "D", "v", "P")

_SETTINGS: dict[Any, Any] = {
    "font.size": FONT_SIZE,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.parse_math": False,
    "text.color": TEXT_COLOUR,
    "axes.edgecolor": AXIS_COLOUR,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": FONT_SIZE + 1,
    "axes.titley": 1.0,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": GRID_COLOUR,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "fsbench",
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}
# Without dates, the same results give the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}


def export_figure(draw: Callable[[], Figure], formats: Iterable[str]) -> dict[str, bytes]:
    """Draw a figure in our style, whatever the user's, and save it in each format."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        # The font lacks some scripts. A browser shows them in the SVG all the same.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = draw()
        FigureCanvasAgg(figure)
        # Measured once: bbox_inches="tight" would draw the figure twice for each format.
        box = figure.get_tightbbox().padded(0.06)
        files = {}
        for format in formats:
            file = io.BytesIO()
            figure.savefig(file, format=format, bbox_inches=box, metadata=_METADATA[format])
            files[format] = file.getvalue()
        return files


def create_axes(width: float, height: float) -> tuple[Figure, Axes]:
    """Axes of just this size in inches. Saving adds the room that their labels need."""
    figure = Figure(figsize=(width, height))
    return figure, figure.add_axes((0, 0, 1, 1))


def truncate_label(name: str, length: int = 80) -> str:
    """Shorten `name` to `length` by eliding the middle, since variants differ at the end."""
    name, half = escape_unprintable(name), length // 2
    return name if len(name) <= length else f"{name[: half - 1]}…{name[-half:]}"


def set_log_ticks(axis: Axis, low: float, high: float, formatter: Callable[[float], str]) -> None:
    """A few ticks in plain numbers, on a logarithmic axis that spans `low` to `high`."""
    steps = (1.0,) if high / low > 150 else (1.0, 2.0, 5.0)
    axis.set_major_locator(LogLocator(subs=steps, numticks=12))
    axis.set_major_formatter(FuncFormatter(lambda value, _: formatter(value)))
    axis.set_minor_locator(NullLocator())
