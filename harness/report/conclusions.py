"""The conclusions of the statistical tests, as text."""

from dataclasses import dataclass

from ...core.metrics import Metric
from ..measure.agreement import count_selections
from ..measure.comparison import Comparison
from ..measure.metrics import compute_cell_metrics
from ..measure.pivot import MARGIN, pivot_cells
from ..measure.rankings import LIFT, RankingGroup
from ..measure.selection_bias import estimate_best_score
from ..measure.significance import TestFamily
from ..results import REPEATABLE_SPLITS
from .columns import make_score_formatter
from .notes import get_other_kind
from .text import escape_unprintable, format_count, format_counts, format_list

SELECTION_BIAS_NOTE = (
    f"As well means at most {MARGIN} below. These subsets were picked by their test scores, so the "
    "scores are optimistic; k=auto chooses a size without seeing the test rows."
)
_MAX_FRONT_SIZE = 8
_MAX_BRIEF_NAMES = 6
_LOW_STABILITY = 0.4
_TOPICS = {
    "ranking": "Best ranking method",
    "self-sizing": "Best self-sizing method",
    LIFT: "Best lift over random subsets",
}


@dataclass(frozen=True)
class Conclusion:
    topic: str
    text: str


def build_conclusions(comparison: Comparison, *, brief: bool = False) -> list[Conclusion]:
    """The main answers first. `brief` is for a terminal: short lists, and the main ones last."""
    if not comparison.datasets:
        return [Conclusion("No result", "No cell finished, so there is nothing to compare.")]
    if not comparison.candidates:
        return [Conclusion("No comparison", "Only baselines finished.")]
    kinds = [group for group in comparison.kinds if group.leaders]
    max_names = _MAX_BRIEF_NAMES if brief else None
    # Within one kind, lift says little that the score does not.
    by_lift = comparison.rankings.by_lift
    shown = [*kinds, by_lift] if by_lift and len(kinds) > 1 and not brief else kinds
    best = [
        (_TOPICS[group.name], _describe_best(comparison, group, max_names))
        for group in shown
        if group.tests_against_best
    ]
    reference_tests = _describe_reference_tests(comparison, max_names)
    baselines = [
        (
            "Better than random subsets",
            _describe_one_sided_tests(
                comparison, comparison.tests_against_random, "ahead", max_names
            )
            if by_lift
            else "Not known: the scores of random subsets are not stored in this metric.",
        ),
        ("As good as all features", _describe_all_features_tests(comparison, max_names)),
    ]
    costs = _describe_trade_offs(comparison, max_names) if len(comparison.candidates) > 1 else []
    features = [
        _describe_features(comparison, group.leaders[0])
        for group in kinds
        if comparison.is_single_dataset
    ]
    expected = _describe_expected_score(comparison)
    conclusions = [*reference_tests, *best, *expected, *baselines, *costs, *features]
    if brief:
        conclusions = [*costs, *baselines, *best, *features, *expected, *reference_tests]
    return [
        Conclusion(escape_unprintable(topic), escape_unprintable(text))
        for topic, text in conclusions
    ]


def _describe_best(comparison: Comparison, group: RankingGroup, max_names: int | None) -> str:
    tests, leaders = group.tests_against_best, group.leaders
    assert tests is not None
    if comparison.is_single_dataset:
        metric, column = _get_only_metric(comparison), LIFT if group.name == LIFT else "score"
        value = pivot_cells(comparison.study.cells, column)[leaders[0]].iloc[0]
        if column == "score" and not metric.greater_is_better:
            column, value = "loss", -value
        criterion = f"a {column} of {make_score_formatter([metric])(value)}"
    else:
        criterion = (
            f"a mean rank of {group.mean_ranks[leaders[0]]:.1f} among {len(group.mean_ranks)}"
        )
    verb = "leads" if len(leaders) == 1 else "tie"
    lead = f"{format_list(leaders, max_names)} {verb} with {criterion}."
    ranks = group.mean_ranks
    if ahead := list(ranks.index[ranks < ranks[leaders[0]]]):
        lead += f" Ranked higher, but a baseline or on fewer datasets: {format_list(ahead)}."
    if tests.is_underpowered:
        return (
            f"{lead} {_describe_low_power(comparison, tests)}{_describe_failures(tests, max_names)}"
        )
    not_significant, worse, better = (
        [method for method in tests.get_methods(verdict) if method not in leaders]
        for verdict in ("open", "worse", "better")
    )
    groups = {
        "Ahead of it head to head": better,
        f"Not significantly different from {leaders[0]}": not_significant,
        "Worse": worse,
    }
    verdict = f"No other method is significantly different from {leaders[0]}."
    if worse or better:
        verdict = _format_groups(groups, max_names)
    return f"{lead} {verdict}{_describe_failures(tests, max_names)}"


def _describe_reference_tests(
    comparison: Comparison, max_names: int | None
) -> list[tuple[str, str]]:
    name, conclusions, baselines = comparison.against, [], []
    if name is not None and not comparison.tests_against_reference:
        return [(f"Against {name}", "Not known: it shares no result with another method.")]
    titles = {
        "better": f"Better than {name}",
        "open": f"Not significantly different from {name}",
        "worse": f"Worse than {name}",
    }

    def describe_outcome(tests: TestFamily) -> str:
        groups = {title: tests.get_methods(verdict) for verdict, title in titles.items()}
        return (
            _describe_low_power(comparison, tests)
            if tests.is_underpowered
            else _format_groups(groups, max_names)
        )

    for family, tests in comparison.tests_against_reference.items():
        text = describe_outcome(tests) + _describe_failures(tests, max_names)
        by_lift = comparison.lift_tests_against_reference.get(family)
        if (
            by_lift
            and not tests.is_underpowered
            and family == f"{get_other_kind(comparison)} methods"
        ):
            text += " By lift, which allows for the subsets' different sizes: "
            text += describe_outcome(by_lift)
        if family in tests.table.index:
            baselines.append(text)
        else:
            conclusions.append((f"Against {name}, {family}", text))
    if baselines:
        conclusions.append((f"Against {name}, baselines", " ".join(dict.fromkeys(baselines))))
    return conclusions


def _describe_failures(tests: TestFamily, max_names: int | None) -> str:
    """Describe the losses that are due to failures. The text starts with a space, or is empty."""
    table, text = tests.table, ""
    # Those that were called worse come first, so that a short list has them.
    lost = table[table.failure_losses > 0].sort_values(
        ["verdict", "failure_losses"], ascending=False
    )
    if len(lost):
        loss_counts = [
            f"{row.failure_losses} of {row.losses} for {row.Index}" for row in lost.itertuples()
        ]
        text += (
            f" Losses that are failures, not lower scores: {format_list(loss_counts, max_names)}."
        )
    if len(table) and (failure_wins := table.failure_wins.max()):
        text += f" {tests.reference} lost {format_count(failure_wins, 'dataset')} by failing."
    return text


def _describe_all_features_tests(comparison: Comparison, max_names: int | None) -> str:
    tests = comparison.tests_against_all_features
    if tests is None or tests.table.empty:
        return "Not known: that needs results of all_features, on the same datasets."
    text = _describe_one_sided_tests(comparison, tests, f"at most {MARGIN} behind", max_names)
    if not (shown := tests.get_methods("better")):
        return text
    # Keeping nearly everything is an easy way to match.
    sizes = pivot_cells(comparison.study.cells, "subset_size")
    kept = sizes[shown].div(sizes[tests.reference], axis=0).mean()
    percentage = f"{100 * kept.min():.3g}%"
    return f"{text} The smallest match is {kept.idxmin()}, with {percentage} of the features."


def _describe_one_sided_tests(
    comparison: Comparison, tests: TestFamily, criterion: str, max_names: int | None
) -> str:
    shown, rest, unit = (
        tests.get_methods("better"),
        tests.get_methods("open"),
        _get_sample_unit(comparison),
    )
    if shown and not rest:
        return f"Shown for {format_list(shown) if len(shown) < 4 else f'all {len(shown)} tested'}."
    win_counts = tests.table.wins[rest]
    if shown:
        which = format_list(shown, max_names)
        if len(shown) > len(rest) + 3:
            exceptions = format_list(rest, max_names)
            which = f"{len(shown)} of the {len(tests.table)} tested: all but {exceptions}"
        verdict = f"Shown for {which}."
        if majority_winners := list(win_counts.index[2 * win_counts > tests.n]):
            names = format_list(majority_winners, max_names)
            verdict += f" Not shown, though {criterion} on most {unit}s: {names}."
        return verdict
    verdict = (
        _describe_low_power(comparison, tests) if tests.is_underpowered else "Shown for no method."
    )
    if not win_counts.max():
        return verdict
    nearest = format_list(list(win_counts.index[win_counts == win_counts.max()]), 6)
    total = format_count(tests.n, unit)
    verdict += f" {criterion.capitalize()} on {win_counts.max()} of {total}: {nearest}."
    if comparison.is_single_dataset and win_counts.max() == tests.n > 1:
        is_repeatable = comparison.study.results[0].dataset.split in REPEATABLE_SPLITS
        repeats = " or more protocol.repeats" * is_repeatable
        verdict += f" Fewer methods{repeats} would sharpen the test."
    return verdict


def _describe_trade_offs(comparison: Comparison, max_names: int | None) -> list[tuple[str, str]]:
    topic, best = "Best trade-offs", comparison.find_pareto_front()
    if not best:
        return [(topic, "Not known: no method finished every dataset.")]
    *objectives, last = "score", *comparison.costs.values()
    text = (
        f"{format_list(best)}. This is the Pareto front: a method that beats one of these in "
        f"{', '.join(objectives)} or {last} is worse in another respect."
    )
    missing = [method for method in comparison.incomplete if method in comparison.candidates]
    left_out = f" Left out for missing results: {format_list(missing, 6)}." if missing else ""
    if len(best) <= _MAX_FRONT_SIZE:
        return [(topic, text + left_out)]
    # With four objectives most methods are non-dominated. Two-objective fronts are shorter.
    fronts = {
        f"Score and {word} alone": comparison.find_pareto_front([cost])
        for cost, word in comparison.costs.items()
        if comparison.rank_table[cost].count()
    }
    if max_names:
        return [(f"{topic}, best score first", _format_groups(fronts, max_names) + left_out)]
    return [
        (topic, text + left_out),
        ("With one cost at a time, best score first", _format_groups(fronts)),
    ]


def _describe_features(comparison: Comparison, method: str) -> tuple[str, str]:
    result = next(r for r in comparison.study.results if r.method.label == method and r.folds)
    topic = (
        f"Features that {method} kept (in how many of {format_count(len(result.folds), 'fold')})"
    )
    text = f"{format_counts(count_selections(result), 12)}."
    if (stability := compute_cell_metrics(result).get("stability", 1)) < _LOW_STABILITY:
        text += (
            f" At a stability of {stability:.2f}, other rows would give a largely different list."
        )
    return topic, text


def _describe_expected_score(comparison: Comparison) -> list[tuple[str, str]]:
    if (best := estimate_best_score(comparison)) is None:
        return []
    metric = _get_only_metric(comparison)
    score, average, held_out = (
        make_score_formatter([metric])(metric.sign * (value or 0.0))
        for value in (best.score, best.average, best.held_out)
    )
    verb = "scores" if metric.greater_is_better else "has a loss of"
    text = (
        f"{best.method} {verb} {score}, the best of {best.candidates} methods, and the "
        "best of several tends to be optimistic."
    )
    if best.held_out is None:
        text += f" Their mean is {average}."
    else:
        text += (
            f" Two less optimistic estimates: their mean is {average}, and picking on "
            f"all folds but one and scoring on that one gives {held_out}. These are not "
            "the bounds of a confidence interval."
        )
    text += (
        " Only rows that the study never saw can confirm the winner."
        " For the features from all rows, repeat the command as `fsbench select`, with one method"
        " and one value for each swept parameter."
    )
    return [("Score to expect after choosing", text)]


def _describe_low_power(comparison: Comparison, tests: TestFamily) -> str:
    unit = _get_sample_unit(comparison)
    return (
        f"The study is too small to decide: {format_count(len(tests.table), 'comparison')} "
        f"would need at least {format_count(tests.min_count, unit)}, not {tests.n}."
    )


def _get_only_metric(comparison: Comparison) -> Metric:
    """Return the metric of a comparison on a single dataset."""
    return next(r.metric for r in comparison.study.results if r.folds and r.metric)


def _get_sample_unit(comparison: Comparison) -> str:
    return "fold" if comparison.is_single_dataset else "dataset"


def _format_groups(groups: dict[str, list[str]], max_names: int | None = None) -> str:
    return " ".join(
        f"{title}: {format_list(names, max_names)}." for title, names in groups.items() if names
    )
