"""Boruta: a binomial test of each column's importance against shuffled columns."""

from numbers import Real
from typing import Any, ClassVar

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.base import Selector
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.size import Size
from .hit_test import CONFIRMED, REJECTED, TENTATIVE, HitTest
from .importance import Importance, build_importance
from .impurity import build_forest

MIN_SHADOWS = 5
# There are fewer units than rows, so chance correlations are stronger and need more shadows.
MIN_GROUPED_SHADOWS = 20
TALL_ROWS, TALL_DEPTH = 5000, 7
# Without the margin, the shallow forest's additional hits would confirm more noise.
SHALLOW_DEPTH, SHALLOW_MARGIN = 3, 1.25


class ShadowTest(Selector):
    """The Boruta loop over the importance that a subclass builds. `Boruta` describes the test."""

    _covariate_mode = "residualised"
    rounds: int
    alpha: float
    max_rows: int | None
    _min_shadows: ClassVar[int] = 10
    """Minimum number of shadows: the best of many noise columns would exceed only a few."""

    def _build_importance(self, problem: Problem) -> Importance:
        raise NotImplementedError

    def _prepare(self, problem: Problem) -> Problem:
        check_count("rounds", self.rounds)
        check_count("max_rows", self.max_rows, 2, optional=True)
        if not (isinstance(self.alpha, Real) and 0 < self.alpha < 0.5):
            raise ValueError(f"alpha must be above 0 and below 0.5, not {self.alpha!r}.")
        problem = super()._prepare(problem)
        untested = np.zeros(len(self._active_columns), np.int64)
        self._store_decisions(untested, untested, 0)
        return problem

    def _choose(self, problem: Problem) -> Ints:
        importance = self._build_importance(self._limit_rows(problem, self.max_rows))
        rng, p = np.random.default_rng(self._get_seed()), problem.table.shape[1]
        hit_test, min_shadows = HitTest(p, self.rounds, self.alpha / p), MIN_GROUPED_SHADOWS
        if not problem.splitter.has_dependent_rows:
            min_shadows = max(MIN_SHADOWS, min(p, self._min_shadows))
        while hit_test.can_decide():
            kept = np.flatnonzero(hit_test.decisions != REJECTED)
            shadows = np.resize(kept, max(len(kept), min_shadows))
            # Shadows come first, so that a model that breaks ties by position favours no column.
            scores = importance(np.r_[shadows, kept], len(shadows), int(rng.integers(2**31)))
            hit_test.add_round(kept[scores[len(shadows) :] > scores[: len(shadows)].max()])
        self._store_decisions(hit_test.decisions, hit_test.hits, hit_test.rounds)
        if self.rounds < hit_test.min_rounds:
            self._add_note(f"no column can be decided in under {hit_test.min_rounds} rounds")
        elif tentative_count := np.count_nonzero(hit_test.decisions == TENTATIVE):
            self._add_note(
                f"{tentative_count} of {p} columns cannot be decided in {self.rounds} rounds"
            )
        return np.flatnonzero(hit_test.decisions == CONFIRMED)

    def _store_decisions(self, decisions: Ints, hits: Ints, rounds: int) -> None:
        decisions = self._expand_to_input(decisions, REJECTED)
        self.confirmed_ = decisions == CONFIRMED
        self.tentative_ = decisions == TENTATIVE
        self.rejected_ = decisions == REJECTED
        self.hits_ = self._expand_to_input(hits)
        self.n_rounds_ = rounds


class Boruta(ShadowTest):
    """Keep every column whose forest importance significantly exceeds that of shuffled columns.

    Each round adds a newly shuffled copy (a shadow) of every column that is not yet rejected,
    and fits a random forest. A column scores a hit if its importance exceeds that of every
    shadow. After t rounds, with B ~ Binomial(t, 1/2) and p columns::

        confirmed if P(B >= hits) < alpha / p
        rejected  if P(B <= hits) < alpha / p

    Only the confirmed columns are selected. The cost is up to `rounds` forests, and as many
    shallow ones.

    Parameters
    ----------
    rounds : int, default=50
        Maximum number of rounds. The loop ends earlier once the remaining rounds could decide no
        column. More than 50 make the decisions more stable, but not easier to reach.
    alpha : float, default=0.05
        Significance level, in (0, 0.5), before division by the number of columns. Raise it to
        confirm more columns, true and false alike.
    trees : int, default=200
        Number of trees in a forest.
    depth : int, "auto" or None, default="auto"
        Maximum tree depth; None for no limit. In deep trees, shadows of continuous columns
        accumulate enough impurity to hide columns with few values. So "auto" grows full trees
        (depth 7 on over 5,000 rows), and a column with under half the bins of another also
        scores a hit if it exceeds the best shadow by 25% in half as many trees of depth 3.
    tries : int, float, "sqrt" or "auto", default="auto"
        Number of candidate columns at each split: a count, a fraction or the square root of their
        number. "auto" is the square root for classification and a third for regression. 1.0 tries
        every column, as scikit-learn's regression forest does.
    bins : int, default=255
        Number of quantile bins of a numeric column. Binning is lossless for a column with at most
        this many distinct values.
    max_rows : int or None, default=None
        Size of a seeded row sample, as balanced among the classes as their sizes allow. None for no
        limit; 20,000 in a study.
    model : estimator or None, default=None
        An estimator with ``feature_importances_`` or ``coef_``. It replaces the forest, whose
        parameters are then ignored, and receives standardised numeric columns and indicators of
        levels.
    cv : Splitter or None, default=None
        Declares how rows depend on each other, which the shadows preserve. No folds are made.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the shadows and the forests.

    Attributes
    ----------
    confirmed_ : ndarray of bool of shape (n_features,)
        Mask of the confirmed columns, which are the selected ones.
    tentative_ : ndarray of bool of shape (n_features,)
        Mask of the undecided columns.
    rejected_ : ndarray of bool of shape (n_features,)
        Mask of the rejected columns.
    hits_ : ndarray of int of shape (n_features,)
        Number of hits of each column.
    n_rounds_ : int
        Number of rounds that ran.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    note_ : str
        The number of undecided columns and the limits that applied, or an empty string.

    Notes
    -----
    It finds all relevant columns, redundant ones included. It also keeps chance correlations
    that are strong in the sample: `alpha` is not a false positive rate.

    Rounds reuse the same rows, so a test after every round would in time confirm any noise
    column that wins just over half of them. Two rules, which BorutaPy lacks, keep the level from
    growing with `rounds`. A column that is undecided after 20 rounds is tested for confirmation
    only once, on the hits of all rounds. The rounds after the 20th together count as at most 30
    trials.

    Each round has at least min(p, 10) shadows, and never fewer than 5. With groups, a shadow is
    shuffled so that it clusters by group as its column does; in a time series it is rotated. In
    both cases there are at least 20 shadows, and identifying units or periods earns no hit.

    References
    ----------
    Kursa and Rudnicki (2010). Feature selection with the Boruta package. Journal of Statistical
    Software, 36(11).

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import Boruta
    >>> X = np.random.default_rng(0).integers(2, size=(300, 5))
    >>> Boruta(trees=50).fit(X, X[:, 1] ^ X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    def __init__(
        self,
        *,
        rounds: int = 50,
        alpha: float = 0.05,
        trees: int = 200,
        depth: int | str | None = "auto",
        tries: Size = "auto",
        bins: int = 255,
        max_rows: int | None = None,
        model: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.rounds = rounds
        self.alpha = alpha
        self.trees = trees
        self.depth = depth
        self.tries = tries
        self.bins = bins
        self.max_rows = max_rows
        self.model = model
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _build_importance(self, problem: Problem) -> Importance:
        model = build_forest(self)
        if self.model is not None or self.depth != "auto":
            return build_importance(model, problem)
        check_count("trees", self.trees)
        model.depth = TALL_DEPTH if len(problem.y) > TALL_ROWS else None
        shallow_forest = build_forest(self).set_params(
            depth=SHALLOW_DEPTH, trees=-(-self.trees // 2)
        )
        deep, shallow = build_importance(model, problem), build_importance(shallow_forest, problem)
        sizes = model.fit_bins(problem.table).sizes

        def compute_margins(columns: Ints, shuffled_count: int, seed: int) -> Floats:
            """Return each column's larger margin over the best shadow in the two forests."""
            scores = deep(columns, shuffled_count, seed)
            scores = scores - scores[:shuffled_count].max()
            is_low_cardinality = 2 * sizes[columns] < sizes[columns].max()
            if is_low_cardinality.any():
                shallow_scores = shallow(columns, shuffled_count, seed)
                threshold = SHALLOW_MARGIN * shallow_scores[:shuffled_count].max()
                margins = np.maximum(scores, shallow_scores - threshold)
                scores[is_low_cardinality] = margins[is_low_cardinality]
            return np.asarray(scores, np.float64)

        return compute_margins
