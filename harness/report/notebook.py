"""A study as static HTML for a notebook: the verdict, the leaderboard and one figure."""

from base64 import b64encode

from ..measure.comparison import Comparison, compare_methods
from ..measure.study import Study
from . import notes
from .figures.catalog import Chart, build_charts
from .leaderboard import MAX_DEFAULT_DETAIL, SIZE_RANGE_NOTE, build_leaderboard
from .templating import render_template
from .verdict import build_verdict


def render_notebook_html(study: Study) -> str:
    """Return HTML without scripts or style sheets, which an untrusted notebook would remove."""
    comparisons = compare_methods(study)
    charts = build_charts(comparisons)
    protocols = [_build_context(label, part, charts[label]) for label, part in comparisons.items()]
    return render_template("notebook.html.j2", protocols=protocols)


def _build_context(label: str, comparison: Comparison, charts: list[Chart]) -> dict[str, object]:
    tables = [table.limit_detail(MAX_DEFAULT_DETAIL) for table in build_leaderboard(comparison)]
    return {
        "heading": notes.format_heading(comparison.study, label),
        "verdict": build_verdict(comparison),
        "warnings": notes.list_warnings(comparison),
        "tables": tables,
        "legend": [*notes.build_legend(comparison, tables), SIZE_RANGE_NOTE],
        "figures": [(c, b64encode(c.export(["svg"])["svg"]).decode()) for c in charts[:1]],
    }
