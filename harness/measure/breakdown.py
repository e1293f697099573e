"""Group the datasets by one of their properties, to show where each method wins."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from ..results import DatasetInfo
from .comparison import Comparison

NOT_RECORDED = "not recorded"
_MIN_DATASETS_FOR_TERTILES = 9
Groups = dict[str, list[str]]
"""The names of the datasets under each group's label, in the order of display."""


def group_datasets(comparison: Comparison, by: str) -> Groups:
    """Return the groups that have a dataset on which some method finished."""
    infos = [result.dataset for result in comparison.study.results if result.dataset.task]
    # With records of two releases, the one that has `n_nominal` comes last.
    by_name = {info.name: info for info in sorted(infos, key=lambda i: i.n_nominal is not None)}
    groups = GROUPINGS[by]([by_name[name] for name in comparison.datasets])
    return {label: names for label, names in groups.items() if names}


def compare_by_group(comparison: Comparison, by: str) -> dict[str, Comparison]:
    """Return the comparison of each group's datasets alone."""
    study, comparisons = comparison.study, {}
    for label, names in group_datasets(comparison, by).items():
        results = tuple(result for result in study.results if result.dataset.name in names)
        part = replace(study, results=results)
        comparisons[label] = replace(comparison, study=part, is_subgroup=True)
    return comparisons


def _group_by_quantile(noun: str, datasets: Sequence[DatasetInfo]) -> Groups:
    """Split at the median or the tertiles of `n_<noun>`. Equal values share a group."""
    values = pd.Series({info.name: getattr(info, f"n_{noun}") for info in datasets}, dtype=int)
    group_count = 3 if len(values) >= _MIN_DATASETS_FOR_TERTILES else 2
    groups = {}
    for _, group in values.groupby((2 * values.rank() - 1) * group_count // (2 * len(values))):
        bounds = " to ".join(f"{n:,}" for n in sorted({group.min(), group.max()}))
        groups[f"{bounds} {noun}"] = list(group.index)
    return groups


def _group_by_task(datasets: Sequence[DatasetInfo]) -> Groups:
    tasks = sorted({info.task for info in datasets})
    return {task: [info.name for info in datasets if info.task == task] for task in tasks}


def _group_by_classes(datasets: Sequence[DatasetInfo]) -> Groups:
    return {
        "binary": [info.name for info in datasets if info.n_classes == 2],
        "multiclass": [info.name for info in datasets if info.n_classes > 2],
        "regression": [info.name for info in datasets if info.task == "regression"],
    }


def _group_by_nominal(datasets: Sequence[DatasetInfo]) -> Groups:
    labels = ("numeric only", "mixed", "nominal only")
    groups: Groups = {label: [] for label in (*labels, NOT_RECORDED)}
    for info in datasets:
        count, total = info.n_nominal, info.n_features - info.n_noise
        label = NOT_RECORDED if count is None else labels[(count > 0) + (count >= total)]
        groups[label].append(info.name)
    return groups


GROUPINGS: dict[str, Callable[[Sequence[DatasetInfo]], Groups]] = {
    "rows": partial(_group_by_quantile, "rows"),
    "features": partial(_group_by_quantile, "features"),
    "task": _group_by_task,
    "classes": _group_by_classes,
    "nominal": _group_by_nominal,
}
