"""The target: its task, classes, positive class and encoding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .arrays import Bools, Floats, Ints
from .task_evidence import is_bell_shaped, measure_order

TASKS = ("auto", "classification", "regression")
MAX_CLASSES = 2_000
MAX_CLASSES_BY_DEFAULT = 30
"""Without evidence from the features, more whole numbers than this are a quantity."""
MIN_ORDERED_VALUES = 5
"""Fewer classes are too often in a monotone order by chance, as the three of iris are."""
_MAX_BALANCED_CLASSES = 9
_SAMPLE_SIZES, _SAMPLED_ROWS_PER_VALUE = (400, 4_000), 20

FeatureSampler = Callable[[Ints], tuple[Floats, Bools]]
"""Maps row indices to the feature matrix of those rows and the mask of its nominal columns."""


@dataclass(frozen=True, eq=False)
class Target:
    values: NDArray[Any]
    """int64 indices into `classes`, or float64 for regression."""
    classes: NDArray[Any]
    """The sorted labels; empty for regression."""
    evidence: str = ""
    """Why whole numbers were given this task; empty if the task was stated or is obvious."""

    @property
    def task(self) -> str:
        return "classification" if len(self.classes) else "regression"

    @property
    def positive(self) -> int:
        """The index of the rarer of two classes, or 1 if they are equally large."""
        return int(len(self.classes) != 2 or 2 * self.values.sum() <= len(self.values))

    @classmethod
    def encode(
        cls, y: NDArray[Any], task: str, sample_features: FeatureSampler, groups: Ints | None = None
    ) -> Self:
        """Encode `y`, which has no missing values, and infer the task if it is `auto`."""
        codes, distinct = pd.factorize(y, sort=True)
        is_classes, evidence = task == "classification", ""
        if task == "auto":
            is_classes, evidence = _infer_task(codes, distinct, sample_features, groups)
        if is_classes:
            return cls(codes.astype(np.int64), distinct, evidence)
        return cls(y.astype(np.float64), distinct[:0], evidence)


def rank_classes(labels: Sequence[Any], positive: str | None = None) -> Ints:
    """Each label's index when sorted, by value if all are numbers, with `positive` last."""
    texts = pd.Series([str(label) for label in labels], dtype=str)
    folded = texts.str.casefold()
    numbers = pd.to_numeric(folded, errors="coerce")
    order = np.argsort((folded if numbers.isna().any() else numbers).to_numpy(), kind="stable")
    order = order[np.argsort((texts == positive).to_numpy()[order], kind="stable")]
    return np.argsort(order)


def find_default_positive(y: pd.Series) -> str | None:
    """The rarer class of a binary target, or the last in sorted order if they are equally large."""
    counts = y.value_counts(sort=False)
    counts = counts[counts > 0]
    if len(counts) != 2:
        return None
    return str(counts.index[np.lexsort((-rank_classes(list(counts.index)), counts))[0]])


def _infer_task(
    codes: Ints, distinct: NDArray[Any], sample_features: FeatureSampler, groups: Ints | None
) -> tuple[bool, str]:
    """Whether the target holds classes, and the evidence."""
    value_count, row_count = len(distinct), len(codes)
    if value_count <= 2 or any(isinstance(value, str | bytes) for value in distinct[[0, -1]]):
        return True, ""
    if (distinct.astype(np.float64) % 1).any():
        return False, ""
    summary = f"{value_count:,} whole numbers"
    is_few = value_count <= MAX_CLASSES_BY_DEFAULT
    if value_count > min(MAX_CLASSES, row_count / (2 if is_few else 4)):
        return False, f"{summary}, too many to be classes in {row_count:,} rows"
    if value_count < MIN_ORDERED_VALUES:
        return True, f"only {summary}"
    counts = np.bincount(codes)
    # Counts and ratings are never exactly balanced, but quantile classes and designed ones are.
    if value_count <= _MAX_BALANCED_CLASSES and np.ptp(counts) <= 1:
        return True, f"{summary} in equal numbers"

    for size in _SAMPLE_SIZES:  # A small sample settles most tables.
        size = max(size, _SAMPLED_ROWS_PER_VALUE * value_count)
        rows = _sample_rows(codes, size, groups)
        order = measure_order(codes[rows], *sample_features(rows))
        if size >= row_count or (order is not None and order.is_conclusive):
            break
    if order is None:
        if is_few and is_bell_shaped(counts):
            return False, f"{summary} with a bell-shaped distribution"
        return is_few, f"{summary}, and no single feature shows whether they are ordered"
    smooth, p_value = order.smooth_fraction, order.order_p_value
    # The number of values sets the prior, and only clear evidence overrules it.
    if is_few:
        is_classes = not (
            (smooth >= 0.75 and p_value <= 0.05) or (smooth >= 0.6 and p_value <= 0.004)
        )
    else:
        is_classes = order.variance_ratio >= 3 and smooth < (0.5 if p_value > 0.004 else 0.25)
    if is_classes and not is_few and order.autocorrelation >= 2.5:
        return False, f"{summary}, and adjacent ones have similar features"
    return is_classes, (
        f"{summary}, whose order explains {smooth:.0%} of the features' differences "
        f"between them (p = {p_value:.2g})"
    )


def _sample_rows(codes: Ints, size: int, groups: Ints | None) -> Ints:
    """A bounded sample. Rows of one group with one target value count as one observation."""
    rows = np.arange(len(codes))
    if groups is not None:
        rows = rows[~pd.Index(groups * MAX_CLASSES + codes).duplicated()]
    if len(rows) <= size:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
