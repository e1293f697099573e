"""The model-X knockoff filter."""

import math
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.base import Selector
from ..core.dependence import Dependence
from ..core.parameters import check_count, check_fraction
from ..core.problem import Problem
from ..embedded.squared import SquaredPath
from .augmented import (
    TOLERANCE,
    AugmentedDesign,
    Candidates,
    create_generator,
    descend_to_noise_level,
)
from .sampling import build_sampler

MAX_WEIGHT = 3.0


class Knockoffs(Selector):
    """Keep the columns that matter given all others, at a false discovery rate of `fdr`.

    A false discovery is a selected column that is independent of the target given the other
    columns and any covariates. Each column gets a knockoff: a random column with the same
    correlations, built without the target. An adaptive lasso is fitted on both. With b a
    coefficient plus its residual correlation, and d the distance of a column from its knockoff::

        W = d * (b(column)^2 - b(knockoff)^2)
        threshold = min {t > 0 : (offset + #{W <= -t}) / #{W >= t} <= fdr}

    A column is kept if it reaches the threshold in at least half of the knockoff samples.
    The cost is O(n p min(n, p)) for each sample, and O(n p^2) once.

    Parameters
    ----------
    fdr : float, default=0.1
        Target for the expected fraction of false discoveries in the selection, in (0, 1).
    repeats : int, default=10
        Number of knockoff samples.
    offset : {1, 0}, default=1
        1 is the knockoff+ threshold, which selects at least ``1 / fdr`` columns or none. 0 can
        select fewer, but only controls ``E[false / (selected + 1 / fdr)]``.
    max_levels : int or None, default=16
        Number of most frequent levels of a nominal column, missing included, that get an indicator.
        None for no limit.
    max_rows : int or None, default=20000
        Size of a seeded row sample. None for no limit.
    cv : Splitter or None, default=None
        A `Splitter` declares how rows depend on each other.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the knockoffs. Their stream differs from that of ``default_rng(random_state)``.

    Attributes
    ----------
    statistics_ : ndarray of shape (repeats, n_features)
        W for each knockoff sample.
    frequencies_ : ndarray of shape (n_features,)
        Fraction of the knockoff samples in which each column reached the threshold.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    note_ : str
        The error rate that is controlled, the limits that applied during the fit, and whether
        the minimum size of knockoff+ is why nothing was selected.

    Notes
    -----
    The rate is proved for one sample and normal columns of known covariance. Here the covariance
    is estimated and the samples vote, so it is approximate; ``benchmarks/error_control.py``
    measures it. It can fail if a column is a nonlinear function of others that is closer to the
    target than they are.

    The covariance is shrunk towards a tree of the strongest correlations. The knockoffs are
    near maximum entropy, and their noise is permuted residuals, which keeps heavy tails. They have
    the scale of each row, and the columns' correlation within groups or first-order
    autocorrelation. The penalty is at the noise level, as in the scaled lasso, and a column shares
    its adaptive weight with its knockoff.

    The lasso finds linear effects only. Near-copies of each other are rarely selected, since none
    matters given the rest; of exact copies, only the first is a candidate. If fewer than
    ``1 / fdr`` columns matter, use `FDR` or `Stabl`.

    References
    ----------
    Candès, Fan, Janson and Lv (2018). Panning for gold: model-X knockoffs for high dimensional
    controlled variable selection. Journal of the Royal Statistical Society, Series B, 80(3).

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import Knockoffs
    >>> X = np.random.default_rng(0).normal(size=(300, 41))
    >>> y = X[:, :12].sum(axis=1) + X[:, 40]
    >>> bool(Knockoffs().fit(X[:, :40], y).get_support()[:12].all())
    True
    """

    _covariate_mode = "raw"

    def __init__(
        self,
        *,
        fdr: float = 0.1,
        repeats: int = 10,
        offset: int = 1,
        max_levels: int | None = 16,
        max_rows: int | None = 20_000,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.fdr = fdr
        self.repeats = repeats
        self.offset = offset
        self.max_levels = max_levels
        self.max_rows = max_rows
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _prepare(self, problem: Problem) -> Problem:
        check_fraction("fdr", self.fdr, zero=False)
        check_count("repeats", self.repeats)
        check_count("max_rows", self.max_rows, 2, optional=True)
        if self.offset not in (0, 1):
            raise ValueError(f"offset must be 0 or 1, not {self.offset!r}.")
        problem = super()._prepare(problem)
        self.statistics_ = np.zeros((self.repeats, self.n_features_in_))
        self.frequencies_ = np.zeros(self.n_features_in_)
        rate = f"{'FDR' if self.offset else 'modified FDR'} {self.fdr:g}"
        self._add_note(f"{rate} among columns independent of the target given the others")
        return problem

    def _choose(self, problem: Problem) -> Ints:
        problem = self._limit_rows(problem, self.max_rows)
        candidates = Candidates.from_problem(problem, self.max_levels)
        self._add_note(candidates.inputs.note)
        if not len(candidates.owner):
            return candidates.owner
        sample_knockoffs = build_sampler(candidates.values, Dependence.from_problem(problem))
        rng = create_generator(self._get_seed())
        designs = (candidates.augment(sample_knockoffs(rng), rng) for _ in range(self.repeats))
        statistics = np.array([_compute_statistics(design) for design in designs])
        frequencies = compute_frequencies(statistics, self.fdr, self.offset)
        self.statistics_[:, self._active_columns] = statistics
        self.frequencies_ = self._expand_to_input(frequencies)
        selected = self._find_majority(frequencies)
        if self.offset and not len(selected):
            self._explain_empty_selection(statistics)
        return selected

    def _find_majority(self, frequencies: Floats) -> Ints:
        # Half of two samples would be their union.
        return np.flatnonzero(frequencies >= (1 if self.repeats == 2 else 0.5))

    def _explain_empty_selection(self, statistics: Floats) -> None:
        minimum = math.ceil(1 / self.fdr - 1e-9)
        passing_count = len(self._find_majority(compute_frequencies(statistics, self.fdr, 0)))
        if passing_count or statistics.shape[1] < minimum:
            self._add_note(
                f"empty because knockoff+ selects at least 1/fdr = {minimum} columns or none"
            )


def compute_frequencies(statistics: Floats, fdr: float, offset: int) -> Floats:
    """Return the fraction of the rows of `statistics` in which each column is selected."""
    return np.asarray(np.mean([w >= find_threshold(w, fdr, offset) for w in statistics], axis=0))


def find_threshold(statistics: Floats, fdr: float, offset: int) -> float:
    """Return the knockoff threshold, or infinity if none meets `fdr`."""
    ordered, thresholds = np.sort(statistics), np.unique(np.abs(statistics[statistics != 0]))
    negative_counts = np.searchsorted(ordered, -thresholds, side="right")
    positive_counts = len(ordered) - np.searchsorted(ordered, thresholds)
    is_valid = offset + negative_counts <= fdr * positive_counts + 1e-9
    return float(thresholds[is_valid].min(initial=np.inf))


def _compute_statistics(design: AugmentedDesign) -> Floats:
    """Return W. Every step treats a column and its knockoff alike, which the threshold requires."""
    rows = np.arange(design.columns.shape[1])
    path = design.build_path(rows)
    penalty = min(descend_to_noise_level(path), default=np.inf)
    totals = design.compute_norms(path.coefficients).sum(axis=0)
    weights = np.tile(np.sqrt(totals / penalty).clip(max=MAX_WEIGHT)[design.candidates.owner], 2)
    if not len(kept := np.flatnonzero(weights)):
        return np.zeros(len(totals))
    weights, outputs = weights[kept], design.candidates.inputs.outputs
    adaptive = SquaredPath(design.columns[kept] * weights[:, None], outputs, rows)
    adaptive.solve(penalty, TOLERANCE)
    effects = np.zeros(path.coefficients.shape)
    effects[:, kept] = adaptive.coefficients * weights + adaptive.gradient / weights
    real, artificial = np.square(design.compute_norms(effects))
    # The sign is nearly random for a column that its knockoff copies, so it gets little weight.
    return np.asarray((real - artificial) * design.compute_distances())
