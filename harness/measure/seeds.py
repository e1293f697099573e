"""Pool the results of one method under several values of `method_seed`: seeds are repetitions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..results import CellResult, Fold, MethodInfo
from .fold_means import compute_mean

_AVERAGED_FIELDS = (
    "runtime_s",
    "scores",
    "random_score",
    "random_scores",
    "curve",
    "curve_metrics",
    "cohort_scores",
    "deviations",
)


@dataclass(frozen=True)
class PooledResult(CellResult):
    """Each fold has the mean scores and runtime over the seeds. All else is the first seed's."""

    repetitions: tuple[CellResult, ...] = ()
    """The result under each seed, in ascending order of the seeds."""


def list_repetitions(result: CellResult) -> tuple[CellResult, ...]:
    """Return the result under each seed that `result` stands for."""
    return result.repetitions if isinstance(result, PooledResult) else (result,)


def strip_method_seed(method: MethodInfo) -> str:
    """Return the label without the `method_seed=N` that a sweep adds to it."""
    item = f"method_seed={method.seed}"
    return re.sub(rf"\({item}\)|,{item}(?=[,)])|(?<=\(){item},", "", method.label)


def pool_seeds(results: Iterable[CellResult]) -> tuple[CellResult, ...]:
    """Return one result for each dataset and method of `results`, which share their protocol."""
    groups: dict[tuple[str, str], list[CellResult]] = defaultdict(list)
    for result in results:
        groups[result.dataset.name, strip_method_seed(result.method)].append(result)
    return tuple(
        group[0]
        if len(group) == 1 and group[0].method.label == label
        else _pool_repetitions(label, sorted(group, key=lambda result: result.method.seed))
        for (_, label), group in groups.items()
    )


def _pool_repetitions(label: str, results: list[CellResult]) -> PooledResult:
    # One failure fails the cell: a mean over the seeds that finished would favour the method.
    first = min(results, key=lambda result: (result.status == "ok", result.status == "skipped"))
    by_fold = zip(*(result.folds for result in results), strict=first.status == "ok")
    machines = sorted({name for result in results for name in result.provenance.machines})
    pooled = replace(
        first,
        method=replace(first.method, label=label),
        reason=_merge_reasons([r for r in results if r.status == first.status], len(results)),
        folds=tuple(map(_average_folds, by_fold)),
        provenance=replace(first.provenance, machines=tuple(machines)),
    )
    return PooledResult(**vars(pooled), repetitions=tuple(results))


def _merge_reasons(results: list[CellResult], seed_count: int) -> str:
    """Join the distinct reasons, each with its seeds unless all `seed_count` seeds share it."""
    seeds_by_reason: dict[str, list[str]] = defaultdict(list)
    for result in results:
        seeds_by_reason[result.reason].append(str(result.method.seed))
    return " ".join(
        reason
        if len(seeds) == seed_count
        else f"With method_seed={','.join(seeds)} ({len(seeds)} of {seed_count} seeds): {reason}"
        for reason, seeds in seeds_by_reason.items()
        if reason
    )


def _average_folds(folds: Sequence[Fold]) -> Fold:
    means = {name: _average_values([getattr(f, name) for f in folds]) for name in _AVERAGED_FIELDS}
    return replace(folds[0], **means)


def _average_values(values: list[Any]) -> Any:
    """Average numbers, or nested dictionaries of numbers over the keys that all of them have."""
    if not isinstance(values[0], dict):
        return compute_mean(values)
    keys = [key for key in values[0] if all(key in value for value in values)]
    return {key: _average_values([value[key] for value in values]) for key in keys}
