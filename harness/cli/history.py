"""fsbench history"""

from argparse import Namespace
from dataclasses import replace

from rich.text import Text

from ..errors import UsageError
from ..gate.check_history import apply_tolerances, group_checks
from ..gate.criteria import parse_given_tolerances, parse_tolerances
from ..gate.history import (
    HEADERS,
    Revision,
    append_reused_results,
    format_history_rows,
    group_revisions,
)
from ..gate.output import build_rich_table
from ..gate.plot import draw_history
from ..name_filter import filter_names
from ..report.figures.style import export_figure
from ..report.text import escape_unprintable
from ..track.reader import read_checks, read_history, read_study
from .common import PipeConsole, make_stderr_console, resolve_location

_MAX_PLOTTED_SERIES = 12
_LEGEND = (
    "▼ worse or ▲ better on some dataset; ◆ both. In a series of checks, they mark where a "
    "significant change left the baseline's tolerance band. In a series of `fsbench run`, they "
    "mark a step beyond the tolerance, not tested against noise. + marks uncommitted changes."
)


def main(options: Namespace) -> int:
    if options.plot and options.plot.suffix not in (".svg", ".pdf"):
        raise UsageError(f"--plot takes a .svg or .pdf file, not {options.plot}.")
    histories = _read_series(options)
    by_change_count = sorted(
        histories, key=lambda name: -sum(len(r.changes) for r in histories[name])
    )
    plotted = {
        method: histories[method] for method in sorted(by_change_count[:_MAX_PLOTTED_SERIES])
    }
    file = options.plot or resolve_location(options).output / "history.svg"
    file.parent.mkdir(parents=True, exist_ok=True)
    (content,) = export_figure(lambda: draw_history(plotted), [file.suffix[1:]]).values()
    file.write_bytes(content)

    console = PipeConsole()
    for method, history in histories.items():
        console.print(Text(escape_unprintable(method), "bold"))
        console.print(
            build_rich_table(HEADERS, format_history_rows(history), range(2, len(HEADERS) - 1)), ""
        )
    console.print(Text(_LEGEND, "dim"))
    part = f" of the {len(plotted)} series that moved most" if plotted != histories else ""
    make_stderr_console().print(f"Plot{part}: {file}")
    return 0


def _read_series(options: Namespace) -> dict[str, list[Revision]]:
    """Return the series of the study's runs, then those of its checks."""
    location, given_tolerances = (
        resolve_location(options),
        parse_given_tolerances(options.tolerance),
    )
    name, checks = read_checks(location, options.study)
    records = [*read_history(location, name)]
    # A store in CI may hold checks alone.
    current = read_study(location, name).results if records or not checks else ()
    runs = append_reused_results([*records], current)
    cells = {(result.method.label, result.dataset.name) for _, result in runs}
    cells |= {(cell.method, cell.dataset) for _, check in checks for cell in check.cells}
    methods = filter_names("method", options.method, {method for method, _ in cells})
    datasets = filter_names("dataset", options.dataset, {dataset for _, dataset in cells})
    runs = [(t, r) for t, r in runs if r.method.label in methods and r.dataset.name in datasets]
    for index, (time, check) in enumerate(checks):
        kept = tuple(c for c in check.cells if c.method in methods and c.dataset in datasets)
        checks[index] = time, apply_tolerances(replace(check, cells=kept), given_tolerances)
    series = group_revisions(runs, parse_tolerances(options.tolerance)) | group_checks(checks)
    if not series:
        raise UsageError(f"Study '{name}' ran none of these methods on these datasets.")
    return series
