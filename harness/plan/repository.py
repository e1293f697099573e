"""The built-in and user config groups, as Hydra finds and composes them."""

import importlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, cast

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from ..config_keys import BUILT_IN, Config
from ..errors import UsageError, make_unknown_name_error
from ..moved_modules import migrate_config
from .experiment import ExperimentRepository
from .timestamp import freeze_time

GROUPS = ("method", "dataset", "evaluator", "metric", "engine", "experiment")
_UNUSED_HYDRA_GROUPS = ("launcher", "help", "hydra_help", "hydra_logging", "job_logging")
_added_directories: list[str] = []
_built_in_compositions: dict[tuple[str | None, ...], DictConfig] = {}
"""A composition takes 0.1 s, and without a user's directory its files never change."""


class ConfigRepository:
    """Uses a loader of its own, not Hydra's global one, so it works inside a user's Hydra app."""

    def __init__(self, config_dir: str | Path | None = None) -> None:
        search = create_config_search_path(f"file://{BUILT_IN}")
        if config_dir is not None:
            user_directory = Path(config_dir).expanduser().resolve()
            _check_config_directory(user_directory)
            search.append(
                "user", f"file://{user_directory}", anchor=SearchPathQuery(provider="main")
            )
            _set_import_directories(
                [user_directory, *(user_directory / group for group in GROUPS[:4])]
            )
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        self._compositions = _built_in_compositions if config_dir is None else {}
        self.loader = ConfigLoaderImpl(search)
        self.loader.repository = ExperimentRepository(search)

    def list_options(self, group: str) -> list[str]:
        return list(self.loader.get_group_options(group))

    def compose_root(self, choices: dict[str, str]) -> DictConfig:
        """config.yaml with an engine and an experiment, and Hydra's own node."""
        for group, name in choices.items():
            self._require(group, [name])
        return self._compose("config", [f"{group}='{name}'" for group, name in choices.items()])

    def load(self, group: str, names: Iterable[str]) -> dict[str, Config]:
        """Options of one group, unresolved. One composition serves all, since each takes 40 ms."""
        names = list(dict.fromkeys(names))
        self._require(group, names)
        overrides = [f"+{group}@_{i}='{n}'" for i, n in enumerate(names)]
        composed = self._compose(None, [*overrides, *(f"~hydra/{g}" for g in _UNUSED_HYDRA_GROUPS)])
        configs = {
            name: migrate_config(to_plain_config(composed.get(f"_{i}")))
            for i, name in enumerate(names)
        }
        for name, config in configs.items():
            if not isinstance(config.get("_target_"), str):
                raise UsageError(f"{group}/{name}.yaml needs a _target_: the thing to call.")
        return configs

    def _require(self, group: str, names: Iterable[str]) -> None:
        options = self.list_options(group)
        for name in names:
            if name not in options:
                raise make_unknown_name_error(group, str(name), options)

    def _compose(self, name: str | None, overrides: list[str]) -> DictConfig:
        key = (name, *overrides)
        if key not in self._compositions:
            self._compositions[key] = self._load_configuration(name, overrides)
        return deepcopy(self._compositions[key])

    def _load_configuration(self, name: str | None, overrides: list[str]) -> DictConfig:
        # A merge evaluates the values that it overwrites, such as the ${now:...} of hydra.run.dir.
        # That must neither count as a use of the study's time nor stay in the resolver's cache.
        with wrap_config_errors(), freeze_time(None):
            config = self.loader.load_configuration(name, overrides, RunMode.RUN, from_shell=False)
        OmegaConf.clear_cache(config)
        OmegaConf.set_struct(config, False)
        return config


def to_plain_config(node: Any, resolve: bool = False) -> Config:
    if not isinstance(node, DictConfig):
        return {}
    with wrap_config_errors():
        return cast(Config, OmegaConf.to_container(node, resolve=resolve))


@contextmanager
def wrap_config_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError, UnicodeError) as error:
        cause = " ".join(str(error).split("\n\n")[0].split())
        raise UsageError(f"The configuration is wrong: {cause}") from error


def _check_config_directory(user_directory: Path) -> None:
    if not user_directory.is_dir():
        raise UsageError(f"The config directory '{user_directory}' does not exist.")
    for group in GROUPS if user_directory != BUILT_IN.resolve() else ():
        for file in (user_directory / group).glob("*.yaml"):
            if (BUILT_IN / group / file.name).exists():
                raise UsageError(f"'{file}' has the name of a built-in {group}. Rename the file.")


def _set_import_directories(directories: list[Path]) -> None:
    """Put `directories` on `sys.path`, and unload modules of an earlier config directory."""
    requested = [str(directory) for directory in directories]
    for former in set(_added_directories) - set(requested):
        _added_directories.remove(former)
        sys.path[:] = [entry for entry in sys.path if entry != former]
        for name, module in list(sys.modules.items()):
            origin = getattr(getattr(module, "__spec__", None), "origin", None) or ""
            if origin.startswith(f"{former}/{name.partition('.')[0]}"):
                del sys.modules[name]
    _added_directories.extend(directory for directory in requested if directory not in sys.path)
    sys.path.extend(directory for directory in requested if directory not in sys.path)
    importlib.invalidate_caches()
