from datetime import datetime

import numpy as np
import pytest
from checks import make_check, make_checked_cell

from fsbench.harness.check_record import find_shifts
from fsbench.harness.gate.check_history import apply_tolerances, build_measurement, group_checks
from fsbench.harness.gate.criteria import CRITERIA
from fsbench.harness.gate.history import format_history_rows
from fsbench.harness.gate.plot import draw_history


def make_checks(*points):
    """A check for each pair of a score and whether it was significant."""
    return [
        make_check(f"c{i}", make_checked_cell("m", "d", score=y, is_significant=flag), number=i)
        for i, (y, flag) in enumerate(points, 1)
    ]


def test_a_shift_begins_where_the_value_leaves_the_band_and_noise_is_none():
    checks = make_checks(
        (0.87, False), (0.9, False), (0.88, False), (0.8, True), (0.9, False), (0.95, True)
    )
    assert [shift.describe() for shift in find_shifts(checks)] == [
        "worse for a time from c3 (check 3)",
        "better since c6 (check 6)",
    ]


@pytest.mark.parametrize("metric", CRITERIA)
def test_the_band_holds_exactly_the_values_within_the_tolerance(metric):
    scale = 3 * CRITERIA[metric].floor or 1
    for value, baseline, tolerance in np.random.default_rng(0).random((300, 3)) * [scale, scale, 1]:
        measured = build_measurement(metric, value, baseline, {metric: tolerance}, True)
        assert (measured.low <= value <= measured.high) == (measured.direction == "")


def test_the_table_and_the_figure_show_the_band_and_the_first_commit():
    checks = make_checks((0.9, False), (0.85, True), (0.85, True))
    series = group_checks([(datetime(2020, 1, 1), check) for check in checks])
    rows = format_history_rows(series["m: balanced accuracy, checks"])
    assert [row[1:3] for row in rows] == [("c1", "0.900 "), ("c2", "0.850▼"), ("c3", "0.850 ")]
    axes = draw_history(series).axes[0]
    assert [text.get_text() for text in axes.texts] == ["c2"]
    assert set(axes.collections[0].get_paths()[0].vertices[:, 1]) == {0.89, 0.91}
    assert not find_shifts([apply_tolerances(check, {"score": 0.1}) for check in checks])
