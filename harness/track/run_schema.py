"""The parameters, tags and metrics of the MLflow runs of a cell and of a summary."""

import colorsys
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag

from ..hashing import compute_digest
from ..measure.fold_means import compute_curve_metrics
from ..measure.metrics import compute_cell_metrics
from ..results import CellResult, DatasetInfo
from ..store_location import strip_credentials
from .packing import pack_record, to_builtins, to_json

FORMAT = "fsbench.format"
ROLE = "fsbench.role"
"""cell, method, inactive_method, summary, check or history."""
IDENTITY = "fsbench.id"
CURRENT = "fsbench.current"
REQUESTED_AT = "fsbench.asked_at"
"""On a summary run and on its experiment: when the latest command ended, in milliseconds."""
FILES = "fsbench.files"
"""On a summary run: a hash of the files that it holds."""
HEADLINE = "fsbench.headline"
"""On a summary run: a hash of its headline metrics and tags."""
PUBLISHED = "fsbench.published"
"""On an experiment: a hash of the summary run, method runs and views that belong together."""
RUN_COLOUR = "mlflow.runColor"
FEATURES_FILE = "features.txt"
"""The artifact of a cell whose selected features do not fit in its description."""
MAX_NAME_LENGTH = 250

_MAX_VALUE_LENGTH = 5000


@dataclass(frozen=True)
class Manifest:
    """The cells that one command asked for."""

    command: str
    cells: tuple[str, ...]
    """Their identities, in the command's order."""


@dataclass(frozen=True)
class Entry:
    """All that is written to one run."""

    role: str
    identity: str
    name: str
    failed: bool = False
    params: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    metrics: list[tuple[str, float, int]] = field(default_factory=list)
    """Key, value and step."""
    inputs: list[DatasetInput] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    """The name and text of each artifact besides the record."""


def compute_identity(result: CellResult) -> str:
    """Equal for results that share a run. The names count, since the run is shown under them."""
    reason = "" if result.status == "ok" else strip_credentials(result.reason)
    # A method may depend on what its key cannot see, such as a file, and give other results.
    folds = [(fold.features, fold.scores, fold.curve) for fold in result.folds]
    inputs = result.provenance.evaluator_inputs
    outputs = (folds, result.draws, inputs) if inputs else (folds, result.draws)
    return compute_digest(
        result.key + " imported" * result.provenance.is_imported,
        result.dataset.name,
        result.method.label,
        result.status,
        reason,
        to_builtins(outputs),
    )


def build_cell_entry(result: CellResult, record: str) -> Entry:
    dataset, method, origin = result.dataset, result.method, result.provenance
    features = _list_selected_features(result)
    description, files = _describe_features(features)
    params = {
        "dataset": dataset.name,
        "method": method.label,
        "task": dataset.task,
        "split": dataset.split,
        "family": method.family,
        "kind": method.kind,
        "method_seed": method.seed,
        "metric": result.metric_name,
        "tune": method.tune,
        **dict(_flatten_config("method", to_builtins(method.config))),
        **dict(_flatten_config("protocol", to_builtins(result.protocol))),
    }
    tags = {
        CURRENT: "true",
        "fsbench.key": result.key,
        "status": result.status,
        "reason": result.reason,
        "split_evidence": dataset.split_summary,
        "column_roles": json.dumps(dataset.roles, ensure_ascii=False) if dataset.roles else "",
        "traceback": strip_credentials(result.traceback)[-_MAX_VALUE_LENGTH:],
        "features": ", ".join(features),
        "tuned_parameters": _format_tuned_parameters(result),
        "mlflow.note.content": description,
        RUN_COLOUR: compute_run_colour(method.label),
        "machine": ", ".join(origin.machines),
        **build_commit_tags(origin.commit, origin.dirty),
        **{f"version.{library}": version for library, version in origin.versions.items()},
    }
    values_by_name = add_log_runtime(compute_cell_metrics(result))
    metrics = [(name, value, 0) for name, value in values_by_name.items()]
    for size, scores in compute_curve_metrics(result).items():
        metrics.append(("curve", fmean(scores.values()), size))
        metrics += [(f"curve.{evaluator}", score, size) for evaluator, score in scores.items()]
    return Entry(
        "cell",
        compute_identity(result),
        format_cell_name(result),
        failed=result.status not in ("ok", "skipped"),
        params=sanitize_fields(params),
        tags=sanitize_fields(tags) | pack_record(record),
        metrics=sanitize_metrics(metrics),
        inputs=[_build_dataset_input(dataset)] if dataset.checksum else [],
        files=files,
    )


def add_log_runtime(values: dict[str, float]) -> dict[str, float]:
    """Runtimes span five powers of ten, and MLflow's scatter charts have no logarithmic axis."""
    runtime = values.get("runtime_s", 0)
    return values | {"log10_runtime_s": math.log10(runtime)} if runtime > 0 else values


def format_cell_name(result: CellResult, protocol_label: str = "") -> str:
    return format_run_name(f"{result.method.label} on {result.dataset.name}", protocol_label)


def format_run_name(name: str, protocol_label: str) -> str:
    return sanitize_text(f"{name} ({protocol_label})" if protocol_label else name, MAX_NAME_LENGTH)


def build_commit_tags(commit: str, is_dirty: bool) -> dict[str, str]:
    tags = {"mlflow.source.git.commit": commit, "mlflow.source.git.dirty": str(is_dirty).lower()}
    return tags if commit else {}


def build_summary_entry(manifest: Manifest) -> Entry:
    return Entry(
        "summary",
        compute_digest(manifest.command, manifest.cells),
        "summary",
        tags=sanitize_fields({"command": manifest.command, "cells": len(manifest.cells)})
        | pack_record(to_json(manifest)),
    )


def _list_selected_features(result: CellResult) -> list[str]:
    """The features, most often chosen first, each with its number of folds."""
    counts = Counter(feature for fold in result.folds for feature in fold.features)
    return [f"{name} ({n}/{len(result.folds)})" for name, n in counts.most_common()]


def _format_tuned_parameters(result: CellResult) -> str:
    """The values that tuning chose, as a JSON list with an object for each fold."""
    by_fold = [to_builtins(fold.parameters) for fold in result.folds]
    return json.dumps(by_fold, ensure_ascii=False) if any(by_fold) else ""


def _describe_features(features: list[str]) -> tuple[str, dict[str, str]]:
    """Return the run's description in Markdown, and the artifact that it refers to, if any."""
    if not features:
        return "", {}
    heading = "Selected features, each with the number of folds that chose it"
    text = "".join(f"{feature}\n" for feature in features)
    # In an indented code block, no character is markup.
    block = "".join(f"\n    {line}" for line in text.splitlines())
    if len(description := f"{heading}:\n{block}") <= _MAX_VALUE_LENGTH:
        return description, {}
    return f"{heading}: see the artifact {FEATURES_FILE}.", {FEATURES_FILE: text}


def compute_run_colour(method: str) -> str:
    """A method has the same colour on every dataset."""
    hue, lightness = (byte / 256 for byte in bytes.fromhex(compute_digest(method)[:4]))
    channels = colorsys.hls_to_rgb(hue, 0.25 + 0.4 * lightness, 0.7)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def _build_dataset_input(dataset: DatasetInfo) -> DatasetInput:
    attributes = sanitize_fields(
        {"id": dataset.id, "version": dataset.version, "checksum": dataset.checksum}
    )
    attributes = {key: sanitize_text(value, 500) for key, value in attributes.items()}
    entity = Dataset(
        name=sanitize_text(dataset.name, 500),
        digest=dataset.checksum[:32],
        source_type=sanitize_text(dataset.source, 36) or "unknown",
        source=json.dumps({"source": sanitize_text(dataset.source), **attributes}),
        profile=json.dumps({"num_rows": int(dataset.n_rows), "features": int(dataset.n_features)}),
    )
    return DatasetInput(entity, [InputTag(key, value) for key, value in attributes.items()])


def _flatten_config(prefix: str, value: Any) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flatten_config(f"{prefix}.{key}", item)
    else:
        yield prefix, value if isinstance(value, str) else json.dumps(value)


def sanitize_fields(values: Mapping[str, object]) -> dict[str, str]:
    return {
        sanitize_key(key): sanitize_text(str(value)) for key, value in values.items() if value != ""
    }


def sanitize_metrics(points: list[tuple[str, float, int]]) -> list[tuple[str, float, int]]:
    # MLflow would store infinity as 1.8e308, and a NumPy step as bytes.
    return [(sanitize_key(key), float(y), int(step)) for key, y, step in points if math.isfinite(y)]


def sanitize_key(name: str) -> str:
    """A key that MLflow accepts. One that had to change gets a hash, so that no two collide."""
    safe = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)[:200]
    return name if safe == name else f"{safe}-{compute_digest(name)[:6]}"


def sanitize_text(text: str, limit: int = _MAX_VALUE_LENGTH) -> str:
    """Text for display that any database takes. The packed record keeps the original."""
    text = strip_credentials(text).replace("\0", "\ufffd").encode(errors="replace").decode()
    return text if len(text) <= limit else text[: limit - 1] + "…"
