"""The baseline file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ..atomic_writes import write_atomically
from ..errors import UsageError
from ..moved_modules import migrate_text
from .criteria import CRITERIA
from .sample import Sample

FORMAT = 2
"""Also covers the reference workload, which is the unit of the stored runtimes.

Format 1 has the same fields, but its overrides leave the columns' roles to rules on their names.
"""
SEEDS = range(3, 101)


@dataclass(frozen=True)
class MethodRecord:
    name: str
    """The method's YAML."""
    cells: Annotated[dict[str, Sample], msgspec.Meta(min_length=1)]
    """By dataset."""


@dataclass(frozen=True)
class Baseline:
    study: str
    overrides: list[str]
    needs_config_dir: bool
    seeds: Annotated[int, msgspec.Meta(ge=SEEDS[0], le=SEEDS[-1])]
    versions: dict[str, str]
    protocol: dict[str, str]
    checksums: dict[str, str]
    """By dataset."""
    methods: Annotated[dict[str, MethodRecord], msgspec.Meta(min_length=1)]
    """By label."""
    fsbench_baseline: int = FORMAT

    def __post_init__(self) -> None:
        for label, method in self.methods.items():
            for dataset, sample in method.cells.items():
                if dataset not in self.checksums or not _is_valid_sample(sample, self.seeds):
                    raise ValueError(f"The record of {label} on {dataset} is incomplete")


@dataclass(frozen=True)
class _Header:
    fsbench_baseline: int


def write_baseline(baseline: Baseline, path: Path) -> None:
    """Write `baseline` to `path` atomically."""
    content = {"fsbench_baseline": FORMAT} | msgspec.to_builtins(baseline)
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(_format_json(content) + "\n", encoding="utf-8")


def read_baseline(path: Path) -> Baseline:
    rewrite_hint = f"Write one with: fsbench baseline {path}"
    if not path.is_file():
        raise UsageError(f"There is no baseline file {path}. {rewrite_hint}")
    content = path.read_bytes()
    try:
        version = msgspec.json.decode(content, type=_Header).fsbench_baseline
        if 1 <= version <= FORMAT:
            return msgspec.json.decode(migrate_text(content.decode()), type=Baseline)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UsageError(f"{path} is damaged or is no baseline ({error}). {rewrite_hint}") from None
    hint = "It is newer: upgrade fsbench." if version > FORMAT else rewrite_hint
    raise UsageError(f"{path} has format {version}, and this fsbench reads 1 to {FORMAT}. {hint}")


def _is_valid_sample(sample: Sample, seeds: int) -> bool:
    if sample.status != "ok":
        return not sample.values
    return (
        {"score", "subset_size", "runtime"} <= sample.values.keys() <= CRITERIA.keys()
        and all(len(rows) in (1, seeds) for rows in sample.values.values())
        and all(len(row) == len(rows[0]) > 0 for rows in sample.values.values() for row in rows)
        and all(value > 0 for row in sample.values["runtime"] for value in row)
    )


def _format_json(value: Any, depth: int = 0, flat: bool = False) -> str:
    """JSON with a line for each metric of a cell, so that a diff shows which ones changed."""
    if flat or not (isinstance(value, dict) and value):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    lines = (
        f"{' ' * (depth + 1)}{_format_json(key)}: "
        + _format_json(item, depth + 1, key == "features" and "status" in value)
        for key, item in value.items()
    )
    return "{\n" + ",\n".join(lines) + f"\n{' ' * depth}}}"
