"""Two-stage selection: a cheap filter followed by a costly method."""

from collections.abc import Iterator
from itertools import chain, islice
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from ..core.arrays import Ints
from .adapters.selectors import adapt_method
from .core.base import Ranker, Selector
from .core.problem import Problem
from .core.size import Size
from .core.ties import argsort_descending
from .filters.anova import ANOVA
from .wrappers.rfe import RFE


class TwoStage(Ranker):
    """Screen the columns with a cheap selector, then rank the survivors with a costly one.

    The ranking is ``second(first(X)[:keep])``, followed by the columns that `first` dropped, in
    its order. The cost is that of `first` on all columns plus that of `second` on `keep`
    columns. Both stages see the training rows only.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        Number of columns to select: a count, a fraction, the square root of their number, or a size
        chosen by inner cross-validation.
    first : selector or None, default=None
        Any fsbench or scikit-learn selector; None is ``ANOVA()``. A self-sizing selector passes
        on its subset, up to `keep` columns. In a study it is the name of a method, whose
        parameters are ``method.first.X``.
    second : selector or None, default=None
        Any fsbench or scikit-learn selector; None is ``RFE()``. A self-sizing selector puts its
        subset first, ordered by its ``scores_`` if it has them, and leaves the other columns in
        the order of `first`. In a study its parameters are ``method.second.X``.
    keep : int, default=500
        Number of columns that `first` passes on. On a table of at most `keep` columns, a ranking
        first stage drops none, and the result is that of `second` alone.
    scoring : str, scorer or None, default=None
        The inner metric of ``k="auto"``, and of a stage that sets none: a metric of fsbench, or a
        scorer of scikit-learn or its name.
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``, and of a stage that sets none.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of both stages.

    Attributes
    ----------
    first_ : selector
        The fitted first stage.
    second_ : selector
        The fitted second stage.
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
    Use it to apply a costly wrapper to wide data. A univariate first stage drops features that
    matter only jointly.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from fsbench.methods import Forward, Pearson, TwoStage
    >>> X, y = make_friedman1(200, 30, random_state=0)
    >>> selector = TwoStage(k=3, first=Pearson(), second=Forward(), keep=10).fit(X, y)
    >>> selector.get_support(indices=True).tolist()
    [0, 1, 3]
    """

    _covariate_mode = "raw"

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        first: object = None,
        second: object = None,
        keep: int = 500,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.first = first
        self.second = second
        self.keep = keep
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _rank(self, problem: Problem) -> Iterator[int]:
        if not isinstance(self.keep, int | np.integer) or self.keep < 1:
            raise ValueError(f"keep must be an integer >= 1, not {self.keep!r}.")
        self.first_ = self._configure_stage(
            ANOVA() if self.first is None else self.first, problem, self.keep
        )
        filtered = _fit_ranking(self.first_, problem, np.arange(problem.table.shape[1]))
        order = np.array(list(islice(filtered, self.keep)))
        if self.first_.kind != "ranking":
            passed = max(1, self.first_.get_support().sum())
            order, filtered = order[:passed], chain(order[passed:].tolist(), filtered)
        kept = np.sort(order)
        self.second_ = self._configure_stage(
            RFE() if self.second is None else self.second, problem, self.k_
        )
        ranked = _fit_ranking(
            self.second_, problem.select_columns(kept), np.searchsorted(kept, order)
        )
        self._mark_ties(problem, kept)
        self.nested_ = getattr(self.second_, "nested_", True)
        keep_note = f"keep: passed on {len(kept):,} columns" * (len(kept) < problem.table.shape[1])
        self._add_note(self.first_.note_, keep_note, self.second_.note_)
        return chain((int(kept[j]) for j in ranked), filtered)

    def _validates_in_hooks(self) -> bool:
        stages = (stage for stage in (self.first, self.second) if stage is not None)
        return any(adapt_method(stage).inherits_scoring() for stage in stages)

    def _ignores_splits(self) -> bool:
        return False

    def _mark_ties(self, problem: Problem, passed: Ints) -> None:
        """Mark the ties of both stages, and the padding after a self-sizing stage's subset."""
        tied = np.ones(problem.table.shape[1], bool)
        if self.first_.kind == "ranking" and self.k_ > len(passed):
            # Beyond `keep`, the ranking is that of `first`, and so are the ties at `k`.
            tied = clone(self.first_).set_params(k=self.k_).fit(problem).tied_
        tied[passed] = self.second_.tied_ | ~self.second_.get_support()
        if not self.first_.get_support().any():
            tied[:] = True
        self._mark_tied(np.flatnonzero(tied))

    def _configure_stage(self, method: object, problem: Problem, k: int) -> Selector:
        stage = adapt_method(method)
        # Splits reach a stage with the problem, and a number of folds as its parameter.
        takes_count = isinstance(self.cv, Integral) and getattr(stage, "cv", None) is None
        cv = self.cv if takes_count else None
        return stage.clone_with(k=k, cv=cv, task=problem.task, random_state=self._get_seed())


def _fit_ranking(stage: Selector, problem: Problem, fallback: Ints) -> Iterator[int]:
    """Fit `stage` and return its ranking. Columns that it ties keep the order of `fallback`."""
    if isinstance(stage, Ranker) and stage.kind == "ranking":
        ranking: Iterator[int] = stage.fit_ranking(problem)
        return ranking
    kept = stage.fit(problem).get_support()
    scores = np.where(kept, getattr(stage, "scores_", 0.0), -np.inf)
    return map(int, fallback[argsort_descending(scores[fallback])])
