"""Univariate tests with the Benjamini-Hochberg procedure."""

from typing import Any

import numpy as np
from scipy.stats import false_discovery_control

from ...core.arrays import Ints
from ..core.base import Selector
from ..core.design import format_levels_note
from ..core.parameters import check_count, check_fraction
from ..core.problem import Problem
from .significance import compute_p_values


class FDR(Selector):
    """Keep the columns that are associated with the target, at a false discovery rate of `fdr`.

    A false discovery is a selected column that is independent of the target, given any
    covariates. A column that only correlates with a relevant one is a true discovery here; use
    `Knockoffs` to exclude it. With the p-values of p columns in ascending order, the first k are
    kept, for the largest k with::

        p_value[k] <= fdr * k / p

    The cost is O(n p K) for n rows and K classes.

    Parameters
    ----------
    fdr : float, default=0.1
        Bound on the expected fraction of false discoveries in the selection, in (0, 1).
    max_levels : int or None, default=64
        Number of most frequent levels of a nominal column, missing included, that are tested.
        None for no limit.
    cv : Splitter or None, default=None
        A `Splitter` declares how rows depend on each other.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.

    Attributes
    ----------
    pvalues_ : ndarray of shape (n_features,)
        The p-value of each column; 1 for a constant.
    qvalues_ : ndarray of shape (n_features,)
        The smallest `fdr` at which each column is selected.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    note_ : str
        The error rate that is controlled, and the limits that applied during the fit.

    Notes
    -----
    For normal columns and independent rows, the test is the F test of `ANOVA`. Otherwise:

    - Each level is tested against each class, with a Bonferroni correction within the column.
    - Without covariates, a variable whose excess kurtosis is above 6 is replaced by its ranks.
    - If both sides are skewed, as a rare level and a rare class are, the p-value is at least the
      tail probability of a Poisson variable with the skewness of the statistic.
    - The row count is divided by a design effect: Bartlett's for a series, and for groups the
      greater of Kish's and the cluster-robust one. A random walk has few effective rows, so
      difference it first.
    - Covariates are partialled out linearly. The rate does not hold if both a column and the
      target depend on them nonlinearly; add such terms to the covariates.

    Interactions and symmetric effects are not detected.

    References
    ----------
    Benjamini and Hochberg (1995). Controlling the false discovery rate. Journal of the Royal
    Statistical Society, Series B, 57(1).

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from fsbench.methods import FDR
    >>> X, y = make_friedman1(500, 50, noise=1.0, random_state=1)
    >>> FDR(fdr=0.01).fit(X, y).get_support(indices=True).tolist()
    [0, 1, 3, 4]
    """

    _covariate_mode = "raw"

    def __init__(
        self, *, fdr: float = 0.1, max_levels: int | None = 64, cv: Any = None, task: str = "auto"
    ) -> None:
        self.fdr = fdr
        self.max_levels = max_levels
        self.cv = cv
        self.task = task

    def _prepare(self, problem: Problem) -> Problem:
        check_fraction("fdr", self.fdr, zero=False)
        check_count("max_levels", self.max_levels, optional=True)
        problem = super()._prepare(problem)
        self.pvalues_, self.qvalues_ = np.ones((2, self.n_features_in_))
        self._add_note(f"FDR {self.fdr:g} among columns independent of the target")
        return problem

    def _choose(self, problem: Problem) -> Ints:
        self._add_note(format_levels_note(problem.table, self.max_levels))
        p_values = compute_p_values(problem, self.max_levels)
        q_values = false_discovery_control(p_values)
        self.pvalues_ = self._expand_to_input(p_values, 1)
        self.qvalues_ = self._expand_to_input(q_values, 1)
        return np.flatnonzero(q_values <= self.fdr)
