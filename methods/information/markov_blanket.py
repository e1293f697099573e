"""The Markov blanket of the target, by incremental association."""

from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.base import Selector
from ..core.dependence import Dependence
from ..core.parameters import check_fraction
from ..core.problem import Problem
from ..core.ties import find_best
from .counting import discretise_problem, round_to_zero
from .significance import compute_negative_log_p
from .strata import stratify_covariates


class MarkovBlanket(Selector):
    """Select the Markov blanket of the target by incremental association (IAMB).

    The search adds the feature that depends most significantly on y given the blanket S, until none
    does. It then removes, weakest first, each member that is independent of y given the others.
    With n rows, the G-test has::

        G = 2 n ln(2) I(x; y | S)
        degrees of freedom = (levels - 1) (classes - 1) (occupied cells of S)

    S includes the covariates. For dependent rows, n is divided by the feature's design effect.

    The method is self-sizing. It suits tall tables with a small blanket, and does not detect a pure
    XOR. Each member multiplies the number of cells, so on a few hundred rows the search stops after
    two to four features. With few rows per cell, the false positive rate exceeds `alpha`. Each
    member costs O(p n) for p features.

    Parameters
    ----------
    alpha : float, default=0.05
        The significance level. It is divided by p, since each step takes the best of p tests.
    bins : int, default=3
        The number of quantile bins of a continuous feature or target. A nominal feature, or a
        numeric one with at most `bins` values, keeps its values. Missing is one more level.
    cv : Splitter, default=None
        Declares dependent rows by its `groups`, or by its series if `span` is above 1. With None or
        any other splitter, only the `groups` of `fit` count. No folds are fitted.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.

    Attributes
    ----------
    support_ : ndarray of bool of shape (n_features,)
        The mask of the selected features.
    tied_ : ndarray of bool of shape (n_features,)
        The selected features that only the tie rule chose.
    note_ : str
        Any limit that the fit reached, or an empty string.

    References
    ----------
    .. [1] I. Tsamardinos, C. F. Aliferis and A. Statnikov, "Algorithms for large scale Markov
       blanket discovery", FLAIRS, 2003.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import MarkovBlanket
    >>> X, y = load_iris(return_X_y=True)
    >>> MarkovBlanket().fit(X, y).get_support(indices=True)
    array([2])
    """

    _covariate_mode = "residualised"

    def __init__(
        self, *, alpha: float = 0.05, bins: int = 3, cv: Any = None, task: str = "auto"
    ) -> None:
        self.alpha = alpha
        self.bins = bins
        self.cv = cv
        self.task = task

    def _choose(self, problem: Problem) -> Ints:
        check_fraction("alpha", self.alpha, zero=False)
        columns, y = discretise_problem(problem, self.bins)
        dof = (columns.compute_occupancy()[1] - 1) * (y.size - 1)
        critical = -np.log(self.alpha / len(columns))
        strata, dependence = (
            stratify_covariates(problem, self.bins),
            Dependence.from_problem(problem),
        )

        def compute_evidence(among: Ints, blanket: list[int]) -> Floats:
            given = columns.join(blanket) if strata is None else strata & columns.join(blanket)
            gain = round_to_zero(
                columns.compute_joint_information(given, y, among) - given.compute_information(y)
            )
            if dependence is not None:
                gain /= dependence.estimate_test_effects(
                    problem.select_columns(among), columns.codes[among], y.codes, given.codes
                )
            return compute_negative_log_p(
                2 * columns.n_rows * np.log(2) * gain, dof[among] * given.size
            )

        # A member has no information given the blanket, so it is never taken twice.
        blanket: list[int] = []
        while (evidence := compute_evidence(np.arange(len(columns)), blanket)).max() > critical:
            blanket.append(find_best(evidence))
        while blanket:
            evidence = np.concatenate(
                [compute_evidence(np.array([j]), [i for i in blanket if i != j]) for j in blanket]
            )
            if evidence.min() > critical:
                break
            blanket.pop(find_best(-evidence))
        return np.array(blanket, np.int64)
