"""The table columns of the differences from the best method, and their legend."""

import math
from collections import Counter
from dataclasses import replace

import pandas as pd

from ..measure.comparison import Comparison
from ..measure.differences import DIFFERENCE_KEYS
from .document import HTML_DETAIL, Column, Table

format_difference = "{:+z.3f}".format
_HEADERS = {"classification": "Diff. (class.)", "regression": "Diff. (regr.)"}
_SECONDARY_DETAIL = 3


def build_difference_columns(comparison: Comparison, *, is_required: bool) -> list[Column]:
    """Return a column for each task. Unless `is_required`, only the HTML report has room for them.

    A narrow table keeps the column of the task with the most datasets.
    """
    tasks = [task for task, _ in _count_datasets(comparison).most_common()]
    return [
        Column(
            DIFFERENCE_KEYS[task],
            _HEADERS[task] if len(tasks) > 1 else "Diff.",
            format_difference,
            index * _SECONDARY_DETAIL if is_required else HTML_DETAIL,
            half_width=True,
        )
        for index, task in enumerate(tasks)
    ]


def format_interval(mean: float, high: float) -> str:
    """Format a difference, with the distance to the bound `high` unless that is NaN."""
    return format_difference(mean) + ("" if math.isnan(high) else f"±{high - mean:z.3f}")


def fit_differences(tables: list[Table]) -> list[Table]:
    """Make room on a printed page for the differences of one task, if `tables` have any.

    The verdict column is dropped if no test can decide.
    """
    columns = tables[0].columns
    if not any(column.half_width for column in columns):
        return tables
    verdicts = {row["verdict"].text for table in tables for row in table.rows}
    omitted = () if verdicts & {"~", "better", "worse"} else ("verdict",)
    columns = tuple(c for c in columns if c.key not in omitted and not (c.half_width and c.detail))
    return [replace(table, columns=columns) for table in tables]


def find_partial_differences(differences: pd.DataFrame) -> pd.DataFrame:
    """By method and column: whether the difference covers fewer datasets than another's."""
    counts = differences.reindex(columns=[f"{key}_count" for key in DIFFERENCE_KEYS.values()])
    return counts.lt(counts.max()).set_axis(list(DIFFERENCE_KEYS.values()), axis=1)


def describe_differences(comparison: Comparison) -> str:
    counts = _count_datasets(comparison)
    samples = "the folds" if comparison.is_single_dataset else "the datasets"
    if len(counts) > 1:
        samples += " of each task" + " (the folds, for one dataset)" * (1 in counts.values())
    return (
        f"Diff.: the mean score minus that of {comparison.against or 'the best of the kind'}, ± "
        f"its 95% confidence interval over {samples}, not adjusted for the number of methods."
    ) + describe_difference_units(comparison)


def describe_difference_units(comparison: Comparison) -> str:
    """State the sign and scale of a difference in a loss. The text starts with a space."""
    metrics = comparison.study.metrics
    if all(metric.greater_is_better for metric in metrics):
        return ""
    relative = " or ".join(metric.label for metric in metrics if metric.has_units)
    unit = f", and one in {relative} is relative to the constant predictor's" * bool(relative)
    return f" A negative difference is worse{unit}."


def _count_datasets(comparison: Comparison) -> Counter[str]:
    cells = comparison.study.cells
    datasets = cells[cells.status == "ok"].drop_duplicates("dataset")
    return Counter(sorted(datasets.task))
