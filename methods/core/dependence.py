"""Design effects: the loss of effective sample size that dependent rows cause."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.special import ndtr

from ...core.arrays import Bools, Floats, Ints
from ...core.folds import encode_values
from .design import standardise_columns
from .problem import Problem

MIN_DESIGN_EFFECT = 1.5
"""A smaller design effect can be estimation error, so it changes no method's estimator."""
_MAX_INDICATORS = 8
_BLOCK_CELLS = 2**20
_MIN_WINDOW_COUNT = 20
_ALPHA = 0.01


@dataclass(frozen=True)
class Dependence:
    """Two rows are dependent if their `positions` differ by at most `radius`."""

    positions: Ints
    """A code for each row's unit, or its rank in a series."""
    radius: int
    """0 for units."""

    @classmethod
    def from_problem(cls, problem: Problem) -> Self | None:
        """The dependence that the problem's splitter declares, or None for independent rows."""
        splitter, row_count = problem.splitter, len(problem.y)
        for units in (splitter.groups, None if splitter.span > 1 else splitter.duplicates):
            if units is not None and 1 < (codes := encode_values(units)).max() + 1 < row_count:
                return cls(codes, 0)
        sequence = splitter.position if splitter.time is None else splitter.time
        if sequence is None or splitter.span < 2:
            return None
        radius = max(1, min(splitter.span - 1, row_count // _MIN_WINDOW_COUNT))
        return cls(np.argsort(np.argsort(sequence, kind="stable")), radius)

    def find_dependent_rows(self, rows: Ints) -> Bools:
        """For each of `rows`, a mask of all rows that depend on it, itself included."""
        own = self.positions[rows, None]
        return (self.positions >= own - self.radius) & (self.positions <= own + self.radius)

    def estimate_design_effects(
        self, codes: NDArray[Any], target: NDArray[Any], cells: NDArray[Any] | None = None
    ) -> Floats:
        """For each of (p, n) discrete columns, the rows that are worth one independent row.

        A statistic of association with the discrete `target` is inflated by this factor:
        1 + sum of r_x r_y over the other rows, where r is a variable's correlation between two
        rows (Kish's design effect for units, Bartlett's formula for a series). It is near 1 unless
        both variables are correlated between rows. Each variable counts with the most correlated
        of its codes and its indicators. `cells` are the cells of a variable to condition on.
        """
        outputs = np.vstack(list(_expand_codes(target[None])))
        if cells is not None:
            sizes = np.maximum(np.bincount(cells), 1)
            residuals = [row - (np.bincount(cells, row) / sizes)[cells] for row in outputs]
            outputs = np.vstack([outputs, *residuals])
        of_target, effects = self._correlate_rows(outputs), np.ones(len(codes))
        step = max(1, _BLOCK_CELLS // len(target))
        for block in (slice(start, start + step) for start in range(0, len(codes), step)):
            for series in _expand_codes(codes[block]):
                inflation = (self._correlate_rows(series) @ of_target.T).max(axis=1)
                effects[block] = np.maximum(effects[block], 1 + inflation)
        return effects

    def estimate_pair_effects(self, columns: Floats, outputs: Floats) -> Floats:
        """The (p, K) design effects of correlations between (p, n) and (K, n) numeric variables."""
        inflation = self._correlate_rows(columns) @ self._correlate_rows(outputs).T
        return np.asarray(np.maximum(1 + inflation, 1))

    def estimate_test_effects(
        self,
        problem: Problem,
        codes: NDArray[Any],
        target: NDArray[Any],
        cells: NDArray[Any] | None = None,
    ) -> Floats:
        """The design effects by which a test divides, given the problem behind the codes.

        A random walk is worth only a few rows, too few for any column to be significant. So a
        column whose increments correlate with the target's, which is not spurious, gets 1.
        """
        effects = self.estimate_design_effects(codes, target, cells)
        if self.radius and len(target) > 2:
            effects[self._test_increments(problem) & ~problem.table.nominal] = 1
        return effects

    def _test_increments(self, problem: Problem) -> Bools:
        """A z-test that allows for autocorrelated increments and for shared volatility."""
        order = np.argsort(self.positions)
        x, y = (
            standardise_columns(np.diff(standardise_columns(values)[order], axis=0))
            for values in (problem.table.values, problem.encode_outputs())
        )
        steps = type(self)(np.arange(len(x)), self.radius)
        effects = steps.estimate_pair_effects(x.T, y.T)
        z = np.abs(x.T @ y) / np.sqrt(effects * np.maximum(np.square(x).T @ np.square(y), 1e-12))
        return np.asarray(2 * ndtr(-z.max(axis=1)) < _ALPHA / z.size)

    def _correlate_rows(self, series: Floats) -> Floats:
        """Correlations within a unit or at each lag, times the root of the pairs for each row."""
        row_count = series.shape[1]
        series = series[:, np.argsort(self.positions, kind="stable")]
        series -= series.mean(axis=1, keepdims=True)
        squares = np.maximum(np.square(series).sum(axis=1, keepdims=True), 1e-12)
        if self.radius:
            length = fft.next_fast_len(2 * row_count, real=True)
            products = fft.irfft(np.abs(fft.rfft(series, length)) ** 2, length)
            return np.asarray(np.sqrt(2) * products[:, 1 : row_count // 2 + 1] / squares)
        sizes = np.bincount(self.positions)
        sums = np.add.reduceat(series, np.cumsum(sizes) - sizes, axis=1)
        pairs_per_row = sizes @ (sizes - 1) / row_count
        excess = np.square(sums).sum(axis=1, keepdims=True) / squares - 1
        # Centring hides the fraction of the variance that the mean of so few units has.
        hidden = sizes @ sizes / row_count**2
        correlation = np.clip(excess / pairs_per_row / (1 - hidden), 0, 1)
        return np.asarray(correlation * np.sqrt(pairs_per_row))


def _expand_codes(codes: NDArray[Any]) -> Iterator[Floats]:
    """The codes as numbers, then the indicator of each of the first codes."""
    yield codes.astype(np.float64)
    if (size := int(codes.max()) + 1) > 2:
        for code in range(min(size, _MAX_INDICATORS)):
            yield (codes == code).astype(np.float64)
