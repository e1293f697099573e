"""The top level of the configuration, checked and typed."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from ...methods.core.size import check_size
from ..errors import UsageError, make_unknown_name_error
from ..protocol.decoys import NOISE_KINDS
from ..protocol.limits import Limits

Count = Annotated[int, Meta(ge=1, lt=2**32)]
Seed = Annotated[int, Meta(ge=0, lt=2**32)]
SCHEMES = ("distinct", "bootstrap", "folds")


@dataclass(frozen=True)
class EngineSettings:
    name: Literal["local", "dask", "slurm"]
    workers: Count | None = None
    address: str | None = None
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Folds:
    folds: Annotated[int, Meta(ge=2)]
    repeats: Count


@dataclass(frozen=True)
class Stability:
    resamples: Annotated[int, Meta(ge=0)]
    scheme: str


@dataclass(frozen=True)
class Settings:
    study: str
    output: str
    tracking_uri: str | None
    seed: Seed
    method_seed: Seed
    k: int | float | str
    curve: tuple[Count, ...] | Literal["auto"]
    evaluator: Annotated[tuple[str, ...], Meta(min_length=1)] | str
    metric: tuple[str, ...] | str
    tune: Annotated[int, Meta(ge=0, le=10_000)]
    noise: Annotated[float, Meta(ge=0, le=1000)]
    noise_kind: str
    protocol: Folds
    stability: Stability
    limits: Limits
    engine: EngineSettings
    per_method: dict[str, dict[str, Any]]


def validate_settings(config: dict[str, Any]) -> Settings:
    try:
        settings = msgspec.convert(config, Settings)
    except msgspec.ValidationError as error:
        cause, _, key = str(error).replace("`", "").partition(" - at $.")
        raise UsageError(f"Bad value for {key}. {cause}.") from error
    validate_size(settings.k)
    if settings.stability.scheme not in SCHEMES:
        raise make_unknown_name_error("stability.scheme", settings.stability.scheme, SCHEMES)
    if settings.noise_kind not in NOISE_KINDS:
        raise make_unknown_name_error("noise_kind", settings.noise_kind, NOISE_KINDS)
    if settings.stability.resamples == 1:
        raise UsageError("stability.resamples=1 compares nothing. Use 2 or more, or 0 for none.")
    validate_study_name(settings.study)
    return settings


def validate_study_name(name: str) -> None:
    taken = name.casefold() in ("cache", "snapshots", "artifacts", "mlflow.db")
    fits = name.strip() and name.isprintable() and len(name.encode()) <= 200
    if taken or not fits or name.startswith(".") or "/" in name:
        raise UsageError(
            f"study={name!r} cannot name a directory inside the output. Choose another."
        )


def validate_size(k: Any) -> None:
    try:
        check_size(k)
    except ValueError as error:
        raise UsageError(str(error)) from error
