"""Stability selection (Meinshausen and Bühlmann 2010)."""

import math
from numbers import Real
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.base import Selector
from ..core.cv import is_custom_cv, split_halves, split_inner
from ..core.parameters import check_count, check_positive
from ..core.problem import Problem
from ..core.ties import argsort_descending, find_best
from .inputs import Inputs
from .search import COARSE_TOLERANCE, MIN_PENALTY_RATIO
from .squared import SquaredPath

# Ratio of consecutive penalties on a half-sample's path.
PENALTY_RATIO = 0.7
NEAR_COPY_CORRELATION = 0.8


class StabilitySelection(Selector):
    """Keep the columns that the lasso selects on most half-samples.

    The rows are split in two `pairs` times, stratified by class and with groups kept whole. On
    each half, the lasso selects the first q columns that enter its path. A column is kept if its
    selection frequency is at least `threshold`. For p columns::

        q = floor(sqrt(false_picks * (2 * threshold - 1) * p))

    and q is at least 1 if `false_picks` is. This bounds the expected number of noise columns
    kept by `false_picks`. The cost is that of ``2 * pairs`` short lasso paths.

    Parameters
    ----------
    false_picks : float, default=2.0
        Upper bound on the expected number of false positives.
    threshold : float, default=0.75
        Minimum selection frequency, in (0.5, 1].
    pairs : int, default=25
        Number of pairs of complementary half-samples.
    max_levels : int or None, default=64
        Number of most frequent levels of a nominal column, missing included, that get an indicator.
        None for no limit.
    cv : Splitter, cross-validation generator, iterable or None, default=None
        A `Splitter` declares how rows depend on each other. The training sets of any other
        splits replace the half-samples; `false_picks` is no bound if they exceed half the rows.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the half-samples.

    Attributes
    ----------
    frequencies_ : ndarray of shape (n_features,)
        Fraction of the half-samples on which each column was selected.
    q_ : int
        Maximum number of columns selected on one half-sample.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    note_ : str
        The limits that applied during the fit, or an empty string.

    Notes
    -----
    The bound assumes that noise columns are exchangeable. A nominal column with many levels has
    more chances to enter. Columns are encoded as in `Lasso`.

    The method is conservative: it keeps at most ``q / threshold`` columns, and correlated
    columns divide their frequency. If there are few columns and most are relevant, raise
    `false_picks` or use `Lasso`.

    If no column reaches `threshold`, but the most frequent column or a near-copy of it (absolute
    correlation of at least 0.8) enters first on that fraction of the half-samples, the most
    frequent column is kept and `note_` reports it.

    References
    ----------
    Meinshausen and Bühlmann (2010). Stability selection. Journal of the Royal Statistical
    Society, Series B, 72(4).

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from fsbench.methods import StabilitySelection
    >>> X, y = make_friedman1(500, 50, noise=1.0, random_state=1)
    >>> StabilitySelection().fit(X, y).get_support(indices=True).tolist()
    [0, 1, 3, 4]
    """

    _covariate_mode = "raw"

    def __init__(
        self,
        *,
        false_picks: float = 2.0,
        threshold: float = 0.75,
        pairs: int = 25,
        max_levels: int | None = 64,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.false_picks = false_picks
        self.threshold = threshold
        self.pairs = pairs
        self.max_levels = max_levels
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _choose(self, problem: Problem) -> Ints:
        check_positive("false_picks", self.false_picks)
        check_count("pairs", self.pairs)
        if not (isinstance(self.threshold, Real) and 0.5 < self.threshold <= 1):
            raise ValueError(f"threshold must be above 0.5 and at most 1, not {self.threshold!r}.")
        p = problem.table.shape[1]
        self.q_ = math.isqrt(int(self.false_picks * (2 * self.threshold - 1) * p + 1e-9))
        # With q = 1 only one column can pass the threshold, which meets any bound from 1.
        self.q_ = min(max(self.q_, int(self.false_picks >= 1)), p)
        inputs = Inputs.from_problem(problem, self.max_levels).residualize_outputs()
        self._add_note(inputs.note)
        if not self.q_:
            self._add_note(f"false_picks={self.false_picks} allows no pick among {p} columns")
        samples = self._sample_rows(problem)
        selections = [_find_first_entering(inputs, rows, self.q_) for rows in samples]
        frequencies = np.bincount(np.concatenate(selections), minlength=p) / len(samples)
        self.frequencies_ = self._expand_to_input(frequencies)
        stable = np.flatnonzero(frequencies >= self.threshold)
        return stable if len(stable) else self._find_representative(inputs, selections, frequencies)

    def _find_representative(
        self, inputs: Inputs, selections: list[Ints], frequencies: Floats
    ) -> Ints:
        """Return the most frequent column, if it or a near-copy stably enters the path first.

        Near-copies divide their frequency, so none reaches `threshold` however strong they are.
        """
        top = find_best(frequencies)
        norms = np.maximum(np.linalg.norm(inputs.columns, axis=1), 1e-12)
        is_top = inputs.design.owner == top
        correlations = inputs.columns[is_top] @ inputs.columns.T / np.outer(norms[is_top], norms)
        is_near = (
            inputs.design.reduce_max(np.abs(correlations).max(axis=0)) >= NEAR_COPY_CORRELATION
        )
        if np.mean([is_near[columns[:1]].any() for columns in selections]) < self.threshold:
            return np.empty(0, np.int64)
        self._add_note("no column is stable alone: kept one of a stable set of near-copies")
        return np.array([top])

    def _ignores_splits(self) -> bool:
        return False

    def _sample_rows(self, problem: Problem) -> list[Ints]:
        """Return the half-samples, or the training sets of a custom `cv`."""
        if not is_custom_cv(self.cv):
            seeds = np.random.default_rng(self._get_seed()).integers(2**31, size=self.pairs)
            return [half for seed in seeds for half in split_halves(problem, seed)]
        samples = [train for train, _ in split_inner(problem, 2, self._get_seed())]
        if np.mean([len(rows) for rows in samples]) > 0.55 * len(problem.y):
            self._add_note("cv: false_picks is no bound for training sets of over half the rows")
        return samples


def _find_first_entering(inputs: Inputs, rows: Ints, q: int) -> Ints:
    """Return the first `q` features to enter the path, by coefficient norm within a penalty."""
    path = SquaredPath(inputs.columns, inputs.outputs, rows)
    entered, penalty = np.empty(0, np.int64), path.max_penalty
    while len(entered) < q and penalty > max(MIN_PENALTY_RATIO * path.max_penalty, 1e-12):
        penalty *= PENALTY_RATIO
        path.solve(penalty, COARSE_TOLERANCE)
        norms = inputs.design.reduce_norm(path.coefficients)
        norms[entered] = 0
        new = np.flatnonzero(norms)
        if len(entered) + len(new) > q or not len(entered):
            new = new[argsort_descending(norms[new])[: q - len(entered)]]
        entered = np.concatenate([entered, new])
    return entered
