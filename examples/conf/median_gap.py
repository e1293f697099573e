"""A user-defined method: a function of (X, y) that returns one score for each feature."""

import numpy as np
from numpy.typing import NDArray


def score_features(
    X: NDArray[np.float64], y: NDArray[np.int64], quantile: float
) -> NDArray[np.float64]:
    """Return the range of the per-class quantiles of each feature, in standard deviations."""
    centers = [np.quantile(X[y == label], quantile, axis=0) for label in np.unique(y)]
    return np.ptp(centers, axis=0) / X.std(axis=0)
