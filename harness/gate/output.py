"""Render a verdict for the terminal, as Markdown and as JUnit XML."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ..report.text import escape_markdown, escape_unprintable
from .check import StatusChange, Verdict
from .findings import (
    HEADERS,
    build_notes,
    build_sections,
    describe_finding,
    format_headline,
    format_row,
)

_MAX_LINES = 60
"""Of a Markdown table or list, since a comment on a pull request has a limit."""


def build_rich_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], numeric_columns: range
) -> Table:
    """Return a table whose `numeric_columns` are right-aligned and never truncated."""
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), pad_edge=False, show_edge=False)
    for i, header in enumerate(headers):
        justify = "right" if i in numeric_columns else "left"
        table.add_column(header, justify=justify, no_wrap=i in numeric_columns, overflow="fold")  # type: ignore[arg-type]
    for cells in rows:
        table.add_row(*(Text(escape_unprintable(cell)) for cell in cells))
    return table


def print_verdict(verdict: Verdict, console: Console) -> None:
    for section in build_sections(verdict):
        console.print(Text(f"\n{section.title}", "bold"))
        console.print(build_rich_table(HEADERS, section.rows, range(3, 6)))
        for line in section.details:
            console.print(Padding(Text(escape_unprintable(line)), (0, 0, 0, 2), expand=False))
    console.print()
    for line in build_notes(verdict):
        console.print(Text(escape_unprintable(line), "dim"))
    style = "bold red" if verdict.regressions else "bold green"
    console.print(Text(escape_unprintable(format_headline(verdict)), style))


def render_markdown(verdict: Verdict) -> str:
    blocks = [
        f"## fsbench check: {escape_markdown(verdict.study)}",
        f"**{escape_markdown(format_headline(verdict))}**",
    ]
    for section in build_sections(verdict):
        table = [HEADERS, (":---",) * 3 + ("---:",) * 3, *section.rows]
        rows = [f"| {' | '.join(map(escape_markdown, cells))} |" for cells in table]
        blocks.append(f"### {section.title}")
        for lines in filter(
            None, (rows, [f"- {escape_markdown(line)}" for line in section.details])
        ):
            blocks.append("\n".join(lines[:_MAX_LINES]))
            if len(lines) > _MAX_LINES:
                blocks.append(f"The command's output has {len(lines) - _MAX_LINES} more.")
    return "\n\n".join([*blocks, *map(escape_markdown, build_notes(verdict))]) + "\n"


def render_junit(verdict: Verdict) -> str:
    """A test for each cell, and one for each method's means over its datasets."""
    cases: dict[tuple[str, str | None], list[str]] = {key: [] for key in verdict.old}
    cases |= {(c.method, None): [] for c in verdict.changes if len(c.datasets) > 1}
    details = defaultdict(set)
    for finding in verdict.regressions:
        datasets = [finding.dataset] if isinstance(finding, StatusChange) else finding.datasets
        key = finding.method, datasets[0] if len(datasets) == 1 else None
        cases[key].append("{2} changed from {3} to {4}".format(*format_row(finding)))
        details[key].add(describe_finding(verdict, finding))
    skipped = [k for k, s in verdict.new.items() if s.status != "ok" and not cases[k]]
    counts = {"tests": len(cases), "failures": len(details), "errors": 0, "skipped": len(skipped)}
    root = ElementTree.Element("testsuites")
    suite = _add_element(root, "testsuite", name=f"fsbench check: {verdict.study}", **counts)
    for (method, dataset), failures in sorted(cases.items(), key=lambda item: item[0][0]):
        case = _add_element(
            suite, "testcase", classname=method, name=dataset or "(mean over datasets)"
        )
        if failures:
            lines = [*failures, *sorted(details[method, dataset] - {""})]
            failure = _add_element(case, "failure", message="; ".join(failures), type="regression")
            failure.text = "\n".join(map(escape_unprintable, lines))
        elif dataset and (method, dataset) in skipped:
            _add_element(case, "skipped", message=verdict.new[method, dataset].status)
    _add_element(suite, "system-out").text = "\n".join(
        map(escape_unprintable, build_notes(verdict))
    )
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _add_element(
    parent: ElementTree.Element, tag: str, **attributes: object
) -> ElementTree.Element:
    return ElementTree.SubElement(
        parent, tag, {k: escape_unprintable(str(v)) for k, v in attributes.items()}
    )
