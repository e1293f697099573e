"""The child process in which tasks run, whichever the engine."""

import faulthandler
import fcntl
import gc
import os
import platform
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from numba.core import event

from ...methods.core.base import NotApplicable
from ..components import build_evaluator, build_template
from ..fingerprint import CodeFingerprinter
from ..results import Status
from ..unavailable_libraries import LibraryUnavailable, detect_unavailable_library
from .clock import CLOCK
from .fold_cache import load_fold_data
from .inputs import Inputs
from .selection import Select, Selection
from .task import Outcome, Task
from .tracing import Tracer


class _Listener(event.Listener):
    def __init__(self, start: Callable[[], None], end: Callable[[], None] = lambda: None) -> None:
        self.start, self.end = start, end

    def on_start(self, _: object) -> None:
        self.start()

    def on_end(self, _: object) -> None:
        self.end()


class Worker:
    def __init__(self, snapshot_directory: Path) -> None:
        self.snapshot_directory = snapshot_directory
        self._built: dict[str, Any] = {}
        self._fingerprinter = CodeFingerprinter()
        self._tracer = Tracer()

    def run(self, task: Task) -> Outcome:
        outcome = self._execute_task(task)
        inputs = outcome.inputs or self._tracer.get_inputs(task.component)
        return replace(outcome, key=task.key, inputs=inputs)

    def _execute_task(self, task: Task) -> Outcome:
        """Errors go back as text, since not every exception survives pickling."""
        start, tracing = CLOCK.read_time(), self._tracer.trace(task.component)
        try:
            fold_data = load_fold_data(task.step.resample, self.snapshot_directory)
            with _terminate_forked_children(), detect_unavailable_library(), tracing:
                value = task.step.run(self._build(task), fold_data)
        except LibraryUnavailable as error:
            inputs = Inputs(untraceable_reason="needs a library that cannot be imported")
            return Outcome("skipped", reason=str(error), inputs=inputs)
        except NotApplicable as error:
            return Outcome("skipped", reason=str(error))
        except (Exception, SystemExit) as error:
            reason = " ".join(f"{type(error).__name__}: {error}".split())[:500]
            status: Status = "memory" if isinstance(error, MemoryError) else "error"
            return Outcome(status, reason=reason, traceback=traceback.format_exc())
        if isinstance(value, Selection):
            value = replace(value, machine=f"{platform.node()} ({platform.machine()})")
        return Outcome("ok", value, CLOCK.read_time() - start)

    def _build(self, task: Task) -> Any:
        if task.batch_key not in self._built:
            with CLOCK.suspend():
                self._check_code(task)
                build = build_template if isinstance(task.step, Select) else build_evaluator
                self._built[task.batch_key] = build(task.component.config)
        return self._built[task.batch_key]

    def _check_code(self, task: Task) -> None:
        """A result from other code must not be kept under this task's key."""
        expected = task.component.code
        actual = self._fingerprinter.fingerprint(expected.roots)
        if actual.digest != expected.digest:
            versions = [
                f"{name} {actual.versions.get(name, 'missing')}, not {version}"
                for name, version in expected.versions.items()
                if actual.versions.get(name) != version
            ]
            cause = "; ".join(versions) or "source that differs from that at the study's start"
            raise RuntimeError(f"The worker on {platform.node()} has {cause}.")


@contextmanager
def _terminate_forked_children() -> Iterator[None]:
    """A child that a method forks exits on leaving the block, and never acts as the worker."""
    worker_pid, exit_code = os.getpid(), 1
    try:
        yield
        exit_code = 0
    except SystemExit as error:
        exit_code = error.code if isinstance(error.code, int) else int(error.code is not None)
        raise
    finally:
        if os.getpid() != worker_pid:
            os._exit(exit_code)


def _terminate_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    # The garbage collector was disabled during the imports, whose objects are permanent.
    gc.freeze()
    gc.enable()
    descriptor, snapshot_directory = int(sys.argv[1]), Path(sys.argv[2])
    # The thread needs the GIL, which a method may hold. On Linux, SIGIO ends the group without it.
    fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)
    threading.Thread(target=_terminate_with_parent, daemon=True).start()
    faulthandler.enable(all_threads=False)
    faulthandler.register(signal.SIGUSR1)
    warnings.simplefilter("ignore")
    parent = Connection(descriptor)
    # Neither a program that a method starts nor a child that it forks gets the channel.
    os.set_inheritable(descriptor, False)
    os.register_at_fork(after_in_child=parent.close)
    worker_pid = os.getpid()

    def send_event(name: str) -> None:
        if os.getpid() == worker_pid:
            parent.send(name)

    CLOCK.on_event = send_event
    event.register("numba:compiler_lock", _Listener(CLOCK.pause, CLOCK.resume))
    event.register("numba:compile", _Listener(lambda: send_event("compile")))
    worker = Worker(snapshot_directory)
    while True:
        for task in parent.recv():
            parent.send(outcome := worker.run(task))
            if outcome.status != "ok":
                break
