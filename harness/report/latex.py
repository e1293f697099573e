"""The protocol paragraph, and the results as booktabs tables, to paste into a paper."""

import re
from dataclasses import replace

from ..measure.comparison import Comparison
from . import notes
from .breakdown import build_breakdown_tables, describe_breakdown
from .difference_columns import fit_differences
from .document import FULL_DETAIL, Table
from .protocol_paragraph import write_protocol_paragraph
from .tables import build_comparison_tables, build_scores_table
from .text import escape_latex
from .typeset import NOT_SIGNIFICANT_MARK, render_floats

_MAIN_DETAIL = 2
_TEST_COLUMNS = ("p", "record", "done")
"""The first table has these and the columns up to `_MAIN_DETAIL`: a page has room for no more."""
_RATINGS_TITLE = "Ratings and further metrics"
_MAX_PENDING_FLOATS = 16
"""LaTeX stops with an error if too many floats are unprocessed."""


def render_latex(comparisons: dict[str, Comparison]) -> str:
    floats = []
    for number, (label, part) in enumerate(comparisons.items(), 1):
        key = re.sub("[^A-Za-z0-9]+", "-", part.study.name) + f"-{number}" * (len(comparisons) > 1)
        floats += _render_comparison(label, part, f"tab:{key}")
    runs = (
        "\n".join(floats[i : i + _MAX_PENDING_FLOATS])
        for i in range(0, len(floats), _MAX_PENDING_FLOATS)
    )
    paragraphs = [_render_protocol(label, part) for label, part in comparisons.items()]
    return "\n".join(
        [r"% Needs \usepackage{booktabs}.", *paragraphs, "\n\\clearpage\n".join(runs), ""]
    )


def _render_protocol(label: str, comparison: Comparison) -> str:
    title = escape_latex(f"Protocol {label}".strip())
    body = escape_latex(write_protocol_paragraph(comparison))
    # Long names cannot be hyphenated, so the spaces must stretch.
    return f"\\paragraph{{{title}.}}{{\\sloppy {body}\\par}}\n"


def _render_comparison(label: str, comparison: Comparison, key: str) -> list[str]:
    study = comparison.study
    title, cautions = f"Study {notes.format_heading(study, label)}", notes.list_warnings(comparison)
    tests, ratings = _split_columns(build_comparison_tables(comparison, ratings=True))
    legend = [notes.describe_protocol(study), *notes.build_legend(comparison, tests)]
    legend += map(notes.describe_friedman_test, comparison.kinds)
    floats = render_floats(tests, _render_caption(title, *cautions, *legend), title, key)
    if scores := build_scores_table(comparison):
        caption = _render_caption(
            title, f"{scores.title}.", notes.format_scores_legend(study), *cautions
        )
        floats += render_floats([scores], caption, scores.title, f"{key}-scores", split=True)
    if ratings:
        caption = _render_caption(
            title, f"{_RATINGS_TITLE}.", *notes.build_legend(comparison, ratings)
        )
        floats += render_floats(ratings, caption, _RATINGS_TITLE, f"{key}-ratings", split=True)
    if groups := build_breakdown_tables(comparison):
        subject = f"Ranks by {comparison.by}"
        caption = _render_caption(
            title, f"{subject}.", describe_breakdown(comparison, groups), *cautions
        )
        floats += render_floats(groups, caption, subject, f"{key}-by-{comparison.by}", split=True)
    return floats


def _render_caption(title: str, *sentences: str) -> str:
    return " ".join(
        NOT_SIGNIFICANT_MARK + escape_latex(note[1:])
        if note.startswith("~ ")
        else escape_latex(note)
        for note in filter(None, (f"{title}.", *sentences))
    )


def _split_columns(tables: list[Table]) -> tuple[list[Table], list[Table]]:
    """Return `tables` with the tests, and with the other columns if there are any."""
    tables = [_highlight_reference(table.limit_detail(FULL_DETAIL)) for table in tables]
    columns = tables[0].columns
    main = [c for c in columns if c.detail <= _MAIN_DETAIL or c.key in _TEST_COLUMNS]
    others = [c for c in columns if c not in main]
    keys = [c for c in main if c.key in ("method", "mean_rank")]
    return (
        fit_differences([replace(table, columns=tuple(main)) for table in tables]),
        [replace(table, columns=(*keys, *others)) for table in tables if others],
    )


def _highlight_reference(table: Table) -> Table:
    """Set the name of the method that is tested against in bold."""
    rows = (
        row | {"method": replace(row["method"], bold=table.get_row_role(row) == "best")}
        for row in table.rows
    )
    return replace(table, rows=tuple(rows))
