"""`${now:FORMAT}`, with one time for a whole study."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime

from omegaconf import OmegaConf

from ..errors import UsageError


@dataclass
class FrozenTime:
    value: datetime
    is_used: bool = False


_frozen_time: ContextVar[FrozenTime | None] = ContextVar("frozen_time", default=None)


@contextmanager
def freeze_time(timestamp: str | None) -> Iterator[FrozenTime]:
    """Resolve every `${now:...}` inside to the ISO 8601 `timestamp`, or else the current time."""
    try:
        frozen = FrozenTime(datetime.fromisoformat(timestamp) if timestamp else datetime.now())
    except ValueError:
        raise UsageError(f"now={timestamp} is not a time such as 2026-03-01T14:30:00.") from None
    # Resolvers are global. Outside this block ours equals Hydra's, so a user's app sees no change.
    OmegaConf.register_new_resolver("now", _format_time, use_cache=True, replace=True)
    token = _frozen_time.set(frozen)
    try:
        yield frozen
    finally:
        _frozen_time.reset(token)


def _format_time(pattern: str) -> str:
    frozen = _frozen_time.get() or FrozenTime(datetime.now())
    frozen.is_used = True
    return frozen.value.strftime(pattern)
