import shlex

import pytest
from studies import METHODS

from fsbench.datasets.parameters import format_list_override
from fsbench.harness.cli.main import dispatch_command
from fsbench.harness.plan.overrides import parse_overrides
from fsbench.harness.plan.plan import plan_study
from fsbench.harness.plan.repository import ConfigRepository
from fsbench.harness.plan.sweep import expand_sweep


def get_labels(group, *overrides):
    return [
        choice.label for choice in getattr(expand_sweep(ConfigRepository(), overrides)[0], group)
    ]


def test_the_default_study_is_every_method_on_the_embedded_datasets():
    (point,) = expand_sweep(ConfigRepository(), [])
    assert [choice.name for choice in point.methods] == METHODS
    assert len(point.methods) >= 43 and len(point.datasets) == 10
    assert point.settings.study == "default"


@pytest.mark.parametrize("experiment", ConfigRepository().list_options("experiment"))
def test_every_experiment_composes(experiment):
    (point,) = expand_sweep(ConfigRepository(), [f"experiment={experiment}"])
    assert point.settings.study == experiment
    assert point.methods and point.datasets


def test_a_parameter_sweeps_the_methods_that_have_it():
    assert get_labels("methods", "method=mrmr,anova", "method.bins=5,10") == [
        "mrmr(bins=5)",
        "mrmr(bins=10)",
        "anova",
    ]


def test_globs_ranges_and_repeats():
    assert get_labels("methods", "method=glob(rfe*,exclude=rfecv)") == ["rfe", "rfe_forest"]
    assert get_labels("methods", "method=anova,anova") == ["anova"]
    assert len(get_labels("methods", "method=mrmr", "method.bins=range(2,5)")) == 3


def test_an_override_replaces_one_axis_of_an_experiment():
    assert get_labels("datasets", "experiment=cc18", "dataset=wine") == ["wine"]
    assert get_labels("methods", "experiment=genes", "method=mutual_info") == ["mutual_info(k=100)"]


def test_settings_of_the_protocol_sweep_too():
    points = expand_sweep(
        ConfigRepository(), ["method=anova", "k=2,0.5", "seed=0,1", "evaluator.trees=7"]
    )
    found = [(p.settings.k, p.settings.seed, p.settings.method_seed) for p in points]
    assert found == [(2, 0, 0), (2, 1, 1), (0.5, 0, 0), (0.5, 1, 1)]
    assert [choice.label for choice in points[0].evaluators] == ["linear", "knn", "forest(trees=7)"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Größe (cm)", ["Größe (cm)"]),
        ("'a, b'", ["a, b"]),
        ('"o\'brien"', ["o'brien"]),
        ("o'brien", ["o'brien"]),
        ("mass[kg]", ["mass[kg]"]),
        ("007", ["007"]),
        ("true", ["true"]),
        ("class:", ["class:"]),
        ("=1+1", ["=1+1"]),
        (r"C:\my data\é.csv", [r"C:\my data\é.csv"]),
        (r"a\ b\,c", ["a b,c"]),
        ("a b,c", ["a b", "c"]),
        ("[patient id, mass[kg],'x,y']", [["patient id", "mass[kg]", "x,y"]]),
        ("[]", [[]]),
        ("null", [None]),
    ],
)
def test_paths_and_names_work_quoted_or_not(typed, meant):
    axes = parse_overrides([f"dataset.target={typed}"], ConfigRepository().loader)
    assert list(axes["dataset.target"].values) == meant


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("method=mrmmr", ["mrmmr", "'mrmr'"]),
        ("dataset=wdcb", ["wdcb", "'wdbc'"]),
        ("dataset=31", ["dataset.id=31"]),
        ("experiment=cc81", ["'cc18'"]),
        ("engine=dsak", ["'dask'"]),
        ("evaluator=[liner]", ["'linear'"]),
        ("sede=1", ["sede", "'seed'"]),
        ("protocol.fold=3", ["'protocol.folds'"]),
        ("+protocol.fold=3", ["'protocol.folds'"]),
        ("method=mrmr method.bin=3", ["'method.bins'"]),
        ("method=anova method.bins=3", ["No chosen method has the parameter 'bins'"]),
        ("method=mrmr method.bins=0", ["mrmr(bins=0)", "bins must"]),
        ("method=mrmr method.variant=best", ["variant", "mid"]),
        ("method=glob(rfx*)", ["matches nothing", "'rfe'"]),
        ("k=0", ["k=0", "count from 1"]),
        ("k=1.5", ["k=1.5"]),
        ("protocol.folds=1", ["protocol.folds", ">= 2"]),
        ("stability.scheme=bootstarp", ["'bootstrap'"]),
        ("engine.workers=0", ["engine.workers"]),
        ("curve=[0]", ["curve"]),
        ("seed=99999999999999999999", ["seed"]),
        ("method._target_=3", ["_target_"]),
        ("evaluator=knn evaluator.neighbours=0", ["neighbours"]),
        ("noise=-1", ["noise"]),
        ("study=../up", ["cannot name a directory"]),
        ("study=a\ab", ["cannot name a directory"]),
        ("study=" + "x" * 600, ["cannot name a directory"]),
        ("study=a,b", ["one study"]),
        ("method", ["KEY=VALUE"]),
        ("method=(", ["Cannot read"]),
        ("dataset=file", ["dataset.path=", "dataset.target="]),
        ("dataset=file dataset.path=nowhere.csv dataset.target=y", ["nowhere.csv"]),
        ("dataset=file dataset.path=t.csv dataset.target=lable", ["lable", "label"]),
        ("dataset=file dataset.path=t.csv dataset.target=same", ["same", "one"]),
        ("output=t.csv", ["is a file"]),
    ],
)
def test_bad_input_exits_2_with_one_message(tmp_path, monkeypatch, capsys, overrides, words):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{i % 7}.5,{i % 2},a\n" for i in range(30))
    (tmp_path / "t.csv").write_text(f"x,label,same\n{rows}")
    assert dispatch_command(["run", "method=anova", "dataset=wine", *overrides.split()]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert all(word in err for word in words), err
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_a_dataset_that_refers_to_a_swept_setting_follows_it(tmp_path):
    def compute_checksums(*overrides):
        plan = plan_study([f"output={tmp_path}", "method=anova", "dataset=xor", *overrides])
        return [cell.data.info.checksum for cell in plan.cells]

    assert compute_checksums("seed=0,1", "dataset.seed=${seed}") == compute_checksums(
        "dataset.seed=0,1"
    )


def test_files_of_one_name_are_all_studied(tmp_path):
    files = [tmp_path / name for name in ("a/t.csv", "b/t.csv", "c/t (2).csv")]
    for shift, file in enumerate(files):
        file.parent.mkdir()
        file.write_text("x,y\n" + "".join(f"{i % 7 + shift}.5,{i % 2}\n" for i in range(30)))
    source = ["dataset=file", f"dataset.path={','.join(map(str, files))}", "dataset.target=y"]
    cells = plan_study([f"output={tmp_path}", "method=anova", *source]).cells
    assert len({cell.data.info.checksum for cell in cells}) == 3


@pytest.mark.parametrize("text", ["a\\b", 'x"y, z', "${x}", "a\tb", "end\\"])
def test_an_override_that_an_error_suggests_reads_back_as_written(text):
    words = ["dataset=file", "dataset.path=a.csv", "dataset.target=y", "method=anova"]
    (grid,) = expand_sweep(
        ConfigRepository(), [*words, *shlex.split(format_list_override("missing", [text]))], None
    )
    assert grid.datasets[0].config["missing"] == [text]
