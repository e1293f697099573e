"""The metrics that the gate compares, with their directions and default tolerances."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ..errors import UsageError, make_unknown_name_error
from ..report import text

Tolerances = dict[str, float]


@dataclass(frozen=True)
class Criterion:
    tolerance: float
    format_value: Callable[[float], str] = "{:.3f}".format
    is_cost: bool = False
    """Lower is better, and the tolerance is a fraction of the smaller value: 1 allows 2x."""
    floor: float = 0.0
    """Costs are clipped to this minimum before they are compared."""


CRITERIA = {
    "score": Criterion(0.01),
    "subset_size": Criterion(0.2, text.format_size, is_cost=True, floor=1),
    "stability": Criterion(0.05),
    "recall": Criterion(0.05),
    # Quicker fits are mostly overhead, which can double with the state of the processor's caches.
    "runtime": Criterion(1.0, text.format_duration, is_cost=True, floor=0.0002),
}


def compute_degradation(metric: str, old: float, new: float) -> float:
    """How much worse `new` is; negative if it is better. For a cost, the log of the ratio."""
    if not CRITERIA[metric].is_cost:
        return old - new
    floor = CRITERIA[metric].floor
    return math.log(max(new, floor) / max(old, floor))


def is_beyond_tolerance(metric: str, change: float, tolerances: Tolerances) -> bool:
    """Return whether the magnitude of `change` exceeds the tolerance of `metric`."""
    allowed = tolerances[metric]
    return (
        round(abs(change) - (math.log1p(allowed) if CRITERIA[metric].is_cost else allowed), 9) > 0
    )


def compute_band(metric: str, baseline: float, tolerances: Tolerances) -> tuple[float, float]:
    """Return the lowest and the highest value that is within the tolerance of `baseline`."""
    allowed, definition = tolerances[metric], CRITERIA[metric]
    if not definition.is_cost or math.isinf(allowed):
        return baseline - allowed, baseline + allowed
    center = max(baseline, definition.floor)
    low = center / (1 + allowed)
    # Every value below the floor counts as the floor, and so lies in a band that reaches it.
    return (low if low > definition.floor else 0.0), center * (1 + allowed)


def parse_tolerances(specifications: Iterable[str] = ()) -> Tolerances:
    """The defaults, with those replaced that are given as METRIC=VALUE[,METRIC=VALUE...]."""
    defaults = {name: metric.tolerance for name, metric in CRITERIA.items()}
    return defaults | parse_given_tolerances(specifications)


def parse_given_tolerances(specifications: Iterable[str]) -> Tolerances:
    tolerances = {}
    for item in (item for listed in specifications for item in listed.split(",")):
        name, _, value = item.partition("=")
        try:
            number = float(value)
        except ValueError:
            number = math.nan
        if not number >= 0:
            raise UsageError(
                f"Cannot read the tolerance '{item}'. Write METRIC=VALUE, such as score=0.02, "
                "with a value of 0 or more, or inf to ignore the metric."
            )
        if name not in CRITERIA:
            raise make_unknown_name_error("metric", name, CRITERIA)
        tolerances[name] = number
    return tolerances
