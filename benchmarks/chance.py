"""What is found in pure noise: `python -m benchmarks.chance scores | winner | boruta`.

`scores` runs every method on 50 tables of 100 x 300, where 0.5 is the true score. Each method
scores 0.494 to 0.515.

`winner` uses 300 such tables. The best of eight filters scores 0.548, the filter that is best on
the other folds 0.508, and their mean 0.501, each ± 0.003 at most. More bias remains with dissimilar
methods or two folds.

`boruta` counts the columns confirmed on Gaussian noise with two classes:

    Table                      Tables  boruta: mean, most  boruta_shap: mean, most
    300 x 40                   30      0.6, 2              0.4, 3
    60 x 2,000                 10      0.3, 2              0.9, 3
    400 x 10, 40 tight groups  30      0.4, 2              0.4, 2
"""

import sys

import numpy as np
import pandas as pd

from fsbench.datasets import Dataset, from_frame
from fsbench.harness import make_method
from fsbench.harness.measure.comparison import Comparison
from fsbench.harness.measure.selection_bias import estimate_best_score
from fsbench.harness.measure.study import Study

from .commands import run_datasets

FILTERS = "anova,spearman,chi2,mutual_info,mutual_info_knn,relieff,mrmr,jmi"
# Groups, rows in each, columns, tables.
SHAPES = ((300, 1, 40, 30), (60, 1, 2000, 10), (40, 10, 10, 30))


def make_noise_table(seed: int, groups: int, rows: int, columns: int) -> Dataset:
    """Gaussian columns and two equal classes. A group has one label and nearly equal rows."""
    rng, group = np.random.default_rng(seed), np.repeat(np.arange(groups), rows)
    X = rng.normal(size=(groups, columns))[group] + rng.normal(0, 0.01, (len(group), columns))
    return from_frame(X, group % 2, name=f"noise{seed}", groups=group if rows > 1 else None)


def run_noise_study(tables: int, *overrides: str) -> Study:
    data = [make_noise_table(seed, 100, 1, 300) for seed in range(tables)]
    return run_datasets(data, "stability.resamples=0", "curve=[]", *overrides)


def measure_scores() -> None:
    """Every method's score, of which the truth is 0.5."""
    cells = run_noise_study(50).cells
    print(cells.groupby("method").score.agg(["mean", "sem"]).sort_values("mean").round(3))
    print("All:", cells.groupby("dataset").score.mean().agg(["mean", "sem"]).round(3).to_dict())


def measure_selection_bias() -> None:
    """How optimistic the best of eight filters is, and the two ends of the report's range."""
    whole = run_noise_study(300, f"method={FILTERS}")
    found = [
        estimate_best_score(Comparison(whole.only(datasets=[d])))
        for d in whole.cells.dataset.unique()
    ]
    print(pd.DataFrame(found)[["score", "held_out", "average"]].agg(["mean", "sem"]).round(3))


def count_boruta_selections() -> None:
    """How many columns are confirmed."""
    for groups, rows, columns, count in SHAPES:
        tables = [make_noise_table(seed, groups, rows, columns) for seed in range(count)]
        for name in ("boruta", "boruta_shap"):
            kept = [
                make_method(name).fit(t.frame, t.target, t.groups).support_.sum() for t in tables
            ]
            shape = f"{count} tables of {groups} x {rows} rows and {columns} columns"
            print(f"{name} on {shape}: mean {np.mean(kept):.2f}, most {max(kept)}", flush=True)


if __name__ == "__main__":
    commands = {
        "scores": measure_scores,
        "winner": measure_selection_bias,
        "boruta": count_boruta_selections,
    }
    commands[sys.argv[1]]()
