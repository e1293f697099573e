"""Keep an engine busy with the tasks that cells need, computing each task at most once."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from ..results import CellResult
from .cache import Cache, Entry
from .cell import CellWorkflow, Steps
from .engine import Engine
from .evaluation import Evaluation
from .inputs import Inputs, merge_inputs, summarise_inputs
from .selection import Select, Selection
from .task import Outcome, Task

_BATCH_S = 0.1
"""Short tasks are batched up to this duration, to amortize the cost of messages."""


@dataclass(eq=False)
class _PendingCell:
    """A cell whose workflow is waiting for tasks."""

    workflow: CellWorkflow
    steps: Steps
    missing: set[str] = field(default_factory=set)
    values: dict[str, Any] = field(default_factory=dict)
    inputs: set[Inputs] = field(default_factory=set)
    evaluator_inputs: set[Inputs] = field(default_factory=set)

    def add_value(self, task: Task, value: Any, inputs: Inputs) -> None:
        self.values[task.key] = value
        self.inputs.add(inputs)
        if not isinstance(task.step, Select):
            self.evaluator_inputs.add(inputs)


class Scheduler:
    def __init__(self, engine: Engine, cache: Cache) -> None:
        self._engine, self._cache = engine, cache
        self._queues: dict[str, dict[str, Task]] = {}
        self._waiting: dict[str, list[_PendingCell]] = {}
        self._running: dict[Future[list[Outcome]], list[Task]] = {}
        self._seconds: dict[str, float] = {}
        self._done: list[CellResult] = []
        self.untraceable_reasons: dict[str, str] = {}
        """For each method or evaluator whose results no later study can reuse, the cause."""

    def run(self, workflows: Iterable[CellWorkflow]) -> Iterator[CellResult | None]:
        """Results as they are ready, and None several times a second while there is none."""
        pending = iter(workflows)
        while True:
            slots = self._engine.count_slots()
            while len(self._queues) <= slots and not self._done and (new := next(pending, None)):
                self._resume_workflow(_PendingCell(new, new.iter_steps()), None)
            while self._queues and len(self._running) < slots:
                batch = self._pop_batch()
                self._running[self._engine.submit(batch)] = batch
            if self._done:
                yield self._done.pop(0)
            elif any(self._waiting.values()):
                # With no worker yet, waiting on an unresolved future acts as a sleep.
                futures: list[Future[Any]] = list(self._running) or [Future()]
                for future in wait(futures, 0.2, FIRST_COMPLETED).done:
                    self._collect(self._running.pop(future), future.result())
                yield None
            else:
                return

    def _resume_workflow(self, cell: _PendingCell, values: Any) -> None:
        try:
            tasks = cell.steps.send(values)
        except StopIteration as stop:
            states = summarise_inputs(merge_inputs(cell.evaluator_inputs))
            provenance = replace(stop.value.provenance, evaluator_inputs=states)
            result = replace(stop.value, provenance=provenance)
            self._cache.put({result.key: Entry(result, merge_inputs(cell.inputs))})
            self._done.append(result)
            return
        cell.values = {}
        for key, task in {task.key: task for task in tasks}.items():
            kind: Any = Selection if isinstance(task.step, Select) else Evaluation
            if key not in self._waiting and (entry := self._cache.get(key, kind)):
                cell.add_value(task, entry.value, entry.inputs)
                continue
            if key not in self._waiting:
                self._enqueue_task(task)
            self._waiting.setdefault(key, []).append(cell)
            cell.missing.add(key)
        if not cell.missing:
            self._resume_workflow(cell, cell.values)

    def _enqueue_task(self, task: Task) -> None:
        self._queues.setdefault(task.batch_key, {})[task.key] = task

    def _pop_batch(self) -> list[Task]:
        # The first task of a batch key may compile or fail, so other keys' tasks go first.
        busy = Counter(batch[0].batch_key for batch in self._running.values())
        batch_key = min(self._queues, key=lambda name: 0 if name in self._seconds else busy[name])
        count = int(_BATCH_S / self._seconds.get(batch_key, _BATCH_S))
        batch = list(islice(self._queues[batch_key].values(), max(1, count)))
        for task in batch:
            self._remove_task(batch_key, task.key)
        return batch

    def _remove_task(self, batch_key: str, key: str) -> None:
        del self._queues[batch_key][key]
        if not self._queues[batch_key]:
            del self._queues[batch_key]

    def _collect(self, batch: list[Task], outcomes: list[Outcome]) -> None:
        finished = list(zip(batch, outcomes, strict=False))
        self._cache.put({t.key: Entry(o.value, o.inputs) for t, o in finished if o.status == "ok"})
        for task in batch[len(outcomes) :]:
            self._enqueue_task(task)
        for task, outcome in finished:
            if outcome.status == "ok":
                self._seconds[task.batch_key] = max(outcome.seconds, 1e-3)
            for cell in self._waiting.pop(task.key):
                cell.missing.remove(task.key)
                cell.add_value(task, outcome.value, outcome.inputs)
                if outcome.status != "ok":
                    self._record_failure(cell, task, outcome)
                    continue
                if reason := outcome.inputs.untraceable_reason:
                    method = f"Method {cell.workflow.cell.method.label}"
                    self.untraceable_reasons[_describe_evaluator(cell, task) or method] = reason
                if not cell.missing:
                    self._resume_workflow(cell, cell.values)
        for batch_key, queued in list(self._queues.items()):
            for key in [key for key in queued if not self._waiting[key]]:
                self._remove_task(batch_key, key)
                del self._waiting[key]

    def _record_failure(self, cell: _PendingCell, task: Task, outcome: Outcome) -> None:
        """End the cell now. Its other tasks are dropped, unless another cell needs them."""
        for key in cell.missing:
            self._waiting[key].remove(cell)
        reason = ": ".join(filter(None, [_describe_evaluator(cell, task), outcome.reason]))
        result = cell.workflow.build_result(outcome.status, reason, outcome.traceback)
        if outcome.status == "skipped":
            self._cache.put({result.key: Entry(result, merge_inputs(cell.inputs))})
        self._done.append(result)


def _describe_evaluator(cell: _PendingCell, task: Task) -> str:
    """Empty if the task is a selection."""
    evaluators = cell.workflow.cell.evaluators.items()
    return next(
        (f"Evaluator {name}" for name, component in evaluators if component == task.component), ""
    )
