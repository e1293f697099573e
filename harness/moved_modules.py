"""The one table of moved module paths, which baselines, records and users' YAML files hold."""

import json
import re
from typing import TypeVar

MOVED_PATHS: dict[str, str] = {}
"""A released dotted path, of a module or of a member, to its current one."""

_DOTTED_PATH = re.compile(r"(?<![\w./])fsbench(?:\.\w+)+")

T = TypeVar("T")


def migrate_text(text: str) -> str:
    """Replace each moved path in `text`, such as a JSON document or an override."""
    return _DOTTED_PATH.sub(lambda match: _migrate_path(match[0]), text) if MOVED_PATHS else text


def migrate_config(config: T) -> T:
    """Replace each moved path in a config of JSON types."""
    migrated: T = json.loads(migrate_text(json.dumps(config))) if MOVED_PATHS else config
    return migrated


def _migrate_path(path: str) -> str:
    prefixes = [old for old in MOVED_PATHS if f"{path}.".startswith(f"{old}.")]
    if not prefixes:
        return path
    longest = max(prefixes, key=len)
    return MOVED_PATHS[longest] + path.removeprefix(longest)
