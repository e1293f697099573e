"""The saved views of a study's methods and cells.

MLflow's UI loads 100 runs at a time and charts only those, so a larger table is split into
several views. Two protocols never share a view.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from ..hashing import compute_digest
from ..measure.fold_means import compute_cell_score
from ..measure.study import Study
from ..results import CellResult
from .method_runs import POSITION, get_curve_key, map_score_columns
from .run_schema import CURRENT, ROLE, sanitize_key
from .views import (
    Chart,
    SavedView,
    format_metric_column,
    make_bar_chart,
    make_line_chart,
    make_scatter_chart,
)

_MAX_METHOD_RUNS = 100
_MAX_CELL_RUNS = 70
"""A dataset's view lists the ids of its runs, and some servers limit it to 5,000 characters."""
_CURRENT = f"tags.`{CURRENT}` = 'true'"
_UNPAGED: dict[str, list[Chart]] = {"Charts draw only the loaded runs: 100 at a time": []}


def _build_metric_columns(*names: str) -> dict[str, int]:
    return {format_metric_column(name): max(100, 45 + 7 * len(name)) for name in names}


_CELL_COLUMNS = _build_metric_columns("score", "lift", "subset_size", "stability", "runtime_s") | {
    "params.`kind`": 100,
    "tags.`status`": 80,
    "tags.`features`": 900,
}
CELL_VIEWS = [
    SavedView(
        "failures",
        "Failures",
        200_000,
        f"{_CURRENT} and tags.status != 'ok'",
        "tags.`status`",
        columns={"tags.`status`": 100, "tags.`reason`": 900},
        sections=_UNPAGED,
    ),
    SavedView(
        "cells",
        "All cells",
        200_001,
        _CURRENT,
        "params.`dataset`",
        columns=_CELL_COLUMNS,
        sections=_UNPAGED,
    ),
]
"""These tables follow a command that is under way."""


def build_study_views(study: Study, get_run_id: Callable[[CellResult], str]) -> list[SavedView]:
    """Return all views but that of the history."""
    method_views: list[SavedView] = []
    dataset_views: list[SavedView] = []
    offset = 0
    for label, part in study.by_protocol.items() if study.results else ():
        for page, suffix in _paginate(len(part.summary), _MAX_METHOD_RUNS, label, "methods"):
            # The first page of the first protocol has keys that no sweep changes.
            key_suffix = f"-{compute_digest(label, page.start)[:8]}" if method_views else ""
            method_views += [
                _add_suffix(view, key_suffix, suffix)
                for view in _build_method_views(part, page, offset)
            ]
        offset += len(part.summary)
        dataset_views += _build_dataset_views(part, label, get_run_id)
    return [
        *(replace(view, index=index) for index, view in enumerate(method_views)),
        *CELL_VIEWS,
        *(replace(view, index=index) for index, view in enumerate(dataset_views, 300_000)),
    ]


def _paginate(count: int, size: int, label: str, noun: str) -> Iterator[tuple[slice, str]]:
    """Yield the rows of each page, and the end of its title."""
    for start in range(0, count, size):
        stop = min(start + size, count)
        rows = f"{noun} {start + 1} to {stop} of {count}" if count > size else ""
        details = "; ".join(filter(None, (rows, label)))
        yield slice(start, stop), f" ({details})" if details else ""


def _add_suffix(view: SavedView, key_suffix: str, suffix: str) -> SavedView:
    return replace(view, key=view.key + key_suffix, title=view.title + suffix)


def _build_method_views(study: Study, page: slice, offset: int) -> Iterator[SavedView]:
    """Yield the views of the rows `page` of one protocol, whose first row follows `offset`."""
    summary = study.summary.iloc[page]
    defined = list(summary.select_dtypes("number").dropna(axis=1, how="all"))
    scores = [name for name in map_score_columns(study) if name in defined]
    first = [*scores, "subset_size", "stability", "runtime_s", "n_failed", "n_ok"]
    first += [f"lift_{name}" for name in scores]
    columns = {
        **_build_metric_columns(POSITION),
        "params.`kind`": 100,
        **_build_metric_columns("mean_rank"),
        "params.`verdict_vs_best`": 140,
        **_build_metric_columns(*first),
        "params.`family`": 100,
        **_build_metric_columns(*defined),
    }
    position = format_metric_column(POSITION)
    base = SavedView(
        "leaderboard",
        "Leaderboard",
        0,
        f"tags.`{ROLE}` = 'method' and {position} > {offset + page.start} "
        f"and {position} <= {offset + page.stop}",
        position,
        columns=columns,
    )
    partial = _describe_partial_means(study, page)

    def build_sections(charts: list[Chart], counts: list[int]) -> dict[str, list[Chart]]:
        """The heading counts the methods that have a value in each chart."""
        shown = " and ".join(map(str, counts if len(set(counts)) > 1 else counts[:1]))
        return {f"{shown} of {len(summary)} methods{partial}": charts}

    rank_sections = build_sections([make_bar_chart("mean_rank")], [summary.mean_rank.count()])
    yield replace(base, sections=rank_sections)
    base = replace(base, opens_on="CHART")
    for key, title, x, candidates in (
        ("score-stability", "Score against stability", "stability", scores),
        ("score-runtime", "Score against runtime", "runtime_s", scores),
        ("size", "Accuracy against subset size", "subset_size", ["accuracy", "r2"]),
        ("stability", "Stability against runtime", "runtime_s", ["stability"]),
    ):
        if ys := [y for y in candidates if x in defined and y in defined]:
            x_key = "log10_runtime_s" if x == "runtime_s" else x
            counts = [len(summary.dropna(subset=[x, y])) for y in ys]
            sections = build_sections([make_scatter_chart(x_key, y) for y in ys], counts)
            yield replace(base, key=key, title=title, sections=sections)
    methods_by_key, methods = defaultdict(set), set(summary.method)
    for result in study.pooled.results:
        if result.method.label in methods and result.folds and result.folds[0].curve:
            methods_by_key[get_curve_key(result, study)].add(result.method.label)
    if keys := sorted(methods_by_key):
        charts = [make_line_chart(sanitize_key(key), "log") for key in keys]
        sections = build_sections(charts, [len(methods_by_key[key]) for key in keys])
        yield replace(base, key="curves", title="Size curves", sections=sections)


def _describe_partial_means(study: Study, page: slice) -> str:
    """Return the end of a heading, if some methods' means lack datasets that others' include."""
    finished = study.cells[study.cells.status == "ok"]
    counts = finished.groupby("method").size().reindex(study.summary.method.iloc[page])
    partial_count = (counts < finished.dataset.nunique()).sum()
    return f"; {partial_count} without some datasets" if partial_count else ""


def _build_dataset_views(
    study: Study, label: str, get_run_id: Callable[[CellResult], str]
) -> Iterator[SavedView]:
    """MLflow's filters cannot escape quotes, so the cells are selected by their run ids."""
    by_dataset = defaultdict(list)
    for result in filter(get_run_id, study.results):
        by_dataset[result.dataset.name].append(result)
    for name, results in sorted(by_dataset.items()):
        results.sort(key=_get_sort_key)
        for page, suffix in _paginate(len(results), _MAX_CELL_RUNS, label, "cells"):
            run_ids = ",".join(sorted(f"'{get_run_id(result)}'" for result in results[page]))
            finished_count = sum(result.status == "ok" for result in results[page])
            heading = f"{finished_count} of {len(results[page])} cells: {results[0].metric_name}"
            view = SavedView(
                "dataset",
                f"Dataset {name}",
                0,
                f"attributes.run_id IN ({run_ids})",
                format_metric_column("score"),
                ascending=False,
                columns=_CELL_COLUMNS,
                sections={heading: [make_scatter_chart("subset_size", "score")]},
            )
            yield _add_suffix(view, f"-{compute_digest(name, label, page.start)[:12]}", suffix)


def _get_sort_key(result: CellResult) -> tuple[bool, float]:
    return not result.folds, -compute_cell_score(result) if result.folds else 0.0
