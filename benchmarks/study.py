"""A whole study against the same study as a scikit-learn loop: `python -m benchmarks.study`.

The loop has the same methods, splits, draws, evaluators, curve, random subsets and cores. It ranks
once for each fold and scores no subset twice. Unlike fsbench, it tracks and reports nothing.

The datasets are wdbc, sonar, ionosphere, vehicle, corral and triazines. On average, fsbench's
scores are 0.004 higher. Only `forward`, whose inner folds differ from the loop's, differs by over
0.01, at 0.023 higher; on the same inner folds it selects scikit-learn's subset.
"""

import math
import sys
import tempfile
import time
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler

from fsbench.datasets import from_frame
from fsbench.harness import make_method
from fsbench.harness.execute.evaluation import RANDOM_SUBSETS
from fsbench.harness.protocol.resample import Resample, get_row_indices
from fsbench.harness.protocol.snapshot import create_snapshot

from .commands import run_command, write_catalog_configs
from .families import collect_references
from .timing import load_real_dataset

DATASETS = "wdbc,sonar,ionosphere,vehicle,corral,triazines"
METHODS = "anova,chi2,mutual_info,mrmr,forward,rfe,lasso,forest,xgboost,shap,boruta"
FOLDS, RESAMPLES = 5, 10


def evaluate_subset(X: Any, y: Any, classes: bool, train: Any, test: Any) -> float:
    if not X.shape[1]:
        X, models = np.zeros((len(y), 1)), [DummyClassifier() if classes else DummyRegressor()]
    elif classes:
        forest = RandomForestClassifier(random_state=0)
        models = [LogisticRegression(), KNeighborsClassifier(), forest]
    else:
        forest = RandomForestRegressor(max_features=1 / 3, random_state=0)
        models = [Ridge(), KNeighborsRegressor(), forest]
    X = StandardScaler().fit(X[train]).transform(X)
    scores = []
    for model in models:
        model.fit(X[train], y[train])
        if classes:
            odds = model.predict_proba(X[test]) / np.bincount(y[train])
            scores.append(balanced_accuracy_score(y[test], odds.argmax(axis=1)))
        else:
            scores.append(r2_score(y[test], model.predict(X[test])))
    return float(np.mean(scores))


def run_resample(name: str, resample: Resample, ranks: dict[str, bool]) -> list[tuple[Any, ...]]:
    warnings.simplefilter("ignore")
    frame, target = load_real_dataset(name)
    snapshot = create_snapshot(from_frame(frame, target), 0, 0, 5)
    X, y, classes = (
        snapshot.problem.table.values,
        snapshot.problem.y,
        snapshot.problem.n_classes > 0,
    )
    train, test = get_row_indices(snapshot, resample)
    k = math.ceil(math.sqrt(X.shape[1]))
    sizes = {*(2**power for power in range((2 * k).bit_length())), k, 2 * k}
    score = cache(lambda kept: evaluate_subset(X[:, sorted(kept)], y, classes, train, test))
    rng = np.random.default_rng(resample.index)
    shuffles = [rng.permutation(X.shape[1]) for _ in range(RANDOM_SUBSETS)]
    found = []
    for method, ranking in ranks.items():
        depth = min(2 * k, X.shape[1] - 1) if len(test) and method == "forward" else k
        order = collect_references()[method](X[train], y[train], classes, depth, resample.index)
        kept = order[:k] if ranking else order
        if len(test):
            for subset in [order[:size] for size in sizes if ranking]:
                score(frozenset(subset))
            for shuffled in shuffles:
                score(frozenset(shuffled[: len(kept)]))
            found.append((f"real_{name}", method, score(frozenset(kept))))
    return found


def main(datasets: str = DATASETS, methods: str = METHODS) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        chosen = [f"method={methods}", "dataset=real_" + datasets.replace(",", ",real_")]
        run = ["run", "--config-dir", write_catalog_configs(directory / "conf"), *chosen]
        # The run with another seed comes first, so that the timed one finds the kernels compiled.
        run_command(
            *run, f"output={directory / 'other'}", "seed=1", "stability.resamples=0", "curve=[]"
        )
        ours_s = run_command(*run, f"output={directory / 'ours'}").seconds
        ours, other = (
            pd.read_csv(
                directory / name / "default" / "cells.csv", index_col=["dataset", "method"]
            ).score
            for name in ("ours", "other")
        )
    ranks = {name: make_method(name).kind == "ranking" for name in methods.split(",")}
    resamples = [Resample("", "fold", i, 0, FOLDS) for i in range(FOLDS)]
    resamples += [Resample("", "distinct", i, 0) for i in range(RESAMPLES)]
    start = time.perf_counter()
    found = Parallel(n_jobs=-1, batch_size=1)(
        delayed(run_resample)(name, resample, ranks)
        for resample in resamples
        for name in datasets.split(",")
    )
    loop_s = time.perf_counter() - start
    table = pd.DataFrame([row for part in found for row in part], columns=[*ours.index.names, "s"])
    difference = ours - table.groupby(ours.index.names).s.mean()
    print(
        f"{len(ours)} cells: ours {ours_s:.1f} s, the loop {loop_s:.0f} s: {loop_s / ours_s:.1f}x"
    )
    print(f"Minus the loop: mean {difference.mean():+.4f}, mean size {difference.abs().mean():.4f}")
    print(f"Between two seeds of fsbench: mean size {(ours - other).abs().mean():.4f}")
    print(difference.groupby("method").mean().round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
