"""fsbench baseline"""

import re
from argparse import Namespace

from ..errors import UsageError
from ..execute.runner import Runner
from ..gate.baseline import SEEDS, write_baseline
from ..gate.record import record_baseline, replan_study
from ..report.text import format_count, format_list
from ..track.reader import read_study
from .common import make_stderr_console, resolve_location


def main(options: Namespace) -> int:
    if options.seeds not in SEEDS:
        raise UsageError(f"--seeds takes {SEEDS[0]} to {SEEDS[-1]}, not {options.seeds}.")
    if options.file.is_dir():
        raise UsageError(f"{options.file} is a directory. Name a file, such as baseline.json.")
    console, location = make_stderr_console(), resolve_location(options)
    study = read_study(location, options.study)
    plan = replan_study(study, options.config_dir, location.output)
    console.print(f"Measuring study '{study.name}' under {options.seeds} seeds.")
    with Runner(plan, console) as runner:
        baseline = record_baseline(plan, runner, options.seeds)
    write_baseline(baseline, options.file)
    failed = [
        f"{label} on {dataset} ({sample.status})"
        for label, method in baseline.methods.items()
        for dataset, sample in method.cells.items()
        if sample.status not in ("ok", "skipped")
    ]
    if failed:
        console.print(f"These cells fail, so no check can guard them: {format_list(failed, 10)}.")
    if absolute_paths := [
        override for override in baseline.overrides if re.search(r"""[=,]['"]?/""", override)
    ]:
        console.print(
            f"The file names a path outside the working directory: "
            f"{format_list(absolute_paths)}. On another machine, "
            "give that override to `fsbench check` again."
        )
    console.print(f"Wrote {format_count(len(study.results), 'cell')} to {options.file}.")
    return 0
