"""Families of paired tests, each with a family-wise error rate of at most 5%.

In simulated studies with normal scores, one of the equal methods was declared worse than the best
this often. tests/harness/measure/test_verdicts.py repeats a part of the second row.

    Simulation                                  Studies  Wilcoxon-Holm alone  With Friedman
    3 equal methods and a bad one, 12 datasets  600      5.7%                 3.8%
    8 equal methods and a bad one, 30 datasets  600      11.8%                3.3%
    20 equal methods, 70 datasets               200      21.0%                2.5%
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .friedman import run_friedman_test
from .paired import (
    ALPHA,
    PairedTestResult,
    apply_holm_correction,
    compute_min_datasets,
    run_corrected_t_test,
    run_wilcoxon_test,
)
from .pivot import DECIMALS


@dataclass(frozen=True)
class PairedSamples:
    """Paired observations of the methods: a row for each dataset, or each fold of the only one."""

    values: pd.DataFrame
    test_train_ratio: float | None = None
    """n_test / n_train if the rows are folds."""

    def test(self, differences: ArrayLike) -> PairedTestResult:
        if self.test_train_ratio is None:
            return run_wilcoxon_test(differences)
        return run_corrected_t_test(differences, self.test_train_ratio)

    def subtract_reference(self, methods: list[str], reference: str) -> pd.DataFrame:
        """Differences from `reference`. Two failures tie."""
        values, other = self.values[methods], self.values[reference]
        return values.sub(other, axis=0).mask(values.eq(other, axis=0), 0.0)


@dataclass(frozen=True)
class TestFamily:
    reference: str
    table: pd.DataFrame
    """By method: wins, ties, losses, the adjusted p, and a verdict of better, worse or open.

    `failure_losses` counts the losses in which the method failed, and `failure_wins` the wins in
    which the reference failed.
    """
    n: int
    """The number of datasets or folds."""
    min_count: int
    """The least `n` at which these tests can reject."""

    @property
    def is_underpowered(self) -> bool:
        return self.n < self.min_count

    def get_methods(self, verdict: str) -> list[str]:
        return list(self.table.index[self.table.verdict == verdict])


def run_one_sided_tests(
    samples: PairedSamples, differences: pd.DataFrame, reference: str
) -> TestFamily:
    """Which columns lie above zero, by one-sided tests."""
    table = _tabulate_paired_tests(samples, differences)
    table["p"] = apply_holm_correction(table.p_above)
    return _build_test_family(samples, differences, reference, table, sides=1)


def compare_with_reference(
    samples: PairedSamples, methods: list[str], reference: str
) -> TestFamily:
    """Test `methods` against a `reference` that was specified before the results were known."""
    differences = samples.subtract_reference(
        [name for name in methods if name != reference], reference
    )
    table = _tabulate_paired_tests(samples, differences)
    table["p"] = apply_holm_correction(table.p)
    return _build_test_family(samples, differences, reference, table, sides=2)


def compare_with_best(
    samples: PairedSamples, methods: list[str], best: str, order: list[str]
) -> TestFamily:
    """Test `methods` against `best`. `order` lists their ranking group by mean rank.

    `best` was selected on the same results, so Holm's correction alone is anti-conservative. On
    folds it is applied over all pairs. Across datasets that would need far more datasets, so a
    step-down Friedman test must also reject instead.
    """
    differences = samples.subtract_reference([name for name in methods if name != best], best)
    table = _tabulate_paired_tests(samples, differences)
    if samples.test_train_ratio is None:
        table["p"] = np.maximum(
            apply_holm_correction(table.p),
            _run_step_down_friedman(samples, order, best)[table.index],
        )
    else:
        others = [
            samples.test(_drop_missing(samples.values[one] - samples.values[other])).p
            for one, other in combinations(table.index, 2)
        ]
        table["p"] = apply_holm_correction([*table.p, *others])[: len(table)]
    return _build_test_family(samples, differences, best, table, sides=2)


def count_outcomes(differences: ArrayLike) -> tuple[int, int, int]:
    """Return the numbers of wins, ties and losses."""
    values = _drop_missing(differences)
    return (values > 0).sum(), (values == 0).sum(), (values < 0).sum()


def _run_step_down_friedman(samples: PairedSamples, order: list[str], best: str) -> pd.Series:
    """For each method, Friedman's p among it and those above it. The worst are tested first."""
    p_values, floor = {}, 0.0
    is_present = {method: column.notna().to_numpy() for method, column in samples.values.items()}
    for end in range(len(order), 0, -1):
        method = order[end - 1]
        subset = samples.values[list(dict.fromkeys([best, *order[:end]]))]
        complete = subset[is_present[best] & is_present[method]]
        # Between two methods there was no choice of opponent, and Wilcoxon's test is enough.
        test = run_friedman_test(complete) if subset.shape[1] > 2 else None
        p_values[method] = max(floor, test.p if test else 0.0)
        if len(complete) == is_present[best].sum():
            floor = p_values[method]
    return pd.Series(p_values)


def _drop_missing(differences: ArrayLike) -> NDArray[np.float64]:
    values = np.asarray(differences, dtype=float)
    return np.asarray(values[~np.isnan(values)].round(DECIMALS))


def _tabulate_paired_tests(samples: PairedSamples, differences: pd.DataFrame) -> pd.DataFrame:
    rows = {}
    for method in differences:
        d = _drop_missing(differences[method])
        if len(d):
            test = samples.test(d)
            failures = np.isneginf(d).sum(), np.isposinf(d).sum()
            rows[method] = (*count_outcomes(d), *failures, test.p, test.p_above, test.p_below)
    columns = [
        "wins",
        "ties",
        "losses",
        "failure_losses",
        "failure_wins",
        "p",
        "p_above",
        "p_below",
    ]
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=columns)


def _build_test_family(
    samples: PairedSamples,
    differences: pd.DataFrame,
    reference: str,
    table: pd.DataFrame,
    sides: int,
) -> TestFamily:
    direction = np.where(table.p_above < table.p_below, "better", "worse")
    table["verdict"] = np.where(table.p <= ALPHA, direction, "open")
    min_count = (
        compute_min_datasets(max(len(table), 1), sides) if samples.test_train_ratio is None else 2
    )
    n = len(differences.dropna(how="all"))
    return TestFamily(reference, table.drop(columns=["p_above", "p_below"]), n, min_count)
