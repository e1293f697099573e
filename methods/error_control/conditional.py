"""Conditional permutation importance."""

from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.copies import find_first_copies
from ..core.design import Design, format_levels_note
from ..core.problem import Problem
from ..core.size import Size
from ..core.table import Table
from ..trees.permutation import Permutation, sample_donors
from .covariance import ShrunkCovariance

MAX_LEVELS = 16


class ConditionalPermutation(Permutation):
    """Rank columns by the decrease in held-out score when their residual is permuted.

    A model is fitted in each inner fold, and each column is regressed on the others. With m the
    prediction of column j and e its residual, the score of column j is::

        mean over folds and repeats of score(X_test) - score(X_test with x_j = m + permuted e)

    Unlike `Permutation`, this keeps the column's correlations, so a column that only correlates
    with a relevant one scores about 0. It is a ranking and controls no error rate. The cost is
    that of one forest and of O(n p^2) for each fold.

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
    trees : int, default=50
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
    The regressions are linear, from the shrunk covariance of `Knockoffs`, and use the 16 most
    frequent levels of a nominal column. A new number is rounded to the nearest training value. A
    level has no residual: a row takes its donor's level with the Metropolis probability under
    linear discriminant analysis.

    Columns that determine each other all score about 0, however relevant they are. Exact copies
    are the exception, since they are not conditioned on each other.

    References
    ----------
    Chamma, Engemann and Thirion (2023). Statistically valid variable importance assessment
    through conditional permutations. Advances in Neural Information Processing Systems, 36.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import ConditionalPermutation
    >>> X = np.random.default_rng(0).normal(size=(600, 4))
    >>> X[:, 1] = X[:, 0] + X[:, 1] / 2
    >>> ConditionalPermutation(k=2).fit(X, X[:, 0] + X[:, 3] / 2).get_support(indices=True).tolist()
    [0, 3]
    """

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        measure: str = "brier",
        folds: int = 3,
        repeats: int = 3,
        trees: int = 50,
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
        super().__init__(
            k,
            measure=measure,
            folds=folds,
            repeats=repeats,
            trees=trees,
            depth=depth,
            tries=tries,
            bins=bins,
            max_rows=max_rows,
            model=model,
            scoring=scoring,
            cv=cv,
            task=task,
            random_state=random_state,
        )

    def _sample_values(
        self, train: Problem, test: Problem, rng: np.random.Generator
    ) -> tuple[Ints, Table]:
        donors = sample_donors(test, self.repeats, rng)
        tables = train.append_covariates().table, test.append_covariates().table
        self._add_note(format_levels_note(tables[0], MAX_LEVELS))
        return np.arange(donors.size).reshape(donors.shape), sample_conditionally(
            *tables, donors, rng
        )


def sample_conditionally(
    train: Table, test: Table, donors: Ints, rng: np.random.Generator
) -> Table:
    """Return new values of all test rows for each row of `donors`, each given the other columns."""
    design = Design.fit(train, MAX_LEVELS)
    fitted, held_out = design.transform(train), design.transform(test)
    firsts = find_first_copies(fitted.T)
    is_predictor = (firsts == np.arange(len(firsts))) & fitted.any(axis=0)
    residuals = _compute_residuals(fitted, held_out, design.owner, np.flatnonzero(is_predictor))
    residuals = residuals[:, firsts] * np.sign(np.einsum("ij,ij->j", fitted, fitted[:, firsts]))
    sampled = np.empty((donors.size, test.shape[1]), order="F")
    for feature, values in enumerate(test.values.T):
        block = slice(*np.searchsorted(design.owner, [feature, feature + 1]))
        encoded, predicted = held_out[:, block], held_out[:, block] - residuals[:, block]
        is_present = ~np.isnan(train.values[:, feature])
        if train.levels[feature] or not is_present.any():
            log_ratios = _compute_log_likelihood_ratios(encoded, predicted, donors)
            is_accepted = log_ratios > -rng.exponential(size=donors.shape)
            sampled[:, feature] = np.where(is_accepted, values[donors], values).ravel()
            continue
        own, perturbed = encoded[:, 0], predicted[:, 0] + residuals[donors, block.start]
        grid, first_rows = np.unique(fitted[is_present, block.start], return_index=True)
        nearest = first_rows[np.searchsorted((grid[1:] + grid[:-1]) / 2, perturbed)]
        shifts = np.abs(perturbed - own)
        exchanged = np.where(np.abs(perturbed - own[donors]) <= shifts, values[donors], values)
        # A value that does not move must not change by rounding.
        is_number = ~np.isnan(values + values[donors]) & (shifts > 1e-3)
        rounded = train.values[is_present, feature][nearest]
        sampled[:, feature] = np.where(is_number, rounded, exchanged).ravel()
    return Table(sampled, test.levels)


def _compute_log_likelihood_ratios(indicators: Floats, predicted: Floats, donors: Ints) -> Floats:
    """Compare each donor's level with the row's own, by linear discriminant analysis."""
    levels = np.unique(indicators, axis=0, return_inverse=True)[1].ravel()
    means = np.array([predicted[levels == level].mean(axis=0) for level in range(levels.max() + 1)])
    deviations = predicted - means[levels]
    precision = np.linalg.inv(deviations.T @ deviations / len(levels) + 1e-6 * np.eye(len(means.T)))
    scores = predicted @ precision @ means.T - ((means @ precision) * means).sum(axis=1) / 2
    rows = np.arange(len(levels))
    return np.asarray(scores[rows, levels[donors]] - scores[rows, levels])


def _compute_residuals(fitted: Floats, held_out: Floats, owner: Ints, varying: Ints) -> Floats:
    """Return the held-out residuals of the columns `varying`, given those of other features."""
    residuals = held_out.copy()
    if len(varying) < 2:
        return residuals
    covariance, owner = ShrunkCovariance.fit(fitted[:, varying]), owner[varying]
    gradients = covariance.multiply_precision(held_out[:, varying])
    residuals[:, varying] = gradients / covariance.compute_precision_diagonal()
    for feature in np.flatnonzero(np.bincount(owner) > 1):
        block = np.flatnonzero(owner == feature)
        indicators = np.asarray(block[:, None] == np.arange(len(owner)), np.float64)
        precision = covariance.multiply_precision(indicators)[:, block]
        residuals[:, varying[block]] = np.linalg.solve(precision, gradients[:, block].T).T
    return residuals
