"""Merge the notes of a cell's selections into one."""

import re
from collections.abc import Iterable

_COUNT = re.compile(r"\b\d+(?:,\d{3})*\b")


def merge_notes(notes: Iterable[str]) -> str:
    """Merge messages that differ only in their numbers into one message with ranges."""
    counts: dict[tuple[str, ...], list[list[int]]] = {}
    for message in (part for note in notes for part in note.split("; ") if part):
        numbers = [int(count.replace(",", "")) for count in _COUNT.findall(message)]
        counts.setdefault(tuple(_COUNT.split(message)), []).append(numbers)
    merged = []
    for words, rows in sorted(counts.items()):
        ranges = [
            f"{min(seen):,}" + (f"-{max(seen):,}" if len(set(seen)) > 1 else "")
            for seen in zip(*rows, strict=True)
        ]
        merged.append("".join(map("".join, zip(words, [*ranges, ""], strict=True))))
    return "; ".join(merged)
