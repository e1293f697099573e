"""A cell for each dataset and method, under each protocol."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ...datasets.dataset import SplitChoice
from ...datasets.schema import TableSchema, build_schema
from ...methods.core.folds import make_folds
from ..components import METRICS_KEY, ComponentSpec
from ..errors import UsageError, wrap_usage_errors
from ..fingerprint import CodeFingerprinter
from ..hashing import compute_digest
from ..protocol.snapshot import create_snapshot
from ..results import DatasetInfo, MethodInfo, Protocol
from ..tuned_labels import is_tuned
from .choices import Choice
from .data import LoadedDataset
from .digests import compute_content_digest, compute_folds_digest
from .methods import MethodContext, plan_evaluator, plan_method
from .metrics import compute_constant_losses
from .settings import Settings
from .sweep import Point

MessageCallback = Callable[[str], None]


@dataclass(frozen=True)
class Data:
    info: DatasetInfo
    path: Path = Path()
    """The snapshot. Its name is a hash of its content."""
    names: tuple[str, ...] = ()
    folds: int = 0
    """The number of outer folds in one repeat."""
    repeats: int = 1
    cohorts: tuple[str, ...] = ()
    """The name of each fold's test set, if it has one."""
    failure: str = ""
    schema: TableSchema | None = None


@dataclass(frozen=True)
class Cell:
    data: Data
    method: MethodInfo
    component: ComponentSpec
    k: int | float | str
    protocol: Protocol
    evaluators: dict[str, ComponentSpec]


def plan_cells(
    points: list[Point],
    load: Callable[[list[Choice]], Iterable[LoadedDataset]],
    snapshot_directory: Path,
    on_message: MessageCallback,
) -> list[Cell]:
    """Plan the cells dataset by dataset, and pass each dataset's description to `on_message`."""
    _check_noise_kinds(points)
    fingerprinter = CodeFingerprinter()
    swept_seed = len({(p.settings.seed, p.settings.method_seed) for p in points}) > len(
        {p.settings.seed for p in points}
    )
    swept = ["method_seed"] * swept_seed + ["tune"] * (len({p.settings.tune for p in points}) > 1)
    # Points share their data, unless a dataset's config refers to a swept setting, as ${seed}.
    sharing: dict[str, list[tuple[Point, list[Cell]]]] = defaultdict(list)
    for point in points:
        sharing[compute_digest(point.datasets)].append(
            (point, _build_cell_templates(point, fingerprinter, swept))
        )
    cells: dict[tuple[str, str, str], Cell] = {}
    for group in sharing.values():
        for loaded in load(group[0][0].datasets):
            lines = [loaded.failure] if loaded.dataset is None else loaded.dataset.describe()
            on_message("\n  ".join([f"{loaded.name}: {lines[0]}", *lines[1:]]))
            for point, templates in group:
                protocol = templates[0].protocol
                data = _prepare_data(
                    loaded, point.settings, protocol, snapshot_directory, fingerprinter
                )
                for cell in templates:
                    cells[loaded.name, protocol.key, cell.method.label] = replace(cell, data=data)
    planned = list(cells.values())
    if all(cell.data.failure for cell in planned):
        raise UsageError(planned[0].data.failure if planned else "The study has no dataset.")
    tunable = {cell.method.name for cell in planned if is_tuned(cell.method)}
    if untuned := sorted({cell.method.name for cell in planned if cell.method.tune > 1} - tunable):
        on_message(f"Not tuned, since no parameter is left to search: {', '.join(untuned)}")
    return planned


def _build_cell_templates(
    point: Point, fingerprinter: CodeFingerprinter, swept: list[str]
) -> list[Cell]:
    """A cell for each method, as yet with no data."""
    settings = point.settings
    user_metrics = [config for config in point.metric.values() if config]
    evaluators = {c.name: plan_evaluator(c, fingerprinter, user_metrics) for c in point.evaluators}
    protocol = Protocol(
        seed=settings.seed,
        k=settings.k,
        curve=settings.curve if settings.curve == "auto" else tuple(sorted(set(settings.curve))),
        folds=settings.protocol.folds,
        repeats=settings.protocol.repeats,
        resamples=settings.stability.resamples,
        scheme=settings.stability.scheme,
        noise=settings.noise,
        metric=point.metric,
        noise_kind=_get_noise_kind(settings),
        evaluators={
            name: {
                key: value
                for key, value in component.config.items()
                if key not in ("summary", METRICS_KEY)
            }
            for name, component in sorted(evaluators.items())
        },
    )
    context = MethodContext(settings, protocol.scoring, evaluators, swept)
    methods = (plan_method(choice, context, fingerprinter) for choice in point.methods)
    return [
        Cell(Data(DatasetInfo("")), m.info, m.component, m.k, protocol, evaluators) for m in methods
    ]


def _get_noise_kind(settings: Settings) -> str:
    """Without noise, all kinds are one protocol."""
    return settings.noise_kind if settings.noise else Protocol.noise_kind


def _check_noise_kinds(points: list[Point]) -> None:
    kinds = {point.settings.noise_kind for point in points} - {Protocol.noise_kind}
    if kinds and not any(point.settings.noise for point in points):
        raise UsageError(f"noise_kind={min(kinds)} adds no column with noise=0. Add noise=1.0.")


def _prepare_data(
    loaded: LoadedDataset,
    settings: Settings,
    study_protocol: Protocol,
    snapshot_directory: Path,
    fingerprinter: CodeFingerprinter,
) -> Data:
    dataset = loaded.dataset
    if dataset is None:
        return Data(DatasetInfo(loaded.name), failure=loaded.failure)
    choice = dataset.split or SplitChoice()
    protocol, kind = settings.protocol, dataset.splitter.kind
    noise_kind = _get_noise_kind(settings)
    with wrap_usage_errors(loaded.name):
        snapshot = create_snapshot(
            dataset, settings.noise, settings.seed, protocol.folds, noise_kind
        )
        problem = snapshot.problem
        fold_count = len(snapshot.splits or make_folds(problem, protocol.folds, 0))
        constant_losses = compute_constant_losses(problem, study_protocol)
    # A repeat of folds that no seed changes would overstate the sample size.
    repeats = protocol.repeats if snapshot.splits is None else 1
    code = fingerprinter.fingerprint([create_snapshot.__module__]).digest
    seed = settings.seed if settings.noise or kind == "forward" else 0
    path = snapshot_directory / compute_digest(
        dataset.checksum, settings.noise, noise_kind, seed, snapshot.splits and protocol.folds, code
    )
    # Written anew for each study, so that a damaged file is never read.
    snapshot.save(path)
    info = DatasetInfo(
        name=loaded.name,
        task=dataset.task,
        n_rows=len(problem.y),
        n_features=len(snapshot.names),
        n_noise=len(snapshot.names) - dataset.frame.shape[1],
        n_classes=problem.n_classes,
        n_nominal=len(dataset.nominal),
        checksum=dataset.checksum,
        source=dataset.source,
        id=dataset.id,
        version=dataset.version,
        relevant=dataset.relevant,
        official_splits=dataset.splits is not None,
        split=kind,
        split_summary=choice.describe(),
        roles={} if dataset.roles is None else dataset.roles.summarise(),
        leak_suspects=dataset.leak_suspects,
        constant_losses=constant_losses,
        content_digest=compute_content_digest(dataset, snapshot),
        folds_digest=compute_folds_digest(snapshot, settings.seed, fold_count, repeats),
    )
    return Data(
        info,
        path,
        snapshot.names,
        fold_count,
        repeats,
        choice.cohort_names,
        schema=build_schema(dataset),
    )
