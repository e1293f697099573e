"""The mean rank of several methods over resamples of the rows."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from scipy.stats import rankdata

from ...core.arrays import Floats, Ints
from ..adapters.selectors import adapt_method
from ..core.base import Ranker, Selector
from ..core.cv import split_halves
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.size import Size
from ..filters.anova import ANOVA
from ..information.greedy import CMIM, JMI
from ..trees.impurity import CART


class Consensus(Ranker):
    """Rank columns by their mean rank under several methods, over half-samples of the rows.

    The columns are sorted by::

        mean over half-samples and methods of (the rank of column j)

    Columns that a method ranks beyond `max_rank`, does not select, or orders only by the tie rule
    all get the mean of the remaining ranks. The cost is that of ``2 * pairs`` fits of every method
    on half of the rows.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        Number of columns to select: a count, a fraction, the square root of their number, or a size
        chosen by inner cross-validation.
    methods : list of selectors or None, default=None
        Any fsbench or scikit-learn selectors; None is ``[CART(), JMI(), CMIM(), ANOVA()]``. In a
        study it is a list of method names.
    pairs : int, default=5
        Number of pairs of complementary half-samples, which keep groups whole. 0 fits each method
        once, on all rows.
    max_rank : int, default=100
        Number of columns that each method ranks, or `k` if that is greater.
    scoring : str, scorer or None, default=None
        The inner metric of ``k="auto"``, and of a method that sets none.
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``, and of a method that sets none. The groups or the series
        of a `Splitter` also determine the half-samples.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the half-samples and the methods.

    Attributes
    ----------
    mean_ranks_ : ndarray of shape (n_features,)
        Mean rank of each column, from 1. It is infinite for a constant column.
    order_ : ndarray of int
        Column indices, best first.
    k_ : int
        Number of columns selected.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    tied_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns that only tie-breaking chose.
    note_ : str
        The limits that applied during the fit, or an empty string.

    Notes
    -----
    Use it for a subset that changes little with the rows. A column that only one method finds is
    outvoted, and redundant columns may rank side by side; `AutoSelector` handles both.

    References
    ----------
    Saeys, Abeel and Van de Peer (2008). Robust feature selection using ensemble feature selection
    techniques. ECML PKDD.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from fsbench.methods import Consensus
    >>> X, y = make_friedman1(300, 10, random_state=0)
    >>> Consensus(k=5).fit(X, y).get_support(indices=True).tolist()
    [0, 1, 2, 3, 4]
    """

    _covariate_mode = "raw"

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        methods: Sequence[Any] | None = None,
        pairs: int = 5,
        max_rank: int = 100,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.methods = methods
        self.pairs = pairs
        self.max_rank = max_rank
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _prepare(self, problem: Problem) -> Problem:
        self.mean_ranks_ = np.full(problem.table.shape[1], np.inf)
        return super()._prepare(problem)

    def _rank(self, problem: Problem) -> Ints:
        check_count("pairs", self.pairs, 0)
        check_count("max_rank", self.max_rank)
        depth, seed = max(self.max_rank, self.k_), self._get_seed()
        self.nested_ = self.k_ <= self.max_rank
        if depth < problem.table.shape[1]:
            self._add_note(f"max_rank: each method ranked {depth:,} columns")
        halves = [rows for pair in range(self.pairs) for rows in split_halves(problem, seed + pair)]
        # Nothing can be selected on a half-sample with a single class or value.
        halves = [rows for rows in halves if len(np.unique(problem.y[rows])) > 1]
        ranks = []
        for index, rows in enumerate(halves or [np.arange(len(problem.y))]):
            sample = problem.select_rows(rows)
            for method in self._list_methods():
                # Splits reach a method with the problem, and a number of folds as its parameter.
                takes_count = isinstance(self.cv, Integral) and getattr(method, "cv", None) is None
                fitted = method.clone_with(
                    k=depth if method.kind == "ranking" else None,
                    cv=self.cv if takes_count else None,
                    task=problem.task,
                    random_state=seed + index,
                ).fit(sample)
                ranks.append(_compute_ranks(fitted))
                self._add_note(fitted.note_)
        mean_ranks = np.mean(ranks, axis=0)
        self.mean_ranks_ = self._expand_to_input(mean_ranks, np.inf)
        return self._rank_by_scores(-mean_ranks, problem.table, zero_is_null=False)

    def _list_methods(self) -> list[Selector]:
        if self.methods is None:
            return [CART(), JMI(), CMIM(), ANOVA()]
        if not isinstance(self.methods, list | tuple) or not self.methods:
            raise ValueError(f"methods must be a non-empty list, not {self.methods!r}.")
        return list(map(adapt_method, self.methods))

    def _validates_in_hooks(self) -> bool:
        return any(method.inherits_scoring() for method in self._list_methods())


def list_findings(fitted: Ranker) -> Ints:
    """Return the selected columns, best first, without those that only the tie rule chose."""
    selected: Ints = fitted.order_[: fitted.k_]
    return selected[~fitted.tied_[selected]]


def _compute_ranks(fitted: Selector) -> Floats:
    keys = np.full(fitted.n_features_in_, np.inf)
    if isinstance(fitted, Ranker) and fitted.kind == "ranking":
        findings = list_findings(fitted)
        keys[findings] = np.arange(len(findings))
    else:
        keys[fitted.get_support() & ~fitted.tied_] = 0
    return np.asarray(rankdata(keys), np.float64)
