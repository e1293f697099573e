"""CSV and its kin. Arrow splits the text; we find the delimiter and the header."""

import csv
import io
import re
from collections import Counter
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ..cleaning.cells import Cells, Column, as_mask
from ..dataset import DataError, Rows
from ..limits import MAX_LINE_BYTES, check_size
from ..parameters import check_choice, format_count
from .header import (
    HEAD_ROWS,
    Head,
    find_header,
    find_single_header,
    has_name,
    keep_data_rows,
    read_header_names,
)

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
_HEAD_CHARACTERS = 2_000_000


def read_delimited(
    text: str,
    target: str,
    header: int | None,
    delimiter: str | None,
    is_prediction_input: bool = False,
) -> Cells:
    if delimiter not in DELIMITERS.values():
        check_choice("delimiter", delimiter, (None, *DELIMITERS))
    lines = _read_first_lines(text, HEAD_ROWS + (header or 0))
    mark = DELIMITERS.get(delimiter, delimiter) if delimiter else _find_delimiter(lines, target)
    if is_prediction_input and (single := find_single_header(_parse_rows(lines, mark), target)):
        # In a single column, a comma or a space is part of the value.
        header, mark = single, ";" if "," in text else ","
    if mark == " ":
        text = re.sub(r'("[^"\n]*")|^ +| +$|( ) +', r"\1\2", text, flags=re.M)
    elif f'{mark} "' in text:  # Arrow takes a quote for text unless it opens the cell.
        text = re.sub(f'("[^"]*")|({re.escape(mark)}) +(?=")', r"\1\2", text)
    head = _parse_rows(_read_first_lines(text, len(lines)), mark)
    header = find_header(head, target, header)
    names = head[header - 1] if header else []
    usual = Counter(len(row) for row in head[header:] if len(row) > 1).most_common(1)
    width = max(len(names), usual[0][0] if usual else 0)
    if (
        names
        and width > len(names)
        and any(map(str.strip, _list_excess_cells(head[header:], len(names))))
    ):
        head = _add_row_name_column(head, header, width, mark)
    check_size(text.count("\n") - header, width - 1)
    columns, rows, short = split_lines(text, mark, width, skip=header)
    notes: tuple[str, ...] = ()
    if short:
        notes = (
            f"Filled {format_count(len(short), 'short row')} with missing values, from "
            f"row {short[0]}.",
        )
    # Where commas can be decimal marks, 1.234 is not sure to be a fraction.
    decimal = None if mark == ";" else "."
    cells = Cells(read_header_names(head, header, width), columns, rows, notes, decimal)
    if is_prediction_input:
        cells = cells.where(~np.isin(rows, _list_blank_lines(text, mark, width)))
    return keep_data_rows(cells, head, header, keeps_sparse=is_prediction_input)


def _list_blank_lines(text: str, delimiter: str, width: int) -> list[int]:
    """Their row numbers. In a single column, only those at the end: others are missing values."""
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    is_blank = [not row or (width > 1 and row == [""]) for row in rows]
    start = 0 if width > 1 else len(is_blank) - is_blank[::-1].index(False)
    return [index + 1 for index in range(start, len(is_blank)) if is_blank[index]]


def split_lines(
    text: str, delimiter: str, width: int, *, skip: int = 0, offset: int = 0
) -> tuple[list[Column], Rows, list[int]]:
    """Columns of text, the row numbers, and the numbers of the rows that were short.

    The text begins after `offset` rows of its file. Rows up to number `skip` are left out.
    """
    data = text.encode()
    lines = data.count(b"\n") + (not data.endswith(b"\n"))
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[offset + row.number] = row.text
        return "skip"

    names = [str(j) for j in range(width)]
    # Each block makes an array for each column, so a block should hold thousands of rows.
    block = min(max(1 << 24, 4000 * len(data) // lines), len(data) + 1, 1 << 30)
    table = arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    del data
    total = len(table) + len(uneven)
    rows = np.setdiff1d(offset + np.arange(1, total + 1), list(uneven), assume_unique=True)
    above = int(np.searchsorted(rows, skip, "right"))
    columns, rows = [column[above:] for column in table.columns], rows[above:]
    extra = {
        n: _fit_row_to_width(n, row, delimiter, width) for n, row in uneven.items() if n > skip
    }
    if extra:
        rows = np.append(rows, list(extra))
        order = np.argsort(rows)
        padded = [[*row, *[""] * (width - len(row))] for row in extra.values()]
        for j, column in enumerate(columns):
            more = pa.array([row[j] or None for row in padded], pa.string())
            columns[j] = pa.chunked_array([*column.chunks, more]).take(order)
        rows = rows[order]
    if total < lines:
        _check_quotes(columns, rows, delimiter)
    return columns, rows, [n for n, row in extra.items() if 1 < len(row) < width]


def _fit_row_to_width(number: int, line: str, delimiter: str, width: int) -> list[str]:
    row = next(iter(_parse_rows([line], delimiter)), [])
    if line.startswith("#") and len(row) < width:
        return [line]
    if any(map(str.strip, row[width:])):
        raise DataError(
            f"Row {number} has {len(row)} cells, but the table has {width} columns. Put quotes "
            f"around text with a {delimiter!r}, or check dataset.delimiter and dataset.header."
        )
    return row[:width]


def _check_quotes(columns: list[Column], rows: Rows, delimiter: str) -> None:
    """A cell that holds a whole row comes from a quote that was never closed."""
    for column in columns:
        for i in np.flatnonzero(as_mask(pc.match_substring(column, "\n"))):
            cell = column[int(i)].as_py()
            counts = [line.count(delimiter) for line in cell.split("\n")]
            unlike_prose = sum(counts) - cell.count(f"{delimiter} ")
            if unlike_prose >= len(columns) - 1 or counts.count(len(columns) - 1) > 2:
                raise DataError(
                    f"A quote in row {rows[i]} is not closed, so one cell runs over the next rows. "
                    "Close or remove it."
                )


def _read_first_lines(text: str, count: int) -> list[str]:
    lines = []
    for match in islice(re.finditer(r"[^\n]*\n|[^\n]+", text), count):
        lines.append(match[0])
        if match.end() > _HEAD_CHARACTERS and len(lines) >= 12 + count - HEAD_ROWS:
            break
    return lines


def _parse_rows(lines: list[str], delimiter: str) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _find_delimiter(lines: list[str], target: str) -> str:
    """The one that sets the target's name apart, and cuts the most rows into equally many cells."""

    def score_delimiter(delimiter: str) -> tuple[bool, bool, int]:
        rows = [row for row in _parse_rows(lines, delimiter) if len(row) > 1]
        even = max(Counter(map(len, rows)).values(), default=0)
        common = len(rows) > sum(1 for line in lines if line.strip()) / 2
        # Any sentence or title has spaces, so they count only when nothing else divides the rows.
        named = common and any(has_name(row, target) for row in rows[:50])
        return common and delimiter != " ", named, even

    return max(DELIMITERS.values(), key=score_delimiter)


def _list_excess_cells(rows: Head, width: int) -> list[str]:
    return [cell for row in rows for cell in row[width:]]


def _add_row_name_column(
    head: list[list[str]], header: int, width: int, delimiter: str
) -> list[list[str]]:
    """R writes no name for its first column, which holds the names of the rows."""
    names, body = head[header - 1], [row for row in head[header:] if len(row) > 1]
    even = all(len(row) == width for row in body)
    labels = [row[0] for row in body]
    # Whole numbers that do not count the rows may be the halves of 1,5 without its quotes.
    steps = {int(b) - int(a) for a, b in pairwise(filter(str.isdecimal, labels))}
    halves = delimiter == "," and steps - {1}
    if width != len(names) + 1 or not even or halves or len(set(labels)) < len(labels):
        raise DataError(
            f"The header in row {header} has {len(names)} names, but most rows have {width} cells. "
            "Name every column, or check dataset.delimiter and dataset.header."
        )
    return [*head[: header - 1], ["", *names], *head[header:]]
