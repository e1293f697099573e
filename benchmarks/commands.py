"""Run and time studies, through the command or in this process, on datasets of the catalog."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psutil
import yaml
from rich.console import Console

from fsbench.datasets import Dataset
from fsbench.harness.execute.compute import compute_cells
from fsbench.harness.measure.study import Study
from fsbench.harness.plan.plan import plan_study

FSBENCH = str(Path(sys.executable).with_name("fsbench"))


@dataclass
class Cost:
    seconds: float = 0
    parent_gb: float = 0
    worker_gb: float = 0
    """The largest of any one worker. Memory is sampled five times a second."""


@contextmanager
def measure_process(parent: psutil.Process) -> Iterator[Cost]:
    """The wall time of the block, and the memory of a process and its children during it."""
    cost, done = Cost(), threading.Event()

    def sample_memory() -> None:
        while not done.wait(0.2):
            with suppress(psutil.NoSuchProcess):
                cost.parent_gb = max(cost.parent_gb, parent.memory_info().rss / 1e9)
                for child in parent.children():
                    cost.worker_gb = max(cost.worker_gb, child.memory_info().rss / 1e9)

    threading.Thread(target=sample_memory).start()
    start = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        done.set()


def run_command(*arguments: object, statuses: tuple[int, ...] = (0,)) -> Cost:
    """Run `fsbench`, which must exit with one of `statuses`."""
    process = subprocess.Popen(
        [FSBENCH, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    with measure_process(psutil.Process(process.pid)) as cost:
        messages = process.communicate()[1].decode(errors="replace")
    if process.returncode not in statuses:
        raise RuntimeError(f"fsbench {arguments} exited with {process.returncode}:\n{messages}")
    return cost


def run_datasets(datasets: list[Dataset], *overrides: str) -> Study:
    """Run a study in this process, without tracking or a report."""
    with tempfile.TemporaryDirectory() as output:
        plan = plan_study([f"output={output}", *overrides], data=datasets)
        return Study("benchmark", tuple(compute_cells(plan, Console(quiet=True))))


def read_catalog() -> pd.DataFrame:
    """A row for each dataset of FSBENCH_TEST_DATA, by name, with its `path`."""
    data = Path(os.environ["FSBENCH_TEST_DATA"]).resolve()
    rows = pd.read_csv(data / "catalog.csv", index_col="name").fillna("")
    return rows.assign(path=[str(data / file) for file in rows.file])


def write_catalog_configs(directory: Path) -> Path:
    """Write a config directory in which `real_NAME` is each dataset of FSBENCH_TEST_DATA."""
    (directory / "dataset").mkdir(parents=True, exist_ok=True)
    for row in read_catalog().itertuples():
        config = {
            "defaults": ["file", "_self_"],
            "path": row.path,
            "target": row.target,
            "task": row.task,
            "drop": [name for name in row.columns_to_drop.split(";") if name],
        }
        (directory / "dataset" / f"real_{row.Index}.yaml").write_text(yaml.safe_dump(config))
    return directory
