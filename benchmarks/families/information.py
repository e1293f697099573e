"""Counted mutual information and mRMR against their peers."""

import os
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fsbench.methods import MRMR, MutualInfo

from ..timing import Case, Peer, ReferenceMethod, load_real_dataset
from .filters import REGRESSION, load_madelon_regression

Array = NDArray[Any]
BINS = 5
K = 50


def bin_values(values: Array) -> Array:
    """Quantile codes of each column, or of one vector."""
    edges = np.quantile(values, np.arange(1, BINS) / BINS, axis=0)
    return sum(values > edge for edge in edges)


def load_binned(name: str) -> tuple[Array, Array]:
    """A dataset binned beforehand, so that both sides count the same codes."""
    X, y, classification = load_numeric(name)
    return bin_values(X), y if classification else bin_values(y)


def load_numeric(name: str) -> tuple[Array, Array, bool]:
    if name == REGRESSION:
        return load_madelon_regression()
    X, y = load_real_dataset(name)
    classification = name != "tecator"
    return X.to_numpy(float), pd.factorize(y)[0] if classification else y.to_numpy(), classification


def score_sklearn_information(X: Array, y: Array) -> Array:
    from sklearn.feature_selection import mutual_info_classif

    return mutual_info_classif(X, y, discrete_features=True) / np.log(2)


def run_fast_select(X: Array, y: Array, k: int = K) -> Array:
    import numba
    from fast_select import mRMR

    numba.set_num_threads(1)
    return mRMR(k, backend="cpu").fit(X, y).top_features_


def run_mrmr_selection(X: Array, y: Array, classification: bool) -> Array:
    import mrmr

    select = mrmr.mrmr_classif if classification else mrmr.mrmr_regression
    return np.array(select(pd.DataFrame(X), pd.Series(y), K, n_jobs=1, show_progress=False))


def run_mrmrs(X: Array, y: Array, classification: bool) -> Array:
    os.environ.update(POLARS_MAX_THREADS="1", RAYON_NUM_THREADS="1")
    import mrmrs
    import polars

    frame = polars.from_numpy(X, [str(j) for j in range(X.shape[1])], orient="row")
    task = "classification" if classification else "regression"
    return np.array([int(f.name) for f in mrmrs.mrmr(frame, polars.Series("y", y), K, task)])


def compare_orders(ours: Array, peer_result: Array) -> str:
    if np.array_equal(ours, peer_result):
        return "same order"
    return f"{len(np.intersect1d(ours, peer_result))} of {len(ours)} columns shared"


SHAPES = {"mfeat-factors": ", 10 classes", "tecator": ", regression"}

CASES = [
    *(
        Case(
            f"Count mutual information, {name}{SHAPES.get(name, '')}",
            partial(load_binned, name),
            lambda X, y: MutualInfo().fit(X, y).scores_,
            (Peer("scikit-learn", score_sklearn_information, 50),),
            lambda ours, peer_result: f"scores within {np.abs(ours - peer_result).max():.0e}",
        )
        for name in ("Prostate-GE", *SHAPES)
    ),
    *(
        Case(
            f"mRMR mid, k = {K}, {name}{SHAPES.get(name, '')}",
            partial(load_binned, name),
            lambda X, y: MRMR(K).fit(X, y).order_,
            (Peer("fast-select", run_fast_select, 20),),
            compare_orders,
        )
        for name in ("madelon", *SHAPES, REGRESSION)
    ),
    *(
        Case(
            f"mRMR fcq, k = {K}, {name}{SHAPES.get(name, '')}",
            partial(load_numeric, name),
            lambda X, y, classification: MRMR(K, variant="fcq").fit(X, y).order_,
            (Peer("mrmrs", run_mrmrs, 2), Peer("mrmr-selection", run_mrmr_selection, 2)),
            compare_orders,
        )
        for name in ("Prostate-GE", *SHAPES)
    ),
]


def _encode_levels(X: Array, y: Array, classification: bool) -> tuple[Array, Array]:
    """As with `bins`: a column with few values keeps them as levels."""
    codes = bin_values(X)
    for j, column in enumerate(X.T):
        values, level = np.unique(column, return_inverse=True)
        if len(values) <= BINS:
            codes[:, j] = level
    return codes, y if classification else bin_values(y)


def _rank_mutual_info(X: Array, y: Array, classification: bool, k: int, seed: int) -> Array:
    return np.argsort(
        -score_sklearn_information(*_encode_levels(X, y, classification)), kind="stable"
    )


def _rank_chi2(X: Array, y: Array, classification: bool, k: int, seed: int) -> Array:
    from scipy.stats import chi2_contingency, contingency

    codes, y = _encode_levels(X, y, classification)
    tables = (contingency.crosstab(x, y).count for x in codes.T)
    return np.argsort([chi2_contingency(t, correction=False).pvalue for t in tables], kind="stable")


def _rank_symmetric_uncertainty(
    X: Array, y: Array, classification: bool, k: int, seed: int
) -> Array:
    from sklearn.metrics import normalized_mutual_info_score

    codes, y = _encode_levels(X, y, classification)
    return np.argsort([-normalized_mutual_info_score(x, y) for x in codes.T], kind="stable")


def _rank_mrmr(X: Array, y: Array, classification: bool, k: int, seed: int) -> Array:
    return run_fast_select(*_encode_levels(X, y, classification), min(k, X.shape[1])).astype(
        np.int64
    )


REFERENCES: dict[str, ReferenceMethod] = {
    "mutual_info": _rank_mutual_info,
    "chi2": _rank_chi2,
    "symmetric_uncertainty": _rank_symmetric_uncertainty,
    "mrmr": _rank_mrmr,
}
