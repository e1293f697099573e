"""Saved views, in the format in which MLflow's UI keeps them, and the links that open them.

That format is internal to MLflow, so a browser test opens each view.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from .run_schema import MAX_NAME_LENGTH, sanitize_key, sanitize_text

Chart = dict[str, Any]

_TAG_PREFIX = "mlflow.sharedViewState."
_MARK = "fsbench"
"""The key that only fsbench's views have in their tag: the index in the list, and the mode."""
_RUN_NAME = "attributes.`Run Name`"
_LEGACY_DEFAULTS: dict[str, Any] = {
    "startTime": "ALL",
    "lifecycleFilter": "Active",
    "datasetsFilter": [],
    "modelVersionFilter": "All Runs",
    "runsExpanded": {},
    "runsPinned": [],
    "runsHidden": [],
    "runsVisibilityMap": {},
    "groupBy": None,
    "groupsExpanded": {},
}
"""MLflow 2 has no defaults for the fields that a saved view omits, and crashes."""


@dataclass(frozen=True)
class SavedView:
    key: str
    title: str
    index: int
    """Views are listed in this order."""
    filter: str
    order: str
    ascending: bool = True
    columns: dict[str, int] = field(default_factory=dict)
    """Each with its width in pixels."""
    sections: dict[str, list[Chart]] = field(default_factory=dict)
    """The charts under each heading. The UI titles a chart with its keys alone, and shows about
    50 characters of a heading."""
    opens_on: str = "TABLE"
    chart_height: int = 600

    @property
    def tag(self) -> str:
        return _TAG_PREFIX + self.key


def format_metric_column(name: str) -> str:
    return f"metrics.`{sanitize_key(name)}`"


def make_bar_chart(key: str) -> Chart:
    return {"type": "BAR", "metricKey": sanitize_key(key)}


def make_scatter_chart(x: str, y: str) -> Chart:
    return {
        "type": "SCATTER",
        "xaxis": {"key": sanitize_key(x), "type": "METRIC"},
        "yaxis": {"key": sanitize_key(y), "type": "METRIC"},
    }


def make_line_chart(key: str, x_scale: str = "linear") -> Chart:
    """Return a chart of the metric `key`, which must be sanitized, over its steps."""
    return {
        "type": "LINE",
        "metricKey": key,
        "xAxisKey": "step",
        "xAxisScaleType": x_scale,
        "scaleType": "linear",
        "lineSmoothness": 0,
        "displayPoints": True,
        "range": {},
    }


def format_view_tag(view: SavedView, created_at: int, is_legacy: bool) -> str:
    """Return the value of the view's experiment tag. A legacy UI reads the state unwrapped."""
    state = _build_view_state(view)
    content = {
        "name": sanitize_text(view.title, MAX_NAME_LENGTH),
        "createdAt": created_at - view.index,  # The menu lists the newest first.
        _MARK: [view.index, view.opens_on],
    }
    return _dump_json(
        content | (_LEGACY_DEFAULTS | state if is_legacy else {"state": _dump_json(state)})
    )


def list_own_views(tags: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """Return the content of each experiment tag that holds a view of fsbench, in their order."""
    views = {}
    for tag, value in tags.items():
        with suppress(ValueError):  # The UI may compress a user's view.
            if tag.startswith(_TAG_PREFIX) and _MARK in (content := json.loads(value)):
                views[tag] = content
    return dict(sorted(views.items(), key=lambda item: item[1][_MARK]))


def build_links(
    server: str, experiment_id: str, tags: Mapping[str, str], summary_run: str = ""
) -> dict[str, str]:
    """Return the title and address of each view in `tags`, and of the summary run's report."""
    experiment = f"{server.rstrip('/')}/#/experiments/{experiment_id}"
    workflow = "workflowType=machine_learning"
    links = {}
    for tag, content in list_own_views(tags).items():
        # MLflow 2 has no route /runs.
        page = f"{experiment}/runs" if "state" in content else experiment
        key, mode = tag.removeprefix(_TAG_PREFIX), content[_MARK][1]
        links[content["name"]] = f"{page}?{workflow}&viewStateShareKey={key}&compareRunsMode={mode}"
    links = links or {"Runs": f"{experiment}?{workflow}"}  # A study of 0.3.0 that is read-only.
    report = f"{experiment}/runs/{summary_run}/artifacts/report.html?{workflow}"
    return links | ({"Report": report} if summary_run else {})


def _dump_json(value: object) -> str:
    # Compact, since some servers refuse a tag of more than 5,000 characters.
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _build_view_state(view: SavedView) -> dict[str, Any]:
    sections = [
        {
            "uuid": str(index),
            "name": sanitize_text(heading),
            "display": True,
            "columns": min(max(len(charts), 1), 2),
            "cardHeight": view.chart_height,
        }
        for index, (heading, charts) in enumerate(view.sections.items())
    ]
    # The UI adds a chart for each metric to the section of this name.
    sections.append({"uuid": "others", "name": "Model metrics", "display": False})
    widths = {_RUN_NAME: 260} | view.columns
    return {
        "searchFilter": view.filter,
        "orderByKey": view.order,
        "orderByAsc": view.ascending,
        "selectedColumns": list(view.columns),
        "columnOrder": list(widths),
        "columnWidths": widths,
        "runsHiddenMode": "SHOW_ALL",
        "isAccordionReordered": True,
        "compareRunSections": [section | {"isReordered": True} for section in sections],
        "compareRunCharts": [
            {"uuid": f"{view.key}-{section}-{index}", "metricSectionId": str(section)} | chart
            for section, charts in enumerate(view.sections.values())
            for index, chart in enumerate(charts)
        ],
    }
