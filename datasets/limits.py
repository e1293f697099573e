"""The largest table that fsbench loads. Sources check these before they allocate."""

from .dataset import DataError

MAX_ROWS = 10_000_000
MAX_COLUMNS = 1_000_000
MAX_CELLS = 500_000_000
MAX_LEVELS = 100_000
MAX_BYTES = 8 * 10**9
MAX_LINE_BYTES = 64 * 10**6


def check_size(rows: int, columns: int) -> None:
    """Refuse a table that is known to be at least this large."""
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise DataError(
                f"The table has at least {count:,} {unit}, and the limit is {limit:,}. "
                "Use a sample of its rows or columns."
            )


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(
            f"The data takes more than {MAX_BYTES // 10**9} GB uncompressed, which is the limit. "
            "Use a sample of its rows or columns."
        )
