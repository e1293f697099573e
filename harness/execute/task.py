"""The messages between the parent process and a worker."""

from dataclasses import dataclass, field
from typing import Any

from ..components import ComponentSpec
from ..results import Status
from .evaluation import Evaluate
from .inputs import Inputs
from .selection import Select


@dataclass(frozen=True)
class Task:
    key: str
    """A hash of all that can change the value."""
    component: ComponentSpec
    step: Select | Evaluate
    batch_key: str
    """Tasks with one batch key have the same component and dataset, so similar runtimes."""


@dataclass(frozen=True)
class Outcome:
    status: Status
    value: Any = None
    seconds: float = 0.0
    reason: str = ""
    traceback: str = ""
    key: str = ""
    """The key of the task that a worker answers."""
    inputs: Inputs = field(default_factory=Inputs)
