"""Experiment files in Hydra's usual style: `override /method: mrmr`, and `method: {bins: 5}`.

The defaults list of config.yaml has no method, dataset or evaluator, since a study has many of
each. So an experiment is rewritten as it is loaded, and Hydra still merges those that it extends.
"""

from collections.abc import Iterator
from typing import Any

from hydra._internal.config_repository import ConfigRepository
from hydra.core.default_element import GroupDefault
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig, OmegaConf

from ..config_keys import Config
from ..errors import UsageError
from .overrides import Axis, check_not_hydra_key

SWEPT_GROUPS = ("method", "dataset", "evaluator")
PARAMETERS_KEY = "_parameters_"
"""The node to which `method: {bins: 5}` moves, since `method` itself holds names."""


class ExperimentRepository(ConfigRepository):
    def load_config(self, config_path: str) -> ConfigResult | None:
        result = super().load_config(config_path)
        if result is not None and config_path.startswith("experiment/"):
            _convert_experiment(result, f"{config_path}.yaml")
        return result


def build_parameter_axes(
    group: str, parameters: Config, names: tuple[str, ...], is_replaced: bool
) -> dict[str, Axis]:
    """Return an axis for each of an experiment's parameters of the options `names`.

    As in Hydra, a single option gains a parameter that it lacks. If the command line chooses
    other options (`is_replaced`), a parameter that none of them has is no error.
    """
    adds_to = names if len(names) == 1 else ()
    return {
        key: Axis(key, (value,), preset=is_replaced, adds_to=adds_to)
        for key, value in _flatten_mapping(parameters, group)
    }


def _flatten_mapping(mapping: Config, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in mapping.items():
        if isinstance(value, dict) and value:
            yield from _flatten_mapping(value, f"{prefix}.{key}")
        else:
            yield f"{prefix}.{key}", value


def _convert_experiment(result: ConfigResult, file_name: str) -> None:
    config, choices, other_defaults = result.config, {}, []
    if not isinstance(config, DictConfig):
        raise UsageError(f"{file_name} must be a mapping of settings.")
    for entry in result.defaults_list or ():
        if isinstance(entry, GroupDefault):
            group = str(entry.group).removeprefix("/")
            if group in SWEPT_GROUPS:
                choices[group] = entry.get_options() if entry.is_options() else entry.get_name()
                continue
            if group in ("hydra/launcher", "hydra/sweeper") and entry.value != "basic":
                check_not_hydra_key(group, f"'{group}: {entry.value}' in {file_name}")
        other_defaults.append(entry)
    result.defaults_list = other_defaults
    if (choices or config) and not str(result.header["package"]).startswith("_global_"):
        raise UsageError(f"{file_name} needs '# @package _global_' as its first line.")
    body = dict(config.items_ex(resolve=False))
    sweeper_params = OmegaConf.select(config, "hydra.sweeper.params") or {}
    for group in SWEPT_GROUPS:
        if isinstance(body.get(group), DictConfig):
            OmegaConf.update(config, f"{PARAMETERS_KEY}.{group}", body.pop(group))
            del config[group]
        if group in body:
            continue
        if group in sweeper_params and group != "evaluator":
            config[group] = None  # Masks the choice of an experiment that this one extends.
        elif choices.get(group):
            config[group] = choices[group]
