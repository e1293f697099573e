"""Synthetic records of regression checks."""

from fsbench.harness.check_record import CheckedCell, CheckRecord
from fsbench.harness.gate.check_history import build_measurement
from fsbench.harness.gate.criteria import parse_tolerances
from fsbench.harness.store_location import Location
from fsbench.harness.track.tracker import Tracker

BASELINE = {"score": 0.9, "stability": 0.8, "subset_size": 5.0, "runtime": 0.01}


def make_checked_cell(method, dataset, *, is_significant=True, conditions="", **values):
    """A cell with the values of `BASELINE`, except for `values`."""
    measurements = {
        name: build_measurement(name, value, BASELINE[name], parse_tolerances(), is_significant)
        for name, value in (BASELINE | values).items()
    }
    return CheckedCell(method, dataset, "balanced_accuracy", "ok", conditions, measurements)


def make_check(commit, *cells, number=0):
    measurements = [m for cell in cells for m in cell.measurements.values()]
    passed = not any(m.direction == "worse" and m.is_significant for m in measurements)
    return CheckRecord(passed, commit, False, cells, number)


def track_checks(location, checks, study="s"):
    """Log each check as its own command would, and return the run ids."""
    run_ids = []
    for check in checks:
        with Tracker(
            location if isinstance(location, Location) else Location(location), study
        ) as t:
            run_ids.append(t.record_check(check, {}, {}))
        assert t.problem == "", t.problem
    return run_ids
