"""Correlations of columns with the target, from which ANOVA, Pearson and Spearman all follow."""

from collections.abc import Callable

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.jit import kernel, vector_kernel
from ..core.covariates import MIN_RESIDUAL, build_basis, residualise_columns
from ..core.design import standardise_columns
from ..core.problem import Problem
from ..core.table import Table

# The number of cells in a block of columns, which fits in the CPU cache.
BLOCK_CELLS = 2**16
# A correlation below this is 0, so that uncorrelated columns tie.
CORRELATION_TOLERANCE = 1e-13


def split_blocks(columns: Ints, n_rows: int) -> list[Ints]:
    """Split the column indices into blocks of about `BLOCK_CELLS` cells."""
    width = max(4, BLOCK_CELLS // n_rows)
    return [columns[start : start + width] for start in range(0, len(columns), width)]


def compute_ranks(columns: Floats) -> Floats:
    """Ranks from 1/2 to n - 1/2 along each row. Equal values share their mean; NaN stays NaN."""
    # An argsort is many times slower than a sort where most values are equal, as in word counts.
    return _compute_midranks(columns, np.sort(columns, axis=1))


@kernel
def _compute_midranks(columns: Floats, ordered: Floats) -> Floats:
    n = columns.shape[1]
    out, distinct, differences = np.empty(columns.shape), np.empty(n), np.empty(n)
    starts, position = np.empty(n + 1, np.int64), np.empty(n, np.uint64)
    for j in range(len(columns)):
        x, present, count = columns[j], n, 0
        while present > 1 and np.isnan(ordered[j, present - 1]):
            present -= 1
        for i in range(present):
            if i == 0 or ordered[j, i] != ordered[j, i - 1]:
                distinct[count], starts[count] = ordered[j, i], i
                count += 1
        starts[count] = present
        # A binary search for all rows in step has no branch to mispredict.
        for i in range(n):
            position[i] = 0
        while count > 1:
            half = np.uint64(count // 2)
            for i in range(n):
                differences[i] = x[i] - distinct[position[i] + half]
            # In one loop, the compiler turns the comparison into a branch on some processors.
            for i in range(n):
                position[i] += half * np.uint64(differences[i] >= 0)
            count -= count // 2
        for i in range(n):
            rank = (starts[position[i]] + starts[position[i] + np.uint64(1)]) / 2
            out[j, i] = rank if x[i] == x[i] else np.nan
    return out


def build_outputs(problem: Problem) -> tuple[Floats, Floats]:
    """The standardised outputs with the covariates partialled out, and the covariates' basis."""
    outputs = standardise_columns(problem.encode_outputs())
    if problem.covariates is None:
        return outputs, outputs[:, :0]
    basis = build_basis(problem.covariates)
    return standardise_columns(residualise_columns(outputs, basis)), basis


def compute_associations(
    table: Table, outputs: Floats, basis: Floats, strength: Callable[[Floats], Floats]
) -> Floats:
    """For each column, the `strength` of its correlations with the outputs, given the basis.

    `strength` maps (columns, outputs) correlations to one score per column. A nominal column takes
    the best of its levels, whose indicators are never built.
    """
    output_count = outputs.shape[1]

    def compute_strength(correlations: Floats) -> Floats:
        if basis.size:
            # The outputs are orthogonal to the basis, so only the column's variance changes.
            correlations, explained = np.hsplit(correlations, [output_count])
            left = 1 - np.square(explained).sum(axis=1, keepdims=True)
            correlations = correlations / np.sqrt(np.where(left > MIN_RESIDUAL, left, np.inf))
        return strength(np.where(np.abs(correlations) < CORRELATION_TOLERANCE, 0.0, correlations))

    outputs = np.ascontiguousarray(np.vstack((outputs.T, basis.T)))
    columns = np.ascontiguousarray(table.values.T)
    scores = compute_strength(_compute_correlations(columns, outputs, table.levels))
    for block in split_blocks(np.flatnonzero(table.nominal), table.levels.max() * len(outputs) + 1):
        starts = np.r_[0, np.cumsum(table.levels[block] + 1)]
        by_level = compute_strength(_compute_level_correlations(columns, outputs, block, starts))
        scores[block] = np.maximum.reduceat(by_level, starts[:-1])
    return scores


@kernel
def _compute_level_correlations(
    columns: Floats, outputs: Floats, among: Ints, starts: Ints
) -> Floats:
    """Correlate each level's indicator, missing first, with each output; 0 for a constant."""
    n = columns.shape[1]
    sums, counts = np.zeros((starts[-1], len(outputs))), np.zeros(starts[-1])
    for position in range(len(among)):
        x = columns[among[position]]
        for i in range(n):
            level = starts[position] + (int(x[i]) + 1 if x[i] == x[i] else 0)
            counts[level] += 1
            for c in range(len(outputs)):
                sums[level, c] += outputs[c, i]
    for level in range(len(counts)):
        spread = np.sqrt(counts[level] * (n - counts[level]))
        for c in range(len(outputs)):
            sums[level, c] = sums[level, c] / spread if spread else 0.0
    return sums


@vector_kernel
def _compute_correlations(columns: Floats, outputs: Floats, levels: Ints) -> Floats:
    """Correlate each mean-imputed numeric column with each standardised output; 0 if nominal."""
    n = columns.shape[1]
    out, z = np.zeros((len(columns), len(outputs))), np.empty(n)
    # Subtracting a value of the column removes its offset. This exact factor keeps sums finite.
    shrink = 0.5 ** np.ceil(np.log2(2 * n))
    for j in range(len(columns)):
        if levels[j]:
            continue
        x, first = columns[j], 0
        while first < n - 1 and np.isnan(x[first]):
            first += 1
        origin, total, size, count = x[first] * shrink, 0.0, 0.0, 0
        for i in range(n):
            z[i] = x[i] * shrink - origin if x[i] == x[i] else 0.0
            total, size, count = total + z[i], size + abs(z[i]), count + (x[i] == x[i])
        if size == 0:
            continue
        mean, unit, squares = total / count, 1 / max(size, 1e-308), 0.0
        for i in range(n):
            z[i] = (z[i] - mean) * unit if x[i] == x[i] else 0.0
            squares += z[i] * z[i]
        for c in range(len(outputs)):
            product = 0.0
            for i in range(n):
                product += z[i] * outputs[c, i]
            out[j, c] = product / np.sqrt(n * squares)
    return out
