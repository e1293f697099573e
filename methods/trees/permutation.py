"""Permutation importance on held-out rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats, Ints
from ...core.predictions import predict_balanced_labels
from ..core.base import ScoreBasedSelector
from ..core.cv import split_inner
from ..core.dependence import Dependence
from ..core.fold_scorer import FoldScorer
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.scorers import resolve_scoring
from ..core.scoring import Model
from ..core.size import Size
from ..core.table import Table
from ..models.estimator import as_model
from ..models.forest import RandomForest
from .importance import average_over_copies
from .impurity import build_forest
from .permuted import ForestVotes, PermutedFold, predict_permuted_copies

CELLS_PER_BLOCK = 2**24


class Permutation(ScoreBasedSelector):
    """Rank columns by the decrease in held-out score when they are permuted.

    A model is fitted in each inner fold. The score of column j is::

        mean over folds and repeats of score(X_test) - score(X_test with column j permuted)

    The cost is about that of one forest for each fold.

    Parameters
    ----------
    k : int, float, "sqrt" or "auto", default="sqrt"
        Number of columns to select: a count, a fraction, the square root of their number, or a size
        chosen by inner cross-validation.
    measure : {"brier", "accuracy"}, default="brier"
        Metric for classification: the Brier score or accuracy, both with classes weighted
        equally. Accuracy rarely changes if a column has a redundant substitute, so it finds
        fewer redundant features. Regression uses R².
    folds : int, default=3
        Number of inner folds, unless `cv` is given.
    repeats : int, default=3
        Number of permutations of each column in each fold.
    trees : int, default=200
        Number of trees in a forest.
    depth : int or None, default=None
        Maximum tree depth; None for no limit.
    tries : int, float, "sqrt" or "auto", default="auto"
        Number of candidate columns at each split: a count, a fraction or the square root of their
        number. "auto" is the square root for classification and a third for regression. 1.0 tries
        every column, as scikit-learn's regression forest does.
    bins : int, default=255
        Number of quantile bins of a numeric column. Binning is lossless for a column with at most
        this many distinct values.
    max_rows : int or None, default=None
        Size of a seeded row sample, as balanced among the classes as their sizes allow. None for no
        limit; 40,000 in a study.
    model : estimator or None, default=None
        Any scikit-learn estimator. It replaces the forest, whose parameters are then ignored,
        and receives standardised numeric columns and indicators of levels.
    scoring : str, scorer or None, default=None
        Replaces `measure`: a metric of fsbench, or a scorer of scikit-learn or its name.
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        Inner splits. If given, it overrides `folds`.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the folds, the forests and the permutations.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Mean decrease in score, rounded to 12 decimals so that a column whose changes cancel ties
        with an unused one. Identical columns get the mean of their scores.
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
    Overfitting cannot inflate the scores. Columns that substitute for each other all score
    lower. The trees are those of `Forest`.

    References
    ----------
    Breiman (2001). Random forests. Machine Learning, 45(1).

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import Permutation
    >>> X = np.random.default_rng(0).integers(2, size=(300, 5))
    >>> Permutation(k=2, trees=30).fit(X, X[:, 1] ^ X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    _covariate_mode = "residualised"
    _validates = True

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        measure: str = "brier",
        folds: int = 3,
        repeats: int = 3,
        trees: int = 200,
        depth: int | None = None,
        tries: Size = "auto",
        bins: int = 255,
        max_rows: int | None = None,
        model: Any = None,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.measure = measure
        self.folds = folds
        self.repeats = repeats
        self.trees = trees
        self.depth = depth
        self.tries = tries
        self.bins = bins
        self.max_rows = max_rows
        self.model = model
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _score(self, problem: Problem) -> Floats:
        if self.measure not in ("brier", "accuracy"):
            raise ValueError(f"measure must be brier or accuracy, not {self.measure!r}.")
        check_count("repeats", self.repeats)
        check_count("max_rows", self.max_rows, 2, optional=True)
        model, seed = as_model(build_forest(self)), self._get_seed()
        problem = self._limit_rows(problem, self.max_rows)
        splits = split_inner(problem, self._get_fold_count(), seed)
        rng, scorer = np.random.default_rng(seed), FoldScorer(problem, splits)
        parts = ((problem.select_rows(train), problem.select_rows(test)) for train, test in splits)
        folds = ((train, test, *self._sample_values(train, test, rng)) for train, test in parts)
        if resolve_scoring(problem) is None and scorer.is_default:
            by_fold = [
                compute_score_decrease(model, train, test, donors, self.measure, seed, source)
                for train, test, donors, source in folds
            ]
            decreases = np.mean(by_fold, axis=0)
        else:
            permuted = [
                PermutedFold(model, train, test, donors, seed, source)
                for train, test, donors, source in folds
            ]
            decreases = _compute_metric_decrease(permuted, scorer, problem.table.shape[1])
        return average_over_copies(decreases, problem.table)

    def _sample_values(
        self, train: Problem, test: Problem, rng: np.random.Generator
    ) -> tuple[Ints, Table | None]:
        """Return the (repeats, rows) donors, and the table that they index unless it is `test`."""
        return sample_donors(test, self.repeats, rng), None


def _compute_metric_decrease(
    folds: list[PermutedFold], scorer: FoldScorer, column_count: int
) -> Floats:
    """Return each column's mean decrease in any metric, which need not be a sum over rows."""
    block_size = max(1, CELLS_PER_BLOCK // sum(fold.cells_per_column for fold in folds))
    decreases = []
    for start in range(0, column_count, block_size):
        block = np.arange(start, min(start + block_size, column_count))
        scores = scorer.score(fold.predict(block) for fold in folds)
        decreases.append((scores[0] - scores[1:]).reshape(len(block), -1).mean(axis=1))
    return np.asarray((np.concatenate(decreases) / scorer.unit).round(12) * scorer.unit)


def sample_donors(test: Problem, count: int, rng: np.random.Generator) -> Ints:
    """`count` permutations of the rows, under which dependent rows stay dependent."""
    dependence = Dependence.from_problem(test) if test.splitter.has_dependent_rows else None
    if dependence is None:
        return np.array([rng.permutation(len(test.y)) for _ in range(count)])
    positions = np.tile(dependence.positions.astype(np.float64), (count, 1))
    test.splitter.permute_columns(positions, int(rng.integers(2**31)))
    # Each row's donor is a row of the unit, or at the time, that the splitter gave it.
    order = np.argsort(dependence.positions, kind="stable")
    return order[np.argsort(np.argsort(positions, kind="stable"))]


@dataclass(frozen=True)
class Loss:
    """Each held-out row's contribution to the error. The contributions sum to 1 - score."""

    y_true: NDArray[Any]
    weights: Floats
    priors: Floats | None
    """The class priors of the training rows, to correct predictions; None for regression."""
    unit: float
    brier: bool

    @classmethod
    def from_problem(cls, train: Problem, test: Problem, measure: str) -> Self:
        if not train.n_classes:
            unit, n = float(np.ptp(test.y)), len(test.y)
            weight = 1 / (n * (test.y / unit).var()) if unit else 0.0
            # R² is undefined for a constant target, so every error counts as 0.
            return cls(test.y, np.full(n, weight), None, unit or np.inf, False)
        counts = np.bincount(test.y)
        weights = 1 / (counts[test.y] * np.count_nonzero(counts))
        return cls(test.y, weights, train.priors, 1.0, measure == "brier")

    def __call__(self, predicted: Floats, rows: Ints) -> Floats:
        y_true = self.y_true[rows]
        if self.priors is None:
            errors = np.square((predicted[:, 0] - y_true) / self.unit)
        elif self.brier:
            inverse = 1 / np.where(self.priors > 0, self.priors, np.inf)
            total = predicted @ inverse
            squares = np.square(predicted) @ np.square(inverse) / total**2
            true_probability = predicted[np.arange(len(rows)), y_true] * inverse[y_true] / total
            errors = 1 - 2 * true_probability + squares
        else:
            errors = predict_balanced_labels(predicted, self.priors) != y_true
        return np.asarray(errors * self.weights[rows], np.float64)


def compute_score_decrease(
    model: Model,
    train: Problem,
    test: Problem,
    donors: Ints,
    measure: str,
    seed: int,
    source: Table | None = None,
) -> Floats:
    """Return each column's mean score decrease over the row permutations in `donors`."""
    loss = Loss.from_problem(train, test, measure)
    table = test.append_covariates().table
    if isinstance(model, RandomForest):
        decreases = _compute_by_traversal(model, train, table, donors, loss, seed, source)
    else:
        decreases = _compute_by_prediction(
            model, train.append_covariates(), table, donors, loss, seed, source
        )
    # Votes that cancel leave about 1e-17, which the relative tie tolerance would separate from the
    # exact 0 of an unused column. The values are in score units, so 12 decimals are safe.
    return (decreases[: train.table.shape[1]] / len(donors)).round(12)


def _compute_by_traversal(
    forest: RandomForest,
    train: Problem,
    test: Table,
    donors: Ints,
    loss: Loss,
    seed: int,
    source: Table | None,
) -> Floats:
    fitted, (n, p) = ForestVotes(forest, train, test, seed, source), test.shape
    before, decreases = loss(fitted.votes * fitted.unit, np.arange(n)), np.zeros(p)
    for rows in fitted.split_rows():
        for order in donors:
            changes, changed = fitted.compute_changes(rows, order[rows])
            cells = np.flatnonzero(changed)
            row, column = rows[cells // p], cells % p
            after = changes.reshape(changed.size, -1).take(cells, axis=0)
            after += fitted.votes.take(row, axis=0)
            decreases += np.bincount(column, loss(after * fitted.unit, row) - before[row], p)
    return decreases


def _compute_by_prediction(
    model: Model,
    train: Problem,
    test: Table,
    donors: Ints,
    loss: Loss,
    seed: int,
    source: Table | None,
) -> Floats:
    """Predict as many permuted tables as fit in a block at once: each call refits the model."""
    n, p = test.shape
    decreases = np.zeros(p)
    for block in np.array_split(np.arange(p), min(p, 1 + donors.size * p * p // CELLS_PER_BLOCK)):
        predicted = predict_permuted_copies(model, train, test, block, donors, seed, source)
        rows = np.tile(np.arange(n), len(predicted))
        errors = loss(predicted.reshape(len(rows), -1), rows).reshape(-1, n)
        decreases[block] = (errors[1:] - errors[0]).reshape(len(block), -1).sum(axis=1)
    return decreases
