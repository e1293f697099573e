import json
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from records import AWKWARD, make_cell, make_records
from stores import PASSWORD, make_client, search_runs, track_results

from fsbench.harness.check_record import CheckRecord
from fsbench.harness.measure.fold_means import compute_curve_metrics
from fsbench.harness.measure.metrics import compute_cell_metrics
from fsbench.harness.store_location import Location
from fsbench.harness.track.reader import read_study
from fsbench.harness.track.tracker import Tracker

CURRENT = "tags.`fsbench.current` = 'true'"


def get_run_ids(runs):
    return [run.info.run_id for run in runs]


def test_a_run_holds_the_metrics_settings_and_origin_of_its_cell(output):
    (result,) = make_records(["mrmr"], 1)
    result = replace(
        result,
        method=replace(result.method, config={"bins": 5, "model": {"depth": None}}),
        dataset=replace(result.dataset, source="openml", id="31", version="2"),
    )
    (recorded,) = track_results(output, [result])
    (run,) = search_runs(output)
    assert (run.info.run_id, run.info.status) == (recorded.run_id, "FINISHED")
    assert run.info.end_time
    assert run.data.metrics.items() >= compute_cell_metrics(result).items()
    assert {"runtime_s", "accuracy", "subset_size", "stability"} <= run.data.metrics.keys()
    params = {"dataset": "data0", "method": "mrmr", "method.bins": "5", "protocol.folds": "5"}
    assert run.data.params.items() >= (params | {"method.model.depth": "null"}).items()
    tags = {"status": "ok", "machine": "laptop", "version.numpy": "2.0.0"}
    tags |= {"mlflow.source.git.commit": "0123abc", "mlflow.source.git.dirty": "false"}
    assert run.data.tags.items() >= tags.items()
    assert result.folds[0].features[0] in run.data.tags["features"]

    (used,) = run.inputs.dataset_inputs
    facts = {"id": "31", "version": "2", "checksum": result.dataset.checksum}
    assert (used.dataset.name, {tag.key: tag.value for tag in used.tags}) == ("data0", facts)

    client = make_client(output)
    steps = {m.step: m.value for m in client.get_metric_history(recorded.run_id, "curve.knn")}
    assert steps == {size: scores["knn"] for size, scores in compute_curve_metrics(result).items()}
    stored = json.loads(Path(client.download_artifacts(recorded.run_id, "cell.json")).read_text())
    assert stored["format"] == 2
    assert stored["record"]["folds"][0]["features"] == list(result.folds[0].features)


def test_a_method_has_one_colour_and_a_rounding_error_shows_as_zero(output):
    track_results(output, [make_cell(d, m, 0.3, chance=0.1 + 0.2) for m in "mn" for d in "de"])
    runs = search_runs(output)
    colours = [run.data.tags["mlflow.runColor"] for run in runs]
    assert colours[0] == colours[1] != colours[2] == colours[3]
    assert runs[0].data.metrics["lift"] == 0


def test_the_same_command_adds_no_run_and_keeps_the_first_commit(output):
    first = track_results(output, make_records(3, 2, failures=0.4))
    before = get_run_ids(search_runs(output, None))
    later = [replace(r, provenance=replace(r.provenance, commit="later")) for r in first]
    assert [r.run_id for r in track_results(output, later)] == [r.run_id for r in first]
    assert get_run_ids(search_runs(output, None)) == before
    assert len(before) == 6 + 3 + 1
    assert read_study(Location(output)).results == first


def test_a_success_supersedes_a_failure_which_stays_as_history(output):
    failed = replace(make_cell("d", "m", "error"), traceback="frame\n" * 5000 + "the last line")
    track_results(output, [failed])
    track_results(output, [replace(failed, reason="another")])
    (good,) = track_results(output, [make_cell("d", "m", 0.9)])
    runs = search_runs(output)
    assert [run.info.status for run in runs] == ["FAILED", "FAILED", "FINISHED"]
    assert runs[0].data.tags["reason"] == failed.reason
    assert runs[0].data.tags["traceback"].endswith("the last line")
    assert get_run_ids(search_runs(output, where=CURRENT)) == [good.run_id]


def test_only_the_cells_of_the_latest_command_are_current(output):
    a, b, c = track_results(output, make_records(3, 1))
    track_results(output, [b])
    assert get_run_ids(search_runs(output, None, where=CURRENT)) == [b.run_id]
    track_results(output, [a, b, c])
    assert len(search_runs(output, where=CURRENT)) == 3
    assert len(search_runs(output, "summary")) == 2
    assert read_study(Location(output)).results == (a, b, c)


def test_the_summary_run_follows_the_report_directory(output, tmp_path):
    results = track_results(output, make_records(2, 1))
    (output / "report" / "report.html").write_text("redrawn")
    with Tracker(Location(output), "s") as tracker:
        tracker.finish(results, "fsbench run", output / "report")
    (summary,) = get_run_ids(search_runs(output, "summary"))
    copy = Path(make_client(output).download_artifacts(summary, "", str(tmp_path)))
    assert (copy / "report.html").read_text() == "redrawn"
    assert (copy / "figures" / "ranks.svg").exists()


def test_awkward_names_come_back_as_typed(output):
    names = [*AWKWARD, "../..", "/", "nul\0", "bad\udc80", "x" * 9000, "a[1]", "a(1)"]
    results = []
    for name in names:
        result = make_cell(name, name, 0.7, features=(name,))
        fold = replace(result.folds[0], scores={n: {"score": 0.5} for n in names})
        fold = replace(fold, curve={1: {name: 0.5}})
        method = replace(result.method, config={name: name})
        results.append(replace(result, folds=(fold,), method=method, reason=name))
    study = "o'brien's \"study\" 100% 基因 ../x"
    with Tracker(Location(output), study) as tracker:
        recorded = tuple(map(tracker.record, results))
    assert read_study(Location(output), study).results == recorded
    runs = search_runs(output, study=study)
    assert [run.data.params["dataset"] for run in runs[: len(AWKWARD)]] == list(AWKWARD)
    assert sum(key.startswith("score.") for key in runs[0].data.metrics) == len(names)
    # No table can hold a lone surrogate.
    track_results(
        output, [make_cell("d", name, 0.7) for name in names if name != "bad\udc80"], study
    )
    methods = {run.data.params["method"] for run in search_runs(output, "method", study)}
    assert methods >= set(AWKWARD) and len(methods) == len(names) - 1


def test_infinities_and_numpy_numbers_survive(output):
    result = make_cell(
        "d", "m", -math.inf, curve={np.int64(2): {"a": np.float64(0.5), "b": math.inf}}
    )
    config = {"limit": math.inf, "bins": np.int64(3)}
    (recorded,) = track_results(
        output, [replace(result, method=replace(result.method, config=config))]
    )
    (back,) = read_study(Location(output)).results
    assert (back.method.config, back.folds[0].curve) == (config, result.folds[0].curve)
    assert back.folds[0].scores["linear"]["score"] == -math.inf
    assert math.isnan(back.folds[0].scores["linear"]["accuracy"])
    (run,) = search_runs(output)
    assert run.data.metrics["curve.a"] == 0.5
    assert not {"score", "curve.b"} & run.data.metrics.keys()
    text = Path(make_client(output).download_artifacts(recorded.run_id, "cell.json")).read_text()
    strict = json.loads(text, parse_constant=pytest.fail)
    assert strict["record"]["method"]["config"] == {"limit": "Infinity", "bins": 3}


def test_a_selection_of_twenty_thousand_features_is_kept_whole(output):
    genes = tuple(f"gene {i}" for i in np.random.default_rng(0).permutation(20_000))
    recorded = track_results(output, [make_cell("d", "all_features", 0.9, features=genes)])
    assert read_study(Location(output)).results == recorded


def test_credentials_reach_neither_the_database_nor_an_artifact(output):
    uri = f"postgresql://ada:{PASSWORD}@db/runs"
    result = replace(make_cell("d", "m", "error"), reason=f"no {uri}", traceback=f"at {uri}")
    result = replace(
        result,
        method=replace(result.method, config={"a": [{"b": uri}]}),
        dataset=replace(result.dataset, source=uri, id=uri, checksum="abc"),
    )
    track_results(output, [result], command=f"fsbench run tracking_uri={uri}")
    study = read_study(Location(output))
    assert study.command == "fsbench run tracking_uri=postgresql://db/runs"
    assert PASSWORD not in repr(study.results)
    for file in filter(Path.is_file, output.rglob("*")):
        assert PASSWORD.encode() not in file.read_bytes()


def test_cells_may_be_recorded_from_another_thread(output):
    with Tracker(Location(output), "s") as tracker, ThreadPoolExecutor(1) as thread:
        recorded = list(thread.map(tracker.record, make_records(2, 1)))
    assert get_run_ids(search_runs(output)) == [result.run_id for result in recorded]


def test_a_check_is_logged_beside_the_study_without_joining_it(output, tmp_path):
    results = track_results(output, make_records(2, 1))
    (tmp_path / "check.md").write_text("worse")
    with Tracker(Location(output), "s") as tracker:
        for _ in range(2):
            record = CheckRecord(False, "", False, ())
            tracker.record_check(record, {"regressions": 2}, {"a": "b"}, [tmp_path / "check.md"])
    track_results(output, results)
    _, check = search_runs(output, "check")
    assert (check.data.tags["verdict"], check.data.metrics) == (
        "regression",
        {"regressions": 2, "check": 2},
    )
    assert [file.path for file in make_client(output).list_artifacts(check.info.run_id)] == [
        "check.md"
    ]
    assert read_study(Location(output)).results == results


def test_other_results_under_one_key_replace_the_old_but_other_timings_do_not(output):
    (result,) = make_records(["mrmr"], 1)
    slower = replace(result, folds=tuple(replace(fold, runtime_s=99.0) for fold in result.folds))
    changed = replace(result, draws=result.draws[1:])
    first, second, third = (track_results(output, [r])[0].run_id for r in (result, slower, changed))
    assert first == second != third
    assert read_study(Location(output)).results[0].draws == changed.draws


def test_cells_of_another_protocol_version_are_not_added(output, caplog):
    old, new = make_records(["anova", "mrmr"], 1)
    track_results(output, [replace(old, provenance=replace(old.provenance, protocol_version=0))])
    track_results(output, [new])
    assert read_study(Location(output), everything=True).cells.method.tolist() == ["mrmr"]
    assert "1 earlier cells are left out" in caplog.text


def test_a_later_command_that_did_not_finish_is_pointed_out(output, caplog):
    old, new = make_records(["anova", "mrmr"], 1)
    track_results(output, [old])
    name = read_study(Location(output)).name
    assert "has not finished" not in caplog.text
    with Tracker(Location(output), name) as tracker:
        tracker.record(new)
    assert read_study(Location(output)).cells.method.tolist() == ["anova"]
    assert "has not finished" in caplog.text
