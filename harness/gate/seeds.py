"""The workflow of `baseline` and `check`: cells under several method seeds."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from ..execute.cell import CellWorkflow
from ..execute.runner import Runner
from ..execute.selection import Selection
from ..execute.task import Task
from ..plan.cells import Cell
from ..protocol.resample import Resample
from ..results import CellResult
from .timing import TimedSelect


class _GateWorkflow(CellWorkflow):
    """Times the folds against the reference, and scores no curve and no random subsets."""

    def make_selection_task(self, resample: Resample, sizes: tuple[int, ...] = ()) -> Task:
        task = super().make_selection_task(resample, sizes)
        timed = resample.scheme == "fold"
        return replace(task, step=TimedSelect(**vars(task.step))) if timed else task

    def _make_evaluation_tasks(
        self, fold: Resample, selection: Selection
    ) -> dict[Any, dict[str, Task]]:
        tasks = super()._make_evaluation_tasks(fold, selection)
        return dict.fromkeys(tasks, tasks["kept"])


def run_with_seeds(
    runner: Runner, requests: Sequence[tuple[Cell, range]]
) -> list[list[CellResult]]:
    """Return each cell's results, with each offset in its range added to the method's seed."""
    workflows = [_make_workflow(cell, offset) for cell, offsets in requests for offset in offsets]
    results = iter(runner.run(workflows))
    return [list(islice(results, len(offsets))) for _, offsets in requests]


def _make_workflow(cell: Cell, seed_offset: int) -> CellWorkflow:
    method = replace(cell.method, seed=cell.method.seed + seed_offset)
    return _GateWorkflow(
        replace(cell, method=method, protocol=replace(cell.protocol, curve=())), "gate"
    )
