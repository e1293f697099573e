"""A selector's inner folds and half-samples, from the problem's splitter or the `cv` parameter.

A number or None gives stratified folds that keep `groups` whole. A `Splitter` also supplies the
groups or the series for permutations and tests. Any other splitter supplies folds only. If the
training rows do not allow the study's kind of split, the next applicable kind is used.
"""

from contextlib import suppress
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from ...core.arrays import Ints, Split
from ...core.folds import assign_group_folds, build_splits, encode_values
from ...core.splitters import Splitter
from .dependence import Dependence
from .folds import get_strata
from .parameters import check_count
from .problem import Problem

DEFAULT_FOLD_COUNT = 5
"""That of scikit-learn."""


@dataclass(frozen=True, eq=False, repr=False)
class FixedSplitter(Splitter):
    """The splits of a user's `cv`. A subset of the rows keeps its part of each of them."""

    def take_rows(self, index: Ints) -> Self:
        parts = [
            (np.flatnonzero(np.isin(index, train)), np.flatnonzero(np.isin(index, test)))
            for train, test in self.official or ()
        ]
        official = tuple((train, test) for train, test in parts if len(train) and len(test))
        return replace(super().take_rows(index), official=official or None)


def is_custom_cv(cv: object) -> bool:
    """Whether `cv` gives splits alone, and no information on how rows depend on each other."""
    return not (cv is None or isinstance(cv, Integral | Splitter))


def apply_cv(problem: Problem, cv: Any) -> Problem:
    """The problem with the splits of `cv`. None and a number of folds keep its splitter."""
    if cv is None:
        return problem
    if isinstance(cv, Integral):
        check_count("cv", cv, 2)
        return problem
    splitter = problem.splitter
    if isinstance(cv, Splitter):
        splitter = _encode_arrays(cv, problem.groups)
        splits = splitter.make_folds(get_strata(problem), cv.n_splits, cv.random_state)
    else:
        splits = check_cv(cv).split(problem.table.values, problem.y, problem.groups)
    rows = np.arange(len(problem.y))
    try:
        official = tuple((rows[train], rows[test]) for train, test in map(_as_arrays, splits))
    except IndexError as error:
        raise ValueError(f"cv must give indices of the {len(rows)} rows of X: {error}") from error
    if not official or not all(len(train) and len(test) for train, test in official):
        raise ValueError(
            "cv must give at least one split, each with training and test rows. "
            "A generator is exhausted after one fit: pass a list."
        )
    parameters = {field.name: getattr(splitter, field.name) for field in fields(Splitter)}
    parameters["official"] = official
    return replace(problem, splitter=FixedSplitter(**parameters))


def split_inner(problem: Problem, fold_count: int, seed: int) -> list[Split]:
    """Inner folds of the splitter's kind or, if the rows cannot supply that, of the next kind."""
    splitter, labels = problem.splitter, get_strata(problem)
    if splitter.cohorts is not None and len(np.unique(splitter.cohorts)) > fold_count:
        rng = np.random.default_rng(seed)
        merged = assign_group_folds(labels, splitter.cohorts, fold_count, rng)
        splitter = replace(splitter, cohorts=merged)
    for name in ("cohorts", "time", "position", "groups", "duplicates"):
        with suppress(ValueError):
            return splitter.make_folds(labels, fold_count, seed)
        unset: dict[str, Any] = {name: None}
        splitter = replace(splitter, **unset)
    return splitter.make_folds(labels, fold_count, seed)


def split_halves(problem: Problem, seed: int) -> list[Ints]:
    """Two random, complementary halves of each class that are as independent as possible.

    Units stay whole. A series is cut into two contiguous arcs: interleaved halves would share
    every spurious trend.
    """
    dependence, labels = Dependence.from_problem(problem), get_strata(problem)
    if dependence is None or not dependence.radius:
        # Neither periods nor cohorts give random halves, so only the units count.
        splitter = Splitter(groups=problem.groups, duplicates=problem.splitter.duplicates)
        return [train for train, _ in split_inner(replace(problem, splitter=splitter), 2, seed)]
    fraction = pd.Series(dependence.positions).groupby(labels).rank(pct=True).to_numpy()
    half = (fraction + np.random.default_rng(seed).random()) % 1 < 0.5
    return [train for train, _ in build_splits(half.astype(np.int64)) if len(train)]


def _as_arrays(split: Any) -> list[Any]:
    return [np.asarray(part) if len(part) else np.empty(0, np.int64) for part in split]


def _encode_arrays(splitter: Splitter, groups: Ints | None) -> Splitter:
    """Accept lists, Series, text and dates. The `groups` of `fit` replace the splitter's own."""
    arrays: dict[str, Any] = {}
    for name in ("groups", "cohorts", "duplicates", "time", "position"):
        if (values := getattr(splitter, name)) is not None:
            if pd.isna(values := np.asarray(values)).any():
                raise ValueError(f"The {name} of cv contains missing values.")
            is_ordered = name in ("time", "position")
            arrays[name] = pd.factorize(values, True)[0] if is_ordered else encode_values(values)
    if splitter.is_test is not None:
        arrays["is_test"] = np.asarray(splitter.is_test, bool)
    if groups is not None:
        arrays["groups"] = groups
    return replace(splitter, **arrays)
