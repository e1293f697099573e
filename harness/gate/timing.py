"""Selections timed against a reference workload, so that runtimes compare between machines.

Runtime is a fit's processor time plus any time that it sleeps or waits, divided by that of the
workload, which the same worker runs right after it. A fit of under 0.2 ms counts as 0.2 ms.
"""

import resource
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...methods.core.base import Selector
from ...methods.core.problem import Problem
from ..execute.selection import Select

REFERENCE_S = 0.0004
"""Runtimes are scaled to a machine on which the reference workload takes this long."""

_MAX_REPEATS = 3
_MIN_TOTAL_S = 0.005
_TABLE = np.random.default_rng(0).normal(size=(400, 30))


@dataclass(frozen=True)
class TimedSelect(Select):
    """Its `runtime_s` depends on neither the speed of the machine nor its load."""

    def _fit(
        self, template: Selector, train: Problem, k: int | str | None
    ) -> tuple[Selector, Iterator[int], float]:
        if k != self.k:
            return super()._fit(template, train, k)
        times: list[float] = []
        for _ in range(_MAX_REPEATS):
            switch_count, cpu_start, start = (
                _count_voluntary_switches(),
                time.process_time(),
                time.perf_counter(),
            )
            selector, ranking, wall = super()._fit(template, train, k)
            # `wall` excludes compilation, and CPU time excludes other processes.
            seconds = min(wall, time.process_time() - cpu_start)
            compiled = time.perf_counter() - start - wall > _MIN_TOTAL_S
            if _count_voluntary_switches() > switch_count and wall > 1.2 * seconds:
                # Time spent sleeping, or blocked on a file or a child process, also counts.
                seconds = max(seconds, wall * _measure_cpu_fraction(min(wall, 0.2)))
            times.append(seconds)
            if sum(times) > _MIN_TOTAL_S and not compiled:
                break
        reference = min(_time_reference_workload() for _ in range(_MAX_REPEATS))
        return selector, ranking, max(min(times), 1e-6) * REFERENCE_S / reference


def _time_reference_workload() -> float:
    """The processor time of a mix like a selector's: Python, small arrays, sorting and BLAS."""
    start = time.process_time()
    counts: dict[int, int] = {}
    for i in range(1000):
        counts[i % 7] = counts.get(i % 7, 0) + i
    for column in _TABLE.T:
        np.bincount(column > column.mean())
    np.argsort(_TABLE[:, :4], axis=0, kind="stable")
    np.tanh(_TABLE.T @ _TABLE)
    return max(time.process_time() - start, 1e-6)


def _measure_cpu_fraction(seconds: float) -> float:
    """Return the fraction of a core that a busy loop gets over `seconds`."""
    cpu_start, start = time.process_time(), time.perf_counter()
    while time.perf_counter() - start < seconds:
        _time_reference_workload()
    return min(1.0, (time.process_time() - cpu_start) / (time.perf_counter() - start))


def _count_voluntary_switches() -> int:
    """Return the number of voluntary context switches of this process."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
