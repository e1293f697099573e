"""What every source gives: a table that is ready for a study."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.folds import encode_values
from ..core.splitters import Splitter
from ..core.target import find_default_positive
from .reading_rules import ReadingRules

if TYPE_CHECKING:
    from .roles import ColumnRoles

Rows = NDArray[np.int64]


class DataError(ValueError):
    """The data or its description is invalid. The message names the cause and the override.

    Examples
    --------
    >>> from fsbench.datasets import DataError, from_frame
    >>> try:
    ...     from_frame([[1], [2]], [0, 1])
    ... except DataError as error:
    ...     print(error)
    2 rows of data cannot make a study.
    """


class Unavailable(OSError):
    """The data could not be fetched. A study gives its cells the status `error` and continues.

    Examples
    --------
    >>> from fsbench.datasets import Unavailable
    >>> issubclass(Unavailable, OSError)
    True
    """


@dataclass(frozen=True)
class SplitChoice:
    """How a dataset's rows are split, and why."""

    splitter: Splitter = field(default_factory=Splitter)
    evidence: str = "no dependence between rows was found"
    override: str = "dataset.groups or dataset.time"
    """What changes the split; empty if the user declared it."""
    note: str = ""
    """Which other rows stay together."""
    cohort_names: tuple[str, ...] = ()
    """The test set of each fold of a cohort or holdout split."""

    def describe(self) -> str:
        note = f"; {self.note}" if self.note else ""
        override = f" To change it, set {self.override}." if self.override else ""
        return f"{self.splitter.kind}, since {self.evidence}{note}.{override}"


SHUFFLED = SplitChoice(evidence="dataset.split=shuffled", override="dataset.split=auto")


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table that is ready for a study.

    Parameters
    ----------
    name : str
        The name under which results show it.
    frame : DataFrame
        The features, under distinct text names: float64 if numeric, categorical if nominal.
    target : Series
        Categorical for classification, float64 for regression; never missing.
    groups : Series, optional
        Rows with one value stay on one side of every split.
    relevant : tuple of str, optional
        The features that determine the target, where they are known.
    splits : tuple of (train, test), optional
        Published row indices, which replace the protocol's folds.
    source : str, default="frame"
        The kind of source, such as file or openml.
    id : str, default=""
        The source's identifier of the table.
    version : str, default=""
        The source's version of the table.
    notes : tuple of str, default=()
        What was left out, merged or converted, and why.
    leak_suspects : tuple of str, default=()
        The features that determine the target or nearly copy it.
    explicit_positive : str, optional
        The class that `dataset.positive` names.
    covariates : DataFrame, optional
        Columns that every model gets, typed like `frame`. They are no candidates.
    split : SplitChoice, optional
        The splitter and its evidence. If it is None, a study infers it.
    roles : ColumnRoles, optional
        The role of each original column, with its evidence.
    rules : ReadingRules, optional
        What cleaning inferred about the notation, by which a fitted model reads new rows.

    Examples
    --------
    >>> from fsbench.datasets import from_sklearn
    >>> data = from_sklearn("diabetes")
    >>> data.task, data.frame.shape, data.splitter.kind
    ('regression', (442, 10), 'shuffled')
    """

    name: str
    frame: pd.DataFrame
    target: pd.Series
    groups: pd.Series | None = None
    relevant: tuple[str, ...] | None = None
    splits: tuple[tuple[Rows, Rows], ...] | None = None
    source: str = "frame"
    id: str = ""
    version: str = ""
    notes: tuple[str, ...] = ()
    leak_suspects: tuple[str, ...] = ()
    explicit_positive: str | None = None
    covariates: pd.DataFrame | None = None
    split: SplitChoice | None = None
    roles: "ColumnRoles | None" = None
    rules: ReadingRules = field(default_factory=ReadingRules)

    def __post_init__(self) -> None:
        for number, (train, test) in enumerate(self.splits or (), 1):
            if overlap_count := int(np.isin(test, train).sum()):
                raise DataError(
                    f"The training and test sets of split {number} overlap: {overlap_count:,} of "
                    f"its {len(test):,} test rows are training rows, which would inflate scores."
                )

    @property
    def task(self) -> str:
        return "classification" if self.target.dtype == "category" else "regression"

    @property
    def positive(self) -> str | None:
        """The positive class of a binary target: the one named, or else the rarer."""
        if self.explicit_positive is not None or self.task == "regression":
            return self.explicit_positive
        return find_default_positive(self.target)

    @property
    def nominal(self) -> tuple[str, ...]:
        return tuple(name for name, dtype in self.frame.dtypes.items() if dtype == "category")

    @property
    def splitter(self) -> Splitter:
        splitter = self.split.splitter if self.split else Splitter()
        if self.groups is not None:
            splitter = replace(splitter, groups=encode_values(self.groups))
        return replace(splitter, official=self.splits)

    @cached_property
    def checksum(self) -> str:
        """A hash of the names and values, and of the groups, truth and splits."""
        digest = hashlib.sha256(repr((list(self.frame), self.task, self.relevant)).encode())
        digest.update(self._row_hashes.tobytes())
        for part in (self.target, self.groups):
            if part is not None:
                digest.update(_hash_rows(part).tobytes())
        for train, test in self.splits or ():
            digest.update(train.tobytes() + b"|" + test.tobytes())
        if self.explicit_positive is not None:
            digest.update(f"positive={self.explicit_positive}".encode())
        # Only what is set counts, so that a stored checksum of a plain table stays valid.
        splitter = self.splitter
        for name in ("time", "position", "cohorts", "is_test", "duplicates"):
            if (values := getattr(splitter, name)) is not None:
                digest.update(f"{name} {splitter.span}".encode() + values.tobytes())
        if self.covariates is not None:
            digest.update(repr(list(self.covariates)).encode())
            digest.update(_hash_rows(self.covariates).tobytes())
        return digest.hexdigest()

    def describe(self) -> list[str]:
        """What was understood, to be shown before a study starts."""
        (rows, columns), nominal = self.frame.shape, len(self.nominal)
        missing_values = int(np.count_nonzero(self.frame.isna().to_numpy()))
        copies = rows - len(pd.unique(self._row_hashes))
        facts = [
            f"{rows:,} rows",
            f"{columns - nominal:,} numeric and {nominal:,} nominal columns",
            f"{_format_fraction(missing_values, rows * columns)} missing",
            f"{_format_fraction(copies, rows)} duplicate rows",
        ]
        lines = [", ".join(facts) + ".", self._describe_target()]
        if self.positive is not None:
            lines.append(f"Positive class: {self.positive!r}.")
        if self.split is not None:
            lines.append(f"Split: {self.split.describe()}")
        if self.covariates is not None:
            lines.append(f"Covariates, in every model: {', '.join(map(repr, self.covariates))}.")
        if self.relevant is not None:
            lines.append(f"True features: {len(self.relevant):,}.")
        return [*lines, *self.notes]

    def _describe_target(self) -> str:
        y = self.target
        if self.task == "regression":
            return f"Regression on {y.name!r}, from {y.min():.4g} to {y.max():.4g}."
        sizes = [f"{str(label)!r} {size:,}" for label, size in y.value_counts().items() if size]
        shown = sizes if len(sizes) <= 6 else [*sizes[:3], "...", *sizes[-2:]]
        return f"Classification of {y.name!r} into {len(sizes):,} classes: {', '.join(shown)}."

    @cached_property
    def _row_hashes(self) -> NDArray[np.uint64]:
        """Numeric columns go in blocks, since pandas takes seconds over 100,000 single ones."""
        rows, columns = self.frame.shape
        nominal = np.array([dtype == "category" for dtype in self.frame.dtypes], bool)
        weights = pd.util.hash_array(np.arange(columns)) | np.uint64(1)
        hashes = np.zeros(rows, np.uint64)
        for j in np.flatnonzero(nominal):
            hashes += _hash_rows(self.frame.iloc[:, j]) * weights[j]
        numeric, step = np.flatnonzero(~nominal), 1_000_000 // max(rows, 1) + 1
        for start in range(0, len(numeric), step):
            at = numeric[start : start + step]
            block = self.frame.iloc[:, at].to_numpy(np.float64).T
            block = np.where(np.isnan(block), np.nan, block + 0.0)  # One NaN, and one zero.
            cells = pd.util.hash_array(block.ravel()).reshape(block.shape)
            hashes += (cells * weights[at, None]).sum(axis=0)
        return hashes


@dataclass(frozen=True)
class Member:
    """One dataset of a collection, not yet loaded. A loader may return a list of these.

    Parameters
    ----------
    name : str
        The name under which results show the dataset.
    load : callable
        Takes no argument and returns the Dataset.

    Examples
    --------
    >>> from fsbench.datasets import Member, corral
    >>> Member("corral", corral).load().task
    'classification'
    """

    name: str
    load: Callable[[], Dataset]


def _hash_rows(column: pd.Series) -> NDArray[np.uint64]:
    return np.asarray(pd.util.hash_pandas_object(column, index=False), np.uint64)


def _format_fraction(part: int, whole: int) -> str:
    return "0%" if not part else "under 0.1%" if part < whole / 1000 else f"{part / whole:.1%}"
