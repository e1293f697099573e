"""The Laplacian score (He, Cai and Niyogi 2005)."""

from typing import Any

import numpy as np

from ...core.arrays import Floats
from ..core.base import ScoreBasedSelector
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.size import Size
from ..core.table import encode_levels
from ..information.counting import divide_or_zero
from .graph import MetricSpace, shuffle_rows


class LaplacianScore(ScoreBasedSelector):
    """Rank features by their smoothness on a neighbour graph, without using the target.

    With the graph Laplacian L, the degree matrix D, and a feature f minus its degree-weighted mean,
    the score is::

        1 - f'Lf / f'Df

    The published score is the ratio, for which lower is better. Two rows are connected if either is
    among the other's nearest neighbours. The edge weight is ``exp(-d^2 / t)``, where d is the
    Euclidean distance on standardised features and t the mean of ``d^2`` over the edges. For a
    nominal feature, both sums run over all its indicators.

    The score suits unlabelled rows that form clusters. It favours correlated and discrete features,
    whether or not they are predictive. The cost is O(`max_rows`^2 p) for p features.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
    neighbours : int, default=5
        The number of neighbours of each row.
    max_rows : int, default=None
        The maximum number of rows in the graph. None means all rows. The method config sets 20,000,
        since a lower limit loses weak effects. `note_` reports a limit that was reached.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    random_state : int or None, default=0
        Seeds the row order, which decides the sample and breaks ties between neighbours.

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
    .. [1] X. He, D. Cai and P. Niyogi, "Laplacian score for feature selection", NIPS, 2005.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import LaplacianScore
    >>> X, y = load_iris(return_X_y=True)
    >>> LaplacianScore(k=2).fit(X).get_support(indices=True)
    array([2, 3])
    """

    supervised = False

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        neighbours: int = 5,
        max_rows: int | None = None,
        scoring: Any = None,
        cv: Any = None,
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.neighbours = neighbours
        self.max_rows = max_rows
        self.scoring = scoring
        self.cv = cv
        self.random_state = random_state

    def _score(self, problem: Problem) -> Floats:
        check_count("neighbours", self.neighbours)
        order, n, note = shuffle_rows(problem, self.max_rows, self._get_seed())
        self._add_note(note)
        table = problem.table.select_rows(order[:n])
        space = MetricSpace.from_table(table, squared=True)
        row, neighbour, squares = space.find_neighbours(
            np.zeros(n, np.int64), self.neighbours, n, exact=True
        )
        pairs = np.minimum(row, neighbour) * n + np.maximum(row, neighbour)
        edges = np.unique(pairs, return_index=True)[1]
        row, neighbour, squares = row[edges], neighbour[edges], squares[edges]
        # An outlier's weight must not vanish, or a column that varies only there is 0 / 0.
        weights = np.exp(-np.minimum(squares / (squares.mean() or 1.0), 40.0))
        degrees = np.bincount(row, weights, n) + np.bincount(neighbour, weights, n)
        spread = degrees @ np.square(space.rows - degrees @ space.rows / degrees.sum())
        for j in np.flatnonzero(table.nominal):
            masses = np.bincount(encode_levels(table.values[:, j]), degrees)
            spread[j] = 2 * masses[1:] @ np.cumsum(masses)[:-1] / masses.sum()
        roughness = space.sum_differences(row, neighbour, weights)
        return divide_or_zero(spread - roughness, spread)
