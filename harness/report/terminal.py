"""The comparison table and its answers, for a terminal."""

from collections.abc import Iterator
from dataclasses import replace

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from ..measure.comparison import Comparison, compare_methods
from ..measure.study import Study
from . import notes
from .breakdown import build_breakdown_tables, describe_breakdown
from .conclusions import SELECTION_BIAS_NOTE, build_conclusions
from .document import FULL_DETAIL, Table
from .tables import build_cohort_tables, build_comparison_tables, build_smallest_subset_table

_STYLES = {"best": "bold cyan", "baseline": "italic"}
_MAX_DATASETS = 12
_NAME_WIDTH = 26
"""A longer name is folded before a column is given up for it."""


def print_study(
    study: Study, console: Console, *, against: str | None = None, by: str | None = None
) -> None:
    """Print each protocol's table and answers. `against` and `by` are those of `Comparison`."""
    for number, (label, comparison) in enumerate(compare_methods(study, against, by).items()):
        if number:
            console.print()
        for part in _iter_renderables(label, comparison, console.width):
            # Rich fills tables and wrapped lines with spaces.
            for segments in console.render_lines(part, pad=False):
                line = Text.assemble(*((s.text, s.style or "") for s in segments))
                line.rstrip()
                console.print(line, soft_wrap=True)


def _iter_renderables(label: str, comparison: Comparison, width: int) -> Iterator[RenderableType]:
    """The answers and a requested breakdown come last, since the end stays on the screen."""
    # Everything goes out as Text: in a plain string, Rich would read names as markup.
    study = comparison.study
    tables = _fit_to_width(build_comparison_tables(comparison), width)
    yield Text(f"{notes.format_heading(study, label)}\n", "bold")
    yield _build_rich_table(tables, width)
    yield from (Text(caution, "yellow") for caution in notes.list_warnings(comparison))
    yield Text(
        " ".join([notes.describe_protocol(study), *notes.build_legend(comparison, tables)]), "dim"
    )
    if splits := notes.describe_splits(study):
        yield from _render_section("Split", splits)
    for table in build_cohort_tables(study):
        yield from _render_wide_table(table, width)
    if problems := notes.list_problems(study):
        yield from _render_section("Failures, skips and notes", problems)
    if len(comparison.datasets) <= _MAX_DATASETS and (
        smallest := build_smallest_subset_table(comparison)
    ):
        yield Text(f"\n{smallest.title}", "bold")
        yield _build_rich_table([smallest], width, titles=False)
        yield Text(SELECTION_BIAS_NOTE, "dim")
    for answer in build_conclusions(comparison, brief=True):
        yield from _render_section(answer.topic, [answer.text])
    if breakdown := build_breakdown_tables(comparison):
        for table in breakdown:
            yield from _render_wide_table(table, width)
        yield Text(describe_breakdown(comparison, breakdown), "dim")


def _render_wide_table(table: Table, width: int) -> Iterator[RenderableType]:
    yield Text(f"\n{table.title}", "bold")
    for part in _wrap_columns(table, width):
        yield _build_rich_table([part], width, titles=False)


def _render_section(title: str, paragraphs: list[str]) -> Iterator[RenderableType]:
    yield Text(f"\n{title}", "bold")
    for paragraph in paragraphs:
        yield Padding(Text(paragraph), (0, 0, 0, 2), expand=False)


def _measure_column_widths(tables: list[Table]) -> list[int]:
    """Of each column, with its header broken into words."""
    return [
        max(
            *map(cell_len, column.header.split()),
            *(cell_len(row[column.key].text) for table in tables for row in table.rows),
        )
        for column in tables[0].columns
    ]


def _wrap_columns(table: Table, width: int) -> Iterator[Table]:
    """The table in as many parts as its columns need, each starting with the first column."""
    name_width, *widths = _measure_column_widths([table])
    step = max(1, (width - min(name_width, _NAME_WIDTH)) // (max(widths) + 2))
    for start in range(1, len(table.columns), step):
        yield replace(table, columns=(table.columns[0], *table.columns[start : start + step]))


def _fit_to_width(tables: list[Table], width: int) -> list[Table]:
    """The tables with as much detail as the width allows."""
    for detail in range(FULL_DETAIL, -1, -1):
        tables = [table.limit_detail(detail) for table in tables]
        name, *others = _measure_column_widths(tables)
        name = max(name, *(len(table.title) for table in tables))
        if min(name, _NAME_WIDTH) + sum(others) + len(others) <= width:
            break
    return tables


def _build_rich_table(tables: list[Table], width: int, *, titles: bool = True) -> Grid:
    widths = _measure_column_widths(tables)
    if titles:
        widths[0] = max(widths[0], *(len(table.title) for table in tables))
    # The rule between columns is a space already.
    has_padding = sum(widths) + 2 * (len(widths) - 1) <= width
    grid = Grid(
        box=box.SIMPLE_HEAD, padding=(0, 0, 0, int(has_padding)), pad_edge=False, show_edge=False
    )
    for column, min_width in zip(tables[0].columns, widths, strict=True):
        name = column.key in ("method", "dataset")
        grid.add_column(
            Text(column.header if name else column.header.replace(" ", "\n")),
            justify="right" if column.formatter else "left",
            overflow="fold",
            no_wrap=not name,
            min_width=None if name else min_width,
        )
    for table in tables:
        if titles:
            grid.add_row(Text(table.title, "bold"))
        for row in table.rows:
            texts = [Text(row[c.key].text, "bold" * row[c.key].bold) for c in table.columns]
            grid.add_row(*texts, style=_STYLES.get(table.get_row_role(row)))
        grid.add_section()
    return grid
