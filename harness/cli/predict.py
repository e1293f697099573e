"""fsbench predict"""

import sys
from argparse import Namespace
from typing import Any

from ...datasets.cleaning.cells import Options
from ...datasets.files.source import read_cells
from ..errors import make_unknown_name_error, wrap_usage_errors
from ..plan.overrides import parse_overrides
from ..plan.repository import ConfigRepository
from ..report.text import to_csv
from ..track.model_files import load_model
from .common import make_stderr_console

_FORMAT_KEYS = ("header", "delimiter", "encoding", "sheet")
_NOTATION_KEYS = ("decimal", "day_first", "missing")


def main(options: Namespace) -> int:
    given = _parse_file_options(options.overrides)
    pipeline, console = load_model(options.model.expanduser()).pipeline, make_stderr_console()
    # A reader finds the header row and the sheet by the name of one column.
    known_column = next(iter(pipeline.columns), pipeline.schema.target)
    formats = [given.pop(key, None) for key in _FORMAT_KEYS]
    with wrap_usage_errors("predict"):
        cells = read_cells(options.file, known_column, *formats, is_prediction_input=True)
        table, notes = pipeline.predict_cells(cells, Options(**given))
    for note in (*cells.notes, *notes):
        console.print(note)
    sys.stdout.write(to_csv(table))
    return 0


def _parse_file_options(overrides: list[str]) -> dict[str, Any]:
    known = [f"dataset.{key}" for key in (*_FORMAT_KEYS, *_NOTATION_KEYS)]
    axes = parse_overrides(overrides, ConfigRepository().loader)
    for key in axes.keys() - set(known):
        raise make_unknown_name_error("override of predict", key, known)
    return {
        key.removeprefix("dataset."): axis.values[0] if len(axis.values) == 1 else axis.values
        for key, axis in axes.items()
    }
