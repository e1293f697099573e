"""`auto` against every ranking method: `python -m benchmarks.auto SPLIT [METHODS [CACHE]]`.

SPLIT is `holdout`, every third name of the catalog of FSBENCH_TEST_DATA in sorted order, or
`design`, the others. A table is sampled to 1,500 rows and 750,000 cells. Each method keeps sqrt(p)
columns in three stratified folds, repeated twice below 500 rows, and the score is the mean balanced
accuracy or R² of the default evaluators. CACHE is a directory for the scores of subsets and for the
selections of all methods but `auto`.

`auto` was designed on the 35 design tables. On the 17 holdout tables, these ranked best of 29
methods: `auto`, `consensus` and the ranking methods of release 0.3.0. The loss is to each table's
best method, and the cost is CPU time relative to `forest`.

    Method       Mean rank  Mean loss  Median cost  Maximum cost
    auto         7.5        0.0095     3.6          13.5
    forest       9.1        0.0171     1            1
    permutation  9.5        0.0152     2.1          3.7
    rfe_forest   9.9        0.0184     6.4          8.0
    xgboost      10.2       0.0169     1.1          9.2
    jmi          10.5       0.0179     0.04         1.8

`auto` meets its target of the first rank, but its lead over `forest` is not significant (Wilcoxon,
p = 0.07). Its loss is 0.62 of the least of any other method, and misses the target of 0.5. It costs
2.4 times `forest` in total, and exceeds the target of 5 on six tables, on which `forest` takes 10
to 51 ms. `consensus` has a mean rank of 12.9 and a loss of 0.0248.
"""

import sys
import time
import warnings
from functools import cache

import numpy as np
import pandas as pd
from joblib import Memory
from threadpoolctl import threadpool_limits

from fsbench.harness import make_method
from fsbench.harness.plan.repository import ConfigRepository
from fsbench.methods.core.folds import make_folds, subsample_rows
from fsbench.methods.core.problem import Problem, as_problem
from fsbench.methods.core.scoring import compute_score, predict_or_use_prior
from fsbench.methods.models.forest import RandomForest
from fsbench.methods.models.knn import KNN
from fsbench.methods.models.linear import Linear

from .commands import read_catalog
from .timing import load_real_dataset

MAX_ROWS = 1500
MAX_CELLS = 750_000
MAX_BACKWARD_CELLS = 400_000
"""On a larger training set, one fit of `backward` takes minutes, so it is omitted."""
EVALUATORS = Linear(), KNN(), RandomForest()


def list_tables(split: str) -> list[str]:
    names = sorted(read_catalog().index)
    holdout = names[2::3]
    return {"holdout": holdout, "design": [name for name in names if name not in holdout]}[split]


@cache
def build_method(name: str):
    """Return the method, after a fit that loads its kernels."""
    method = make_method(name)
    method.clone_with().fit(np.random.default_rng(0).normal(size=(40, 4)), np.arange(40) % 2)
    return method


def list_ranking_methods() -> list[str]:
    names = ConfigRepository().list_options("method")
    return [name for name in names if name != "lassonet" and make_method(name).kind == "ranking"]


@cache
def load_folds(table: str) -> list[tuple[Problem, Problem]]:
    problem = as_problem(*load_real_dataset(table), read_catalog().task[table])
    problem = subsample_rows(problem, MAX_ROWS, 0)
    row_count, column_count = problem.table.shape
    columns = np.random.default_rng(0).permutation(column_count)[: MAX_CELLS // row_count]
    problem = problem.select_columns(columns)
    return [
        (problem.select_rows(train), problem.select_rows(test))
        for seed in range(1 + (row_count < 500))
        for train, test in make_folds(problem, 3, seed)
    ]


def select_subset(table: str, fold: int, method: str) -> tuple[list[int], float]:
    """Return the selected columns and the CPU seconds of the fit."""
    train = load_folds(table)[fold][0]
    selector = build_method(method).clone_with(task=train.task)
    with threadpool_limits(1):
        start = time.process_time()
        selector.fit(train)
        return selector.get_support(indices=True).tolist(), time.process_time() - start


def score_subset(table: str, fold: int, columns: list[int]) -> float:
    train, test = (part.select_columns(np.array(columns)) for part in load_folds(table)[fold])
    predictions = (predict_or_use_prior(model, train, test.table, 0) for model in EVALUATORS)
    return float(np.mean([compute_score(train, test.y, one) for one in predictions]))


def measure_methods(tables: list[str], methods: list[str], memory: Memory) -> pd.DataFrame:
    select_cached, score_cached, rows = memory.cache(select_subset), memory.cache(score_subset), []
    for table in tables:
        for fold in range(len(load_folds(table))):
            is_large = load_folds(table)[fold][0].table.values.size > MAX_BACKWARD_CELLS
            for method in (name for name in methods if not (name == "backward" and is_large)):
                select = select_subset if method == "auto" else select_cached
                columns, seconds = select(table, fold, method)
                rows.append((table, method, score_cached(table, fold, columns), seconds))
        print(table, file=sys.stderr, flush=True)
    return pd.DataFrame(rows, columns=["table", "method", "score", "seconds"])


def summarise_results(results: pd.DataFrame) -> pd.DataFrame:
    """Mean rank, mean loss to each table's best method, and CPU time relative to `forest`."""
    scores, seconds = (
        results.pivot_table(name, "table", "method") for name in ("score", "seconds")
    )
    costs = seconds.div(seconds["forest"], axis=0)
    summary = {
        "rank": scores.round(10).rank(axis=1, ascending=False).mean(),
        "loss": scores.rsub(scores.max(axis=1), axis=0).mean(),
        "median cost": costs.median(),
        "max cost": costs.max(),
    }
    return pd.DataFrame(summary).sort_values("rank")


def main(split: str, methods: str = "", cache_directory: str | None = None) -> None:
    warnings.simplefilter("ignore")
    names = methods.split(",") if methods else list_ranking_methods()
    names = list(dict.fromkeys([*names, "forest"]))
    results = measure_methods(list_tables(split), names, Memory(cache_directory, verbose=0))
    summary = summarise_results(results)
    print(summary.round(4).to_string(), end="\n\n")
    print(results.pivot_table("score", "table", "method")[summary.index[:8]].round(3).to_string())


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
