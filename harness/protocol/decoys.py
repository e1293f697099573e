"""The columns that `noise` adds: shuffled copies, corrupted copies or products of real columns.

The last two follow Cherepanova et al. (2023). No kind reads the target, and none depends on the
order or the names of the columns.
"""

import numpy as np
from scipy.special import ndtri

from ...core.arrays import Floats
from ...core.folds import encode_values
from ...core.splitters import Splitter
from ...methods.core.table import Table
from .column_hashes import hash_columns

NOISE_KINDS = ("shuffled", "corrupted", "products")


def add_decoys(
    table: Table, names: tuple[str, ...], splitter: Splitter, kind: str, count: int, seed: int
) -> tuple[Table, tuple[str, ...]]:
    """Return the table and its column names with `count` decoys appended."""
    hashes, width = hash_columns(table.values.T, seed).tolist(), len(names)
    order = sorted(range(width), key=hashes.__getitem__)
    sources = np.resize(order, count)
    extended = table.select_columns(np.r_[np.arange(width), sources])
    labels = dict.fromkeys(names)
    for index, source in enumerate(sources):
        rng = np.random.default_rng([index, hashes[source]])
        column, label = extended.values[:, width + index], f"{names[source]} ({kind})"
        if kind == "shuffled":
            _shuffle_column(column, splitter, rng)
        elif kind == "corrupted":
            _corrupt_column(column, bool(table.levels[source]), splitter, rng)
        else:
            # Each pass over the columns pairs them at a larger offset, so pairs repeat last.
            partner = order[(index + 1 + index // width % max(width - 1, 1)) % width]
            column[:] = _multiply_columns(table, source, partner, rng)
            extended.levels[width + index] = 0
            label = f"{names[source]} * {names[partner]} (product)"
        while label in labels:
            label = f"{label[:-1]} again)"
        labels[label] = None
    return extended, tuple(labels)


def _shuffle_column(column: Floats, splitter: Splitter, rng: np.random.Generator) -> None:
    if splitter.has_dependent_rows:
        # Units are fewer than rows, so real noise has chance effects that row by row lacks.
        splitter.permute_columns(column[None], int(rng.integers(2**31)))
    else:
        rng.shuffle(column)


def _corrupt_column(
    column: Floats, is_nominal: bool, splitter: Splitter, rng: np.random.Generator
) -> None:
    """Corrupt `column` in place. It keeps its distribution, so that only y can expose it.

    Numeric values are reordered by their normal scores plus normal noise of equal variance.
    Half of a nominal column's values are replaced by those of a shuffled copy.
    """
    scores = _compute_normal_scores(column, splitter, rng)
    noise = scores.copy()
    _shuffle_column(noise, splitter, rng)
    if is_nominal:
        replacement = column.copy()
        _shuffle_column(replacement, splitter, rng)
        np.copyto(column, replacement, where=noise > 0)
    else:
        present = np.flatnonzero(~np.isnan(column))
        column[present[np.argsort((scores + noise)[present])]] = np.sort(column[present])


def _compute_normal_scores(column: Floats, splitter: Splitter, rng: np.random.Generator) -> Floats:
    """Normal quantiles of the ranks. Ties are broken at random, for a whole group at once."""
    row_count = len(column)
    tie_breakers = [rng.random(row_count)]
    if splitter.groups is not None:
        tie_breakers.append(rng.random(row_count)[encode_values(splitter.groups)])
    order, scores = np.lexsort((*tie_breakers, column)), np.empty(row_count)
    # Missing values sort last. They get scores of their own, which keeps the others' variance 1.
    for rows in np.split(order, [np.count_nonzero(~np.isnan(column))]):
        scores[rows] = ndtri(np.arange(1, len(rows) + 1) / (len(rows) + 1))
    return scores


def _multiply_columns(table: Table, first: int, second: int, rng: np.random.Generator) -> Floats:
    """A nominal factor is the indicator of one level, drawn in proportion to its frequency."""
    product = np.ones(table.shape[0])
    for index in (first, second):
        factor = table.values[:, index]
        if table.levels[index] and len(present := factor[~np.isnan(factor)]):
            factor = np.where(np.isnan(factor), np.nan, factor == rng.choice(present))
        with np.errstate(over="ignore"):
            product *= factor
    return np.nan_to_num(product, nan=np.nan)  # Replaces infinity with the largest float.
