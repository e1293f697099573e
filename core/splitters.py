"""Which rows may be on opposite sides of a split."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils.multiclass import type_of_target

from .arrays import Bools, Floats, Ints, Split
from .folds import (
    assign_group_folds,
    assign_shuffled_folds,
    build_blocked_splits,
    build_forward_splits,
    build_splits,
    encode_values,
    purge_groups,
)
from .shuffling import rotate_series, shuffle_groups

Kind = Literal["official", "holdout", "cohort", "forward", "grouped", "blocked", "shuffled"]

_ROW_FIELDS = ("groups", "time", "position", "cohorts", "is_test", "duplicates")
_MIN_RUN_COUNT = 20


@dataclass(frozen=True, eq=False, repr=False)
class Splitter(BaseCrossValidator):  # type: ignore[misc]
    """A scikit-learn CV splitter that also yields the resamples and permutations of its rows.

    It reads the target and its own arrays, which hold one value for each row, and never a feature.
    The first of `official`, `is_test`, `cohorts`, `time`, `position` and `groups` that is set
    decides the kind of split. With none, folds are shuffled and stratified.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds. There are fewer if the rows cannot supply that many.
    random_state : int, default=0
        Seeds shuffled and grouped folds.
    groups : ndarray, optional
        Rows with one value are never on opposite sides of a split, whatever its kind.
    time : ndarray, optional
        Train on the past and test on the next period. A row with NaN is in no fold.
    position : ndarray, optional
        Test on blocks that are contiguous in this order, within each class.
    span : int, default=1
        The number of consecutive rows, along `time` or `position`, that resemble each other.
    cohorts : ndarray, optional
        Each value is the test set once.
    is_test : ndarray of bool, optional
        The only test set.
    duplicates : ndarray, optional
        Like `groups`, but for a few copies among rows that otherwise count as independent.
    official : tuple of (train, test), optional
        Published splits, which are used unchanged.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import Splitter
    >>> splitter = Splitter(n_splits=2, time=np.arange(6.0))
    >>> [(train.tolist(), test.tolist()) for train, test in splitter.split(np.zeros((6, 1)))]
    [([0, 1], [2, 3]), ([0, 1, 2, 3], [4, 5])]
    """

    n_splits: int = 5
    random_state: int = 0
    groups: Ints | None = None
    time: Floats | None = None
    position: Ints | None = None
    span: int = 1
    cohorts: Ints | None = None
    is_test: Bools | None = None
    duplicates: Ints | None = None
    official: tuple[Split, ...] | None = None

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def __repr__(self) -> str:
        return f"Splitter(n_splits={self.n_splits}, kind={self.kind!r})"

    @property
    def kind(self) -> Kind:
        """The kind of split, from the first array that is set.

        Examples
        --------
        >>> from fsbench.methods import Splitter
        >>> Splitter().kind
        'shuffled'
        """
        candidates: dict[Kind, object] = {
            "official": self.official,
            "holdout": self.is_test,
            "cohort": self.cohorts,
            "forward": self.time,
            "blocked": self.position,
            "grouped": self.groups,
        }
        return next((kind for kind, value in candidates.items() if value is not None), "shuffled")

    @property
    def is_random(self) -> bool:
        """Whether another seed gives other folds, so that a repeat adds information.

        Examples
        --------
        >>> from fsbench.methods import Splitter
        >>> Splitter().is_random
        True
        """
        return self.kind in ("grouped", "shuffled")

    @property
    def has_dependent_rows(self) -> bool:
        """Whether there are fewer independent units than rows.

        Examples
        --------
        >>> import numpy as np
        >>> from fsbench.methods import Splitter
        >>> splitter = Splitter(groups=np.array([0, 0, 1, 1]))
        >>> splitter.has_dependent_rows
        True
        """
        return self.groups is not None or (self._get_sequence() is not None and self.span > 1)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Generate the training and test indices of each fold.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The data. Only its row count is used.
        y : array-like of shape (n_samples,), default=None
            The target. Class labels stratify the folds.
        groups : array-like of shape (n_samples,), default=None
            Replaces the splitter's `groups`.

        Yields
        ------
        tuple of ndarray
            The training indices and the test indices.

        Examples
        --------
        >>> import numpy as np
        >>> from fsbench.methods import Splitter
        >>> splitter = Splitter(groups=np.array([0, 0, 1, 1]))
        >>> sorted(test.tolist() for _, test in splitter.split(np.zeros((4, 1))))
        [[0, 1], [2, 3]]
        """
        labels = np.zeros(X.shape[0] if hasattr(X, "shape") else len(X), np.int64)
        if y is not None and type_of_target(y) in ("binary", "multiclass"):
            labels = encode_values(np.ravel(y))
        splitter = self if groups is None else replace(self, groups=encode_values(groups))
        yield from splitter.make_folds(labels, self.n_splits, self.random_state)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds that `split` yields.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), default=None
            The data. Only its row count is used.
        y : array-like of shape (n_samples,), default=None
            The target. Class labels stratify the folds.
        groups : array-like of shape (n_samples,), default=None
            Replaces the splitter's `groups`.

        Returns
        -------
        int
            The number of folds, or `n_splits` if X is None.

        Examples
        --------
        >>> import numpy as np
        >>> from fsbench.methods import Splitter
        >>> splitter = Splitter(groups=np.array([0, 0, 1, 1]))
        >>> splitter.get_n_splits(np.zeros((4, 1)))
        2
        """
        return self.n_splits if X is None else len(list(self.split(X, y, groups)))

    def take_rows(self, index: Ints) -> Self:
        """Return the splitter of a subset of the rows, for inner folds.

        Parameters
        ----------
        index : ndarray of int
            The row indices.

        Returns
        -------
        Splitter
            A splitter of the same kind, or of the next kind that these rows support.

        Examples
        --------
        >>> import numpy as np
        >>> from fsbench.methods import Splitter
        >>> splitter = Splitter(groups=np.array([0, 0, 1, 1]))
        >>> splitter.take_rows(np.array([1, 2])).groups
        array([0, 1])
        """
        arrays: dict[str, Any] = {
            name: np.asarray(values)[index]
            for name in _ROW_FIELDS
            if (values := getattr(self, name)) is not None
        }
        if not arrays and self.official is None:
            return self
        for name in ("cohorts", "time"):
            if name in arrays and (arrays[name] == arrays[name][:1]).all():
                arrays[name] = None
        arrays.update(is_test=None, official=None)
        return replace(self, **arrays)

    def make_folds(self, labels: Ints, fold_count: int, seed: int) -> list[Split]:
        """Build folds from encoded labels.

        Parameters
        ----------
        labels : ndarray of int of shape (n_samples,)
            Class codes, or all 0 for regression.
        fold_count : int
            The requested number of folds, at least 2.
        seed : int
            Seeds shuffled and grouped folds.

        Returns
        -------
        list of tuple of ndarray
            The training indices and the test indices of each fold.

        Examples
        --------
        >>> import numpy as np
        >>> from fsbench.methods import Splitter
        >>> len(Splitter().make_folds(np.arange(12) % 2, 3, seed=0))
        3
        """
        if fold_count < 2:
            raise ValueError(f"Cross-validation needs at least 2 folds, not {fold_count}.")
        if self.official is not None:
            return list(self.official)
        for name in _ROW_FIELDS:
            if (values := getattr(self, name)) is not None and len(values) != len(labels):
                raise ValueError(
                    f"The splitter's {name} has {len(values)} rows, but X has {len(labels)}. "
                    "Use take_rows to get the splitter of a subset."
                )
        splits = [
            (train, test)
            for train, test in self._build_splits(labels, fold_count, np.random.default_rng(seed))
            if len(train) and len(test)
        ]
        if not splits:
            raise ValueError("Cross-validation needs at least two groups of rows.")
        if self.kind == "forward" and labels.any():
            # A rare class may not have occurred yet. No model can be trained on such a prefix.
            return [split for split in splits if np.ptp(labels[split[0]])] or splits
        return splits

    def get_units(self, row_count: int) -> Ints:
        """Return the independent unit of each row.

        Parameters
        ----------
        row_count : int
            The number of rows.

        Returns
        -------
        ndarray of int
            A code for each row's group, its run of `span` rows, or the row itself.

        Examples
        --------
        >>> import numpy as np
        >>> from fsbench.methods import Splitter
        >>> splitter = Splitter(groups=np.array([0, 0, 1, 1]))
        >>> splitter.get_units(4)
        array([0, 0, 1, 1])
        """
        if self.groups is not None:
            return encode_values(self.groups)
        if (sequence := self._get_sequence()) is None:
            return np.arange(row_count)
        run_length = max(1, min(self.span, row_count // _MIN_RUN_COUNT))
        return encode_values(np.searchsorted(np.sort(sequence), sequence) // run_length)

    def sample_bootstrap(self, labels: Ints, rng: np.random.Generator) -> Ints:
        """Draw a bootstrap sample of whole units, stratified by class.

        Parameters
        ----------
        labels : ndarray of int of shape (n_samples,)
            Class codes, or all 0 for regression.
        rng : numpy.random.Generator
            The random number generator.

        Returns
        -------
        ndarray of int
            Sorted row indices, with repetitions.

        Examples
        --------
        >>> import numpy as np
        >>> from fsbench.methods import Splitter
        >>> labels = np.array([0, 0, 0, 1])
        >>> labels[Splitter().sample_bootstrap(labels, np.random.default_rng(0))]
        array([0, 0, 0, 1])
        """
        units = self.get_units(len(labels))
        unit_labels = labels[np.unique(units, return_index=True)[1]]
        copies = np.zeros(len(unit_labels), np.int64)
        for label in np.unique(unit_labels):
            members = np.flatnonzero(unit_labels == label)
            np.add.at(copies, rng.choice(members, len(members)), 1)
        return np.repeat(np.arange(len(units)), copies[units])

    def permute_columns(self, columns: NDArray[Any], seed: int) -> None:
        """Permute each column in place, preserving the dependence between rows.

        Parameters
        ----------
        columns : ndarray of shape (n_features, n_samples)
            The transposed data.
        seed : int
            Seeds the permutations.

        Examples
        --------
        >>> import numpy as np
        >>> from fsbench.methods import Splitter
        >>> columns = np.array([[1, 2, 3, 4]])
        >>> Splitter().permute_columns(columns, seed=0)
        >>> np.sort(columns)
        array([[1, 2, 3, 4]])
        """
        if self.groups is not None:
            shuffle_groups(columns, self.groups, seed)
        elif (sequence := self._get_sequence()) is not None and self.span > 1:
            rotate_series(columns, np.argsort(sequence, kind="stable"), seed)
        else:
            np.random.default_rng(seed).permuted(columns, axis=1, out=columns)

    def _get_sequence(self) -> NDArray[Any] | None:
        return self.position if self.time is None else self.time

    def _build_splits(self, labels: Ints, fold_count: int, rng: np.random.Generator) -> list[Split]:
        tied = self.duplicates if self.groups is None else self.groups
        if self.is_test is not None:
            splits = [(np.flatnonzero(~self.is_test), np.flatnonzero(self.is_test))]
        elif self.cohorts is not None:
            splits = build_splits(self.cohorts)
        elif self.time is not None:
            splits = build_forward_splits(labels, self.time, self.groups, fold_count, rng)
        elif self.position is not None:
            return build_blocked_splits(labels, self.position, tied, self.span, fold_count)
        elif self.groups is not None:
            splits = build_splits(assign_group_folds(labels, self.groups, fold_count, rng))
        else:
            return build_splits(assign_shuffled_folds(labels, tied, fold_count, rng))
        if self.kind != "grouped":
            splits = [(purge_groups(train, test, self.groups), test) for train, test in splits]
        return [(purge_groups(train, test, self.duplicates), test) for train, test in splits]
