from dataclasses import replace

import pytest
from records import make_cell

from fsbench.harness.measure.study import Study


@pytest.mark.parametrize(
    ("features", "relevant", "expected"),
    [
        (("x0", "x1", "x2", "x3"), ("x0",), 0.75),
        (("x0",), ("x0", "x1"), 0),
        ((), ("x0",), 0),
        (("x0",), None, float("nan")),
    ],
)
def test_fdp_is_the_irrelevant_fraction_of_the_kept_subset(features, relevant, expected):
    cell = make_cell("d", "anova", 0.8, features=features, precision=1.0)
    study = Study("s", (replace(cell, dataset=replace(cell.dataset, relevant=relevant)),))
    for frame in (study.cells, study.summary):
        assert frame.fdp[0] == pytest.approx(expected, nan_ok=True)
