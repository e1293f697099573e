"""Parameter validation. Each error names the parameter, its valid range and its value."""

import math
from numbers import Integral, Real


def check_count(name: str, value: object, minimum: int = 1, *, optional: bool = False) -> None:
    if not (
        (optional and value is None) or (isinstance(value, Integral) and int(value) >= minimum)
    ):
        none_clause = ", or null for no limit" if optional else ""
        raise ValueError(f"{name} must be an integer >= {minimum}{none_clause}, not {value!r}.")


def check_positive(name: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise ValueError(f"{name} must be a number above 0, not {value!r}.")


def check_fraction(name: str, value: object, zero: bool = True) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < 1 or (value == 0 and not zero):
        start = "from" if zero else "above"
        raise ValueError(f"{name} must be a number {start} 0 and below 1, not {value!r}.")
