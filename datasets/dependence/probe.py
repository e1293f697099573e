"""A quick model's score under a split, which shows whether the choice between two matters."""

import numpy as np

from ...core.arrays import Ints
from ...core.splitters import Splitter
from .ranks import RankedTable

_MAX_ROW_COUNT = 4000
_RUN_LENGTH = 50


def score_split(table: RankedTable, splitter: Splitter, rows: Ints) -> float:
    """The pooled balanced accuracy or R² of 15 extra trees on `rows`, and at least chance."""
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor  # Few tables need it.

    X, y, labels = table.ranks[rows], table.target[rows], table.labels[rows]
    if not table.names:
        return 0.0
    model = (ExtraTreesClassifier if table.is_classification else ExtraTreesRegressor)(
        15, max_features=min(len(table.names), 8), random_state=0
    )
    splits = splitter.take_rows(rows).make_folds(labels, 5, 0)
    predicted = np.concatenate([model.fit(X[a], y[a]).predict(X[b]) for a, b in splits])
    truth = np.concatenate([y[test] for _, test in splits])
    if not table.is_classification:
        return max(0.0, float(1 - np.mean(np.square(truth - predicted)) / max(truth.var(), 1e-12)))
    recalls = [np.mean(predicted[truth == label] == label) for label in np.unique(truth)]
    return float(max(np.mean(recalls), 1 / len(recalls)))


def sample_probe_rows(splitter: Splitter, row_count: int) -> Ints:
    """Whole groups or runs of consecutive rows, since thinning them would hide their leak."""
    rows = np.arange(row_count)
    if row_count <= _MAX_ROW_COUNT:
        return rows
    units = splitter.groups
    if units is None or 100 * np.bincount(units).max() > 5 * _MAX_ROW_COUNT:
        sequence = rows if splitter.time is None else splitter.time
        units = np.argsort(np.argsort(sequence, kind="stable")) // _RUN_LENGTH
    priorities = np.random.default_rng(0).random(units.max() + 1)[units]
    return np.sort(np.argsort(priorities, kind="stable")[:_MAX_ROW_COUNT])
