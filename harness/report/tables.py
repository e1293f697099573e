"""Which tables a report has, and what their columns show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ...core.metrics import Metric
from ..measure.comparison import Comparison
from ..measure.metrics import compute_cohort_score
from ..measure.outcomes import summarize_statistics, summarize_tests
from ..measure.pivot import ALL_FEATURES, FAILURES, KINDS
from ..measure.rankings import LIFT
from ..measure.registry import STUDY_METRICS
from ..measure.study import Study
from ..measure.summary import find_partial_means
from . import text
from .columns import (
    COLUMNS,
    LIFT_RANK,
    build_cell_column,
    build_comparison_columns,
    build_summary_columns,
    make_formatter,
    make_score_formatter,
)
from .difference_columns import build_difference_columns, find_partial_differences, format_interval
from .document import OTHER_MACHINES, PARTIAL, REFERENCE, Column, Entry, Table

_TITLES = {"ranking": "Ranking methods", "self-sizing": "Self-sizing methods"}


def build_comparison_tables(comparison: Comparison, *, ratings: bool = False) -> list[Table]:
    """A table for each kind of method, both with the same columns. Elo takes time to compute."""
    cells = comparison.study.cells
    frame = _add_win_counts(
        summarize_statistics(comparison) if ratings else summarize_tests(comparison)
    )
    marks = _find_partial_values(comparison).join(find_partial_differences(frame))
    # A failure ranks last and loses, so no table may show ranks or tests and hide it.
    detail_overrides = {"done": 0} if frame.n_failed.any() else {}
    if comparison.against:
        detail_overrides |= {"p": 1, "record": 1}
    columns = [
        replace(c, detail=detail_overrides.get(c.key, c.detail))
        for c in _drop_empty_columns(build_comparison_columns(comparison), frame)
    ]
    # Where the tests cannot decide, the differences replace their verdicts.
    is_undecided = bool(frame.verdict.eq("too few").any())
    if is_undecided or ratings:
        index = 1 + max(i for i, c in enumerate(columns) if c.key in ("method", "verdict"))
        columns[index:index] = _drop_empty_columns(
            build_difference_columns(comparison, is_required=is_undecided), frame
        )
    if len(comparison.machines) > 1:
        columns = [
            replace(c, header=c.header + OTHER_MACHINES) if c.key == "runtime_s" else c
            for c in columns
        ]
    if set(cells.name[cells.kind == "self-sizing"]) == {ALL_FEATURES} and frame.kind.nunique() > 1:
        # Alone of its kind, the baseline closes the other table.
        return [_build_table(_TITLES["ranking"], columns, frame, marks)]
    return [
        _build_table(_TITLES[kind], columns, rows, marks)
        for kind in KINDS
        if len(rows := frame[frame.kind == kind])
    ]


def build_lift_table(comparison: Comparison) -> Table | None:
    """All methods by lift, with the tests against the baselines."""
    if LIFT not in comparison.ranking_groups:
        return None
    order = comparison.ranking_groups[LIFT].mean_ranks.index
    frame = _add_win_counts(summarize_statistics(comparison, by_lift=True).loc[order])
    columns = [
        COLUMNS["method"],
        Column("kind", "Kind"),
        LIFT_RANK,
        *(COLUMNS[key] for key in ("verdict", "p", "record", "done", "elo")),
        *build_summary_columns(STUDY_METRICS[LIFT], comparison),
        Column("p_beats_random", "p, beats random", text.format_p_value),
        Column("p_matches_all_features", "p, matches all", text.format_p_value),
    ]
    return _build_table(
        "All methods by lift",
        _drop_empty_columns(columns, frame),
        frame,
        _find_partial_values(comparison),
    )


def build_scores_table(comparison: Comparison) -> Table | None:
    """Datasets by methods, with the best score of each row in bold. One dataset needs none."""
    cells = comparison.study.cells
    if cells.dataset.nunique() < 2 or not comparison.datasets:
        return None
    methods = sorted(comparison.study.summary.method, key=lambda m: m != comparison.against)
    # A method may be called "dataset".
    keys = {method: str(i) for i, method in enumerate(methods)}
    metrics, rows = {metric.name: metric for metric in comparison.study.metrics}, []
    for dataset, subset in cells.groupby("dataset"):
        metric = metrics.get(subset.metric.max(), comparison.study.metrics[0])
        formatter = make_score_formatter([metric])
        best = formatter(metric.sign * subset.score[subset.name != ALL_FEATURES].max())
        unit = f" ({metric.label})" if metric.task == "regression" else ""
        row = dict.fromkeys(keys.values(), Entry(""))
        row["dataset"] = Entry(text.escape_unprintable(dataset) + unit)
        for cell in subset[["method", "name", "status", "score"]].itertuples():
            if cell.status != "ok":
                row[keys[cell.method]] = Entry("failed" if cell.status in FAILURES else "n/a")
            elif pd.notna(value := metric.sign * cell.score):
                bold = formatter(value) == best and cell.name != ALL_FEATURES
                row[keys[cell.method]] = Entry(formatter(value), value, bold)
        rows.append(row)
    columns = (
        Column(key, text.escape_unprintable(method), formatter) for method, key in keys.items()
    )
    return Table("Score on each dataset", (Column("dataset", "Dataset"), *columns), tuple(rows))


def build_smallest_subset_table(comparison: Comparison) -> Table | None:
    frame = comparison.smallest_subsets
    if frame.empty or not comparison.candidates:
        return None
    columns = (
        Column("dataset", "Dataset"),
        Column("method", "Method"),
        Column("k", "Size", "{:g}".format),
        Column("score", "Score", make_score_formatter(comparison.study.metrics)),
        Column("n_features", "All features", make_formatter(0)),
        Column("all_score", "Their score", make_score_formatter(comparison.study.metrics)),
    )
    methods = [
        "(none)" if pd.isna(method) else f"{method} and {ties:.0f} more" if ties else method
        for method, ties in zip(frame.method, frame.ties, strict=True)
    ]
    signs = {r.dataset.name: r.metric.sign for r in comparison.study.results if r.metric}
    natural = frame[["score", "all_score"]].mul(frame.index.map(signs), axis=0)
    frame = frame.assign(method=methods, k=frame.k.round(1), **natural)
    return _build_table(
        "Smallest subset that does as well as all features", columns, frame.reset_index()
    )


def build_dataset_table(
    cells: pd.DataFrame, features: dict[str, str], metric: Metric | None
) -> Table:
    """The cells of one dataset, best first, with a text of the features that each chose."""
    metrics = [] if metric is None else [metric]
    frame = cells.sort_values(["score", "method"], ascending=[False, True])
    for metric in metrics:
        negated = [name for name, entry in STUDY_METRICS.items() if entry.get_sign(metric) < 0]
        frame = frame.assign(**{name: -frame[name] for name in negated})
    frame = frame.assign(
        features=frame.method.map(features).where(frame.status == "ok", frame.status)
    )
    columns = [
        COLUMNS["method"],
        *(Column(m.name, m.label, make_score_formatter(metrics)) for m in metrics),
        *(
            replace(column, header=f"{column.header} (95% interval)", interval=True)
            if entry.has_interval
            else column
            for entry in STUDY_METRICS.values()
            if entry.detail is not None
            for column in [build_cell_column(entry, metrics)]
        ),
        Column("features", "Features (folds)"),
    ]
    return _build_table("", _drop_empty_columns(columns, frame), frame)


def build_cohort_tables(study: Study) -> list[Table]:
    """For each dataset with named test sets, each method's score on each of them."""
    tables = []
    results = [result for result in study.results if result.folds and result.folds[0].cohort]
    for name in sorted({result.dataset.name for result in results}):
        subset = [result for result in results if result.dataset.name == name]
        frame = pd.DataFrame(
            {r.method.label: [compute_cohort_score(fold) for fold in r.folds] for r in subset}
        ).T.rename(columns=str)
        frame = frame.loc[frame.mean(axis=1).sort_values(ascending=False, kind="stable").index]
        metric = subset[0].protocol.get_metric(subset[0].dataset.task)
        frame *= metric.sign
        columns = [
            Column(
                str(index),
                text.escape_unprintable(f"{fold.cohort} (n={fold.n_test:,})"),
                make_score_formatter([metric]),
            )
            for index, fold in enumerate(subset[0].folds)
        ]
        measure = metric.label if metric.name in subset[0].protocol.metric else "Score"
        title = text.escape_unprintable(f"{measure} on each held-out cohort of {name}")
        tables.append(
            _build_table(title, [COLUMNS["method"], *columns], frame.assign(method=frame.index))
        )
    return tables


def _find_partial_values(comparison: Comparison) -> pd.DataFrame:
    """By method and column: whether the value covers fewer datasets than others."""
    marks = find_partial_means(comparison.study.cells, comparison.study.metrics)
    marks["mean_rank"] = marks["lift_rank"] = False
    for name, group in comparison.ranking_groups.items():
        skips = group.values.isna().any()
        marks.loc[skips.index, "lift_rank" if name == LIFT else "mean_rank"] = skips
    marks["parsimony_rank"] = marks.mean_rank
    return marks


def _add_win_counts(frame: pd.DataFrame) -> pd.DataFrame:
    """With each method's name, wins-ties-losses and, if any is missing, datasets finished."""
    counts = frame[["wins", "ties", "losses"]].dropna()
    record = pd.Series([f"{w}-{t}-{lost}" for w, t, lost in counts.values], counts.index, object)
    tried = frame.n_ok + frame.n_skipped + frame.n_failed
    done = frame.n_ok.astype(str) + "/" + tried.astype(str) if (frame.n_ok < tried).any() else None
    return frame.assign(method=frame.index, record=record, done=done)


def _drop_empty_columns(columns: Sequence[Column], frame: pd.DataFrame) -> list[Column]:
    return [c for c in columns if c.key in frame and frame[c.key].notna().any()]


def _build_table(
    title: str, columns: Sequence[Column], frame: pd.DataFrame, marks: pd.DataFrame | None = None
) -> Table:
    partial = {} if marks is None else marks.to_dict("index")
    keys = list(frame)
    records = (dict(zip(keys, values, strict=True)) for values in frame.to_numpy(object))
    rows = tuple(
        {c.key: _format_entry(c, row, partial.get(label, {}).get(c.key, False)) for c in columns}
        for label, row in zip(frame.index, records, strict=True)
    )
    return Table(title, tuple(columns), rows)


def _format_entry(column: Column, row: dict[str, Any], partial: bool) -> Entry:
    value = row[column.key]
    if pd.isna(value):
        return Entry("")
    if column.key == "verdict":
        return Entry({"open": "~", "too few": "", "reference": REFERENCE}.get(value, value))
    if column.key == "record":
        return Entry(value, row["wins"] - row["losses"])
    if column.formatter is None:
        return Entry(text.escape_unprintable(value))
    shown = column.formatter(value)
    if column.interval and pd.notna(low := row[f"{column.key}_low"]):
        shown += f" ({column.formatter(low)} to {column.formatter(row[f'{column.key}_high'])})"
    if column.half_width:
        shown = format_interval(value, row[f"{column.key}_high"])
    return Entry(PARTIAL * bool(partial) + shown, value)
