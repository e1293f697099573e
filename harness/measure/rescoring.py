"""A stored result with `score` replaced by another of its stored metrics."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from ...core.metrics import DEFAULT_METRICS, METRICS
from ..errors import UsageError, make_unknown_name_error
from ..results import CellResult, DatasetInfo, Protocol

MetricConfigs = dict[str, dict[str, Any]]


def list_stored_metrics(result: CellResult) -> list[str]:
    """Return the metrics that every fold of `result` holds."""
    stored = [scores for fold in result.folds for scores in fold.scores.values()]
    names = stored[0] if stored else ()
    return [name for name in names if name != "score" and all(name in s for s in stored)]


def rescore_results(
    results: Sequence[CellResult], metric: str | Iterable[str]
) -> tuple[CellResult, ...]:
    """Apply `rescore_result` to a study. `metric` has names, or lists of them with commas.

    Protocols that differed only in their metric become one. A method whose inner CV used that
    metric is labelled by it, and any other counts once.
    """
    given = [metric] if isinstance(metric, str) else list(metric)
    names = [name.strip() for text in given for name in text.strip("[]").split(",")]
    configs = {name: c for result in results for name, c in result.protocol.metric.items()}
    rescored = [rescore_result(result, names, configs) for result in results]
    _validate_stored(results, rescored, names)
    variants: dict[tuple[str, str], list[tuple[CellResult, CellResult]]] = defaultdict(list)
    for old, new in zip(results, rescored, strict=True):
        variants[new.protocol.key, new.method.label].append((old, new))
    merged = {id(old): new for pairs in variants.values() for old, new in _merge_variants(pairs)}
    return tuple(merged[id(old)] for old in results if id(old) in merged)


def _merge_variants(
    pairs: list[tuple[CellResult, CellResult]],
) -> list[tuple[CellResult, CellResult]]:
    """Label the results of a method by their original metric, or keep one if it had no effect.

    `pairs` has each result before and after rescoring.
    """
    if len({old.protocol.key for old, _ in pairs}) == 1:
        return pairs
    by_cell: dict[tuple[str, int], list[tuple[CellResult, CellResult]]] = defaultdict(list)
    for old, new in pairs:
        by_cell[old.dataset.name, old.method.seed].append((old, new))
    digests = [{old.provenance.method_digest for old, _ in same} for same in by_cell.values()]
    if any(len(digest) > 1 or "" in digest for digest in digests):
        return [(old, _add_metric_to_label(new, old.protocol)) for old, new in pairs]
    return [
        min(same, key=lambda pair: (pair[1].status != "ok", bool(pair[1].inner_metric)))
        for same in by_cell.values()
    ]


def rescore_result(
    result: CellResult, names: Sequence[str], configs: MetricConfigs | None = None
) -> CellResult:
    """Return `result` with the metric that `names` has for its task; other tasks keep theirs.

    A cell that lacks the metric becomes `skipped`. A record of 0.3.0 has curves and random subsets
    only in its own metric, so under another it has no curve, and NaN as its random score.
    """
    protocol = replace_metrics(result.protocol, names, configs or {})
    rescored = replace(result, protocol=protocol)
    if (metric := rescored.metric) is None or metric.name == result.metric_name:
        return rescored
    rescored = replace(rescored, inner_metric=result.inner_metric or result.metric_name)
    if not result.folds:
        return rescored
    if metric.name not in (stored := list_stored_metrics(result)):
        reason = f"{metric.name} is not stored. The stored metrics are {', '.join(stored)}."
        return replace(rescored, status="skipped", reason=reason, folds=(), draws=())
    folds = tuple(fold.apply_metric(metric) for fold in result.folds)
    return replace(rescored, folds=folds, dataset=_add_constant_losses(result))


def replace_metrics(protocol: Protocol, names: Sequence[str], configs: MetricConfigs) -> Protocol:
    """Return `protocol` with the metrics `names`. `configs` has those of other protocols."""
    configs = configs | protocol.metric
    by_task = {task: protocol.get_metric(task).name for task in DEFAULT_METRICS}
    tasks = {name: metric.task for name, metric in METRICS.items()}
    tasks |= {
        name: task
        for name, config in configs.items()
        for task in DEFAULT_METRICS
        if Protocol(metric={name: config}).get_metric(task).name == name
    }
    for name in (name for name in names if name not in tasks):
        raise make_unknown_name_error("metric", name, tasks)
    if len({tasks[name] for name in names}) < len(set(names)):
        raise UsageError(f"Give at most one metric for each task, not {', '.join(names)}.")
    by_task |= {tasks[name]: name for name in names}
    chosen = sorted(set(by_task.values()) - set(DEFAULT_METRICS.values()))
    return replace(protocol, metric={name: configs.get(name, {}) for name in chosen})


def _validate_stored(
    results: Sequence[CellResult], rescored: Sequence[CellResult], names: Sequence[str]
) -> None:
    """Raise `UsageError` unless `names` apply to some dataset, and some cell stores each."""
    stored = dict.fromkeys(name for result in results for name in list_stored_metrics(result))
    missing = [n for n in names if n not in stored and any(r.metric_name == n for r in rescored)]
    if stored and (missing or not any(r.metric_name in names for r in rescored)):
        raise UsageError(
            f"The study has no values of {', '.join(missing or names)}. "
            f"The stored metrics are {', '.join(stored)}."
            + " Run the study again to store every built-in metric."
            * bool(missing)
        )


def _add_metric_to_label(result: CellResult, original: Protocol) -> CellResult:
    item = f"metric={'+'.join(sorted(original.metric)) or 'auto'}"
    label = result.method.label
    label = f"{label[:-1]},{item})" if label.endswith(")") else f"{label}({item})"
    return replace(result, method=replace(result.method, label=label))


def _add_constant_losses(result: CellResult) -> DatasetInfo:
    """A record of 0.3.0 has none, but its RMSE and R² give that of each test set's mean."""
    losses = [
        scores["rmse"] / math.sqrt(1 - scores["r2"])
        for fold in result.folds
        for scores in fold.scores.values()
        if "rmse" in scores and scores.get("r2", 1) < 1
    ]
    if result.dataset.constant_losses or not losses:
        return result.dataset
    return replace(result.dataset, constant_losses={"rmse": float(f"{fmean(losses):.9g}")})
