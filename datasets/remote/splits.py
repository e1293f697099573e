"""A task's published splits file: one line for each row of each training and test set."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from ..cleaning.cells import Bools, as_numpy
from ..dataset import DataError, Rows, Unavailable
from ..files.source import read_typed

Splits = tuple[tuple[Rows, Rows], ...]


def parse_splits(path: Path, split_count: int) -> Splits:
    """Return the training and test indices by repeat and fold, or raise `ValueError`."""
    cells = read_typed(path)
    columns = dict(zip(cells.names, cells.columns, strict=True))
    if not {"type", "rowid", "repeat", "fold"} <= columns.keys():
        raise ValueError("the splits file lacks the column type, rowid, repeat or fold")
    row, repeat, fold = (as_numpy(columns[key]).astype(int) for key in ("rowid", "repeat", "fold"))
    is_test = as_numpy(columns["type"].cast("string")) == "TEST"
    split_index = np.unique(repeat * (fold.max(initial=0) + 1) + fold, return_inverse=True)[1]
    # One stable sort, since a leave-one-out task has as many splits as rows.
    part_index = 2 * split_index + is_test
    sizes = np.bincount(part_index, minlength=2 * max(split_count, split_index.max(initial=0) + 1))
    if not sizes.all():
        raise ValueError("the splits are incomplete")
    parts = np.split(row[np.argsort(part_index, kind="stable")], np.cumsum(sizes)[:-1])
    # The file has no checksum, so a truncation inside its last split shows only in the sizes.
    *earlier_sizes, last_size = sizes.reshape(-1, 2).sum(axis=1)
    if set(earlier_sizes) == {row.max() + 1} and last_size <= row.max():
        raise ValueError("the last split is incomplete")
    return tuple(zip(parts[::2], parts[1::2], strict=True))


def read_splits(path: Path, split_count: int, kept: Bools) -> Splits:
    """Return the splits as indices of the `kept` rows, which are those that have a target."""
    try:
        splits = parse_splits(path, split_count)
        if any(rows.min() < 0 or rows.max() >= len(kept) for split in splits for rows in split):
            raise ValueError(f"the splits name rows that its {len(kept):,}-row dataset lacks")
    except ValueError as error:
        with suppress(OSError):
            path.unlink()  # So that the next run downloads it again.
        raise Unavailable(f"The task cannot be used: {error}.") from None
    index = np.cumsum(kept) - 1
    shifted = [(index[train[kept[train]]], index[test[kept[test]]]) for train, test in splits]
    usable = tuple((train, test) for train, test in shifted if len(train) and len(test))
    if not usable:
        raise DataError("No split has both training and test rows with a target.")
    return usable
