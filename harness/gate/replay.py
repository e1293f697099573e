"""Plan a baseline's study again, and match the planned cells with the recorded ones."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import UsageError
from ..plan.cells import Cell
from ..plan.methods import instantiate_method
from ..plan.plan import Plan, plan_study
from ..plan.repository import ConfigRepository
from ..plan.sweep import resolve_method_choices
from ..report.text import format_list
from ..results import Protocol
from ..store_location import strip_credentials
from .baseline import Baseline
from .compare import Key
from .migration import migrate_tables

_MACHINE_OVERRIDE = re.compile(
    r"[+~]*(output|tracking_uri|study|engine(\.[^=]*)?|openml\.cache)(=|$)"
)
_DROPPED = "The study no longer has this cell. To check only some, use --method or --dataset."


@dataclass(frozen=True)
class Replay:
    plan: Plan
    cells: dict[Key, Cell]
    missing: dict[Key, str]
    """Recorded cells that cannot be run, each with the reason."""
    unrecorded: list[str]
    """The planned methods and datasets that the baseline does not have."""
    migrations: list[str]
    """A note on each table that the current defaults would read or split differently."""

    def filter_cells(self, methods: Collection[str], datasets: Collection[str]) -> "Replay":
        """Return the replay restricted to the labels in `methods` and `datasets`."""
        kept = {
            key for key in (*self.cells, *self.missing) if key[0] in methods and key[1] in datasets
        }
        cells = {key: cell for key, cell in self.cells.items() if key in kept}
        return replace(
            self,
            cells=cells,
            missing={k: reason for k, reason in self.missing.items() if k in kept},
        )


def make_portable(overrides: Sequence[str]) -> list[str]:
    """Drop machine-specific overrides, and make paths relative to the working directory."""
    cwd_prefix = re.compile(rf"""(?<=[=,'"\[]){re.escape(str(Path.cwd()))}/""")
    return [
        cwd_prefix.sub("", override)
        for override in overrides
        if not _MACHINE_OVERRIDE.match(override)
    ]


def extract_gate_settings(protocol: Protocol) -> dict[str, str]:
    """Return the settings of `protocol` that affect the gate: all but `curve`."""
    settings = protocol.settings
    settings.update(noise=float(protocol.noise), evaluators=",".join(protocol.evaluators))
    del settings["curve"]
    if protocol.metric:
        settings["metric"] = ",".join(protocol.metric)
        settings |= {f"metric.{name}": config for name, config in protocol.metric.items() if config}
    for name, config in protocol.evaluators.items():
        settings |= {f"{name}.{key}": value for key, value in config.items()}
    return {key: strip_credentials(str(value)) for key, value in settings.items()}


def replay_baseline(
    baseline: Baseline, overrides: Sequence[str], config_dir: str | Path | None
) -> Replay:
    """Raises UsageError if the data or the protocol is not the baseline's."""
    if baseline.needs_config_dir and config_dir is None:
        raise UsageError("The baseline's study has configs of your own. Add --config-dir DIR.")
    with migrate_tables(baseline) as migrations:
        plan, broken = _plan_working_methods(baseline, overrides, config_dir)
    if differences := _list_differences(baseline, plan):
        raise UsageError(
            f"Not comparable with the baseline: {'; '.join(differences)}. "
            "Undo that, or run the study and write a new baseline."
        )
    current = {(cell.method.label, cell.data.info.name): cell for cell in plan.cells}
    labels = _map_labels(baseline, plan)
    cells, missing = {}, {}
    for label, method in baseline.methods.items():
        for dataset in method.cells:
            if cell := current.get((labels[label], dataset)):
                cells[label, dataset] = cell
            else:
                missing[label, dataset] = broken.get(method.name, _DROPPED)
    extra = {label for label, _ in current} - set(labels.values()) if not broken else set()
    extra |= {dataset for _, dataset in current} - baseline.checksums.keys()
    return Replay(plan, cells, missing, sorted(extra), list(migrations.values()))


def _plan_working_methods(
    baseline: Baseline, overrides: Sequence[str], config_dir: str | Path | None
) -> tuple[Plan, dict[str, str]]:
    """The plan, and why it lacks any recorded method: one that is broken has regressed."""
    arguments = [*baseline.overrides, f"study={quote_override_value(baseline.study)}", *overrides]
    repository, broken = ConfigRepository(config_dir), {}
    try:
        return plan_study(arguments, config_dir), {}
    except UsageError:
        names = list(dict.fromkeys(method.name for method in baseline.methods.values()))
        for name in names:
            try:
                instantiate_method(resolve_method_choices(repository, [name], {})[0])
            except UsageError as error:
                broken[name] = str(error)
        if not broken:
            raise
    if not (working := [name for name in names if name not in broken]):
        # The data and the protocol are still compared, and a plan needs some method.
        working, arguments = (
            ["all_features"],
            [w for w in arguments if not re.match(r"[+~]*method\.", w)],
        )
    return plan_study(
        [*arguments, f"method={','.join(map(quote_override_value, working))}"], config_dir
    ), broken


def quote_override_value(text: str) -> str:
    return "'" + text.replace("'", r"\'") + "'"


def _list_differences(baseline: Baseline, plan: Plan) -> list[str]:
    differences = []
    for protocol in {repr(cell.protocol): cell.protocol for cell in plan.cells}.values():
        recorded, planned = baseline.protocol, extract_gate_settings(protocol)
        keys = (
            recorded | planned
            if recorded.get("evaluators") == planned["evaluators"]
            else recorded.keys() & planned
        )
        differences += [
            f"{key} was {recorded.get(key, 'unset')} and is {planned.get(key, 'unset')}"
            for key in sorted(keys)
            if recorded.get(key) != planned.get(key)
        ]
    data = {cell.data.info.name: cell.data for cell in plan.cells}
    removed, added = baseline.checksums.keys() - data, data.keys() - baseline.checksums
    if removed and added:
        differences.append(
            f"the data was {format_list(sorted(removed), 5)} and is {format_list(sorted(added), 5)}"
        )
    for name, checksum in baseline.checksums.items():
        if name in data and data[name].failure:
            differences.append(f"{name} could not be loaded ({data[name].failure})")
        elif name in data and (current := data[name].info.checksum) != checksum:
            differences.append(
                f"the data of {name} has checksum {current[:12]}, not {checksum[:12]}"
            )
    return list(dict.fromkeys(differences))


def _map_labels(baseline: Baseline, plan: Plan) -> dict[str, str]:
    """Map each recorded label to the planned one, which an overridden parameter changes."""
    planned = {cell.method.label: cell.method.name for cell in plan.cells}
    labels = {}
    for label, method in baseline.methods.items():
        others = [
            new
            for new, name in planned.items()
            if name == method.name and new not in baseline.methods
        ]
        if label not in planned and len(others) > 1:
            raise UsageError(
                f"{format_list(others, 3)} all stand for {label}. Check one at a time."
            )
        labels[label] = others[0] if others and label not in planned else label
    return labels
