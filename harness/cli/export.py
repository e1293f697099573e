"""fsbench export"""

from argparse import Namespace

from ..exchange.export_file import write_export
from ..report.text import format_count
from ..track.reader import read_study
from .common import make_stderr_console, resolve_location


def main(options: Namespace) -> int:
    study = read_study(
        resolve_location(options),
        options.study,
        everything=options.all,
        methods=options.method,
        datasets=options.dataset,
    )
    write_export(study, options.file.expanduser())
    cells = format_count(len(study.results), "cell")
    make_stderr_console().print(f"Wrote {cells} of study '{study.name}' to {options.file}.")
    return 0
