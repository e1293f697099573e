"""fsbench import"""

from argparse import Namespace

from ..exchange.importing import import_file
from ..report.text import format_count
from .common import make_stderr_console, resolve_location


def main(options: Namespace) -> int:
    console, location = make_stderr_console(), resolve_location(options)
    outcome = import_file(options.file.expanduser(), location, options.study)
    name, cells = outcome.study.name, format_count(len(outcome.study.results), "cell")
    if outcome.is_new:
        console.print(f"Imported {cells} as study '{name}' into {location}.")
        console.print(f"Report: {location.output / name / 'report.html'}")
    else:
        console.print(f"Study '{name}' in {location} has the file's {cells}. Nothing changed.")
    return 0
