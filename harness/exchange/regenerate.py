"""Run the reference study, and replace the file that the package ships.

python -m fsbench.harness.exchange.regenerate [OVERRIDE...]
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from ..cli.common import make_stderr_console
from ..errors import UsageError
from ..execute.compute import compute_cells
from ..measure.study import Study
from ..plan.plan import plan_study
from ..report.text import format_list
from ..results import CellResult, Fold
from .export_file import write_export
from .reference import REFERENCE_FILE

REFERENCE_MACHINE = "reference machine"
_PRESET = "experiment=reference"
_CURVE_DIGITS = 6


def regenerate_reference(overrides: Sequence[str], path: Path = REFERENCE_FILE) -> None:
    """`overrides` may locate the output and the OpenML server. The file does not record them."""
    console = make_stderr_console()
    plan = plan_study([_PRESET, *overrides], on_message=console.print)
    write_export(build_reference(compute_cells(plan, console)), path)
    console.print(f"Wrote {len(plan.cells)} cells to {path}: {path.stat().st_size:,} bytes.")


def build_reference(results: Sequence[CellResult]) -> Study:
    """Return the study to ship, without host names and paths."""
    if failed := [r for r in results if r.status not in ("ok", "skipped")]:
        names = [f"{r.method.label} on {r.dataset.name} ({r.status}: {r.reason})" for r in failed]
        raise UsageError(f"The reference file is unchanged. Failed: {format_list(names, 5)}.")
    return Study("reference", tuple(map(_prepare_cell, results)), f"fsbench run {_PRESET}")


def _prepare_cell(result: CellResult) -> CellResult:
    machines = (REFERENCE_MACHINE,) if result.provenance.machines else ()
    provenance = replace(result.provenance, machines=machines)
    return replace(result, traceback="", provenance=provenance, folds=_compact_folds(result.folds))


def _compact_folds(folds: tuple[Fold, ...]) -> tuple[Fold, ...]:
    """Give every fold the mean curve, which is all that reports use. This halves the file.

    The folds' own scores stay exact, so that a user's method ties with one of equal subsets.
    """
    if not folds:
        return ()
    curve = _compute_rounded_mean([fold.curve for fold in folds])
    metrics = _compute_rounded_mean([fold.curve_metrics for fold in folds])
    return tuple(
        replace(fold, curve=curve, curve_metrics=metrics, runtime_s=float(f"{fold.runtime_s:.3g}"))
        for fold in folds
    )


def _compute_rounded_mean(values: list[Any]) -> Any:
    if not isinstance(values[0], dict):
        return float(f"{fmean(values):.{_CURVE_DIGITS}g}")
    keys = [key for key in values[0] if all(key in value for value in values)]
    return {key: _compute_rounded_mean([value[key] for value in values]) for key in keys}


if __name__ == "__main__":
    try:
        regenerate_reference(sys.argv[1:])
    except UsageError as error:
        sys.exit(str(error))
