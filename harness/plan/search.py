"""A method's `search:` block: its validation, and the candidates that `tune=N` tries."""

import inspect
from collections.abc import Iterator
from typing import Any

from ...methods.adapters.introspection import get_parameters
from ...methods.adapters.selectors import Adapter
from ...methods.core.base import Selector
from ...methods.models.pipelines import list_steps
from ...methods.search_space import sample_candidates
from ..components import has_search_block
from ..config_keys import METADATA_KEYS, SEARCH_KEY, Config, find_parent, list_parts
from ..errors import make_unknown_name_error
from ..instantiation import import_target
from .choices import Choice, iter_dotted_keys

Space = dict[str, list[Any]]

_RESERVED_NAMES = ("random_state", "n_jobs", "task")
_DESCRIPTIVE_KEYS = (*METADATA_KEYS, "_target_", "kind", "tasks", "size", "parts")


def split_search(config: Config) -> tuple[Config, Space]:
    """Return `config` without its search block and those of its parts, and their union."""
    config, space = dict(config), Space()
    for part in list_parts(config):
        if isinstance(config[part], list):  # The methods of a list are not tuned.
            config[part] = [split_search(item)[0] for item in config[part]]
            continue
        config[part], own = split_search(config[part])
        space |= {f"{part}.{path}": values for path, values in own.items()}
    if has_search_block(config) and (block := config.pop(SEARCH_KEY)) is not None:
        space |= dict(_flatten_block(block, SEARCH_KEY))
    return config, space


def remove_fixed(space: Space, choice: Choice) -> Space:
    """Return `space` without the parameters that an override sets, in whole or in part."""
    parts = list_parts(choice.config)
    fixed = [f"{key.replace('__', '.')}." for key in choice.overridden if key not in parts]
    return {
        path: values
        for path, values in space.items()
        for dotted in [f"{path.replace('__', '.')}."]
        if not any(dotted.startswith(key) or key.startswith(dotted) for key in fixed)
    }


def is_search_override(key: str, config: Config) -> bool:
    """Return whether the override `key` set a part of a search block that `config` lost."""
    path, is_found, _ = f".{key}.".partition(f".{SEARCH_KEY}.")
    found = find_parent(config, f"{path}.{SEARCH_KEY}"[1:]) if is_found else None
    return found is not None and SEARCH_KEY not in found[0]


def list_candidates(config: Config, selector: Selector, space: Space, count: int) -> list[Config]:
    """Return up to `count` candidates, the defaults first. No seed changes them."""
    for path in space:
        _check_searchable(path, config, selector)
    defaults = {path: _get_default(path, config, selector) for path in space}
    return sample_candidates(space, defaults, count, seed=0)


def check_constraints(candidate: Selector) -> None:
    """Apply scikit-learn's checks of parameter values, which it would run only in `fit`."""
    if isinstance(candidate, Adapter):
        for part in (candidate.method, *get_parameters(candidate.method).values()):
            if hasattr(part, "_parameter_constraints") and not isinstance(part, type):
                part._validate_params()


def _flatten_block(block: Any, path: str) -> Iterator[tuple[str, list[Any]]]:
    if not isinstance(block, dict) or "_target_" in block:
        expected = "map each parameter to a list" if path == SEARCH_KEY else "be a non-empty list"
        raise ValueError(f"{path} must {expected} of values, not {block!r}.")
    for key, values in block.items():
        if isinstance(values, list) and values:
            yield f"{path}.{key}".removeprefix(f"{SEARCH_KEY}."), values
        elif values is not None:
            yield from _flatten_block(values, f"{path}.{key}")


def _check_searchable(path: str, config: Config, selector: Selector) -> None:
    dotted, size_paths = path.replace("__", "."), [f"{part}.k" for part in list_parts(config)]
    if isinstance(selector, Adapter) and (size := getattr(selector, "size", None)):
        size_paths.append((list(list_steps(selector.method))[-1][0] + size).replace("__", "."))
    elif not isinstance(selector, Adapter) and selector.kind == "ranking":
        size_paths.append("k")
    if dotted in size_paths:
        raise ValueError(
            f"search.{path} is the subset size, which all ranking methods share. Use k=auto."
        )
    if dotted.rpartition(".")[2] in _RESERVED_NAMES:
        raise ValueError(f"search.{path} cannot be searched, since the study sets it.")
    if path in (*_DESCRIPTIVE_KEYS, *list_parts(config)):
        raise ValueError(f"search.{path} would change the method itself. Sweep it instead.")


def _get_default(path: str, config: Config, selector: Selector) -> Any:
    """Return the value in the YAML or else in the built method, in a form that can be stored."""
    if found := find_parent(config, path):
        parent, key = found
        if isinstance(parent, list) or key in parent:
            return parent[key]
    built = get_parameters(selector.method if isinstance(selector, Adapter) else selector)
    known = _get_target_defaults(config) | {
        name.replace("__", "."): value for name, value in built.items()
    }
    if (dotted := path.replace("__", ".")) not in known:
        offered = {*known, *iter_dotted_keys(config)}.difference(_DESCRIPTIVE_KEYS)
        raise make_unknown_name_error("parameter in search", path, offered)
    value = known[dotted]
    if value is None or type(value) in (bool, int, float, str):
        return value
    return getattr(value, "__name__", type(value).__name__)


def _get_target_defaults(config: Config) -> dict[str, Any]:
    """Return the optional arguments of `_target_`, which a factory's result may not show."""
    parameters = inspect.signature(import_target(config["_target_"])).parameters.values()
    return {one.name: one.default for one in parameters if one.default is not one.empty}
