"""Every method on every shape of data: `python -m benchmarks.breadth [SHAPES [METHODS]]`.

One fit through the estimator, beside the usual package on the same rows. A peer is stopped once it
has taken twice our time, and shows as >2. SHAPES are names from the catalog of FSBENCH_TEST_DATA,
or else from conf/dataset.

25 methods have a widely used reference package. Of those 224 pairs of method and data, fsbench is
at least twice as fast in 206. It is slower in two: xgboost and shap on genes, at 0.95 and 0.91 of
the library's speed on a matrix that is already encoded. SVM-RFE from 20,000 columns to one, one at
a time on 200 rows, takes 2.9 s.
"""

import math
import multiprocessing
import resource
import signal
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from fsbench.datasets import from_frame
from fsbench.harness import make_method
from fsbench.harness.components import call_source
from fsbench.harness.plan.repository import ConfigRepository
from fsbench.harness.protocol.snapshot import create_snapshot
from fsbench.methods import NotApplicable
from fsbench.methods.core.design import Design
from fsbench.methods.core.folds import subsample_rows
from fsbench.methods.core.problem import Problem

from .commands import read_catalog
from .families import collect_references
from .timing import load_real_dataset

SHAPES = "wdbc,bank-marketing,Diabetes130US,Prostate-GE,genes,splice,PCMAC,arrhythmia,tecator"


def load_problem(shape: str) -> Problem:
    if shape in read_catalog().index:
        dataset = from_frame(*load_real_dataset(shape), task=read_catalog().task[shape])
    else:
        dataset = call_source(ConfigRepository().load("dataset", [shape])[shape])
    return create_snapshot(dataset, 0, 0, 5).problem


def measure_in_fork(run: Callable[[], Any], limit_s: float = 0) -> tuple[float, float]:
    """CPU seconds (infinite past the limit) and peak gigabytes of a call in a forked process."""
    ours, sender = multiprocessing.Pipe()

    def time_in_child() -> None:
        times: list[float] = []
        # A quick call is made twice, since the first pays for the fork's pages. The thread's clock
        # is read because the process's moves in ticks while a timer is set.
        while len(times) < 1 + (sum(times) < 0.3):
            signal.setitimer(signal.ITIMER_PROF, limit_s and limit_s + 0.3)
            start = time.thread_time()
            run()
            times.append(time.thread_time() - start)
        sender.send((min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6))

    process = multiprocessing.get_context("fork").Process(target=time_in_child)
    process.start()
    process.join()
    if ours.poll():
        return ours.recv()
    return math.inf if process.exitcode == -signal.SIGPROF else math.nan, math.nan


def build_calls(name: str, problem: Problem) -> tuple[Callable[[], Any], Callable[[], Any] | None]:
    selector = make_method(name)
    ours = partial(selector.fit, problem.table, problem.y)
    if name not in collect_references():
        return ours, None
    rows = subsample_rows(problem, getattr(selector, "max_rows", None), 0)
    X, k = (
        Design.fit(rows.table, 20).transform(rows.table),
        math.ceil(problem.table.shape[1] ** 0.5),
    )
    return ours, partial(collect_references()[name], X, rows.y, problem.n_classes > 0, k, 0)


def main(shapes: str = SHAPES, methods: str = "") -> None:
    warnings.simplefilter("ignore")
    numba.config.THREADING_LAYER = "workqueue"  # A peer's default layer does not survive a fork.
    names = methods.split(",") if methods else ConfigRepository().list_options("method")
    small = load_problem("wdbc").select_rows(np.arange(0, 569, 12)).select_columns(np.arange(3))
    for name in names:
        for warm_up in filter(None, build_calls(name, small)):
            with suppress(ValueError):
                warm_up()
    print("| Shape | Method | Seconds | Peak, GB | Times faster than the reference |")
    print("|---|---|--:|--:|--:|")
    ratios = {}
    for shape in shapes.split(","):
        problem = load_problem(shape)
        for name in names:
            if not problem.n_classes:
                try:
                    make_method(name).fit(problem.table.select_columns(np.arange(2)), problem.y)
                except NotApplicable:
                    continue
            ours, peer = build_calls(name, problem)
            seconds, peak = measure_in_fork(ours)
            ratio = measure_in_fork(peer, 2 * seconds)[0] / seconds if peer else math.nan
            shown = "" if peer is None else ">2" if ratio == math.inf else f"{ratio:.2f}"
            print(f"| {shape} | {name} | {seconds:.3g} | {peak:.2f} | {shown} |", flush=True)
            if peer:
                ratios[f"{name} on {shape}"] = ratio
    slower = ", ".join(pair for pair, ratio in ratios.items() if ratio < 1) or "none"
    failed = ", ".join(pair for pair, ratio in ratios.items() if math.isnan(ratio)) or "none"
    twice = sum(ratio >= 2 for ratio in ratios.values())
    print(
        f"\nOf {len(ratios)} pairs, {twice} are twice as fast. Slower: {slower}. Failed: {failed}."
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
