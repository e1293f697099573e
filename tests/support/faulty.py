"""Config files for methods that misbehave, and ways to watch a study's processes."""

import time
from contextlib import suppress

import psutil

_BODIES = {
    "hangs": "time.sleep(1000)",
    "spins": "re.match('(a*)*b', 'a' * 99)  # holds the GIL",
    "segfaults": "ctypes.string_at(0)",
    "exits": "os._exit(3)",
    "raises": "raise KeyError('no such thing')",
    "hoards": "kept = [np.ones(10**7) for _ in range(15)]; time.sleep(1000)",
    "forks": "subprocess.run([sys.executable, '-c', 'import time; time.sleep(1000)'])",
    "flaky": "Path(mark).with_name('fixed').read_text()",
    "dawdles": "print('chatter'); time.sleep(0.25)",
    "compiles": "numba.njit(slow_to_compile)()",
}
_HEAD = """
import ctypes, os, re, subprocess, sys, time
from pathlib import Path
import numba, numba.extending
import numpy as np

def stall():
    pass

@numba.extending.overload(stall)
def _stall():
    time.sleep(3)
    return lambda: None

def slow_to_compile():
    stall()
"""
_FUNCTION = """
def {name}(X, y, mark):
    with open(mark, "a") as calls:
        print(os.getpid(), file=calls)
    {body}
    return X.var(axis=0)
"""


def write_faulty_configs(directory):
    """Each method appends its process id to `directory / name` whenever it is called."""
    (directory / "method").mkdir(parents=True)
    functions = (_FUNCTION.format(name=name, body=body) for name, body in _BODIES.items())
    (directory / "misbehaving.py").write_text(_HEAD + "".join(functions))
    for name in _BODIES:
        config = f"_target_: misbehaving.{name}\nmark: {directory / name}"
        (directory / "method" / f"{name}.yaml").write_text(config)
    return directory


def read_call_pids(directory, name):
    return (directory / name).read_text().split() if (directory / name).exists() else []


def wait_until(condition, timeout=180):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.05)


def filter_running(processes):
    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if is_running(process)]
