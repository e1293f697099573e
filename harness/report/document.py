"""The format-independent model of a report table, and its footnote marks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ..measure.pivot import BASELINES

PARTIAL = "†"
OTHER_MACHINES = "*"
REFERENCE = "ref."
FULL_DETAIL = 8
"""All but the columns that only the HTML report has."""
HTML_DETAIL = FULL_DETAIL + 1


@dataclass(frozen=True)
class Column:
    key: str
    header: str
    formatter: Callable[[float], str] | None = None
    """Formats a number. None for a text column."""
    detail: int = 0
    """If the width is limited, columns with a higher value are dropped first."""
    interval: bool = False
    """Whether to add the frame's `<key>_low` and `<key>_high`."""
    half_width: bool = False
    """Whether to add the distance to `<key>_high`, the bound of a symmetric interval, after ±."""


@dataclass(frozen=True)
class Entry:
    text: str
    value: float | None = None
    """What to sort by, if not the text."""
    bold: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[Column, ...]
    rows: tuple[dict[str, Entry], ...]

    def limit_detail(self, detail: int) -> "Table":
        return replace(self, columns=tuple(c for c in self.columns if c.detail <= detail))

    def insert_column(self, column: Column, entries: Iterable[Entry], *, after: str) -> "Table":
        """Return the table with `column` after the key `after`, or last if there is none."""
        keys = [c.key for c in self.columns]
        index = keys.index(after) + 1 if after in keys else len(keys)
        rows = (row | {column.key: entry} for row, entry in zip(self.rows, entries, strict=True))
        columns = (*self.columns[:index], column, *self.columns[index:])
        return replace(self, columns=columns, rows=tuple(rows))

    @staticmethod
    def get_row_role(row: dict[str, Entry]) -> str:
        """`best` or `baseline` for a row that should stand out."""
        if "verdict" in row and row["verdict"].text in ("best", REFERENCE):
            return "best"
        return "baseline" if "method" in row and row["method"].text in BASELINES else ""
