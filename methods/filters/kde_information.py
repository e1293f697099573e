"""Mutual information from kernel density estimates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from ...core.arrays import Floats, Ints
from ..core.base import ScoreBasedSelector
from ..core.parameters import check_count, check_positive
from ..core.problem import Problem
from ..core.size import Size
from ..core.target_tails import isolate_tails
from ..information.counting import round_to_zero

# Densities are taken on a grid with this many points to a bandwidth, up to a limit.
POINTS_PER_BANDWIDTH, MAX_HALF_GRID = 4, 256


class MutualInfoKDE(ScoreBasedSelector):
    """Rank features by a kernel density estimate of mutual information.

    The score is in bits, with Gaussian kernel densities f evaluated on a grid::

        mean(log2(f(x, y) / (f(x) f(y))))

    Continuous variables are first transformed to normal scores, so outliers and monotonic
    transformations have no effect. Discrete variables and missing values are counted. A regression
    target whose variance lies in a thin tail can be replaced by classes, as described in
    `MutualInfo`.

    The estimate is deterministic and has less variance than `MutualInfoKNN`. On few rows it is
    biased upwards, more for continuous features than for those with few levels: avoid it on small
    tables that have both. The cost is about O(p n log n) for n rows and p features.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
    bandwidth : float, default=1.0
        The kernel width, as a multiple of Scott's ``n^(-1/6)``.
    bins : int, default=10
        A numeric feature with at most this many values is treated as discrete, like a nominal one.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        The score of each feature. Higher is better, and a constant feature has 0.
    order_ : ndarray of int
        Feature indices, best first.
    k_ : int
        The count that `k` resolved to.
    support_ : ndarray of bool of shape (n_features,)
        The mask of the selected features.
    tied_ : ndarray of bool of shape (n_features,)
        The selected features that only the tie rule chose.
    note_ : str
        Any limit that the fit reached, or an empty string.

    References
    ----------
    .. [1] Y.-I. Moon, B. Rajagopalan and U. Lall, "Estimation of mutual information using kernel
       density estimators", Physical Review E 52(3), 1995.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import MutualInfoKDE
    >>> X, y = load_iris(return_X_y=True)
    >>> MutualInfoKDE(k=2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        bandwidth: float = 1.0,
        bins: int = 10,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
    ) -> None:
        self.k = k
        self.bandwidth = bandwidth
        self.bins = bins
        self.scoring = scoring
        self.cv = cv
        self.task = task

    def _score(self, problem: Problem) -> Floats:
        check_positive("bandwidth", self.bandwidth)
        check_count("bins", self.bins, 2)
        problem = isolate_tails(problem)
        grid = _Grid(len(problem.y), self.bandwidth, self.bins)
        y = grid.encode(problem.y, problem.n_classes > 0)
        columns = zip(problem.table.values.T, problem.table.nominal, strict=True)
        scores = [_estimate_information(grid.encode(x, nominal), y) for x, nominal in columns]
        return np.maximum(round_to_zero(np.array(scores)), 0.0)


@dataclass(frozen=True)
class _GridVariable:
    """A variable as a cell for each row, and the kernel between cells if it is continuous."""

    cells: Ints
    size: int
    kernel: Floats | None = None

    def apply_kernel(self, counts: Floats) -> Floats:
        return counts if self.kernel is None else self.kernel @ counts


class _Grid:
    """Evenly spaced normal scores, and one more cell for missing."""

    def __init__(self, n: int, bandwidth: float, bins: int) -> None:
        width, edge = bandwidth * n ** (-1 / 6), -ndtri(0.5 / n)
        self.half = int(min(np.ceil(POINTS_PER_BANDWIDTH * edge / width), MAX_HALF_GRID))
        self.step, self.bins = edge / self.half, bins
        points = np.arange(2 * self.half + 1) * self.step / width
        self.kernel = np.eye(len(points) + 1)
        # Cut off where it no longer counts, since subnormal numbers slow the products down.
        distances = np.abs(points[:, None] - points)
        self.kernel[:-1, :-1] = np.exp(-np.square(distances) / 2) * (distances < 8)

    def encode(self, column: Floats, nominal: bool) -> _GridVariable:
        values, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        present = counts[~np.isnan(values)]
        if nominal or len(present) <= self.bins:
            return _GridVariable(codes, len(values))
        scores = ndtri((np.cumsum(present) - present / 2) / present.sum())
        cells = np.append(np.rint(scores / self.step).astype(np.int64), self.half + 1) + self.half
        return _GridVariable(cells[codes], len(self.kernel), self.kernel)


def _estimate_information(x: _GridVariable, y: _GridVariable) -> float:
    counts = np.bincount(x.cells * y.size + y.cells, minlength=x.size * y.size).astype(np.float64)
    counts = counts.reshape(x.size, y.size)
    joint = y.apply_kernel(x.apply_kernel(counts).T).T
    x_density, y_density = x.apply_kernel(counts.sum(axis=1)), y.apply_kernel(counts.sum(axis=0))
    i, j = np.nonzero(counts)
    n = len(x.cells)
    return float(counts[i, j] @ np.log2(n * joint[i, j] / (x_density[i] * y_density[j])) / n)
