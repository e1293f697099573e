"""A study from end to end: execute its plan, log each finished cell, and write the report."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import BaseFileLock, FileLock
from rich.console import Console

from . import track  # noqa: F401 (sets environment variables before any worker starts)
from .execute.compute import compute_cells
from .measure.study import Study, validate_metric_names
from .plan.plan import Plan
from .report.archive import ArchivedReport
from .report.directory import write_report_directory
from .reproduction import ReportOptions, format_report_command
from .results import CellResult

if TYPE_CHECKING:
    from .track.tracker import Tracker

_SHUTDOWN_TIMEOUT_S = 1.0
"""How long an interrupted study waits for the MLflow run that is being written."""


def run_plan(plan: Plan, console: Console) -> Study:
    validate_metric_names(name for cell in plan.cells for name in cell.protocol.metric)
    _warn_about_default_name(plan, console)
    # One thread does all the tracking, so that a slow store never keeps the workers waiting.
    thread, stack = ThreadPoolExecutor(1), ExitStack()
    tracker = thread.submit(_open_tracker, plan, stack)
    recorded: dict[str, Future[CellResult]] = {}
    failures: list[BaseException] = []

    def log_result(result: CellResult | None) -> None:
        if failures:
            raise failures[0]
        if result is not None:
            recorded[result.key] = thread.submit(lambda: tracker.result().record(result))
            recorded[result.key].add_done_callback(record_failure)

    def record_failure(future: Future[Any]) -> None:
        if not future.cancelled() and (error := future.exception()):
            failures.append(error)

    tracker.add_done_callback(record_failure)
    try:
        results = tuple(recorded[r.key].result() for r in compute_cells(plan, console, log_result))
        study = Study(plan.settings.study, results, plan.command)
        with make_command_lock(plan.report_directory):
            archived = write_report_directory(study, plan.report_directory, archive=True)
            thread.submit(tracker.result().finish_study, study, plan.report_directory).result()
        if problem := tracker.result().problem:
            console.print(problem, markup=False, highlight=False)
        elif link := tracker.result().get_link("Leaderboard"):
            console.print(f"Leaderboard: {link}", markup=False, highlight=False, soft_wrap=True)
        if archived:
            _announce_archive(archived, plan, console)
        return study
    finally:
        for future in recorded.values():
            future.cancel()
        wait([thread.submit(stack.close)], _SHUTDOWN_TIMEOUT_S)
        thread.shutdown(wait=False)


def make_command_lock(report_directory: Path) -> BaseFileLock:
    """One lock for the report and MLflow, so that both end with the same of two commands."""
    report_directory.mkdir(parents=True, exist_ok=True)
    return FileLock(report_directory / ".command.lock")


def _announce_archive(archived: ArchivedReport, plan: Plan, console: Console) -> None:
    lines = [f"The earlier report is kept as {archived.directory / 'report.html'}"]
    if archived.has_other_cells:
        options = ReportOptions(everything=True)
        lines.append("To merge its comparable cells with these, run:")
        lines.append(f"  {format_report_command(plan.location, plan.settings.study, options)}")
    console.print("\n".join(lines), markup=False, highlight=False, soft_wrap=True)


def _warn_about_default_name(plan: Plan, console: Console) -> None:
    """Scripts rely on the directory `default`, so an unnamed study is not renamed."""
    has_user_data = any(cell.data.info.source in ("file", "frame") for cell in plan.cells)
    if has_user_data and plan.settings.study == "default":
        console.print(
            f"Each unnamed study replaces the report in {plan.report_directory}. "
            "Add study=NAME to give this one its own report and MLflow experiment."
        )


def _open_tracker(plan: Plan, stack: ExitStack) -> "Tracker":
    from .track.tracker import Tracker  # Importing MLflow takes seconds, while the workers start.

    return stack.enter_context(Tracker(plan.location, plan.settings.study))
