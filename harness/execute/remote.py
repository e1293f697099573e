"""The part of the Dask engine that runs on a Dask worker, and delegates to a `WorkerProcess`."""

import shutil
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from distributed import get_worker

from ..protocol.limits import Limits
from .task import Outcome, Task
from .worker_process import WorkerProcess, get_import_path

DATA, MODULES = "data", "modules"
_processes: dict[Path, list[WorkerProcess]] = {}
_idle: dict[Path, list[WorkerProcess]] = {}
_lock = threading.Lock()


def run_batch(
    study: str, limits: Limits, tasks: Sequence[Task], needed: list[str], files: dict[str, bytes]
) -> list[Outcome] | None:
    """The outcomes, or None if this worker has not been sent their files."""
    directory = _get_study_directory(get_worker(), study)
    with _lock:
        for name, content in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            if not (directory / name).exists():
                (directory / name).write_bytes(content)
        if not all((directory / name).exists() for name in needed):
            return None
        idle = _idle.setdefault(directory, [])
        if not idle:
            (directory / MODULES).mkdir(exist_ok=True)
            idle.append(
                WorkerProcess(
                    directory / DATA, limits, [str(directory / MODULES), *get_import_path()]
                )
            )
            _processes.setdefault(directory, []).append(idle[0])
        process = idle.pop()
    try:
        return process.run(tasks)
    finally:
        idle.append(process)


def close_study(study: str, dask_worker: Any) -> None:
    directory = _get_study_directory(dask_worker, study)
    _idle.pop(directory, None)
    for process in _processes.pop(directory, ()):
        process.close()
    shutil.rmtree(directory, ignore_errors=True)


def list_required_files(task: Task, *, with_modules: bool) -> dict[str, str]:
    """Map each file's path on a worker to its path in the parent, relative to the snapshots."""
    user_files = task.component.code.user_files if with_modules else {}
    modules = {f"{MODULES}/{name}": path for name, path in user_files.items()}
    return modules | {f"{DATA}/{task.step.resample.data}": task.step.resample.data}


def _get_study_directory(worker: Any, study: str) -> Path:
    return Path(worker.local_directory) / f"fsbench-{study}"
