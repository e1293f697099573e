"""`report --reference`: which cells are compared, and how the others are explained."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from stores import search_runs, track_results
from studies import compute_study

from fsbench.datasets import from_frame
from fsbench.harness import Study, UsageError, export_study, load_study
from fsbench.harness.cli.main import dispatch_command
from fsbench.harness.exchange import reference as reference_module
from fsbench.harness.exchange.reference import add_reference
from fsbench.harness.exchange.regenerate import build_reference
from fsbench.harness.plan.digests import compute_content_digest, compute_folds_digest
from fsbench.harness.protocol.snapshot import create_snapshot
from fsbench.harness.report.formats import render_study

PROTOCOL = ["protocol.folds=3", "stability.resamples=2", "evaluator=knn", "curve=[1,2]"]


def make_frame(task="classification"):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 8)).round(3)).add_prefix("x")
    frame["colour"] = rng.choice(["red", "green", "blue"], len(frame))
    signal = frame.x0 + frame.x1 + rng.normal(size=len(frame))
    return frame.assign(y=np.where(signal > 0.5, "yes", "no") if task[0] == "c" else signal)


def make_dataset(frame, name="classes", **options):
    return from_frame(frame, target="y", name=name, **{"split": "shuffled"} | options)


CLASSES, VALUES = make_dataset(make_frame()), make_dataset(make_frame("regression"), "values")


@pytest.fixture(scope="module")
def compute(tmp_path_factory):
    output = tmp_path_factory.mktemp("cache")

    def compute_own_study(*overrides, data=(CLASSES, VALUES), **options):
        arguments = dict(item.split("=", 1) for item in ("method=pearson", *PROTOCOL, *overrides))
        return compute_study(output, *map("=".join, arguments.items()), data=list(data), **options)

    return compute_own_study


@pytest.fixture(scope="module")
def reference(compute):
    return build_reference(compute("method=anova,random,all_features").results)


@pytest.mark.parametrize("metric", ["auto", "[roc_auc,rmse]"])
def test_merged_study_equals_one_that_ran_every_method(compute, reference, metric):
    merged = add_reference(compute(f"metric={metric}"), reference)
    expected = compute("method=pearson,anova,random,all_features", f"metric={metric}")
    for name in ("summary", "curves"):
        tables = [
            getattr(s, name).drop(columns="runtime_s", errors="ignore") for s in (merged, expected)
        ]
        keys = [column for column in ("dataset", "method", "k") if column in tables[0]]
        pd.testing.assert_frame_equal(*(t.sort_values(keys, ignore_index=True) for t in tables))
    inner_metrics = merged.cells.query("method == 'anova'").inner_metric
    assert set(inner_metrics) == {"balanced_accuracy", "r2"}
    report = render_study(merged, "markdown")
    assert "3 methods are from the reference study" in report
    assert "different machines" in report
    assert "in score, size or stability is worse" in report


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("k=2", r"k differs \(2; reference: sqrt\)"),
        ("method.k=2", r"pearson\(k=2\): k differs"),
        ("protocol.folds=4", "splits differ.*protocol.folds=4.*reference.*protocol.folds=3"),
        ("protocol.repeats=2", "splits differ.*protocol.repeats=2"),
        ("seed=1", r"splits differ \(other rows.*seed differs \(1; reference: 0\)"),
        ("evaluator=linear", r"evaluators differ \(linear; reference: knn\)"),
        ("evaluator.neighbours=3", r"evaluator knn: neighbours differs \(3;"),
        ("noise=0.5", "content differs.*noise differs"),
    ],
)
def test_error_names_what_differs(compute, reference, override, message):
    with pytest.raises(UsageError, match=message):
        add_reference(compute(override, data=[CLASSES]), reference)


def test_datasets_match_by_content_and_not_by_name(compute, reference):
    edited = make_frame("regression")
    edited.loc[0, "x5"] += 0.001
    data = [replace(CLASSES, name="renamed"), make_dataset(edited, "values"), CLASSES]
    merged = add_reference(compute("k=3", data=data), reference)
    assert merged.cells.groupby("dataset").size().to_dict() == {"renamed": 4}
    for format in ("markdown", "latex", "json"):
        report = " ".join(render_study(merged, format).split())
        assert "values: the dataset content differs" in report
        assert "classes: a second copy" in report


def test_only_the_matching_protocol_of_a_sweep_is_kept(compute, reference):
    merged = add_reference(compute("k=2,sqrt", data=[CLASSES]), reference)
    assert {result.protocol.k for result in merged.results} == {"sqrt"}
    assert "k=2: classes: k differs" in merged.notes[-1]


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("dataset", {"content_digest": "", "folds_digest": ""}, "run the study again"),
        ("dataset", {"task": "", "content_digest": ""}, "could not be loaded"),
        ("dataset", {"name": "x", "id": "7", "content_digest": "0"}, "not a dataset of the ref"),
        ("provenance", {"protocol_version": 0}, "protocol version differs"),
    ],
)
def test_incomparable_record_is_explained(reference, part, change, message):
    cell = reference.results[0]
    cell = replace(cell, **{part: replace(getattr(cell, part), **change)})
    with pytest.raises(UsageError, match=message):
        add_reference(Study("own", (cell,)), reference)


def test_method_that_the_user_ran_counts_once(compute, reference):
    own = compute("method=anova,random", "method_seed=1,2", data=[CLASSES])
    merged = add_reference(own, reference)
    assert sorted(merged.cells.method) == ["all_features", "anova", "random"]
    assert merged.results[:-1] == own.results


def test_dataset_that_the_own_method_skips_is_left_out(compute, reference):
    finished, other = compute().results
    own = Study("own", (finished, replace(other, status="skipped", folds=(), draws=())))
    merged = add_reference(own, reference)
    assert {result.dataset.name for result in merged.results} == {"classes"}
    assert "values: the study's own methods were skipped" in merged.notes[-1]


def test_own_method_with_a_built_in_name_does_not_hide_it(compute, reference):
    (cell,) = compute(data=[CLASSES]).results
    own = Study("own", (replace(cell, method=replace(cell.method, label="anova", name="anova")),))
    assert {"anova", "anova(reference)"} <= set(add_reference(own, reference).cells.method)


def test_other_curve_and_stability_settings_leave_only_those_metrics_out(compute, reference):
    merged = add_reference(compute("curve=[3]", "stability.resamples=3"), reference)
    added = merged.rescore("roc_auc").cells.query("method == 'anova'")
    assert added.score.notna().all()
    assert added[["stability", "adjusted_stability", "curve_area"]].isna().all(axis=None)
    assert "no curve" in merged.notes[1]
    assert "no stability" in merged.notes[2]


def test_report_changes_neither_the_store_nor_the_own_report(
    compute, reference, output, monkeypatch, capsys
):
    export_study(reference, output / "reference.xz")
    monkeypatch.setattr(reference_module, "REFERENCE_FILE", output / "reference.xz")
    own = track_results(output, compute(data=[CLASSES]).results, "report")
    run_count = len(search_runs(output, None, "report"))
    command = ["report", "--reference", "--output", str(output), "--format", "json"]
    filters = ["--method", "pearson,anova", "--against", "anova", "--metric", "roc_auc"]
    assert dispatch_command([*command, *filters]) == 0
    printed = capsys.readouterr().out
    assert "--reference" in printed
    assert '"method": "anova"' in printed
    assert '"method": "random"' not in printed
    assert dispatch_command([*command, "--folder", str(output / "report")]) == 2
    assert "own report" in capsys.readouterr().err
    assert (output / "report" / "report.html").read_text() == "<p>the report</p>"
    assert len(search_runs(output, None, "report")) == run_count
    assert load_study(output).results == own
    assert len(load_study(output, reference=True).summary) == 4


def compute_digests(dataset):
    snapshot = create_snapshot(dataset, 0, 0, 5)
    return compute_content_digest(dataset, snapshot), compute_folds_digest(snapshot, 0, 5, 1)


def test_digests_ignore_the_representation_and_detect_the_content():
    frame = make_frame()
    content, folds = compute_digests(CLASSES)
    equivalent = frame[frame.columns[::-1]].assign(
        x0=np.nextafter(frame.x0, np.inf),
        colour=pd.Categorical(frame.colour.str.upper(), ["RED", "BLUE", "GREEN"]),
        y=frame.y == "yes",
    )
    assert compute_digests(make_dataset(equivalent)) == (content, folds)
    for other in (
        make_dataset(frame.assign(x0=frame.x0 * (1 + 1e-7))),
        make_dataset(frame.assign(colour=frame.colour.where(frame.index > 0))),
        make_dataset(frame.rename(columns={"x0": "x1", "x1": "x0"})),
        make_dataset(frame, positive="no"),
        make_dataset(frame, covariates=["x0"]),
    ):
        assert compute_digests(other)[0] != content
    blocked = compute_digests(make_dataset(frame, split="blocked"))
    assert (blocked[0], blocked[1] != folds) == (content, True)
