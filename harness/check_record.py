"""What a regression check stores, and the changes that a sequence of checks shows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

Direction = Literal["", "worse", "better"]


@dataclass(frozen=True)
class Measurement:
    """One metric of one cell, beside its baseline."""

    value: float | None
    """None if the cell failed or the metric became undefined."""
    baseline: float
    low: float
    high: float
    """The bounds of the tolerance band; infinite if the metric is ignored."""
    direction: Direction
    """Empty if the value lies within the band."""
    is_significant: bool
    """Whether the check reported a change in this cell, or in the method's mean over datasets."""


@dataclass(frozen=True)
class CheckedCell:
    method: str
    dataset: str
    metric_name: str
    """The metric of `score`."""
    status: str
    conditions: str
    """A hash of the data and the protocol."""
    measurements: dict[str, Measurement]
    variant: int = 1
    """Numbers the `conditions` under which the study's checks have run this method and dataset."""

    @property
    def variant_suffix(self) -> str:
        return f" - protocol {self.variant}" if self.variant > 1 else ""

    @property
    def label(self) -> str:
        return f"{self.method} on {self.dataset}{self.variant_suffix}"


@dataclass(frozen=True)
class CheckRecord:
    passed: bool
    commit: str
    is_dirty: bool
    cells: tuple[CheckedCell, ...]
    number: int = 0
    """Counts the study's checks from 1."""

    @property
    def short_commit(self) -> str:
        return format_commit(self.commit, self.is_dirty)


@dataclass(frozen=True)
class Shift:
    """Consecutive checks in which one metric of one cell lies on one side of its tolerance band."""

    cell: CheckedCell
    metric: str
    direction: Direction
    first: CheckRecord
    is_ongoing: bool
    """Whether it includes the cell's latest check."""

    def describe(self) -> str:
        preposition = "since" if self.is_ongoing else "for a time from"
        check = self.first
        return f"{self.direction} {preposition} {check.short_commit} (check {check.number})"


def format_commit(commit: str, is_dirty: bool) -> str:
    return (commit[:7] or "none") + "+" * is_dirty


def number_check(check: CheckRecord, earlier: Sequence[CheckRecord]) -> CheckRecord:
    """Return `check` with the `number` and the cells' `variant` that follow from `earlier`."""
    variants: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for cell in (cell for record in earlier for cell in record.cells):
        variants[cell.method, cell.dataset][cell.conditions] = cell.variant
    cells = []
    for cell in check.cells:
        known = variants[cell.method, cell.dataset]
        variant = known.get(cell.conditions, max(known.values(), default=0) + 1)
        cells.append(replace(cell, variant=variant))
    number = max((record.number for record in earlier), default=0) + 1
    return replace(check, cells=tuple(cells), number=number)


def find_shifts(checks: Sequence[CheckRecord]) -> list[Shift]:
    """Return the shifts that some check found significant, oldest first within each series.

    A shift begins where the value leaves the band, which may precede the first failed check.
    """
    series = defaultdict(list)
    for check in checks:
        for cell in check.cells:
            for metric, measurement in cell.measurements.items():
                series[cell.label, metric].append((check, cell, measurement))
    shifts = []
    for (_, metric), points in series.items():
        for direction, group in groupby(points, key=lambda point: point[2].direction):
            streak = list(group)
            if direction and any(measurement.is_significant for *_, measurement in streak):
                check, cell, _ = streak[0]
                shifts.append(Shift(cell, metric, direction, check, streak[-1] is points[-1]))
    return shifts
