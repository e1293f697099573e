"""Time one of our kernels against its peers, in one run, on the same data and one thread."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numba.core.event import install_recorder
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from tests.support.catalog import load_catalog_dataset

ReferenceMethod = Callable[[NDArray[np.float64], NDArray[Any], bool, int, int], NDArray[np.int64]]
"""A reference package's method: (X, y, classification, k, seed) to column indices.

X is numeric and has no missing values. A ranking method returns at least its best `k`, best first.
"""

RETIMING_FACTOR = 1.25
"""A ratio within this factor of its target, above or below, is timed again on both sides."""


@dataclass(frozen=True)
class Peer:
    name: str
    run: Callable[..., Any]
    """Imports its package when called, so that a missing one costs only its own row."""
    target: float
    """How many times faster than this peer we mean to be."""


@dataclass(frozen=True)
class Case:
    name: str
    data: Callable[[], tuple[Any, ...]]
    """The arguments that ours and each peer get. Untimed."""
    ours: Callable[..., Any]
    peers: tuple[Peer, ...]
    agreement: Callable[[Any, Any], str]
    """Describes how our result compares with a peer's, such as `same subset`."""


@dataclass(frozen=True)
class Timing:
    case: str
    peer: str
    ours_s: float
    peer_s: float
    target: float
    agreement: str

    @property
    def verdict(self) -> str:
        if np.isnan(self.peer_s):
            return "not run"
        return "met" if self.peer_s >= self.target * self.ours_s else "missed"


def load_real_dataset(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """A dataset from the directory that FSBENCH_TEST_DATA names."""
    return load_catalog_dataset(Path(os.environ["FSBENCH_TEST_DATA"]).resolve(), name)


def time_call(run: Callable[..., Any], *arguments: Any, budget_s: float = 1.0) -> tuple[float, Any]:
    """The least time of up to seven calls, and the result. Calls stop once they fill the budget.

    A first call that imported a module, or compiled or loaded a kernel, is only a warm-up.
    """
    times: list[float] = []

    def record_call() -> Any:
        start = time.process_time()
        result = run(*arguments)
        times.append(time.process_time() - start)
        return result

    with threadpool_limits(1):
        modules = len(sys.modules)
        with install_recorder("numba:compiler_lock") as compiler:
            result = record_call()
    if compiler.buffer or len(sys.modules) > modules:
        times.clear()
    # The limit is set anew, to bind any library that the first call loaded.
    with threadpool_limits(1):
        while len(times) < 7 and sum(times) < budget_s:
            result = record_call()
    return min(times), result


def time_case(case: Case) -> Iterator[Timing]:
    arguments = case.data()
    ours_s, ours = time_call(case.ours, *arguments)
    for peer in case.peers:
        try:
            peer_s, peer_result = time_call(peer.run, *arguments)
        except Exception as error:  # A missing or broken peer must not end a long run.
            yield Timing(case.name, peer.name, ours_s, np.nan, peer.target, repr(error))
            continue
        if 1 / RETIMING_FACTOR < peer_s / ours_s / peer.target < RETIMING_FACTOR:
            ours_s = min(ours_s, time_call(case.ours, *arguments)[0])
            peer_s = min(peer_s, time_call(peer.run, *arguments)[0])
        yield Timing(
            case.name, peer.name, ours_s, peer_s, peer.target, case.agreement(ours, peer_result)
        )
