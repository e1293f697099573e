"""Selectors that encode the training rows and delegate to a third-party method."""

import copy
import inspect
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectFromModel, SelectKBest

from ...core.arrays import Floats, Ints
from ..core.base import NotApplicable, Ranker, Selector
from ..core.copies import is_duplicate_set
from ..core.design import Design
from ..core.problem import Problem
from ..core.size import Size
from ..core.table import Table
from ..core.ties import argsort_descending, find_tied, match_score
from ..models.importance import check_column_values
from ..models.pipelines import get_last_step, unwrap_pipeline
from .arguments import build_keywords, configure_method, find_keywords
from .introspection import (
    PREFIX,
    align_to_columns,
    check_scores_defined,
    find_size_parameter,
    get_importances,
    get_parameters,
    get_selected_features,
    require_importances,
    set_parameter,
)
from .meta_selectors import trace_support
from .scoring import find_unset_scoring

KINDS = ("ranking", "self-sizing")
TASKS = ("classification", "regression")
ENCODINGS = ("numbers", "standardised", "frame")
_MAX_INDICATORS = 100


def adapt_method(
    method: Any,
    kind: str | None = None,
    tasks: Sequence[str] = TASKS,
    encoding: str = "numbers",
    size: str | None = None,
) -> Selector:
    """Wrap `method` as a `Selector`, unless it is one.

    A method with `get_support` and no size parameter is self-sizing, unless `kind` is given.
    """
    tasks = [tasks] if isinstance(tasks, str) else tasks
    for name, given, allowed in (
        ("kind", [kind or KINDS[0]], KINDS),
        ("tasks", tasks, TASKS),
        ("encoding", [encoding], ENCODINGS),
    ):
        if not set(given) <= set(allowed):
            raise ValueError(f"{name} must be {' or '.join(allowed)}, not {', '.join(given)}.")
    if isinstance(method, Selector):
        if kind not in (None, method.kind):
            raise ValueError(f"{type(method).__name__} is a {method.kind} method, not {kind}.")
        if (tuple(tasks), encoding, size) != (TASKS, "numbers", None):
            raise ValueError("tasks, encoding and size are for methods that are not fsbench's.")
        return method
    if not (hasattr(method, "fit") or inspect.isroutine(method) or isinstance(method, partial)):
        raise TypeError(f"{type(method).__name__} has no fit and is no function.")
    size = find_size_parameter(method, size)
    if kind == "self-sizing" or (
        hasattr(get_last_step(method), "get_support") and not (size or kind)
    ):
        return SelectorAdapter(method=method, tasks=tuple(tasks), encoding=encoding)
    return RankerAdapter(method=method, tasks=tuple(tasks), encoding=encoding, size=size)


class Adapter(Selector):
    """`encoding` is what the method is fitted on, always made from the training rows alone.

    - numbers: unscaled columns, missing values imputed with the mean, and 0/1 level indicators.
    - standardised: the same, with mean 0 and variance 1.
    - frame: a DataFrame with missing values and categorical columns.
    """

    method: Any
    tasks: tuple[str, ...]
    encoding: str

    def _accepts_covariates(self) -> bool:
        return bool(find_keywords(self.method, "covariates"))

    def _validates_in_hooks(self) -> bool:
        return bool(find_unset_scoring(self.method))

    def _encode(self, table: Table, prefix: str = PREFIX) -> tuple[Any, Design]:
        if self.encoding == "frame":
            frame = pd.DataFrame(table.values, copy=True).add_prefix(prefix)
            nominal = frame.columns[table.nominal]
            frame[nominal] = frame[nominal].astype("Int64").astype("category")
            return frame, Design.fit(table, max_levels=1)
        design = Design.fit(table, _MAX_INDICATORS)
        if self.encoding == "standardised":
            return np.ascontiguousarray(design.transform(table)), design
        values = np.ascontiguousarray(table.values[:, design.owner])
        means = np.nanmean(values, axis=0)
        indicators = np.nan_to_num(values, nan=-1) == design.level
        numbers = np.where(np.isnan(values), means, values)
        return np.where(np.isnan(design.level), numbers, indicators), design

    def _check_task(self, problem: Problem) -> None:
        if problem.task not in self.tasks:
            raise NotApplicable(f"It is for {self.tasks[0]} only.")
        for part in (self.method, *get_parameters(self.method).values()):
            tags = part.__sklearn_tags__() if isinstance(part, BaseEstimator) else None
            role = getattr(tags, "estimator_type", None)
            function = getattr(getattr(part, "func", part), "__name__", "")
            name = function or type(part).__name__
            classifies = role == "classifier" or function.endswith("_classif") or function == "chi2"
            if classifies and not problem.n_classes:
                raise NotApplicable(f"{name} is for classification only.")
            if (role == "regressor" or function.endswith("_regression")) and problem.n_classes > 2:
                raise NotApplicable(f"{name} would take {problem.n_classes} classes for numbers.")

    def _fit_method(
        self, encoded: tuple[Any, Design], problem: Problem, **size: int
    ) -> tuple[Any, Any, Design]:
        """Fit the method, and return its last step, that step's input, and the input's design.

        The return value of a function is wrapped as the fitted attribute of an estimator.
        """
        method, y = copy.deepcopy(self.method), problem.y.copy()
        (X, design), covariates = encoded, problem.covariates
        keywords = configure_method(
            method, problem, self._get_seed(), self._add_note
        ) | build_keywords(
            method,
            groups=problem.groups,
            covariates=None if covariates is None else self._encode(covariates, "c")[0],
        )
        if hasattr(method, "fit"):
            for name, count in size.items():
                set_parameter(get_last_step(method), name, count)
            # A step may overwrite its input, which tracing the columns needs again.
            method.fit(X if method is get_last_step(method) else X.copy(), y, **keywords)
            method, X, design = unwrap_pipeline(method, X, design)
        else:
            given = method(X, y, **keywords | size)
            given = given[0] if isinstance(given, tuple) and np.ndim(given[0]) else given
            returns_subset = size or self.kind == "self-sizing"
            method = SimpleNamespace(**{"support_" if returns_subset else "scores_": given})
        check_scores_defined(method)
        return method, X, design

    def _mark_tied_scores(self, importances: Floats, kept: Ints, table: Table) -> None:
        """Mark the columns of `kept` whose `importances` tie, if they are the highest-scoring."""
        kept = kept[argsort_descending(importances[kept])]
        if not len(kept) or (np.delete(importances, kept) > importances[kept[-1]]).any():
            return
        if match_score(importances, importances[0]).all() and not is_duplicate_set(
            table, np.arange(len(importances))
        ):
            self._mark_tied(kept)
            return
        # 0 is no null value among scores that can be negative, such as negated p-values.
        scores = np.where(importances > -np.inf, importances, np.nan)
        self._mark_tied(find_tied(scores, kept, table, zero_is_null=not (scores < 0).any()))


class SelectorAdapter(Adapter):
    """A self-sizing adapter: selects a feature if the method selects any of its columns."""

    def __init__(
        self,
        *,
        method: Any,
        tasks: tuple[str, ...] = TASKS,
        encoding: str = "numbers",
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.method = method
        self.tasks = tasks
        self.encoding = encoding
        self.task = task
        self.random_state = random_state

    def _choose(self, problem: Problem) -> Ints:
        self._check_task(problem)
        fitted, X, design = self._fit_method(self._encode(problem.table), problem)
        kept, _ = get_selected_features(fitted, trace_support(fitted, X, problem.y, design))
        if hasattr(fitted, "ranking_"):
            if kept is None:
                ranks = check_column_values(align_to_columns(fitted.ranking_, design), design)
                kept = np.flatnonzero(design.reduce_max(ranks == 1) > 0)
            return kept
        importances = None
        if kept is None:
            kept = np.flatnonzero((importances := require_importances(fitted, X, design)) > 0)
        else:
            # A method that reports a subset need not have a score for each column.
            with suppress(TypeError, ValueError):
                importances = get_importances(fitted, X, design)
        if importances is not None:
            self._mark_tied_scores(importances, kept, problem.table)
        return kept


class RankerAdapter(Adapter, Ranker):
    """A ranking adapter: the method's subset at size `k`, then its ranks, scores or weights."""

    def __init__(
        self,
        k: Size = "sqrt",
        *,
        method: Any,
        tasks: tuple[str, ...] = TASKS,
        encoding: str = "numbers",
        size: str | None = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.size = size
        self.method = method
        self.tasks = tasks
        self.encoding = encoding
        self.task = task
        self.random_state = random_state

    def _rank(self, problem: Problem) -> Iterable[int]:
        self._check_task(problem)
        encoded = self._encode(problem.table)
        width = problem.table.shape[1]
        if width == 1:
            return [0]
        if self.size is None:
            importances = require_importances(*self._fit_method(encoded, problem))
            return self._rank_by_importances(importances, problem.table)
        # Some searches raise an error if the size equals the number of columns.
        max_size = len(encoded[1].owner) - 1
        size = min(self.k_, max_size)
        while True:
            fitted, X, design = self._fit_method(encoded, problem, **{self.size: size})
            kept, is_ordered = get_selected_features(
                fitted, trace_support(fitted, X, problem.y, design)
            )
            # Only these are known to keep their best scores. A greedy search may have scores too.
            if kept is None or type(fitted) in (SelectKBest, SelectFromModel):
                self.nested_ = kept is not None
                return self._rank_by_importances(
                    require_importances(fitted, X, design), problem.table
                )
            shortfall, max_size = self.k_ - len(kept), len(design.owner) - 1
            if shortfall <= 0 or size >= max_size or len(set(design.owner)) == len(design.owner):
                break
            # Several of the selected columns are indicators of one feature.
            size = min(size + shortfall, max_size)
        if not min(self.k_, width - 1) <= len(kept) <= self.k_:
            self._add_note(f"k: asked for {self.k_:,} features, it kept {len(kept):,}")
        self.nested_ = False
        return self._rank_kept_first(
            kept, is_ordered, get_importances(fitted, X, design), problem.table
        )

    def _rank_by_importances(self, importances: Floats, table: Table) -> Ints:
        order = argsort_descending(importances)
        self._mark_tied_scores(importances, order[: self.k_], table)
        return order

    def _rank_kept_first(
        self, kept: Ints, is_ordered: bool, importances: Floats | None, table: Table
    ) -> Ints:
        if importances is None:
            others = np.setdiff1d(np.arange(table.shape[1]), kept)
            # A search for all columns is run with one fewer, so the last column is not a tie.
            if len(others) > 1 or self.k_ < table.shape[1]:
                self._mark_tied(others)
            if len(kept) > self.k_ and not is_ordered:
                self._mark_tied(kept)
            return np.append(kept, others)
        order = argsort_descending(importances)
        order = order[np.argsort(~np.isin(order, kept), kind="stable")]
        self._mark_tied_scores(importances, order[: self.k_], table)
        return order
