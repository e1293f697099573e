"""What the cleaning of a table inferred about how its values are written."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ReadingRules:
    missing_tokens: tuple[str, ...] = ()
    """Those of `dataset.missing`."""
    decimal: str | None = None
    missing_codes: dict[str, list[float]] = field(default_factory=dict)
    day_first: dict[str, bool] = field(default_factory=dict)
    date_columns: frozenset[str] = frozenset()
    labels: dict[str, Any] = field(default_factory=dict)
    """For each class, the value in the source that it is the text of."""
