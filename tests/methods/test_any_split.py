"""Every method runs on any row count under every kind of split, with and without covariates."""

from contextlib import suppress

import numpy as np
import pytest
from studies import METHODS, build_templates

from fsbench.methods import NotApplicable, Splitter
from fsbench.methods.core.problem import Problem
from fsbench.methods.core.table import Table


def make_problem(seed):
    rng = np.random.default_rng(seed)
    row_count, class_count = int(rng.integers(9, 70)), (0, 2, 3)[seed % 3]
    values = rng.normal(size=(row_count, 6))
    y = values[:, 0] + rng.normal(size=row_count)
    values[:, 4] = rng.integers(3, size=row_count)
    values[rng.random(values.shape) < 0.05] = np.nan
    table = Table(np.asfortranarray(values), np.array([0, 0, 0, 0, 3, 0]))
    rows, groups = np.arange(row_count), rng.integers(row_count // 2, size=row_count)
    time = np.where(rng.random(row_count) < 0.1, np.nan, rows // 2)
    splitter = (
        Splitter(groups=groups),
        Splitter(time=time, span=5),
        Splitter(position=rows, span=30),
        Splitter(cohorts=rows % 3, duplicates=groups),
        Splitter(time=time, groups=rows % 3),
    )[seed % 5]
    if class_count:
        y = np.argsort(np.argsort(y)) * class_count // row_count
    covariates = table.select_columns(np.array([4, 5])) if seed % 2 else None
    return Problem(
        table.select_columns(np.arange(5 - seed % 2)), y, class_count, splitter, covariates
    )


@pytest.mark.parametrize("name", METHODS)
def test_a_method_runs_under_any_split(name):
    fitted_splitters = set()
    for seed in range(10):
        problem = make_problem(seed)
        with suppress(NotApplicable):
            selector = build_templates()[name].clone_with(k=2, task=problem.task).fit(problem)
            fitted_splitters.add(seed % 5)
            assert selector.kind != "ranking" or selector.get_support().sum() == 2, seed
    assert fitted_splitters == set(range(5))
