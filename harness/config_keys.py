"""The keys of a group's YAML that fsbench reads, and does not pass to the `_target_`."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

Config = dict[str, Any]
BUILT_IN = Path(str(files("fsbench.conf")))
DEFAULT_METHOD = "auto"
"""The method of `select` and `fit`, unless an override or the experiment names one."""
METADATA_KEYS = ("family", "summary")
SEARCH_KEY = "search"
TABLE_OPTIONS = (
    *("split", "groups", "time", "cohort", "test_cohort", "covariates"),
    *("drop", "keep", "nominal", "task", "positive", "missing", "infer_missing", "ignore_case"),
)
"""The overrides that messages about a table name, which so apply to a user's loader too."""


def is_built_in(config: Config) -> bool:
    return str(config["_target_"]).startswith("fsbench.")


def list_parts(config: Config) -> list[str]:
    """The parameters of a built-in method that name another method, or a list of methods."""
    return list(config.get("parts", ())) if is_built_in(config) else []


def map_part(function: Callable[[Any], Any], part: Any) -> Any:
    """Apply `function` to a part, or to each item if it is a list of methods."""
    return list(map(function, part)) if isinstance(part, list) else function(part)


def find_parent(config: Config, path: str) -> tuple[Any, Any] | None:
    """Return the node that holds the dotted `path`, and the key or index in it.

    The key may be absent. None if there is no such node, or `path` is a name such as `step__C`.
    """
    node: Any = None
    key: Any = None
    for name in path.split("."):
        node = config if node is None else node[key] if isinstance(node, list) else node.get(key)
        is_index = isinstance(node, list) and name.isdigit() and int(name) < len(node)
        if not (is_index or isinstance(node, dict)) or "__" in name:
            return None
        key = int(name) if is_index else name
    return node, key
