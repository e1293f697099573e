"""Trace the columns that reach a pipeline's last step back to the features that it was given."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

from ...core.arrays import Bools, Floats, Ints
from ..core.design import Design

NO_FEATURE = -1
"""The owner of a column that depends on no input, such as an intercept."""


@dataclass(frozen=True)
class TransformedDesign(Design):
    """A design whose columns come in any order, and in which a feature may own none."""

    feature_count: int
    names: tuple[object, ...]
    """The labels of the columns, if they are a DataFrame's."""

    def reduce_max(self, scores: Floats) -> Floats:
        return self._reduce(np.maximum, scores, -np.inf)

    def reduce_sum(self, importances: Floats) -> Floats:
        return self._reduce(np.add, importances, 0.0)

    def _reduce(self, operation: np.ufunc, values: Floats, initial: float) -> Floats:
        # The extra last element collects the columns of `NO_FEATURE`.
        reduced = np.full(self.feature_count + 1, initial)
        operation.at(reduced, self.owner, values)
        return reduced[:-1]


def list_steps(estimator: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each step of nested pipelines with its parameter path; any other estimator by itself."""
    if isinstance(estimator, Pipeline):
        for name, step in estimator.steps:
            yield from list_steps(step, f"{path}{name}__")
    elif estimator is not None and not isinstance(estimator, str):
        yield path, estimator


def get_last_step(estimator: Any) -> Any:
    return [step for _, step in list_steps(estimator)][-1]


def unwrap_pipeline(fitted: Any, X: Any, design: Design) -> tuple[Any, Any, Design]:
    """The last step, the input that it gets from X, and the design of that input.

    Raises ValueError if an earlier step computes one column from several features.
    """
    *transformers, (_, final) = list_steps(fitted)
    if not transformers:
        return final, X, design
    owner, feature_count = design.owner, len(design.reduce_sum(np.zeros(len(design.owner))))
    for path, step in transformers:
        if hasattr(step, "transform"):  # A resampler has none, and keeps the columns.
            transformed = step.transform(X.copy())
            traced = _trace_by_names(step, owner, transformed.shape[1])
            if traced is None:
                traced = _trace_by_perturbation(step, owner, X, transformed)
            if traced is None:
                raise ValueError(
                    f"The pipeline step '{path.removesuffix('__')}' ({type(step).__name__}) mixes "
                    "columns, so what follows it selects no original column. Remove it or, if each "
                    "output stands for one input, name that input in its get_feature_names_out."
                )
            X, owner = transformed, traced
    no_levels, no_moments = np.full(len(owner), np.nan), np.zeros((len(owner), 3))
    names = tuple(getattr(X, "columns", ()))
    return final, X, TransformedDesign(owner, no_levels, no_moments, feature_count, names)


def _trace_by_names(step: Any, owner: Ints, output_count: int) -> Ints | None:
    """The owner of each output, if every one has the name of an input."""
    default_names = np.array([f"x{index}" for index in range(len(owner))], object)
    input_names = getattr(step, "feature_names_in_", default_names)
    try:
        output_names = [str(name) for name in step.get_feature_names_out(input_names)]
    except (AttributeError, TypeError, ValueError):
        return None
    owners = dict(zip(input_names, owner, strict=False))
    # ColumnTransformer and FeatureUnion put "<transformer>__" before a name.
    if getattr(step, "verbose_feature_names_out", False) is True:
        output_names = [name.partition("__")[2] for name in output_names]
    if len(output_names) != output_count or not owners.keys() >= set(output_names):
        return None
    return np.array([owners[name] for name in output_names], np.int64)


def _trace_by_perturbation(step: Any, owner: Ints, X: Any, transformed: Any) -> Ints | None:
    """The owner of each output, from those that change with the inputs; None if one has several.

    Each bit of a feature's number costs two transforms: an output that depends on one feature
    changes either with the features whose bit is set or with the others, never with both.
    """
    expected = _to_array(transformed)
    numbers, traced = owner - NO_FEATURE, np.zeros(expected.shape[1], np.int64)
    for bit in range(max(int(numbers.max()).bit_length(), 1)):
        is_set = (numbers >> bit & 1).astype(bool)
        with_set, with_unset = (
            _find_changed(expected, _to_array(step.transform(_shuffle_columns(X, mask))))
            for mask in (is_set, ~is_set)
        )
        if (with_set & with_unset).any():
            return None
        traced |= with_set.astype(np.int64) << bit
    return traced + NO_FEATURE


def _shuffle_columns(X: Any, mask: Bools) -> Any:
    """A copy in which the columns of `mask` have the values of other rows."""
    # One random cycle moves every row, so each column that varies changes.
    cycle = np.random.default_rng(0).permutation(X.shape[0])
    rows = np.roll(cycle, 1)[np.argsort(cycle)]
    if isinstance(X, pd.DataFrame):
        shuffled = X.copy()
        for index in np.flatnonzero(mask):
            shuffled.isetitem(index, X.iloc[rows, index].array)
        return shuffled
    values = _to_array(X)
    shuffled = np.where(mask, values[rows], values)
    return type(X)(shuffled) if sparse.issparse(X) else shuffled


def _find_changed(expected: Any, actual: Any) -> Bools:
    is_missing = pd.isna(expected) & pd.isna(actual)
    return np.asarray(((expected != actual) & ~is_missing).any(axis=0))


def compute_deviations(X: Any) -> Floats:
    """The standard deviation of each column of a last step's input."""
    return np.asarray(np.nanstd(_to_array(X).astype(np.float64), axis=0))


def _to_array(X: Any) -> Any:
    return X.toarray() if sparse.issparse(X) else np.asarray(X)
