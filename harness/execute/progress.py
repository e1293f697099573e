"""The progress bar of a run, with the estimated remaining time."""

import math
import time
from typing import Self

from rich import progress
from rich.console import Console

from ..results import CellResult, DatasetInfo

_LOG_EVERY_S = 30


class Progress:
    """A progress bar in a terminal; otherwise a line every `_LOG_EVERY_S` seconds."""

    def __init__(self, console: Console, cells: list[DatasetInfo]) -> None:
        self._console, self._count, self._done = console, len(cells), 0
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left"),
            console=console,
            transient=True,
            refresh_per_second=2,
            speed_estimate_period=math.inf,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("Starting", total=sum(map(_estimate_cost, cells)))
        self._reported_activities: set[str] = {""}
        self._logged = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def show(self, result: CellResult | None, activity: str) -> None:
        if activity not in self._reported_activities:
            self._reported_activities.add(activity)
            self._console.print(f"{activity}.")
        if result is None:
            return
        self._done += 1
        state = f"{self._done:,} of {self._count:,} cells"
        self._bar.update(self._task, advance=_estimate_cost(result.dataset), description=state)
        if not self._console.is_terminal and time.monotonic() - self._logged > _LOG_EVERY_S:
            self._logged = time.monotonic()
            left = self._bar.tasks[0].time_remaining
            self._console.print(state + (f", about {left:,.0f} s left" if left else ""))


def _estimate_cost(dataset: DatasetInfo) -> float:
    """Return the approximate relative cost of a cell, for the remaining-time estimate."""
    return 5000 + dataset.n_rows * math.sqrt(dataset.n_features * max(dataset.n_classes, 2))
