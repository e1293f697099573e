"""Knockoffs, Stabl and conditional permutation importance, against their peers."""

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, LassoCV
from sklearn.model_selection import KFold

from fsbench import methods
from fsbench.methods.error_control.stabl import minimise_fdp

from ..planted_tables import generate_gaussian
from ..timing import Case, Peer
from .trees import compare_scores, compare_subsets


def make_correlated(shape=(500, 200), effect=0.2):
    table = generate_gaussian(np.random.default_rng(0), 0.5, effect, shape)
    return table.X.to_numpy(), table.y


def select_with_hidimstat(X, y, seed=0):
    """One knockoff sample. The default penalties end near 0, where one fit takes far longer."""
    from hidimstat import ModelXKnockoff

    lasso = LassoCV(eps=1e-2, alphas=20)
    # The seed must differ from that of the data.
    selector = ModelXKnockoff(lasso, preconfigure_lasso_path=False, random_state=seed + 10**6)
    selector.fit_importance(X, y)
    return np.flatnonzero(selector.fdr_selection(0.1))


def run_stabl_loop(X, y):
    """Fit scikit-learn's lasso on 50 half-samples at 6 penalties, with permuted columns."""
    rng = np.random.default_rng(1)
    design, y = np.hstack([X, rng.permuted(X, axis=0)]), y / y.std()
    counts = np.zeros((6, design.shape[1]))
    for _ in range(50):
        rows = rng.permutation(len(y))[: len(y) // 2]
        for index, penalty in enumerate(np.geomspace(0.25, 0.04, 6)):
            counts[index] += Lasso(penalty).fit(design[rows], y[rows]).coef_ != 0
    real, artificial = np.split(counts.max(axis=0) / 50, 2)
    return np.flatnonzero(real >= minimise_fdp(real, artificial)[0])


def compute_cfi(X, y):
    from hidimstat import CFI

    ours, importances = methods.ConditionalPermutation(), []
    for train, test in KFold(ours.folds).split(X):
        forest = RandomForestRegressor(ours.trees, max_features=1 / 3, random_state=0)
        cfi = CFI(forest.fit(X[train], y[train]), n_permutations=ours.repeats, random_state=0)
        importances.append(cfi.fit(X[train], y[train]).importance(X[test], y[test]))
    return np.mean(importances, axis=0)


CASES = [
    Case(
        "Knockoffs, 500 x 200",
        make_correlated,
        lambda X, y: methods.Knockoffs(repeats=1).fit(X, y).get_support(indices=True),
        (Peer("hidimstat", select_with_hidimstat, 5),),
        compare_subsets,
    ),
    Case(
        "Stabl, 500 x 200",
        make_correlated,
        lambda X, y: methods.Stabl(artificial="permutation").fit(X, y).get_support(indices=True),
        (Peer("scikit-learn", run_stabl_loop, 10),),
        compare_subsets,
    ),
    Case(
        "Conditional permutation, 1000 x 40",
        lambda: make_correlated((1000, 40), 1),
        lambda X, y: methods.ConditionalPermutation().fit(X, y).scores_,
        (Peer("hidimstat", compute_cfi, 5),),
        compare_scores,
    ),
]
REFERENCES = {}
