"""The covariates as one discrete variable, on which the counting methods condition."""

import math

import numpy as np

from ..core.covariates import build_basis
from ..core.design import standardise_columns
from ..core.problem import Problem
from ..core.table import as_table
from .counting import Columns, Variable

# The least mean number of rows in a stratum. Exact levels are worth more sparsity than bins.
_MIN_ROWS_BINNED, _MIN_ROWS_EXACT = 40, 10


def stratify_covariates(problem: Problem, bins: int) -> Variable | None:
    """The joint variable of the binned covariates, or None without covariates.

    Too many strata would leave nothing to count in each. They are then replaced by bins of the
    covariates' linear prediction of the target, a prognostic score.
    """
    if problem.covariates is None:
        return None
    columns, row_count = Columns.build(problem.covariates, bins), len(problem.y)
    joint = columns.join(range(len(columns)))
    is_exact = (problem.covariates.nominal | (columns.sizes < bins)).all()
    limit = row_count // (_MIN_ROWS_EXACT if is_exact else _MIN_ROWS_BINNED)
    if joint.size <= max(bins + 1, limit):
        return joint
    basis = build_basis(problem.covariates)
    directions = np.linalg.svd(
        basis.T @ standardise_columns(problem.encode_outputs()), full_matrices=False
    )[0]
    scores = (basis @ directions[:, : 2 if problem.n_classes > 2 else 1]).round(9)
    columns = Columns.build(
        as_table(scores), bins if scores.shape[1] == 1 else math.isqrt(bins) + 1
    )
    return columns.join(range(len(columns)))
