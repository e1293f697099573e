"""Statements on a study's metrics and method seeds, for captions and warnings."""

from collections.abc import Sequence

from ...core.metrics import Metric
from ..measure.rescoring import list_stored_metrics
from ..measure.seeds import list_repetitions
from ..measure.study import Study
from .text import format_list


def get_metric_title(metric: Metric) -> str:
    """Return the metric's name for a sentence: spelled out, and in lower case if it is no name."""
    is_plain = "." in metric.label or (" " in metric.label and not metric.label.isupper())
    return metric.name.replace("_", " ") if is_plain else metric.label


def format_metric_titles(metrics: Sequence[Metric]) -> str:
    """Return `ROC AUC`, or `ROC AUC for classification and R² for regression`."""
    suffixes = [f" for {metric.task}" * (len(metrics) > 1) for metric in metrics]
    return format_list([get_metric_title(m) + s for m, s in zip(metrics, suffixes, strict=True)])


def describe_score(study: Study) -> str:
    """Define `score`. Return an empty string under the default metrics, which the headers name."""
    if not any(metric.name in study.results[0].protocol.metric for metric in study.metrics):
        return ""
    text = f"The score is {format_metric_titles(study.metrics)}."
    if losses := [get_metric_title(m) for m in study.metrics if not m.greater_is_better]:
        text += f" Lower is better for {format_list(losses)}, so as a score it is negated."
    if scaled := [get_metric_title(metric) for metric in study.metrics if metric.has_units]:
        text += f" Tests and margins divide {format_list(scaled)} by the constant predictor's."
    return text


def describe_rescoring(study: Study) -> list[str]:
    """State which metric the inner CVs used instead of that of `score`, and what is not stored."""
    lines = []
    for metric in study.metrics:
        finished = [r for r in study.results if r.folds and r.metric_name == metric.name]
        own = [result for result in finished if result.inner_metric not in ("", metric.name)]
        if not own:
            continue
        inner = " or ".join(sorted({result.inner_metric for result in own}))
        where = " of some cells (see inner_metric in cells.csv)" * (len(own) < len(finished))
        line = f"Ranked by the stored values of {metric.name}; the inner CVs{where} used {inner}."
        if partial := [r for r in own if metric.name not in r.folds[0].random_scores]:
            stored = sorted({name for r in partial for name in list_stored_metrics(r)})
            line += (
                f" Results of fsbench 0.3.0 store only {format_list(stored)}, and have no "
                f"lift or curve in {metric.name}."
            )
        lines.append(line)
    return lines


def describe_pooling(study: Study) -> str:
    """Name the datasets whose `score` is no mean over folds."""
    names = {
        result.dataset.name
        for result in study.results
        if result.provenance.is_pooled or any("score" in fold.deviations for fold in result.folds)
    }
    if not names:
        return ""
    return (
        f"On {format_list(sorted(names))}, the metric was computed on the pooled predictions of "
        "all folds, since some test sets are too small for it or have a single target value."
    )


def format_seed_count(study: Study) -> str:
    """Return `3 seeds` or `up to 3 seeds`; an empty string if no cell has several."""
    counts = {len(list_repetitions(r)) for r in study.pooled.results if r.method.seeded}
    if max(counts, default=1) == 1:
        return ""
    return f"{'up to ' * (len(counts) > 1)}{max(counts)} seeds"
