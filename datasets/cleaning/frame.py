"""A DataFrame or an array as a source."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..dataset import DataError, Dataset
from ..limits import check_size
from ..parameters import as_list
from .cells import Cells, Column, Options, fold_case, make_names_distinct
from .holdout import append_test_rows
from .table import clean_table


def from_frame(
    frame: Any,
    target: Any,
    *,
    name: str = "frame",
    groups: Any = None,
    test_path: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Dataset:
    """Clean a table in memory as if it came from a file, and infer its split.

    Parameters
    ----------
    frame : DataFrame or array-like of shape (n_rows, n_columns)
        The table. Its index is no feature, but may identify the groups or the time.
    target : str or array-like of shape (n_rows,)
        The name of the column to predict, or its values.
    name : str, default="frame"
        The name under which results show the dataset.
    groups : str, array-like of shape (n_rows,) or False, optional
        Rows with one value stay on one side of every split. By default they are inferred. The
        options `time` and `cohort` take the same forms.
    test_path : str or path-like, optional
        A file with the same columns, which is the only test set.
    **options : dict
        The other `dataset.*` overrides, such as `split`, `time`, `cohort`, `covariates`,
        `drop`, `keep`, `nominal`, `missing` and `task`.

    Returns
    -------
    Dataset
        The table, with its target and its split.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.datasets import from_frame
    >>> walks = np.random.default_rng(0).normal(size=(300, 6)).cumsum(axis=0)
    >>> from_frame(walks[:, 1:], walks[:, 0]).splitter.kind
    'blocked'
    """
    frame = _as_frame(frame)
    features, index_names = convert_to_cells(frame)
    names, columns = list(features.names), list(features.columns)
    roles = {"target": target, "groups": groups} | {
        key: options.pop(key, None) for key in ("time", "cohort")
    }
    for role, given in roles.items():
        if given is None or pd.api.types.is_scalar(given):
            continue
        values = _as_series(role, given, frame)
        column, label = _as_column(values), role if values.name is None else str(values.name)
        # A target that was taken from the table, but not out of it, must not stay as a feature.
        if not (label in names and columns[names.index(label)].equals(column)):
            label = make_names_distinct([*names, role if label in names else label])[-1]
            names.append(label)
            columns.append(column)
        roles[role] = label
    used = (roles["target"], *as_list(options.get("keep")), *as_list(options.get("covariates")))
    used_names = {fold_case(str(item)) for item in used}
    unused = [label for label in index_names if fold_case(label) not in used_names]
    options["drop"] = [*as_list(options.get("drop")), *unused]
    cells = Cells(names, columns, features.rows)
    if test_path is not None:
        from ..files.source import read_cells  # A frame alone needs no file reader.

        test = read_cells(test_path, str(roles["target"]), key="test_path")
        cells = append_test_rows(cells, test, options["drop"])
    target, groups = roles.pop("target"), roles.pop("groups")
    return clean_table(name, cells, target, groups, Options(**options, **roles))[0]


def convert_to_cells(table: Any) -> tuple[Cells, list[str]]:
    """Return the columns and index levels of `table`, and the names of the latter."""
    frame = _as_frame(table)
    names = [str(column) for column in frame.columns]
    columns = [_as_column(values) for _, values in frame.items()]
    # An index is no feature, but it may identify the units or the time.
    index_names = []
    for level, level_name in enumerate(() if _is_default(frame.index) else frame.index.names):
        label = "index" if level_name is None else str(level_name)
        index_names.append(make_names_distinct([*names, label])[-1])
        names.append(index_names[-1])
        columns.append(_as_column(frame.index.get_level_values(level)))
    return Cells(names, columns, np.arange(1, len(frame) + 1)), index_names


def _is_default(index: pd.Index) -> bool:
    return isinstance(index, pd.RangeIndex) and index.name is None


def _as_column(values: Iterable[Any]) -> Column:
    """Cells of mixed types become text, so that their type is settled like that of a CSV column."""
    if isinstance(getattr(values, "dtype", None), pd.SparseDtype):
        values = np.asarray(values)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        text = pa.array([None if pd.isna(cell) is True else str(cell) for cell in values])
        return text.dictionary_encode() if getattr(values, "dtype", None) == "category" else text


def _as_frame(table: Any) -> pd.DataFrame:
    shape: tuple[int, ...] = getattr(table, "shape", ())
    if len(shape) == 2:
        check_size(shape[0], shape[1] - 1)
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "to_pandas"):
        return table.to_pandas()
    try:
        dense = table.toarray() if hasattr(table, "toarray") else table
        frame = pd.DataFrame(dense, copy=False)
    except (TypeError, ValueError) as error:
        raise DataError(f"The features must be a table of rows and columns: {error}") from None
    return frame.add_prefix("x") if isinstance(frame.columns, pd.RangeIndex) else frame


def _as_series(role: str, given: Any, frame: pd.DataFrame) -> pd.Series:
    if np.shape(given) == (len(frame), 1):
        given = given.iloc[:, 0] if isinstance(given, pd.DataFrame) else np.ravel(given)
    if np.shape(given) != (len(frame),):
        raise DataError(
            f"The {role} must name a column or hold one value for each of the {len(frame):,} rows, "
            f"but its shape is {np.shape(given)}."
        )
    reindexed = isinstance(given, pd.Series) and not given.index.equals(frame.index)
    if reindexed and given.index.isin(frame.index).all():
        raise DataError(
            f"The {role} has the rows of the table in another order. Match them by label "
            "with .loc[table.index], or by position with .to_numpy()."
        )
    return pd.Series(given)
