"""A second file as the only test set."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..dataset import DataError
from ..parameters import as_list, format_items
from .cells import Cells, Column, fold_case, make_names_distinct


def append_test_rows(train: Cells, test: Cells, dropped: Any) -> Cells:
    """Match columns by name, so that both files are typed and encoded as one table."""
    names, test_names = (make_names_distinct(list(map(fold_case, c.names))) for c in (train, test))
    test_columns = dict(zip(test_names, test.columns, strict=True))
    optional = {"", *(fold_case(str(name)) for name in as_list(dropped))}
    pairs = zip(train.names, names, strict=True)
    if absent := [shown for shown, name in pairs if name not in optional | test_columns.keys()]:
        raise DataError(
            f"dataset.test_path lacks the columns {format_items(absent)}. Add them to "
            "that file, or leave them out of both with dataset.drop."
        )
    columns = [
        _join_columns(column, test_columns.get(name, pa.nulls(len(test.rows), column.type)))
        for name, column in zip(names, train.columns, strict=True)
    ]
    notes = [f"In the test file: {note}" for note in test.notes]
    if extra := [name for name in test_names if name and name not in set(names)]:
        notes.append(f"Left out, since only the test file has it: {format_items(extra)}.")
    is_test = np.repeat([False, True], [len(train.rows), len(test.rows)])
    rows = np.concatenate([train.rows, test.rows])
    return replace(train, columns=columns, rows=rows, notes=(*train.notes, *notes), is_test=is_test)


def _join_columns(first: Column, second: Column) -> Column:
    is_declared = pa.types.is_dictionary(first.type)
    if is_declared or first.type != second.type:
        first, second = (column.cast(pa.large_string()) for column in (first, second))
    chunks = [chunk for part in (first, second) for chunk in getattr(part, "chunks", [part])]
    joined = pa.concat_arrays(chunks)
    return joined.dictionary_encode() if is_declared else joined
