"""The timeout and memory limit of one task."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

Positive = Annotated[float, Meta(gt=0)]


@dataclass(frozen=True)
class Limits:
    seconds: Positive | None = None
    memory_gb: Positive | None = None
