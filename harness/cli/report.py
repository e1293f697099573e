"""fsbench report"""

import sys
from argparse import Namespace

from ..exchange.reference import add_reference, check_report_directory
from ..report.directory import write_report_directory
from ..report.formats import render_study
from ..report.metric_notes import describe_rescoring
from ..report.terminal import print_study
from ..track.leaderboard import repair_leaderboard
from ..track.reader import read_study
from .common import PipeConsole, resolve_location


def main(options: Namespace) -> int:
    study = read_study(
        resolve_location(options),
        options.study,
        everything=options.all,
        methods=options.method,
        datasets=options.dataset,
        against=options.against,
        metrics=options.metric,
        by=options.by,
        add_reference=add_reference if options.reference else None,
    )
    view = {"against": options.against, "by": options.by}
    if options.folder and options.reference:
        check_report_directory(options.folder, resolve_location(options).output / study.name)
    repair_leaderboard(resolve_location(options), study.name)
    if options.folder:
        # The directory may hold the study's own report, which another metric must not destroy.
        archived = write_report_directory(
            study, options.folder, archive=bool(options.metric or options.reference), **view
        )
        if archived:
            print(f"The earlier report is kept in {archived.directory}", file=sys.stderr)
    if options.format == "table":
        print_study(study, PipeConsole(), **view)
        return 0
    print(render_study(study, options.format, **view).rstrip("\n"))
    if options.format == "csv":  # The only format that has no room for this statement.
        lines = (line for part in study.by_protocol.values() for line in describe_rescoring(part))
        sys.stderr.writelines(f"{line}\n" for line in dict.fromkeys([*study.notes, *lines]))
    return 0
