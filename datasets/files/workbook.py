"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook

from ..cleaning.cells import Cells, Column, fold_case
from ..dataset import DataError
from ..limits import check_bytes, check_size
from ..parameters import format_items, suggest_name
from .header import (
    HEAD_ROWS,
    find_header,
    find_single_header,
    has_name,
    keep_data_rows,
    read_header_names,
)


def read_workbook(
    content: bytes, target: str, header: int | None, sheet: Any, is_prediction_input: bool = False
) -> Cells:
    _check_extent(content)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    name = _find_sheet(book, target, sheet)
    merges = b"opendocument" not in content[:100]  # Calamine finds none in such files.
    page = book.get_sheet_by_name(name, load_merged_cells=merges)
    rows = page.to_python(skip_empty_area=False)
    if not rows:
        raise DataError(f"The sheet {name!r} is empty.")
    head = [list(map(_format_cell, row)) for row in rows[: HEAD_ROWS + (header or 0)]]
    if is_prediction_input and header is None:
        header = find_single_header(head, target)
    header = find_header(head, target, header)
    # A cell that is merged over several rows, such as a patient's label, holds for each of them.
    for (top, left), (bottom, right) in page.merged_cell_ranges if merges else ():
        if top >= header and left == right < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    columns = [_build_column([row[j] for row in rows[header:]]) for j in range(len(rows[0]))]
    notes = (f"Read the sheet {name!r}.",) if len(book.sheet_names) > 1 else ()
    numbers = np.arange(header + 1, len(rows) + 1)
    cells = Cells(read_header_names(head, header, len(columns)), columns, numbers, notes)
    return keep_data_rows(cells, head, header, keeps_sparse=is_prediction_input)


def _find_sheet(book: CalamineWorkbook, target: str, sheet: Any) -> str:
    names = book.sheet_names
    if sheet is not None:
        found = [name for name in names if fold_case(name) == fold_case(str(sheet))]
        if not found:
            raise DataError(f"There is no sheet {sheet!r}. {suggest_name(str(sheet), names)}")
        return found[0]
    if len(names) == 1:
        return names[0]
    heads = {
        n: book.get_sheet_by_name(n, load_merged_cells=False).to_python(nrows=HEAD_ROWS)
        for n in names
    }
    filled = [name for name in names if heads[name]] or names[:1]
    found = [
        n for n in filled if any(has_name(list(map(_format_cell, row)), target) for row in heads[n])
    ]
    if len(found or filled) > 1:
        raise DataError(
            f"The table with {target!r} could be on the sheets {format_items(found or filled)}. "
            "Choose one with dataset.sheet."
        )
    return (found or filled)[0]


def _build_column(values: list[Any]) -> Column:
    if all(type(value) in (float, int) or value == "" for value in values):
        return pa.array([None if value == "" else float(value) for value in values], pa.float64())
    return pa.array([_format_cell(value) or None for value in values], pa.string())


def _format_cell(value: Any) -> str:
    if isinstance(value, timedelta):
        return str(value / timedelta(days=1))
    if isinstance(value, float):
        # With a fourth decimal, 1.234 cannot pass for a thousand among text such as 2,5.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", str(value).removesuffix(".0"))
    return str(value)


def _check_extent(content: bytes) -> None:
    """Calamine makes room for every cell up to the farthest one, so see first where that is."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                extent = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            if extent:
                columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(extent[1])))
                check_size(int(extent[2]), columns)
