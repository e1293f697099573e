"""Mutual information from the distances to nearest neighbours."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import digamma

from ...core.arrays import Bools, Floats, Ints
from ..core.base import ScoreBasedSelector
from ..core.dependence import MIN_DESIGN_EFFECT, Dependence
from ..core.design import standardise_columns
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.size import Size
from ..core.table import Table
from ..core.target_tails import isolate_tails
from ..information.counting import compute_mutual_information, discretise_problem, estimate_bias
from .association import split_blocks
from .unit_information import LEVEL_DISTANCE, estimate_information
from .windows import compute_radii_1d, compute_radii_2d, sum_count_weights

# The estimators assume that no two values are equal. Noise of this scale breaks ties.
JITTER = 1e-10
# The search for neighbours in other units compares every scored row with every sampled row.
MAX_SCORED_ROWS, MAX_SAMPLED_ROWS = 500, 2000


class MutualInfoKNN(ScoreBasedSelector):
    """Rank features by a nearest-neighbour estimate of mutual information.

    With the digamma function psi, n rows and j = `neighbours`, the estimates are::

        psi(n) + psi(j) - mean(psi(n_x + 1) + psi(n_y + 1))    both continuous
        psi(n) + mean(psi(j) - psi(n_level) - psi(m))          one discrete

    n_x, n_y and m count the rows nearer than the j-th neighbour, and n_level the rows of the same
    level. Two discrete variables are counted, which favours features with many levels. Scores are
    in bits, and negative estimates become 0. A regression target whose variance lies in a thin tail
    can be replaced by classes, as described in `MutualInfo`.

    The estimate has low bias and high variance: with weak effects or many equal values, the ranking
    depends on `random_state`. The cost is about O(p n log n) for p features.

    With dependent rows, a feature whose design effect exceeds 1.5 takes its neighbours from other
    units, and j is scaled by that effect. This estimate scores 500 rows against a sample of 2,000.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
    neighbours : int, default=3
        The number of neighbours. A higher value reduces the variance.
    bins : int, default=10
        A numeric feature with at most this many values is treated as discrete, like a nominal one.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        Declares dependent rows by its `groups`, or by its series if `span` is above 1. With None or
        any other splitter, only the `groups` of `fit` count. It also gives the inner splits
        of ``k="auto"``.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.
    random_state : int or None, default=0
        Seeds the noise of 1e-10 standard deviations that breaks ties. Every feature gets the same
        noise, so duplicates get equal scores.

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
    .. [1] A. Kraskov, H. Stögbauer and P. Grassberger, "Estimating mutual information", Physical
       Review E 69, 2004.
    .. [2] B. C. Ross, "Mutual information between discrete and continuous data sets", PLoS ONE
       9(2), 2014.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import MutualInfoKNN
    >>> X, y = load_iris(return_X_y=True)
    >>> MutualInfoKNN(k=2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        neighbours: int = 3,
        bins: int = 10,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.neighbours = neighbours
        self.bins = bins
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _score(self, problem: Problem) -> Floats:
        check_count("neighbours", self.neighbours)
        check_count("bins", self.bins, 2)
        problem = isolate_tails(problem)
        table, (n, p), k = problem.table, problem.table.shape, int(self.neighbours)
        # All columns get the same noise, so that copies of a column get the same score.
        x_noise, y_noise = JITTER * np.random.default_rng(self._get_seed()).standard_normal((2, n))
        discrete = _find_discrete(table, self.bins)
        discrete_indices, scores = np.flatnonzero(discrete), np.zeros(p)
        if problem.n_classes:
            estimate: RossEstimator | KraskovEstimator = RossEstimator(problem.y, k)
            if len(discrete_indices):
                scores[discrete_indices] = compute_mutual_information(
                    problem.select_columns(discrete_indices), self.bins
                )
        else:
            y = standardise_columns(problem.encode_outputs())[:, 0] + y_noise
            estimate = KraskovEstimator(y, k)
            for j in discrete_indices:
                scores[j] = RossEstimator(np.unique(table.values[:, j], return_inverse=True)[1], k)(
                    y
                )
        for block in split_blocks(np.flatnonzero(~discrete), n):
            scores[block] = [
                estimate(x)
                for x in standardise_columns(table.select_columns(block).values).T + x_noise
            ]
        if (dependence := Dependence.from_problem(problem)) is not None:
            self._correct_scores(scores, problem, discrete, dependence)
        return np.maximum(scores, 0.0)

    def _correct_scores(
        self, scores: Floats, problem: Problem, discrete: Bools, dependence: Dependence
    ) -> None:
        """Estimate again, in place, where a row's nearest neighbours would be its own unit."""
        columns, target = discretise_problem(problem, self.bins)
        effects = dependence.estimate_design_effects(columns.codes, target.codes)
        is_counted = discrete & (problem.n_classes > 0)
        is_inflated = effects > MIN_DESIGN_EFFECT
        # Counts have no neighbours. They lose the part of their bias that the dependence adds.
        bias = estimate_bias(columns.compute_occupancy()[1], target)
        scores -= np.where(is_counted & is_inflated, (effects - 1) * bias, 0)
        rng = np.random.default_rng(self._get_seed())
        sample = rng.permutation(len(problem.y))[:MAX_SAMPLED_ROWS]
        rows = np.arange(min(len(sample), MAX_SCORED_ROWS))
        sampled = replace(dependence, positions=dependence.positions[sample])
        excluded = sampled.find_dependent_rows(rows)
        x_noise, y_noise = JITTER * rng.standard_normal((2, len(sample)))
        y = _scale_values(problem.y[sample], problem.n_classes > 0) + y_noise * (
            not problem.n_classes
        )
        for j in np.flatnonzero(is_inflated & ~is_counted):
            x = _scale_values(problem.table.values[sample, j], discrete[j]) + x_noise * (
                not discrete[j]
            )
            # As many rows as hold `neighbours` independent ones.
            k = round(self.neighbours * (1 + (effects[j] - 1) * len(sample) / len(problem.y)))
            scores[j] = estimate_information(x, y, rows, excluded, k)


def _scale_values(values: Floats, is_discrete: bool) -> Floats:
    if is_discrete:
        return np.asarray(np.unique(values, return_inverse=True)[1] * LEVEL_DISTANCE)
    return standardise_columns(values[:, None])[:, 0]


class RossEstimator:
    """I = psi(n) + <psi(k)> - <psi(rows of the level)> - <psi(rows within the radius)>.

    A row's radius reaches its k-th neighbour of the same level. A level's only row is left out.
    """

    def __init__(self, levels: Ints, k: int) -> None:
        self.rows = np.flatnonzero(np.bincount(levels)[levels] > 1)
        self.levels, self.k = levels[self.rows], k
        self.counts = np.bincount(self.levels)
        self.psi = _compute_digammas(len(self.rows))
        terms = self.psi[np.clip(self.counts - 1, 0, k)] - self.psi[self.counts]
        self.constant = len(self.rows) * self.psi[-1] + self.counts @ terms

    def __call__(self, x: Floats) -> float:
        if not len(self.rows):
            return 0.0
        x = x[self.rows]
        order = np.argsort(x)
        ordered = x[order]
        centres, radii = compute_radii_1d(ordered, self.levels[order], self.counts, self.k)
        total = self.constant - sum_count_weights(ordered, centres, radii, self.psi)
        return float(total / len(x) / np.log(2))


class KraskovEstimator:
    """I = psi(n) + psi(k) - <psi(rows within the radius in x)> - <the same in y>.

    A row's radius reaches its k-th neighbour in the plane, by the greater of the two distances.
    """

    def __init__(self, y: Floats, k: int) -> None:
        self.rows = np.argsort(y)
        self.y, self.k = y[self.rows], min(k, len(y) - 1)
        self.psi = _compute_digammas(len(y))

    def __call__(self, x: Floats) -> float:
        x = x[self.rows]
        order = np.argsort(x)
        radii = compute_radii_2d(x, self.y, order, self.k)
        within = sum_count_weights(x[order], x, radii, self.psi)
        within += sum_count_weights(self.y, self.y, radii, self.psi)
        return float((self.psi[-1] + self.psi[self.k] - within / len(x)) / np.log(2))


def _compute_digammas(n: int) -> Floats:
    """psi(0), ..., psi(n). A count always includes the row itself, so 0 is read as 1."""
    return np.asarray(digamma(np.maximum(np.arange(n + 1), 1)))


def _find_discrete(table: Table, bins: int) -> Bools:
    def has_few_values(columns: Floats) -> Bools:
        ordered = np.sort(columns, axis=1)
        return np.asarray((ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) < bins)

    # The first rows are enough to rule most continuous columns out.
    is_candidate = has_few_values(table.values[: 4 * bins].T) & ~table.nominal
    discrete = table.nominal
    discrete[is_candidate] = has_few_values(table.values.T[is_candidate])
    return discrete
