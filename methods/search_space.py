"""The candidates of a parameter search."""

from itertools import chain
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

Parameters = dict[str, Any]

_MAX_SHUFFLED = 1_000_000


def list_grid_names(grid: Any) -> list[str]:
    """Validate `grid` as `GridSearchCV` does, and return the names of its parameters."""
    return list(dict.fromkeys(chain.from_iterable(ParameterGrid(grid).param_grid)))


def sample_candidates(
    grid: Any, defaults: Parameters, count: int | None, seed: int
) -> list[Parameters]:
    """Return `defaults`, then distinct points of `grid` up to `count` candidates in all.

    The points are in the order of the grid, and those of a smaller `count` are among them.
    """
    points, rng = ParameterGrid(grid), np.random.default_rng(seed)
    order = rng.choice(len(points), min(len(points), _MAX_SHUFFLED), replace=False)
    chosen = {-1: defaults}
    for index in map(int, order):
        if len(chosen) == count:
            break
        candidate = defaults | points[index]
        if not any(_are_equal(candidate, other) for other in chosen.values()):
            chosen[index] = candidate
    return [chosen[index] for index in sorted(chosen)]


def _are_equal(first: Parameters, second: Parameters) -> bool:
    """1 and 1.0 differ: as a size, one is a count and the other a fraction."""
    return all(
        value is (other := second[name])
        or (isinstance(value, float) == isinstance(other, float) and np.array_equal(value, other))
        for name, value in first.items()
    )
