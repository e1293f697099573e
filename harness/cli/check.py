"""fsbench check"""

import shlex
from argparse import Namespace
from pathlib import Path

from ..execute.runner import Runner
from ..gate.baseline import Baseline, read_baseline
from ..gate.check import Verdict, check_baseline
from ..gate.check_history import build_check_record
from ..gate.commits import count_commits_between, get_last_commit
from ..gate.criteria import parse_tolerances
from ..gate.findings import format_headline
from ..gate.output import print_verdict, render_junit, render_markdown
from ..gate.replay import Replay, replay_baseline
from ..name_filter import filter_names
from ..store_location import strip_credentials
from .common import PipeConsole, make_stderr_console


def main(options: Namespace) -> int:
    console, tolerances = make_stderr_console(), parse_tolerances(options.tolerance)
    for report in (options.markdown, options.junit):
        # A check that ends early must not leave an earlier verdict to be published.
        if report and report.is_file():
            report.write_text("")
    baseline = read_baseline(options.file)
    methods = filter_names("method", options.method, baseline.methods)
    datasets = filter_names("dataset", options.dataset, baseline.checksums)
    current = replay_baseline(baseline, options.overrides, options.config_dir).filter_cells(
        methods, datasets
    )
    with Runner(current.plan, console) as runner:
        verdict = check_baseline(baseline, current, runner, tolerances)
    directory, name = current.plan.location.output / "checks", current.plan.settings.study
    files = {
        options.markdown or directory / f"{name}.md": render_markdown(verdict),
        options.junit or directory / f"{name}.xml": render_junit(verdict),
    }
    for file, text in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    print_verdict(verdict, PipeConsole())
    console.print(f"Wrote {' and '.join(map(str, files))}.")
    written_files = [file for file in files if file.is_file()]
    if message := _log_verdict(verdict, baseline, current, options, written_files):
        console.print(message)
    if verdict.regressions and (advice := _format_bisect_advice(options)):
        console.print(advice)
    return int(bool(verdict.regressions))


def _format_command(options: Namespace) -> str:
    """Return the command of this check, without credentials and the paths of its reports."""
    arguments = ["fsbench", "check", str(options.file), *options.overrides]
    arguments += ["--config-dir", options.config_dir] if options.config_dir else []
    for name in ("method", "dataset", "tolerance"):
        arguments += [f"--{name}={value}" for value in getattr(options, name) or []]
    return strip_credentials(shlex.join(arguments))


def _format_bisect_advice(options: Namespace) -> str:
    """Return a `git bisect` command, if several commits follow that of the baseline file."""
    good_commit = get_last_commit(options.file)
    if (commits := count_commits_between(good_commit, "HEAD")) < 2:
        return ""
    command = _format_command(options)
    return (
        f"{commits} commits have followed the baseline. If the fault is in one, this finds it:\n"
        f"  git bisect start HEAD {good_commit} && git bisect run {command}; git bisect reset"
    )


def _log_verdict(
    verdict: Verdict, baseline: Baseline, current: Replay, options: Namespace, files: list[Path]
) -> str:
    """Log `verdict` to MLflow. Return an error message, a link to the history, or nothing."""
    from ..errors import UsageError
    from ..execute.compute import get_git_state
    from ..track.tracker import Tracker

    record = build_check_record(verdict, baseline, current, *get_git_state())
    counts = {
        "cells": len(verdict.old),
        "regressions": len(verdict.regressions),
        "improvements": len(verdict.improvements),
    }
    details = {
        "baseline": options.file.name,
        "summary": format_headline(verdict),
        "command": _format_command(options),
    }
    try:
        with Tracker(current.plan.location, current.plan.settings.study) as tracker:
            tracker.record_check(record, counts, details, files)
            link = tracker.get_link("History")
    except UsageError as error:
        return f"The verdict was not logged. {error}"
    return tracker.problem or (link and f"History: {link}")
