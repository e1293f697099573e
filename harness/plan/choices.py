"""The options of a config group, each resolved under the overrides of its parameters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from omegaconf import DictConfig, OmegaConf

from ..config_keys import METADATA_KEYS, TABLE_OPTIONS, Config, is_built_in, list_parts, map_part
from ..errors import UsageError, make_unknown_name_error
from .overrides import Axis, Deletion
from .repository import ConfigRepository, to_plain_config, wrap_config_errors


@dataclass(frozen=True)
class Choice:
    """One option of a group, with its parameters overridden and resolved."""

    name: str
    config: Config
    overridden: Config = field(default_factory=dict)
    required: tuple[str, ...] = ()
    """The parameters that its YAML leaves to the user."""

    @property
    def label(self) -> str:
        return format_label(self.name, self.overridden)


def format_label(name: str, parameters: Config) -> str:
    shown = ",".join(
        f"~{key}" if isinstance(value, Deletion) else f"{key}={format_override_value(value)}"
        for key, value in parameters.items()
    )
    return f"{name}({shown})" if shown else name


class Variants:
    def __init__(self, repository: ConfigRepository, root: DictConfig) -> None:
        self.repository = repository
        self.scope = root.copy()

    def expand(
        self,
        group: str,
        configs: dict[str, Config],
        axes: list[Axis],
        fixed: dict[str, Config] | None = None,
    ) -> list[Choice]:
        """Each option under each combination of the axes that name one of its parameters."""
        choices, known = [], set()
        by_key = {axis.key.removeprefix(f"{group}."): axis for axis in axes}
        # A user's loader takes these too, unless they are meant for a dataset that lists them.
        implicit = {"split", *set(TABLE_OPTIONS).difference(*configs.values())}
        for name, config in configs.items():
            parts = [key for key in list_parts(config) if key in by_key]
            for named in product(*(by_key[key].values for key in parts)):
                chosen = dict(zip(parts, named, strict=True))
                for key in (key for key in parts if isinstance(chosen[key], Deletion)):
                    raise UsageError(f"Cannot delete {group}.{key}, since {name} needs a method.")
                whole = self._insert_parts(config | chosen)
                keys = {*iter_dotted_keys(whole), *(["k"] if group == "method" else [])} - {
                    "_target_"
                }
                keys |= {key for key, axis in by_key.items() if name in axis.adds_to}
                keys |= implicit if group == "dataset" and not is_built_in(config) else set()
                known |= keys
                own = [k for k, a in by_key.items() if (a.adds or k in keys) and k not in parts]
                for values in product(*(by_key[key].values for key in own)):
                    changes = (fixed or {}).get(name, {}) | dict(zip(own, values, strict=True))
                    for key in changes.keys() - set(iter_dotted_keys(whole)):
                        if isinstance(changes[key], Deletion):  # The YAML has nothing to delete.
                            del changes[key]
                    resolved = self._resolve(group, name, whole, changes)
                    required = tuple(key for key, value in config.items() if value == "???")
                    choices.append(Choice(name, resolved, chosen | changes, required))
        for key, axis in by_key.items():
            if key not in known and not (axis.adds or axis.preset):
                offered = known - set(METADATA_KEYS)
                error = make_unknown_name_error(
                    "override", axis.key, (f"{group}.{k}" for k in offered)
                )
                raise UsageError(f"No chosen {group} has the parameter '{key}'. {error}")
        return choices

    def _insert_parts(self, config: Config) -> Config:
        """Put in the configs of the methods that a method's `parts` name."""

        def load_part(name: object) -> Config:
            return self._insert_parts(self.repository.load("method", [str(name)])[str(name)])

        return config | {key: map_part(load_part, config[key]) for key in list_parts(config)}

    def _resolve(self, group: str, name: str, config: Config, changes: Config) -> Config:
        with wrap_config_errors():
            self.scope[group] = config
            for key, value in changes.items():
                if isinstance(value, Deletion):
                    value.apply_to(self.scope, f"{group}.{key}")
                else:
                    OmegaConf.update(self.scope, f"{group}.{key}", value, merge=False)
        resolved = to_plain_config(self.scope[group], resolve=True)
        if missing := [f"{group}.{key}=..." for key, value in resolved.items() if value == "???"]:
            raise UsageError(f"{group}={name} needs {' and '.join(missing)}")
        return resolved


def iter_dotted_keys(config: Config) -> Iterator[str]:
    for key, value in config.items():
        yield key
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in iter_dotted_keys(value))


def format_override_value(value: Any) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str | dict):
        return f"[{','.join(map(format_override_value, value))}]"
    return {"None": "null", "True": "true", "False": "false"}.get(repr(value), str(value))
