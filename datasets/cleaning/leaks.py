"""Columns that give the target away, as its code or the amount that it was cut from do."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln, xlogy

from ...core.arrays import Ints
from .cells import Floats
from .types import Reader

_SCREENED_ROWS = 100
_SCREENED_PAIRS, _SAMPLED_PAIRS = 150, 20_000
_MIN_ROWS = 20
_MIN_AGREEMENT = 0.95
_HINT = "(see dataset.drop, dataset.groups)"


def find_leak_suspects(reader: Reader, y: pd.Series, features: pd.DataFrame) -> tuple[str, ...]:
    """Name the features that determine or nearly copy the resolved target, and add the notes."""
    detector, suspects = _LeakDetector(y, features.shape[1] + 1), []
    for name, values in _iterate_columns(features):
        nominal = isinstance(values, pd.Categorical)
        x: Any = values
        x = np.where(x.codes < 0, np.nan, x.codes) if nominal else x
        if detector.determines_target(x, nominal=nominal):
            reason = "the target follows from it alone"
        elif detector.is_near_copy(x, nominal=nominal):
            reason = "it is nearly a copy of the target"
        else:
            continue
        reader.notes_by_text[f"Possible leak, since {reason} {_HINT}"].append(name)
        suspects.append(name)
    return tuple(suspects)


def _iterate_columns(features: pd.DataFrame) -> Iterator[tuple[str, Floats | pd.Categorical]]:
    """Numeric columns are converted in blocks, since pandas takes seconds over 100,000 Series."""
    step = 1_000_000 // max(len(features), 1) + 1
    for start in range(0, features.shape[1], step):
        block = features.iloc[:, start : start + step]
        nominal = np.array([isinstance(dtype, pd.CategoricalDtype) for dtype in block.dtypes])
        numeric = iter(block.iloc[:, ~nominal].to_numpy(np.float64).T)
        for name, is_nominal in zip(block.columns.tolist(), nominal, strict=True):
            yield name, block[name].array if is_nominal else next(numeric)


class _LeakDetector:
    """Compares the columns of one table with its target. Chance alone passes 1 table in 1,000."""

    def __init__(self, target: pd.Series, n_columns: int) -> None:
        self._y, values = pd.factorize(target, sort=True)
        self._ordered = target.dtype != "category" or len(values) == 2
        self._needed = np.log(2000 * n_columns)
        self._step = len(target) // _SCREENED_ROWS + 1
        self._is_quantity = target.dtype != "category"
        self._is_discrete = len(values) <= len(target) / 3
        # Random pairs of rows, of which the second has the greater target value.
        pairs = np.random.default_rng(0).integers(len(target), size=(2, _SAMPLED_PAIRS))
        pairs = np.take_along_axis(pairs, self._y[pairs].argsort(axis=0), axis=0)
        self._pairs = pairs[:, self._y[pairs[0]] != self._y[pairs[1]]]
        self._screened_pairs = self._pairs[:, :_SCREENED_PAIRS].copy()
        # Random pairs of rows with one target value.
        rows = np.unique(pairs)
        rows = rows[np.argsort(self._y[rows], kind="stable")]
        equal = np.stack([rows[:-1], rows[1:]])[:, self._y[rows[:-1]] == self._y[rows[1:]]]
        self._equal_pairs = equal[:, :: equal.shape[1] // _SCREENED_PAIRS + 1].copy()

    def is_near_copy(self, x: Floats, *, nominal: bool) -> bool:
        """Whether nearly all present values are the target's, under some recoding."""
        # A few pairs of rows rule out nearly every column.
        rising, falling, tied = _compare_pairs(x, self._screened_pairs)
        if tied > rising + falling:
            return False
        if self._is_quantity and not nominal and min(rising, falling) <= (rising + falling) / 5:
            rising, falling, tied = _compare_pairs(x, self._pairs)
            # A wrong row is in twice its share of the pairs, and half of those agree by chance.
            concordant = max(rising, falling) > _MIN_AGREEMENT * (rising + falling + tied)
            if concordant and np.count_nonzero(x == x) >= _MIN_ROWS:
                y = self._y[x == x]
                if len(y) - np.bincount(y).max() > self._needed:
                    return True
        if not self._is_discrete:
            return False
        rising, falling, tied = _compare_pairs(x, self._equal_pairs)
        return tied >= rising + falling and self._is_recoding(x)

    def _is_recoding(self, x: Floats) -> bool:
        """Whether a one-to-one map from the target's values gives nearly all present values."""
        present = x == x
        y, codes = self._y[present], pd.factorize(x[present])[0]
        if len(y) < _MIN_ROWS:
            return False
        cells = pd.DataFrame({"y": y, "x": codes}).value_counts().reset_index()
        matched = cells.drop_duplicates("y").drop_duplicates("x")
        # The first row of each target value agrees by construction.
        free_rows = len(y) - cells["y"].nunique()
        if len(y) - matched["count"].sum() > (1 - _MIN_AGREEMENT) * free_rows:
            return False
        # A constant column agrees with a very imbalanced target, so the other classes must agree.
        in_majority, has_its_code = y == matched["y"].iloc[0], codes == matched["x"].iloc[0]
        if matched["count"].iloc[1:].sum() < 0.75 * np.count_nonzero(~in_majority):
            return False
        table = np.bincount(2 * in_majority + has_its_code, minlength=4).reshape(2, 2)
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(y)
        log_likelihood_ratio = (xlogy(table, table) - xlogy(table, expected)).sum()
        return bool(free_rows >= len(y) / 2 and log_likelihood_ratio > self._needed)

    def determines_target(self, x: Floats, *, nominal: bool) -> bool:
        """Whether the target follows from this column alone, wherever it has a value."""
        # Nearly every column fails on a few rows, which saves sorting them all.
        for step in dict.fromkeys((self._step, 1)):
            part, y = x[::step], self._y[::step]
            order = part.argsort()[: np.count_nonzero(part == part)]
            part, y = part[order], y[order]
            tied, change = part[1:] == part[:-1], y[1:] - y[:-1]
            if change[tied].any():
                return False
            monotone = self._ordered and not nominal and not (change > 0).any() & (change < 0).any()
            if not (monotone or tied.any()) and step == 1:
                return False
            if not (monotone or nominal) and (part != np.floor(part)).any():
                return False
        if len(y) < max(_MIN_ROWS, len(x) / 2):
            return False
        counts = np.bincount(y)
        if monotone:  # One of all the orders in which the target's values could come.
            return bool(gammaln(len(y) + 1) - gammaln(counts + 1).sum() > self._needed)
        # Rows that agree only since they are copies of one observation say nothing.
        repeats = tied.sum() > len(y) / 2 - 1
        return bool(repeats and tied.sum() * np.log(len(y) / counts.max()) > self._needed)


def _compare_pairs(x: Floats, pairs: Ints) -> tuple[int, int, int]:
    """In how many pairs of rows `x` rises, falls and is tied. A missing value counts for none."""
    first, second = x[pairs]
    rising, falling = np.count_nonzero(first < second), np.count_nonzero(first > second)
    return int(rising), int(falling), int(np.count_nonzero(first == second))
