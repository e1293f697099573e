"""A selector that chooses among other methods and their blend, within the training rows."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.arrays import Ints
from ..core.base import Ranker
from ..core.folds import subsample_rows
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.scorers import depends_on_priors
from ..core.scoring import Model
from ..core.size import Size
from ..models.forest import RandomForest
from ..models.knn import KNN
from ..models.linear import Linear
from ..subset_evaluation import SubsetEvaluator
from .candidates import fuse_rankings, rank_all_columns, rank_by_metric, rank_pool
from .interactions import find_interactions
from .search import promote_pairs, search_forward

FULL_ROWS = 1000
MAX_LINEAR_CLASSES = 5
MAX_SIZE = 64
MAX_STEPS = 12
MAX_PAIR_COLUMNS = 1000
MAIN_EFFECT_COUNT = 8
DEFAULT_CANDIDATE = "search"
MARGIN_SCALE = 0.15


class AutoSelector(Ranker):
    """Rank columns by the method, or the blend of methods, that suits the table.

    1. `Forest`, `CMIM` and `JMI` rank all columns. `XGBoost` and `RFE` rank the pool of their best.
    2. "blend" sorts the columns by the sum of 1 / (1 + rank) over these rankings.
    3. "search" is a forward search by the squared error of kNN and ridge, which departs from the
       blend only where the gain is large relative to its standard error. If `scoring` is not the
       default metric, `Forward` by that metric is a further candidate.
    4. Inner cross-validation scores the first sqrt(p) columns of each ranking, by `scoring` and the
       study's evaluators. "search" is kept unless another ranking exceeds it by a margin that
       shrinks with the square root of the number of rows.
    5. Every pair of columns is tested for an interaction, such as XOR. A significant pair moves up
       if it predicts better than the two columns that it displaces.

    The work depends only on the shape of the table, and the ranking does not depend on `k`.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        Number of columns to select: a count, a fraction, the square root of their number, or a size
        chosen by inner cross-validation.
    boosting : bool, default=True
        Whether `XGBoost` is a candidate. If it is and cannot be imported, a study skips the cell.
    folds : int, default=3
        Number of inner folds, unless `cv` is given.
    max_rows : int or None, default=3000
        Steps 3 to 5 use a seeded sample of sqrt(1000 n) of the n rows, up to this size. Step 1 uses
        up to ten times this size. None uses all rows in every step.
    scoring : str, scorer or None, default=None
        The metric of step 4 and of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits. None is `folds` folds that keep groups whole.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the forest, the folds and the row samples.

    Attributes
    ----------
    chosen_ : str
        The name of the ranking that step 4 chose.
    candidate_scores_ : dict of str to float
        The inner score of each ranking; higher is better. The rankings have seen the test rows of
        the inner folds, so these are optimistic, and no estimate of performance.
    interactions_ : list of tuple of int
        The pairs of column indices that step 5 moved up.
    order_ : ndarray of int
        Column indices, best first.
    k_ : int
        Number of columns selected.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    tied_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns that only tie-breaking chose.
    note_ : str
        The choice and its reason, and the limits that applied during the fit.

    Notes
    -----
    It aims at a small subset that predicts well, so it omits redundant columns, and its subset is
    less stable than that of `Forest`. Step 5 tests the first 1,000 columns of the ranking, and the
    three commonest levels of a nominal column. Among many noise columns, it misses interactions of
    three or more columns that have no effect in pairs.

    References
    ----------
    Cormack, Clarke and Buettcher (2009). Reciprocal rank fusion outperforms Condorcet and
    individual rank learning methods. SIGIR.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import AutoSelector
    >>> X = np.random.default_rng(0).integers(2, size=(300, 500))
    >>> selector = AutoSelector(k=2).fit(X, X[:, 7] ^ X[:, 400])
    >>> selector.get_support(indices=True).tolist()
    [7, 400]
    """

    _covariate_mode = "residualised"
    _validates = True

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        boosting: bool = True,
        folds: int = 3,
        max_rows: int | None = 3000,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.boosting = boosting
        self.folds = folds
        self.max_rows = max_rows
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _prepare(self, problem: Problem) -> Problem:
        self.chosen_ = "blend"
        self.candidate_scores_: dict[str, float] = {}
        self.interactions_: list[tuple[int, int]] = []
        return super()._prepare(problem)

    def _rank(self, problem: Problem) -> Ints:
        fold_count, seed = self._get_fold_count(), self._get_seed()
        check_count("max_rows", self.max_rows, fold_count, optional=True)
        if not isinstance(self.boosting, bool | np.bool_):
            raise ValueError(f"boosting must be true or false, not {self.boosting!r}.")
        column_count = problem.table.shape[1]
        size = min(math.ceil(math.sqrt(column_count)), MAX_SIZE)
        is_even = not depends_on_priors(problem)
        large = subsample_rows(problem, self.max_rows and 10 * self.max_rows, seed, even=is_even)
        rankings = self._rank_candidates(large, max(24, 3 * size // 2), seed)
        # The columns that no method ranked follow in table order.
        self._mark_tied(np.setdiff1d(np.arange(column_count), rankings["blend"]))
        order = _extend_ranking(rankings["blend"], np.arange(column_count))
        # The cost of kNN is quadratic in the rows of the sample, and so linear in all rows.
        row_limit = self.max_rows and min(self.max_rows, math.isqrt(FULL_ROWS * len(problem.y)))
        sample = self._limit_rows(problem, row_limit)
        models = problem.evaluators or _list_default_evaluators(problem.n_classes)
        evaluator = SubsetEvaluator(replace(sample, evaluators=models), fold_count, seed)
        if not evaluator.splits:
            self._add_note("auto: chose blend, since no inner fold has two target values")
            return order
        step_count = min(size, MAX_STEPS)
        searched = search_forward(sample, evaluator.splits, rankings["blend"], step_count)
        rankings = {DEFAULT_CANDIDATE: searched} | rankings
        rankings |= rank_by_metric(sample, searched[: 2 * MAX_STEPS], step_count, seed)
        rankings = {name: _extend_ranking(one, order) for name, one in rankings.items()}
        self._choose_candidate(evaluator, sample, {n: one[:size] for n, one in rankings.items()})
        return self._promote_interactions(evaluator, sample, rankings[self.chosen_])

    def _rank_candidates(self, problem: Problem, depth: int, seed: int) -> dict[str, Ints]:
        rankings = rank_all_columns(problem, depth, seed)
        pool = np.unique(np.concatenate([ranking[:depth] for ranking in rankings.values()]))
        if len(pool):
            rankings |= rank_pool(problem, pool, seed, boosting=self.boosting)
        return {"blend": fuse_rankings(rankings.values(), problem.table.shape[1])} | rankings

    def _choose_candidate(
        self, evaluator: SubsetEvaluator, sample: Problem, subsets: dict[str, Ints]
    ) -> None:
        self.candidate_scores_ = scores = {
            name: float(evaluator.score_subsets([subset] * len(evaluator.splits)).mean())
            for name, subset in subsets.items()
        }
        margin = MARGIN_SCALE * evaluator.unit / math.sqrt(len(sample.y))
        best = max(scores, key=lambda name: round(scores[name] / evaluator.unit, 10))
        lead = scores[best] - scores[DEFAULT_CANDIDATE]
        self.chosen_ = best if lead > margin else DEFAULT_CANDIDATE
        reason = "scored best" if self.chosen_ == best else "was within the margin of the best"
        self._add_note(f"auto: chose {self.chosen_}, which {reason} in inner CV")

    def _promote_interactions(
        self, evaluator: SubsetEvaluator, sample: Problem, order: Ints
    ) -> Ints:
        tested = np.sort(order[:MAX_PAIR_COLUMNS])
        if len(tested) < len(order):
            self._add_note(f"auto: tested pairs of {len(tested):,} columns")
        main_effects = np.searchsorted(tested, order[: min(MAIN_EFFECT_COUNT, len(sample.y) // 40)])
        found = find_interactions(sample.select_columns(tested), main_effects)
        if not (pairs := [(int(tested[i]), int(tested[j])) for i, j in found]):
            return order
        order, pairs = promote_pairs(sample, evaluator.splits, order, pairs)
        columns = self._active_columns
        self.interactions_ = [(int(columns[i]), int(columns[j])) for i, j in pairs]
        self.tied_[np.ravel(self.interactions_).astype(np.int64)] = False
        self._add_note("auto: moved interacting pairs up" * bool(pairs))
        return order


def _list_default_evaluators(class_count: int) -> tuple[Model, ...]:
    """Cheaper forms of a study's defaults. Logistic regression is too slow for many classes."""
    models = KNN(), RandomForest(trees=16)
    return models if class_count > MAX_LINEAR_CLASSES else (*models, Linear(max_levels=8))


def _extend_ranking(ranking: Ints, order: Ints) -> Ints:
    """Append to `ranking` the other columns of `order`."""
    return np.concatenate([ranking, order[~np.isin(order, ranking)]])
