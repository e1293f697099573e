"""L2 logistic regression for classes, and ridge regression for a continuous target."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

from ...core.arrays import Bools, Floats, Ints
from ..core.design import Design
from ..core.parameters import check_count, check_positive
from ..core.problem import Problem
from ..core.table import Table
from .base import Predictor, TrainableModel
from .logistic import fit_logistic

# Above these sizes a Hessian costs more than scikit-learn's iterations and overhead.
NEWTON_COEFFICIENTS = 400
NEWTON_CELLS = 2e7
DENSE_CELLS = 5e6
RARE_FRACTION = 0.1
Encoder = Callable[[Table], Any]


class Linear(TrainableModel):
    """scikit-learn's `LogisticRegression(C)` or `Ridge(1 / C)`, on standardised columns.

    A nominal column becomes indicators of its `max_levels` commonest levels.
    """

    def __init__(self, C: float = 1.0, *, max_levels: int | None = 1000) -> None:
        self.C = C
        self.max_levels = max_levels

    def fit_predictor(self, train: Problem, seed: int) -> Predictor:
        check_positive("C", self.C)
        check_count("max_levels", self.max_levels, optional=True)
        X, encode = _fit_encoder(Design.fit(train.table, self.max_levels), train.table)
        if not train.n_classes:
            return partial(_predict_values, encode, *self._fit_ridge(X, train.y))
        present = np.bincount(train.y, minlength=train.n_classes) > 0
        weights = self._fit_logistic(X, (present.cumsum() - 1)[train.y])
        return partial(_predict_probabilities, encode, weights, present)

    def _fit_ridge(self, X: Any, y: Floats) -> tuple[Floats, float, float]:
        """Return the coefficients of the scaled target, its unit, and the intercept."""
        centre, unit = y.mean(), np.ptp(y) or 1.0
        target = (y - centre) / unit
        if sparse.issparse(X):
            ridge = Ridge(1 / self.C, tol=1e-6).fit(X, target)
            return ridge.coef_, unit, centre + ridge.intercept_ * unit
        gram = X.T @ X + np.eye(X.shape[1]) / self.C
        return np.linalg.solve(gram, X.T @ target), unit, centre

    def _fit_logistic(self, X: Any, y: Ints) -> Floats:
        """Return a row of coefficients for each class, with the intercept last."""
        (n, m), n_classes = X.shape, int(y.max()) + 1
        cells = n * m * (m / 2 if n_classes > 2 else 1)
        if sparse.issparse(X) or (n_classes - 1) * m > NEWTON_COEFFICIENTS or cells > NEWTON_CELLS:
            model = LogisticRegression(C=self.C, max_iter=2000).fit(X, y)
            weights = np.c_[model.coef_, model.intercept_]
            return np.asarray(np.r_[0 * weights, weights] if n_classes == 2 else weights)
        return fit_logistic(np.vstack((X.T, np.ones(n))), y, n_classes, self.C)


def _predict_values(
    encode: Encoder, weights: Floats, unit: float, intercept: float, test: Table
) -> Floats:
    return np.asarray(encode(test) @ weights * unit + intercept)[:, None]


def _predict_probabilities(encode: Encoder, weights: Floats, present: Bools, test: Table) -> Floats:
    probabilities = np.zeros((test.shape[0], len(present)))
    probabilities[:, present] = softmax(encode(test) @ weights[:, :-1].T + weights[:, -1], axis=1)
    return probabilities


def _fit_encoder(design: Design, train: Table) -> tuple[Any, Encoder]:
    """Return the smallest training matrix that gives the model of `design`, and its encoder."""
    n, m = train.shape[0], len(design.owner)
    rare = ~np.isnan(design.level) & (design.moments[:, 1] < RARE_FRACTION)
    if n * m > DENSE_CELLS and rare.mean() > 0.5:
        return _encode_sparse(design, rare, train), partial(_encode_sparse, design, rare)
    X = design.transform(train)
    if m <= n:
        return X, design.transform
    # The coefficients lie in the span of the training rows, and the penalty ignores rotations.
    squares, vectors = linalg.eigh(X @ X.T, driver="evd")
    used = squares > squares[-1] * 1e-12
    lengths, vectors = np.sqrt(squares[used]), vectors[:, used]
    return vectors * lengths, partial(_encode_rotated, design, X, vectors / lengths)


def _encode_rotated(design: Design, X_train: Floats, rotation: Floats, table: Table) -> Floats:
    return design.transform(table) @ X_train.T @ rotation


def _encode_sparse(design: Design, rare: Any, table: Table) -> Any:
    """Indicators of rare levels are left uncentred, which only moves the intercept."""
    common = Design(design.owner[~rare], design.level[~rare], design.moments[~rare])
    blocks = [sparse.csr_array(common.transform(table))]
    for j in np.unique(design.owner[rare]):
        mask = rare & (design.owner == j)
        levels, codes = design.level[mask], np.fmax(table.values[:, j], -1)
        rows = np.flatnonzero(np.isin(codes, levels))
        level_indices = np.searchsorted(levels, codes[rows])
        entries = design.moments[mask, 2][level_indices], (rows, level_indices)
        blocks.append(sparse.csr_array(entries, shape=(len(codes), len(levels))))
    return sparse.hstack(blocks, format="csr")
