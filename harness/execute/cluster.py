"""The Dask engines: a cluster on loopback, a running scheduler, or jobs that Slurm starts."""

import logging
import math
import signal
import time
import uuid
import warnings
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import dask
from distributed import Client, KilledWorker, LocalCluster

from ..errors import UsageError, wrap_usage_errors
from ..plan.settings import EngineSettings
from ..protocol.limits import Limits
from .remote import close_study, list_required_files, run_batch
from .task import Outcome, Task

_CONNECT_S = 10
_WORKER_POLL_S = 0.5


class DaskEngine:
    """Submits each batch to a worker with a free thread, with the files that it lacks.

    So workers need no shared file system, and each receives a dataset once.
    """

    def __init__(
        self,
        settings: EngineSettings,
        workers: int,
        snapshot_directory: Path,
        limits: Limits,
        is_remote: bool,
    ) -> None:
        self._is_remote = is_remote
        self._snapshot_directory, self._limits, self._study = (
            snapshot_directory,
            limits,
            uuid.uuid4().hex,
        )
        self._threads: dict[str, int] = {}
        self._last_poll_time = 0.0
        self._running: dict[Future[list[Outcome]], tuple[str, Any]] = {}
        self._sent: dict[str, set[str]] = {}
        with ExitStack() as stack, wrap_usage_errors(f"engine={settings.name}"):
            stack.enter_context(dask.config.set({"distributed.worker.profile.enabled": False}))
            cluster: Any = settings.address or stack.enter_context(start_cluster(settings, workers))
            self._client = Client(cluster, timeout=_CONNECT_S, set_as_default=False)
            stack.callback(self._client.close)
            if settings.name == "slurm":
                cluster.scale(jobs=math.ceil(workers / settings.options["cores"]))
            self._stack = stack.pop_all()

    def count_slots(self) -> int:
        if time.monotonic() - self._last_poll_time > _WORKER_POLL_S:
            if self._client.status != "running":
                raise ConnectionError("Lost the Dask scheduler. Run the same command to resume.")
            self._threads, self._last_poll_time = self._client.nthreads(), time.monotonic()
        return sum(self._threads.values())

    def describe_activity(self) -> str:
        return "" if self._threads else "Waiting for workers"

    def submit(self, tasks: Sequence[Task]) -> Future[list[Outcome]]:
        self._running = {done: job for done, job in self._running.items() if not done.done()}
        busy = Counter(address for address, _ in self._running.values())
        address = max(self._threads, key=lambda a: self._threads[a] - busy[a], default="")
        sent = self._sent.setdefault(address, set())
        # Local workers import the user's modules in place, where their data files are too.
        needed = list_required_files(tasks[0], with_modules=self._is_remote)
        unsent = {name: path for name, path in needed.items() if name not in sent}
        files = {
            name: (self._snapshot_directory / path).read_bytes() for name, path in unsent.items()
        }
        sent |= set(files)
        with warnings.catch_warnings(action="ignore"):  # Dask warns of a dataset's size.
            # Bound in a partial, the arguments are not searched for Dask's own objects.
            job = self._client.submit(
                partial(run_batch, self._study, self._limits, tasks, list(needed), files),
                key=f"fsbench-{uuid.uuid4().hex}",
                workers=[address],
                allow_other_workers=True,
            )
        outcomes: Future[list[Outcome]] = Future()
        self._running[outcomes] = address, job
        job.add_done_callback(partial(self._finish, outcomes, sent, set(needed)))
        return outcomes

    def close(self) -> None:
        with self._stack, suppress(OSError, RuntimeError):
            if self._client.status == "running":
                self._client.cancel([job for _, job in self._running.values()])
                self._client.run(close_study, self._study, on_error="ignore")

    def _finish(
        self, outcomes: Future[list[Outcome]], sent: set[str], needed: set[str], job: Any
    ) -> None:
        try:
            batch_outcomes = job.result()
        except KilledWorker:
            outcomes.set_result([Outcome("error", reason="Each Dask worker that ran it was lost.")])
        except BaseException as error:
            cause = f"{type(error).__name__}: {error}"
            advice = "Workers need the same fsbench installed. Run the same command to resume."
            outcomes.set_exception(UsageError(f"The cluster failed ({cause}). {advice}"))
        else:
            if batch_outcomes is None:
                # Dask may run a batch on another worker than it was aimed at. The next one that
                # is aimed there takes the files along, wherever it lands.
                sent -= needed
            outcomes.set_result(batch_outcomes or [])


def start_cluster(settings: EngineSettings, workers: int) -> Any:
    """With no dashboard. The local kind listens on loopback alone."""
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    if settings.name == "slurm":
        # Importing it makes Ctrl-C exit with status 0, as if the study had finished.
        handler = signal.getsignal(signal.SIGINT)
        from dask_jobqueue.slurm import SLURMCluster

        signal.signal(signal.SIGINT, handler)
        options = {key: value for key, value in settings.options.items() if value is not None}
        options["scheduler_options"] = quiet | options.get("scheduler_options", {})
        # One Dask worker a job: its threads only monitor the worker processes that do the work.
        options = {"processes": 1, "nanny": False} | options
        return SLURMCluster(**options)
    # Threads of this process suffice as workers, for the same reason.
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        memory_limit=None,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.ERROR,
    )
