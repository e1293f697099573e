"""The execution loop of `run`, `select`, `check` and `fit`, which differ in their workflows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from typing import Self

from rich.console import Console

from ..plan.plan import Plan
from ..results import CellResult
from .cache import Cache
from .cell import CellWorkflow
from .engine import Engine, has_remote_workers, open_engine
from .progress import Progress
from .scheduler import Scheduler

ResultCallback = Callable[[CellResult | None], None]
"""Called with each result, and with None between results. It may raise to stop the run."""


class Runner:
    """A context manager that runs workflows on the engine of `plan`, and shows their progress.

    The engine starts when a workflow first needs it, and serves all later calls of `run`. Unless
    `use_cache` is set, each call computes all its tasks and stores nothing.
    """

    def __init__(self, plan: Plan, console: Console, *, use_cache: bool = False) -> None:
        self.console = console
        self._plan, self._use_cache = plan, use_cache
        self._exit_stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exit_stack.close()

    def run(
        self, workflows: Sequence[CellWorkflow], on_result: ResultCallback = lambda result: None
    ) -> list[CellResult]:
        """Return a result for each of `workflows`, in their order."""
        path = self._plan.cache / "results.db" if self._use_cache else None
        is_remote = has_remote_workers(self._plan.settings.engine)
        results = {}
        with closing(Cache(path, has_remote_workers=is_remote)) as cache:
            for result in self._iter_results(workflows, cache):
                if result is not None:
                    results[result.key] = result
                on_result(result)
        return [results[workflow.key] for workflow in workflows]

    @cached_property
    def _engine(self) -> Engine:
        settings = self._plan.settings
        engine = open_engine(settings.engine, self._plan.cache / "data", settings.limits)
        return self._exit_stack.enter_context(closing(engine))

    def _iter_results(
        self, workflows: Sequence[CellWorkflow], cache: Cache
    ) -> Iterator[CellResult | None]:
        pending, cached_count = [], 0
        for workflow in workflows:
            if failure := workflow.cell.data.failure:
                yield workflow.build_result("error", failure)
            elif entry := cache.get(workflow.key, CellResult):
                cached_count += 1
                yield entry.value
            else:
                pending.append(workflow)
        self._report_cache_use(f"Cells: {len(pending):,} to compute, {cached_count:,} cached.")
        if not pending:
            return
        scheduler = Scheduler(self._engine, cache)
        with Progress(self.console, [workflow.cell.data.info for workflow in pending]) as progress:
            for result in scheduler.run(pending):
                progress.show(result, self._engine.describe_activity())
                yield result
        for name, reason in sorted(scheduler.untraceable_reasons.items()):
            self._report_cache_use(
                f"{name} {reason}, so its inputs are unknown and every run recomputes it."
            )

    def _report_cache_use(self, message: str) -> None:
        if self._use_cache:
            self.console.print(message, markup=False, highlight=False)
