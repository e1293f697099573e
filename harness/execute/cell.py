"""The workflow of one cell: the tasks that it submits, and the result built from their values."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any

from ...core.metrics import list_metrics
from ...methods.core.size import resolve_size
from ..components import build_metric
from ..hashing import compute_digest
from ..protocol.resample import Resample
from ..results import PROTOCOL_VERSION, CellResult, Fold, Provenance, Status
from ..tuned_labels import is_tuned
from .evaluation import RANDOM_SUBSETS, Evaluate
from .fold_scores import collect_scores
from .notes import merge_notes
from .selection import Select, Selection
from .task import Task

if TYPE_CHECKING:
    from ..plan.cells import Cell

Steps = Generator[list[Task], dict[str, Any], CellResult]


@dataclass
class CellWorkflow:
    cell: "Cell"
    code: str
    """From `fingerprint_workflow_code`."""

    @cached_property
    def key(self) -> str:
        cell = self.cell
        identity = cell.data.info, cell.data.path.name, cell.method, cell.protocol, self.k
        return compute_digest(identity, cell.component.key, self._evaluator_digest, self.code)

    def iter_steps(self) -> Steps:
        """Yield the selection tasks, then the evaluation tasks; receive their values by key."""
        cell, protocol = self.cell, self.cell.protocol
        base = Resample(cell.data.path.name, "fold", 0, protocol.seed, cell.data.folds)
        folds = [replace(base, index=index) for index in range(base.folds * cell.data.repeats)]
        sizes = tuple(sorted({*self._curve, *self._true_count}))
        on_folds = [self.make_selection_task(fold, sizes) for fold in folds]
        on_resamples = on_folds
        if protocol.scheme != "folds":
            scheme: Any = protocol.scheme
            resamples = (
                replace(base, scheme=scheme, index=i, folds=0) for i in range(protocol.resamples)
            )
            on_resamples = [self.make_selection_task(resample) for resample in resamples]
        selections_by_key: dict[str, Selection] = yield on_folds + on_resamples

        selections = [selections_by_key[task.key] for task in on_folds]
        evaluation_tasks = [
            self._make_evaluation_tasks(fold, selection)
            for fold, selection in zip(folds, selections, strict=True)
        ]
        scored = yield [
            t
            for fold in evaluation_tasks
            for by_evaluator in fold.values()
            for t in by_evaluator.values()
        ]

        values = [
            {
                role: {name: scored[t.key] for name, t in by_evaluator.items()}
                for role, by_evaluator in f.items()
            }
            for f in evaluation_tasks
        ]
        is_pooled = any(value.is_pooled for value in scored.values())
        metric = protocol.get_metric(cell.data.info.task)
        metrics = list_metrics(metric.task)
        if user_config := protocol.metric.get(metric.name):
            metrics.append(build_metric(user_config))
        scores = [
            fields
            for start in range(0, len(values), base.folds)
            for fields in collect_scores(values[start : start + base.folds], metrics)
        ]
        if not all(metric.name in s for fields in scores for s in fields["scores"].values()):
            reason = f"{metric.label} is undefined"
            if metric.needs_variation:
                reason += ", since all test rows have one target value"
            return self.build_result("skipped", f"{reason}.")
        result = self.build_result(
            "ok", merge_notes(selection.note for selection in selections_by_key.values())
        )
        machines = tuple(sorted({selection.machine for selection in selections}))
        return replace(
            result,
            folds=tuple(map(self._build_fold, selections, scores, cell.data.cohorts or repeat(""))),
            draws=tuple(
                self._get_feature_names(selections_by_key[task.key].columns)
                for task in on_resamples
            ),
            provenance=replace(result.provenance, machines=machines, is_pooled=is_pooled),
        )

    def build_result(self, status: Status, reason: str, traceback: str = "") -> CellResult:
        cell = self.cell
        components = [cell.component, *cell.evaluators.values()]
        versions = {
            name: v for component in components for name, v in component.code.versions.items()
        }
        tune = cell.method.tune if is_tuned(cell.method) else 0
        return CellResult(
            *(self.key, cell.data.info, cell.method, cell.protocol, status, reason, traceback),
            provenance=Provenance(
                dict(sorted(versions.items())),
                measuring=self._evaluator_digest,
                protocol_version=PROTOCOL_VERSION,
                method_digest=compute_digest(cell.component.key, cell.k, tune),
            ),
        )

    def make_selection_task(self, resample: Resample, sizes: tuple[int, ...] = ()) -> Task:
        step = Select(resample, self.cell.method.seed, self.k, sizes)
        batch_key = self._batch_keys[None]
        return Task(compute_digest(batch_key, step), self.cell.component, step, batch_key)

    def make_evaluation_task(self, evaluator: str, step: Evaluate) -> Task:
        batch_key = self._batch_keys[evaluator]
        return Task(
            compute_digest(batch_key, step), self.cell.evaluators[evaluator], step, batch_key
        )

    @cached_property
    def _evaluator_digest(self) -> str:
        return compute_digest(
            {name: component.key for name, component in self.cell.evaluators.items()}
        )

    @cached_property
    def _batch_keys(self) -> dict[str | None, str]:
        components = [(None, self.cell.component), *self.cell.evaluators.items()]
        return {
            name: compute_digest(component.key, self.cell.data.path.name)
            for name, component in components
        }

    @cached_property
    def k(self) -> int | str | None:
        cell, info = self.cell, self.cell.data.info
        if cell.method.kind != "ranking" or cell.data.failure:
            return None
        if cell.k == "auto":
            return "auto"
        counted = info.n_features if isinstance(cell.k, int) else info.n_features - info.n_noise
        return resolve_size(cell.k, counted)

    @cached_property
    def _curve(self) -> list[int]:
        """Powers of two up to twice the study's k, with k and twice k, unless sizes are given."""
        info, curve = self.cell.data.info, self.cell.protocol.curve
        if self.k is None:
            return []
        if isinstance(curve, str):
            default = resolve_size("sqrt", info.n_features - info.n_noise)
            k = self.k if isinstance(self.k, int) else default
            curve = (*(2**power for power in range((2 * k).bit_length())), k, 2 * k)
        return sorted({min(size, info.n_features) for size in curve})

    @cached_property
    def _true_count(self) -> list[int]:
        relevant = self.cell.data.info.relevant
        return [len(relevant)] if relevant and self.k is not None else []

    def _make_evaluation_tasks(
        self, fold: Resample, selection: Selection
    ) -> dict[Any, dict[str, Task]]:
        """Each evaluator's task for the selection, for each curve size and for random subsets."""
        size, p = len(selection.columns), self.cell.data.info.n_features
        subsets: dict[Any, Any] = {"kept": tuple(sorted(selection.columns))}
        subsets |= {point: tuple(sorted(selection.by_size[point])) for point in self._curve}
        for subset_index in range(RANDOM_SUBSETS):
            subsets["random", subset_index] = (
                ("random", subset_index, size) if 0 < size < p else subsets["kept"]
            )
        return {
            role: {
                name: self.make_evaluation_task(name, Evaluate(fold, columns))
                for name in self.cell.evaluators
            }
            for role, columns in subsets.items()
        }

    def _build_fold(self, selection: Selection, scores: dict[str, Any], cohort: str) -> Fold:
        info = self.cell.data.info
        fold = Fold(
            features=self._get_feature_names(selection.columns),
            runtime_s=selection.runtime_s,
            n_train=selection.n_train,
            n_test=selection.n_test,
            cohort=cohort,
            random_score=0.0,
            tied_fraction=len(selection.tied) / max(len(selection.columns), 1),
            parameters=selection.parameters,
            inner_score=selection.inner_score,
            tied_features=self._get_feature_names(selection.tied),
            curve_features={
                k: self._get_feature_names(selection.by_size[k])
                for k in self._curve
                if set(selection.by_size[k]) != set(selection.columns[:k])
            },
            **scores,
        ).apply_metric(self.cell.protocol.get_metric(info.task))
        if info.n_noise:
            noise = sum(j >= info.n_features - info.n_noise for j in selection.columns)
            fold = replace(fold, false_picks=noise / max(len(selection.columns), 1))
        if info.relevant:
            recall_columns = (
                selection.by_size[self._true_count[0]] if self._true_count else selection.columns
            )
            hits = len(set(self._get_feature_names(recall_columns)) & set(info.relevant))
            fold = replace(
                fold, recall=hits / len(info.relevant), precision=hits / max(len(recall_columns), 1)
            )
        return fold

    def _get_feature_names(self, columns: tuple[int, ...]) -> tuple[str, ...]:
        return tuple(self.cell.data.names[j] for j in columns)
