"""Rows to predict, read by the rules of the training table and not by their own statistics."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..dataset import DataError
from ..parameters import format_count, format_items
from ..schema import TableSchema
from .cells import (
    Cells,
    Column,
    Floats,
    Options,
    fold_case,
    is_text,
    make_names_distinct,
    normalise_text,
)
from .labels import normalise_label
from .types import MAYBE_MISSING, Reader

_DAYS_PER_CENTURY = 36_525


class _SchemaReader(Reader):
    """A few rows cannot show which numbers are missing-value codes."""

    def __init__(self, cells: Cells, options: Options, schema: TableSchema) -> None:
        super().__init__(cells, options)
        self.missing_codes = schema.rules.missing_codes

    def _replace_codes(self, name: str, values: Floats) -> Floats:
        codes = np.array(self.missing_codes.get(name, []))
        # A code such as -99.9 may have been stored in 32 bits on either side.
        is_code = np.isclose(values[:, None], codes, rtol=1e-7, atol=0).any(axis=1)
        return np.where(is_code, np.nan, values)


def encode_new_rows(
    cells: Cells,
    names: Sequence[str],
    schema: TableSchema,
    date_centres: dict[str, float],
    options: Options,
) -> tuple[Floats, list[str]]:
    """Return the (rows, `names`) matrix of numbers and level codes, and notes on unknown levels."""
    rules, notes = schema.rules, []
    options = replace(options, missing=[*rules.missing_tokens, *options.missing_tokens])
    columns = _find_columns(cells, names)
    cells = replace(cells, names=names, columns=columns)
    reader, matrix = _SchemaReader(cells, options, schema), np.empty((len(names), len(cells.rows)))
    for index, (name, column) in enumerate(zip(names, columns, strict=True)):
        if name in schema.levels:
            matrix[index], unknown = _encode_levels(reader, name, column, schema.levels[name])
            if unknown:
                notes.append(
                    f"Column {name!r}: {format_count(unknown.total(), 'row')} with levels that "
                    f"the training rows lack count as missing ({format_items(list(unknown))})."
                )
            continue
        matrix[index] = _read_numbers(reader, cells, name, column, schema)
        if name in date_centres and _has_two_digit_years(column):
            centuries = np.round((date_centres[name] - matrix[index]) / _DAYS_PER_CENTURY)
            matrix[index] += centuries * _DAYS_PER_CENTURY
    return matrix.T, notes


def _find_columns(cells: Cells, names: Sequence[str]) -> list[Column]:
    """Match by name. Letter case counts only where it has to."""
    written = [normalise_text(name) or f"column {j + 1}" for j, name in enumerate(cells.names)]
    own_names = make_names_distinct(written)
    indices = [_match_label(name, own_names, (normalise_text, fold_case)) for name in names]
    if absent := [name for name, index in zip(names, indices, strict=True) if index < 0]:
        raise DataError(
            f"The model needs columns that the data lacks: {', '.join(map(repr, absent))}."
        )
    return [cells.columns[index] for index in indices]


def _match_label(label: str, known: Sequence[str], keys: Sequence[Callable[[str], Any]]) -> int:
    """The index of the only one of `known` that equals `label` under the first key that has one."""
    for key in keys:
        expected = key(label)
        if len(matches := [j for j, other in enumerate(known) if key(other) == expected]) == 1:
            return matches[0]
    return -1


def _encode_levels(
    reader: Reader, name: str, column: Column, levels: Sequence[str]
) -> tuple[Floats, Counter[str]]:
    values, exact = reader.read_levels(name, column), {text: j for j, text in enumerate(levels)}
    keys = normalise_label, lambda text: pd.to_numeric(text.replace(",", "."), errors="coerce")
    found = [
        exact[text] if text in exact else _match_label(text, levels, keys)
        for text in values.categories
    ]
    codes = np.array([*found, -1])[values.codes]
    unknown = Counter(values[(codes < 0) & (values.codes >= 0)])
    return np.where(codes < 0, np.nan, codes), unknown


def _read_numbers(
    reader: Reader, cells: Cells, name: str, column: Column, schema: TableSchema
) -> Floats:
    try:
        values = reader.read(name, column, cells.rows)
    except DataError:
        # The rows may not show their notation. Then they have that of the training table.
        options, rules = reader.options, schema.rules
        day_first = rules.day_first.get(name) if options.day_first is None else options.day_first
        options = replace(options, decimal=options.decimal or rules.decimal, day_first=day_first)
        reader = _SchemaReader(cells, options, schema)
        values = reader.read(name, column, cells.rows)
    if isinstance(values, pd.Categorical):
        return _read_categorical_numbers(reader, name, values, cells)
    if (name in schema.rules.date_columns) != (name in reader.date_columns):
        kind = "dates" if name in schema.rules.date_columns else "numbers"
        if not np.isnan(values).all():
            raise DataError(f"Column {name!r} must hold {kind}, as it did in training.")
    return values


def _read_categorical_numbers(
    reader: Reader, name: str, values: pd.Categorical, cells: Cells
) -> Floats:
    """A numeric column that arrived as booleans, as categories, or without any value."""
    texts = pd.Series(values.categories.str.casefold()).replace({"false": "0", "true": "1"})
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(np.float64)
    is_invalid = np.append(~np.isfinite(numbers) & ~texts.isin(MAYBE_MISSING), False)[values.codes]
    if is_invalid.any():
        raise DataError(
            f"Column {name!r} held numbers or dates in training, but has "
            f"{values[is_invalid.argmax()]!r} in row {cells.rows[is_invalid.argmax()]}."
        )
    return reader._replace_codes(name, np.append(numbers, np.nan)[values.codes])


def _has_two_digit_years(column: Column) -> bool:
    return is_text(column) and not any(re.search(r"\d{4}", t or "") for t in column.to_pylist())
