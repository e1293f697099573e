"""report.html: one page that needs no other file and no network."""

from collections import defaultdict
from dataclasses import dataclass

from plotly.offline import get_plotlyjs

from ..measure.comparison import Comparison
from ..measure.pivot import FAILURES
from ..measure.study import Study
from ..measure.tradeoffs import COSTS, tabulate_scores_by_size
from . import notes
from .breakdown import build_breakdown_tables, describe_breakdown
from .conclusions import SELECTION_BIAS_NOTE, build_conclusions
from .datasets import build_dataset_sections
from .difference_columns import describe_difference_units
from .document import Table
from .figures.interactive import build_chart_data
from .leaderboard import DATASET_LEGEND, SIZE_RANGE_NOTE, build_leaderboard
from .protocol_paragraph import write_protocol_paragraph
from .smallest_subsets import build_smallest_subsets
from .tables import build_cohort_tables, build_lift_table
from .templating import render_template
from .text import keep_lists_complete
from .verdict import build_verdict

_LIFT_NOTE = (
    "Here Test, p, W-T-L and Elo go by lift, among both kinds together. The last p values are of "
    "the one-sided tests against the baselines. An empty Test has too little data to decide."
)


@dataclass(frozen=True)
class TableSection:
    """A collapsed section. The filters apply to its `method` and `dataset` columns."""

    table: Table
    note: str = ""


def render_html(study: Study, comparisons: dict[str, Comparison]) -> str:
    with keep_lists_complete():
        protocols = [_build_protocol_context(*item) for item in comparisons.items()]
    return render_template(
        "report.html.j2",
        study=study,
        protocols=protocols,
        provenance=_collect_provenance(study),
        methods=dict(sorted({r.method.label: r.method for r in study.pooled.results}.items())),
        costs=COSTS,
        dataset_legend=DATASET_LEGEND,
        plotly_js=get_plotlyjs(),
    )


def _build_protocol_context(label: str, comparison: Comparison) -> dict[str, object]:
    study = comparison.study
    tables, datasets = build_leaderboard(comparison), build_dataset_sections(comparison)
    points = tabulate_scores_by_size(study.cells, study.curves)
    breakdown = build_breakdown_tables(comparison)
    sections = [
        (build_smallest_subsets(comparison, points), SELECTION_BIAS_NOTE),
        (build_lift_table(comparison), _LIFT_NOTE),
        *((table, "") for table in build_cohort_tables(study)),
    ]
    return {
        "label": label,
        "heading": notes.format_heading(study, label),
        "verdict": build_verdict(comparison),
        "warnings": notes.list_warnings(comparison),
        "tables": tables,
        "setup": notes.describe_protocol(study),
        "legend": [*notes.build_legend(comparison, tables), SIZE_RANGE_NOTE],
        "answers": build_conclusions(comparison),
        "breakdown": [
            TableSection(t, describe_breakdown(comparison, breakdown)) for t in breakdown
        ],
        "sections": [TableSection(table, note) for table, note in sections if table],
        "charts": build_chart_data(comparison, datasets, points),
        "has_several_machines": len(comparison.machines) > 1,
        "has_results": bool(comparison.datasets),
        "difference_units": describe_difference_units(comparison),
        "against": comparison.against,
        "datasets": datasets,
        "problems": {
            "Failures": [r for r in study.results if r.status in FAILURES],
            "Skips": [r for r in study.results if r.status == "skipped"],
            "Notes": [r for r in study.results if r.status == "ok" and r.reason],
        },
        "paragraph": write_protocol_paragraph(comparison),
        "splits": notes.describe_splits(study),
        "settings": vars(study.results[0].protocol),
    }


def _collect_provenance(study: Study) -> dict[str, list[str]]:
    """Every value that a result recorded: cached cells can come from other versions or machines."""
    recorded: dict[str, set[str]] = defaultdict(set, Commit=set(), Machine=set())
    for provenance in (result.provenance for result in study.results):
        recorded["Machine"].update(provenance.machines)
        if provenance.commit:
            recorded["Commit"].add(
                provenance.commit + " with uncommitted changes" * provenance.dirty
            )
        for package, version in sorted(provenance.versions.items()):
            recorded[package].add(version)
    return {name: sorted(values) for name, values in recorded.items() if values}
