"""Captions and footnotes: the protocol, the meaning of marks, warnings and failures."""

import math

import pandas as pd

from ..measure.comparison import Comparison
from ..measure.metrics import get_relative_name
from ..measure.pivot import ALL_FEATURES, FAILURES, MARGIN
from ..measure.rankings import LIFT, RankingGroup
from ..measure.registry import STUDY_METRICS
from ..measure.study import Study
from ..results import REPEATABLE_SPLITS, DatasetInfo, Protocol
from .columns import build_summary_columns
from .difference_columns import describe_differences
from .document import OTHER_MACHINES, PARTIAL, REFERENCE, Table
from .metric_notes import (
    describe_pooling,
    describe_rescoring,
    describe_score,
    format_seed_count,
    get_metric_title,
)
from .text import escape_unprintable, format_count, format_list, format_p_value

_SCHEMES = {
    "distinct": "{} bootstrap draws, each drawn row used once",
    "bootstrap": "{} bootstrap draws, copies of rows kept",
    "folds": "the outer folds, whose overlap inflates it",
}
_STATED_SOURCES = ("generated", "scikit-learn")
_MAX_REASON_LENGTH = 300
_MAX_NOTES = 3
_SELF_SIZING_NOTE = "Self-sizing methods are ranked by score, as lift penalises a large subset."
_PARSIMONY_NOTE = (
    f"Pars. rank: the same, but those within {MARGIN} of the best score go by size, smallest first."
)


def format_heading(study: Study, protocol: str) -> str:
    methods, datasets = study.cells.method.unique(), study.cells.dataset.unique()
    data = datasets[0] if len(datasets) == 1 else format_count(len(datasets), "dataset")
    setting = f", {protocol}" if protocol else ""
    return escape_unprintable(
        f"{study.name}{setting}: {format_count(len(methods), 'method')} on {data}"
    )


def describe_protocol(study: Study) -> str:
    """The protocol in a sentence or two."""
    protocol = study.results[0].protocol
    noise = f", noise={protocol.noise:g}" if protocol.noise else ""
    noise += f", noise_kind={protocol.noise_kind}" if protocol.noise else ""
    # Labels show `tune` only where it differs between the results.
    counts = {result.method.tune for result in study.results}
    tune = f", tune={max(counts)}" * (len(counts) == 1 and max(counts) > 1)
    sentences = [
        f"Selection {describe_folds(study)}, k={protocol.k}{tune}, seed={protocol.seed}{noise}; "
        f"scored by {format_list(list(protocol.evaluators))}.",
        describe_score(study),
        describe_pooling(study),
        describe_stability(protocol),
    ]
    if seeds := format_seed_count(study):
        sentences.append(
            f"A randomized method has its mean over {seeds}, and the features of the first seed."
        )
    return escape_unprintable(" ".join(filter(None, sentences)))


def describe_stability(protocol: Protocol) -> str:
    if not protocol.resamples and protocol.scheme != "folds":
        return "Stability was not measured."
    resamples = _SCHEMES.get(protocol.scheme, "{} draws").format(protocol.resamples)
    return f"Stability is Nogueira's index over {resamples} (scheme: {protocol.scheme})."


def describe_folds(study: Study) -> str:
    """Describe the actual folds: few groups reduce their count, and a task has its own."""
    datasets: dict[str, list[str]] = {}
    for name, result in sorted({r.dataset.name: r for r in study.results if r.folds}.items()):
        n, kind = len(result.folds), result.dataset.split
        repeats = result.protocol.repeats if kind in REPEATABLE_SPLITS else 1
        splits = f"{f'{repeats} x ' * (repeats > 1)}{n // repeats}-fold cross-validation"
        if result.dataset.official_splits:
            splits = f"the {format_count(n, 'split')} that came with the data"
        elif kind == "holdout":
            splits = "the training rows of one holdout split"
        elif kind not in ("", "shuffled"):
            splits = splits.replace("cross-", f"{kind} cross-")
        datasets.setdefault(splits, []).append(name)
    if not datasets:
        return "finished nowhere"
    usual, *others = sorted(datasets, key=lambda splits: -len(datasets[splits]))
    exceptions = "; ".join(f"{splits} on {format_list(datasets[splits], 3)}" for splits in others)
    return f"inside {usual} ({exceptions})" if others else f"inside {usual}"


def describe_splits(study: Study) -> list[str]:
    """A line for each dataset whose split was inferred or is not shuffled, with the evidence."""
    datasets: dict[str, list[str]] = {}
    for name, info in sorted({r.dataset.name: r.dataset for r in study.results}.items()):
        if info.split and not (info.split == "shuffled" and info.source in _STATED_SOURCES):
            datasets.setdefault(info.split_summary, []).append(name)
    return [
        escape_unprintable(f"{format_list(names, 3)}: {summary}")
        for summary, names in datasets.items()
    ]


def format_scores_legend(study: Study) -> str:
    """For the table of datasets by methods."""
    cells = study.cells
    first, *others = study.metrics
    unit = get_metric_title(first)
    unit = unit if first.label == first.name else unit[0].upper() + unit[1:]
    unit += "".join(f", or {metric.label} where the row says so" for metric in others)
    if losses := [
        get_metric_title(metric) for metric in study.metrics if not metric.greater_is_better
    ]:
        unit += f"; lower is better for {format_list(losses)}"
    aside = f", with {ALL_FEATURES} left aside" if (cells.name == ALL_FEATURES).any() else ""
    skips = " n/a: the method does not apply." if (cells.status == "skipped").any() else ""
    return (
        f"{unit}. Bold: the best of the row to the digits shown, whatever its size{aside}.{skips}"
    )


def get_other_kind(comparison: Comparison) -> str | None:
    """The kind that the method under `against` is not of, if it has rivals of that kind."""
    kinds = comparison.study.summary.set_index("method").kind
    others = set(kinds[comparison.candidates]) - {kinds.get(comparison.against)}
    return others.pop() if comparison.tests_against_reference and others else None


def list_warnings(comparison: Comparison) -> list[str]:
    """List the conditions under which ranks and scores would mislead."""
    cells, warnings = comparison.study.cells, list(comparison.study.notes)
    warnings += describe_rescoring(comparison.study)
    if unfinished := sorted(set(cells.dataset) - set(comparison.datasets)):
        warnings.append(
            f"Left out of all ranks and tests, as no method finished: {format_list(unfinished, 6)}."
        )
    if failures := comparison.failures:
        tried = cells.method[cells.dataset.isin(comparison.datasets)].value_counts()
        which = [f"{method} on {n} of {tried[method]}" for method, n in failures.items()]
        which[0] += " datasets"
        names = format_list(list(failures) if comparison.is_single_dataset else which, 8)
        warnings.append(
            f"Failed (error, time or memory): {names}. A failure ranks last and counts as a loss."
        )
    k = comparison.study.results[0].protocol.k
    ranking = cells[(cells.kind == "ranking") & (cells.status == "ok")]
    keeps_all = (ranking.subset_size >= ranking.n_features).groupby(ranking.dataset).all()
    if k != "auto" and keeps_all.any():
        warnings.append(
            f"k covers every column of {format_list(list(keeps_all.index[keeps_all]), 6)}: "
            "there all ranking methods keep everything, and their scores say nothing about them."
        )
    datasets = {result.dataset.name: result.dataset for result in comparison.study.results}
    warnings += [describe_leaks(info) for _, info in sorted(datasets.items()) if info.leak_suspects]
    return [escape_unprintable(caution) for caution in warnings]


def describe_leaks(dataset: DatasetInfo) -> str:
    """The caution for a dataset that has `leak_suspects`."""
    return (
        f"Possible leak in {dataset.name}: the target is (nearly) determined by "
        f"{format_list(list(dataset.leak_suspects), 6)}. If that is unknown at prediction time, "
        "scores are too high: exclude it with dataset.drop."
    )


def build_legend(comparison: Comparison, tables: list[Table]) -> list[str]:
    """What the columns and marks mean, for those that `tables` show."""
    keys = {column.key for table in tables for column in table.columns}
    shown = [row[c.key].text for table in tables for row in table.rows for c in table.columns]
    verdicts = {row["verdict"].text for t in tables for row in t.rows if "verdict" in keys}
    rank = "by score" if comparison.is_single_dataset else "mean over datasets, by score"
    machines, other = comparison.machines, get_other_kind(comparison)
    families = [group.tests_against_best for group in comparison.kinds]
    if comparison.against:
        families = [*comparison.tests_against_reference.values()]
    has_tests = not keys.isdisjoint(("verdict", "p"))
    is_undecided = has_tests and any(tests.is_underpowered for tests in families if tests)
    machine_names = format_list(machines, 3)
    has_self_sizing = any(group.name == "self-sizing" for group in comparison.kinds)
    notes = {
        f"Rank: {rank} within each kind; 1 is best.": "mean_rank" in keys,
        **_describe_metric_columns(comparison, keys),
        "Lift rank: both kinds together, by the gain over random subsets of the same size.": (
            "lift_rank" in keys
        ),
        _SELF_SIZING_NOTE: has_self_sizing and "mean_rank" in keys,
        _PARSIMONY_NOTE: "parsimony_rank" in keys,
        _describe_test(comparison): (
            "p" in keys or is_undecided or bool({"~", "better", "worse"} & verdicts)
        ),
        f"The {other} methods keep other numbers of features, and size counts in their tests.": (
            other is not None and has_tests
        ),
        "~ not significantly different.": "~" in verdicts,
        "A row without a verdict has too little data to decide.": is_undecided,
        describe_differences(comparison): any(c.half_width for t in tables for c in t.columns),
        "W-T-L: wins, ties and losses of the row in that test.": "record" in keys,
        "Elo: a rating within each kind, with a 95% interval from six datasets on.": "elo" in keys,
        "Done: datasets finished.": "done" in keys,
        f"{PARTIAL} over fewer datasets than others, so not comparable.": any(
            text.startswith(PARTIAL) for text in shown
        ),
        f"{OTHER_MACHINES} from different machines ({machine_names}), so not comparable.": (
            len(machines) > 1 and "runtime_s" in keys
        ),
    }
    return [escape_unprintable(note) for note, applies in notes.items() if applies]


def _describe_metric_columns(comparison: Comparison, keys: set[str]) -> dict[str, bool]:
    """Return the legend of each metric's column, and whether `keys` has that column."""
    legends = {
        f"Rel. {metric.label}: divided by that of the constant predictor.": (
            get_relative_name(metric.name) in keys
        )
        for metric in comparison.study.metrics
    }
    for entry in STUDY_METRICS.values():
        is_shown = any(c.key in keys for c in build_summary_columns(entry, comparison))
        legends[f"{entry.label}: {entry.legend}."] = bool(entry.legend) and is_shown
    return legends


def _describe_test(comparison: Comparison) -> str:
    name = "corrected t-test" if comparison.is_single_dataset else "Wilcoxon test"
    if comparison.against:
        return (
            f"Test: each row against {comparison.against} ({REFERENCE}) at 5%, by a two-sided "
            f"{name} with Holm's correction over the rivals of a kind; a baseline is tested apart."
        )
    start = "Test: each row against the best of its kind at 5%"
    if comparison.is_single_dataset:
        return f"{start}, by the {name} with Holm's correction over all pairs."
    if all(len(group.mean_ranks) < 3 for group in comparison.kinds):
        return f"{start}, by the {name}."
    return f"{start}; p is the larger of those from Wilcoxon-Holm and a step-down Friedman test."


def describe_friedman_test(group: RankingGroup) -> str:
    """Describe the Friedman test of `group`, or return an empty string if there is none."""
    if (test := group.friedman) is None:
        return ""
    methods = "methods by lift" if group.name == LIFT else f"{group.name} methods"
    left_out = f", without {format_list(test.left_out)} (skips)" if test.left_out else ""
    f = f"F = {test.f:.2f}" if math.isfinite(test.f) else "the same order on each"
    p = format_p_value(test.p)
    return escape_unprintable(
        f"Friedman's test of {len(test.mean_ranks)} {methods} on {test.n_datasets} "
        f"datasets{left_out}: {f}, p {'< ' + p[1:] if p[0] == '<' else '= ' + p}."
    )


def list_problems(study: Study) -> list[str]:
    """A line for each failure or skip with the cells that share it, then the methods' notes."""
    cells = study.cells
    statuses = (*FAILURES, "skipped")
    lines = [line for s in statuses for line in _group_by_reason(s, cells[cells.status == s])]
    noted = cells[(cells.status == "ok") & (cells.reason != "")]
    if noted.reason.nunique() <= _MAX_NOTES:
        return lines + _group_by_reason("note", noted)
    methods = format_list(sorted(noted.method.unique()))
    summary = f"note: {methods} left a note in {format_count(len(noted), 'cell')}"
    return [*lines, escape_unprintable(f"{summary}. Read them in cells.csv or the HTML report.")]


def _group_by_reason(title: str, cells: pd.DataFrame) -> list[str]:
    lines = []
    for reason, same in cells.groupby("reason"):
        methods: dict[tuple[str, ...], list[str]] = {}
        for method, datasets in same.groupby("method").dataset:
            methods.setdefault(tuple(sorted(datasets)), []).append(method)
        where = "; ".join(f"{format_list(m)} on {format_list(d, 6)}" for d, m in methods.items())
        shortened_reason = (
            reason if len(reason) <= _MAX_REASON_LENGTH else f"{reason[:_MAX_REASON_LENGTH]}..."
        )
        lines.append(escape_unprintable(f"{title}: {where}: {shortened_reason}"))
    return lines
