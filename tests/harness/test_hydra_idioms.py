"""What a Hydra user types: defaults lists, `~key`, `${now:...}`, `--cfg` and `hydra.*`."""

import json
import shlex
from datetime import datetime

import pytest
import yaml
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from studies import InlineEngine

from fsbench.harness import UsageError, load_study
from fsbench.harness.cli.main import dispatch_command
from fsbench.harness.config_keys import BUILT_IN
from fsbench.harness.execute import runner
from fsbench.harness.plan.plan import plan_study
from fsbench.harness.plan.repository import ConfigRepository
from fsbench.harness.plan.sweep import expand_sweep

BINNED = """
defaults:
  - override /method: mrmr
  - override /dataset: wine
  - override /evaluator: forest
  - override /engine: dask
method: {bins: 3}
evaluator: {trees: 7}
"""


@pytest.fixture
def write_experiment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine/experiment").mkdir(parents=True)

    def write_file(text, name="trial"):
        (tmp_path / f"mine/experiment/{name}.yaml").write_text(f"# @package _global_\n{text}")

    return write_file


def compose_point(*overrides, config_dir=None):
    (point,) = expand_sweep(ConfigRepository(config_dir), overrides)
    return point


def compose_trial(*overrides):
    return compose_point("+experiment=trial", *overrides, config_dir="mine")


def get_labels(choices):
    return [choice.label for choice in choices]


def test_a_defaults_list_composes_as_in_stock_hydra(write_experiment, tmp_path):
    write_experiment(BINNED)
    groups = ["method", "dataset", "evaluator", "engine", "experiment"]
    primary = {"defaults": ["_self_", *({group: None} for group in groups)]}
    primary["hydra"] = {"searchpath": [f"file://{BUILT_IN}"]}
    (tmp_path / "mine/stock.yaml").write_text(yaml.safe_dump(primary))
    with initialize_config_dir(str(tmp_path / "mine"), version_base=None):
        expected = OmegaConf.to_container(compose("stock", ["experiment=trial", "~method.variant"]))
    point = compose_trial("~method.variant")
    assert [choice.config for choice in point.methods] == [expected["method"]]
    assert [choice.config for choice in point.datasets] == [expected["dataset"]]
    assert [choice.config for choice in point.evaluators] == [expected["evaluator"]]
    assert point.config["engine"] == expected["engine"]


@pytest.mark.parametrize(
    ("text", "overrides", "expected"),
    [
        (BINNED, [], ["mrmr(bins=3)"]),
        (BINNED, ["method.bins=4,5"], ["mrmr(bins=4)", "mrmr(bins=5)"]),
        (BINNED, ["method=anova,jmi"], ["anova", "jmi(bins=3)"]),
        (BINNED, ["method=anova"], ["anova"]),
        (BINNED, ["~method.bins"], ["mrmr(~bins)"]),
        (BINNED + "hydra: {sweeper: {params: {method: 'jmi'}}}", [], ["jmi(bins=3)"]),
        (BINNED.replace("mrmr", "[anova, mrmr]"), [], ["anova", "mrmr(bins=3)"]),
        ("defaults: [{/method: anova}, _self_]", [], ["anova"]),
        ("defaults: [genes, {override /method: anova}]", [], ["anova"]),
        ("defaults: [binned, {override /method: jmi}]", [], ["jmi(bins=3)"]),
        ("defaults: [binned]\nhydra: {sweeper: {params: {method: jmi}}}", [], ["jmi(bins=3)"]),
        ("defaults: [binned]\nmethod: {variant: miq}", [], ["mrmr(bins=3,variant=miq)"]),
        (
            "defaults: [{override /method: two_stage}]\nmethod: {first: jmi, second: {step: 2}}",
            [],
            ["two_stage(first=jmi,second.step=2)"],
        ),
    ],
)
def test_precedence_in_experiments(write_experiment, text, overrides, expected):
    write_experiment(BINNED, "binned")
    write_experiment(text)
    assert get_labels(compose_trial(*overrides).methods) == expected


def test_a_single_option_gains_a_parameter_and_other_options_do_not(write_experiment):
    write_experiment("defaults: [{override /method: anova}]\nmethod: {extra: 1}")
    assert get_labels(compose_trial("method=anova,jmi").methods) == ["anova(extra=1)", "jmi"]


def test_an_experiment_sets_the_parameters_of_a_file(write_experiment):
    write_experiment("defaults: [{override /dataset: file}]\ndataset: {path: 'a,b.csv', target: y}")
    (choice,) = compose_trial("method=anova").datasets
    assert (choice.config["path"], choice.config["target"]) == ("a,b.csv", "y")
    assert get_labels(compose_trial("method=anova", "dataset=wine").datasets) == ["wine"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("defaults: [{override /method: mrmmr}]", "nearest is 'mrmr'"),
        ("defaults: [{override /method: [mrmr, jmi]}]\nmethod: {bin: 3}", "'method.bins'"),
        ("evaluator: {tree: 3}", "'evaluator.trees'"),
        ("defaults: [{override /hydra/launcher: joblib}]", r"trial\.yaml .* engine=dask"),
    ],
)
def test_a_wrong_experiment_names_its_fault(write_experiment, text, message):
    write_experiment(text)
    with pytest.raises(UsageError, match=message):
        compose_trial()


def test_deleting_settings():
    deletions = ["~k=50", "~per_method.mutual_info", "~limits.seconds", "~engine.options.memory"]
    settings = compose_point("experiment=genes", "engine=slurm", *deletions).settings
    assert (settings.k, settings.per_method) == ("sqrt", {})
    assert (settings.limits.seconds, settings.limits.memory_gb) == (None, 4)
    assert {"cores", "memory"} & settings.engine.options.keys() == {"cores"}
    settings = compose_point("experiment=genes", "study=a", "~study", "~per_method").settings
    assert (settings.study, settings.per_method) == ("genes", {})


def test_deleting_what_an_experiment_sweeps(write_experiment):
    write_experiment("method: anova\nmethod_seed: 3\nhydra: {sweeper: {params: {k: '2,3'}}}")
    point = compose_trial("~k", "~method_seed", "seed=9", "~method")
    assert (point.settings.k, point.settings.method_seed) == ("sqrt", 9)
    assert len(point.methods) == len(ConfigRepository().list_options("method"))


def test_deleting_options():
    deletions = ["~method=lasso", "~method=rfe", "~evaluator=knn", "~method.k"]
    point = compose_point("experiment=genes", *deletions)
    assert get_labels(point.methods) == ["all_features", "random", "mutual_info", "two_stage"]
    assert get_labels(point.evaluators) == ["linear", "forest"]


def test_deleting_the_k_of_a_users_method(write_experiment, tmp_path):
    (tmp_path / "mine/method").mkdir()
    config = "_target_: sklearn.feature_selection.SelectKBest\nk: 2"
    (tmp_path / "mine/method/kbest.yaml").write_text(config)
    (cell,) = plan_study(["method=kbest", "dataset=wine", "~method.k"], "mine").cells
    assert "k" not in cell.method.config


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("~sede", "'seed'"),
        ("~seed", "Set seed=VALUE"),
        ("~curve", "curve=[]"),
        ("~limits.seconds=5", "it is 600, not 5"),
        ("method=mrmr ~method.bins=4", "it is 5, not 4"),
        ("~method.bins", "No chosen method has the parameter 'bins'"),
        ("method=two_stage ~method.first", "needs a method"),
        ("~method=anova", "no method"),
        ("~method=anvoa", "'anova'"),
        ("~k=1,2", "cannot sweep"),
        ("~", "KEY=VALUE"),
        ("now=yesterday", "not a time"),
        ("--resolve", "--cfg job"),
        ("-m hydra/launcher=joblib", "engine=dask"),
        ("+hydra.launcher.n_jobs=4", "engine.workers"),
        ("hydra/sweeper=optuna", "always sweep"),
        ("hydra.run.dir=out/${now:%H}", "output=DIR"),
        ("hydra.sweep.dir=out", "output=DIR"),
        ("hydra.job.name=a", "study=NAME"),
        ("hydra.searchpath=[a]", "--config-dir"),
        ("~hydra.verbose", "Remove it"),
    ],
)
def test_bad_input_exits_2(write_experiment, capsys, arguments, message):
    assert dispatch_command(["run", "method=anova", "dataset=wine", *arguments.split()]) == 2
    assert message in capsys.readouterr().err


def test_now_is_one_instant_for_every_point_and_format(write_experiment):
    write_experiment("study: s${now:%f}\nmethod: anova\ndataset: file")
    overrides = ["output=o/${now:%S.%f}", "dataset.path=${now:%b %d}", "dataset.target=${now:_%f}"]
    before = datetime.now()
    points = expand_sweep(ConfigRepository("mine"), ["experiment=trial", "seed=0,1", *overrides])
    now = datetime.fromisoformat(points[0].timestamp)
    assert before <= now <= datetime.now()
    for point in points:
        assert (point.settings.study, point.settings.output) == (f"s{now:%f}", f"o/{now:%S.%f}")
        config = point.datasets[0].config
        assert (config["path"], config["target"]) == (f"{now:%b %d}", f"_{now:%f}")
    assert compose_point("method=anova").timestamp is None
    assert OmegaConf.create({"time": "${now:%S.%f}"}).time != f"{now:%S.%f}"


def test_a_comma_inside_an_interpolation_does_not_sweep():
    point = compose_point("method=anova", "output=${oc.env:FSBENCH_UNSET,out}/a")
    assert point.settings.output == "out/a"


@pytest.mark.parametrize("verb", ["run", "select", "fetch"])
def test_cfg_job_resolve_prints_resolved_yaml(write_experiment, capsys, tmp_path, verb):
    write_experiment(BINNED)
    overrides = ["experiment=trial", "seed=4", "study=${now:%Y-%m}", "now=2026-03-01"]
    assert dispatch_command([verb, "-cd", "mine", *overrides, "--cfg", "job", "--resolve"]) == 0
    config = yaml.safe_load(capsys.readouterr().out)
    assert (config["study"], config["method_seed"], config["method"]["bins"]) == ("2026-03", 4, 3)
    assert not (tmp_path / "results").exists()


def test_a_timestamped_study_is_reproduced_and_gated(write_experiment, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "open_engine", lambda _, data, __: InlineEngine(data, []))
    write_experiment(BINNED.replace("dask", "local") + "study: s${now:%S%f}")
    overrides = ["experiment=trial", "seed='${oc.decode:1${now:%f}}'", "~method.variant"]
    overrides += ["curve=[]", "stability.resamples=0", "engine.workers=1", "~engine.workers"]
    assert dispatch_command(["run", "-cd", "mine", *overrides]) == 0
    study = load_study()
    assert plan_study(shlex.split(study.command)[4:], "mine").settings.study == study.name
    assert dispatch_command(["baseline", "baseline.json", "--seeds", "3"]) == 0
    assert json.loads((tmp_path / "baseline.json").read_text())["study"] == study.name
    assert dispatch_command(["check", "baseline.json", "-cd", "mine"]) == 0
