import pytest
from checks import make_check, make_checked_cell, track_checks
from records import make_records
from stores import make_client, read_views, search_runs, track_results

from fsbench.harness.track.run_writer import RunWriter

KEY = "score.balanced_accuracy by cell/m on d"


def read_lines(output, key=KEY):
    client = make_client(output)
    return {
        run.info.run_name: {
            m.step: m.value for m in client.get_metric_history(run.info.run_id, key)
        }
        for run in search_runs(output, "history")
    }


def make_checks(*scores):
    return [make_check(f"c{i}", make_checked_cell("m", "d", score=y)) for i, y in enumerate(scores)]


def test_lines_recover_from_an_interrupted_and_from_a_deleted_check(output, monkeypatch):
    first, second, third, fourth = make_checks(0.9, 0.8, 0.7, 0.6)
    track_checks(output, [first])
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(RunWriter, "set_run_tag", lambda *_: exit())
        track_checks(output, [second])
    (third_id,) = track_checks(output, [third])
    assert read_lines(output) == {
        "measured": {1: 0.9, 2: 0.8, 3: 0.7},
        "tolerance band, lower bound": dict.fromkeys([1, 2, 3], 0.89),
        "tolerance band, upper bound": dict.fromkeys([1, 2, 3], 0.91),
    }
    make_client(output).delete_run(third_id)
    track_checks(output, [fourth])
    assert read_lines(output)["measured"] == {1: 0.9, 2: 0.8, 3: 0.6}


def test_the_view_names_the_first_commit_and_outlasts_a_run(output):
    track_checks(output, make_checks(0.9, 0.8, 0.8))
    track_results(output, make_records(1, 1))
    view = read_views(output)["History"]
    assert view["compareRunSections"][0]["name"] == "Worse since c1 (check 2)"
    assert view["compareRunCharts"][0]["metricKey"] == KEY


def test_other_data_is_another_series(output):
    cells = [
        make_checked_cell("m", "d", conditions=c, score=y) for c, y in (("a", 0.9), ("b", 0.5))
    ]
    track_checks(output, [make_check("c", cell) for cell in cells])
    assert read_lines(output)["measured"] == {1: 0.9}
    assert read_lines(output, f"{KEY} - protocol 2")["measured"] == {2: 0.5}
