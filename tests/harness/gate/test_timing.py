"""The timing of a selection, under clocks that the test turns."""

from types import SimpleNamespace

import pytest

from fsbench.harness.execute.selection import Select
from fsbench.harness.gate import timing


def measure_runtime(monkeypatch, work, sleep=0.0, speed=1.0, cpu_fraction=1.0):
    """On a machine of this speed, of which the worker gets this share."""
    now = SimpleNamespace(wall=0.0, used=0.0, waits=0)

    def simulate_work(seconds):
        now.used += seconds / speed
        now.wall += seconds / speed / cpu_fraction
        return seconds / speed

    def fit_selector(*_):
        start = now.wall
        simulate_work(work)
        now.wall += sleep
        now.waits += bool(sleep)
        return None, iter(()), now.wall - start

    clocks = SimpleNamespace(perf_counter=lambda: now.wall, process_time=lambda: now.used)
    monkeypatch.setattr(timing, "time", clocks)
    monkeypatch.setattr(timing, "_count_voluntary_switches", lambda: now.waits)
    monkeypatch.setattr(
        timing, "_time_reference_workload", lambda: simulate_work(timing.REFERENCE_S)
    )
    monkeypatch.setattr(Select, "_fit", fit_selector)
    return timing.TimedSelect(None, 0, 2)._fit(None, None, 2)[2]


@pytest.mark.parametrize(("speed", "cpu_fraction"), [(1, 1), (0.2, 1), (1, 0.1), (3, 0.3)])
def test_neither_speed_nor_load_changes_a_runtime(monkeypatch, speed, cpu_fraction):
    assert measure_runtime(
        monkeypatch, 0.1, speed=speed, cpu_fraction=cpu_fraction
    ) == pytest.approx(0.1)


def test_sleep_counts_but_the_load_during_a_fit_that_sleeps_does_not(monkeypatch):
    assert measure_runtime(monkeypatch, 0.1, sleep=0.2) == pytest.approx(0.3)
    assert measure_runtime(monkeypatch, 0.1, sleep=0.001, cpu_fraction=0.2) == pytest.approx(
        0.1, abs=0.001
    )
