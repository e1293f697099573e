"""Score the whole choice of a model in outer folds, then make it on all training rows."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.metrics import METRICS, Metric
from ..components import build_metric
from ..config_keys import DEFAULT_METHOD
from ..errors import UsageError
from ..execute.adjusted_stability import NEAR_COPY_THRESHOLD
from ..execute.association import Associations
from ..execute.cell import CellWorkflow
from ..execute.runner import Runner
from ..plan.cells import MessageCallback
from ..plan.plan import Plan, plan_study
from ..protocol.resample import Resample, get_row_indices
from ..protocol.snapshot import Snapshot, load_snapshot
from ..report.notes import describe_leaks
from .interval import Estimate, Repeat, estimate_score
from .model import FittedModel
from .search import (
    Candidate,
    choose_candidate,
    get_subset,
    make_selection_task,
    run_tasks,
    score_candidates,
)
from .training import train_pipeline


def plan_fit(
    overrides: Sequence[str], config_dir: str | Path | None, data: Any, on_message: MessageCallback
) -> Plan:
    """Plan one cell for each candidate method. Raise `UsageError` for any other sweep."""
    overrides = shlex.split(overrides) if isinstance(overrides, str) else overrides
    plan = plan_study(["k=auto", *overrides], config_dir, data, on_message, DEFAULT_METHOD)
    if len(names := {cell.data.info.name for cell in plan.cells}) > 1:
        raise UsageError(
            f"A model is fitted on one dataset, not on {len(names)}. Name one, as in "
            "dataset=file dataset.path=FILE dataset.target=COLUMN."
        )
    if len({cell.protocol.key for cell in plan.cells}) > 1:
        raise UsageError("fit can sweep only methods and their parameters. Give one value.")
    if plan.settings.noise:
        raise UsageError("fit cannot add noise columns, which new rows would lack. Set noise=0.")
    return plan


def fit_plan(plan: Plan, runner: Runner) -> FittedModel:
    cell = plan.cells[0]
    data, protocol = cell.data, cell.protocol
    snapshot, described = load_snapshot(data.path), protocol.get_metric(data.info.task)
    user_config = protocol.metric.get(described.name)
    metric = build_metric(user_config) if user_config else METRICS[described.name]
    first = Resample(data.path.name, "fold", 0, protocol.seed, data.folds)
    folds = [replace(first, index=index) for index in range(data.folds * data.repeats)]
    # With one test set, the model that is scored is the final one.
    final = first if data.info.split == "holdout" else replace(first, scheme="all", folds=0)
    training_sets = list(dict.fromkeys([*folds, final]))
    candidates = score_candidates(runner, plan.cells, snapshot, training_sets, metric)
    choices, baselines = (
        {
            resample: choose_candidate([c for c in own if (c.size == 0) == is_baseline])
            for resample, own in candidates.items()
        }
        for is_baseline in (False, True)
    )
    pairs = [(fold, choices[fold], baselines[fold]) for fold in folds]
    score, gain = _score_outer_folds(runner, pairs, snapshot, metric)
    choice, notes = choices[final], [choices[final].note]
    if data.info.leak_suspects:
        notes.append(describe_leaks(data.info))
    return FittedModel(
        train_pipeline(choice, snapshot, final, metric),
        described,
        choice.cell.method.label,
        choice.evaluator,
        [data.names[j] for j in choice.columns],
        _compute_frequencies(runner, choice, final),
        _find_near_copies(choice, snapshot, final),
        *(score.value, (score.low, score.high), gain.value, (gain.low, gain.high)),
        data.info.split,
        list(filter(None, notes)),
    )


def _score_outer_folds(
    runner: Runner,
    folds: Sequence[tuple[Resample, Candidate, Candidate]],
    snapshot: Snapshot,
    metric: Metric,
) -> tuple[Estimate, Estimate]:
    cell = folds[0][1].cell
    workflow = CellWorkflow(cell, "")
    tasks = [
        workflow.make_evaluation_task(candidate.evaluator, candidate.make_step(fold))
        for fold, *pair in folds
        for candidate in pair
    ]
    values, count = run_tasks(runner, [(cell, tasks)]), cell.data.folds
    selected, baseline = ([values[task.key] for task in tasks[start::2]] for start in (0, 1))
    rows = [get_row_indices(snapshot, fold)[1] for fold, *_ in folds]
    repeats = [
        Repeat(np.concatenate(rows[part]), selected[part], baseline[part])
        for part in (slice(start, start + count) for start in range(0, len(folds), count))
    ]
    return estimate_score(repeats, snapshot.problem, metric)


def _compute_frequencies(runner: Runner, choice: Candidate, final: Resample) -> dict[str, float]:
    cell = choice.cell
    scheme: Any = "bootstrap" if cell.protocol.scheme == "bootstrap" else "distinct"
    tasks = [
        make_selection_task(cell, replace(final, scheme=scheme, index=index, folds=0))
        for index in range(cell.protocol.resamples)
    ]
    if not tasks:
        return {}
    selections = run_tasks(runner, [(cell, tasks)]).values()
    subsets = [set(get_subset(cell, selection, choice.size)) for selection in selections]
    return {cell.data.names[j]: sum(j in s for s in subsets) / len(subsets) for j in choice.columns}


def _find_near_copies(
    choice: Candidate, snapshot: Snapshot, final: Resample
) -> dict[str, list[str]]:
    if not choice.columns:
        return {}
    columns, rows = np.array(choice.columns), get_row_indices(snapshot, final)[0]
    associations = Associations(snapshot.problem.table.select_rows(rows))
    matrix = associations.compute_block(associations.positions[columns], associations.positions)
    matrix[:, columns] = 0
    return {
        snapshot.names[j]: [
            snapshot.names[other]
            for other in np.argsort(-row, kind="stable")[: (row >= NEAR_COPY_THRESHOLD).sum()]
        ]
        for j, row in zip(columns, matrix, strict=True)
    }
