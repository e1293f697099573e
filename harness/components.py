"""`ComponentSpec`, and the selector, evaluator or data that a resolved config describes."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from typing import Any

from ..core.metrics import Metric, list_metrics
from ..methods.adapters.selectors import adapt_method
from ..methods.core.base import Selector
from ..methods.core.scoring import Model
from .config_keys import METADATA_KEYS, SEARCH_KEY, Config, list_parts, map_part
from .fingerprint import Fingerprint
from .hashing import compute_digest
from .instantiation import import_target, instantiate_config

_ADAPTER_KEYS = ("kind", "tasks", "encoding", "size")
VALIDATION_KEY = "_validation_"
"""In a method's config, what it takes from the study: `scoring`, `evaluators` and `search`."""
METRICS_KEY = "_metrics_"
"""In an evaluator's config, the configs of the user's metrics."""


@dataclass(frozen=True)
class ComponentSpec:
    """The resolved config of a method or evaluator, and the fingerprint of its code."""

    config: Config
    code: Fingerprint

    @cached_property
    def key(self) -> str:
        essential = {k: v for k, v in self.config.items() if k not in METADATA_KEYS}
        return compute_digest(essential, self.code.digest)


@dataclass(frozen=True)
class Evaluator:
    model: Model
    metrics: Sequence[Metric] = ()
    """The user's, which are computed beside the built-in ones."""

    def list_metrics(self, task: str) -> list[Metric]:
        return [*list_metrics(task), *(metric for metric in self.metrics if metric.task == task)]


@dataclass(frozen=True)
class MethodTemplate:
    """An unfitted selector, with the study's metrics and evaluators if it validates internally."""

    selector: Selector
    scoring: Sequence[Metric | str] = ()
    evaluators: tuple[Model, ...] = ()


def build_template(config: Config) -> MethodTemplate:
    config = dict(config)
    validation = config.pop(VALIDATION_KEY, {})
    if search := validation.get("search"):
        # Imported by name, so that a change to the search leaves untuned results cached.
        selector = import_module("fsbench.harness.tuned_method").build_search(config, **search)
    else:
        selector = build_method(config)
    models = tuple(build_evaluator(one).model for one in validation.get("evaluators", ()))
    return MethodTemplate(selector, instantiate_config(validation.get("scoring", [])), models)


def has_search_block(config: Config) -> bool:
    """Return whether `config` has a `search` key that is no argument of its target."""
    if SEARCH_KEY not in config:
        return False
    parameters = inspect.signature(import_target(config["_target_"])).parameters
    takes_any = any(one.kind == one.VAR_KEYWORD for one in parameters.values())
    value = config[SEARCH_KEY]
    is_block = isinstance(value, dict) and "_target_" not in value
    return SEARCH_KEY not in parameters and (is_block or not takes_any)


def build_method(config: Config) -> Selector:
    """Instantiate a method, and wrap a third-party one in an adapter."""
    options = {key: config[key] for key in _ADAPTER_KEYS if key in config}
    parts = {key: map_part(build_method, config[key]) for key in list_parts(config)}
    taken = (*options, *parts, *["parts"] * bool(parts), *[SEARCH_KEY] * has_search_block(config))
    own_config = {key: value for key, value in config.items() if key not in taken}
    target = import_target(config["_target_"])
    instance = (
        _instantiate_component(own_config, _partial_=True)
        if _is_score_function(target, own_config)
        else _instantiate_component(own_config)
    )
    if parts:
        instance.set_params(**parts)
    return adapt_method(instance, **options)


def build_evaluator(config: Config) -> Evaluator:
    instance = _instantiate_component({k: v for k, v in config.items() if k != METRICS_KEY})
    if not (
        isinstance(instance, Model) or (hasattr(instance, "fit") and hasattr(instance, "predict"))
    ):
        raise TypeError(f"{config['_target_']} has no fit and predict.")
    model: Model = import_module("fsbench.methods.models.estimator").as_model(instance)
    return Evaluator(model, [build_metric(metric) for metric in config.get(METRICS_KEY, ())])


def build_metric(config: Config) -> Metric:
    metric: Metric = _instantiate_component(config)
    return metric


def call_source(config: Config, *given: Any) -> Any:
    """Call a dataset's target. Its arguments are users' paths and names: never interpolated."""
    arguments = {
        key: value for key, value in config.items() if key not in (*METADATA_KEYS, "_target_")
    }
    return import_target(config["_target_"])(*given, **arguments)


def _instantiate_component(config: Config, **flags: bool) -> Any:
    arguments = {key: value for key, value in config.items() if key not in METADATA_KEYS}
    return instantiate_config(arguments | flags | {"_convert_": "all"})


def _is_score_function(target: Callable[..., Any], config: Config) -> bool:
    """Return whether `target` still needs X and y, as opposed to being a factory."""
    if inspect.isclass(target):
        return False
    named = {k: v for k, v in config.items() if k not in METADATA_KEYS and not k.startswith("_")}
    try:
        inspect.signature(partial(target, *config.get("_args_", ()), **named)).bind()
    except TypeError:
        return True
    return False
