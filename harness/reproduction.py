"""The shell commands, or the Python code, that reproduce a study or a report."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .store_location import Location, strip_credentials

_IMPORT = "from fsbench.harness import "


@dataclass(frozen=True)
class ReportOptions:
    """The options of `fsbench report` that change its content."""

    everything: bool = False
    methods: Sequence[str] | None = None
    datasets: Sequence[str] | None = None
    against: str | None = None
    metrics: Sequence[str] | None = None
    by: str | None = None
    reference: bool = False


def format_run_command(overrides: Sequence[str], config_dir: str | Path | None) -> str:
    options = [] if config_dir is None else ["--config-dir", str(config_dir)]
    return shlex.join(["fsbench", "run", *options, *map(strip_credentials, overrides)])


def split_command(command: str) -> tuple[list[str], str | None]:
    """The overrides and the config directory of a `format_run_command`."""
    arguments = shlex.split(command)[2:]
    return (arguments[2:], arguments[1]) if arguments[:1] == ["--config-dir"] else (arguments, None)


def format_run_code(
    overrides: Sequence[str], config_dir: str | Path | None, variable: str | None
) -> str:
    """Python code for a study, on the in-memory data that `variable` is to hold."""
    arguments = [repr([strip_credentials(override) for override in overrides])]
    arguments += [] if config_dir is None else [f"config_dir={str(config_dir)!r}"]
    arguments += [f"data={variable}"] if variable else []
    comment = f"  # {variable}: the data that this study was given" if variable else ""
    return f"{_IMPORT}run_study\nstudy = run_study({', '.join(arguments)}){comment}"


def is_python(command: str) -> bool:
    return command.startswith(_IMPORT)


def restore_data_argument(command: str, sources: set[str]) -> str:
    """Up to 0.3.0, a study of a DataFrame stored a shell command, which cannot supply the data."""
    if sources != {"frame"} or is_python(command):
        return command
    overrides, config_dir = split_command(command)
    # With a config directory, the user's own loader may have made the frame.
    return command if config_dir else format_run_code(overrides, None, "frame")


def format_report_command(location: Location, study: str, options: ReportOptions) -> str:
    arguments = ["fsbench", "report", *["--all"] * options.everything]
    arguments += ["--reference"] * options.reference
    values = {
        "study": [study],
        "output": [] if location.uri else [_shorten_path(location.output)],
        "tracking-uri": [strip_credentials(location.uri)] if location.uri else [],
        "method": options.methods or [],
        "dataset": options.datasets or [],
        "against": [options.against] if options.against else [],
        "metric": options.metrics or [],
        "by": [options.by] if options.by else [],
    }
    for name, option_values in values.items():
        for value in option_values:
            arguments += [f"--{name}={value}"] if value.startswith("-") else [f"--{name}", value]
    return shlex.join(arguments)


def format_reproduction(
    commands: Sequence[str], location: Location, study: str, options: ReportOptions
) -> str:
    """The `commands` that ran the cells, then the report of them; in Python if any command is."""
    if len(commands) < 2 and options == ReportOptions():
        return "".join(commands)
    if not any(map(is_python, commands)):
        return "\n".join([*commands, format_report_command(location, study, options)])
    runs = [c if is_python(c) else format_run_code(*split_command(c), None) for c in commands]
    arguments = [repr(_shorten_path(location.output)), repr(study)]
    arguments += [f"tracking_uri={strip_credentials(location.uri)!r}"] if location.uri else []
    arguments += ["all=True"] * options.everything + ["reference=True"] * options.reference
    arguments += [f"metric={list(options.metrics)!r}"] if options.metrics else []
    scope = options.methods, options.datasets
    loading = f"study = load_study({', '.join(arguments)})" + f".only{scope!r}" * any(scope)
    lines = [f"{_IMPORT}load_study, run_study", *(run.partition("\n")[2] for run in runs), loading]
    if options.against or options.by:  # Only the command line has these options.
        lines.append(f"# Then: {format_report_command(location, study, options)!r}")
    return "\n".join(lines)


def _shorten_path(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
