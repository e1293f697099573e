"""The subcommands and their options, and the mapping from exceptions to exit statuses."""

import argparse
import errno
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module, metadata
from pathlib import Path

from ..errors import UsageError, make_unknown_name_error
from ..store_location import strip_credentials

FORMATS = ("table", "csv", "json", "markdown", "latex", "html")
GROUPINGS = ("rows", "features", "task", "classes", "nominal")
_COMMANDS = {
    "run": "Run a study, log it to MLflow and print the comparison table",
    "report": "Print a stored study",
    "export": "Write a stored study to one portable file",
    "import": "Add an exported study to a store, and write its report",
    "select": "Fit on all rows and print the chosen features",
    "fit": "Choose features and a model by nested cross-validation, and fit it on all rows",
    "predict": "Print a fitted model's predictions for the rows of a file, as CSV",
    "list": "Show the methods, datasets, evaluators, metrics, experiments and engines",
    "fetch": "Download a study's data ahead of time",
    "ui": "Serve the MLflow dashboards on loopback",
    "baseline": "Write a study's results to a file that later checks compare with",
    "check": "Run a baseline's study with the current code, and fail on a regression",
    "history": "Show methods' metrics across commits and versions",
}
_EXAMPLES = """examples:
  fsbench run
  fsbench run method=mrmr,boruta dataset=openml dataset.id=31,44
  fsbench run dataset=file dataset.path=data.csv dataset.target=outcome
  fsbench report --format latex

exit status: 0 done, 1 a cell ended in error or a check found a regression, 2 bad input"""


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports create a million long-lived objects, and collecting them costs a second or two.
    gc.set_threshold(100_000)
    try:
        status = dispatch_command(sys.argv[1:])
    except KeyboardInterrupt:
        resume = " Finished work is kept: run the same command to resume."
        print(f"\nStopped.{resume * (sys.argv[1:2] == ['run'])}", file=sys.stderr, flush=True)
        os._exit(130)  # sys.exit would wait for the tracking thread.
    gc.freeze()
    sys.exit(status)


def dispatch_command(arguments: Sequence[str]) -> int:
    try:
        options = _parse_arguments(arguments)
        # Each subcommand's module is imported lazily, to keep --help fast.
        module = "config" if getattr(options, "cfg", None) else options.verb
        status: int = import_module(f"{__package__}.{module}").main(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UsageError, OSError) as error:
        is_disk_full = getattr(error, "errno", 0) == errno.ENOSPC and "disk" not in str(error)
        advice = (
            ". The disk is full. Free some space and run the same command again." * is_disk_full
        )
        print(f"fsbench: {strip_credentials(str(error))}{advice}", file=sys.stderr)
        return 2
    return status


def build_parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """Return the top-level parser, and the parser of each subcommand by name."""
    parser = argparse.ArgumentParser(
        prog="fsbench",
        description="Benchmark feature-selection methods.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=metadata.version("fsbench"))
    subparsers = parser.add_subparsers(dest="verb", required=True, metavar="COMMAND")
    commands = {
        v: subparsers.add_parser(v, help=text, description=text) for v, text in _COMMANDS.items()
    }
    _add_options(commands)
    return parser, commands


def _parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser, commands = build_parsers()
    if not arguments or arguments[0].startswith("-"):
        return parser.parse_args(arguments or ["--help"])
    if arguments[0] not in commands:
        raise make_unknown_name_error("command", arguments[0], commands)
    namespace = argparse.Namespace(verb=arguments[0])
    options = commands[arguments[0]].parse_intermixed_args(arguments[1:], namespace)
    if getattr(options, "resolve", False) and not options.cfg:
        raise UsageError("--resolve needs --cfg job.")
    return options


def _add_options(commands: dict[str, argparse.ArgumentParser]) -> None:
    def add_option(names: str, *flags: str, **options: object) -> None:
        for name in names.split():
            commands[name].add_argument(*flags, **options)  # type: ignore[arg-type]

    add_option(
        "run select fit fetch",
        "overrides",
        nargs="*",
        metavar="OVERRIDE",
        help="KEY=VALUE[,VALUE...]",
    )
    add_option(
        "run select fit fetch list", "--config-dir", "-cd", metavar="DIR", help="your own configs"
    )
    add_option(
        "run select fetch",
        "-m",
        "--multirun",
        action="store_true",
        help="optional: commas always sweep",
    )
    add_option("run select fetch", "--cfg", "-c", choices=["job"], help="print the config and stop")
    add_option(
        "run select fetch", "--resolve", action="store_true", help="optional: --cfg always resolves"
    )
    add_option(
        "list", "group", nargs="?", help="method, dataset, evaluator, metric, experiment or engine"
    )
    stored, filtered = "report export ui baseline history", "report export check history"
    add_option(
        stored, "--output", type=Path, metavar="DIR", help="a run's output (default: results)"
    )
    add_option(stored, "--tracking-uri", metavar="URI", help="an MLflow store or server")
    add_option(stored, "--study", metavar="NAME", help="default: the one that ran last")
    add_option(
        "report export",
        "--all",
        action="store_true",
        help="add comparable cells of earlier commands",
    )
    add_option(
        "report", "--reference", action="store_true", help="add the reference study's methods"
    )
    add_option("report", "--format", choices=FORMATS, default="table", help="default: table")
    add_option(filtered, "--method", action="append", metavar="A,B", help="only these methods")
    add_option(filtered, "--dataset", action="append", metavar="A,B", help="only these datasets")
    add_option(
        "report", "--against", metavar="METHOD", help="the reference (default: the best method)"
    )
    add_option(
        "report",
        "--metric",
        action="append",
        metavar="A,B",
        help="rank by this stored metric; one for each task",
    )
    add_option("report", "--by", choices=GROUPINGS, help="also rank within groups of datasets")
    add_option(
        "report", "--folder", type=Path, metavar="DIR", help="also write CSVs, figures and HTML"
    )
    add_option(
        "baseline check", "file", type=Path, metavar="FILE", help="the baseline, a JSON file"
    )
    add_option("baseline check", "--config-dir", "-cd", metavar="DIR", help="your own configs")
    add_option("baseline", "--seeds", type=int, default=5, help="runs of each cell (default: 5)")
    add_option("check", "overrides", nargs="*", metavar="OVERRIDE", help="such as method_seed=7")
    add_option(
        "check history",
        "--tolerance",
        action="append",
        default=[],
        metavar="METRIC=VALUE",
        help="replace a default tolerance; inf ignores the metric",
    )
    add_option("check", "--markdown", type=Path, metavar="FILE", help="default: in OUTPUT/checks")
    add_option("check", "--junit", type=Path, metavar="FILE", help="default: in OUTPUT/checks")
    add_option(
        "history", "--plot", type=Path, metavar="FILE", help="SVG or PDF (default: in OUTPUT)"
    )
    add_option("export import", "file", type=Path, metavar="FILE", help="such as study.jsonl.xz")
    add_option("import", "--output", type=Path, metavar="DIR", help="default: results")
    add_option("import", "--tracking-uri", metavar="URI", help="an MLflow store or server")
    add_option("import", "--study", metavar="NAME", help="default: the name in the file")
    add_option("fit", "--model", type=Path, metavar="DIR", help="save an MLflow model here")
    add_option("predict", "model", type=Path, metavar="DIR", help="what fit --model wrote")
    add_option("predict", "file", type=Path, metavar="FILE", help="has the model's columns")
    add_option(
        "predict", "overrides", nargs="*", metavar="OVERRIDE", help="such as dataset.sheet=2"
    )
    add_option("ui", "--port", type=int, default=5000, help="default: 5000")
