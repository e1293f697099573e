"""Checks of a source's parameters, with messages that name the override."""

import math
import re
import shlex
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

from .dataset import DataError

# Within Hydra's quotes: a quote, an interpolation, and backslashes before either or at the end.
_SPECIAL = re.compile(r'"|\$\{|\\(?=\\*("|\$\{|\Z))')


def check_integer(name: str, value: Any, low: int = 0, high: float = math.inf) -> int:
    if isinstance(value, str) and value.strip().isdecimal():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise DataError(
            f"dataset.{name} must be a whole number {_format_range(low, high)}, not {value!r}."
        )
    return int(value)


def check_number(name: str, value: Any, low: float = 0, high: float = math.inf) -> float:
    real = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not real or not low <= value <= high:
        raise DataError(
            f"dataset.{name} must be a number {_format_range(low, high)}, not {value!r}."
        )
    return float(value)


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if value not in choices:
        valid = ", ".join("null" if item is None else str(item).lower() for item in choices)
        raise DataError(f"dataset.{name} must be one of {valid}, not {value!r}.")


def as_list(value: Any) -> list[Any]:
    """Nothing, one item or several, as a list."""
    if value is None:
        return []
    return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)


def suggest_name(requested: str, names: Iterable[str]) -> str:
    """A sentence that offers the closest name, or else the first few."""
    folded = {name.casefold(): name for name in names}
    if close := get_close_matches(requested.casefold(), folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    return f"Choose from {format_items(list(folded.values()))}."


def format_items(items: Sequence[Any], shown: int = 6) -> str:
    """The first few items, quoted and cut short, and how many follow."""
    texts = [str(item) for item in items[:shown]]
    listed = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in texts)
    return listed if len(items) <= shown else f"{listed} and {len(items) - shown:,} more"


def format_list_override(name: str, items: Iterable[str]) -> str:
    """A list parameter as it can be pasted into a shell."""
    listed = ",".join(map(_quote_text, items))
    return shlex.quote(f"dataset.{name}=[{listed}]")


def format_override(name: str, value: str) -> str:
    """A text parameter as it can be pasted into a shell."""
    needs_quotes = re.search(r"""[,'"\[\]$\\]""", value)
    return shlex.quote(f"dataset.{name}={_quote_text(value) if needs_quotes else value}")


def _quote_text(text: str) -> str:
    return '"' + _SPECIAL.sub(r"\\\g<0>", text) + '"'


def is_false(value: Any) -> bool:
    """The command line passes a column's name as typed, so `false` may come as text."""
    return str(value).lower() == "false"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def _format_range(low: float, high: float) -> str:
    return f"of at least {low}" if high == math.inf else f"from {low} to {high}"
