"""Nearest-neighbour mutual information for dependent rows, with neighbours from other units."""

import numpy as np
from scipy.special import digamma

from ...core.arrays import Bools, Floats, Ints

LEVEL_DISTANCE = 1e6
"""Multiplies the codes of a discrete variable, so that no neighbour has another level."""


def estimate_information(x: Floats, y: Floats, rows: Ints, excluded: Bools, k: int) -> float:
    """Kraskov's estimate in bits, which is Ross's if a variable is discrete.

    It is the mean over `rows`, each of which ignores the rows in its row of the mask `excluded`.
    """
    x_distances, y_distances = (
        np.where(excluded, np.inf, np.abs(v[rows, None] - v)) for v in (x, y)
    )
    distances = np.sort(np.maximum(x_distances, y_distances), axis=1)
    # A small level has fewer neighbours, and one that only the row's own unit has, none.
    own_k = np.minimum(k, ((distances < LEVEL_DISTANCE / 2).sum(axis=1) + 1) // 2)
    radii = distances[np.arange(len(rows)), own_k - 1, None]
    total, within_x, within_y = (
        digamma(1 + mask.sum(axis=1))
        for mask in (~excluded, x_distances < radii, y_distances < radii)
    )
    terms = (digamma(np.maximum(own_k, 1)) + total - within_x - within_y)[own_k > 0]
    return float(terms.sum() / max(len(terms), 1) / np.log(2))
