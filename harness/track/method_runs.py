"""The runs that hold the rows of summary.csv, and the headline of the summary run."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from typing import Any

import pandas as pd

from ...core.metrics import Metric
from ..hashing import compute_digest
from ..measure.fold_means import compute_curve_metrics, get_constant_loss
from ..measure.pivot import FAILURES
from ..measure.study import Study
from ..measure.summary import get_summary_name
from ..results import CellResult
from .run_schema import (
    RUN_COLOUR,
    Entry,
    Manifest,
    add_log_runtime,
    build_commit_tags,
    compute_run_colour,
    format_run_name,
    sanitize_fields,
    sanitize_metrics,
)

POSITION = "position"
"""The metric that holds the number of the run's row in summary.csv, from 1."""


def map_score_columns(study: Study) -> dict[str, Metric]:
    """Return the summary's column for each metric of `score`, in a study of one protocol."""
    is_single_dataset = study.pooled.rankings.pairs_folds
    return {get_summary_name(metric, is_single_dataset): metric for metric in study.metrics}


def get_curve_key(result: CellResult, study: Study) -> str:
    """Return the key of the method run's curve to which `result` contributes."""
    return "curve" if len(study.metrics) == 1 else f"curve.{result.metric_name}"


def compute_method_identities(study: Study, manifest: Manifest) -> list[str]:
    """Return an identity for each row of the summary. Tests involve all rows, so each does too."""
    if not study.results:
        return []
    table = compute_digest(sorted(manifest.cells), study.summary.to_csv())
    return [compute_digest(table, index) for index in range(len(study.summary))]


def build_method_entries(study: Study, identities: list[str]) -> Iterator[Entry]:
    """Yield an entry for each row of the summary, with the role `inactive_method`."""
    numbered = enumerate(identities, 1)
    for label, part in study.by_protocol.items():
        curves, score_columns = _average_curves(part.pooled), map_score_columns(part)
        for row in part.summary.to_dict("records"):
            (position, identity), method = next(numbered), row["method"]
            texts, values = _split_row(row)
            values = _alias_scores(values, score_columns) | add_log_runtime(values)
            values[POSITION] = position
            yield Entry(
                "inactive_method",
                identity,
                format_run_name(method, label),
                params=sanitize_fields(texts | {"protocol": label}),
                tags={RUN_COLOUR: compute_run_colour(method)},
                metrics=sanitize_metrics(
                    [*((name, value, 0) for name, value in values.items()), *curves[method]]
                ),
            )


def build_headline_entry(study: Study) -> Entry:
    """Return the counts, the best method of each kind and the commit, for the summary run."""
    results = study.results
    values: dict[str, float] = {
        "n_cells": len(results),
        "n_methods": study.summary.method.nunique() if results else 0,
        "n_datasets": len({result.dataset.name for result in results}),
        "n_failed": sum(result.status in FAILURES for result in results),
    }
    origin = results[-1].provenance if results else None
    tags = build_commit_tags(origin.commit, origin.dirty) if origin else {}
    for label, part in study.by_protocol.items() if results else ():
        rows = {row["method"]: row for row in part.summary.to_dict("records")}
        for group in part.pooled.rankings.kinds:
            if group.leaders:
                prefix = f"best.{group.name}" + f" {label}" * bool(label)
                tags[prefix] = ", ".join(group.leaders)
                _, best = _split_row(rows[group.leaders[0]])
                values |= {f"{prefix}.{name}": value for name, value in best.items()}
    metrics = sanitize_metrics([(name, value, 0) for name, value in values.items()])
    entry = Entry("summary", "", "summary", tags=sanitize_fields(tags), metrics=metrics)
    return replace(entry, identity=compute_digest(entry.tags, metrics))


def _split_row(row: dict[Any, Any]) -> tuple[dict[str, str], dict[str, float]]:
    """Return the text columns and the numeric columns of a row, without missing values."""
    defined = {name: value for name, value in row.items() if pd.notna(value)}
    texts = {name: value for name, value in defined.items() if isinstance(value, str)}
    return texts, {name: float(value) for name, value in defined.items() if name not in texts}


def _alias_scores(values: dict[str, float], score_columns: dict[str, Metric]) -> dict[str, float]:
    """Return `score` and `lift` if all datasets share one metric: two are never averaged."""
    if len(score_columns) != 1:
        return {}
    ((column, metric),) = score_columns.items()
    return {
        "score": metric.sign * values.get(column, math.nan),
        "lift": values.get(f"lift_{column}", math.nan),
    }


def _average_curves(study: Study) -> dict[str, list[tuple[str, float, int]]]:
    """By method: the key, the mean score over datasets and the subset size of each point.

    Datasets have different sizes. Each contributes its score at the largest size that does not
    exceed the point's, so that all points of a curve are means over the same datasets.
    """
    curves: dict[tuple[str, str], list[dict[int, float]]] = defaultdict(list)
    for result in study.results:
        if curve := compute_curve_metrics(result):
            unit = 1.0 if study.rankings.pairs_folds else get_constant_loss(result) or 1.0
            curves[result.method.label, get_curve_key(result, study)].append(
                {size: fmean(scores.values()) / unit for size, scores in curve.items()}
            )
    points: dict[str, list[tuple[str, float, int]]] = defaultdict(list)
    for (method, key), by_dataset in curves.items():
        table = pd.DataFrame(by_dataset).sort_index(axis=1).ffill(axis=1).dropna(axis=1)
        points[method] += [(key, mean, size) for size, mean in table.mean().to_dict().items()]
    return points
