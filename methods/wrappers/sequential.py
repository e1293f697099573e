"""Greedy searches that add, or drop, one column at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.arrays import Ints
from ..core.base import Ranker
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.size import Size
from ..core.ties import TOLERANCE, StepTies, argsort_descending, find_best
from .base import Wrapper
from .elimination import format_coarse_note, rank_by_elimination


class _Sequential(Wrapper, Ranker):
    def __init__(
        self,
        k: Size = "sqrt",
        *,
        model: Any = "knn",
        neighbours: int = 5,
        folds: int = 5,
        max_rows: int | None = None,
        max_columns: int | None = 500,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.model = model
        self.neighbours = neighbours
        self.folds = folds
        self.max_rows = max_rows
        self.max_columns = max_columns
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state


class Forward(_Sequential):
    """Rank columns by sequential forward selection.

    Starting from the empty subset S, each step adds::

        argmax over x not in S of J(S + x)

    J is `scoring`, averaged over inner folds.
    All subsets use the same folds, and scaling is fitted within each fold.
    Selecting k of p columns evaluates about k p subsets.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        Number of columns to select: a count, a fraction, the square root of their number, or a size
        chosen by inner cross-validation.
    model : "knn", "linear" or estimator, default="knn"
        Model that scores a subset. "knn" is the kNN evaluator. "linear" is ``Ridge()`` or
        ``RidgeClassifier(class_weight="balanced")``, with at most 64 levels for each column. A
        scikit-learn estimator is wrapped as an evaluator is.
    neighbours : int, default=5
        Number of neighbours of "knn".
    folds : int, default=5
        Number of inner folds, unless `cv` is given.
    max_rows : int or None, default=None
        Size of a seeded row sample, as balanced among the classes as their sizes allow. None for no
        limit; 5,000 in a study.
    max_columns : int or None, default=500
        After the first step, only this many unselected columns are candidates: those that scored
        best alone. None for no limit.
    scoring : str, scorer or None, default=None
        The inner metric: a metric of fsbench, or a scorer of scikit-learn or its name. None is
        balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        Inner splits. If given, it overrides `folds`.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the inner folds and the row sample.

    Attributes
    ----------
    order_ : ndarray of shape (k,)
        Column indices in the order of selection.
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
    It finds a few columns that suit the model, and misses columns that matter only jointly
    (XOR). On wide data, put a filter first with `TwoStage`.

    With the same folds and metric, it selects what ``SequentialFeatureSelector`` selects until
    two candidates tie. Accuracy is discrete, so ties are common on few rows; the lower index
    wins.

    With n rows, "knn" costs at most n^2 for each candidate: squared distances are additive over
    columns, so one set of distances serves all candidates and excludes most rows. "linear" costs
    one factorisation for each step, and a low-rank update for each candidate. An estimator is
    refitted for each candidate and fold, so lower `max_rows` for a slow one.

    References
    ----------
    Whitney (1971). A direct method of nonparametric measurement selection. IEEE Transactions on
    Computers, C-20(9).

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import Forward
    >>> X = np.random.default_rng(0).normal(size=(100, 6))
    >>> Forward(k=2).fit(X, 2 * X[:, 1] - X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    def _rank(self, problem: Problem) -> Iterator[int]:
        check_count("max_columns", self.max_columns, optional=True)
        scorer, p = self._build_scorer(problem), problem.table.shape[1]
        if self.max_columns is not None and p - 1 > self.max_columns:
            self._add_note(f"max_columns: each step tried {self.max_columns} columns")
        kept, candidates = np.zeros(0, np.int64), np.arange(p)
        scores, previous = scorer.score_additions(kept, candidates), scorer.score(kept)
        remaining, ties = (
            argsort_descending(scores),
            StepTies(problem.table, self.k_, self._mark_tied),
        )
        index = int(remaining[0])
        while True:
            chosen, score = candidates[index], scores[index]
            has_gain = score > previous + TOLERANCE * scorer.unit
            ties.add_step(candidates, scores, index, has_gain=has_gain)
            yield int(chosen)
            kept, remaining = np.union1d(kept, [chosen]), remaining[remaining != chosen]
            if not len(remaining):
                return
            candidates, previous = np.sort(remaining[: self.max_columns]), score
            scores = scorer.score_additions(kept, candidates)
            index = find_best(scores)


class Backward(_Sequential):
    """Rank columns by sequential backward elimination.

    Starting from the subset S of all p columns, each step drops::

        argmax over x in S of J(S - x)

    J is `scoring`, averaged over inner folds.
    All subsets use the same folds, and scaling is fitted within each fold.
    The last column dropped ranks first. It evaluates about p^2 / 2 subsets.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        Number of columns to select: a count, a fraction, the square root of their number, or a size
        chosen by inner cross-validation.
    model : "knn", "linear" or estimator, default="knn"
        Model that scores a subset. "knn" is the kNN evaluator. "linear" is ``Ridge()`` or
        ``RidgeClassifier(class_weight="balanced")``, with at most 64 levels for each column. A
        scikit-learn estimator is wrapped as an evaluator is.
    neighbours : int, default=5
        Number of neighbours of "knn".
    folds : int, default=5
        Number of inner folds, unless `cv` is given.
    max_rows : int or None, default=None
        Size of a seeded row sample, as balanced among the classes as their sizes allow. None for no
        limit; 5,000 in a study.
    max_columns : int or None, default=500
        A wider table loses a fifth of its columns in each step until half this many remain. None
        for no limit.
    scoring : str, scorer or None, default=None
        The inner metric: a metric of fsbench, or a scorer of scikit-learn or its name. None is
        balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        Inner splits. If given, it overrides `folds`.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the inner folds and the row sample.

    Attributes
    ----------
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
    It detects interactions, unless noise columns dominate the first models. The notes on
    `Forward` about ties and the cost of each `model` apply.

    References
    ----------
    Marill and Green (1963). On the effectiveness of receptors in recognition systems. IEEE
    Transactions on Information Theory, 9(1).

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import Backward
    >>> X = np.random.default_rng(0).integers(2, size=(300, 5))
    >>> Backward(k=2).fit(X, X[:, 1] ^ X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    def _rank(self, problem: Problem) -> Ints:
        check_count("max_columns", self.max_columns, optional=True)
        scorer, p = self._build_scorer(problem), problem.table.shape[1]
        limit = self.max_columns // 2 if self.max_columns and p > self.max_columns else None
        self._add_note(format_coarse_note(p, limit))
        order, tied = rank_by_elimination(
            lambda kept: -scorer.score_removals(kept),
            problem.table,
            self.k_,
            coarse_above=limit,
            is_discrete=True,
        )
        if len(tied):
            # Redundant columns tie while all are present. One that improves on the columns ranked
            # before it is not marked as tied.
            ranks = np.flatnonzero(np.isin(order, tied))
            sizes = np.union1d(ranks, ranks + 1)
            scores = {size: scorer.score(np.sort(order[:size])) for size in sizes}
            margin = TOLERANCE * scorer.unit
            self._mark_tied(order[[r for r in ranks if scores[r + 1] <= scores[r] + margin]])
        return order
