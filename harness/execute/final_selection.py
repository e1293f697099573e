"""The workflow of `select`: one selection on all rows of a dataset."""

import json
from dataclasses import dataclass, replace

from rich.console import Console

from ..plan.plan import Plan
from ..protocol.resample import Resample
from ..results import CellResult, Status
from .cell import CellWorkflow, Steps
from .runner import Runner


@dataclass(frozen=True)
class FinalSelection:
    dataset: str
    method: str
    status: Status
    reason: str
    features: tuple[str, ...] = ()
    tied_features: tuple[str, ...] = ()
    """Kept by the tie rule alone, and therefore not among `features`."""


class _AllRowsWorkflow(CellWorkflow):
    """Its result's `draws` are the method's own columns, then those of the tie rule."""

    def iter_steps(self) -> Steps:
        data = self.cell.data
        task = self.make_selection_task(Resample(data.path.name, "all", 0, self.cell.protocol.seed))
        selection = (yield [task])[task.key]
        tied = set(selection.tied)
        ranked = tuple(column for column in selection.columns if column not in tied)
        draws = self._get_feature_names(ranked), self._get_feature_names(selection.tied)
        chosen = f"tune: chose {json.dumps(selection.parameters)}" if selection.parameters else ""
        note = "; ".join(filter(None, (chosen, selection.note)))
        return replace(self.build_result("ok", note), draws=draws)


def select_features(plan: Plan, console: Console) -> list[FinalSelection]:
    """Run each cell's method under the limits of `plan`. No result is cached or tracked."""
    with Runner(plan, console) as runner:
        results = runner.run([_AllRowsWorkflow(cell, "all rows") for cell in plan.cells])
    return list(map(_to_final_selection, results))


def _to_final_selection(result: CellResult) -> FinalSelection:
    names = result.dataset.name, result.method.label
    return FinalSelection(*names, result.status, result.reason, *result.draws)
