"""Rows that an oversampler such as SMOTE interpolated between other rows of their class."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.distance import cdist

from ..dataset import DataError
from .ranks import RankedTable, Values

_MIN_DIMENSION = 4
_PROBE_COUNT = 40
_NEIGHBOUR_COUNT = 30
_MAX_CLASS_ROW_COUNT = 50_000


def check_not_interpolated(features: Mapping[str, Values], table: RankedTable) -> None:
    """Raise DataError if many rows of a class lie exactly on segments between two others.

    They connect the whole class, so no split can keep them on the side of their originals.
    """
    names = [name for name, kept in zip(table.names, table.is_continuous, strict=True) if kept]
    if not table.is_classification or len(names) < _MIN_DIMENSION:
        return
    rng = np.random.default_rng(0)
    for label in np.argsort(-np.bincount(table.labels), kind="stable")[:10]:
        rows = np.flatnonzero(table.labels == label)[:_MAX_CLASS_ROW_COUNT]
        points = np.column_stack([np.asarray(features[name])[rows] for name in names[:32]])
        points = np.unique(points[~np.isnan(points).any(axis=1)], axis=0)
        if len(points) <= _NEIGHBOUR_COUNT:
            continue
        points = points / np.maximum(np.abs(points).max(axis=0), 1e-300)
        points = (points - points.mean(axis=0)) / np.maximum(points.std(axis=0), 1e-12)
        probes = points[rng.permutation(len(points))[:_PROBE_COUNT]]
        if np.linalg.matrix_rank(probes, tol=0.1) < _MIN_DIMENSION:
            continue
        nearest = np.argsort(cdist(probes, points), axis=1)[:, 1 : _NEIGHBOUR_COUNT + 1]
        offsets = points[nearest] - probes[:, None]
        directions = offsets / np.maximum(np.linalg.norm(offsets, axis=2, keepdims=True), 1e-300)
        # Rows on a grid are collinear too, but differ in only a few columns.
        directions *= np.count_nonzero(offsets, axis=2, keepdims=True) >= _MIN_DIMENSION
        cosines = directions @ directions.transpose(0, 2, 1)
        if (fraction := np.mean(cosines.min(axis=(1, 2)) < -0.9999)) >= 0.25:
            raise DataError(
                f"About {fraction:.0%} of a class's rows lie exactly between two other rows, as "
                "after oversampling with SMOTE. Every split would then test on mixtures of "
                "training rows. Use the table from before the oversampling, or set "
                "dataset.split=shuffled if these rows are real measurements."
            )
