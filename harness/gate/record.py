"""Record a baseline from a stored study."""

from collections.abc import Iterable
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from ..errors import UsageError
from ..execute.association_workflow import AssociationWorkflow, fingerprint_workflow_code
from ..execute.runner import Runner
from ..measure.study import Study
from ..plan.cells import Cell
from ..plan.plan import Plan, plan_study
from ..report.text import format_list
from ..reproduction import is_python, split_command
from .baseline import Baseline, MethodRecord
from .replay import extract_gate_settings, make_portable, quote_override_value
from .sample import build_sample
from .seeds import run_with_seeds


def replan_study(study: Study, config_dir: str | None, output: Path) -> Plan:
    """Return the plan of `study`. Raise `UsageError` if its code or data have changed since."""
    if not study.command:
        raise UsageError(f"Study '{study.name}' never finished. Run it to its end first.")
    if any(result.provenance.is_imported for result in study.results):
        raise UsageError(
            f"Study '{study.name}' was imported, and a baseline would run the code that its "
            f"command names. If you trust that command, run it first: {study.command!r}"
        )
    if is_python(study.command):
        raise UsageError(
            f"Study '{study.name}' ran on data in memory, which a check cannot load. Save the "
            "data, and run the study with dataset=file or with a loader in --config-dir."
        )
    if len(study.by_protocol) > 1 or any("method_seed=" in r.method.label for r in study.results):
        raise UsageError(
            f"Study '{study.name}' sweeps a setting, but a baseline has one protocol and tries "
            "method seeds itself. Run a study for each setting, and write a file for each."
        )
    if absent := sorted({r.dataset.name for r in study.results if not r.dataset.checksum}):
        raise UsageError(f"The study could not load {format_list(absent, 5)}. Run it again first.")
    overrides, stored_dir = split_command(study.command)
    plan = plan_study(
        [*overrides, f"output={quote_override_value(str(output))}"], config_dir or stored_dir
    )
    code = fingerprint_workflow_code()
    current_cells = {AssociationWorkflow(cell, code).key: cell for cell in plan.cells}
    if stale := sorted({r.method.label for r in study.results if r.key not in current_cells}):
        raise UsageError(
            f"The code, libraries or data behind {format_list(stale, 3)} are not those with which "
            f"study '{study.name}' ran. Run it again first: {study.command}"
        )
    return replace(plan, cells=[current_cells[result.key] for result in study.results])


def record_baseline(plan: Plan, runner: Runner, seeds: int) -> Baseline:
    """Measure the cells afresh, as a check will, under each of `seeds` seeds."""
    cells = plan.cells
    # Deterministic methods too: a single timing can be off by nearly the tolerance.
    runs = run_with_seeds(runner, [(cell, range(seeds)) for cell in cells])
    methods: dict[str, MethodRecord] = {}
    for cell, results in zip(cells, runs, strict=True):
        method = methods.setdefault(cell.method.label, MethodRecord(cell.method.name, {}))
        method.cells[cell.data.info.name] = build_sample(results)
    overrides, config_dir = split_command(plan.command)
    return Baseline(
        study=plan.settings.study,
        overrides=make_portable(overrides),
        needs_config_dir=config_dir is not None,
        seeds=seeds,
        versions=collect_versions(cells),
        protocol=extract_gate_settings(cells[0].protocol),
        checksums={cell.data.info.name: cell.data.info.checksum for cell in cells},
        methods=dict(sorted(methods.items())),
    )


def collect_versions(cells: Iterable[Cell]) -> dict[str, str]:
    versions = {"fsbench": metadata.version("fsbench")}
    for cell in cells:
        for component in (cell.component, *cell.evaluators.values()):
            versions |= component.code.versions
    return dict(sorted(versions.items()))
