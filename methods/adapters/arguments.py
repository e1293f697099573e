"""The arguments of an adapted method besides X and y: seed, folds, groups and covariates."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from ...core.arrays import Ints, Split
from ...core.splitters import Splitter
from ..core.cv import DEFAULT_FOLD_COUNT, split_inner
from ..core.problem import Problem
from ..models.pipelines import list_steps
from .introspection import get_parameters, set_parameter
from .scoring import build_scoring_arguments

_REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True, eq=False, repr=False)
class _ProblemSplitter(Splitter):
    """The splitter passed to an adapted method, which may also call it on a subset of rows."""

    folds: list[Split] = field(kw_only=True)
    labels: Ints = field(kw_only=True)
    add_note: Callable[[str], None] = field(kw_only=True)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        if np.shape(X)[0] == len(self.labels):
            yield from self.folds
        else:
            # The row indices of a nested cross-validation are unknown.
            self.add_note(f"cv: folds within its own folds ignore the {self.kind} split")
            yield from check_cv(self.n_splits, y, classifier=self.labels.any()).split(X, y)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return super().get_n_splits(self.labels if X is None else X, y, groups)


def configure_method(
    method: Any, problem: Problem, seed: int, add_note: Callable[[str], None]
) -> dict[str, Any]:
    """Set an estimator's seeds, job counts, folds and metric, or return a function's keywords."""
    is_plain = problem.splitter.kind == "shuffled" and problem.splitter.duplicates is None
    parameters, settings = get_parameters(method), dict[str, Any]()
    for path, value in parameters.items():
        parent, _, name = path.rpartition("__")
        if name == "random_state":
            settings[path] = seed
        elif name == "n_jobs":
            settings[path] = 1
        elif name == "cv" and (value is _REQUIRED or not is_plain):
            is_count = isinstance(value, Integral) and int(value) > 1
            is_unset = value is None or value is _REQUIRED
            if (is_count or is_unset) and _accepts_splitter(parameters.get(parent, method)):
                fold_count = int(value) if is_count else DEFAULT_FOLD_COUNT
                settings[path] = _build_splitter(problem, fold_count, seed, add_note)
    settings |= build_scoring_arguments(method, problem, seed, add_note)
    if not hasattr(method, "fit"):
        return settings
    for path, value in settings.items():
        set_parameter(method, path, value)
    return {}


def find_keywords(method: Any, name: str) -> list[str]:
    """The keywords by which a function, or the `fit` of any step, takes the argument `name`."""
    return [
        path + name
        for path, step in list_steps(method)
        if name in inspect.signature(getattr(step, "fit", step)).parameters
    ]


def build_keywords(method: Any, **arguments: Any) -> dict[str, Any]:
    """Return the keywords that pass `arguments` to each step. None is passed only if required."""
    return {
        path + name: value
        for path, step in list_steps(method)
        for name, parameter in inspect.signature(getattr(step, "fit", step)).parameters.items()
        if name in arguments
        and ((value := arguments[name]) is not None or parameter.default is _REQUIRED)
    }


def _accepts_splitter(estimator: Any) -> bool:
    """False for a scikit-learn estimator whose `cv` must be a count, as TargetEncoder's may."""
    return "cv_object" in getattr(estimator, "_parameter_constraints", {}).get("cv", ["cv_object"])


def _build_splitter(
    problem: Problem, fold_count: int, seed: int, add_note: Callable[[str], None]
) -> Splitter:
    values = {one.name: getattr(problem.splitter, one.name) for one in fields(Splitter)}
    values.update(n_splits=fold_count, random_state=seed)
    return _ProblemSplitter(
        **values,
        folds=split_inner(problem, fold_count, seed),
        labels=problem.y if problem.n_classes else np.zeros(len(problem.y), np.int64),
        # Unlike a bound method, a function is not copied when scikit-learn clones the splitter.
        add_note=lambda text: add_note(text),
    )
