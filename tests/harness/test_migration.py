"""Module paths that baselines, records and users' YAML files hold."""

from pathlib import Path

import pytest
from records import make_cell
from studies import write_files

from fsbench.harness import make_method, moved_modules
from fsbench.harness.gate.baseline import read_baseline
from fsbench.harness.instantiation import import_target
from fsbench.harness.results import CellResult
from fsbench.harness.track.packing import pack_record, to_json, unpack_record
from fsbench.methods import ANOVA

RELEASE = Path(__file__).with_name("release_0_3_0")


@pytest.fixture
def moved_paths(monkeypatch):
    table = {"fsbench.old": "fsbench.new", "fsbench.old.Filter": "fsbench.methods.ANOVA"}
    monkeypatch.setattr(moved_modules, "MOVED_PATHS", table)
    return table


def test_every_released_target_still_resolves():
    """If this fails after a move, add the old path to MOVED_PATHS."""
    for path in (RELEASE / "targets.txt").read_text().split():
        assert callable(import_target(moved_modules.migrate_text(path)))


def test_documented_evaluator_is_importable_at_its_path():
    assert import_target("fsbench.methods.models.estimator.ByTask").__name__ == "ByTask"


def test_longest_whole_prefix_is_replaced(moved_paths):
    text = "fsbench.old.Filter fsbench.old.x.Y fsbench.older data/fsbench.old.csv"
    expected = "fsbench.methods.ANOVA fsbench.new.x.Y fsbench.older data/fsbench.old.csv"
    assert moved_modules.migrate_text(text) == expected


def test_one_entry_migrates_yaml_files_records_and_baselines(moved_paths, tmp_path):
    write_files(tmp_path, {"method/moved.yaml": "_target_: fsbench.old.Filter"})
    assert isinstance(make_method("moved", config_dir=tmp_path), ANOVA)

    result = make_cell("a", "anova", 0.9)
    stored = to_json(result).replace('"config":{', '"config":{"model":"fsbench.old.Model",')
    assert (
        unpack_record(pack_record(stored), CellResult).method.config["model"] == "fsbench.new.Model"
    )

    moved_paths["fsbench.methods.models"] = "fsbench.evaluators"
    protocol = read_baseline(RELEASE / "baselines" / "embedded.json").protocol
    assert protocol["linear._target_"] == "fsbench.evaluators.linear.Linear"
