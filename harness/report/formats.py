"""A study as text, in each format that `fsbench report` exports."""

from collections.abc import Callable

import msgspec
import pandas as pd

from ..errors import make_unknown_name_error
from ..measure.breakdown import compare_by_group
from ..measure.comparison import Comparison, compare_methods
from ..measure.outcomes import summarize_statistics
from ..measure.study import Study
from . import text
from .conclusions import build_conclusions
from .latex import render_latex
from .markdown import render_markdown
from .notes import list_warnings
from .page import render_html
from .protocol_paragraph import write_protocol_paragraph


def render_study(
    study: Study, format: str, *, against: str | None = None, by: str | None = None
) -> str:
    """Return the study in `format`. `against` and `by` are those of `Comparison`."""
    writers: dict[str, Callable[[dict[str, Comparison]], str]] = {
        "csv": lambda comparisons: text.to_csv(_concatenate_statistics(comparisons)),
        "json": lambda comparisons: _render_json(study, comparisons),
        "markdown": render_markdown,
        "latex": render_latex,
        "html": lambda comparisons: render_html(study, comparisons),
    }
    if format not in writers:
        raise make_unknown_name_error("format", format, writers)
    return writers[format](compare_methods(study, against, by))


def _concatenate_statistics(comparisons: dict[str, Comparison]) -> pd.DataFrame:
    frames = {label: _tabulate_statistics(comparison) for label, comparison in comparisons.items()}
    table = pd.concat(frames, names=["protocol"]).reset_index(level=0)
    return table if len(frames) > 1 else table.drop(columns="protocol")


def _tabulate_statistics(comparison: Comparison) -> pd.DataFrame:
    """A row for each method, or with `comparison.by` for each group of datasets and method."""
    groups = compare_by_group(comparison, comparison.by) if comparison.by else {}
    if not groups:
        return summarize_statistics(comparison).reset_index(names="method")
    frames = {
        (label, len(part.datasets)): summarize_statistics(part) for label, part in groups.items()
    }
    return pd.concat(frames, names=["group", "n_datasets", "method"]).reset_index()


def _render_json(study: Study, comparisons: dict[str, Comparison]) -> str:
    document = {
        "study": study.name,
        "command": study.command,
        "summary": _concatenate_statistics(comparisons).to_dict("records"),
        "cells": study.cells.to_dict("records"),
        "protocols": [
            _serialize_comparison(label, comparison) for label, comparison in comparisons.items()
        ],
    }
    # msgspec writes NaN and infinity as null, which keeps the document valid JSON.
    return msgspec.json.format(msgspec.json.encode(document)).decode() + "\n"


def _serialize_comparison(label: str, comparison: Comparison) -> dict[str, object]:
    return {
        "protocol": label,
        "settings": comparison.study.results[0].protocol,
        "protocol_paragraph": write_protocol_paragraph(comparison),
        "warnings": list_warnings(comparison),
        "answers": build_conclusions(comparison),
        "best": {name: group.leaders for name, group in comparison.ranking_groups.items()},
        "friedman": {
            name: vars(test) | {"critical_difference": test.critical_difference}
            for name, group in comparison.ranking_groups.items()
            if (test := group.friedman)
        },
        "pareto_front": comparison.find_pareto_front(),
        "smallest_subsets": comparison.smallest_subsets.reset_index().to_dict("records"),
    }
