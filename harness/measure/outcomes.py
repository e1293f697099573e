"""The summary by method, joined with the outcome of each method's tests."""

import pandas as pd

from .comparison import Comparison
from .differences import summarize_differences
from .elo import ELO_COLUMNS
from .rankings import LIFT, RankingGroup, tabulate_tests, tabulate_tests_against_best
from .significance import TestFamily


def summarize_tests(comparison: Comparison, *, by_lift: bool = False) -> pd.DataFrame:
    """Join the summary with each method's test: within its kind, or across kinds if `by_lift`."""
    reference_tests = (
        comparison.lift_tests_against_reference if by_lift else comparison.tests_against_reference
    )
    tests = _tabulate_tests(comparison, _get_ranking_groups(comparison, by_lift), reference_tests)
    summary = comparison.rankings.means if comparison.is_subgroup else comparison.study.summary
    table = summary.set_index("method").join(tests)
    if not by_lift:
        table = table.join(summarize_differences(comparison))
    unfinished_status = table.n_failed.gt(0).map({True: "failed", False: "skipped"})
    return table.assign(
        verdict=table.verdict.astype(object).where(table.n_ok > 0, unfinished_status)
    )


def summarize_statistics(comparison: Comparison, *, by_lift: bool = False) -> pd.DataFrame:
    """Add Elo ratings (slow) and the p values against the baselines to `summarize_tests`."""
    ratings = [group.elo for group in _get_ranking_groups(comparison, by_lift)]
    near = comparison.tests_against_all_features
    return (
        summarize_tests(comparison, by_lift=by_lift)
        .join(pd.concat([pd.DataFrame(columns=ELO_COLUMNS, dtype=float), *ratings]))
        .assign(
            p_beats_random=comparison.tests_against_random.table.p,
            p_matches_all_features=float("nan") if near is None else near.table.p,
        )
    )


def _get_ranking_groups(comparison: Comparison, by_lift: bool) -> list[RankingGroup]:
    return [comparison.ranking_groups[LIFT]] if by_lift else comparison.kinds


def _tabulate_tests(
    comparison: Comparison, groups: list[RankingGroup], reference_tests: dict[str, TestFamily]
) -> pd.DataFrame:
    """Tabulate each method's test against the reference, or else the best of its group."""
    if comparison.against is None:
        return tabulate_tests_against_best(groups)
    return tabulate_tests(list(reference_tests.values()), {comparison.against: "reference"})
