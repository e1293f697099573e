"""Each column becomes numbers or levels."""

import copy
from collections import defaultdict
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..dataset import DataError, Rows
from ..parameters import format_items
from ..reading_rules import ReadingRules
from . import date_patterns, dates, numbers
from .cells import Cells, Column, Floats, Options, as_numpy, is_text, normalise_text
from .invalid_values import InvalidValueError, InvalidValues, check_invalid_values
from .missing_codes import find_missing_codes, format_code

MISSING = frozenset(
    {"", "?", "\\N", "<NA>", "NA", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NAN", "NaT"}
    | {"NULL", "null", "#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
# Among numbers these are missing values. Among words they may be levels, such as a minus strand.
MAYBE_MISSING = frozenset(
    {"-", "--", "---", "\u2013", "\u2014", ".", "..", "none", "nil", "missing", "unknown"}
    | {"nd", "n.d.", "n/d", "n.a", "k.a.", "(blank)", "(null)", "not available"}
    | {token.casefold() for token in MISSING}
)
_NUMERIC_MISSING_TOKENS = pa.array(sorted(MAYBE_MISSING))


class Reader:
    """Reads the columns of one table, and gathers what it did for the notes.

    A `lenient` reader takes a column as nominal where another would ask for the file to be fixed.
    """

    def __init__(self, cells: Cells, options: Options, *, lenient: bool = False) -> None:
        self.options, self.lenient = options, lenient
        self.notes_by_text: defaultdict[str, list[str]] = defaultdict(list)
        self.date_columns: set[str] = set()
        """The columns read as calendar dates, which excludes durations and times of day."""
        self.target_name: str | None = None
        self.missing_codes: dict[str, list[float]] = {}
        """By column, the numbers that were read as missing values."""
        self.day_first: dict[str, bool] = {}
        """For each column of text dates that depends on it, whether the day comes first."""
        given = {"point": ".", "comma": ",", None: None}[options.decimal]
        self._shown = given or numbers.infer_decimal_mark(cells.columns)
        self._decimal = self._shown or cells.decimal
        self._own = own = options.missing_tokens
        self._missing_tokens = pa.array(sorted(MISSING.union(own)))
        # The user's tokens also stand for values, however a column writes or stores those.
        pointed = [text.replace(",", ".") for text in own] if self._decimal == "," else own
        self._sentinels = [x for x in map(_as_number, pointed) if not np.isnan(x)]
        self._sentinel_days = list(map(dates.parse_iso_day, own))

    def export_rules(self) -> ReadingRules:
        """Return what this reader inferred, for reading further rows of the table."""
        return ReadingRules(
            tuple(self._own),
            {".": "point", ",": "comma", None: None}[self._decimal],
            self.missing_codes,
            self.day_first,
            frozenset(self.date_columns),
        )

    def copy_silently(self) -> Self:
        """A lenient reader whose remarks are discarded."""
        silent = copy.copy(self)
        silent.lenient, silent.notes_by_text = True, defaultdict(list)
        return silent

    def read(self, name: str, column: Column, rows: Rows) -> Floats | pd.Categorical:
        pattern, column = date_patterns.get_pattern(column), _get_storage(column)
        kind, values = column.type, None
        if pattern is not None:
            values = self._from_pattern(name, column, pattern, rows)
        elif is_text(column):
            values = self._from_text(name, column, rows)
        elif pa.types.is_duration(kind):
            values = self._clean_numbers(
                name, self._clean_dates(name, dates.convert_to_days(column)), rows
            )
        elif pa.types.is_temporal(kind):
            values = self._clean_dates(name, dates.convert_to_days(column))
            if not pa.types.is_time(kind):
                self.date_columns.add(name)
        elif pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
            floats = column if pa.types.is_floating(kind) else column.cast("double", safe=False)
            values = self._clean_numbers(name, as_numpy(floats), rows)
        return self.read_levels(name, column) if values is None else values

    def read_levels(self, name: str, column: Column) -> pd.Categorical:
        """Text levels are trimmed, and missing-value tokens removed. Declared levels stay."""
        column = _get_storage(column)
        declared = pa.types.is_dictionary(column.type)
        codes, distinct = _encode_column(column)
        written = [format_label(value) for value in distinct.to_pylist()]
        texts = written if declared else list(map(normalise_text, written))
        # The label of -99.9 in 32 bits has digits that the user's token lacks.
        exact = as_numpy(distinct).dtype if pa.types.is_floating(distinct.type) else np.float64
        sentinels = np.array(self._sentinels, exact).tolist()
        missing_values = {
            text
            for text in texts
            if text in self._own
            or (sentinels and _as_number(text) in sentinels)
            or (not declared and text in MISSING)
        }
        self._add_missing_note(name, sorted(missing_values - {""}))
        present = [text for text in texts if text not in missing_values]
        if len(set(present)) < len(present):
            self.notes_by_text["Merged levels that differ only in spaces or encoding"].append(name)
        doubtful = sorted({text for text in present if text.casefold() in MAYBE_MISSING})
        if doubtful and not declared:
            note = f"Kept {format_items(doubtful)} as a level (dataset.missing makes it missing)"
            self.notes_by_text[note].append(name)
        return build_categorical(
            codes, [None if text in missing_values else text for text in texts]
        )

    def _add_missing_note(self, name: str, found_tokens: list[str]) -> None:
        if found_tokens:
            self.notes_by_text[f"Read {format_items(found_tokens)} as missing"].append(name)

    def _from_text(self, name: str, column: Column, rows: Rows) -> Floats | None:
        if (values := numbers.parse_bare_numbers(column, self._decimal)) is not None:
            return self._clean_numbers(name, values, rows)
        text = pc.utf8_trim_whitespace(column)
        missing_values = pc.or_(
            pc.is_in(text, self._missing_tokens),
            pc.is_in(pc.utf8_lower(text), _NUMERIC_MISSING_TOKENS),
        )
        found_tokens = sorted(set(text.filter(missing_values).unique().to_pylist()) - {""})
        text = pc.if_else(missing_values, pa.scalar(None, text.type), text)
        if text.null_count == len(text):
            return None
        values = numbers.parse_bare_numbers(text, self._decimal)
        if values is None:
            values = self._from_notation(name, text, rows)
        else:
            values = self._clean_numbers(name, values, rows)
        if values is not None:
            self._add_missing_note(name, found_tokens)
        return values

    def _from_pattern(self, name: str, text: Column, pattern: str, rows: Rows) -> Floats | None:
        codes, distinct = _encode_column(text)
        cells = [cell.strip() for cell in distinct.to_pylist()]
        days, has_year = date_patterns.parse_dates(cells, name, pattern)
        if not pattern and np.isnan(days).all() and any(map(dates.has_year, cells[:100])):
            # The header names no format, and the cells are in another than the default.
            return self._from_text(name, text, rows)
        tokens = {cell for cell in cells if cell in self._own or cell.lower() in MAYBE_MISSING}
        is_token = np.array([cell in tokens for cell in cells], bool)
        invalid = np.flatnonzero(np.append(np.isnan(days) & ~is_token, False)[codes])
        invalid_cells = [cells[code] for code in codes[invalid]]
        if invalid_cells and not self.lenient:
            kind = f"dates in the format {pattern}" if pattern else "ISO 8601 dates"
            raise InvalidValueError(
                [InvalidValues(name, kind, int(rows[invalid[0]]), invalid_cells)], self._own
            )
        self._add_missing_note(name, sorted(tokens.union(invalid_cells) - {""}))
        if has_year:
            self.date_columns.add(name)
        return self._clean_dates(name, np.append(np.where(is_token, np.nan, days), np.nan)[codes])

    def _from_notation(self, name: str, text: Column, rows: Rows) -> Floats | None:
        codes, distinct = _encode_column(text)
        cells = distinct.to_pylist()
        try:
            forced = self.options.decimal is not None
            # Points are taken for decimal marks on trust, but commas never for thousands.
            decimal = self._shown if any("," in cell for cell in cells) else self._decimal
            values = stamps = numbers.parse_numbers(cells, name, decimal, forced=forced)
            if np.isnan(values).mean() > 0.5:
                stamps = dates.parse_dates(cells, name, self.options.day_first)
            dated = np.isnan(stamps).sum() < np.isnan(values).sum()
            values = stamps if dated else values
            if np.isnan(values).all():
                return None
            if np.isnan(values).any():
                kind = "dates" if dated else "numbers"
                check_invalid_values(name, kind, cells, values, codes, rows, self._own)
                if np.isin(codes[codes >= 0], np.flatnonzero(~np.isnan(values))).mean() > 0.5:
                    words = format_items(distinct.filter(np.isnan(values)).to_pylist())
                    self.notes_by_text[f"Nominal, since {kind} are mixed with {words}"].append(name)
                return None
        except DataError:
            if self.lenient:
                return None
            raise
        if dated and dates.has_year(cells[0]):
            self.date_columns.add(name)
            if (day_first := dates.find_day_order(cells, values)) is not None:
                self.day_first[name] = day_first
        values = np.append(values, np.nan)[codes]
        return self._clean_dates(name, values) if dated else self._clean_numbers(name, values, rows)

    def _clean_dates(self, name: str, days: Floats) -> Floats:
        self.notes_by_text["Dates, counted in days"].append(name)
        pairs = zip(self._own, self._sentinel_days, strict=True)
        self._add_missing_note(name, [text for text, day in pairs if day in days])
        return np.where(np.isin(days, self._sentinel_days), np.nan, days)

    def _clean_numbers(self, name: str, values: Floats, rows: Rows) -> Floats:
        # Compared in the column's own precision, since -99.9 is another number in 32 bits.
        if (
            self._sentinels
            and (missing_values := np.isin(values, np.array(self._sentinels, values.dtype))).any()
        ):
            self._add_missing_note(
                name, [str(x).removesuffix(".0") for x in np.unique(values[missing_values])]
            )
            values = np.where(missing_values, np.nan, values)
        values = values.astype(np.float64, copy=False)
        return self._replace_codes(name, self._replace_infinity(name, values, rows))

    def _replace_codes(self, name: str, values: Floats) -> Floats:
        codes = find_missing_codes(values, is_target=name == self.target_name)
        if not codes:
            return values
        listed = ", ".join(map(format_code, codes))
        if not self.options.infer_missing:
            self.notes_by_text[f"Kept {listed} as a number (dataset.infer_missing=false)"].append(
                name
            )
            return values
        self.missing_codes[name] = codes
        note = f"Read {listed} as missing, being far from all other values"
        self.notes_by_text[f"{note} (dataset.infer_missing=false keeps such numbers)"].append(name)
        return np.where(np.isin(values, codes), np.nan, values)

    def _replace_infinity(self, name: str, values: Floats, rows: Rows) -> Floats:
        infinite = np.isinf(values)
        if not infinite.any():
            return values
        if not self.lenient:
            raise DataError(
                f"Column {name!r} is infinite in row {rows[infinite.argmax()]}. "
                "Correct it, or declare such cells missing with dataset.missing=[inf,-inf]."
            )
        self.notes_by_text["Read infinity as missing"].append(name)
        return np.where(infinite, np.nan, values)


def build_categorical(codes: Rows, labels: list[str | None]) -> pd.Categorical:
    """Sorted levels. Equal labels become one level, and None or the code -1 missing."""
    merged, levels = pd.factorize(np.array([*labels, None], object), sort=True)
    return pd.Categorical.from_codes(merged[codes], pd.Index(levels, dtype=str))


def _as_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _get_storage(column: Column) -> Column:
    is_extension = isinstance(column.type, pa.BaseExtensionType)
    return column.cast(column.type.storage_type) if is_extension else column


def _encode_column(column: Column) -> tuple[Rows, Column]:
    """The values that occur, and each cell's index among them, with -1 if it is missing."""
    try:
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        distinct = column.unique().drop_null()
        return as_numpy(pc.index_in(column, distinct).fill_null(-1)), distinct
    except pa.ArrowNotImplementedError:  # Intervals, lists and the like.
        cells = [None if cell is None else str(cell) for cell in column.to_pylist()]
        return _encode_column(pa.array(cells, pa.string()))


def format_label(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
