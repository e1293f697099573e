"""Report non-numeric values in numeric and date columns as one `InvalidValueError`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..dataset import DataError, Rows
from ..parameters import format_count, format_items, format_list_override
from .cells import Floats

_MOST_VALUES, _LONGEST_VALUE = 12, 60
_MAX_CODES = 30


@dataclass(frozen=True)
class InvalidValues:
    column: str
    kind: str
    """What the other cells are: numbers or dates."""
    row: int
    """Of the first of `cells`."""
    cells: list[str]


class InvalidValueError(DataError):
    """`missing` holds the missing-value tokens that the user has named already."""

    def __init__(self, invalid_columns: Sequence[InvalidValues], missing: Sequence[str]) -> None:
        super().__init__(invalid_columns, missing)
        self.invalid_columns, self.missing = invalid_columns, missing

    def __str__(self) -> str:
        first, *others = self.invalid_columns
        values = list(
            dict.fromkeys(
                cell for invalid_column in self.invalid_columns for cell in invalid_column.cells
            )
        )
        more = (
            f" ({format_count(len(first.cells) - 1, 'more row')} like it)"
            if first.cells[1:]
            else ""
        )
        text = (
            f"Column {first.column!r} holds {first.kind}, but row {first.row} has "
            f"{format_items(first.cells[:1])}{more}."
        )
        if others:
            text += f" Such cells are also in {format_items([other.column for other in others])}."
        missing_values = f"dataset.missing (they hold {format_items(values)})"
        if len(values) <= _MOST_VALUES and max(map(len, values)) <= _LONGEST_VALUE:
            missing_values = format_list_override("missing", [*self.missing, *values])
        text += (
            f" Correct the cells, declare them missing with {missing_values}, or read a "
            "column as levels with "
            f"{format_list_override('nominal', [first.column])}."
        )
        if bounds := [value for value in values if value.startswith(tuple("<>≤≥"))]:
            text += (
                f" If missing, {format_items(bounds[:1])} would count as a typical value and not "
                "an extreme one, so a number in its place is better."
            )
        return text


def check_invalid_values(
    name: str,
    kind: str,
    cells: list[str],
    values: Floats,
    codes: Rows,
    rows: Rows,
    missing: list[str],
) -> None:
    """Raise if the cells without a value look like typing errors, and not like codes or words.

    `cells` are the column's distinct texts, and `codes` each row's place among them.
    """
    counts = np.bincount(codes[codes >= 0], minlength=len(cells))
    good, bad = ~np.isnan(values), np.isnan(values)
    fraction = counts[good].sum() / counts.sum()
    few = good.sum() <= _MAX_CODES and kind == "numbers" and (values[good] % 1 == 0).all()
    if few:  # As in 0, 1, 2, 3+ or the chromosomes 1 to 22, X and Y, where the words repeat.
        invalid_columns = fraction >= 0.8 and bad.sum() <= 2 and counts[bad].max() == 1
    else:
        invalid_columns = fraction >= 0.8 or good.sum() >= 3 * bad.sum()
    if invalid_columns:
        at = np.flatnonzero(np.append(bad, False)[codes])
        raise InvalidValueError(
            [InvalidValues(name, kind, int(rows[at[0]]), [cells[i] for i in codes[at]])], missing
        )
