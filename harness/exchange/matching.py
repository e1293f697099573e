"""Whether a cell was measured as a reference cell was, and if not, what differs."""

from collections.abc import Iterable, Iterator
from dataclasses import fields

from ...methods.core.size import resolve_size
from ..hashing import compute_digest
from ..report.text import format_list
from ..results import CellResult, DatasetInfo, Protocol

_COMPARED_BY_EFFECT = ("k", "folds", "repeats", "evaluators")
_WITHOUT_EFFECT = ("metric", "curve", "resamples", "scheme")
"""These `Protocol` fields change no fold's stored metrics. Any other field must be equal."""


def find_counterpart(dataset: DatasetInfo, cells: Iterable[CellResult]) -> CellResult | None:
    """Return a cell on the same content, or else on a dataset of the same id or name."""

    def rate_similarity(cell: CellResult) -> tuple[bool, bool, bool]:
        other = cell.dataset
        return (
            other.content_digest == dataset.content_digest,
            (other.source, other.id) == (dataset.source, dataset.id),
            other.name == dataset.name,
        )

    closest = max(cells, key=rate_similarity)
    return closest if any(rate_similarity(closest)) else None


def list_differences(cell: CellResult, reference: CellResult | None) -> list[str]:
    """Return a phrase for each reason not to compare the cells of these datasets and protocols."""
    if not cell.dataset.task:
        return ["the dataset could not be loaded"]
    if reference is None:
        return ["not a dataset of the reference study"]
    if not cell.dataset.content_digest:
        return ["an earlier release stored no digest of the data and folds (run the study again)"]
    return [*_iter_data_differences(cell, reference), *_iter_protocol_differences(cell, reference)]


def get_subset_size(cell: CellResult) -> int | str:
    """The number of features that the protocol's `k` stands for on the cell's dataset."""
    k, dataset = cell.protocol.k, cell.dataset
    if k == "auto":
        return "auto"
    return resolve_size(k, dataset.n_features - (0 if isinstance(k, int) else dataset.n_noise))


def _iter_data_differences(cell: CellResult, reference: CellResult) -> Iterator[str]:
    own, other = cell.dataset, reference.dataset
    if own.content_digest != other.content_digest:
        shapes = [f"{info.n_rows:,} rows x {info.n_features:,} features" for info in (own, other)]
        yield (
            "the dataset content differs (values, column names, types or positive class)"
            if shapes[0] == shapes[1]
            else _format_difference("the dataset content differs", *shapes)
        )
    if own.folds_digest != other.folds_digest:
        splits = [_describe_split(result) for result in (cell, reference)]
        yield (
            "the splits differ (other rows in the folds)"
            if splits[0] == splits[1]
            else _format_difference("the splits differ", *splits)
        )


def _describe_split(cell: CellResult) -> str:
    protocol = cell.protocol
    return (
        f"{cell.dataset.split}, protocol.folds={protocol.folds}, "
        f"protocol.repeats={protocol.repeats}"
    )


def _iter_protocol_differences(cell: CellResult, reference: CellResult) -> Iterator[str]:
    own, other = cell.protocol, reference.protocol
    if get_subset_size(cell) != get_subset_size(reference) and repr(own.k) != repr(other.k):
        yield _format_difference("k differs", own.k, other.k)
    if own.metric.get(cell.metric_name):
        yield f"the reference has only built-in metrics, not {cell.metric_name} (add --metric NAME)"
    if own.evaluators.keys() != other.evaluators.keys():
        names = (format_list(sorted(protocol.evaluators)) for protocol in (own, other))
        yield _format_difference("the evaluators differ", *names)
    for name in sorted(own.evaluators.keys() & other.evaluators.keys()):
        configs = own.evaluators[name], other.evaluators[name]
        for key in sorted(configs[0].keys() | configs[1].keys()):
            values = [config.get(key, "unset") for config in configs]
            if compute_digest(values[0]) != compute_digest(values[1]):
                yield _format_difference(f"evaluator {name}: {key} differs", *values)
    for field in fields(Protocol):
        values = [getattr(protocol, field.name) for protocol in (own, other)]
        if field.name not in _COMPARED_BY_EFFECT + _WITHOUT_EFFECT and values[0] != values[1]:
            yield _format_difference(f"{field.name} differs", *values)
    versions = [result.provenance.protocol_version for result in (cell, reference)]
    if versions[0] != versions[1]:
        yield _format_difference("the protocol version differs", *versions)


def _format_difference(subject: str, own: object, reference: object) -> str:
    return f"{subject} ({own}; reference: {reference})"
