"""What the bounds of filters and penalised methods cost: `python -m benchmarks.bounds [TEXT]`.

Each method runs at its default and with one bound moved, on the same training rows. A row gives the
default's figure and the mean change, with its standard error over tables and folds. Folds share
rows, so that error is on the low side. The score is the mean of the linear and kNN evaluators.
A bound is loosened, or else tightened if the default does not bind on tables of an affordable size.
TEXT keeps the rows whose method or parameter contains it.

No looser bound raises recall or score by two standard errors. Below, recall is over 30 noisy
generated tables of 300 rows, on which the penalised methods find about 0.78 of the relevant
columns. The score adds five folds each of wdbc, sonar, ionosphere, vehicle, credit-g and triazines.
`max_levels` is measured on eight tables of 1,000 rows with four columns of 100 levels, where
removing it changes nothing for correlation_pruning.

    Parameter        Config               Change in recall  Change in score
    penalties=60     lasso                0                 -0.002 ± 0.002
                     elastic_net          +0.007 ± 0.007    +0.000 ± 0.001
                     logistic_l1          -0.044 ± 0.019    -0.002 ± 0.004
    folds=10         lasso                +0.010 ± 0.007    -0.008 ± 0.004
                     elastic_net          +0.017 ± 0.010    -0.003 ± 0.003
                     logistic_l1          -0.011 ± 0.011    +0.006 ± 0.004
    smallest=0.001   lasso                0                 -0.002 ± 0.002
                     elastic_net          0                 -0.000 ± 0.002
                     logistic_l1          0                 -0.005 ± 0.005
    pairs=100        stability_selection  +0.007 ± 0.012    -0.010 ± 0.006
    max_levels=null  lasso                0                 -0.002 ± 0.001
                     elastic_net          0                 -0.001 ± 0.001
                     logistic_l1          0                 -0.002 ± 0.005
                     stability_selection  0                 0

- cfs: raising `patience` from 5 to 50 changes recall by 0 and the score by +0.0001 ± 0.0002.
- relevance_exact: 250,000 steps change recall by -0.033 ± 0.021 and the score by -0.010 ± 0.006.
- relevance and relevance_mdl find a XOR among 3,000 features in all of six tables, and
  `pair_columns=1000` lowers recall by 0.83 ± 0.17.
- Lowering `max_rows` from 20,000 to 5,000, on 30 tables of 12,000 rows with 20% to 35% label noise,
  changes recall and score by -0.033 ± 0.017 and -0.007 ± 0.003 for relieff, and by -0.063 ± 0.041
  and -0.004 ± 0.003 for laplacian. The cost of the default above 20,000 rows has not been measured.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.stats import sem
from threadpoolctl import threadpool_limits

from fsbench.datasets import Dataset, friedman, led, linear, madelon_like, parity
from fsbench.harness import make_method
from fsbench.harness.protocol.snapshot import create_snapshot
from fsbench.methods import NotApplicable
from fsbench.methods.core.folds import make_folds
from fsbench.methods.core.problem import Problem
from fsbench.methods.core.scoring import compute_score, predict_or_use_prior
from fsbench.methods.models.knn import KNN
from fsbench.methods.models.linear import Linear

from .breadth import load_problem

TEST_ROW_COUNT = 1000


@dataclass(frozen=True, eq=False)
class Trial:
    train: Problem
    test: Problem
    relevant: frozenset[int] = frozenset()


def generate_trials(rows: int, seeds: int, *makers: Callable[..., Dataset]) -> Iterator[Trial]:
    for make in makers:
        for seed in range(seeds):
            dataset = make(rows=rows + TEST_ROW_COUNT, seed=seed)
            problem = create_snapshot(dataset, 0, 0, 5).problem
            train, test = map(
                problem.select_rows, np.split(np.arange(rows + TEST_ROW_COUNT), [rows])
            )
            yield Trial(train, test, frozenset(dataset.frame.columns.get_indexer(dataset.relevant)))


def split_real_datasets(*names: str) -> Iterator[Trial]:
    for problem in map(load_problem, names):
        for train, test in make_folds(problem, 5, 0):
            yield Trial(problem.select_rows(train), problem.select_rows(test))


def make_nominal_table(rows: int, seed: int) -> Dataset:
    """Four columns of 100 levels, with Zipf frequencies, and six numeric. Four are relevant."""
    rng, fractions = np.random.default_rng(seed), 1 / np.arange(1, 101)
    codes = rng.choice(100, (4, rows), p=fractions / fractions.sum())
    numbers = rng.normal(size=(6, rows))
    total = rng.normal(size=100)[codes[0]] + rng.normal(size=100)[codes[1]] / 2
    y = total + numbers[0] + numbers[1] / 2 + rng.normal(size=rows) > np.median(total)
    frame = pd.DataFrame(
        dict(zip("abcdefghij", [*map(pd.Categorical, codes), *numbers], strict=True))
    )
    return Dataset("nominal", frame, pd.Series(pd.Categorical(y)), relevant=tuple("abef"))


@cache
def build_small_trials() -> list[Trial]:
    makers = (
        partial(linear, redundant=5, noise_columns=90, label_noise=0.2),
        partial(linear, task="regression", redundant=5, noise_columns=90, label_noise=2),
        partial(friedman, noise_columns=45, label_noise=0.5),
        partial(madelon_like, redundant=5, noise_columns=30),
        partial(led, noise_columns=17),
    )
    real = split_real_datasets("wdbc", "sonar", "ionosphere", "vehicle", "credit-g", "triazines")
    return [*generate_trials(300, 6, *makers), *real]


@cache
def build_tall_trials() -> list[Trial]:
    makers = (
        partial(linear, noise_columns=20, label_noise=0.35),
        partial(parity, continuous=True, noise_columns=23, label_noise=0.35),
        partial(madelon_like, redundant=2, noise_columns=42, label_noise=0.2),
    )
    return list(generate_trials(12_000, 10, *makers))


@cache
def build_wide_trials() -> list[Trial]:
    return [
        *generate_trials(200, 6, partial(parity, noise_columns=2998)),
        *split_real_datasets("colon", "SRBCT"),
    ]


@cache
def build_nominal_trials() -> list[Trial]:
    return list(generate_trials(1000, 8, make_nominal_table))


PATHS = ("lasso", "elastic_net", "logistic_l1")
BOUNDS = [
    *((method, "max_rows", 5000, build_tall_trials) for method in ("relieff", "laplacian")),
    *((method, "penalties", 60, build_small_trials) for method in PATHS),
    *((method, "folds", 10, build_small_trials) for method in PATHS),
    *((method, "smallest", 0.001, build_small_trials) for method in PATHS),
    ("stability_selection", "pairs", 100, build_small_trials),
    *(
        (method, "max_levels", None, build_nominal_trials)
        for method in (*PATHS, "stability_selection")
    ),
    ("correlation_pruning", "max_levels", None, build_nominal_trials),
    ("cfs", "patience", 50, build_small_trials),
    ("relevance_exact", "max_steps", 250_000, build_small_trials),
    *(
        (method, "pair_columns", 1000, build_wide_trials)
        for method in ("relevance", "relevance_mdl")
    ),
]


@cache
def compute_metrics(trial: Trial, kept: tuple[int, ...]) -> tuple[float, float]:
    """Recall, which is NaN for real data, and score."""
    columns = np.array(kept, np.int64)
    train, test = trial.train.select_columns(columns), trial.test.select_columns(columns)
    scores = [
        compute_score(train, test.y, predict_or_use_prior(m, train, test.table, 0))
        for m in (Linear(), KNN())
    ]
    found = [column in kept for column in trial.relevant]
    return np.mean(found) if found else np.nan, np.mean(scores)


@cache
def measure_trials(
    trials: Callable[[], list[Trial]], method: str, **changed: object
) -> pd.DataFrame:
    selector, rows = make_method(method, **changed), []
    for trial in trials():
        fresh = selector.clone_with(task=trial.train.task)
        try:
            kept = fresh.fit(trial.train.table, trial.train.y).get_support(indices=True)
        except NotApplicable:
            continue
        rows.append(compute_metrics(trial, tuple(kept)))
    return pd.DataFrame(rows)


def main(text: str = "") -> None:
    print("| Method | Parameter | Default | Other | Pairs | Recall | Change | Score | Change |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for method, name, value, trials in BOUNDS:
        if text not in f"{method} {name}":
            continue
        default = measure_trials(trials, method)
        changes = measure_trials(trials, method, **{name: value}) - default
        cells = (
            f"{default[j].mean():.3f} | {changes[j].mean():+.4f} ± {sem(changes[j].dropna()):.4f}"
            for j in default
        )
        setting = f"`{method}` | `{name}` | {getattr(make_method(method), name)} | {value}"
        print(f"| {setting} | {len(default)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
