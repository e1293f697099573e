"""Information measures straight from their definitions, as references."""

from collections import Counter
from math import log2

import numpy as np


def compute_entropy(*columns):
    """The joint entropy of columns, in bits."""
    counts = Counter(zip(*(np.asarray(column).tolist() for column in columns), strict=True))
    n = counts.total()
    return -sum(count / n * log2(count / n) for count in counts.values())


def compute_information(a, b, *given):
    return (
        compute_entropy(a, *given)
        + compute_entropy(b, *given)
        - compute_entropy(a, b, *given)
        - compute_entropy(*given)
    )


def compute_uncertainty(a, b):
    return 2 * compute_information(a, b) / (compute_entropy(a) + compute_entropy(b))


def make_related_table(seed, rows=150, columns=8, classes=3):
    """Columns of up to five levels that depend on the class and on each other."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, classes, rows)
    made = [y]
    for _ in range(columns):
        levels = rng.integers(2, 6)
        parent = made[rng.integers(len(made))] % levels
        made.append(np.where(rng.random(rows) < 0.55, parent, rng.integers(0, levels, rows)))
    return np.column_stack(made[1:]), y
