"""`~key` for a setting or a config group. `choices` deletes the parameters of a group's options."""

from dataclasses import replace

from omegaconf import DictConfig, OmegaConf

from ..errors import UsageError, make_unknown_name_error
from .choices import iter_dotted_keys
from .overrides import Axis, Deletion
from .repository import ConfigRepository, to_plain_config

_NULLABLE = ("study", "tracking_uri", "limits", "openml")
_DISABLING_OVERRIDES = {
    "curve": "'curve=[]'",
    "stability": "stability.resamples=0",
    "stability.resamples": "stability.resamples=0",
}


def merge_axes(
    presets: dict[str, Axis], given: dict[str, Axis], root: DictConfig, repository: ConfigRepository
) -> dict[str, Axis]:
    """Return the experiment's axes with the user's in their place, and delete from `root`."""
    axes = dict(presets)
    for key, axis in given.items():
        if not isinstance(deletion := axis.values[0], Deletion):
            axes[key] = axis
            continue
        removed = [axes.pop(name) for name in list(axes) if f"{name}.".startswith(f"{key}.")]
        if key.startswith(("method.", "dataset.", "evaluator.")):
            axes[key] = replace(axis, preset=bool(removed))
        elif key not in ("method", "dataset"):
            try:
                _delete_setting(key, deletion, root, repository)
            except UsageError:
                if not removed:
                    raise
    return axes


def exclude_options(
    group: str, names: tuple[str, ...], axes: dict[str, Axis], repository: ConfigRepository
) -> tuple[str, ...]:
    """Return `names` less each one that `~group=name` deletes."""
    excluded = [axis.values[0] for axis in axes.values() if axis.key == f"~{group}"]
    for name in excluded:
        if name not in (options := repository.list_options(group)):
            raise make_unknown_name_error(group, str(name), options)
    if not (remaining := tuple(name for name in names if name not in excluded)):
        raise UsageError(f"~{group}={excluded[-1]} leaves the study no {group}.")
    return remaining


def _delete_setting(
    key: str, deletion: Deletion, root: DictConfig, repository: ConfigRepository
) -> None:
    """An optional setting is unset. A required one returns from the experiment's to the default."""
    if key not in (known_keys := list(iter_dotted_keys(to_plain_config(root)))):
        raise make_unknown_name_error("setting to delete", key, known_keys)
    value, section = OmegaConf.select(root, key), key.partition(".")[0]
    deletion.check_value(key, value)
    if section in _NULLABLE:
        OmegaConf.update(root, key, dict.fromkeys(value) if isinstance(value, DictConfig) else None)
    elif section in ("per_method", "engine") and key != "engine.name":
        deletion.apply_to(root, key)
        root.setdefault("per_method", {})
    else:
        defaults = repository.compose_root({})
        if value == (default := OmegaConf.select(defaults, key)):
            advice = _DISABLING_OVERRIDES.get(key, f"{key}=VALUE")
            raise UsageError(f"Cannot delete {key}, since every study needs it. Set {advice}.")
        # An interpolation, such as that of method_seed, must stay one.
        OmegaConf.update(root, key, to_plain_config(defaults).get(key, default), merge=False)
