"""Tables as LaTeX floats that fit the page of a plain article, with no package but booktabs."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .document import Column, Entry, Table
from .text import escape_latex

NOT_SIGNIFICANT_MARK = r"$\sim$"
_PAGE_WIDTH, _PAGE_HEIGHT = 343, 540
"""Points: a little under those of the article class, which has less room than most."""
_LONGEST_NAME, _SHORTEST_NAME, _LONGEST_HEADER = 14.0, 6.0, 5.6
"""In ems, like all widths below."""
_EMS = {
    char: width
    for chars, width in {
        ".,:;il![]' ": 0.28,
        "fjtrs()-_²": 0.39,
        "cez†": 0.45,
        "0123456789ago/": 0.5,
        "bdhknpquvxy": 0.56,
        "mw": 0.84,
        "MW%": 1.03,
    }.items()
    for char in chars
}
"""Of Computer Modern, which is wider than most fonts."""


@dataclass(frozen=True)
class _Font:
    command: str
    em: float
    line: float
    padding: int
    """Points on each side of a column."""

    def compute_text_width(self, columns: int) -> float:
        """The ems that the text of so many columns may take."""
        return (_PAGE_WIDTH - 2 * self.padding * (columns - 1)) / self.em


_FONTS = (
    _Font(r"\footnotesize", 8.5, 9.5, 3),
    _Font(r"\scriptsize", 7.97, 8, 3),
    _Font(r"\scriptsize", 7.97, 8, 2),
)


def render_floats(
    tables: list[Table], caption: str, title: str, key: str, *, split: bool = False
) -> list[str]:
    """`tables`, which share their columns, as sections of one table. `caption` is LaTeX already.

    Long names are folded, and rows continue in further floats. With `split`, so do columns.
    The first float has the label `key`.
    """
    first, *others = tables[0].columns
    rows = [row for table in tables for row in table.rows]
    widths = {column: _measure_column_width(column, rows) for column in others}
    name_width = max(
        _measure_text_width(first.header),
        *(_measure_text_width(r[first.key].text, r[first.key].bold) for r in rows),
    )
    fitting = (
        f
        for f in _FONTS
        if name_width + sum(widths.values()) <= f.compute_text_width(len(others) + 1)
    )
    font = next(fitting, _FONTS[1 if split else 2])
    remaining_width = font.compute_text_width(len(others) + 1) - sum(widths.values())
    name_width = min(name_width, max(remaining_width, _LONGEST_NAME if split else _SHORTEST_NAME))
    # The caption is set in the size of the text, at about 75 characters a line.
    lines = (_PAGE_HEIGHT - 12 * (len(caption) / 75 + 2)) / font.line
    pages: list[list[str]] = [[]]
    used = 0.0
    for band in _partition_columns(widths, name_width, font):
        narrow = [replace(table, columns=(first, *band)) for table in tables]
        for tabular, height in _render_tabulars(narrow, name_width, max(lines, 20)):
            if pages[-1] and used + height > lines:
                pages.append([])
                used = 0
            pages[-1].append(tabular)
            used += height
    return [
        _render_float(pages[0], rf"\caption{{{caption}}}\label{{{key}}}", font),
        *(
            _render_float(page, rf"\caption{{{escape_latex(title)}, continued.}}", font)
            for page in pages[1:]
        ),
    ]


def _render_float(tabulars: list[str], caption: str, font: _Font) -> str:
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            rf"\centering{font.command}\setlength{{\tabcolsep}}{{{font.padding}pt}}",
            rf"{caption}\smallskip",
            "\\par\\medskip\n".join(tabulars),
            r"\end{table}",
        ]
    )


def _partition_columns(
    widths: dict[Column, float], name_width: float, font: _Font
) -> list[list[Column]]:
    """The columns in as few groups as fit beside the names, of about equal length."""

    def fill_bands(max_columns: int) -> list[list[Column]]:
        bands: list[list[Column]] = [[]]
        for column, width in widths.items():
            band = bands[-1]
            needed = name_width + sum(widths[other] for other in band) + width
            if band and (
                len(band) == max_columns or needed > font.compute_text_width(len(band) + 2) + 1e-6
            ):
                bands.append([])
            bands[-1].append(column)
        return bands

    fewest = len(fill_bands(len(widths)))
    return next(
        b
        for max_columns in range(1, len(widths) + 2)
        if len(b := fill_bands(max_columns)) == fewest
    )


def _render_tabulars(
    tables: list[Table], name_width: float, lines: float
) -> Iterator[tuple[str, float]]:
    """Tabulars of about equal length and at most `lines` lines, each with its height in lines."""
    first, *others = columns = tables[0].columns
    rows = [row for table in tables for row in table.rows]
    headers = [[first.header], *(_wrap_header(column, rows) for column in others)]
    head = max(map(len, headers)) + 3 + 1.5 * len(tables)
    body = [
        (table.title, row, _wrap_text(row[first.key].text, name_width, row[first.key].bold))
        for table in tables
        for row in table.rows
    ]
    total = sum(len(name) for *_, name in body)
    target_height = total / math.ceil(total / max(lines - head, 1))
    while body:
        source, height, section = [], 0, None
        while body and height < target_height:
            title, row, name = body.pop(0)
            if title != section:
                source.append(r"\midrule")
                if len(tables) > 1:
                    span = rf"\multicolumn{{{len(columns)}}}{{@{{}}l}}"
                    source.append(rf"{span}{{\emph{{{escape_latex(title)}}}}} \\")
            cells = [
                _stack_lines(
                    [_apply_bold(escape_latex(part), row[first.key]) for part in name], "t", "l"
                )
            ]
            cells += [_render_cell(column, row[column.key]) for column in others]
            source.append(" & ".join(cells) + r" \\")
            height, section = height + len(name), title
        sides = ["r" if column.formatter else "l" for column in columns]
        top = (
            _stack_lines([*map(escape_latex, h)], "b", s)
            for h, s in zip(headers, sides, strict=True)
        )
        start = [rf"\begin{{tabular}}{{@{{}}{''.join(sides)}@{{}}}}", r"\toprule"]
        end = [r"\bottomrule", r"\end{tabular}"]
        yield "\n".join([*start, " & ".join(top) + r" \\", *source, *end]), head + height


def _render_cell(column: Column, entry: Entry) -> str:
    if column.key == "verdict" and entry.text == "~":
        return NOT_SIGNIFICANT_MARK
    return _apply_bold(
        re.sub(r"(?<!\d)-", "$-$", escape_latex(entry.text))
        if column.formatter
        else escape_latex(entry.text),
        entry,
    )


def _apply_bold(source: str, entry: Entry) -> str:
    return rf"\textbf{{{source}}}" if entry.bold else source


def _stack_lines(lines: list[str], anchor: str, side: str) -> str:
    if len(lines) == 1:
        return lines[0]
    body = r"\\".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"


def _wrap_header(column: Column, rows: list[dict[str, Entry]]) -> list[str]:
    longest = max(map(_measure_text_width, _split_words(column.header)), default=0)
    width = min(max(longest, 2.5), _LONGEST_HEADER)
    return _wrap_text(column.header, max(width, _measure_entry_width(column, rows)))


def _measure_column_width(column: Column, rows: list[dict[str, Entry]]) -> float:
    header_widths = map(_measure_text_width, _wrap_header(column, rows))
    return max(*header_widths, _measure_entry_width(column, rows))


def _measure_entry_width(column: Column, rows: list[dict[str, Entry]]) -> float:
    entries = {row[column.key] for row in rows}
    # A minus sign is wider than a hyphen.
    texts = ((e.text.replace("-", "+") if column.formatter else e.text, e.bold) for e in entries)
    return max(_measure_text_width(*text) for text in texts)


def _split_words(text: str) -> list[str]:
    """Split after a space, an underscore or a comma that separates no thousands, and before `(`."""
    return [word for word in re.split(r"(?<=[_ ])|(?<=,)(?!\d{3})|(?=\()", text) if word]


def _wrap_text(text: str, max_width: float, bold: bool = False) -> list[str]:
    """Lines of at most `max_width` ems, broken between words where that is enough."""
    lines = [""]
    for word in _split_words(text):
        for piece in [word] if _measure_text_width(word, bold) <= max_width else word:
            if lines[-1] and _measure_text_width(lines[-1] + piece, bold) > max_width:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def _measure_text_width(text: str, bold: bool = False) -> float:
    ems = (_EMS.get(c) or (5 if "U+" in escape_latex(c) else 0.78) for c in text.rstrip())
    return sum(ems) * (1.16 if bold else 1)
