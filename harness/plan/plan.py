"""From a command's overrides to everything that it will compute."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..reproduction import format_run_code, format_run_command
from ..store_location import Location
from .cells import Cell, MessageCallback, plan_cells
from .data import load_all, load_given
from .repository import ConfigRepository
from .settings import Settings
from .sweep import expand_sweep

_FRAME = {
    "_target_": "fsbench.datasets.from_frame",
    "target": "???",
    "name": "frame",
    "task": "auto",
    "split": "auto",
    "infer_missing": True,
}
_FRAME_OPTIONS = dict.fromkeys(
    ("groups", "drop", "keep", "nominal", "missing", "decimal", "day_first", "ignore_case")
) | dict.fromkeys(("time", "cohort", "test_cohort", "test_path", "covariates", "positive"))


@dataclass(frozen=True)
class Plan:
    settings: Settings
    """At the first point of the sweep. What cannot be swept is the same at all."""
    cells: list[Cell]
    command: str
    """What reproduces the study, less any credentials."""

    @property
    def location(self) -> Location:
        return Location(resolve_output_directory(self.settings), self.settings.tracking_uri)

    @property
    def cache(self) -> Path:
        return resolve_output_directory(self.settings) / "cache"

    @property
    def report_directory(self) -> Path:
        return resolve_output_directory(self.settings) / self.settings.study


def resolve_output_directory(settings: Settings) -> Path:
    return Path(settings.output).expanduser().resolve()


def plan_study(
    overrides: Sequence[str],
    config_dir: str | Path | None = None,
    data: Any = None,
    on_message: MessageCallback = lambda text: None,
    default_method: str | None = None,
) -> Plan:
    """`data` is a DataFrame, a Dataset or a list of Datasets, in place of the dataset group."""
    if isinstance(overrides, str):
        overrides = shlex.split(overrides)
    described = _FRAME | _FRAME_OPTIONS if hasattr(data, "columns") else {"_target_": "given"}
    points = expand_sweep(
        ConfigRepository(config_dir), overrides, None if data is None else described, default_method
    )
    settings = points[0].settings
    if timestamp := points[0].timestamp:
        overrides = [*overrides, f"now={timestamp}"]
        on_message(f"To repeat or resume with the same ${{now:...}}, add {overrides[-1]}")
    output = resolve_output_directory(settings)
    if file := next((part for part in (output, *output.parents) if part.is_file()), None):
        raise UsageError(f"output={settings.output} cannot be a directory, since {file} is a file.")
    snapshots = output / "cache" / "data"
    load = load_all if data is None else partial(load_given, data)
    cells = plan_cells(points, load, snapshots, on_message)
    # These are copies of the user's data, and the default output is often inside a repository.
    (snapshots / ".gitignore").write_text("*\n")
    if data is None:
        command = format_run_command(overrides, config_dir)
    else:
        variable = "frame" if hasattr(data, "columns") else "data"
        command = format_run_code(overrides, config_dir, variable)
    return Plan(settings, cells, command)
