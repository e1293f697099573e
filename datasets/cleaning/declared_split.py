"""The split that the user declared with groups, a time, cohorts or a test file."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ...core.arrays import Bools, Floats
from ...core.folds import encode_values
from ...core.splitters import Splitter
from ..dataset import SHUFFLED, DataError, Rows, SplitChoice
from ..dependence.periods import parse_periods
from ..parameters import format_count, format_items, suggest_name
from .cells import Cells
from .labels import merge_variants, normalise_label
from .roles import DeclaredRoles
from .types import Reader


def read_declared_split(
    reader: Reader, cells: Cells, roles: DeclaredRoles
) -> tuple[SplitChoice, pd.Series | None]:
    """The split, and the declared groups."""
    options, splitter, groups = reader.options, Splitter(is_test=cells.is_test), None
    if options.has_official_splits:
        override = "dataset.official_splits=false"
        return SplitChoice(Splitter(official=()), "the task publishes its folds", override), None
    facts: list[str] = []
    names: tuple[str, ...] = ()
    if cells.is_test is not None:
        if options.test_cohort is not None:
            raise DataError("Set either dataset.test_path or dataset.test_cohort, not both.")
        if cells.is_test.all() or not cells.is_test.any():
            raise DataError("dataset.test_path needs rows with a target in both files.")
        facts.append(f"dataset.test_path gives {format_count(cells.is_test.sum(), 'test row')}")
        names = ("test file",)
    if roles.cohort is not None:
        column = roles.names[roles.cohort]
        cohorts = _read_levels(reader, cells, roles, roles.cohort, "cohort")
        splitter = replace(splitter, cohorts=cohorts.cat.codes.to_numpy(np.int64))
        if options.test_cohort is not None:
            names = (_find_cohort(cohorts, str(options.test_cohort)),)
            splitter = replace(splitter, is_test=(cohorts == names[0]).to_numpy())
            facts.append(f"dataset.test_cohort names {names[0]!r} of {column!r}")
        elif cells.is_test is None:
            names = tuple(cohorts.cat.categories)
            facts.append(f"dataset.cohort names {column!r}, with {len(names):,} values")
    elif options.test_cohort is not None:
        raise DataError("dataset.test_cohort is a value of a column. Name that in dataset.cohort.")
    if roles.time is not None:
        splitter = replace(splitter, time=_read_time(reader, cells, roles, roles.time))
        facts.append(f"dataset.time names {roles.names[roles.time]!r}")
    if roles.groups is not None:
        groups = _read_levels(reader, cells, roles, roles.groups, "groups")
        splitter = replace(splitter, groups=encode_values(groups))
        facts.append(f"dataset.groups names {groups.name!r}, with {groups.nunique():,} values")
    if options.split != "auto" and roles.time is not None:
        raise DataError(f"dataset.split={options.split} contradicts dataset.time. Remove one.")
    if facts:
        return SplitChoice(splitter, " and ".join(facts), "", cohort_names=names), groups
    return SHUFFLED if options.split == "shuffled" else SplitChoice(), None


def check_no_missing(name: str, is_missing: Bools, rows: Rows, key: str) -> None:
    if is_missing.any():
        independent = ", or set dataset.groups=false if all rows are independent"
        raise DataError(
            f"Row {rows[is_missing.argmax()]} has no value in {name!r}. Rows with one value there "
            "are kept in one fold, so each needs one. Fill it in, or name another column in "
            f"dataset.{key}{independent * (key == 'groups')}."
        )


def normalise_identifier(label: str) -> str:
    """Merging two patients costs little, but splitting one over `p7` and `P 007` would leak."""
    return re.sub(r"(?<!\d)(?<!\d[.,])0+(?=\d)", "", normalise_label(label).replace(" ", ""))


def _read_levels(
    reader: Reader, cells: Cells, roles: DeclaredRoles, index: int, key: str
) -> pd.Series:
    name = roles.names[index]
    ids = reader.read_levels(name, cells.columns[index])
    groups = merge_variants(reader, name, ids, normalise_identifier)
    check_no_missing(name, groups.isna(), cells.rows, key)
    if len(groups.categories) < 2:
        raise DataError(f"All rows are in one group of {name!r}. Choose another dataset.{key}.")
    return pd.Series(groups, name=name)


def _find_cohort(cohorts: pd.Series, value: str) -> str:
    names = {normalise_identifier(name): str(name) for name in cohorts.cat.categories}
    if (name := names.get(normalise_identifier(value))) is None:
        raise DataError(
            f"dataset.test_cohort: {cohorts.name!r} has no value {value!r}. "
            f"{suggest_name(value, names.values())}"
        )
    return name


def _read_time(reader: Reader, cells: Cells, roles: DeclaredRoles, index: int) -> Floats:
    name, column = roles.names[index], cells.columns[index]
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    time = reader.read(name, column, cells.rows)
    if isinstance(time, pd.Categorical) and (periods := parse_periods(time)) is not None:
        time = periods
    if isinstance(time, pd.Categorical):
        raise DataError(
            f"dataset.time needs dates or numbers, but {name!r} holds labels such as "
            f"{format_items(list(time.categories), 3)}. For rows in order, set "
            "dataset.split=blocked."
        )
    if np.isnan(time).any():
        raise DataError(
            f"Row {cells.rows[np.isnan(time).argmax()]} has no value in {name!r}, so it is neither "
            "past nor future. Fill it in, or remove the row."
        )
    if np.ptp(time) == 0:
        raise DataError(f"All rows have one value of {name!r}. Choose another dataset.time.")
    return time
