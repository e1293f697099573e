"""mRMR, JMI and CMIM: one greedy loop over a column's pairs with the columns already chosen."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.jit import kernel
from ..core.base import Ranker
from ..core.design import Design, format_levels_note
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.size import Size
from ..core.ties import StepTies, find_best
from ..filters.anova import compute_f_scores
from .counting import ENTROPY_TOLERANCE, Columns, Variable, discretise_problem, round_to_zero
from .strata import stratify_covariates

# Both keep a quotient finite. They are the constants of Peng's program and of mrmr-selection.
MIQ_OFFSET = 1e-4
FCQ_FLOOR = 1e-3

Pairs = Callable[[int, Ints], Floats]
"""A term for the pair of one chosen column with each of the remaining ones."""
Merit = Callable[[Floats, Floats, int], Floats]
"""The criterion, from the relevances, the combined terms and the number of columns chosen."""


def rank_greedily(
    relevance: Floats,
    compute_pair_terms: Pairs,
    merit: Merit = lambda relevance, combined, count: combined,
    combine: np.ufunc = np.add,
    ties: StepTies | None = None,
) -> Iterator[int]:
    """Start with the most relevant column, then keep adding the one of greatest merit."""
    remaining, combined = np.arange(len(relevance)), np.zeros(len(relevance))
    scores = relevance = relevance.copy()
    for count in range(1, len(relevance) + 1):
        index = find_best(scores)
        if ties is not None:
            ties.add_step(remaining, scores, index, has_gain=scores[index] > 0)
        chosen = _pop_candidate(index, remaining, relevance, combined)
        yield chosen
        remaining, relevance = remaining[:-1], relevance[:-1]
        terms = compute_pair_terms(chosen, remaining)
        combined = combine(combined[:-1], terms) if count > 1 else terms.copy()
        scores = merit(relevance, combined, count)


@kernel
def _pop_candidate(index: int, remaining: Ints, relevance: Floats, combined: Floats) -> int:
    """Remove and return `remaining[index]`, preserving the order that breaks ties."""
    chosen: int = remaining[index]
    for i in range(index + 1, len(remaining)):
        remaining[i - 1], relevance[i - 1] = remaining[i], relevance[i]
        combined[i - 1] = combined[i]
    return chosen


def _compute_mid(relevance: Floats, redundancy: Floats, count: int) -> Floats:
    return round_to_zero(relevance - redundancy / count)


def _compute_miq(relevance: Floats, redundancy: Floats, count: int) -> Floats:
    return relevance / (redundancy / count + MIQ_OFFSET)


def _compute_fcq(relevance: Floats, redundancy: Floats, count: int) -> Floats:
    """A duplicate of all selected columns scores 0, regardless of its F."""
    mean = redundancy / count
    return np.where(mean < 1 - ENTROPY_TOLERANCE, relevance / mean, 0.0)


def _build_correlation_terms(problem: Problem, max_levels: int) -> Pairs:
    """|r| between columns. For nominal ones, the greatest between any of their indicators."""
    design = Design.fit(problem.table, max_levels)
    matrix = design.transform(problem.table).T
    plain = len(matrix) == problem.table.shape[1]

    def compute_pair_terms(chosen: int, among: Ints) -> Floats:
        start, stop = np.searchsorted(design.owner, [chosen, chosen + 1])
        r = np.abs(matrix[start:stop] @ matrix.T).max(axis=0) / matrix.shape[1]
        return np.maximum((r if plain else design.reduce_max(r))[among], FCQ_FLOOR)

    return compute_pair_terms


class MRMR(Ranker):
    """Rank features by minimum redundancy and maximum relevance.

    The search starts with the most relevant feature, and adds the feature x that maximises the
    criterion of `variant`. Means are over the selected features s::

        mid    I(x; y) - mean I(x; s)
        miq    I(x; y) / (mean I(x; s) + 0.0001)
        fcq    F(x, y) / mean max(|r(x, s)|, 0.001)

    The constants are those of Peng's program and of mrmr-selection. With covariates, relevance is
    conditional on them. The cost is O(k p n) for n rows and p features, after binning.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
    variant : {"mid", "miq", "fcq"}, default="mid"
        "mid" can prefer noise to a strong but redundant feature. "miq" penalises redundancy more.
        "fcq" uses unbinned values, detects only differences of means and linear redundancy, and
        gives 0 to a feature whose mean absolute correlation is 1.
    bins : int, default=5
        The number of quantile bins of a continuous feature or target. A nominal feature, or a
        numeric one with at most `bins` values, keeps its values. Missing is one more level.
    max_levels : int, default=64
        For "fcq", the correlation of a nominal feature is the maximum over the indicators of this
        many most frequent levels. `note_` reports omitted levels.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.

    Attributes
    ----------
    order_ : ndarray of int
        The first `k_` feature indices, in order of selection.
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
    .. [1] C. Ding and H. Peng, "Minimum redundancy feature selection from microarray gene
       expression data", Journal of Bioinformatics and Computational Biology 3(2), 2005.

    Examples
    --------
    >>> from fsbench.methods import MRMR
    >>> X, y = [[0, 0], [1, 0], [0, 1], [1, 1]], [0, 0, 1, 1]
    >>> MRMR(k=1).fit(X, y).order_
    array([1])
    """

    _covariate_mode = "residualised"

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        variant: str = "mid",
        bins: int = 5,
        max_levels: int = 64,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
    ) -> None:
        self.k = k
        self.variant = variant
        self.bins = bins
        self.max_levels = max_levels
        self.scoring = scoring
        self.cv = cv
        self.task = task

    def _rank(self, problem: Problem) -> Iterator[int]:
        if self.variant not in ("mid", "miq", "fcq"):
            raise ValueError(f"variant must be mid, miq or fcq, not {self.variant!r}.")
        check_count("max_levels", self.max_levels, 1)
        ties = StepTies(problem.table, self.k_, self._mark_tied)
        if self.variant == "fcq":
            self._add_note(format_levels_note(problem.table, self.max_levels))
            redundancy = _build_correlation_terms(problem, self.max_levels)
            return rank_greedily(compute_f_scores(problem), redundancy, _compute_fcq, ties=ties)
        columns, y = discretise_problem(problem, self.bins)
        columns = columns.pack()
        entropies = columns.compute_entropies()
        merit = _compute_mid if self.variant == "mid" else _compute_miq
        strata = stratify_covariates(problem, self.bins)
        relevance = (
            columns.compute_information(y, entropies)
            if strata is None
            else _compute_gains(columns, y, strata)
        )
        return rank_greedily(relevance, columns.build_pair_information(entropies), merit, ties=ties)


def _compute_gains(columns: Columns, y: Variable, strata: Variable) -> Floats:
    """I(x; y | strata) for each column x."""
    return round_to_zero(
        columns.compute_joint_information(strata, y) - strata.compute_information(y)
    )


class _PairRanker(Ranker):
    _covariate_mode = "residualised"

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        bins: int = 5,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
    ) -> None:
        self.k = k
        self.bins = bins
        self.scoring = scoring
        self.cv = cv
        self.task = task

    def _build_terms(self, problem: Problem) -> tuple[Floats, Pairs]:
        """I(x; y), and I(x, s; y) for a chosen column s, both given the covariates."""
        columns, y = discretise_problem(problem, self.bins)
        columns = columns.pack()
        if (strata := stratify_covariates(problem, self.bins)) is not None:
            known = strata.compute_information(y)
            return _compute_gains(columns, y, strata), lambda s, among: round_to_zero(
                columns.compute_joint_information(strata & columns[s], y, among) - known
            )
        return columns.compute_information(y), lambda s, among: columns.compute_joint_information(
            columns[s], y, among
        )


class JMI(_PairRanker):
    """Rank features by joint mutual information.

    The search starts with the feature of greatest ``I(x; y)``, and adds the feature x that
    maximises ``sum I(x, s; y)`` over the selected features s. It finds the second feature of an
    interaction once the first is selected. With covariates, all terms are conditional on them. The
    cost is O(k p n) for n rows and p features, after binning.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
    bins : int, default=5
        The number of quantile bins of a continuous feature or target. A nominal feature, or a
        numeric one with at most `bins` values, keeps its values. Missing is one more level.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.

    Attributes
    ----------
    order_ : ndarray of int
        The first `k_` feature indices, in order of selection.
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
    .. [1] G. Brown, A. Pocock, M.-J. Zhao and M. Luján, "Conditional likelihood maximisation: a
       unifying framework for information theoretic feature selection", JMLR 13, 2012.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import JMI
    >>> X, y = load_iris(return_X_y=True)
    >>> JMI(k=2).fit(X, y).get_support(indices=True)
    array([1, 2])
    """

    def _rank(self, problem: Problem) -> Iterator[int]:
        return rank_greedily(
            *self._build_terms(problem), ties=StepTies(problem.table, self.k_, self._mark_tied)
        )


class CMIM(_PairRanker):
    """Rank features by conditional mutual information maximisation.

    The search starts with the feature of greatest ``I(x; y)``, and adds the feature x that
    maximises ``min I(x; y | s)`` over the selected features s. A duplicate of a selected feature
    scores 0. With covariates, all terms are conditional on them. The cost is O(k p n) for n rows
    and p features, after binning.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        The number of features to keep: a count, a fraction in (0, 1], the square root of the
        feature count rounded up, or a size chosen by inner cross-validation.
    bins : int, default=5
        The number of quantile bins of a continuous feature or target. A nominal feature, or a
        numeric one with at most `bins` values, keeps its values. Missing is one more level.
    scoring : str, scorer or None, default=None
        The metric of ``k="auto"``. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        The inner splits of ``k="auto"``. None is 5 folds.
    task : {"auto", "classification", "regression"}, default="auto"
        The type of the target. "auto" infers it from the data.

    Attributes
    ----------
    order_ : ndarray of int
        The first `k_` feature indices, in order of selection.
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
    .. [1] G. Brown, A. Pocock, M.-J. Zhao and M. Luján, "Conditional likelihood maximisation: a
       unifying framework for information theoretic feature selection", JMLR 13, 2012.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.methods import CMIM
    >>> X, y = load_iris(return_X_y=True)
    >>> CMIM(k=2).fit(X, y).get_support(indices=True)
    array([1, 2])
    """

    def _rank(self, problem: Problem) -> Iterator[int]:
        relevance, joint = self._build_terms(problem)
        return rank_greedily(
            relevance,
            lambda s, among: round_to_zero(joint(s, among) - relevance[s]),
            combine=np.minimum,
            ties=StepTies(problem.table, self.k_, self._mark_tied),
        )
