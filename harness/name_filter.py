"""Resolve the values of --method and --dataset to labels."""

import re
from collections.abc import Collection, Iterable

from .errors import make_unknown_name_error


def filter_names(subject: str, patterns: Iterable[str] | None, known: Collection[str]) -> set[str]:
    """Return the labels in `known` that match `patterns`, or all if there is no pattern.

    A pattern is a comma-separated list. `mrmr` also matches variants such as `mrmr(bins=5)`.
    """
    selected = set()
    given = [patterns] if isinstance(patterns, str) else [] if patterns is None else list(patterns)
    for text in given or known:
        for name in [text] if text in known else re.split(r",(?![^(]*\))", text):
            if not (matches := {label for label in known if name in (label, label.split("(")[0])}):
                raise make_unknown_name_error(subject, name, known)
            selected |= matches
    return selected
