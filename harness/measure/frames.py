"""Build the long tables of a study from the results of one protocol, with pooled seeds."""

import json
from collections.abc import Iterator, Sequence

import pandas as pd

from ...core.metrics import METRICS
from ..results import CellResult, Fold
from .fold_means import compute_curve_metrics, get_constant_loss
from .metrics import compute_cell_metrics, list_metric_columns
from .seeds import list_repetitions

_TEXT_COLUMNS = ("dataset", "task", "method", "name", "family", "kind", "status", "reason")
_FOLD_KEYS = ("dataset", "method", "fold")


def build_cells_table(results: Sequence[CellResult]) -> pd.DataFrame:
    """Return a row for each result."""
    rows = [
        (d.name, d.task, m.label, m.name, m.family, m.kind, r.status, r.reason)
        for r in results
        for d, m in [(r.dataset, r.method)]
    ]
    metrics = pd.DataFrame([compute_cell_metrics(r) for r in results], dtype=float)
    columns = list_metric_columns()
    metrics = metrics.reindex(columns=[*columns, *sorted(set(metrics) - set(columns))])
    metrics = metrics.astype({"n_rows": "Int64", "n_features": "Int64"})
    details = pd.DataFrame(
        {
            "metric": pd.Series([r.metric_name for r in results]),
            "inner_metric": pd.Series([r.inner_metric or r.metric_name for r in results]),
            "constant_loss": pd.Series(map(get_constant_loss, results), dtype=float),
            "n_seeds": pd.Series([len(list_repetitions(r)) for r in results], dtype=int),
            "split": pd.Series([r.dataset.split for r in results]),
            "run_id": pd.Series([r.run_id for r in results]),
        }
    )
    return pd.concat([pd.DataFrame(rows, columns=_TEXT_COLUMNS), metrics, details], axis=1)


def build_folds_table(results: Sequence[CellResult]) -> pd.DataFrame:
    """Return a row for each fold, seed and evaluator, with every stored metric."""
    rows, metrics, tuning = [], [], []
    for keys, seed, fold in _iter_folds(results):
        for evaluator, values in fold.scores.items():
            rows.append((*keys, evaluator, values["score"], fold.random_score, fold.cohort, seed))
            metrics.append(values)
            parameters = json.dumps(fold.parameters, ensure_ascii=False) if fold.parameters else ""
            tuning.append((parameters, fold.inner_score))
    columns = [*_FOLD_KEYS, "evaluator", "score", "random_score", "cohort", "method_seed"]
    user_metrics = sorted({name for values in metrics for name in values} - {"score", *METRICS})
    return pd.concat(
        [
            pd.DataFrame(rows, columns=columns).astype({"method_seed": "Int64"}),
            pd.DataFrame(metrics, columns=[*METRICS, *user_metrics], dtype=float),
            pd.DataFrame(tuning, columns=["parameters", "inner_score"]).astype(
                {"inner_score": float}
            ),
        ],
        axis=1,
    )


def build_selections_table(results: Sequence[CellResult]) -> pd.DataFrame:
    """Return a row for each feature that was selected in a fold under a seed."""
    rows = (
        (*keys, feature, seed)
        for keys, seed, fold in _iter_folds(results)
        for feature in fold.features
    )
    table = pd.DataFrame(rows, columns=[*_FOLD_KEYS, "feature", "method_seed"])
    return table.astype({"method_seed": "Int64"})


def build_curves_table(results: Sequence[CellResult]) -> pd.DataFrame:
    """Return a row for each size and evaluator, with the mean score over folds and seeds."""
    rows = (
        (r.dataset.name, r.method.label, size, evaluator, score)
        for r in results
        for size, scores in compute_curve_metrics(r).items()
        for evaluator, score in scores.items()
    )
    return pd.DataFrame(rows, columns=["dataset", "method", "k", "evaluator", "score"])


def _iter_folds(
    results: Sequence[CellResult],
) -> Iterator[tuple[tuple[str, str, int], int | None, Fold]]:
    """Yield the values of `_FOLD_KEYS`, the seed if the method takes one, and the fold."""
    for result in results:
        # The seeds that finished in a failed cell are left out: alone, they would favour it.
        for repetition in list_repetitions(result) if result.folds else ():
            seed = repetition.method.seed if repetition.method.seeded else None
            for index, fold in enumerate(repetition.folds):
                yield (result.dataset.name, result.method.label, index), seed, fold
