"""The three sentences that open the HTML report and a study's display in a notebook."""

import pandas as pd

from ..measure.comparison import Comparison
from ..measure.differences import DIFFERENCE_KEYS, compute_differences
from ..measure.pivot import DECIMALS, MARGIN, RANDOM
from ..measure.rankings import RankingGroup
from .conclusions import Conclusion, build_conclusions
from .text import escape_unprintable, format_count, format_size

_MIN_SPEEDUP = 2.0
_MAX_SIZE_RATIO = 0.8
_MIN_STABILITY_GAIN = 0.1
_USE_CASES = {"ranking": "for a fixed subset size", "self-sizing": "for an automatic subset size"}


def build_verdict(comparison: Comparison) -> list[Conclusion]:
    """Return what to use, which method scores as well at a lower cost, and how certain that is."""
    ranks = comparison.rank_table.score_rank if comparison.candidates else pd.Series()
    groups = sorted((g for g in comparison.kinds if g.leaders), key=lambda g: ranks[g.leaders[0]])
    if not groups:
        return build_conclusions(comparison)
    tested = next((group for group in groups if group.tests_against_best), groups[0])
    sentences = {
        "What to use": _describe_choice(comparison, groups),
        "Alternatives": _describe_alternatives(comparison, groups[0].leaders[0]),
        "How certain": _describe_certainty(comparison, tested),
    }
    return [Conclusion(topic, escape_unprintable(text)) for topic, text in sentences.items()]


def _describe_choice(comparison: Comparison, groups: list[RankingGroup]) -> str:
    group, best = groups[0], groups[0].leaders[0]
    count = len(group.mean_ranks.index.intersection(comparison.candidates))
    position = "tied for first" if len(group.leaders) > 1 else "first"
    reason = f"{position} of {count} {group.name} methods"
    if count == 1:
        reason = f"the only {group.name} method"
    ending = _describe_reference_position(comparison, groups) + "."
    if _is_behind_random(comparison, group):
        return f"None yet: {best} is {reason}, but scores no better than random subsets{ending}"
    others = "".join(f", or {other.leaders[0]} {_USE_CASES[other.name]}" for other in groups[1:])
    return f"Use {best} ({reason}){others}{ending}"


def _describe_reference_position(comparison: Comparison, groups: list[RankingGroup]) -> str:
    """Return a clause on the method under `against`, unless it is absent or leads its kind."""
    name = comparison.against
    for group in groups:
        ranks = group.mean_ranks[group.mean_ranks.index.isin(comparison.candidates)]
        if name in ranks.index and name != group.leaders[0]:
            position = 1 + (ranks < ranks[name]).sum()
            return f"; {name} is number {position} of the {len(ranks)} {group.name} methods"
    return ""


def _is_behind_random(comparison: Comparison, group: RankingGroup) -> bool:
    """Whether random subsets rank above the leader, or match its score on every dataset."""
    cells, ranks, best = comparison.study.cells, group.mean_ranks, group.leaders[0]
    random_ranks = ranks[ranks.index.isin(cells.method[cells.name == RANDOM])]
    own = cells[(cells.method == best) & (cells.subset_size < cells.n_features)]
    lifts = own.lift.dropna()
    return bool((random_ranks < ranks[best]).any() or (len(lifts) and (lifts <= 0).all()))


def _describe_alternatives(comparison: Comparison, best: str) -> str:
    if len(comparison.candidates) == 1:
        return "No other method has results."
    summary = comparison.rank_table
    close, own = summary.loc[_find_close_methods(comparison, best)], summary.loc[best]
    advantages: dict[str, list[str]] = {}
    speedups = own.runtime_s / close.runtime_s[close.runtime_s > 0]
    if len(comparison.machines) < 2 and speedups.max() >= _MIN_SPEEDUP:
        advantages[speedups.idxmax()] = [f"is {speedups.max():,.0f} times as fast"]
    if close.subset_size.min() < _MAX_SIZE_RATIO * own.subset_size:
        sizes = format_size(close.subset_size.min()), format_size(own.subset_size)
        text = "keeps fewer features ({} against {})".format(*sizes)
        advantages.setdefault(close.subset_size.idxmin(), []).append(text)
    if close.stability.max() >= own.stability + _MIN_STABILITY_GAIN:
        text = f"is more stable ({close.stability.max():z.2f} against {own.stability:z.2f})"
        advantages.setdefault(close.stability.idxmax(), []).append(text)
    if not advantages:
        return f"No method within {MARGIN} of {best} in score is clearly cheaper or more stable."
    clauses = [f"{method} {' and '.join(texts)}" for method, texts in advantages.items()]
    return f"Within {MARGIN} of {best} in score, {'; '.join(clauses)}."


def _find_close_methods(comparison: Comparison, best: str) -> list[str]:
    """Return the methods whose mean score is at most `MARGIN` below that of `best` in each task.

    They finished the same datasets, and are not significantly worse than the best of their kind.
    """
    differences = compute_differences(comparison, best)
    means = differences.reindex(columns=DIFFERENCE_KEYS.values()).round(DECIMALS)
    cells = comparison.study.cells
    datasets = cells[cells.status == "ok"].groupby("method").dataset.agg(frozenset)
    families = filter(None, (group.tests_against_best for group in comparison.kinds))
    worse = {method for tests in families for method in tests.get_methods("worse")}
    return [
        method
        for method in means.index[means.min(axis=1) >= -MARGIN].intersection(comparison.candidates)
        if datasets[method] == datasets[best] and method not in worse
    ]


def _describe_certainty(comparison: Comparison, group: RankingGroup) -> str:
    best, tests = group.leaders[0], group.tests_against_best
    if best == comparison.against:  # The leaderboard then shows these tests.
        tests = comparison.tests_against_reference.get(f"{group.name} methods")
    unit = "fold" if comparison.is_single_dataset else "dataset"
    if tests is None or tests.table.empty:
        order = f"No other {group.name} method can be tested against {best}"
    elif tests.is_underpowered:
        requirement = f"a test needs {tests.min_count} {unit}s, not {tests.n}"
        order = f"The lead of {best} may be chance: {requirement}"
    else:
        count = len(tests.get_methods("worse")) or "none"
        others = format_count(len(tests.table), f"other {group.name} method")
        order = f"On {format_count(tests.n, unit)}, {best} significantly beats {count} of {others}"
    if any(result.dataset.leak_suspects for result in comparison.study.results):
        return f"{order}; a possible leak may inflate the scores."
    random_tests = comparison.tests_against_random
    if best not in random_tests.table.index:
        return f"{order}."
    if best in random_tests.get_methods("better"):
        return f"{order}; its gain over random subsets is significant."
    wins = f"{random_tests.table.wins[best]} of {format_count(random_tests.n, unit)}"
    caveat = "too few to test" if random_tests.is_underpowered else "not significant"
    return f"{order}; it beats random subsets on {wins} ({caveat})."
