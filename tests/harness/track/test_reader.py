from dataclasses import replace

import pytest
from records import PROTOCOL, make_cell, make_records
from stores import make_client, track_results

from fsbench.harness.errors import UsageError
from fsbench.harness.store_location import Location
from fsbench.harness.track.reader import read_history, read_study
from fsbench.harness.track.tracker import Tracker


def make_variant(dataset, method, key, checksum="v1", protocol=PROTOCOL):
    result = make_cell(dataset, method, 0.8)
    info = replace(result.dataset, checksum=checksum)
    return replace(result, key=key, dataset=info, protocol=protocol)


def read_keys(output, **options):
    return [result.key for result in read_study(Location(output), **options).results]


def test_a_study_comes_back_from_its_uri_alone(output, tmp_path):
    recorded = track_results(
        output, make_records(4, 4, failures=0.2)[::-1], command="fsbench run k=3"
    )
    lone = tmp_path / "lone.db"
    (output / "mlflow.db").rename(lone)
    study = read_study(Location(tmp_path / "unused", f"sqlite:///{lone}"))
    assert (study.name, study.results, study.command) == ("s", recorded, "fsbench run k=3")
    assert not (tmp_path / "unused").exists()


def test_the_default_is_the_study_that_ran_last(output):
    for name in ("one", "two", "one"):
        track_results(output, make_records(1, 1), name)
        assert read_study(Location(output)).name == name


def test_what_is_missing_is_named_and_not_created(output, tmp_path):
    with pytest.raises(UsageError, match=r"no MLflow store at .*nowhere"):
        read_study(Location(tmp_path / "nowhere"))
    assert not (tmp_path / "nowhere").exists()
    with pytest.raises(UsageError, match="no results yet"):
        read_study(Location(output))
    track_results(output, make_records(1, 1), "genes")
    with pytest.raises(UsageError, match="nearest is 'genes'"):
        read_study(Location(output), "gene")


def test_everything_adds_the_newest_earlier_cells_that_compare(output):
    track_results(
        output, [make_variant("a", "m", "old"), make_variant("b", "m", "b: old data", "v0")]
    )
    track_results(
        output,
        [
            make_variant("a", "m", "new"),
            make_variant("b", "n", "b"),
            make_variant("a", "n", "stale"),
        ],
    )
    track_results(output, [make_variant("a", "p", "other data", "v2")])
    track_results(
        output, [make_variant("a", "q", "other seed", protocol=replace(PROTOCOL, seed=1))]
    )
    track_results(output, [make_variant("a", "n", "current")])
    assert read_keys(output) == ["current"]
    assert sorted(read_keys(output, everything=True)) == ["b", "current", "new"]


def test_one_feature_does_not_compare_with_all_features(output):
    track_results(output, [make_variant("a", "m", "all", protocol=replace(PROTOCOL, k=1.0))])
    track_results(output, [make_variant("a", "n", "one", protocol=replace(PROTOCOL, k=1))])
    assert read_keys(output, everything=True) == ["one"]


def test_a_change_that_was_undone_is_not_the_newest(output):
    for key in ("original", "changed", "original"):
        track_results(output, [make_variant("a", "m", key)])
    track_results(output, [make_variant("a", "n", "current")])
    assert read_keys(output, everything=True) == ["current", "original"]


def test_an_unfinished_command_shows_only_until_one_has_finished(output):
    def record_unfinished_command(key):
        with Tracker(Location(output), "s") as tracker:
            tracker.record(make_variant("a", "m", key))

    record_unfinished_command("first")
    record_unfinished_command("second")
    assert read_keys(output) == ["second"]
    track_results(output, [make_variant("a", "m", "whole")])
    record_unfinished_command("third")
    assert read_keys(output) == ["whole"]


def test_history_has_every_cell_oldest_first(output):
    recorded = [
        *track_results(output, make_records(3, 1)),
        *track_results(output, make_records(3, 1, seed=1)),
    ]
    times, results = zip(*read_history(Location(output), "s"), strict=True)
    assert list(results) == recorded
    assert list(times) == sorted(times)


def test_a_damaged_record_is_named(output):
    (result,) = track_results(output, make_records(1, 1))
    make_client(output).set_tag(result.run_id, "fsbench.record.0000", "edited")
    with pytest.raises(UsageError, match=f"{result.run_id} is damaged"):
        read_study(Location(output))


def test_everything_labels_tuned_cells_only_where_tune_differs(output):
    def track_tuned(name, tune, label=None):
        result = make_variant("a", name, f"{name} {tune}")
        config = {"search": {"bins": [3]}} if tune and name != "plain" else {}
        method = replace(result.method, label=label or name, config=config, tune=tune)
        track_results(output, [replace(result, method=method)])

    def read_labels(**options):
        return sorted(r.method.label for r in read_study(Location(output), **options).results)

    track_tuned("plain", 5)
    track_tuned("m", 5)
    assert read_labels(everything=True) == ["m", "plain"]
    track_tuned("m", 0)
    assert read_labels() == ["m"]
    assert read_labels(everything=True) == ["m", "m(tune=5)", "plain"]
    track_tuned("m", 5, "m(tune=5)")  # As a sweep stores it.
    assert read_labels(everything=True) == ["m", "m(tune=5)", "plain"]
