"""ReliefF (Kononenko 1994) with hits and misses for regression as in skrebate."""

from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ..core.base import ScoreBasedSelector
from ..core.dependence import Dependence
from ..core.design import standardise_columns
from ..core.folds import get_strata
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.size import Size
from .graph import DISTANCE_TOLERANCE, MetricSpace, shuffle_rows


class ReliefF(ScoreBasedSelector):
    """Rank features by how well they separate neighbouring rows with different targets.

    A feature's difference between two rows is ``|a - b| / range``, or 0 or 1 for levels. The
    distance between rows is the sum of the differences. Averaged over rows, the score is::

        mean difference to the nearest misses - mean difference to the nearest hits

    For classification, hits have the row's class, and the misses of each other class are weighted
    by its prior. For regression, a hit's target is less than one standard deviation away, as in
    skrebate. This is not RReliefF, which gives 0 to a decisive binary feature on which all near
    rows agree. With dependent rows, neighbours come from other units.

    The score detects interactions such as XOR, weakens as noise features are added, and does not
    penalise redundancy. The cost is O(`max_rows` n p) for n rows and p features.

    skrebate gives the same scores on continuous features with two classes, equally frequent classes
    or a continuous target. Otherwise it differs: it ignores priors, treats features with up to ten
    values as nominal, rounds large numeric differences up to 1 in mixed tables, and counts a row as
    its own hit if there are too few hits.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
    neighbours : int, default=10
        The number of hits, and of misses in each other class.
    max_rows : int, default=None
        The maximum number of rows that are scored, against neighbours from all rows. None means all
        rows. The method config sets 20,000, since a lower limit loses weak effects. `note_` reports
        a limit that was reached.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        Declares dependent rows by its `groups`, or by its series if `span` is above 1. With None or
        any other splitter, only the `groups` of `fit` count. It also gives the inner splits
        of ``k="auto"``.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.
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
    .. [1] I. Kononenko, "Estimating attributes: analysis and extensions of RELIEF", ECML, 1994.
    .. [2] R. J. Urbanowicz et al., "Benchmarking relief-based feature selection methods for
       bioinformatics data mining", Journal of Biomedical Informatics 85, 2018.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import ReliefF
    >>> X, y = load_iris(return_X_y=True)
    >>> ReliefF(k=2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        neighbours: int = 10,
        max_rows: int | None = None,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.neighbours = neighbours
        self.max_rows = max_rows
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _score(self, problem: Problem) -> Floats:
        check_count("neighbours", self.neighbours)
        order, count, note = shuffle_rows(problem, self.max_rows, self._get_seed())
        self._add_note(note)
        problem = problem.select_rows(order)
        space, labels = MetricSpace.from_table(problem.table, squared=False), get_strata(problem)
        nearest = partial(
            space.find_neighbours, exact=False, dependence=Dependence.from_problem(problem)
        )
        if problem.n_classes:
            row, neighbour, _ = nearest(labels, self.neighbours, count)
            weights = _compute_class_weights(row, labels[neighbour], labels)
        else:
            # In sample standard deviations. A difference of 1 is a miss, despite rounding.
            y = (
                standardise_columns(problem.encode_outputs())[:, 0]
                * np.sqrt(1 - 1 / len(order))
                * (1 + DISTANCE_TOLERANCE)
            )
            row, neighbour, _ = nearest(labels, self.neighbours, count, y=y)
            weights = _compute_regression_weights(row, np.abs(y[row] - y[neighbour]) >= 1)
        return space.sum_differences(row, neighbour, weights / count)


def _compute_class_weights(row: Ints, other: Ints, labels: Ints) -> Floats:
    """The weights of a row's hits sum to -1, and those of its misses to 1, by class prior."""
    counts, own = np.bincount(labels), labels[row]
    total_weight = np.where(
        own == other, -1.0, counts[other] / np.maximum(len(labels) - counts[own], 1)
    )
    pair = row * len(counts) + other
    return np.asarray(total_weight / np.bincount(pair)[pair])


def _compute_regression_weights(row: Ints, miss: Bools) -> Floats:
    """The weights of a row's hits sum to -1, and those of its misses to 1."""
    side = 2 * row + miss
    return np.asarray(np.where(miss, 1.0, -1.0) / np.bincount(side)[side])
