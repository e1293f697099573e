"""Trials too long for the tests: `python -m benchmarks.survival kills|size`.

`size` runs 3,000 small cells. On a busy machine, the parent stays under 0.75 GB, the fully cached
study takes 8 s, and its HTML report 13 s.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from mlflow import MlflowClient

from fsbench.harness import load_study
from tests.support.studies import assert_same_results

from .commands import FSBENCH, run_command

FILTERS = "variance,pearson,spearman,anova,chi2,mutual_info,gain_ratio,mrmr,jmi,cmim,fcbf,cfs"


def measure_kills(directory: Path, count: int = 30) -> None:
    """SIGKILL a study at random moments of its life, resuming each time, and then let it end."""
    study = [f"method={FILTERS},forest,forward,lasso", "dataset=wine,wdbc,friedman1,monk1"]
    lifetime = run_command("run", f"output={directory / 'expected'}", *study).seconds
    expected, rng = load_study(directory / "expected"), np.random.default_rng(0)
    killed = rounds = 0
    while killed < count:
        output, rounds = directory / f"round{rounds}", rounds + 1
        while killed < count:
            run = [FSBENCH, "run", f"output={output}", *study]
            process = psutil.Popen(run, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            try:
                assert process.wait(rng.uniform(0.05, 0.9) * lifetime) == 0
                break
            except psutil.TimeoutExpired:
                children = process.children(recursive=True)
                process.kill()
                killed += 1
                assert not psutil.wait_procs([process, *children], timeout=10)[1]
        run_command("run", f"output={output}", *study)
        assert_same_results(expected, load_study(output))
        client = MlflowClient(f"sqlite:///{output}/mlflow.db")
        runs = client.search_runs([client.get_experiment_by_name("default").experiment_id])
        assert {run.info.status for run in runs} == {"FINISHED"}
        assert len(runs) == len(expected.results) + 1
    print(
        f"{killed} kills over {rounds} studies: each equals the undisturbed one, a run to a cell."
    )


def measure_large_study(directory: Path) -> None:
    """3,000 cells: stopped on the way, resumed, run again from the cache, and reported."""
    study = [
        f"output={directory}",
        f"method={FILTERS}",
        "dataset=linear",
        "dataset.seed=range(250)",
    ]
    study += ["dataset.rows=100", "evaluator=linear"]
    process = psutil.Popen([FSBENCH, "run", *study], stderr=subprocess.DEVNULL)
    time.sleep(30)
    process.kill()
    for name, arguments in (
        ("Resumed after 30 s", ["run", *study]),
        ("Fully cached", ["run", *study]),
        ("Report as HTML", ["report", f"--output={directory}", "--format=html"]),
    ):
        cost = run_command(*arguments)
        print(f"{name}: {cost.seconds:.0f} s, parent {cost.parent_gb:.2f} GB", flush=True)
    print(load_study(directory).cells.status.value_counts().to_string())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        {"kills": measure_kills, "size": measure_large_study}[sys.argv[1]](
            Path(temporary_directory)
        )
