"""The `metric` setting: built-in names and users' YAML files, checked before any work."""

from dataclasses import asdict, dataclass

import msgspec
import numpy as np

from ...core.metrics import DEFAULT_METRICS, METRICS, PredictionKind
from ...core.predictions import Predictions
from ...core.user_metrics import make_metric
from ...methods.core.problem import Problem
from ..components import build_metric
from ..config_keys import METADATA_KEYS, Config
from ..errors import UsageError, make_unknown_name_error, wrap_usage_errors
from ..instantiation import iter_targets
from ..results import Protocol
from ..user_modules import reload_edited_modules
from .repository import ConfigRepository


@dataclass(frozen=True)
class _Description:
    """The keys of a metric's YAML that are no arguments of its function."""

    prediction: PredictionKind
    greater_is_better: bool
    has_units: bool = False
    needs_variation: bool = True


def resolve_metric_configs(
    setting: str | tuple[str, ...], repository: ConfigRepository
) -> dict[str, Config]:
    """Return `Protocol.metric`, in which naming a task's default equals naming nothing."""
    names = sorted({setting} if isinstance(setting, str) else set(setting))
    user_names = repository.list_options("metric")
    for name in user_names:
        if name in METRICS or name == "auto":
            raise UsageError(f"metric/{name}.yaml has the name of a built-in metric. Rename it.")
    for name in (name for name in names if name not in (*METRICS, *user_names, "auto")):
        raise make_unknown_name_error("metric", name, [*METRICS, *user_names])
    configs: dict[str, Config] = {name: {} for name in names if name in METRICS}
    for name in (name for name in names if name in user_names):
        configs[name] = _load_user_metric(name, repository.load("metric", [name])[name])
    with wrap_usage_errors("metric"):
        for task in DEFAULT_METRICS:
            Protocol(metric=configs).get_metric(task)
    return {name: configs[name] for name in sorted(configs.keys() - DEFAULT_METRICS.values())}


def compute_constant_losses(problem: Problem, protocol: Protocol) -> dict[str, float]:
    """Return the value of each metric with units for a prediction of the target's mean."""
    metrics = [build_metric(config) for config in protocol.metric.values() if config]
    metrics = [m for m in (*METRICS.values(), *metrics) if m.has_units and m.task == problem.task]
    priors = problem.priors if problem.n_classes else None
    constant = np.tile([problem.y.mean()] if priors is None else priors, (len(problem.y), 1))
    predictions = Predictions(problem.y, constant, priors, problem.positive)
    return {metric.name: abs(float(metric.compute(predictions))) for metric in metrics}


def _load_user_metric(name: str, config: Config) -> Config:
    """Return a config that instantiates the `Metric`, once its function can be imported."""
    with wrap_usage_errors(f"metric/{name}.yaml"), reload_edited_modules(iter_targets(config)):
        if not name.isidentifier() or not name.isascii():
            raise ValueError("The name must be letters, digits and _, since MLflow logs it.")
        description = asdict(msgspec.convert(config, _Description))
        call = {k: v for k, v in config.items() if k not in (*description, *METADATA_KEYS)}
        resolved = {
            "_target_": f"{make_metric.__module__}.{make_metric.__name__}",
            "name": name,
            "function": call | {"_partial_": True},
            **description,
        }
        build_metric(resolved)
    return resolved
