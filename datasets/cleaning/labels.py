"""Labels that were typed in several ways."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..dataset import DataError
from ..parameters import format_items, format_list_override
from .cells import normalise_text
from .types import Reader, build_categorical

_MERGES_SHOWN = 3
_MAX_TYPO_ROWS, _MAX_TYPO_FRACTION = 2, 0.1
_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1[ /;,_-]?)+")
_WORD = re.compile(r"no|ok|y|n|.*([^\W\d_])(?!\1)[^\W\d_]{2}.*")


def normalise_label(label: str) -> str:
    """The same for labels that differ only in case, stray spaces, width or a closing full stop."""
    return _normalise_keeping_case(label).casefold()


def _normalise_keeping_case(label: str) -> str:
    return re.sub(r"(?<=\d)\.0$|\.$", "", normalise_text(unicodedata.normalize("NFKC", label)))


def merge_target_labels(reader: Reader, name: str, values: pd.Categorical) -> pd.Categorical:
    """Merge the labels that are variants of one class. Letter case can also tell classes apart."""
    if reader.options.ignore_case or reader.options.merge_target_labels:
        return merge_variants(reader, name, values)
    variants: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for label, count in values.value_counts().items():
        variants[normalise_label(label)][_normalise_keeping_case(label)] += count
    keep_apart = format_list_override("nominal", [name])
    distinct_keys = set()
    for key, counts in variants.items():
        if len(counts) == 1:
            continue
        labels, minority_rows = format_items(sorted(counts)), counts.total() - max(counts.values())
        is_word = _WORD.fullmatch(key) and all(map(_has_ordinary_case, counts))
        is_typo = minority_rows <= max(_MAX_TYPO_ROWS, _MAX_TYPO_FRACTION * counts.total())
        if _GENOTYPE.fullmatch(key) or (len(variants) == 1 and not (is_word and is_typo)):
            distinct_keys.add(key)
        elif is_typo:
            continue
        elif is_word:
            note = f"Took {labels} for one class, as dataset.ignore_case=true would"
            reader.notes_by_text[f"{note} ({keep_apart} keeps them apart)"].append(name)
        elif reader.lenient:
            distinct_keys.add(key)
        else:
            raise DataError(
                f"The target {name!r} has the labels {labels}, which differ only in letter case "
                f"and are too frequent to be typing errors. Set {keep_apart} if they are "
                "different classes, or dataset.ignore_case=true if they are one."
            )
    if distinct_keys:
        hint = "" if reader.lenient else " (dataset.ignore_case=true merges them)"
        reader.notes_by_text[f"Kept apart classes that differ only in letter case{hint}"].append(
            name
        )

    def get_key(label: str) -> str:
        return (
            _normalise_keeping_case(label)
            if normalise_label(label) in distinct_keys
            else normalise_label(label)
        )

    return merge_variants(reader, name, values, get_key)


def _has_ordinary_case(label: str) -> bool:
    return label in (label.lower(), label.upper(), label.capitalize(), label.title())


def merge_variants(
    reader: Reader, name: str, values: pd.Categorical, key: Callable[[str], str] = normalise_label
) -> pd.Categorical:
    """Labels with one key take their commonest variant."""
    keys, variants = {label: key(label) for label in values.categories}, defaultdict(list)
    for label in values.value_counts().sort_values(ascending=False, kind="stable").index:
        variants[keys[label]].append(label)
    merges = [
        f"{format_items(others)} into {usual!r}" for usual, *others in variants.values() if others
    ]
    if merges:
        more = len(merges) - _MERGES_SHOWN
        shown = "; ".join(merges[:_MERGES_SHOWN]) + (f"; and {more:,} more" if more > 0 else "")
        reader.notes_by_text[f"Merged {shown}"].append(name)
    labels = [variants[own][0] for own in keys.values()]
    return build_categorical(np.asarray(values.codes), labels)
