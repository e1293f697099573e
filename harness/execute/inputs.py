"""The files and environment variables that a result depends on, besides its cache key.

`Cache.get` compares their stored hashes with the present ones. The inputs of remote workers cannot
be checked, so there a result that has any is recomputed in every run.
"""

import hashlib
import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..hashing import compute_digest

Kind = Literal["content", "status", "listing", "variable", "variable_names"]

_THREADS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR", "RAYON")
WORKER_VARIABLES = {f"{library}_NUM_THREADS": "1" for library in _THREADS} | {
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
    "PYTHONHASHSEED": "0",
}
OVERRIDDEN_VARIABLES = {*WORKER_VARIABLES, "PYTHONPATH"}
"""A worker does not inherit these from the parent."""


@dataclass(frozen=True, order=True)
class Observation:
    kind: Kind
    name: str
    """An absolute path, or the name of a variable."""
    state: str
    """From `read_state`. It is a hash, since a variable may hold a secret."""

    def is_current(self) -> bool:
        return read_state(self.kind, self.name) == self.state


@dataclass(frozen=True)
class Inputs:
    observations: frozenset[Observation] = field(default_factory=frozenset)
    untraceable_reason: str = ""
    """If set, `observations` may be incomplete, and no later study reuses the result."""

    def __bool__(self) -> bool:
        return bool(self.observations or self.untraceable_reason)


def merge_inputs(parts: Iterable[Inputs]) -> Inputs:
    distinct = set(parts)
    return Inputs(
        frozenset(observation for part in distinct for observation in part.observations),
        max((part.untraceable_reason for part in distinct), default=""),
    )


def summarise_inputs(inputs: Inputs) -> dict[str, str]:
    """The state of each input by a hash of its name, truncated for storage in a shared store."""
    return {
        compute_digest(item.kind, item.name)[:12]: item.state[:8]
        for item in sorted(inputs.observations)
    }


def read_state(kind: Kind, name: str) -> str:
    """A hash of what a program sees if it makes this kind of access to `name` now."""
    if kind == "variable":
        return compute_digest(os.environ.get(name))
    if kind == "variable_names":
        return compute_digest(sorted(os.environ.keys() - OVERRIDDEN_VARIABLES))
    path = Path(name)
    try:
        if kind == "listing":
            return compute_digest(sorted((entry.name, entry.is_dir()) for entry in path.iterdir()))
        status = path.stat()
        is_regular = stat.S_ISREG(status.st_mode)
        if kind == "content" and is_regular:
            with path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
        version = (status.st_size, status.st_mtime_ns) if is_regular else None
        return compute_digest(status.st_mode, version, os.path.realpath(path))
    except (OSError, ValueError) as error:
        return type(error).__name__
