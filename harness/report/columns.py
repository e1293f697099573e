"""The columns of the report's tables. Those of metrics follow from the two metric registries."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from ...core.metrics import METRICS, Metric
from ..measure.comparison import Comparison
from ..measure.rankings import LIFT
from ..measure.registry import STUDY_METRICS, StudyMetric
from ..measure.summary import get_summary_name
from . import text
from .document import FULL_DETAIL, HTML_DETAIL, Column

Formatter = Callable[[float], str]
_SECONDARY_METRIC = METRICS["accuracy"]
"""Shown beside the study's metric if there is room, since most papers report it."""


def make_formatter(decimals: int, sign: str = "") -> Formatter:
    return f"{{:{sign}z.{decimals}f}}".format


def make_score_formatter(metrics: Iterable[Metric], sign: str = "") -> Formatter:
    """Return a formatter with three decimals, or four significant digits for values with units."""
    if any(metric.has_units for metric in metrics):
        return lambda value: text.format_significant(value, sign)
    return make_formatter(3, sign)


COLUMNS = {
    column.key: column
    for column in (
        Column("method", "Method"),
        Column("family", "Family", detail=HTML_DETAIL),
        Column("mean_rank", "Rank", make_formatter(1)),
        Column("verdict", "Test"),
        Column("p", "p", text.format_p_value, 7),
        Column("record", "W-T-L", detail=7),
        Column("done", "Done", detail=8),
        Column("elo", "Elo", make_formatter(0), FULL_DETAIL, interval=True),
    )
}
"""The leading columns of the comparison."""
LIFT_RANK = Column("lift_rank", "Lift rank", make_formatter(1), 3)
PARSIMONY_RANK = Column("parsimony_rank", "Pars. rank", make_formatter(1), 4)
_FORMATTERS: dict[str, Formatter] = {
    "index": make_formatter(2),
    "features": text.format_size,
    "seconds": text.format_duration,
}


def build_comparison_columns(comparison: Comparison) -> list[Column]:
    """Return every column that the comparison can have, keyed as in summary.csv."""
    metrics, is_single_dataset = comparison.study.metrics, comparison.is_single_dataset
    columns = list(COLUMNS.values())
    if _SECONDARY_METRIC not in metrics:
        columns.append(replace(_build_metric_column(_SECONDARY_METRIC, True), detail=4))
    columns += [_build_metric_column(metric, is_single_dataset) for metric in metrics]
    for entry in STUDY_METRICS.values():
        if entry.name == LIFT and not is_single_dataset:
            columns.append(LIFT_RANK)
        elif entry.detail is not None:
            columns += build_summary_columns(entry, comparison)
        if entry.name == LIFT and comparison.rankings.means.parsimony_rank.count() > 1:
            columns.append(PARSIMONY_RANK)
    return columns


def build_summary_columns(entry: StudyMetric, comparison: Comparison) -> list[Column]:
    """Return the column of `entry`, or one for each metric if it is in the units of `score`."""
    if not entry.has_score_units:
        return [build_cell_column(entry, [])]
    metrics, is_single_dataset = comparison.study.metrics, comparison.is_single_dataset
    return [
        replace(
            build_cell_column(entry, [metric] if is_single_dataset else []),
            # Two columns need more room than one.
            detail=min((entry.detail or 0) + (len(metrics) > 1), FULL_DETAIL),
            key=f"{entry.name}_{get_summary_name(metric, is_single_dataset)}",
            header=entry.label
            + f", {_build_metric_column(metric, is_single_dataset).header}" * (len(metrics) > 1),
        )
        for metric in metrics
    ]


def build_cell_column(entry: StudyMetric, metrics: list[Metric]) -> Column:
    """Return the column of `entry`, keyed as in cells.csv. `metrics` decide a score's format."""
    formatter = _FORMATTERS.get(entry.unit) or make_score_formatter(
        metrics, "+" * (entry.unit == "gain")
    )
    return Column(entry.name, entry.label, formatter, entry.detail or 0)


def _build_metric_column(metric: Metric, is_single_dataset: bool) -> Column:
    key = get_summary_name(metric, is_single_dataset)
    if key == metric.name:
        return Column(key, metric.label, make_score_formatter([metric]))
    return Column(key, f"Rel. {metric.label}", make_formatter(3))
