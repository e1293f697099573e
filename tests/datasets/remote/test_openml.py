import io
import subprocess
import sys

import pandas as pd
import pytest
from openml_mock import ROWS, MockOpenML, get_test_rows, make_flowers_arff, make_splits_arff

from fsbench.datasets import (
    DataError,
    Unavailable,
    from_openml,
    from_openml_suite,
    from_openml_task,
    from_openml_tasks,
)


def snapshot_files(tmp_path):
    return {p.name: p.read_bytes() for p in tmp_path.glob("s/*/*") if p.suffix != ".lock"}


def test_a_dataset_has_its_default_target_and_no_flagged_columns(remote):
    data = from_openml("1", **remote)
    assert (data.name, data.source, data.id, data.version) == ("flowers", "openml", "1", "1")
    assert (list(data.frame), data.nominal) == (["length", "colour"], ("colour",))
    assert list(data.target) == ["no", "yes"] * (ROWS // 2)
    assert "'serial', 'note'" in data.notes[0]


def test_another_target_and_a_flagged_column_as_groups(remote):
    data = from_openml(1, target="length", groups="serial", **remote)
    assert (data.task, list(data.frame)) == ("regression", ["colour", "class"])
    assert data.groups.nunique() == 5


def test_several_default_targets_need_a_choice_and_the_others_are_no_features(server, remote):
    server.add_dataset(3, make_flowers_arff(), default_target_attribute="class,colour")
    with pytest.raises(DataError, match=r"dataset\.target to one of 'class', 'colour'"):
        from_openml(3, **remote)
    assert "colour" not in from_openml(3, target="class", **remote).frame


def test_a_name_gives_the_oldest_version_unless_one_is_named(remote):
    assert from_openml("flowers", **remote).id == "1"
    assert from_openml("flowers", version=2, **remote).id == "2"
    with pytest.raises(DataError, match=r"dataset\.id=flowers"):
        from_openml(1, version=2, **remote)


def test_later_runs_need_neither_the_server_nor_the_client(server, remote):
    calls = "d.from_openml('flowers', **r), d.from_openml_suite(7, **r)[1].load()"
    first = from_openml("flowers", **remote), from_openml_suite(7, **remote)[1].load()
    server.requests.clear()
    script = f"import sys, fsbench.datasets as d; r = {remote!r}; "
    script += f"print(*(x.checksum for x in ({calls})), 'openml' in sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == [first[0].checksum, first[1].checksum, "False"]
    assert server.requests == []


def test_each_server_has_its_own_snapshots(remote):
    from_openml(1, **remote)
    with MockOpenML() as other:
        other.add_dataset(1, make_flowers_arff(), name="weeds")
        assert from_openml(1, **remote | {"server": other.url}).name == "weeds"


@pytest.mark.parametrize(("task", "unlabelled"), [(11, set()), (12, {0, 7})])
def test_a_task_has_its_published_folds_even_when_rows_are_left_out(remote, task, unlabelled):
    data = from_openml_task(task, **remote)
    original = data.frame["length"].to_numpy().astype(int)
    assert len(data.splits) == 3
    for fold, (train, test) in enumerate(data.splits):
        assert set(original[test]) == set(get_test_rows(fold)) - unlabelled
        assert set(original[train]) == set(range(ROWS)) - set(get_test_rows(fold)) - unlabelled
    assert from_openml_task(task, official_splits=False, **remote).splits is None


def test_no_splits_are_requested_without_official_splits(server, remote):
    server.faults["splits"] = 500
    assert from_openml_task(11, official_splits=False, **remote).splits is None
    assert "/splits" not in server.requests
    server.faults.clear()
    assert len(from_openml_task(11, **remote).splits) == 3


@pytest.mark.parametrize("leaked", [get_test_rows(2), get_test_rows(2)[:1]])
def test_overlapping_splits_are_refused(server, remote, leaked):
    pairs = [(sorted(set(range(ROWS)) - set(get_test_rows(i))), get_test_rows(i)) for i in range(3)]
    pairs[2][0].extend(leaked)
    server.pages["/splits"] = make_splits_arff(pairs)
    reason = rf"task 11: .* split 3 overlap: {len(leaked)} of its 8 .*official_splits=false"
    with pytest.raises(DataError, match=reason):
        from_openml_task(11, **remote)
    with pytest.raises(Unavailable, match=reason):
        from_openml_suite(7, **remote)[0].load()
    assert from_openml_task(11, official_splits=False, **remote).splits is None


def test_leave_one_out_has_no_split_for_a_row_without_a_target(server, remote):
    server.pages["/splits"] = make_splits_arff([(set(range(ROWS)) - {i}, [i]) for i in range(ROWS)])
    data = from_openml_task(12, **remote)
    assert [list(test) for _, test in data.splits] == [[i] for i in range(ROWS - 2)]


def test_a_suite_member_that_fails_does_not_cost_the_others(server, remote):
    server.add_suite(8, [11, 99, 12])
    server.faults["download/1"] = 500
    broken, unknown, fine = from_openml_suite("garden", **remote)
    for member in (broken, unknown):
        with pytest.raises(Unavailable):
            member.load()
    assert fine.load().id == "2"


def test_a_fixed_list_is_known_without_the_server(server, remote):
    members = from_openml_tasks({"rose": 11, "tulip": 12}, only="tulip", **remote)
    assert ([member.name for member in members], server.requests) == (["tulip"], [])
    with pytest.raises(DataError, match="Did you mean 'tulip'"):
        from_openml_tasks({"rose": 11, "tulip": 12}, only="tulpi", **remote)


@pytest.mark.parametrize("load", [from_openml, from_openml_task, from_openml_suite])
@pytest.mark.parametrize("id", [404, "nothing", 0, -3, 1.5, "a/../b"])
def test_an_unknown_id_is_wrong_input(remote, load, id):
    with pytest.raises(DataError, match=r"dataset\.id"):
        load(id, **remote)


def test_a_task_that_is_not_plain_supervised_learning_is_refused(server, remote):
    server.add_task(13, 1, kind=3)
    with pytest.raises(DataError, match="classification or regression"):
        from_openml_task(13, **remote)


@pytest.mark.parametrize("path", ["task/12", "data/2", "download/2", "splits"])
@pytest.mark.parametrize("fault", ["stall", "trickle", 500, "cut", "garble"])
def test_a_faulty_server_harms_no_snapshot(server, remote, tmp_path, path, fault):
    from_openml(1, **remote)
    before = snapshot_files(tmp_path)
    server.faults[path] = fault
    with pytest.raises(Unavailable, match="Could not download"):
        from_openml_task(12, **remote, timeout=0.2 if fault in ("stall", "trickle") else 20)
    after = snapshot_files(tmp_path)
    assert before.items() <= after.items()
    assert "dataset-2.json" not in after
    server.faults.clear()
    assert len(from_openml_task(12, **remote).frame) == ROWS - 2


def test_a_wrong_checksum_is_refused_until_the_server_corrects_it(server, remote, tmp_path):
    server.add_dataset(3, make_flowers_arff(), md5_checksum="0" * 32)
    with pytest.raises(Unavailable, match="checksum"):
        from_openml(3, **remote)
    assert snapshot_files(tmp_path) == {}
    server.add_dataset(3, make_flowers_arff())
    assert len(from_openml(3, **remote).frame) == ROWS


def test_splits_that_lack_a_fold_are_not_kept(server, remote):
    whole = server.pages["/splits"]
    server.pages["/splits"] = "".join(whole.splitlines(keepends=True)[:-ROWS])
    with pytest.raises(Unavailable, match="incomplete"):
        from_openml_task(11, **remote)
    server.pages["/splits"] = whole
    assert len(from_openml_task(11, **remote).splits) == 3


def test_a_stopped_server_is_named(tmp_path):
    with MockOpenML() as mock:
        url = mock.url
    with pytest.raises(Unavailable, match=f"{url}: the server cannot be reached"):
        from_openml(1, server=url, cache=str(tmp_path), snapshots=tmp_path)


def test_a_damaged_snapshot_is_never_used(server, remote, tmp_path):
    checksum = from_openml(1, **remote).checksum
    (path,) = tmp_path.glob("s/*/dataset-1.gz")
    path.write_bytes(path.read_bytes()[:-20])
    server.faults[""] = 500
    with pytest.raises(Unavailable, match="damaged"):
        from_openml(1, **remote)
    server.faults.clear()
    assert from_openml(1, **remote).checksum == checksum


def test_parquet_serves_where_there_is_no_arff(server, remote):
    table = io.BytesIO()
    pd.DataFrame({"x": [0.5, 1.5, 2.5, 3.5], "class": list("abab")}).to_parquet(table)
    server.add_dataset(3, "", parquet_url=f"{server.origin}/three.pq")
    server.pages |= {"/download/3": None, "/three.pq": table.getvalue()}
    assert list(from_openml(3, **remote).frame["x"]) == [0.5, 1.5, 2.5, 3.5]


def test_a_file_in_the_clients_cache_is_not_downloaded_again(server, remote, tmp_path):
    directory = tmp_path / "c" / "/".join(server.origin.removeprefix("http://").split(".")[::-1])
    (directory / "datasets/1").mkdir(parents=True)
    (directory / "datasets/1/dataset.arff").write_bytes(make_flowers_arff().encode())
    assert len(from_openml(1, **remote).frame) == ROWS
    assert server.requests == ["data/1"]


def test_snapshots_follow_the_server_that_the_client_is_set_to(server, remote, monkeypatch):
    with MockOpenML() as other:
        other.add_dataset(1, make_flowers_arff(), name="weeds")
        for url, name in ((server.url, "flowers"), (other.url, "weeds")):
            monkeypatch.setattr("openml.config.server", url)
            assert from_openml(1, **remote | {"server": None}).name == name


def test_a_new_snapshot_has_the_servers_present_description(server, remote, tmp_path):
    from_openml(1, **remote)
    server.add_dataset(1, make_flowers_arff(), default_target_attribute="colour", version=4)
    data = from_openml(1, **remote | {"snapshots": tmp_path / "new"})
    assert (data.target.name, data.version) == ("colour", "4")


def test_a_task_can_keep_and_drop_columns(remote):
    assert list(from_openml_task(11, keep="note", drop="colour", **remote).frame) == [
        "note",
        "length",
    ]


def test_the_clients_settings_are_put_back(remote):
    import openml

    before = openml.config.get_config_as_dict()
    from_openml(1, **remote)
    assert openml.config.get_config_as_dict() == before


def test_each_member_of_a_suite_keeps_the_named_columns_that_it_has(server, remote):
    server.add_suite(8, [11])
    (member,) = from_openml_suite(8, keep=["Note", "elsewhere"], **remote)
    assert list(member.load().frame) == ["note", "length", "colour"]
    with pytest.raises(DataError, match="no column 'elsewhere'"):
        from_openml_task(11, keep="elsewhere", **remote)


@pytest.mark.parametrize("flags", [{}, {"ignore_attribute": "patient_nbr"}])
def test_a_patient_stays_in_one_fold_unless_a_task_publishes_its_splits(server, remote, flags):
    rows = "".join(f"{i // 3},{i}.5,{('no', 'yes')[i % 2]}\n" for i in range(ROWS))
    columns = "@attribute patient_nbr numeric\n@attribute dose numeric\n@attribute class {no,yes}"
    server.add_dataset(3, f"@relation visits\n{columns}\n@data\n{rows}", **flags)
    server.add_task(33, 3)
    for data in from_openml(3, **remote), from_openml_task(33, official_splits=False, **remote):
        assert list(data.frame) == ["dose"]
        assert list(data.groups) == [str(i // 3) for i in range(ROWS)]
    assert from_openml(3, groups=False, **remote).groups is None
    free = {"official_splits": False, "groups": False} | remote
    assert from_openml_task(33, **free).groups is None
    assert from_openml_tasks({"visits": 33}, **free)[0].load().groups is None
    with pytest.raises(DataError, match="dataset=openml takes a column"):
        from_openml_task(33, groups="dose", **remote)
    published = from_openml_task(33, **remote)
    assert (published.groups, list(published.splits[0][1])) == (None, get_test_rows(0))
    assert ("dataset=openml dataset.id=3" in published.notes[0]) == (not flags)
