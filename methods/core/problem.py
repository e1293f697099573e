"""The encoded training data of a selector or model: features, target, splitter and covariates."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from ...core.arrays import Floats, Ints
from ...core.splitters import Splitter
from ...core.target import TASKS, Target
from .table import Table, as_table, is_plain


@dataclass(frozen=True)
class Problem:
    table: Table
    y: NDArray[Any]
    """int64 class codes below `n_classes`, or float64 for regression."""
    n_classes: int
    """0 for regression. After `select_rows`, some classes may have no row."""
    splitter: Splitter = field(default_factory=Splitter)
    """Which rows may be on opposite sides of a split."""
    covariates: Table | None = None
    """Columns that every model gets, and that are no candidates."""
    positive: int = 1
    """The positive class of a binary target."""
    labels: NDArray[Any] | None = None
    """The label of each class, for a user's metric."""
    scoring: Any = None
    """The metric of inner cross-validation, for a selector that sets none."""
    evaluators: tuple[Any, ...] = ()
    """The models that score subsets for `k="auto"` and tuning, in place of the default ones."""

    @property
    def groups(self) -> Ints | None:
        return self.splitter.groups

    @property
    def task(self) -> str:
        return "classification" if self.n_classes else "regression"

    @property
    def priors(self) -> Floats:
        return np.bincount(self.y, minlength=self.n_classes) / len(self.y)

    def encode_outputs(self) -> Floats:
        """The target as a matrix: an indicator for each class, or the one continuous column."""
        if self.n_classes:
            return np.asarray(self.y[:, None] == np.arange(self.n_classes), np.float64)
        return self.y[:, None]

    def select_rows(self, index: Ints) -> Self:
        return replace(
            self,
            table=self.table.select_rows(index),
            y=self.y[index],
            splitter=self.splitter.take_rows(index),
            covariates=None if self.covariates is None else self.covariates.select_rows(index),
        )

    def select_columns(self, index: Ints) -> Self:
        return replace(self, table=self.table.select_columns(index))

    @property
    def covariate_count(self) -> int:
        return 0 if self.covariates is None else self.covariates.shape[1]

    def append_covariates(self) -> Self:
        """The problem that a model is fitted on: the covariates are the table's last columns."""
        if self.covariates is None:
            return self
        values = np.concatenate([self.table.values.T, self.covariates.values.T])
        levels = np.r_[self.table.levels, self.covariates.levels]
        return replace(self, table=Table(np.asfortranarray(values.T), levels), covariates=None)


def as_covariates(covariates: Any, row_count: int) -> Table | None:
    """Encode one or more covariate columns. Constant ones are dropped, and None is no column."""
    if covariates is None:
        return None
    if not isinstance(covariates, Table):
        if np.ndim(covariates) == 1:
            covariates = pd.DataFrame(pd.Series(covariates))
        if np.shape(covariates)[1:] == (0,):
            return None
    try:
        table = as_table(covariates)
    except ValueError as error:
        raise ValueError(f"Invalid covariates: {error}".replace(" of X ", " ")) from error
    if table.shape[0] != row_count:
        raise ValueError(f"X has {row_count} rows, but covariates has {table.shape[0]}.")
    varying = np.flatnonzero(table.find_varying())
    return table.select_columns(varying) if len(varying) else None


def as_problem(X: Any, y: Any, task: str = "auto", groups: Any = None) -> Problem:
    """Check and encode the arguments of a supervised `fit`."""
    if task not in TASKS:
        raise ValueError(f"task must be auto, classification or regression, not {task!r}.")
    if y is None:
        raise ValueError("This selector requires y to be passed, but the target y is None.")
    table = as_table(X)
    categorical = getattr(getattr(y, "dtype", None), "name", "") == "category"
    target = y if is_plain(y, 1) else column_or_1d(np.asarray(y), warn=True)
    codes = None if groups is None else pd.factorize(np.asarray(groups))[0].astype(np.int64)
    for name, column in (("y", target), ("groups", codes)):
        if column is not None and len(column) != table.shape[0]:
            raise ValueError(f"X has {table.shape[0]} rows, but {name} has {len(column)}.")
    if pd.isna(target).any() or (target.dtype.kind == "f" and np.isinf(target).any()):
        raise ValueError("y contains NaN or infinity. Drop the rows with a missing target.")
    if codes is not None and (codes < 0).any():
        raise ValueError("groups contains missing values. Give every row a group.")
    if (target == target[0]).all():
        raise ValueError("y has only one class or value, so no feature can predict it.")
    encoded = Target.encode(
        target,
        "classification" if categorical and task == "auto" else task,
        lambda rows: (table.select_rows(rows).values, table.nominal),
        codes,
    )
    splitter = Splitter(groups=codes)
    class_count = len(encoded.classes)
    labels = np.asarray(encoded.classes) if class_count else None
    return Problem(table, encoded.values, class_count, splitter, None, encoded.positive, labels)
