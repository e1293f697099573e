"""Features as one matrix of numbers, in which each column is one original feature."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from ...core.arrays import Bools, Floats, Ints
from ...core.jit import kernel


@dataclass(frozen=True)
class Table:
    """Rows by features, with NaN for missing and the codes 0, 1, ... for nominal levels."""

    values: Floats
    """Shape (n, p) in column-major order, so `values.T` is C-contiguous. Never modified."""
    levels: Ints
    """The number of codes of each nominal column; 0 marks a numeric column."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @property
    def nominal(self) -> Bools:
        return self.levels > 0

    def select_rows(self, index: Ints) -> Self:
        return type(self)(np.take(self.values.T, index, axis=1).T, self.levels)

    def select_columns(self, index: Ints) -> Self:
        return type(self)(np.take(self.values.T, index, axis=0).T, self.levels[index])

    def find_varying(self) -> Bools:
        """Which columns differ between rows, if only in being missing."""
        return _find_varying(np.ascontiguousarray(self.values.T))

    def count_levels(self) -> tuple[Ints, Ints]:
        """Return the concatenated level counts of the nominal columns, and their offsets."""
        return _count_levels(np.ascontiguousarray(self.values.T), self.levels)


def encode_levels(values: Floats) -> Ints:
    """Nominal values as integers, with 0 for missing."""
    return np.asarray(np.fmax(values, -1) + 1, np.int64)


@kernel
def _count_levels(columns: Floats, levels: Ints) -> tuple[Ints, Ints]:
    starts, nominal, end = np.empty(len(levels), np.int64), 0, 0
    for size in levels:
        end += size + (size > 0)
    counts, end = np.zeros(end, np.int64), 0
    for j in range(len(levels)):
        if levels[j]:
            for value in columns[j]:
                counts[end + (int(value) + 1 if value >= 0 else 0)] += 1
            starts[nominal], nominal, end = end, nominal + 1, end + levels[j] + 1
    return counts, starts[:nominal]


@kernel
def _find_varying(columns: Floats) -> Bools:
    result = np.zeros(len(columns), np.bool_)
    for j in range(len(columns)):
        for value in columns[j]:
            if value != columns[j, 0] and not (np.isnan(value) and np.isnan(columns[j, 0])):
                result[j] = True
                break
    return result


def is_plain(array: Any, ndim: int) -> bool:
    """Whether `array` can skip scikit-learn's validation, which is slower than a small fit."""
    shaped = type(array) is np.ndarray and array.ndim == ndim and array.size > 0
    return shaped and array.dtype.kind in "biuf"


def as_table(X: Any) -> Table:
    """Encode an array, sparse matrix or DataFrame. Text and categorical columns are nominal."""
    if isinstance(X, Table):
        return X
    if isinstance(X, pd.DataFrame):
        return _from_frame(X)
    if not is_plain(X, 2):
        X = check_array(X, dtype=None, accept_sparse="csc", ensure_all_finite=False)
    if X.dtype.kind in "OSU":
        return _from_frame(pd.DataFrame(X))
    values = X.toarray(order="F") if sparse.issparse(X) else X
    return _build_finite_table(
        np.asfortranarray(values, np.float64), np.zeros(X.shape[1], np.int64)
    )


def _from_frame(frame: pd.DataFrame) -> Table:
    if frame.empty:
        raise ValueError(f"X has shape {frame.shape}: it needs at least one row and one column.")
    levels = np.zeros(frame.shape[1], np.int64)
    plain = np.array([dtype.kind in "biuf" for dtype in frame.dtypes])
    if plain.all():
        return _build_finite_table(
            np.asfortranarray(frame.to_numpy(np.float64, na_value=np.nan)), levels
        )
    values = np.empty(frame.shape, order="F")
    values[:, plain] = frame.iloc[:, plain].to_numpy(np.float64, na_value=np.nan)
    for j in np.flatnonzero(~plain):
        values[:, j], levels[j] = _encode_column(frame.iloc[:, j])
    return _build_finite_table(values, levels)


def _encode_column(column: pd.Series) -> tuple[Floats, int]:
    if column.dtype.kind in "mM":
        return (column - column.min()).dt.total_seconds().to_numpy(np.float64, na_value=np.nan), 0
    if column.dtype == "category" or any(isinstance(cell, str | bytes) for cell in column):
        # Codes go by first appearance, so that renaming or reordering levels changes nothing.
        codes, seen = pd.factorize(column)
        return np.where(codes < 0, np.nan, codes), max(len(seen), 1)
    return column.to_numpy(np.float64, na_value=np.nan), 0


def _build_finite_table(values: Floats, levels: Ints) -> Table:
    infinite = np.isinf(values).any(axis=0)
    if infinite.any():
        raise ValueError(
            f"Column {infinite.argmax()} of X contains infinity. Replace it with a number or NaN."
        )
    # Numba compiles a kernel again for read-only arrays, which pandas returns.
    return Table(values if values.flags.writeable else values.copy(order="F"), levels)
