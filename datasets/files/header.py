"""Where the table lies in a sheet or a text file: its header, and the rows that are not data."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cleaning.cells import Bools, Cells, Column, as_mask, as_numpy, fold_case, is_text
from ..cleaning.numbers import parse_bare_numbers
from ..dataset import DataError
from ..parameters import format_count

Head = Sequence[Sequence[str]]
"""The first rows, as text."""

HEAD_ROWS = 300
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?")
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average|avg|mittelwert|median)")
# These may be names or states, so they count only beside one of the above.
_STATISTIC = re.compile(r"n|count|min(imum)?|max(imum)?|s[de]m?|std?(dev|ev)?|standard \w+|iqr|cv")
_SUMMED_COLUMNS = 20


def find_single_header(head: Head, name: str) -> int | None:
    """The first filled row's number, if it holds only `name` and no other row has that name."""
    filled = [(i, row) for i, row in enumerate(head, 1) if any(map(str.strip, row))]
    named = [i for i, row in filled if has_name(row, name)]
    is_single = filled and named == [filled[0][0]] and sum(map(bool, filled[0][1])) == 1
    return named[0] if is_single else None


def find_header(head: Head, target: str, header: int | None) -> int:
    """The header's row number: that of the first well-filled row, or the first with the target."""
    if header is not None:
        if header > len(head):
            raise DataError(f"dataset.header={header}, but there are only {len(head)} rows.")
        return header
    filled = [sum(1 for cell in row if cell.strip()) for row in head]
    if max(filled, default=0) < 2:
        raise DataError(
            "There is no table of two or more columns. "
            "Check dataset.delimiter for a text file, or dataset.sheet for a workbook."
        )
    usual = median_high(count for count in filled if count > 1)
    wide = [i for i, count in enumerate(filled) if count > usual / 2]
    named = [] if _NUMBER.fullmatch(target) else [i for i in wide if has_name(head[i], target)]
    if named:
        first = named[0]
        above = [i for i in wide if i < first and filled[i] >= filled[first]]
        recurs = any(head[i] != head[first] for i in named)
        if recurs and (above or _is_data_row(head[first])):
            named = []  # The target is one of the labels, and no column's name.
        elif above and has_name(head[first][:1], target) and _is_data_row(head[above[-1]]):
            raise DataError(
                f"{target!r} starts row {first + 1}, below rows of data. If each feature is a row, "
                "transpose the table. Otherwise set dataset.header to the header's row number."
            )
    at = (named or wide)[0]
    if not named and _is_data_row(head[at]):
        raise DataError(
            f"Row {at + 1} looks like data, not a header. If there is no header, set "
            "dataset.header=0, which names the columns 1, 2, 3... Otherwise set dataset.header "
            "to the header's row number."
        )
    return at + 1


def has_name(row: Sequence[str], name: str) -> bool:
    requested = fold_case(name)
    return any(fold_case(cell.removeprefix("# ")) == requested for cell in row)


def read_header_names(head: Head, header: int, width: int) -> list[str]:
    if header == 0:
        return [str(j + 1) for j in range(width)]
    first, *others = [*head[header - 1], *[""] * width][:width]
    return [first.removeprefix("# "), *others]  # NumPy writes the header as a comment.


def keep_data_rows(cells: Cells, head: Head, header: int, keeps_sparse: bool = False) -> Cells:
    """Without empty rows, lines of comment, repeated headers and a closing row of totals.

    `keeps_sparse` keeps the rows whose cells are all missing, or all but the first.
    """
    notes = list(cells.notes)
    if titles := sum(any(map(str.strip, row)) for row in head[: max(header - 1, 0)]):
        notes.append(f"Left out {format_count(titles, 'row')} above the header in row {header}.")
    first = next((j for j, name in enumerate(cells.names) if name.strip()), 0)
    lone = match_every_cell(cells, lambda j, column: np.bool_(j == first) | is_blank(column))
    empty = lone & is_blank(cells.columns[first])
    repeated = match_every_cell(cells, lambda j, column: _match_text(column, cells.names[j]))
    is_comment = lone & (len(cells.names) > first + 2)
    if keeps_sparse:
        is_comment &= _starts_with_hash(cells.columns[first])
    reasons = {
        "with nothing beyond the first cell": is_comment,
        "repeating the header": repeated & (header > 0),
        "below the table": _find_footer(cells, empty),
        "of totals": _find_totals(cells, first, ~lone),
    }
    is_removed = empty & (not keeps_sparse)
    for reason, matching in reasons.items():
        rows, is_removed = matching & ~is_removed, matching | is_removed
        if rows.any():
            start = cells.rows[rows.argmax()]
            notes.append(
                f"Left out {format_count(int(rows.sum()), 'row')} {reason}, from row {start}."
            )
    return replace(cells, notes=tuple(notes)).where(~is_removed)


def match_every_cell(cells: Cells, test: Callable[[int, Column], Bools]) -> Bools:
    """The rows in which each cell passes. Most rows fail at once, and are not looked at again."""
    alive = np.arange(len(cells.rows))
    for j, column in enumerate(cells.columns):
        if not len(alive):
            break
        alive = alive[test(j, column if len(alive) == len(column) else column.take(alive))]
    return np.isin(np.arange(len(cells.rows)), alive)


def is_blank(column: Column) -> Bools:
    return as_mask(column.is_null()) | _match_text(column, "")


def _match_text(column: Column, text: str) -> Bools:
    if not is_text(column):
        return np.zeros(len(column), bool)
    trimmed = pc.utf8_trim(column, " \t\xa0\ufeff\x1a").fill_null("")
    return as_mask(pc.equal(trimmed, text.strip()))


def _starts_with_hash(column: Column) -> Bools:
    if not is_text(column):
        return np.zeros(len(column), bool)
    return as_mask(pc.starts_with(column.fill_null(""), "#"))


def _find_footer(cells: Cells, empty: Bools) -> Bools:
    """A few closing lines after an empty row, which alone do not reach the last column."""
    named = [
        column for name, column in zip(cells.names, cells.columns, strict=True) if name.strip()
    ]
    short = is_blank(named[-1]) & ~empty if named else np.zeros_like(empty)
    start = int(short.argmax()) if short.any() else 0
    closing = start > 0 and empty[start - 1] and (short | empty)[start:].all() and short.sum() <= 5
    return short & closing


def _find_totals(cells: Cells, first: int, filled: Bools) -> Bools:
    """The last rows, if they start with words such as Mean that no other row has, or add up."""
    totals, column = np.zeros(len(filled), bool), cells.columns[first]
    rows, sure = np.flatnonzero(filled), False
    for i in rows[::-1][:10] if column.type == pa.string() else ():
        cell = column[int(i)].as_py() or ""
        word = re.sub(r" ?\(.*\)|[.:]", "", fold_case(cell)).replace("std ", "std")
        known = _TOTAL.fullmatch(word) or _STATISTIC.fullmatch(word)
        if not known or _match_text(column, cell).sum() > 1:
            break
        totals[i], sure = True, sure or bool(_TOTAL.fullmatch(word))
    totals &= sure
    if not sure and len(rows) > 5:
        sums = [_is_last_the_sum(c[: rows[-1] + 1]) for c in cells.columns[:_SUMMED_COLUMNS]]
        totals[rows[-1]] = sums.count(True) > sums.count(False)
    return totals


def _is_last_the_sum(column: Column) -> bool | None:
    """None where the column does not end in a number, or cannot show it."""
    for part in (column[-20:], column):  # A long column seldom has to be read in full.
        readings = (
            (parse_bare_numbers(part, mark) for mark in ".,") if is_text(part) else [as_numpy(part)]
        )
        values = next((reading for reading in readings if reading is not None), None)
        if values is None or not np.isfinite(values[-1]):
            return None
        last, rest = values[-1], values[:-1][np.isfinite(values[:-1])]
        if (rest < 0).any():
            return None
        if (rest >= last).any():
            return False
    return bool(np.count_nonzero(rest) > 2 and np.isclose(last, rest.sum(), rtol=1e-3))


def _is_data_row(row: Sequence[str]) -> bool:
    """Mostly numbers, and not in order as column numbers or wavelengths would be."""
    cells = [cell.strip().lower() for cell in row if cell.strip()]
    try:
        numbers = [float(cell.replace(",", ".")) for cell in cells if _NUMBER.fullmatch(cell)]
    except ValueError:
        return False
    steps = {np.sign(b - a) for a, b in pairwise(numbers)}
    return len(numbers) > len(cells) / 2 and steps not in ({1}, {-1})
