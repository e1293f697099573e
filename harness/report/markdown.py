"""The comparison and its answers as Markdown with pipe tables."""

from ..measure.comparison import Comparison
from . import notes
from .breakdown import build_breakdown_tables, describe_breakdown
from .conclusions import SELECTION_BIAS_NOTE, build_conclusions
from .document import FULL_DETAIL, Entry, Table
from .protocol_paragraph import write_protocol_paragraph
from .tables import (
    build_cohort_tables,
    build_comparison_tables,
    build_scores_table,
    build_smallest_subset_table,
)
from .text import escape_markdown


def render_markdown(comparisons: dict[str, Comparison]) -> str:
    blocks = []
    for label, comparison in comparisons.items():
        study = comparison.study
        tables = build_comparison_tables(comparison, ratings=True)
        tables = [table.limit_detail(FULL_DETAIL) for table in tables]
        blocks.append(f"## {escape_markdown(notes.format_heading(study, label))}")
        blocks += map(_render_table, tables)
        blocks += map(escape_markdown, notes.list_warnings(comparison))
        blocks.append(
            escape_markdown(
                " ".join([notes.describe_protocol(study), *notes.build_legend(comparison, tables)])
            )
        )
        if breakdown := build_breakdown_tables(comparison):
            blocks += map(_render_table, breakdown)
            blocks.append(escape_markdown(describe_breakdown(comparison, breakdown)))
        if splits := notes.describe_splits(study):
            blocks += ["### Split", "\n".join(f"- {escape_markdown(line)}" for line in splits)]
        blocks += map(_render_table, build_cohort_tables(study))
        if problems := notes.list_problems(study):
            blocks.append("### Failures, skips and notes")
            blocks.append("\n".join(f"- {escape_markdown(line)}" for line in problems))
        blocks.append("### Answers")
        lines = (
            f"- **{escape_markdown(a.topic)}.** {escape_markdown(a.text)}"
            for a in build_conclusions(comparison)
        )
        blocks.append("\n".join(lines))
        if scores := build_scores_table(comparison):
            blocks += [
                _render_table(scores),
                escape_markdown(notes.format_scores_legend(comparison.study)),
            ]
        if smallest := build_smallest_subset_table(comparison):
            blocks += [_render_table(smallest), escape_markdown(SELECTION_BIAS_NOTE)]
        blocks += ["### Protocol", escape_markdown(write_protocol_paragraph(comparison))]
    return "\n\n".join(blocks) + "\n"


def _render_cell(entry: Entry) -> str:
    return f"**{escape_markdown(entry.text)}**" if entry.bold else escape_markdown(entry.text)


def _render_table(table: Table) -> str:
    rows = [
        [escape_markdown(column.header) for column in table.columns],
        ["---:" if column.formatter else ":---" for column in table.columns],
        *([_render_cell(row[column.key]) for column in table.columns] for row in table.rows),
    ]
    return "\n".join(
        [f"### {escape_markdown(table.title)}\n", *(f"| {' | '.join(row)} |" for row in rows)]
    )
