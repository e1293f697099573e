"""A persistent single-threaded child process, killed if a task exceeds the timeout or memory limit.

Process pools cannot serve here: their time limits include compilation, and they have no limit on
resident memory.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path

import psutil

from ..protocol.limits import Limits
from ..results import Status
from .inputs import WORKER_VARIABLES
from .task import Outcome, Task

_START = f"import gc; gc.disable(); from {__package__}.worker import main; main()"
_POLL_S = 0.05


def get_import_path() -> list[str]:
    return [str(Path(entry).absolute()) for entry in sys.path]


class WorkerProcess:
    def __init__(
        self, snapshot_directory: Path, limits: Limits, import_path: Sequence[str]
    ) -> None:
        self.snapshot_directory, self.limits, self.import_path = (
            snapshot_directory,
            limits,
            import_path,
        )
        self.compiling = False
        self._child: _Child | None = None
        self._closed = False
        self._lock = threading.Lock()

    def run(self, tasks: Sequence[Task]) -> list[Outcome]:
        """Outcomes in order, up to the first that is not `ok`. The caller submits the rest anew."""
        with self._lock:
            if self._closed:
                return []
            child = self._child = self._child or _Child(self.snapshot_directory, self.import_path)
        outcomes: list[Outcome] = []
        with suppress(OSError):
            child.pipe.send(list(tasks))
        while len(outcomes) < len(tasks) and (not outcomes or outcomes[-1].status == "ok"):
            outcome = self._wait_for_outcome(child, tasks[len(outcomes)].key)
            if child.process.returncode is not None:
                self._child = None
                # An earlier task may be the cause, so a crash counts only in a new process.
                return (
                    outcomes if child.used and outcome.status != "timeout" else [*outcomes, outcome]
                )
            child.used = True
            outcomes.append(outcome)
        return outcomes

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._child is not None:
                self._child.kill()

    def _wait_for_outcome(self, child: "_Child", key: str) -> Outcome:
        seconds, gigabytes = self.limits.seconds, self.limits.memory_gb
        elapsed, running, last = 0.0, False, time.monotonic()
        while True:
            try:
                message = child.pipe.recv() if child.pipe.poll(_POLL_S) else None
            except (EOFError, OSError):
                return child.report_crash()
            now = time.monotonic()
            elapsed, last = elapsed + running * (now - last), now
            if isinstance(message, Outcome):
                self.compiling = False
                if message.key != key:
                    return child.stop("error", f"The worker answered {message.key}, not {key}.")
                return message
            if message == "start":
                elapsed, running = 0.0, True
            elif message in ("pause", "resume"):
                running, self.compiling = message == "resume", False
            elif message == "compile":
                self.compiling = True
            elif child.process.poll() is not None:
                return child.report_crash()
            if seconds is not None and elapsed > seconds:
                return child.stop("timeout", f"A task ran past limits.seconds={seconds:g}.")
            if gigabytes is not None and child.measure_resident_bytes() > gigabytes * 1e9:
                return child.stop("memory", f"A task grew past limits.memory_gb={gigabytes:g}.")


class _Child:
    def __init__(self, snapshot_directory: Path, import_path: Sequence[str]) -> None:
        self.used = False
        self.pipe, child_pipe = Pipe()
        self._log = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        # With a session of its own, it misses the terminal's Ctrl-C and dies with its children.
        # It ends itself when its stdin closes, so that it never outlives a killed parent.
        self.process = subprocess.Popen(
            [sys.executable, "-Pc", _START, str(child_pipe.fileno()), str(snapshot_directory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._log,
            pass_fds=[child_pipe.fileno()],
            start_new_session=True,
            env=os.environ | WORKER_VARIABLES | {"PYTHONPATH": os.pathsep.join(import_path)},
        )
        child_pipe.close()
        self._process_tree = [psutil.Process(self.process.pid)]
        self._measured = self._counted = time.monotonic()
        self._resident = 0

    def measure_resident_bytes(self) -> int:
        """Bytes held by the process and those that it started."""
        now = time.monotonic()
        if now - self._measured >= _POLL_S / 2:
            with suppress(psutil.Error):
                if now - self._counted > 1:
                    self._counted = now
                    self._process_tree[1:] = self._process_tree[0].children(recursive=True)
                self._measured = now
                self._resident = sum(
                    p.memory_info().rss for p in self._process_tree if p.is_running()
                )
        return self._resident

    def stop(self, status: Status, reason: str) -> Outcome:
        written = os.fstat(self._log.fileno()).st_size
        self.process.send_signal(signal.SIGUSR1)
        time.sleep(_POLL_S * 2)
        self.kill()
        return Outcome(status, reason=reason, traceback=self._read_stderr(written))

    def report_crash(self) -> Outcome:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)
        self.kill()
        code = self.process.returncode
        how = f"was ended by {signal.Signals(-code).name}" if code < 0 else f"exited with {code}"
        hint = ", perhaps for lack of memory" if code == -signal.SIGKILL else ""
        return Outcome("error", reason=f"The worker {how}{hint}.", traceback=self._read_stderr(0))

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def _read_stderr(self, start: int) -> str:
        self._log.seek(start)
        return self._log.read()[-8000:]
