"""Read the parameters and fitted attributes of an adapted method."""

import inspect
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectFromModel

from ...core.arrays import Floats, Ints
from ..core.design import Design
from ..models.importance import check_column_values, get_feature_weights
from ..models.pipelines import NO_FEATURE, compute_deviations, get_last_step, unwrap_pipeline

PREFIX = "x"
"""The prefix of each column's index in the column names of a DataFrame."""
_MIN_PERMUTATION_LENGTH = 5
"""With fewer columns, counts can happen to be 0, 1, 2..."""
_IMPORTANCE_ATTRIBUTES = ("ranking_", "feature_importances_", "coef_", "scores_")
_SIZE_NAMES = ("k", "n_features_to_select", "n_features", "max_features")


def get_importances(fitted: Any, X: Any, design: Design) -> Floats | None:
    """Return each feature's importance from the attributes of `fitted`. Higher is better."""
    if is_wrapped := isinstance(fitted, SelectFromModel):
        fitted, X, design = unwrap_pipeline(fitted.estimator_, X, design)
    given = SimpleNamespace()
    for name in _IMPORTANCE_ATTRIBUTES:
        if hasattr(fitted, name):
            setattr(given, name, align_to_columns(getattr(fitted, name), design))
    if hasattr(given, "ranking_"):
        return design.reduce_max(-check_column_values(given.ranking_, design))
    # SelectFromModel compares unscaled coefficients, and the ranking must match its subset.
    deviations = compute_deviations(X) if hasattr(given, "coef_") and not is_wrapped else 1.0
    if (weights := get_feature_weights(given, design, deviations)) is not None:
        return weights
    if np.shape(getattr(given, "scores_", ())) == design.owner.shape:
        if len(design.owner) >= _MIN_PERMUTATION_LENGTH and _is_permutation(
            np.asarray(given.scores_)
        ):
            raise ValueError(
                "The scores are a permutation of 0, 1, 2..., so they may be column "
                "indices. Return scores as floats, or indices from a function of (X, y, k)."
            )
        scores = check_column_values(given.scores_, design)
        return design.reduce_max(np.where(np.isnan(scores), -np.inf, scores))
    return None


def require_importances(fitted: Any, X: Any, design: Design) -> Floats:
    importances = get_importances(fitted, X, design)
    if importances is None:
        raise TypeError(
            f"The method has no scores for its {len(design.owner)} columns. A function must return "
            "a score for each. An estimator needs ranking_, feature_importances_, coef_ or scores_."
        )
    if not (importances > -np.inf).any():
        raise ValueError("The method returned NaN or -inf for every column.")
    return importances


def check_scores_defined(fitted: Any) -> None:
    """Raise if all scores are NaN: a selector then still returns an arbitrary subset."""
    if isinstance(fitted, SelectFromModel):
        fitted = get_last_step(fitted.estimator_)
    values = next(
        (getattr(fitted, name) for name in _IMPORTANCE_ATTRIBUTES if hasattr(fitted, name)), None
    )
    if isinstance(values, np.ndarray | pd.Series | list):
        with suppress(TypeError):
            if len(values) and all(np.isnan(row).all() for row in values):
                raise ValueError("The method returned NaN for every column.")


def get_selected_features(fitted: Any, design: Design) -> tuple[Ints | None, bool]:
    """Return the features with a selected column, and whether they are listed best first."""
    given = (
        fitted.get_support()
        if hasattr(fitted, "get_support")
        else getattr(fitted, "support_", None)
    )
    if given is None:
        return None, False
    count = len(design.owner)
    kept = np.asarray(sorted(given) if isinstance(given, set | frozenset) else given)
    flags = kept.shape == (count,) and set(kept) <= {0, 1} and not _is_permutation(kept)
    if is_mask := kept.dtype == bool or flags:
        columns = np.flatnonzero(check_column_values(align_to_columns(given, design), design) == 1)
    else:
        indices, items = _map_labels_to_indices(design), kept.ravel().tolist()
        if unknown := [item for item in items if item not in indices]:
            raise ValueError(
                f"The method kept {unknown[0]!r}, which is none of the {count} columns. "
                "Return a mask, indices from 0, or column names. A function that returns scores "
                "must take no size parameter."
            )
        columns = np.array([indices[item] for item in items], np.int64)
    features = np.asarray(pd.unique(design.owner[columns]))
    return features[features != NO_FEATURE], not (is_mask or isinstance(given, set | frozenset))


def align_to_columns(values: Any, design: Design) -> Any:
    """Align a Series of scores or flags by its labels: it is often sorted or truncated."""
    if not isinstance(values, pd.Series):
        return values
    indices = _map_labels_to_indices(design)
    if unknown := [label for label in values.index if label not in indices]:
        raise ValueError(
            f"The returned Series has the label {unknown[0]!r}, which names no column. Use the "
            "frame's names or positions from 0, or return an array in the order of the columns."
        )
    return values.astype(np.float64).rename(indices).reindex(range(len(design.owner)))


def _map_labels_to_indices(design: Design) -> dict[object, int]:
    names = getattr(design, "names", ()) or [f"{PREFIX}{j}" for j in range(len(design.owner))]
    return {j: j for j in range(len(names))} | {name: j for j, name in enumerate(names)}


def _is_permutation(values: Any) -> bool:
    return values.dtype.kind in "iu" and np.array_equal(np.sort(values), np.arange(len(values)))


def get_parameters(method: Any) -> dict[str, Any]:
    if not hasattr(method, "fit"):
        return {name: p.default for name, p in inspect.signature(method).parameters.items()}
    return dict(method.get_params() if hasattr(method, "get_params") else vars(method))


def set_parameter(method: Any, name: str, value: Any) -> None:
    if hasattr(method, "set_params"):
        method.set_params(**{name: value})
    else:
        setattr(method, name, value)


def set_parameters(method: Any, values: dict[str, Any]) -> Any:
    """Return the estimator with `values` set in place, or the function with them bound."""
    if not hasattr(method, "fit"):
        return partial(method, **values)
    # A replaced estimator is set before its own parameters, whose names are longer.
    for name in sorted(values):
        set_parameter(method, name, values[name])
    return method


def find_size_parameter(method: Any, named: str | None) -> str | None:
    """Return the name of the parameter that sets the number of columns, or None."""
    method = get_last_step(method)
    parameters = get_parameters(method)
    if named is not None and named not in parameters:
        raise ValueError(f"size names the parameter '{named}', which the method does not have.")
    if named or (hasattr(method, "fit") and not hasattr(method, "get_support")):
        return named
    if not hasattr(method, "fit"):
        # In a score function, a k with a default is more likely a number of neighbours.
        return next((n for n in _SIZE_NAMES if parameters.get(n) is inspect.Parameter.empty), None)
    # Without `max_features`, such a selector is self-sizing by its threshold.
    sizes = (
        n
        for n in _SIZE_NAMES
        if n in parameters and (n != "max_features" or parameters[n] is not None)
    )
    return next(sizes, None)
