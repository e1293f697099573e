"""A user's own file as a source."""

import lzma
import os
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from python_calamine import CalamineError

from ..cleaning.cells import Cells, Options
from ..cleaning.holdout import append_test_rows
from ..cleaning.table import clean_table
from ..dataset import DataError, Dataset
from ..limits import check_size
from ..parameters import check_integer, suggest_name
from .arff import is_arff, read_arff
from .content import get_stem, open_bytes, read_bytes, read_text
from .delimited import read_delimited
from .workbook import read_workbook

_DAMAGE = (
    CalamineError,
    EOFError,
    OSError,
    UnicodeError,
    lzma.LZMAError,
    pa.ArrowException,
    zipfile.BadZipFile,
    zlib.error,
)


def from_file(
    path: str | os.PathLike[str],
    target: Any,
    *,
    groups: Any = None,
    test_path: str | os.PathLike[str] | None = None,
    header: int | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    sheet: Any = None,
    **options: Any,
) -> Dataset:
    """Load a CSV, TSV, Excel, Parquet or ARFF file, and infer its split.

    Parameters
    ----------
    path : str or path-like
        The file, which may be compressed.
    target : str
        The column to predict.
    groups : str or False, optional
        The column whose rows stay on one side of every split. By default it is inferred.
    test_path : str or path-like, optional
        A file with the same columns, which is the only test set.
    header : int, optional
        The header's row number, or 0 for none.
    delimiter : str, optional
        One of comma, semicolon, tab, pipe and space.
    encoding : str, optional
        Needed unless the text is Unicode or Windows-1252.
    sheet : str or int, optional
        The sheet of a workbook. By default, the one that has the target.
    **options : dict
        The other `dataset.*` overrides, such as `split`, `time`, `cohort`, `covariates`,
        `drop`, `keep`, `nominal`, `missing` and `task`.

    Returns
    -------
    Dataset
        The table, with its target and its split.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from fsbench.datasets import from_file
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "trial.csv")
    ...     _ = path.write_text("dose;outcome\\n1,5;no\\n2,5;yes\\n0,5;no\\n3,5;yes\\n")
    ...     from_file(path, "outcome").frame.dose.tolist()
    [1.5, 2.5, 0.5, 3.5]
    """
    file, settings = Path(str(path)).expanduser(), Options(**options)
    formats = header, delimiter, encoding, sheet
    cells = read_cells(path, str(target), *formats)
    test = (
        None if test_path is None else read_cells(test_path, str(target), *formats, key="test_path")
    )
    try:
        if test is not None:
            cells = append_test_rows(cells, test, settings.drop)
        dataset, _ = clean_table(get_stem(file), cells, target, groups, settings)
    except DataError as error:
        raise DataError(f"{file.name}: {error}") from None
    del cells, test
    pa.default_memory_pool().release_unused()
    return replace(dataset, source="file", id=str(file.resolve()))


def read_cells(
    path: str | os.PathLike[str],
    target: str,
    header: int | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    sheet: Any = None,
    *,
    key: str = "path",
    is_prediction_input: bool = False,
) -> Cells:
    """The untyped table in the file that `dataset.<key>` names.

    With `is_prediction_input`, the table may have the single column `target`, and it keeps its
    rows of missing values, so that the predictions stay aligned with the file.
    """
    file = Path(str(path)).expanduser()
    if not file.is_file():
        siblings = [item.name for item in file.parent.glob("*") if item.is_file()]
        hint = suggest_name(file.name, siblings) if siblings and not file.exists() else ""
        raise DataError(f"dataset.{key}: there is no file {str(file)!r}. {hint}".strip())
    header = None if header is None else check_integer("header", header)
    try:
        return _read_file(file, target, header, delimiter, encoding, sheet, is_prediction_input)
    except DataError as error:
        raise DataError(f"{file.name}: {error}") from None


def _read_file(
    path: Path,
    target: str,
    header: int | None,
    delimiter: str | None,
    encoding: str | None,
    sheet: Any,
    is_prediction_input: bool,
) -> Cells:
    """The first bytes tell the format, since an export named .xls is often plain text."""
    try:
        with open_bytes(path) as stream:
            magic = stream.read(4)
        if not magic:
            raise DataError("The file is empty.")
        if magic == b"PAR1":
            return _read_parquet(path)
        if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            content = read_bytes(path, text=False)
            return read_workbook(content, target, header, sheet, is_prediction_input)
        text, used = read_text(path, encoding)
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise DataError(
                f"Line {line} has a NUL byte, so the file is damaged, or is not CSV, TSV, Excel, "
                "Parquet or ARFF. If it is in an encoding such as utf_16_le, set dataset.encoding."
            )
        cells = (
            read_arff(text)
            if is_arff(text)
            else read_delimited(text, target, header, delimiter, is_prediction_input)
        )
    except _DAMAGE as error:
        raise DataError(f"The file cannot be read, and may be damaged: {error}") from None
    if encoding is None and not used.startswith(("utf", "ascii")):
        note = f"Read the text as {used} (dataset.encoding changes that)."
        return replace(cells, notes=(note, *cells.notes))
    return cells


def read_typed(path: Path) -> Cells:
    """Only Parquet or ARFF, so that a server's error page cannot pass for a table."""
    with open_bytes(path) as stream:
        is_parquet = stream.read(4) == b"PAR1"
    return _read_parquet(path) if is_parquet else read_arff(read_text(path, None)[0])


def _read_parquet(path: Path) -> Cells:
    with path.open("rb") as stream:
        packed = stream.read(4) != b"PAR1"
    source = pa.BufferReader(read_bytes(path, text=False)) if packed else path
    with parquet.ParquetFile(source, thrift_string_size_limit=2**31 - 1) as file:
        check_size(file.metadata.num_rows, file.metadata.num_columns - 1)
        table = file.read()
    # Parquet keeps categories of numbers only as a remark by pandas.
    described = (table.schema.pandas_metadata or {}).get("columns", [])
    declared = {item["field_name"] for item in described if item["pandas_type"] == "categorical"}
    columns = [
        column.dictionary_encode() if name in declared else column
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    return Cells(table.column_names, columns, np.arange(1, len(table) + 1))
