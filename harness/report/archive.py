"""Keep a copy of a report whose results the next one would not show."""

import csv
import io
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count
from pathlib import Path

from ..store_location import ARCHIVE_DIRECTORY

_COMPARED_COLUMNS = ("dataset", "method", "status", "score", "subset_size", "stability")


@dataclass(frozen=True)
class ArchivedReport:
    directory: Path
    has_other_cells: bool
    """Whether it has a method on a dataset that the new report lacks, or only other values."""


def archive_report(directory: Path, files: Iterable[Path], cells_csv: str) -> ArchivedReport | None:
    """Copy the `files` of the report in `directory`, unless `cells_csv` has all its results."""
    stored = directory / "cells.csv"
    if not stored.is_file():
        return None
    earlier, current = _parse_rows(stored.read_text("utf-8", "replace")), _parse_rows(cells_csv)
    if earlier <= current:
        return None
    timestamp = f"{datetime.fromtimestamp(stored.stat().st_mtime):%Y-%m-%d_%H-%M-%S}"
    names = chain([timestamp], (f"{timestamp}_{number}" for number in count(2)))
    candidates = (directory / ARCHIVE_DIRECTORY / name for name in names)
    target = next(candidate for candidate in candidates if not candidate.exists())
    for file in filter(Path.is_file, files):
        copy = target / file.relative_to(directory)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, copy)
    return ArchivedReport(target, not {r[:2] for r in earlier} <= {r[:2] for r in current})


def _parse_rows(text: str) -> set[tuple[str | None, ...]]:
    rows = csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline=None))
    try:
        return {tuple(map(row.get, _COMPARED_COLUMNS)) for row in rows}
    except csv.Error:
        return {(text,)}
