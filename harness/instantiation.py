"""Instantiate a resolved config as `hydra.utils.instantiate` does, without importing Hydra."""

import sys
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from importlib import import_module
from typing import Any

_DEFAULT_MODES = {"_convert_": "all", "_recursive_": True}
"""Nested nodes inherit these keys, and do not inherit `_partial_`."""
_RESERVED_KEYS = ("_target_", "_partial_", *_DEFAULT_MODES)
_MISSING = "???"


def instantiate_config(node: Any, inherited_modes: dict[str, Any] = _DEFAULT_MODES) -> Any:
    """Replace each mapping that has a `_target_` with the result of calling that target."""
    if isinstance(node, list):
        return [instantiate_config(item, inherited_modes) for item in node]
    if not isinstance(node, dict):
        return node
    for key in ("_partial_", "_recursive_"):
        if not isinstance(node.get(key, False), bool):
            raise TypeError(f"{key} must be true or false, not {node[key]!r}.")
    is_partial = "_target_" in node and node.get("_partial_", False)
    for key, value in node.items():
        if value == _MISSING and not is_partial:
            raise ValueError(f"The parameter {key} is {_MISSING}. Set it with an override.")
    modes = {key: node.get(key, mode) for key, mode in inherited_modes.items()}
    if "_target_" not in node:
        return {key: instantiate_config(value, modes) for key, value in node.items()}
    target = import_target(node["_target_"])
    keywords = {
        key: _build_argument(value, modes)
        for key, value in node.items()
        if key not in _RESERVED_KEYS and value != _MISSING
    }
    if not isinstance(positional := keywords.pop("_args_", ()), Sequence):
        raise TypeError(f"_args_ must be a list, not {positional!r}.")
    call = partial(target, *positional, **keywords)
    return call if is_partial else call()


def iter_targets(config: Any) -> Iterator[str]:
    """Yield the dotted name of each object that `config` calls or refers to."""
    if isinstance(config, dict) and isinstance(target := config.get("_target_"), str):
        yield config.get("path") or config["_args_"][0] if target in _HYDRA_LOOKUPS else target
    if isinstance(config, dict | list):
        for value in config.values() if isinstance(config, dict) else config:
            yield from iter_targets(value)


def import_target(path: str) -> Callable[..., Any]:
    if not isinstance(path, str):
        raise TypeError(f"_target_ must be a dotted path, not {path!r}.")
    target: Callable[..., Any] = _HYDRA_LOOKUPS.get(path) or import_object(path)
    if not callable(target):
        raise TypeError(f"{path} has no fit and is no function.")
    return target


def import_object(path: str) -> Any:
    """Return the object at a dotted path. An attribute takes precedence over a submodule."""
    name, *members = path.split(".")
    if name == "__main__":
        raise ImportError("workers cannot import from a script or notebook. Move it to a module.")
    hint = f" Python has its own {name}, so rename yours." * (name in sys.stdlib_module_names)
    try:
        found = import_module(name)
        for member in members:
            name = f"{name}.{member}"
            try:
                found = getattr(found, member)
            except AttributeError:
                if not hasattr(found, "__path__"):
                    raise
                found = import_module(name)
    except Exception as error:
        raise ImportError(f"cannot import {path}: {error}.{hint}") from error
    return found


def _import_class(path: str) -> type:
    if not isinstance(found := import_object(path), type):
        raise TypeError(f"{path} is not a class.")
    return found


_HYDRA_LOOKUPS: dict[str, Callable[[str], Any]] = {
    "hydra.utils.get_class": _import_class,
    "hydra.utils.get_method": import_target,
    "hydra.utils.get_static_method": import_target,
    "hydra.utils.get_object": import_object,
}


def _build_argument(value: Any, modes: dict[str, Any]) -> Any:
    is_target = modes["_recursive_"] and isinstance(value, dict) and "_target_" in value
    argument = instantiate_config(value, modes) if modes["_recursive_"] else value
    if modes["_convert_"] == "none" and isinstance(value, dict | list) and not is_target:
        from omegaconf import OmegaConf  # Only for a config that asks for its containers.

        return OmegaConf.create(argument, flags={"allow_objects": True})
    return argument if modes["_recursive_"] else deepcopy(argument)
