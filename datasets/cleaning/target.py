"""Read the target's labels, then resolve its task and its positive class."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from ...core.arrays import Bools, Ints
from ...core.target import MAX_CLASSES, Target
from ..dataset import DataError, Rows
from ..parameters import format_items
from .cells import Column, Floats, normalise_text
from .labels import merge_target_labels, normalise_label
from .types import Reader


def read_target(
    reader: Reader, name: str, column: Column, rows: Rows, *, as_typed: bool
) -> pd.Series:
    """Categorical for labels and float64 for numbers, with NaN where a row has no target."""
    task = reader.options.task
    declared = pa.types.is_dictionary(column.type)
    if declared and task == "regression":
        column = column.cast(column.type.value_type)
    reader.target_name = name
    values = reader.read_levels(name, column) if as_typed else reader.read(name, column, rows)
    if isinstance(values, pd.Categorical):
        if task == "regression":
            labels = format_items(list(values.dropna().unique()), 3)
            raise DataError(
                f"The target {name!r} holds labels such as {labels}, not numbers. "
                "Set dataset.task=classification, or choose another dataset.target."
            )
        values = values if declared or as_typed else merge_target_labels(reader, name, values)
    target = pd.Series(values, name=name)
    _check_target(target)
    return target


def resolve_target(
    reader: Reader, y: pd.Series, features: pd.DataFrame, groups: pd.Series | None = None
) -> pd.Series:
    """Categorical for classification and float64 for regression. `y` has no missing values."""
    if y.dtype == "category":
        return y
    name, numbers = str(y.name), y.to_numpy(np.float64)
    target = Target.encode(
        numbers,
        reader.options.task,
        partial(_sample_features, features),
        None if groups is None else pd.factorize(groups)[0],
    )
    if target.evidence:
        reading, other = ("classes", "regression")
        if target.task == "regression":
            reading, other = ("a quantity", "classification")
        note = f"Took the target for {reading} (dataset.task={other} changes that)"
        reader.notes_by_text[f"{note}, as it has {target.evidence}"].append(name)
    if target.task == "classification":
        y = pd.Series(reader.read_levels(name, pa.array(numbers + 0.0)), y.index, name=y.name)
        _check_target(y)
    return y


def resolve_positive(reader: Reader, y: pd.Series) -> str | None:
    """The label of the resolved target that `dataset.positive` names, or None if it is unset."""
    if reader.options.positive is None:
        return None
    given = str(reader.options.positive)
    labels = [str(label) for label in y.unique()] if y.dtype == "category" else []
    if len(labels) != 2:
        found = f"has {len(labels):,} classes" if labels else "is a regression target"
        raise DataError(f"dataset.positive needs a target with 2 classes, but {y.name!r} {found}.")
    for normalize in (str, normalise_text, normalise_label, _parse_label):
        matches = [label for label in labels if normalize(label) == normalize(given)]
        if len(matches) == 1:
            return matches[0]
    raise DataError(
        f"dataset.positive={given} is not a class of {y.name!r}. "
        f"Choose from {format_items(sorted(labels))}."
    )


def _parse_label(label: str) -> float:
    """An override's `+1` or `01` arrives as the number 1. NaN for text, which matches nothing."""
    return float(pd.to_numeric(label, errors="coerce"))


def _sample_features(features: pd.DataFrame, rows: Ints) -> tuple[Floats, Bools]:
    sample = features.take(rows)
    nominal = np.array([isinstance(dtype, pd.CategoricalDtype) for dtype in sample.dtypes], bool)
    values = np.empty(sample.shape, order="F")
    values[:, ~nominal] = sample.iloc[:, ~nominal].to_numpy(np.float64)
    for j in np.flatnonzero(nominal):
        codes = sample.iloc[:, j].cat.codes
        values[:, j] = np.where(codes < 0, np.nan, codes)
    return values, nominal


def _check_target(target: pd.Series) -> None:
    name, distinct = target.name, target.dropna().unique()
    if len(distinct) < 2:
        held = (
            f"only one class or value, {format_items(list(distinct))}"
            if len(distinct)
            else "no values"
        )
        raise DataError(f"The target {name!r} has {held}. Choose another dataset.target.")
    if target.dtype == "category" and len(distinct) > min(MAX_CLASSES, 0.9 * target.count()):
        raise DataError(
            f"The target {name!r} has {len(distinct):,} classes in {target.count():,} rows, "
            f"such as {format_items(list(distinct), 3)}. Classes must repeat, and the limit is "
            f"{MAX_CLASSES:,}. Choose another dataset.target, or dataset.task=regression."
        )
