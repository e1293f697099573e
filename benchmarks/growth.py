"""Time and memory at ten times the rows or columns: `python -m benchmarks.growth [METHODS]`.

From 500 x 100, no method needs more than 0.32 GB. These take over 20 times as long:

- With ten times the rows, since they compare all pairs of rows: laplacian 164, relieff 125, loco
  64, backward 50 and forward 38 times.
- With ten times the columns, since they compare pairs of columns: rfe 70, rfecv 30, elastic_net 25,
  correlation_pruning 25, lasso 23 and two_stage 21 times.
"""

import sys
import warnings
from functools import partial

from threadpoolctl import threadpool_limits

from fsbench.datasets import linear
from fsbench.harness import make_method
from fsbench.harness.plan.repository import ConfigRepository
from fsbench.harness.protocol.snapshot import create_snapshot

from .breadth import measure_in_fork

SHAPES = ((500, 100), (5000, 100), (500, 1000))


def main(methods: str = "") -> None:
    warnings.simplefilter("ignore")
    tables = (linear(rows=n, redundant=5, noise_columns=p - 10) for n, p in ((40, 12), *SHAPES))
    small, *problems = (create_snapshot(table, 0, 0, 5).problem for table in tables)
    print("| Method | Seconds at 500 x 100 | 10x rows | 10x columns | Peak, GB |")
    print("|---|--:|--:|--:|--:|")
    for name in methods.split(",") if methods else ConfigRepository().list_options("method"):
        selector = make_method(name, k=10).fit(small.table, small.y)
        costs = [
            measure_in_fork(partial(selector.fit, problem.table, problem.y)) for problem in problems
        ]
        base, taller, wider = (seconds for seconds, _ in costs)
        growth = f"{taller / base:.1f}x | {wider / base:.1f}x"
        print(f"| {name} | {base:.3g} | {growth} | {max(gb for _, gb in costs):.2f} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
