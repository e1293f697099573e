"""A random forest on binned columns."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import ClassVar, Self

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ..core.binning import Bins, Codes
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.size import Size, resolve_size
from ..core.table import Table
from ..trees.growing import grow_trees, shuffle_codes
from ..trees.traversal import Trees, add_votes
from .base import Predictor, TrainableModel

# Trees are grown and used a batch at a time, so that memory does not grow with their number.
ROWS_PER_BATCH = 2**21


@dataclass(frozen=True)
class BinnedProblem:
    """A problem with binned columns, reusable for any number of forests."""

    codes: Codes
    sizes: Ints
    nominal: Bools
    y: Floats
    """Class codes, or the target in multiples of `unit`, so that its squares stay finite."""
    unit: float
    n_classes: int
    fixed_count: int = 0
    """The number of trailing columns that are candidates at every split: the covariates."""

    @classmethod
    def from_problem(cls, problem: Problem, bins: Bins, fixed_count: int = 0) -> Self:
        table = problem.table
        unit = 1.0 if problem.n_classes else float(np.abs(problem.y).max()) or 1.0
        y = problem.y / unit
        return cls(
            bins.transform(table),
            bins.sizes,
            table.nominal,
            y,
            unit,
            problem.n_classes,
            fixed_count,
        )

    def select_columns(self, index: Ints, shuffled_count: int = 0, seed: int = 0) -> Self:
        """Return the columns `index`, the first `shuffled_count` permuted independently."""
        codes = self.codes[index]
        if shuffled_count:
            shuffle_codes(codes[:shuffled_count], seed)
        return replace(self, codes=codes, sizes=self.sizes[index], nominal=self.nominal[index])


class RandomForest(TrainableModel):
    """Breiman's random forest, with native support for nominal columns and missing values.

    A split is the best among `tries` random columns: a count, a fraction, "sqrt", or "auto", which
    is the square root of their number for classification and a third for regression.
    """

    bootstrap: ClassVar[bool] = True

    def __init__(
        self, *, trees: int = 100, depth: int | None = None, tries: Size = "auto", bins: int = 255
    ) -> None:
        self.trees = trees
        self.depth = depth
        self.tries = tries
        self.bins = bins

    def fit_predict(self, train: Problem, test: Table, seed: int) -> Floats:
        return self._build_predictor(train, seed, iter)(test)

    def fit_predictor(self, train: Problem, seed: int) -> Predictor:
        return self._build_predictor(train, seed, list)

    def _build_predictor(
        self, train: Problem, seed: int, collect: Callable[[Iterator[Trees]], Iterable[Trees]]
    ) -> Predictor:
        """With `collect=iter`, trees are grown during the one prediction that they serve."""
        bins = self.fit_bins(train.table)
        data = BinnedProblem.from_problem(train, bins)
        batches = collect(self.grow(data, seed))
        return partial(_predict_votes, bins, batches, self.trees, data.unit, train.n_classes)

    def fit_bins(self, table: Table) -> Bins:
        check_count("bins", self.bins, 2)
        return Bins.fit(table, int(self.bins))

    def compute_importances(self, data: BinnedProblem, seed: int) -> Floats:
        """Return each column's normalised impurity decrease, averaged over the trees that split."""
        total = np.sum([trees.importances for trees in self.grow(data, seed)], axis=0)
        return np.asarray(total / (total.sum() or 1), np.float64)

    def grow(self, data: BinnedProblem, seed: int) -> Iterator[Trees]:
        check_count("trees", self.trees)
        check_count("depth", self.depth, optional=True)
        p, n = data.codes.shape
        tries = self._resolve_tries(p - data.fixed_count, data.n_classes)
        limits = tries, int(self.depth or n), self.bootstrap
        seeds = np.random.default_rng(seed).integers(2**63, size=self.trees)
        batch = max(1, ROWS_PER_BATCH // n)
        for start in range(0, self.trees, batch):
            columns = (data.codes, data.sizes, data.nominal)
            batch_seeds = seeds[start : start + batch]
            yield Trees(
                *grow_trees(
                    *columns, data.y, data.n_classes, batch_seeds, *limits, data.fixed_count
                )
            )

    def _resolve_tries(self, p: int, n_classes: int) -> int:
        if self.tries in ("auto", "sqrt"):
            return math.isqrt(p) if n_classes or self.tries == "sqrt" else math.ceil(p / 3)
        count = isinstance(self.tries, Integral) and int(self.tries) >= 1
        if count or (isinstance(self.tries, Real) and 0 < float(self.tries) <= 1):
            return resolve_size(self.tries, p)
        raise ValueError(
            "tries must be auto, sqrt, an integer >= 1 or a fraction above 0 and up to 1.0, "
            f"not {self.tries!r}."
        )


def _predict_votes(
    bins: Bins, batches: Iterable[Trees], tree_count: int, unit: float, n_classes: int, test: Table
) -> Floats:
    codes, votes = bins.transform(test), np.zeros((test.shape[0], max(n_classes, 1)))
    for trees in batches:
        add_votes(trees, codes, votes)
    return votes / tree_count * unit
