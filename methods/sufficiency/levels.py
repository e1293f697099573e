"""Discretisation for subsets: quantile bins that preserve a perfect separator."""

import numpy as np

from ..core.problem import Problem
from ..information.counting import Columns, Variable, discretise_problem, round_to_zero


def as_levels(problem: Problem, bins: int) -> tuple[Columns, Variable]:
    """Like `discretise_problem`, but a column with an interval for each class is cut between them.

    A quantile bin would straddle the boundary, and the column would then need noise columns
    beside it to be sufficient. Missing values stay a level of their own.
    """
    columns, y = discretise_problem(problem, bins)
    if not problem.n_classes or y.size > bins:
        return columns, y
    by_class = [problem.table.values[y.codes == k] for k in range(y.size)]
    low = np.sort([np.fmin.reduce(values) for values in by_class], axis=0)
    high = np.sort([np.fmax.reduce(values) for values in by_class], axis=0)
    # A class with only missing values has NaN for both ends, and so overlaps no other.
    apart = np.flatnonzero(~(high[:-1] >= low[1:]).any(axis=0) & ~problem.table.nominal)
    spoiled = apart[
        round_to_zero(columns.compute_entropies(y, apart) - columns.compute_entropies(among=apart))
        > 0
    ]
    missing = np.isnan(problem.table.values[:, spoiled].T)
    columns.codes[spoiled] = np.where(missing, y.size, y.codes)
    columns.sizes[spoiled] = y.size + missing.any(axis=1)
    return columns, y
