"""Ways to run a study in a test: in this process, or as the real command."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import Future
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from unittest import mock

import pandas as pd
from rich.console import Console

from fsbench.harness.execute import runner
from fsbench.harness.execute.compute import compute_cells
from fsbench.harness.execute.worker import Worker
from fsbench.harness.fit.procedure import fit_plan, plan_fit
from fsbench.harness.measure.study import Study
from fsbench.harness.plan.methods import instantiate_method
from fsbench.harness.plan.plan import plan_study
from fsbench.harness.plan.repository import ConfigRepository
from fsbench.harness.plan.sweep import resolve_method_choices

QUICK = ["protocol.folds=3", "stability.resamples=2", "curve=[]", "evaluator=linear"]
FSBENCH = str(Path(sys.executable).with_name("fsbench"))
METHODS = ConfigRepository().list_options("method")


@cache
def build_templates():
    templates = {
        choice.name: instantiate_method(choice)
        for choice in resolve_method_choices(ConfigRepository(), METHODS, {})
    }
    # Knockoff+ selects ten columns or none, and the shared tests have one relevant column.
    templates["knockoffs"].set_params(offset=0)
    return templates


class InlineEngine:
    """The real task function, without the seconds that a child process takes to start."""

    def __init__(self, directory, log):
        self.worker, self.log = Worker(directory), log

    def count_slots(self):
        return 1

    def describe_activity(self):
        return ""

    def submit(self, tasks):
        self.log.append(tasks[0])
        future = Future()
        future.set_result([self.worker.run(tasks[0])])
        return future

    def close(self):
        pass


def compute_study(output, *overrides, data=None, config_dir=None, log=None, inline=True):
    """A study without tracking or a report. `log` gets each task that runs inline."""
    plan = plan_study([f"output={output}", *overrides], config_dir, data)
    with use_inline_engine(log) if inline else nullcontext():
        return Study("test", tuple(compute_cells(plan, Console(quiet=True))))


def fit_inline(output, frame, *overrides, log=None):
    """A fitted model that is neither saved nor logged."""
    plan = plan_fit([f"output={output}", *overrides], None, frame, lambda text: None)
    with use_inline_engine(log), runner.Runner(plan, Console(quiet=True)) as inline_runner:
        return fit_plan(plan, inline_runner)


def use_inline_engine(log=None):
    tasks = [] if log is None else log
    return mock.patch.object(runner, "open_engine", lambda _, path, __: InlineEngine(path, tasks))


def run_fsbench(*arguments, cwd=None, env=None, **options):
    return subprocess.run(
        [FSBENCH, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=600,
        **options,
    )


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(textwrap.dedent(text), encoding="utf-8")
    return directory


def assert_same_results(one, other):
    """In everything but timings."""
    for name in ("cells", "folds", "selections", "curves"):
        frames = [
            getattr(study, name).drop(columns=["runtime_s", "run_id"], errors="ignore")
            for study in (one, other)
        ]
        pd.testing.assert_frame_equal(*frames, check_exact=True)
