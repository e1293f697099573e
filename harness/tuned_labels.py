"""The labels of tuned methods, which show `tune` only among results that differ in it."""

from collections.abc import Sequence
from dataclasses import replace

from .config_keys import SEARCH_KEY
from .results import CellResult, MethodInfo


def is_tuned(method: MethodInfo) -> bool:
    """Whether the method had several candidates. The config of any other has no search block."""
    return method.tune > 1 and SEARCH_KEY in method.config


def add_tune_label(method: MethodInfo) -> MethodInfo:
    """Return `method` with `tune=N` in its label, if it was tuned."""
    label, shown = method.label, f"tune={method.tune})"
    if not is_tuned(method) or label.endswith((f"({shown}", f",{shown}")):
        return method
    return replace(
        method, label=f"{label}({shown}" if label == method.name else f"{label[:-1]},{shown}"
    )


def label_tuned_results(results: Sequence[CellResult]) -> list[CellResult]:
    """Return `results` with `add_tune_label` applied, unless they all have one `tune`."""
    if len({result.method.tune for result in results}) < 2:
        return list(results)
    return [replace(result, method=add_tune_label(result.method)) for result in results]
