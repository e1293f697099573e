"""A table before its types are known, and what the user said about it."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...core.target import TASKS
from ..dataset import Rows
from ..parameters import as_list, check_choice

Column: TypeAlias = Any
"""An Arrow array. The type of text is still open, and a dictionary holds declared levels."""
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
SPLIT_MODES = ("auto", "shuffled", "blocked", "grouped")


@dataclass(frozen=True)
class Cells:
    names: Sequence[str]
    columns: Sequence[Column]
    rows: Rows
    """The number that each row has in its file, for messages."""
    notes: tuple[str, ...] = ()
    decimal: str | None = "."
    """The decimal mark to assume if no cell shows it; None where that would be a guess."""
    is_test: Bools | None = None
    """Which rows come from a separate test file."""

    def where(self, kept: Bools) -> Self:
        if kept.all():
            return self
        mask = pa.array(kept)
        columns = [column.filter(mask) for column in self.columns]
        is_test = None if self.is_test is None else self.is_test[kept]
        return replace(self, columns=columns, rows=self.rows[kept], is_test=is_test)


@dataclass(frozen=True)
class Options:
    drop: Any = None
    keep: Any = None
    nominal: Any = None
    missing: Any = None
    task: str = "auto"
    decimal: str | None = None
    day_first: bool | None = None
    ignore_case: bool | None = None
    merge_target_labels: bool = False
    """Apply `ignore_case` to the target alone."""
    infer_missing: bool = True
    positive: Any = None
    split: str = "auto"
    time: Any = None
    cohort: Any = None
    test_cohort: Any = None
    covariates: Any = None
    stated_kind: str = ""
    """The kind of split that a preset states for this table, in place of a search for an order."""
    has_official_splits: bool = False

    def __post_init__(self) -> None:
        check_choice("split", self.split, SPLIT_MODES)
        check_choice("task", self.task, TASKS)
        check_choice("decimal", self.decimal, (None, "point", "comma"))
        check_choice("day_first", self.day_first, (None, True, False))
        check_choice("ignore_case", self.ignore_case, (None, True, False))
        check_choice("infer_missing", self.infer_missing, (True, False))

    @property
    def missing_tokens(self) -> list[str]:
        """The user's own ways to write a missing value."""
        return [str(value).strip() for value in as_list(self.missing)]


def normalise_text(text: str) -> str:
    """Without stray spaces, and with one encoding of each accent."""
    return unicodedata.normalize("NFC", " ".join(text.strip("\ufeff\u200b").split()))


def fold_case(text: str) -> str:
    return normalise_text(text).casefold()


def make_names_distinct(names: Sequence[str]) -> list[str]:
    """A second `x` becomes `x (2)`."""
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result


def is_text(column: Column) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def as_numpy(column: Column) -> NDArray[Any]:
    result: NDArray[Any] = column.to_numpy(zero_copy_only=False)
    return result


def as_mask(condition: Column) -> Bools:
    return as_numpy(condition.fill_null(False))
