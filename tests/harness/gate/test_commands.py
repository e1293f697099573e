"""A maintainer's own selector, in a repository of its own, through the three commands."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace
from unittest import mock
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from stores import search_runs
from studies import InlineEngine, run_fsbench, write_files

from fsbench.harness.cli.main import dispatch_command
from fsbench.harness.execute import runner
from fsbench.harness.gate.replay import make_portable

SELECTOR = """
import numpy as np

def score(X, y, sign=1):
    # Start.
    scores = np.array([abs(np.corrcoef(column, y)[0, 1]) for column in np.asarray(X).T])
    return sign * (scores + 0.03 * np.random.normal(size=len(scores)))
"""
BEST = "<b>mass|[red]"
STUDY = [
    *("method=gated,anova", "dataset=file", "dataset.target=y", "k=2", "evaluator=linear"),
    *("protocol.folds=4", "stability.resamples=4", "curve=[]"),
]
CHECK = ["check", "baseline.json", "--config-dir", "conf"]


def run_git(*words):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", *identity, *words], check=True, capture_output=True, text=True)
    return done.stdout.strip()


def run_command(*arguments):
    """In this process, with the selector's source read anew."""
    sys.modules.pop("gated_selector", None)

    def open_inline_engine(settings, directory, limits):
        return InlineEngine(directory, [])

    with (
        mock.patch.object(runner, "open_engine", open_inline_engine),
        mock.patch.object(sys, "path", list(sys.path)),
        mock.patch.object(sys, "dont_write_bytecode", True),
    ):
        return dispatch_command(list(arguments))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    directory, rng = tmp_path_factory.mktemp("original"), np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(160, 6)), columns=[BEST, *"abcde"])
    frame.assign(y=(frame[BEST] + 0.2 * frame["a"] > 0) * 1).to_csv(
        directory / "d.csv", index=False
    )
    yaml = "_target_: gated_selector.score\nsign: 1"
    write_files(directory, {"conf/gated_selector.py": SELECTOR, "conf/method/gated.yaml": yaml})
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        run_git("init"), run_git("add", "."), run_git("commit", "-m", "first")
        where = [f"dataset.path={directory}/d.csv", f"output={directory}/store", "engine.workers=1"]
        assert run_command("run", "--config-dir", "conf", *STUDY, *where) == 0
        assert run_command("baseline", "baseline.json", "--output", "store") == 0
    return directory


@pytest.fixture
def repo(original, tmp_path, monkeypatch, capsys):
    """A copy elsewhere, without the store."""
    directory = shutil.copytree(original, tmp_path / "copy", ignore=shutil.ignore_patterns("store"))
    monkeypatch.chdir(directory)
    monkeypatch.setenv("COLUMNS", "200")

    def run_captured(*arguments):
        status = run_command(*arguments)
        return status, " ".join(" ".join(capsys.readouterr()).split())

    def edit_file(old, new, name="conf/gated_selector.py"):
        text = (directory / name).read_text()
        assert old in text
        (directory / name).write_text(text.replace(old, new))

    def run_check(*more, timed=False, logged=False):
        # Creating an MLflow store takes seconds.
        with (
            nullcontext()
            if logged
            else mock.patch("fsbench.harness.cli.check._log_verdict", return_value="")
        ):
            return run_captured(*CHECK, *([] if timed else ["--tolerance", "runtime=inf"]), *more)

    return SimpleNamespace(directory=directory, run=run_captured, edit=edit_file, check=run_check)


def test_the_file_holds_nothing_of_the_machine_and_a_row_for_each_seed_that_differs(original):
    text = (original / "baseline.json").read_text()
    assert str(original) not in text and "store" not in text and "engine" not in text
    methods = json.loads(text)["methods"]
    rows = {name: len(method["cells"]["d"]["values"]["score"]) for name, method in methods.items()}
    assert rows == {"anova": 1, "gated": 5}


def test_the_real_command_passes_in_a_copy_without_the_store(repo):
    done = run_fsbench(*CHECK, "engine.workers=1", "--tolerance", "runtime=inf", cwd=repo.directory)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Passed: no regression in 2 cells" in done.stdout
    assert "0 cells measured again" in " ".join(done.stdout.split())


def test_another_random_stream_passes(repo):
    repo.edit("# Start.", "np.random.random(3)")
    assert [repo.check(f"method_seed={seed}")[0] for seed in (0, 7)] == [0, 0]


def test_a_reversed_ranking_is_reported_in_every_format_and_to_mlflow(repo):
    repo.edit("return sign", "return -sign")
    repo.edit(f'"numpy": "{np.__version__}"', '"numpy": "1.0"', "baseline.json")
    status, output = repo.check("--markdown", "out/pr.md", "--junit", "out/junit.xml", logged=True)
    assert status == 1
    assert "gated d score 0.9" in output and "Regression in gated," in output
    assert f"removed: {BEST} (100% to 0%)" in output
    assert f"numpy 1.0 to {np.__version__}" in output

    page = (repo.directory / "out/pr.md").read_text()
    assert "| gated | d | score |" in page and r"\<b\>mass\|\[red\]" in page
    suite = ElementTree.parse(repo.directory / "out/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert BEST in suite.find("testcase[@classname='gated']/failure").text

    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{repo.directory}/results/mlflow.db")
    (run_captured,) = client.search_runs(
        [client.get_experiment_by_name("default").experiment_id], "tags.`fsbench.role` = 'check'"
    )
    assert run_captured.data.tags["verdict"] == "regression"
    assert run_captured.data.tags["mlflow.source.git.commit"] == run_git("rev-parse", "HEAD")
    assert run_captured.data.tags["mlflow.source.git.dirty"] == "true"


def test_an_improvement_is_shown_and_passes(repo):
    baseline = json.loads((repo.directory / "baseline.json").read_text())
    baseline["methods"]["anova"]["cells"]["d"]["values"]["score"] = [[0.6] * 4]
    baseline["methods"]["gated"]["cells"]["d"] = {"status": "error"}
    (repo.directory / "baseline.json").write_text(json.dumps(baseline))
    status, output = repo.check()
    assert status == 0
    assert (
        "Improvements" in output and "anova d score 0.600" in output and "status error ok" in output
    )


def test_a_slowdown_is_measured_again_and_reported(repo):
    # In this unit, every fit is thousands of times as slow as recorded.
    with mock.patch("fsbench.harness.gate.timing.REFERENCE_S", 1):
        status, output = repo.check("--method", "gated", timed=True)
    assert status == 1
    assert "gated d runtime" in output and "Measuring 1 cell again" in output


def test_an_overridden_parameter_is_compared_with_the_recorded_method(repo):
    status, output = repo.check("method.sign=-1")
    assert status == 1 and "gated d score" in output


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("# Start.", "raise KeyError('lost')", "ok error gated on d: KeyError: 'lost'"),
        ("import numpy", "import no_such_module", "no_such_module"),
    ],
)
def test_a_method_that_now_fails_or_cannot_be_imported_is_a_regression(repo, old, new, expected):
    repo.edit(old, new)
    status, output = repo.check()
    assert status == 1 and expected in output and "Regression in gated," in output


def test_a_syntax_error_in_the_only_method_is_a_regression(repo):
    baseline = json.loads((repo.directory / "baseline.json").read_text())
    del baseline["methods"]["anova"]
    baseline["overrides"] += ["method=gated", "method.sign=1"]
    (repo.directory / "baseline.json").write_text(json.dumps(baseline))
    repo.edit("def score", "def def")
    status, output = repo.check()
    assert status == 1 and "gated d status ok missing" in output and "syntax" in output


def test_overrides_that_name_a_store_or_a_cluster_are_not_kept():
    local = ["tracking_uri=postgresql://me:pw@db/x", "engine=dask", "+engine.options.account=me"]
    assert make_portable([*local, "openml.cache=/c", "k=2"]) == ["k=2"]


def test_a_missing_method_is_a_regression_unless_an_option_leaves_it_out(repo):
    assert repo.check("method=anova")[0] == 1
    (repo.directory / "conf/method/gated.yaml").unlink()
    status, output = repo.check()
    assert status == 1 and "gated d status ok missing" in output
    assert repo.check("--method", "anova")[0] == 0


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("seed=1", "seed was 0 and is 1"),
        ("k=2,3", "k was 2 and is 3"),
        ("evaluator.C=2", "linear.C was 1.0 and is 2"),
        ("dataset.drop=[e]", "the data of d has checksum"),
        ("dataset.path=other.csv", "the data was d and is other"),
        ("method.sign=2,3", "Check one at a time"),
    ],
)
def test_other_data_or_another_protocol_is_not_comparable(repo, override, expected):
    shutil.copy("d.csv", "other.csv")
    status, output = repo.check(override)
    assert status == 2 and expected in output


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"fsbench_baseline": 2', '"fsbench_baseline": 3', "upgrade fsbench"),
        ('"fsbench_baseline": 2,', "", "no baseline"),
        ('"methods"', "<<<<<<< HEAD", "damaged"),
        ('"score": [[', '"score": [[0.5],[', "damaged"),
        ('"score": [[', '"scores": [[', "damaged"),
        ('"seeds": 5', '"seeds": 0', "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(repo, old, new, expected):
    repo.edit(old, new, "baseline.json")
    status, output = repo.check()
    assert status == 2 and expected in output


def test_a_forgotten_config_directory_is_bad_usage_and_no_regression(repo):
    status, output = repo.run("check", "baseline.json")
    assert status == 2 and "--config-dir" in output


def test_a_stale_study_leaves_the_baseline_as_it_is(repo, original):
    before = (repo.directory / "baseline.json").read_bytes()
    repo.edit("return sign", "return -sign")
    status, output = repo.run("baseline", "baseline.json", "--output", str(original / "store"))
    assert status == 2 and "behind gated are not" in output
    assert (repo.directory / "baseline.json").read_bytes() == before


def test_history_marks_the_commit_that_did_harm_and_the_return_from_it(repo):
    run_captured = ["run", "--config-dir", "conf", *STUDY, "dataset.path=d.csv"]
    good = run_git("rev-parse", "--short=7", "HEAD")
    repo.run(*run_captured)
    repo.edit("return sign", "return -sign")
    run_git("commit", "-am", "harm")
    bad = run_git("rev-parse", "--short=7", "HEAD")
    repo.run(*run_captured)
    repo.edit("return -sign", "return sign")
    repo.run(*run_captured)
    status, output = repo.run("history", "--method", "gated")
    scores = [words.split()[0] for words in re.split(f" (?:{good}|{bad}) ", output)[1:]]
    assert status == 0 and [score[5:] for score in scores] == ["", "▼", "▲"]
    assert bad in (repo.directory / "results/history.svg").read_text()


def test_checks_alone_give_a_history_that_marks_the_first_bad_commit(repo):
    commits = []
    for edit in (None, ("return sign", "return -sign"), ("# Start.", "1 / 0")):
        if edit:
            repo.edit(*edit)
        run_git("commit", "--allow-empty", "-am", "next")
        commits.append(run_git("rev-parse", "--short=7", "HEAD"))
        repo.check(logged=True)
    passed, worse, failed = search_runs(repo.directory / "results", "check", "default")
    assert passed.data.tags["command"] == " ".join(["fsbench", *CHECK, "--tolerance=runtime=inf"])
    stored = json.loads((repo.directory / "baseline.json").read_text())["methods"]
    scores = {name: np.mean(stored[name]["cells"]["d"]["values"]["score"]) for name in stored}
    metrics = passed.data.metrics
    assert metrics["score"] == pytest.approx(np.mean(list(scores.values())))
    for name, score in scores.items():
        assert metrics[f"score.balanced_accuracy by cell/{name} on d"] == pytest.approx(score)
    for name in ("stability", "subset_size", "runtime_s"):
        assert {name, f"{name} by cell/gated on d", f"{name} by cell/anova on d"} <= metrics.keys()
    for run in (worse, failed):
        assert f"balanced_accuracy: worse since {commits[1]}" in run.data.tags["changes"]
    status, output = repo.run("history", "--method", "gated")
    rows = re.split(f" (?:{'|'.join(commits)}) ", output)[1:]
    assert status == 0 and [row.split()[0][5:] for row in rows[:2]] == ["", "▼"]
    assert rows[2].startswith("error on d")


def test_a_failed_check_gives_the_command_that_finds_the_commit(repo):
    run_git("add", "baseline.json"), run_git("commit", "-m", "gate")
    good = run_git("rev-parse", "--short", "HEAD")
    repo.edit("return sign", "return -sign")
    run_git("commit", "-am", "harm")
    assert "bisect" not in repo.check("--method", "gated")[1]
    run_git("commit", "--allow-empty", "-m", "later")
    status, output = repo.check("--method", "gated")
    assert status == 1 and "2 commits have followed the baseline" in output
    again = "fsbench check baseline.json --config-dir conf --method=gated --tolerance=runtime=inf"
    assert f"git bisect start HEAD {good} && git bisect run {again};" in output


def test_history_does_not_flag_the_last_of_several_commits_alone(repo):
    run_captured = ["run", "--config-dir", "conf", "method=gated", *STUDY[1:], "dataset.path=d.csv"]
    good = run_git("rev-parse", "--short=7", "HEAD")
    repo.run(*run_captured)
    repo.edit("return sign", "return -sign")
    run_git("commit", "-am", "harm"), run_git("commit", "--allow-empty", "-m", "later")
    repo.run(*run_captured)
    assert f"2 commits since {good}" in repo.run("history")[1]


def test_a_metric_that_becomes_undefined_is_a_regression(repo):
    keep_all = ["method.k=6", "--method", "anova", "--tolerance", "subset_size=inf,score=inf"]
    status, text = repo.check(*keep_all)
    assert status == 1 and "anova d stability ok undefined" in text
    assert repo.check(*keep_all, "--tolerance", "stability=inf")[0] == 0


def test_a_cell_that_fails_only_under_later_seeds_has_not_recovered(repo):
    seed = "str(np.random.get_state()[1][0])"
    repo.edit("# Start.", f"print({seed}, file=open('seeds', 'a'))")
    assert repo.check()[0] == 0
    baseline = json.loads((repo.directory / "baseline.json").read_text())
    baseline["methods"]["gated"]["cells"]["d"] = {"status": "error"}
    (repo.directory / "baseline.json").write_text(json.dumps(baseline))
    repo.edit(f"print({seed}, file=open('seeds', 'a'))", f"assert {seed} in open('seeds').read()")
    text = repo.check()[1]
    assert "Failing, as in the baseline: gated on d" in text and "Improvements" not in text


def test_a_check_that_cannot_compare_leaves_no_earlier_verdict(repo):
    assert repo.check("--junit", "gate.xml")[0] == 0
    (repo.directory / "baseline.json").write_text("{")
    assert repo.check("--junit", "gate.xml")[0] == 2
    assert (repo.directory / "gate.xml").read_text() == ""
