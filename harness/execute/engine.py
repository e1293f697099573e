"""Where tasks run. An engine takes one batch for each of its slots at a time."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

import joblib

from ..errors import UsageError
from ..plan.settings import EngineSettings
from ..protocol.limits import Limits
from .task import Outcome, Task
from .worker_process import WorkerProcess, get_import_path


class Engine(Protocol):
    def count_slots(self) -> int:
        """Return the number of batches that can run concurrently now."""

    def describe_activity(self) -> str:
        """Return the reason for a delay, such as compilation, or an empty string."""

    def submit(self, tasks: Sequence[Task]) -> Future[list[Outcome]]:
        """Outcomes for the first few tasks, perhaps none. The caller submits the rest again."""

    def close(self) -> None: ...


class LocalEngine:
    def __init__(self, workers: int, snapshot_directory: Path, limits: Limits) -> None:
        self._all = [
            WorkerProcess(snapshot_directory, limits, get_import_path()) for _ in range(workers)
        ]
        self._idle = list(self._all)
        self._threads = ThreadPoolExecutor(workers)

    def count_slots(self) -> int:
        return len(self._all)

    def describe_activity(self) -> str:
        compiling = any(worker.compiling for worker in self._all)
        return "Compiling kernels, once for this install" if compiling else ""

    def submit(self, tasks: Sequence[Task]) -> Future[list[Outcome]]:
        return self._threads.submit(self._run, tasks)

    def close(self) -> None:
        for worker in self._all:
            worker.close()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _run(self, tasks: Sequence[Task]) -> list[Outcome]:
        worker = self._idle.pop()
        try:
            return worker.run(tasks)
        finally:
            self._idle.append(worker)


def has_remote_workers(settings: EngineSettings) -> bool:
    """Whether workers may see other files and environment variables than this process."""
    return settings.name == "slurm" or (settings.name == "dask" and bool(settings.address))


def open_engine(settings: EngineSettings, snapshot_directory: Path, limits: Limits) -> Engine:
    """Start the engine that `settings` names, with workers that enforce `limits`."""
    workers = settings.workers or joblib.cpu_count()
    if settings.name == "local":
        return LocalEngine(workers, snapshot_directory, limits)
    try:
        from .cluster import DaskEngine
    except ImportError as error:
        needs = f"engine={settings.name} needs {error.name}"
        raise UsageError(f"{needs}. Install fsbench with the extra 'cluster'.") from error
    return DaskEngine(settings, workers, snapshot_directory, limits, has_remote_workers(settings))
