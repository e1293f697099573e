from dataclasses import replace
from datetime import datetime

from records import make_cell

from fsbench.harness.gate.criteria import parse_tolerances
from fsbench.harness.gate.history import format_history_rows, group_revisions
from fsbench.harness.results import Provenance


def set_provenance(commit, result, numpy="1", machine="a"):
    return replace(result, provenance=Provenance({"numpy": numpy}, (machine,), commit))


def build_rows(*results):
    records = [(datetime(2020, 1, 1), result) for result in results]
    return format_history_rows(
        group_revisions(records, parse_tolerances())["mrmr: balanced accuracy"]
    )


def test_an_upgrade_is_named_beside_the_metric_that_it_moved():
    first, second = build_rows(
        *(set_provenance("c1", make_cell(name, "mrmr", 0.9)) for name in "ab"),
        set_provenance("c1", make_cell("a", "mrmr", 0.9), numpy="2"),
        set_provenance("c1", make_cell("b", "mrmr", 0.7), numpy="2"),
    )
    assert (first[2], second[2]) == ("0.900 ", "0.800▼")
    assert second[-1] == "numpy 1 to 2; moved on b"


def test_other_data_other_protocols_and_other_machines_are_not_marked_as_changes():
    start, worse = make_cell("a", "mrmr", 0.9), make_cell("a", "mrmr", 0.5)
    table = build_rows(
        set_provenance("c1", start),
        set_provenance("c2", make_cell("a", "mrmr", 0.9, runtime_s=5), machine="b"),
        set_provenance("c3", replace(worse, protocol=replace(worse.protocol, folds=3))),
        set_provenance("c4", replace(worse, dataset=replace(worse.dataset, checksum="new"))),
        set_provenance("c5", make_cell("b", "mrmr", 0.1)),
    )
    assert "▼" not in str(table)
    other = "other data or protocol"
    assert [row[-1] for row in table[1:]] == [
        "another machine",
        other,
        other,
        "means over 1 dataset",
    ]


def test_accuracy_and_r2_are_separate_series():
    results = [
        set_provenance(commit, make_cell(dataset, "mrmr", score, task=task))
        for commit, r2 in (("c1", 0.3), ("c2", 0.1))
        for dataset, task, score in (("a", "classification", 0.9), ("b", "regression", r2))
    ]
    series = group_revisions([(datetime(2020, 1, 1), r) for r in results], parse_tolerances())
    assert {name: [row[2] for row in format_history_rows(own)] for name, own in series.items()} == {
        "mrmr: balanced accuracy": ["0.900 ", "0.900 "],
        "mrmr: R²": ["0.300 ", "0.100▼"],
    }


def test_a_failure_is_shown_instead_of_its_metrics():
    table = build_rows(
        set_provenance("c1", make_cell("a", "mrmr", 0.9)),
        set_provenance("c2", make_cell("a", "mrmr", "timeout")),
    )
    assert (table[1][2], table[1][-1]) == ("", "timeout on a")
