"""Minimal sufficient subsets, after Wang, Bell and Murtagh (1999)."""

from itertools import islice
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.base import Selector
from ..core.dependence import Dependence
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.ties import find_best
from ..information.counting import Variable
from ..information.strata import stratify_covariates
from .coding import MIN_SAVING_BITS, TwoPartCode
from .decisions import DecisionTable
from .exact import CRITERIA, SubsetOptimizer
from .growing import find_best_pair, grow_subset
from .levels import as_levels
from .measure import compute_conditional_relevance

# A column with at most this many levels is never a key, regardless of the row count.
KEY_LEVELS = 10

Encoding = tuple[float, list[int], int]
"""A code's length, its subset and its number of bins."""


class _SubsetSelector(Selector):
    """The base of the sufficiency selectors: binning, exclusion of keys, and fitted entropies."""

    _covariate_mode = "residualised"
    bins: int

    def _select(self, problem: Problem) -> None:
        self._check_parameters()
        columns, target = as_levels(problem, self.bins)
        is_key = columns.compute_occupancy()[1] > max(columns.n_rows / 2, KEY_LEVELS)
        self.keys_, self._active_columns = (
            self._active_columns[is_key],
            self._active_columns[~is_key],
        )
        if is_key.any():
            usable = np.flatnonzero(~is_key)
            columns, problem = columns.select_columns(usable), problem.select_columns(usable)
        table = DecisionTable.build(columns, target, stratify_covariates(problem, self.bins))
        subset, self.stop_reason_ = self._search(table, problem)
        if is_key.any():
            self._add_note(f"key-like columns left out: {is_key.sum():,}")
        self._set_support(self._active_columns[subset])
        self._set_statistics(table, subset)

    def _check_parameters(self) -> None:
        raise NotImplementedError

    def _search(self, table: DecisionTable, problem: Problem) -> tuple[list[int], str]:
        """The subset, and why the search stopped."""
        raise NotImplementedError

    def _find_pair(self, table: DecisionTable, limit: int) -> list[int]:
        if 2 <= limit < len(table.columns):
            self._add_note(f"pairs were searched among {limit:,} of {len(table.columns):,} columns")
        return find_best_pair(table, limit)

    def _set_statistics(self, table: DecisionTable, subset: list[int]) -> None:
        joint, y = table.join_columns(subset), table.y
        nothing = Variable.make_constant(table.columns.n_rows)
        self.sufficient_ = table.is_sufficient(joint)
        self.relevance_ = compute_conditional_relevance(joint, y, nothing)
        self.reverse_relevance_ = compute_conditional_relevance(y, joint, nothing)
        self.joint_entropy_ = (joint & y).compute_entropy()
        self.subset_entropy_ = joint.compute_entropy()
        self.target_entropy_ = y.compute_entropy()
        self.conditional_entropy_ = self.joint_entropy_ - self.subset_entropy_
        self.full_conditional_entropy_ = (
            table.decision & y
        ).compute_entropy() - table.decision.compute_entropy()


class Relevance(_SubsetSelector):
    """Select an irreducible sufficient subset by greedy search.

    A subset S of the features X is sufficient if ``H(Y|S) = H(Y|X)``, and irreducible if no feature
    can be removed. The search adds the feature of greatest ``r(x; Y | S)`` (see `relevance`) until
    S is sufficient, even at zero gain, and then prunes from the last feature to the first.
    `criterion` chooses among three searches:

    - By the gain.
    - By the gain divided by ``H(x | S)``, which avoids features with many levels.
    - From the pair of greatest ``I(xi, xj; Y) - (cells - 1) (classes - 1) / (2 n ln 2)``,
      which finds a XOR.

    S is one joint variable that includes the covariates, so interactions of any order count. The
    method is self-sizing. It suits discrete tables with little noise; on noisy or continuous tables
    it keeps noise features. The searches cost ``O(|S| p n)`` for n rows and p features. The method
    follows the definitions of the reference, as known from its abstract and a summary, and does not
    claim to reproduce its algorithm.

    Parameters
    ----------
    criterion : {"occam", "fewest", "mdl", "max_entropy", "least_general"}, default="occam"
        Chooses among sufficient subsets. "occam" minimises H(S,Y), which maximises r(Y; S).
        "fewest" minimises the size. "max_entropy" maximises H(S,Y). "mdl" minimises ``|S| log2(p +
        1) + cells * log2(grid * classes)``, and "least_general" ``cells / grid``, where cells is
        the number of occupied cells and grid the product of the level counts. The last three are
        defined by fsbench, not by the reference. Ties go to the smaller subset, then the lower
        H(S,Y), then the lower indices.
    bins : int, default=5
        The number of quantile bins of a continuous feature or target. A nominal feature, or a
        numeric one with at most `bins` values, keeps its values. Missing is one more level. A
        numeric feature in which each of at most `bins` classes has its own interval is cut between
        the classes.
    pair_columns : int, default=5000
        The starting pair is searched among this many features with the best univariate scores, at a
        cost of O(`pair_columns`^2 n). If that omits features, a pure XOR can be missed, and `note_`
        reports it.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.

    Attributes
    ----------
    sufficient_ : bool
        Whether ``H(Y|S) = H(Y|X)`` on the training rows at `bins`, tested without a tolerance.
    relevance_, reverse_relevance_ : float
        r(S; Y) and r(Y; S).
    joint_entropy_, subset_entropy_, target_entropy_ : float
        H(S,Y), H(S) and H(Y), in bits.
    conditional_entropy_, full_conditional_entropy_ : float
        ``H(Y|S)`` and ``H(Y|X)``, in bits.
    stop_reason_ : str
        Always "sufficient".
    keys_ : ndarray of int
        The features with over 10 levels and more levels than half the rows. They could be
        sufficient by memorising the rows, so they are excluded from X.
    support_ : ndarray of bool of shape (n_features,)
        The mask of the selected features.
    tied_ : ndarray of bool of shape (n_features,)
        The selected features that only the tie rule chose.
    note_ : str
        Any limit that the fit reached, or an empty string.

    References
    ----------
    .. [1] H. Wang, D. Bell and F. Murtagh, "Axiomatic approach to feature subset selection based on
       relevance", IEEE TPAMI 21(3), 1999.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import Relevance
    >>> X = np.random.default_rng(0).integers(2, size=(200, 5))
    >>> selector = Relevance().fit(X, X[:, 1] ^ X[:, 3])
    >>> selector.get_support(indices=True), selector.sufficient_
    (array([1, 3]), True)
    """

    def __init__(
        self,
        *,
        criterion: str = "occam",
        bins: int = 5,
        pair_columns: int = 5000,
        task: str = "auto",
    ) -> None:
        self.criterion = criterion
        self.bins = bins
        self.pair_columns = pair_columns
        self.task = task

    def _check_parameters(self) -> None:
        if self.criterion not in CRITERIA:
            raise ValueError(
                f"criterion must be one of {', '.join(CRITERIA)}, not {self.criterion!r}."
            )
        check_count("pair_columns", self.pair_columns, 0)

    def _search(self, table: DecisionTable, problem: Problem) -> tuple[list[int], str]:
        return self._search_greedily(SubsetOptimizer(table, self.criterion)), "sufficient"

    def _search_greedily(self, optimizer: SubsetOptimizer) -> list[int]:
        table = optimizer.table
        pair = self._find_pair(table, self.pair_columns)
        searches = (
            grow_subset(table, []),
            grow_subset(table, [], per_bit=True),
            grow_subset(table, pair),
        )
        return optimizer.choose_best([table.prune(list(search)) for search in searches])


class RelevanceExact(Relevance):
    """Select the best irreducible sufficient subset by branch and bound.

    The search minimises `criterion` subject to ``H(Y|S) = H(Y|X)``, with the result of `Relevance`
    as the first incumbent. It starts from `core_`. Each step takes two rows that S must still
    distinguish, and branches on the features in which they differ. "max_entropy" and
    "least_general" give no bound, so they visit every irreducible subset.

    The problem is NP-hard: the method suits discrete tables with little noise and up to a few dozen
    features. On noisy tables, a longer search finds a lower H(S,Y) but no better prediction. The
    limit is a count, so results do not depend on the machine.

    Parameters
    ----------
    criterion : {"occam", "fewest", "mdl", "max_entropy", "least_general"}, default="occam"
        Chooses among sufficient subsets. "occam" minimises H(S,Y), which maximises r(Y; S).
        "fewest" minimises the size. "max_entropy" maximises H(S,Y). "mdl" minimises ``|S| log2(p +
        1) + cells * log2(grid * classes)``, and "least_general" ``cells / grid``, where cells is
        the number of occupied cells and grid the product of the level counts. The last three are
        defined by fsbench, not by the reference. Ties go to the smaller subset, then the lower
        H(S,Y), then the lower indices.
    max_steps : int, default=50000
        The maximum number of subsets visited, each at a cost of up to O(p n). If it is reached, the
        result is sufficient and irreducible, and `note_` reports that it is not proven optimal.
    bins : int, default=5
        The number of quantile bins of a continuous feature or target. A nominal feature, or a
        numeric one with at most `bins` values, keeps its values. Missing is one more level. A
        numeric feature in which each of at most `bins` classes has its own interval is cut between
        the classes.
    pair_columns : int, default=5000
        The starting pair is searched among this many features with the best univariate scores, at a
        cost of O(`pair_columns`^2 n). If that omits features, a pure XOR can be missed, and `note_`
        reports it.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.

    Attributes
    ----------
    core_ : ndarray of int
        The features that every sufficient subset contains.
    steps_ : int
        The number of subsets visited.
    sufficient_ : bool
        Whether ``H(Y|S) = H(Y|X)`` on the training rows at `bins`, tested without a tolerance.
    relevance_, reverse_relevance_ : float
        r(S; Y) and r(Y; S).
    joint_entropy_, subset_entropy_, target_entropy_ : float
        H(S,Y), H(S) and H(Y), in bits.
    conditional_entropy_, full_conditional_entropy_ : float
        ``H(Y|S)`` and ``H(Y|X)``, in bits.
    stop_reason_ : str
        "optimal" if the search completed, or "limit" if it reached `max_steps`.
    keys_ : ndarray of int
        The features with over 10 levels and more levels than half the rows. They could be
        sufficient by memorising the rows, so they are excluded from X.
    support_ : ndarray of bool of shape (n_features,)
        The mask of the selected features.
    tied_ : ndarray of bool of shape (n_features,)
        The selected features that only the tie rule chose.
    note_ : str
        Any limit that the fit reached, or an empty string.

    References
    ----------
    .. [1] H. Wang, D. Bell and F. Murtagh, "Axiomatic approach to feature subset selection based on
       relevance", IEEE TPAMI 21(3), 1999.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import RelevanceExact
    >>> X = np.random.default_rng(0).integers(2, size=(200, 5))
    >>> selector = RelevanceExact().fit(X, X[:, 1] ^ X[:, 3])
    >>> selector.get_support(indices=True), selector.stop_reason_
    (array([1, 3]), 'optimal')
    """

    def __init__(
        self,
        *,
        criterion: str = "occam",
        max_steps: int = 50_000,
        bins: int = 5,
        pair_columns: int = 5000,
        task: str = "auto",
    ) -> None:
        super().__init__(criterion=criterion, bins=bins, pair_columns=pair_columns, task=task)
        self.max_steps = max_steps

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_count("max_steps", self.max_steps, 1)

    def _search(self, table: DecisionTable, problem: Problem) -> tuple[list[int], str]:
        optimizer = SubsetOptimizer(table, self.criterion)
        known = self._search_greedily(optimizer)
        core = table.find_core(known)
        self.core_ = self._active_columns[core]
        subset, self.steps_, proven = optimizer.search(known, core, self.max_steps)
        if proven:
            self.note_ = ""  # The bound on pairs only chose where the search began.
        else:
            self._add_note(f"best of {self.max_steps:,} steps, not proven optimal")
        return subset, "optimal" if proven else "limit"


class RelevanceMDL(_SubsetSelector):
    """Select the subset that minimises a two-part code length of the target.

    Unlike exact sufficiency, the code does not fit noise. With p features, its parts are::

        model     |S| log2(p + 1) + log2(9)
        labels    sum of -log2((m_c + a prior_c) / (m + a))

    A label of class c follows m earlier rows of its cell, m_c of them in class c. The concentration
    a is the best of nine values from 4^-2 to 4^6. The empty subset costs n H(Y) for n rows. With
    dependent rows, counts are divided by the largest design effect, and features with a small
    effect get a second search.

    The search removes and adds single features while the code shortens. It starts from the empty
    subset, from the best pair, and from the greedy subset truncated to about 2 log2(n) features. It
    is repeated with `bins` halved down to 2 (5, 3, 2), each time at about the cost of `Relevance`,
    and the shortest code is selected.

    The method is self-sizing, and suits noisy tables with a few interacting features. A subset
    shortens the code only if its cells hold several rows, so avoid it with few rows or many weak
    features. A noisy copy of a numeric feature can be selected, since it recovers information that
    binning lost.

    Parameters
    ----------
    bins : int, default=5
        The number of quantile bins of a continuous feature or target. A nominal feature, or a
        numeric one with at most `bins` values, keeps its values. Missing is one more level. A
        numeric feature in which each of at most `bins` classes has its own interval is cut between
        the classes.
    pair_columns : int, default=5000
        The starting pair is searched among this many features with the best univariate scores, at a
        cost of O(`pair_columns`^2 n). If that omits features, a pure XOR can be missed, and `note_`
        reports it.
    cv : Splitter, default=None
        Declares dependent rows by its `groups`, or by its series if `span` is above 1. With None or
        any other splitter, only the `groups` of `fit` count. No folds are fitted.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.

    Attributes
    ----------
    code_length_ : float
        The length of the shortest code, in bits.
    bins_ : int
        The number of bins of that code.
    sufficient_ : bool
        Whether ``H(Y|S) = H(Y|X)`` on the training rows at `bins`, tested without a tolerance.
    relevance_, reverse_relevance_ : float
        r(S; Y) and r(Y; S).
    joint_entropy_, subset_entropy_, target_entropy_ : float
        H(S,Y), H(S) and H(Y), in bits.
    conditional_entropy_, full_conditional_entropy_ : float
        ``H(Y|S)`` and ``H(Y|X)``, in bits.
    stop_reason_ : str
        "sufficient", or "no_gain" if S is not sufficient and no feature shortens the code.
    keys_ : ndarray of int
        The features with over 10 levels and more levels than half the rows. They could be
        sufficient by memorising the rows, so they are excluded from X.
    support_ : ndarray of bool of shape (n_features,)
        The mask of the selected features.
    tied_ : ndarray of bool of shape (n_features,)
        The selected features that only the tie rule chose.
    note_ : str
        Any limit that the fit reached, or an empty string.

    References
    ----------
    .. [1] H. Wang, D. Bell and F. Murtagh, "Axiomatic approach to feature subset selection based on
       relevance", IEEE TPAMI 21(3), 1999.
    .. [2] J. Rissanen, "Modeling by shortest data description", Automatica 14(5), 1978.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import RelevanceMDL
    >>> X = np.random.default_rng(0).integers(2, size=(200, 5))
    >>> selector = RelevanceMDL().fit(X, X[:, 1] ^ X[:, 3])
    >>> selector.get_support(indices=True), selector.sufficient_
    (array([1, 3]), True)
    """

    def __init__(
        self, *, bins: int = 5, pair_columns: int = 5000, cv: Any = None, task: str = "auto"
    ) -> None:
        self.bins = bins
        self.pair_columns = pair_columns
        self.cv = cv
        self.task = task

    def _check_parameters(self) -> None:
        check_count("pair_columns", self.pair_columns, 0)

    def _search(self, table: DecisionTable, problem: Problem) -> tuple[list[int], str]:
        dependence = Dependence.from_problem(problem)
        if dependence is None or not len(table.columns):
            found = self._search_bins(table, problem, 1.0)
        else:
            found = self._search_dependent(table, problem, dependence)
        self.code_length_, subset, self.bins_ = found
        return subset, "sufficient" if table.is_sufficient(
            table.join_columns(subset)
        ) else "no_gain"

    def _search_dependent(
        self, table: DecisionTable, problem: Problem, dependence: Dependence
    ) -> Encoding:
        """Code lengths compare at one sample size, so a search takes its largest design effect.

        That would hide a signal within units, so columns with a small effect get a second search.
        """
        every = np.arange(len(table.columns))

        def estimate_effects(subset: list[int]) -> Floats:
            cells = table.join_columns(subset).codes
            return dependence.estimate_test_effects(
                problem, table.columns.codes, table.y.codes, cells
            )

        def search_among(among: Ints) -> tuple[float, Encoding]:
            part = DecisionTable.build(table.columns.select_columns(among), table.y, table.strata)
            effect = effects[among].max()
            length, subset, bins = self._search_bins(part, problem.select_columns(among), effect)
            # What the subset leaves unexplained can be more clustered than the target.
            if (larger := estimate_effects(among[subset].tolist())[among].max()) > 1.1 * effect:
                effect = larger
                length, subset, bins = self._search_bins(
                    part, problem.select_columns(among), effect
                )
            return TwoPartCode(part, effect).compute_length([]) - length, (
                length,
                among[subset].tolist(),
                bins,
            )

        effects = estimate_effects([])
        small = np.flatnonzero(effects <= min(effects.max() / 2, 2))
        return max(search_among(among) for among in (every, small) if len(among))[1]

    def _search_bins(self, table: DecisionTable, problem: Problem, effect: float) -> Encoding:
        bins, finer = self.bins, table.columns
        shortest = *self._find_shortest_code(table, effect), bins
        while bins > 2:
            bins = (bins + 1) // 2
            coarser = as_levels(problem, bins)[0]
            if not np.array_equal(coarser.sizes, finer.sizes):
                coarse_table = DecisionTable.build(coarser, table.y, table.strata)
                length, subset = self._find_shortest_code(coarse_table, effect)
                if length < shortest[0] - MIN_SAVING_BITS:
                    shortest = length, subset, bins
            finer = coarser
        return shortest

    def _find_shortest_code(self, table: DecisionTable, effect: float) -> tuple[float, list[int]]:
        code = TwoPartCode(table, effect)
        # No column or pair of a longer parity shortens the code, so one search prunes the greedy
        # subset. Beyond about log2 n columns, cells are too small to shorten it.
        grown = list(islice(grow_subset(table, []), 2 * table.columns.n_rows.bit_length()))
        starts = [[], self._find_pair(table, self.pair_columns), grown]
        subsets = sorted([[], *map(code.optimize_subset, starts)])
        lengths = np.array([code.compute_length(subset) for subset in subsets])
        return float(lengths.min()), subsets[find_best(-lengths)]
