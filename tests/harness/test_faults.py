"""Each fault is really caused, in real processes."""

import resource
import signal
import subprocess

import psutil
import pytest
from faulty import filter_running, read_call_pids, wait_until, write_faulty_configs
from mlflow import MlflowClient
from studies import FSBENCH, QUICK, assert_same_results, compute_study, run_fsbench

from fsbench.harness import load_study, run_study

SMALL = [*QUICK, "dataset=wine"]


@pytest.fixture
def own(tmp_path):
    return write_faulty_configs(tmp_path / "conf")


def start_study(tmp_path, own, *overrides):
    command = [FSBENCH, "run", "--config-dir", own, f"output={tmp_path / 'out'}", *overrides]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return psutil.Popen(command, text=True, **pipes)


def search_cell_runs(output):
    client = MlflowClient(f"sqlite:///{output}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("default").experiment_id])
    assert "RUNNING" not in {run.info.status for run in runs}
    return sorted(run.data.params["method"] for run in runs if "dataset" in run.data.params)


def test_a_method_that_misbehaves_marks_only_its_own_cell(tmp_path, own):
    expected = {
        "spins": ("timeout", "limits.seconds=2", "in spins"),
        "segfaults": ("error", "SIGSEGV", "in segfaults"),
        "exits": ("error", "exited with 3", ""),
        "raises": ("error", "KeyError: 'no such thing'", "in raises"),
        "compiles": ("ok", "", ""),
        "anova": ("ok", "", ""),
    }
    overrides = [f"method={','.join(expected)}", "limits.seconds=2", "engine.workers=1"]
    done = run_fsbench("run", "--config-dir", own, f"output={tmp_path}", *SMALL, *overrides)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    for result in load_study(tmp_path).results:
        status, reason, traceback = expected[result.method.name]
        assert result.status == status, result.reason
        assert reason in result.reason and traceback in result.traceback
    assert len(read_call_pids(own, "spins")) == len(read_call_pids(own, "raises")) == 1


def test_a_method_that_exhausts_memory_is_stopped(tmp_path, own):
    overrides = [*SMALL, "method=hoards,anova", "limits.memory_gb=0.8", "engine.workers=1"]
    hoards, anova = compute_study(tmp_path, *overrides, config_dir=own, inline=False).results
    assert (hoards.status, anova.status) == ("memory", "ok")
    assert "limits.memory_gb=0.8" in hoards.reason and "in hoards" in hoards.traceback


def test_a_failed_cell_is_tried_again_and_shown_once(tmp_path, own):
    overrides = [*SMALL, f"output={tmp_path}", "method=flaky", "engine.workers=1"]
    assert run_study(overrides, config_dir=own).cells.status.tolist() == ["error"]
    (own / "fixed").touch()
    assert run_study(overrides, config_dir=own).cells.status.tolist() == ["ok"]
    assert load_study(tmp_path, all=True).cells.status.tolist() == ["ok"]
    assert search_cell_runs(tmp_path) == ["flaky", "flaky"]


@pytest.mark.parametrize(
    ("how", "engine"),
    [(signal.SIGINT, "local"), (signal.SIGINT, "dask"), (signal.SIGKILL, "local")],
)
def test_a_stopped_study_leaves_no_process_behind(tmp_path, own, how, engine):
    study = start_study(
        tmp_path, own, *SMALL, "method=forks,spins", f"engine={engine}", "engine.workers=2"
    )
    wait_until(lambda: read_call_pids(own, "spins") and len(study.children(recursive=True)) == 3)
    family = study.children(recursive=True)
    study.send_signal(how)
    _, messages = study.communicate(timeout=60)
    wait_until(lambda: not filter_running(family), timeout=30)
    if how == signal.SIGINT:
        assert study.returncode == 130 and "Traceback" not in messages
        assert "run the same command to resume" in messages


def test_a_killed_study_resumes_where_it_was(tmp_path, own):
    overrides = [*SMALL, "method=anova,dawdles,mrmr", "stability.resamples=6", "engine.workers=1"]
    study = start_study(tmp_path, own, *overrides)
    wait_until(lambda: len(read_call_pids(own, "dawdles")) >= 6)
    study.kill()
    study.communicate()
    resumed = run_study([*overrides, f"output={tmp_path / 'out'}"], config_dir=own)
    assert 9 <= len(read_call_pids(own, "dawdles")) <= 9 + 3
    assert_same_results(resumed, compute_study(tmp_path / "calm", *overrides, config_dir=own))
    assert search_cell_runs(tmp_path / "out") == ["anova", "dawdles", "mrmr"]


def test_two_studies_write_to_one_new_output(tmp_path, own):
    overrides = [*SMALL, "method=anova,mrmr", "engine.workers=1"]
    both = [
        start_study(tmp_path, own, *overrides, f"study={name}") for name in ("default", "other")
    ]
    messages = [study.communicate()[1] for study in both]
    assert [study.returncode for study in both] == [0, 0], messages
    assert_same_results(*(load_study(tmp_path / "out", name) for name in ("default", "other")))


def test_a_disk_that_takes_no_more_gives_one_message_and_harms_nothing(tmp_path):
    overrides = [*SMALL, f"output={tmp_path}", "method=anova", "engine.workers=1"]
    before = run_study(overrides)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    done = run_fsbench("run", *overrides, "method=anova,mrmr", preexec_fn=limit_file_size)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "disk" in done.stderr.splitlines()[-1]
    assert_same_results(before, load_study(tmp_path))
    assert run_study([*overrides, "method=anova,mrmr"]).cells.status.tolist() == ["ok", "ok"]
