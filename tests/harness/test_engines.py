"""Every engine gives the same results."""

import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
from distributed import Client, LocalCluster
from faulty import filter_running, read_call_pids, wait_until, write_faulty_configs
from rich.console import Console
from studies import QUICK, assert_same_results, compute_study

from fsbench.harness import UsageError
from fsbench.harness.execute import cluster
from fsbench.harness.execute.final_selection import select_features
from fsbench.harness.plan.plan import plan_study
from fsbench.harness.plan.repository import ConfigRepository
from fsbench.harness.plan.sweep import expand_sweep

STUDY = ["method=random,mrmr,forest,genetic", "dataset=wine,friedman1", "stability.resamples=3"]


def test_one_worker_two_workers_and_dask_agree(tmp_path):
    one = compute_study(tmp_path / "one", *STUDY)
    assert set(one.cells.status) == {"ok"}
    for engine in ("local", "dask"):
        overrides = [*STUDY, f"engine={engine}", "engine.workers=2"]
        assert_same_results(one, compute_study(tmp_path / engine, *overrides, inline=False))


@pytest.fixture
def two_workers(tmp_path):
    """A scheduler, and two worker processes that know nothing of the study's directories."""
    with ExitStack() as stack:
        quiet = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
        scheduler = stack.enter_context(LocalCluster(n_workers=0, host="127.0.0.1", **quiet))
        workers = []
        for name in "ab":
            (tmp_path / name).mkdir()
            command = [
                sys.executable,
                "-m",
                "distributed.cli.dask_worker",
                scheduler.scheduler_address,
            ]
            command += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
            command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path / name}"]
            workers.append(psutil.Popen(command, cwd=tmp_path / name, stderr=subprocess.DEVNULL))
            stack.callback(
                lambda worker=workers[-1]: (
                    filter_running([worker]) and worker.kill(),
                    worker.wait(),
                )
            )
        with Client(scheduler) as client:
            client.wait_for_workers(2, timeout=120)
        yield scheduler.scheduler_address, workers


def test_a_lost_worker_costs_only_its_running_task(tmp_path, two_workers, monkeypatch):
    address, workers = two_workers
    own, sent = write_faulty_configs(tmp_path / "conf"), []
    submit = Client.submit

    def record_submission(client, call, **options):
        sent.extend((options["workers"][0], name) for name in call.args[-1])
        return submit(client, call, **options)

    monkeypatch.setattr(Client, "submit", record_submission)
    overrides = [*QUICK, "dataset=wine", "method=dawdles,anova", "stability.resamples=40"]
    remote = ["engine=dask", f"engine.address={address}", "limits.seconds=3"]
    with ThreadPoolExecutor(1) as thread:
        arguments = [tmp_path / "dask", *overrides, *remote]
        running = thread.submit(compute_study, *arguments, config_dir=own, inline=False)
        wait_until(lambda: len(set(read_call_pids(own, "dawdles"))) == 2 or running.done())
        family = workers[0].children(recursive=True)
        workers[0].kill()
        study = running.result(180)
    # One call is lost, and each worker may time its first call twice.
    assert 43 <= len(read_call_pids(own, "dawdles")) <= 43 + 3
    assert len(sent) == len(set(sent)) == 4
    assert_same_results(study, compute_study(tmp_path / "calm", *overrides, config_dir=own))

    limited = compute_study(
        tmp_path, *overrides, *remote, "method=hangs", config_dir=own, inline=False
    )
    assert limited.cells.status.tolist() == ["timeout"]
    wait_until(lambda: not filter_running(family + workers[1].children(recursive=True)), timeout=30)


def test_files_are_sent_again_when_dask_moves_a_batch(tmp_path, monkeypatch):
    submit, moved = Client.submit, []

    def submit_to_other_worker(client, call, *, workers, **options):
        """The first batch lands where it was aimed, and all later ones on the other worker."""
        moved.append(sorted(set(client.nthreads()) - set(workers)) if moved else workers)
        assert len(moved) < 10, "It keeps sending batches to a worker that lacks their files."
        return submit(client, call, workers=moved[-1], **options | {"allow_other_workers": False})

    monkeypatch.setattr(Client, "submit", submit_to_other_worker)
    monkeypatch.setattr(
        cluster.DaskEngine,
        "count_slots",
        lambda self, real=cluster.DaskEngine.count_slots: min(real(self), 1),
    )
    overrides = ["method=variance,random", "dataset=wine", "engine=dask", "engine.workers=2"]
    chosen = select_features(plan_study([*overrides, f"output={tmp_path}"]), Console(quiet=True))
    assert [cell.status for cell in chosen] == ["ok", "ok"]


def test_a_scheduler_that_is_not_there_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_S", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        overrides = [*QUICK, "method=anova", "dataset=wine", "engine=dask"]
        with pytest.raises(UsageError, match=address):
            compute_study(tmp_path, *overrides, f"engine.address={address}", inline=False)


def test_the_slurm_job_script_asks_for_what_the_config_says():
    options = ["queue=long", "cores=4", "memory=8GiB", "walltime='01:30:00'"]
    overrides = ["engine=slurm", "+engine.options.scheduler_options.host=127.0.0.1"]
    (point,) = expand_sweep(
        ConfigRepository(), overrides + [f"engine.options.{option}" for option in options]
    )
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    with cluster.start_cluster(point.settings.engine, 8) as slurm:
        script = slurm.job_script()
    assert signal.getsignal(signal.SIGINT) is on_ctrl_c
    for line in ("-p long", "--cpus-per-task=4", "--mem=8G", "-t 01:30:00", "--nthreads 4"):
        assert line in script
