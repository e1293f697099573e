"""False discovery rate and power: `python -m benchmarks.error_control METHOD [TABLES] [NAME ...]`.

METHOD is a key of `SELECTORS`. Each table has 20 relevant columns (`planted_tables.py`); the real
feature matrices need FSBENCH_TEST_DATA. For `fdr`, the other columns are first made independent of
the target. With default settings, the rate ± its standard error, and the power:

                        fdr                 knockoffs           stabl              its estimate
    independent         0.08 ± 0.01  0.77   0.07 ± 0.01  0.92   0.03 ± 0.01  0.76  0.07
    correlated 0.5      0.11 ± 0.01  0.73   0.07 ± 0.01  0.78   0.04 ± 0.02  0.65  0.10
    correlated 0.9      0.09 ± 0.02  0.76   0.06 ± 0.01  0.86   0.05 ± 0.02  0.54  0.10
    five factors        0.07 ± 0.02  0.78   0.05 ± 0.01  0.72   0.18 ± 0.05  0.32  0.16
    two classes         0.11 ± 0.01  0.83   0.06 ± 0.01  0.97   0.08 ± 0.03  0.82  0.07
    heavy tails         0.10 ± 0.01  0.20   0.10 ± 0.02  0.68   0.07 ± 0.02  0.72  0.08
    sparse, rare class  0.03 ± 0.01  0.48   0.05 ± 0.02  0.55   0.09 ± 0.02  0.64  0.07
    nominal             0.06 ± 0.01  0.85   0.06 ± 0.01  0.97   0.03 ± 0.01  0.90  0.06
    grouped             0.07 ± 0.01  0.49   0.05 ± 0.01  0.93   0.07 ± 0.02  0.88  0.05
    series              0.06 ± 0.01  0.53   0.05 ± 0.01  1.00   0.05 ± 0.02  1.00  0.07
    covariate           0.07 ± 0.01  0.82   0.08 ± 0.01  1.00   0.03 ± 0.01  1.00  0.05
    wide 0.5            0.12 ± 0.01  0.44   0.07 ± 0.02  0.95   0.10 ± 0.03  0.40  0.14
    wide 0.9            0.12 ± 0.02  0.48   0.01 ± 0.01  0.15   0.45 ± 0.06  0.25  0.40
    spambase            0.07 ± 0.01  0.75   0.07 ± 0.01  0.98   0.03 ± 0.01  0.91  0.05
    splice              0.05 ± 0.01  0.99   0.07 ± 0.01  1.00   0.04 ± 0.02  1.00  0.05
    ozone-level-8hr     0.06 ± 0.02  0.90   0.03 ± 0.01  0.36   0.05 ± 0.02  0.40  0.16
    mfeat-factors       0.09 ± 0.02  0.80   0.00 ± 0.00  0.03   0.29 ± 0.06  0.25  0.43
    arrhythmia          0.06 ± 0.01  0.57   0.08 ± 0.02  0.75   0.20 ± 0.04  0.44  0.14
    colon               0.06 ± 0.03  0.36   0.00 ± 0.00  0.00   0.48 ± 0.15  0.01  0.32

`fdr` has 60 tables a row (200 for heavy tails), `knockoffs` 50 in the first four rows and 15 in the
others, and `stabl` 12.

On the same 50 tables, hidimstat 0.4.0 (one knockoff sample, `LassoCV` on 20 penalties) has a rate
of 0.085 and a power of 0.715 at correlation 0.5, and 0.083 and 0.824 at 0.9.
"""

import os
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from fsbench.methods import FDR, Knockoffs, Stabl

from .families.error_control import select_with_hidimstat
from .planted_tables import GENERATORS, REAL_GENERATORS


class HidimstatKnockoffs(Knockoffs):
    def _choose(self, problem):
        return select_with_hidimstat(problem.table.values, problem.y, self.random_state)


SELECTORS = {
    "fdr": FDR(),
    "knockoffs": Knockoffs(),
    "one_sample": Knockoffs(repeats=1),
    "hidimstat": HidimstatKnockoffs(),
    "stabl": Stabl(),
}


def decouple_null_columns(table, rng):
    """Make the null columns independent of the target, and keep their joint distribution.

    Those of the series are independent already, and so are those with a covariate, given it.
    """
    X, is_null = table.X.copy(), ~table.is_relevant
    if table.splitter is None and table.covariates is None:
        shuffled = X.iloc[rng.permutation(len(X))].reset_index(drop=True)
        X = pd.concat([X.loc[:, ~is_null], shuffled.loc[:, is_null]], axis=1)[X.columns]
    elif table.splitter is not None and (groups := table.splitter.groups) is not None:
        X.loc[:, is_null] *= rng.choice([-1, 1], groups.max() + 1)[groups, None]
    return replace(table, X=X)


def measure_selection(selector, table):
    start = time.process_time()
    fitted = selector.clone_with(cv=table.splitter)
    support = fitted.fit(table.X, table.y, covariates=table.covariates).get_support()
    return {
        "fdr": (support & ~table.is_relevant).sum() / max(support.sum(), 1),
        "power": support[table.is_relevant].mean(),
        "estimate": getattr(fitted, "fdp_", np.nan),
        "seconds": time.process_time() - start,
    }


def measure_scenario(selector, generate, table_count):
    rows = []
    for seed in range(table_count):
        rng = np.random.default_rng(seed)
        table = generate(rng)
        if isinstance(selector, FDR):
            table = decouple_null_columns(table, rng)
        rows.append(measure_selection(selector.clone_with(random_state=seed), table))
    results = pd.DataFrame(rows)
    return {**results.mean().dropna(), "standard_error": results.fdr.sem()}


def main(method, table_count="100", *names):
    generators = GENERATORS | (REAL_GENERATORS if "FSBENCH_TEST_DATA" in os.environ else {})
    with threadpool_limits(1):
        for name in names or generators:
            result = measure_scenario(SELECTORS[method], generators[name], int(table_count))
            metrics = (f"{key} {value:.3f}" for key, value in result.items())
            print(f"{name:20}", *metrics, sep="  ", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
