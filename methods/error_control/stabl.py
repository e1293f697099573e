"""Stabl: stability selection with artificial features."""

from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.base import Selector
from ..core.cv import split_halves
from ..core.dependence import Dependence
from ..core.parameters import check_count
from ..core.problem import Problem
from .augmented import (
    TOLERANCE,
    AugmentedDesign,
    Candidates,
    create_generator,
    descend_to_noise_level,
)
from .sampling import build_sampler

THRESHOLDS = np.arange(100, 9, -1) / 100
"""In descending order, so that the smallest selection wins a tie."""


class Stabl(Selector):
    """Keep the columns that the lasso selects more often than artificial ones.

    Each column gets an artificial counterpart, and the lasso is fitted on both in ``2 * pairs``
    half-samples. With f the greatest selection frequency of a column over the penalties, the
    threshold t, from 0.1 to 1, minimises the estimated false discovery proportion::

        FDP(t) = (1 + #{artificial f >= t}) / max(1, #{real f >= t})

    The method reports this estimate and controls no error rate. The cost is that of
    ``2 * pairs`` short lasso paths.

    Parameters
    ----------
    artificial : {"knockoff", "permutation"}, default="knockoff"
        The artificial columns: those of `Knockoffs`, or permuted columns. The estimate then counts
        columns that are independent of the target given the others, or altogether.
    pairs : int, default=25
        Number of pairs of complementary half-samples, which are stratified and keep groups whole.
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
        Seed of the artificial columns and the half-samples.

    Attributes
    ----------
    fdp_ : float
        The estimated false discovery proportion of the selection; 0 if it is empty.
    threshold_ : float
        The chosen frequency; infinity if every estimate exceeds 1, and nothing is selected.
    frequencies_ : ndarray of shape (n_features,)
        The selection frequency of each column.
    artificial_frequencies_ : ndarray of shape (n_features,)
        That of its artificial counterpart.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    note_ : str
        The estimate, and the limits that applied during the fit.

    Notes
    -----
    The estimate is at least 1 / (number selected). It is a minimum over thresholds, so it is
    optimistic if there is little signal: on pure noise, a few columns are often selected.
    ``benchmarks/error_control.py`` compares it with the measured proportion. The lasso finds
    linear effects only, and of exact copies only the first is a candidate.

    References
    ----------
    Hédou et al. (2024). Discovery of sparse, reliable omic biomarkers with Stabl. Nature
    Biotechnology, 42.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import Stabl
    >>> X = np.random.default_rng(0).normal(size=(300, 41))
    >>> selector = Stabl().fit(X[:, :40], X[:, :12].sum(axis=1) + X[:, 40])
    >>> bool(selector.get_support()[:12].all()), selector.fdp_ < 0.1
    (True, True)
    """

    _covariate_mode = "raw"

    def __init__(
        self,
        *,
        artificial: str = "knockoff",
        pairs: int = 25,
        max_levels: int | None = 16,
        max_rows: int | None = 20_000,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.artificial = artificial
        self.pairs = pairs
        self.max_levels = max_levels
        self.max_rows = max_rows
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _prepare(self, problem: Problem) -> Problem:
        if self.artificial not in ("knockoff", "permutation"):
            raise ValueError(
                f"artificial must be knockoff or permutation, not {self.artificial!r}."
            )
        check_count("pairs", self.pairs)
        check_count("max_rows", self.max_rows, 2, optional=True)
        problem = super()._prepare(problem)
        self.frequencies_, self.artificial_frequencies_ = np.zeros((2, self.n_features_in_))
        self.threshold_, self.fdp_ = np.inf, 0.0
        return problem

    def _choose(self, problem: Problem) -> Ints:
        problem = self._limit_rows(problem, self.max_rows)
        candidates = Candidates.from_problem(problem, self.max_levels)
        self._add_note(candidates.inputs.note)
        if not len(candidates.owner):
            return candidates.owner
        rng = create_generator(self._get_seed())
        design = candidates.augment(self._sample_artificial(problem, candidates, rng), rng)
        seeds = rng.integers(2**31, size=self.pairs)
        samples = [half for seed in seeds for half in split_halves(problem, seed)]
        real, artificial = _compute_frequencies(design, samples)
        self.frequencies_ = self._expand_to_input(real)
        self.artificial_frequencies_ = self._expand_to_input(artificial)
        self.threshold_, self.fdp_ = minimise_fdp(real, artificial)
        self._add_note(f"estimated false discovery proportion {self.fdp_:.2f}, not a bound")
        return np.flatnonzero(real >= self.threshold_)

    def _sample_artificial(
        self, problem: Problem, candidates: Candidates, rng: np.random.Generator
    ) -> Floats:
        if self.artificial == "knockoff":
            return build_sampler(candidates.values, Dependence.from_problem(problem))(rng)
        columns = candidates.values.T.copy()
        problem.splitter.permute_columns(columns, int(rng.integers(2**31)))
        return columns.T


def minimise_fdp(real: Floats, artificial: Floats) -> tuple[float, float]:
    """Return the threshold with the least estimate, and that estimate, from the frequencies."""
    real_counts, artificial_counts = (
        np.count_nonzero(frequencies >= THRESHOLDS[:, None], axis=1)
        for frequencies in (real, artificial)
    )
    estimates = np.where(real_counts, (1 + artificial_counts) / np.maximum(real_counts, 1), np.inf)
    best = estimates.argmin()
    if estimates[best] > 1:
        return np.inf, 0.0
    return float(THRESHOLDS[best]), float(estimates[best])


def _compute_frequencies(design: AugmentedDesign, samples: list[Ints]) -> Floats:
    """Return the (2, features) greatest frequencies over the penalties of the first sample."""
    penalties = list(descend_to_noise_level(design.build_path(samples[0])))
    counts = np.zeros((len(penalties), 2, design.candidates.feature_count))
    for rows in samples:
        path = design.build_path(rows)
        for index, penalty in enumerate(penalties):
            if penalty < path.max_penalty:
                path.solve(penalty, TOLERANCE)
                counts[index] += design.compute_norms(path.coefficients) > 0
    return np.asarray(counts.max(axis=0, initial=0) / len(samples))
