"""From overrides to the resolved configs of every method, dataset and protocol that they sweep.

Each option of a config group is composed once, and not once for each cell as in a Hydra multirun,
whose overhead for one job exceeds the cost of many cells. Hydra's launchers and sweepers are
therefore not used.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from omegaconf import DictConfig, OmegaConf

from ..config_keys import Config
from ..errors import UsageError, make_unknown_name_error
from .choices import Choice, Variants, format_override_value, iter_dotted_keys
from .deletions import exclude_options, merge_axes
from .experiment import PARAMETERS_KEY, SWEPT_GROUPS, build_parameter_axes
from .metrics import resolve_metric_configs
from .overrides import Axis, Deletion, parse_overrides
from .repository import ConfigRepository, to_plain_config, wrap_config_errors
from .settings import Settings, validate_settings
from .timestamp import freeze_time

_FIXED = ("study", "output", "tracking_uri", "engine", "limits", "openml")


@dataclass(frozen=True)
class Point:
    """One combination of the swept settings, with all that runs under it."""

    settings: Settings
    config: Config
    methods: list[Choice]
    datasets: list[Choice]
    evaluators: list[Choice]
    metric: dict[str, Config]
    timestamp: str | None = None
    """The time that `${now:...}` resolved to, if it was used and `now=` did not give it."""


def expand_sweep(
    repository: ConfigRepository,
    overrides: Sequence[str],
    dataset: Config | None = None,
    default_method: str | None = None,
) -> list[Point]:
    """`dataset` is the config of data that the caller brings, in place of the dataset group.

    `default_method` replaces the sweep over all methods, if no override or experiment names one.
    """
    given = parse_overrides(overrides, repository.loader)
    timestamp = _get_single_value(given.pop("now", Axis("now", (None,))))
    with freeze_time(timestamp if isinstance(timestamp, str) else None) as now:
        points = _expand_axes(repository, given, dataset, default_method)
    if now.is_used and not isinstance(timestamp, str):
        return [replace(point, timestamp=now.value.isoformat()) for point in points]
    return points


def _expand_axes(
    repository: ConfigRepository,
    given: dict[str, Axis],
    dataset: Config | None,
    default_method: str | None,
) -> list[Point]:
    root, axes = _compose_root(repository, given, has_data=bool(dataset))
    exclusions = {key: axes.pop(key) for key in list(axes) if key.startswith("~")}
    if dataset and not axes["dataset"].preset:
        raise UsageError("Give either data or dataset=, not both.")
    if default_method:
        axes.setdefault("method", Axis("method", (default_method,)))
    names = {
        g: axes.pop(g, Axis(g, tuple(repository.list_options(g)))).values for g in SWEPT_GROUPS[:2]
    }
    for group, chosen in names.items():
        if not all(isinstance(name, str) for name in chosen):
            hint = "dataset=openml dataset.id=31" if group == "dataset" else "method=mrmr,boruta"
            raise UsageError(f"{group} takes names, with no brackets, such as {hint}.")
        names[group] = exclude_options(group, chosen, exclusions, repository)
    methods = repository.load("method", names["method"])
    datasets = {"frame": dataset} if dataset else repository.load("dataset", names["dataset"])
    axes_by_group = {
        g: [axis for axis in axes.values() if axis.key.startswith(f"{g}.")] for g in SWEPT_GROUPS
    }
    top = [axis for axis in axes.values() if not any(axis in own for own in axes_by_group.values())]
    for axis in top:
        _check_setting(axis, root)
    points = []
    for values in product(*(axis.values for axis in top)):
        with wrap_config_errors():
            for axis, value in zip(top, values, strict=True):
                OmegaConf.update(root, axis.key, value, merge=False)
        config = to_plain_config(root, resolve=True)
        settings = validate_settings(config)
        evaluator_names = (
            [settings.evaluator] if isinstance(settings.evaluator, str) else settings.evaluator
        )
        for name in settings.per_method.keys() - set(repository.list_options("method")):
            raise make_unknown_name_error("method", name, repository.list_options("method"))
        builder = Variants(repository, root)
        swept_methods = builder.expand(
            "method", methods, axes_by_group["method"], settings.per_method
        )
        swept_datasets = builder.expand("dataset", datasets, axes_by_group["dataset"])
        evaluators = repository.load(
            "evaluator",
            exclude_options("evaluator", tuple(evaluator_names), exclusions, repository),
        )
        metric = resolve_metric_configs(settings.metric, repository)
        for fixed in product(*(_split_axis(axis) for axis in axes_by_group["evaluator"])):
            evaluator_choices = builder.expand("evaluator", evaluators, list(fixed))
            points.append(
                Point(settings, config, swept_methods, swept_datasets, evaluator_choices, metric)
            )
    return points


def resolve_method_choices(
    repository: ConfigRepository, names: list[str], parameters: Config
) -> list[Choice]:
    """Methods outside a study."""
    axes = [Axis(f"method.{key}", (value,)) for key, value in parameters.items()]
    with freeze_time(None):
        variants = Variants(repository, _compose_root(repository, {})[0])
        return variants.expand("method", repository.load("method", names), axes)


def format_sweep_yaml(points: list[Point]) -> str:
    """A document for each point, with a group's config in place, or its options' by label."""

    def merge_configs(choices: list[Choice]) -> Config:
        return choices[0].config if len(choices) == 1 else {c.label: c.config for c in choices}

    return "---\n".join(
        OmegaConf.to_yaml(
            point.config
            | {"evaluator": {choice.name: choice.config for choice in point.evaluators}}
            | {"dataset": merge_configs(point.datasets), "method": merge_configs(point.methods)}
        )
        for point in points
    )


def _compose_root(
    repository: ConfigRepository, given: dict[str, Axis], has_data: bool = False
) -> tuple[DictConfig, dict[str, Axis]]:
    """The composed top level, and the experiment's axes with the user's in their place."""
    groups: dict[str, Any] = {
        group: _get_single_value(given.pop(group))
        for group in ("experiment", "engine")
        if group in given
    }
    groups = {group: name for group, name in groups.items() if not isinstance(name, Deletion)}
    root = repository.compose_root(groups)
    hydra, parameters = root.pop("hydra"), to_plain_config(root.pop(PARAMETERS_KEY, None))
    params = to_plain_config(hydra.sweeper.params)
    for group in SWEPT_GROUPS[:2]:
        with wrap_config_errors():
            if (names := root.pop(group, None)) is not None:
                params[group] = format_override_value(names).strip("[]")
    if "experiment" in groups:
        _check_experiment(to_plain_config(root), to_plain_config(repository.compose_root({})))
    presets = parse_overrides(
        (f"{key}={v}" for key, v in params.items()), repository.loader, preset=True
    )
    for group, mapping in parameters.items():
        names = presets[group].values if group in presets else root.get(group, ())
        names = (names,) if isinstance(names, str) else tuple(names)
        is_replaced = any(axis.key.lstrip("~") == group for axis in given.values())
        is_replaced |= group == "dataset" and has_data
        presets = build_parameter_axes(group, mapping, names, is_replaced) | presets
    with wrap_config_errors():
        axes = merge_axes(presets, given, root, repository)
    if to_plain_config(root)["study"] is None:
        root.study = hydra.runtime.choices.experiment
    if "dataset" not in axes:
        default = repository.compose_root({}).hydra.sweeper.params.dataset
        axes |= parse_overrides([f"dataset={default}"], repository.loader, preset=True)
    return root, axes


def _check_experiment(config: Config, default: Config) -> None:
    known = list(iter_dotted_keys(default))
    for key in iter_dotted_keys(config):
        if key not in known and not key.startswith(("per_method.", "engine.")):
            raise make_unknown_name_error("setting in the experiment", key, known)


def _get_single_value(axis: Axis) -> Any:
    if len(axis.values) > 1:
        raise UsageError(f"Commas sweep, but a study has one {axis.key}. Quote a literal comma.")
    return axis.values[0]


def _split_axis(axis: Axis) -> list[Axis]:
    return [replace(axis, values=(value,)) for value in axis.values]


def _check_setting(axis: Axis, root: DictConfig) -> None:
    known = [*iter_dotted_keys(to_plain_config(root)), "method", "dataset", "experiment"]
    open_ended = ("per_method.", "engine.options.") if axis.adds else ("per_method.",)
    if axis.key not in known and not axis.key.startswith(open_ended):
        raise make_unknown_name_error("override", axis.key, known)
    if axis.key.split(".")[0] in _FIXED:
        _get_single_value(axis)
