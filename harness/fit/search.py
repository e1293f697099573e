"""Choose the method, the subset size and the model by CV within each set of training rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...core.metrics import Metric
from ..errors import UsageError
from ..execute.cell import CellWorkflow, Steps
from ..execute.evaluation import Evaluate, Evaluation
from ..execute.pooling import complete_scores, compute_deviations
from ..execute.runner import Runner
from ..execute.selection import Selection
from ..execute.task import Task
from ..plan.cells import Cell
from ..protocol.resample import Resample, make_inner_folds
from ..protocol.snapshot import Snapshot

SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
"""The subset sizes that are tried unless `k` fixes one."""


@dataclass(frozen=True)
class Candidate:
    cell: Cell
    size: int | None
    """None for a self-sizing method, and 0 for the covariates alone."""
    evaluator: str
    columns: tuple[int, ...]
    """What the method selected from all the training rows, best first."""
    inner_scores: tuple[float, ...] = ()
    note: str = ""

    def make_step(self, resample: Resample) -> Evaluate:
        return Evaluate(resample, tuple(sorted(self.columns)), keeps_predictions=True)


@dataclass
class _TaskWorkflow(CellWorkflow):
    tasks: Sequence[Task] = ()
    values: dict[str, Any] = field(default_factory=dict)

    def iter_steps(self) -> Steps:
        self.values = yield list(self.tasks)
        return self.build_result("ok", "")


def run_tasks(runner: Runner, tasks: Iterable[tuple[Cell, list[Task]]]) -> dict[str, Any]:
    """Return each task's value by its key. Raise `UsageError` if any cell's tasks fail."""
    workflows = [_TaskWorkflow(cell, str(i), own) for i, (cell, own) in enumerate(tasks)]
    for result in runner.run(workflows):
        if result.status != "ok":
            raise UsageError(
                f"No model was fitted, since method={result.method.label} ended as "
                f"{result.status}: {result.reason}"
            )
    return {key: value for workflow in workflows for key, value in workflow.values.items()}


def list_sizes(cell: Cell) -> list[int | None]:
    size = CellWorkflow(cell, "").k
    if isinstance(size, str):
        return [*sorted({min(option, cell.data.info.n_features) for option in SIZES})]
    return [size]


def make_selection_task(cell: Cell, resample: Resample) -> Task:
    """Return the task that gives `get_subset` every size of the cell."""
    sizes = tuple(size for size in list_sizes(cell) if size)
    sized = replace(cell, k=sizes[-1]) if sizes else cell
    return CellWorkflow(sized, "").make_selection_task(resample, sizes)


def get_subset(cell: Cell, selection: Selection, size: int | None) -> tuple[int, ...]:
    """Unless `k` fixes the size, columns that only the tie rule chose are left out."""
    if size == 0:
        return ()
    columns = selection.columns if size is None else selection.by_size[size]
    return tuple(j for j in columns if cell.k != "auto" or j not in selection.tied)


def score_candidates(
    runner: Runner,
    cells: Sequence[Cell],
    snapshot: Snapshot,
    training_sets: Sequence[Resample],
    metric: Metric,
) -> dict[Resample, list[Candidate]]:
    """Return the candidates of each training set, with their scores in its inner folds."""
    inner_folds = {
        outer: [
            replace(outer, inner_index=i) for i in range(len(make_inner_folds(snapshot, outer)))
        ]
        for outer in training_sets
    }
    resamples = [one for outer, folds in inner_folds.items() for one in (outer, *folds)]
    selection_tasks = [{one: make_selection_task(cell, one) for one in resamples} for cell in cells]
    selections = run_tasks(
        runner, [(cell, [*own.values()]) for cell, own in zip(cells, selection_tasks, strict=True)]
    )
    planned: list[tuple[Resample, Candidate, list[Task]]] = []
    for cell, own in zip(cells, selection_tasks, strict=True):
        workflow = CellWorkflow(cell, "")
        for outer, folds in inner_folds.items():
            selection = selections[own[outer].key]
            for size in [0] * (cell is cells[0]) + list_sizes(cell):
                subsets = [get_subset(cell, selections[own[fold].key], size) for fold in folds]
                steps = [Evaluate(f, tuple(sorted(s))) for f, s in zip(folds, subsets, strict=True)]
                columns = get_subset(cell, selection, size)
                for name in cell.evaluators:
                    candidate = Candidate(cell, size, name, columns, note=selection.note)
                    tasks = [workflow.make_evaluation_task(name, step) for step in steps]
                    planned.append((outer, candidate, tasks))
    evaluations = run_tasks(runner, [(cells[0], [t for *_, tasks in planned for t in tasks])])
    candidates: dict[Resample, list[Candidate]] = {outer: [] for outer in training_sets}
    for outer, candidate, tasks in planned:
        scores = compute_fold_scores([evaluations[task.key] for task in tasks], metric)
        candidates[outer].append(replace(candidate, inner_scores=tuple(scores)))
    return candidates


def compute_fold_scores(folds: Sequence[Evaluation], metric: Metric) -> list[float]:
    """Return each fold's score, or its pseudo-value if the metric needs pooled predictions."""
    scores, deviations = complete_scores(folds, [metric]), compute_deviations(folds, [metric])
    if metric.name not in scores[0]:
        raise UsageError(
            f"No model was fitted, since metric={metric.name} is undefined on the test rows of an "
            "inner or outer split. They need at least two classes or values."
        )
    return [
        metric.sign * (own[metric.name] + deviation.get(metric.name, 0.0))
        for own, deviation in zip(scores, deviations, strict=True)
    ]


def choose_candidate(candidates: Sequence[Candidate]) -> Candidate:
    """Return the best of the smallest subsets that are within one standard error of the best.

    The standard error is that of the paired differences over the inner folds.
    """
    scores = np.array([candidate.inner_scores for candidate in candidates]).round(12)
    losses = scores[scores.mean(axis=1).argmax()] - scores
    errors = losses.std(axis=1) / np.sqrt(max(losses.shape[1] - 1, 1))
    mean_losses = losses.mean(axis=1)
    adequate = np.flatnonzero(mean_losses <= errors + 1e-12).tolist()
    index: int = min(adequate, key=lambda i: (len(candidates[i].columns), mean_losses[i]))
    return candidates[index]
