"""Add the cells of the shipped reference study to a user's study, where they are comparable."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import UsageError
from ..hashing import compute_digest
from ..measure.rescoring import rescore_result
from ..measure.seeds import strip_method_seed
from ..measure.study import Study
from ..report.text import format_count, format_list
from ..results import CellResult, MethodInfo, Protocol
from ..tuned_labels import label_tuned_results
from .export_file import read_export
from .matching import find_counterpart, get_subset_size, list_differences

REFERENCE_FILE = Path(__file__).with_name("reference.jsonl.xz")
_DESCRIPTIVE_KEYS = ("summary", "family", "search")
_MAX_NAMES = 12


def read_reference() -> Study:
    return read_export(REFERENCE_FILE)


def check_report_directory(directory: Path, own_directory: Path) -> None:
    if directory.resolve() == own_directory.resolve():
        raise UsageError(
            f"--folder {directory} holds the study's own report, which --reference would replace. "
            "Name another directory."
        )


def add_reference(study: Study, reference: Study | None = None) -> Study:
    """Return the comparable cells of both studies, with notes on what differs or is left out."""
    reference = reference or read_reference()
    results: list[CellResult] = []
    notes: list[str] = []
    exclusions: list[str] = []
    for label, part in study.by_protocol.items():
        matches, excluded = _match_datasets(part, reference)
        prefix = f"{label}: " if label else ""
        exclusions += [
            f"{prefix}{format_list(names, _MAX_NAMES)}: {cause}"
            for cause, names in excluded.items()
        ]
        own = [cell for cells in matches.values() for cell in cells]
        added = list(_iter_reference_cells(matches, reference))
        results += own + added
        notes += _describe_merge(own, added, reference) if own else []
    if not results:
        lines = "".join(f"\n  {exclusion}" for exclusion in exclusions)
        raise UsageError(
            f"No cell of study '{study.name}' is comparable with the reference study:{lines}\n"
            "For cells that are, use: fsbench run experiment=reference method=NAME"
        )
    notes += [f"Left out of the comparison with the reference: {text}." for text in exclusions]
    labelled = tuple(label_tuned_results(results))
    return replace(study, results=labelled, notes=(*study.notes, *dict.fromkeys(notes)))


def identify_method(method: MethodInfo) -> str:
    """A digest of the method's class and parameters, whatever its name, tuning and seed."""
    return compute_digest({k: v for k, v in method.config.items() if k not in _DESCRIPTIVE_KEYS})


def _match_datasets(
    study: Study, reference: Study
) -> tuple[dict[str, list[CellResult]], dict[str, list[str]]]:
    """Return the comparable cells by the reference's dataset name, and the others by cause."""
    counterparts = {cell.dataset.name: cell for cell in reference.results}.values()
    by_dataset: dict[str, list[CellResult]] = defaultdict(list)
    for cell in study.results:
        by_dataset[cell.dataset.name].append(cell)
    known = {identify_method(cell.method) for cell in reference.results}
    matches: dict[str, list[CellResult]] = {}
    excluded: dict[str, list[str]] = defaultdict(list)
    for name, cells in by_dataset.items():
        counterpart = find_counterpart(cells[0].dataset, counterparts)
        causes = dict.fromkeys(d for cell in cells for d in list_differences(cell, counterpart))
        if causes or counterpart is None:
            excluded["; ".join(causes)].append(name)
        elif _is_skipped([cell for cell in cells if identify_method(cell.method) not in known]):
            # Friedman's test and the rank diagrams would omit the method instead.
            excluded["the study's own methods were skipped"].append(name)
        elif counterpart.dataset.name in matches:
            excluded[f"a second copy of {counterpart.dataset.name}"].append(name)
        else:
            matches[counterpart.dataset.name] = cells
    resized = {c.method.label for cells in matches.values() for c in cells if _has_own_size(c)}
    if resized:
        excluded["k differs (the method has a k of its own)"] = sorted(resized)
    kept = {
        name: [cell for cell in cells if cell.method.label not in resized]
        for name, cells in matches.items()
    }
    return {name: cells for name, cells in kept.items() if cells}, excluded


def _is_skipped(cells: list[CellResult]) -> bool:
    return {cell.status for cell in cells} == {"skipped"}


def _has_own_size(cell: CellResult) -> bool:
    sizes = [len(fold.features) for fold in cell.folds]
    return cell.method.kind == "ranking" and bool(sizes) and max(sizes) != get_subset_size(cell)


def _iter_reference_cells(
    matches: dict[str, list[CellResult]], reference: Study
) -> Iterator[CellResult]:
    """Yield the cells of the methods that the user did not run, under the user's protocol."""
    own_methods = [cell.method for cells in matches.values() for cell in cells]
    own_identities = set(map(identify_method, own_methods))
    own_labels = set(map(strip_method_seed, own_methods))
    for cell in reference.results:
        if cell.dataset.name not in matches or identify_method(cell.method) in own_identities:
            continue
        own, method = matches[cell.dataset.name][0], cell.method
        if method.label in own_labels:
            method = replace(method, label=f"{method.label}(reference)")
        cell = _adopt_protocol(rescore_result(cell, [own.metric_name]), own.protocol)
        yield replace(cell, dataset=own.dataset, method=method)


def _adopt_protocol(cell: CellResult, protocol: Protocol) -> CellResult:
    """Drop the curves and stability resamples that were not measured as under `protocol`."""
    if cell.protocol.curve != protocol.curve:
        folds = (replace(f, curve={}, curve_metrics={}, curve_features={}) for f in cell.folds)
        cell = replace(cell, folds=tuple(folds))
    if not _has_same_resamples(cell.protocol, protocol):
        cell = replace(cell, draws=(), adjusted_stability=None)
    return replace(cell, protocol=protocol)


def _has_same_resamples(reference: Protocol, own: Protocol) -> bool:
    return (reference.scheme, reference.resamples) == (own.scheme, own.resamples)


def _describe_merge(own: list[CellResult], added: list[CellResult], reference: Study) -> list[str]:
    if not added:
        return ["This study ran every method of the reference study, so no cell was added."]
    first, protocol = reference.results[0], own[0].protocol
    methods = format_count(len({cell.method.label for cell in added}), "method")
    dataset_count = len({cell.dataset.name for cell in added})
    total_count = len({cell.dataset.name for cell in reference.results})
    names = format_list(sorted({cell.method.name for cell in own}), _MAX_NAMES)
    seeds = ",".join(map(str, sorted({cell.method.seed for cell in own if cell.method.seeded})))
    notes = [
        f"This study ran {names}{f', with method_seed={seeds}' * bool(seeds)}. "
        f"The other {methods} are from the reference study of fsbench "
        f"{first.provenance.versions['fsbench']}, on {dataset_count} of its {total_count} "
        f"datasets: untuned, with method_seed={first.protocol.seed}, and timed on another machine."
    ]
    if protocol.curve and protocol.curve != first.protocol.curve:
        notes.append("Reference methods have no curve here: theirs is from curve=auto.")
    if not _has_same_resamples(first.protocol, protocol):
        notes.append(
            "Reference methods have no stability here: theirs is from "
            f"stability.scheme={first.protocol.scheme} and "
            f"stability.resamples={first.protocol.resamples}."
        )
    return notes
