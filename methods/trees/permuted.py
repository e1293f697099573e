"""A model's predictions for test rows in which one column at a time is permuted.

A row takes the value of its donor. Donors index the test rows or, if given, those of `source`.
"""

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ..core.problem import Problem
from ..core.scoring import Model, predict_or_use_prior
from ..core.table import Table
from ..models.forest import BinnedProblem, RandomForest
from .traversal import add_vote_changes, add_votes

VOTES_PER_BLOCK = 2**18


class ForestVotes:
    """A forest fitted on `train`. Its predictions for `test` are `votes` times `unit`."""

    def __init__(
        self, forest: RandomForest, train: Problem, test: Table, seed: int, source: Table | None
    ) -> None:
        joined = train.append_covariates()
        bins = forest.fit_bins(joined.table)
        data = BinnedProblem.from_problem(joined, bins, train.covariate_count)
        self._codes, self._column_count = bins.transform(test), test.shape[1]
        self._batches = list(forest.grow(data, seed))
        self.unit = data.unit / forest.trees
        self.votes = np.zeros((test.shape[0], max(train.n_classes, 1)))
        for trees in self._batches:
            add_votes(trees, self._codes, self.votes)
        self._donor_offset = 0 if source is None else test.shape[0]
        if source is not None:
            self._codes = np.hstack([self._codes, bins.transform(source)])

    def split_rows(self) -> list[Ints]:
        """Return blocks of test rows whose changes fit in the processor's cache."""
        block_count = 1 + self.votes.size * self._column_count // VOTES_PER_BLOCK
        return np.array_split(np.arange(len(self.votes)), min(len(self.votes), block_count))

    def compute_changes(self, rows: Ints, donors: Ints) -> tuple[Floats, Bools]:
        """Return the (rows, columns, outputs) changes in votes, and the mask of changed cells."""
        changed = np.zeros((len(rows), self._column_count), bool)
        changes = np.zeros((*changed.shape, self.votes.shape[1]))
        for trees in self._batches:
            add_vote_changes(
                trees, self._codes, rows, donors + self._donor_offset, changes, changed
            )
        return changes, changed


def predict_permuted_copies(
    model: Model,
    train: Problem,
    test: Table,
    columns: Ints,
    donors: Ints,
    seed: int,
    source: Table | None,
) -> Floats:
    """Return (copies, rows, outputs): `test` itself, then each column under each of `donors`."""
    row_count, values = test.shape[0], (source or test).values
    stacked = np.tile(test.values.T, 1 + len(columns) * len(donors))
    for index, column in enumerate(columns):
        start = row_count + index * donors.size
        stacked[column, start : start + donors.size] = values[donors.ravel(), column]
    predicted = predict_or_use_prior(model, train, Table(stacked.T, test.levels), seed)
    return predicted.reshape(-1, row_count, predicted.shape[1])


class PermutedFold:
    """`predict_permuted_copies` for one fold. The built-in forest is fitted only once."""

    def __init__(
        self,
        model: Model,
        train: Problem,
        test: Problem,
        donors: Ints,
        seed: int,
        source: Table | None,
    ) -> None:
        self._model, self._train, self._donors, self._seed = model, train, donors, seed
        self._test, self._forest = test.append_covariates().table, None
        self._source, width = source, max(train.n_classes, 1)
        if isinstance(model, RandomForest):
            self._forest = ForestVotes(model, train, self._test, seed, source)
        else:
            width += self._test.shape[1]
        self.cells_per_column = donors.size * width

    def predict(self, columns: Ints) -> Floats:
        if (forest := self._forest) is None:
            train = self._train.append_covariates()
            return predict_permuted_copies(
                self._model, train, self._test, columns, self._donors, self._seed, self._source
            )
        repeat_count = len(self._donors)
        votes = np.tile(forest.votes, (1 + len(columns) * repeat_count, 1, 1))
        for rows in forest.split_rows():
            for repeat, order in enumerate(self._donors):
                changes = forest.compute_changes(rows, order[rows])[0][:, columns]
                votes[1 + repeat :: repeat_count, rows] += changes.swapaxes(0, 1)
        votes *= forest.unit
        # Changes that cancel leave rounding errors, which would break ties in a ranking metric.
        return votes.round(12).clip(0, 1) if self._train.n_classes else votes
