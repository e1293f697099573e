"""The feature columns, typed, and without those that say nothing."""

import numpy as np
import pandas as pd
import pyarrow as pa

from ..dataset import DataError
from ..dependence.names import is_saved_index_name
from ..dependence.ranks import Values, is_whole
from ..limits import MAX_LEVELS
from ..parameters import format_list_override
from ..roles import ColumnRoles
from .cells import Cells
from .invalid_values import InvalidValueError, InvalidValues
from .labels import merge_variants, normalise_label
from .roles import DeclaredRoles
from .types import Reader


def read_features(
    reader: Reader, cells: Cells, declared: DeclaredRoles, roles: ColumnRoles
) -> pd.DataFrame:
    """The possible features and the covariates. Excluded columns get that role in `roles`."""
    names, nominal = declared.names, declared.nominal
    features = sorted([*declared.features, *declared.covariates])
    # Pages that are never written cost no memory, so room for every column wastes none.
    matrix = np.empty((len(features), len(cells.rows)))
    numeric: list[str] = []
    levels: dict[str, pd.Categorical] = {}
    invalid_columns: list[InvalidValues] = []
    order = []
    for j in features:
        name, column, written = names[j], cells.columns[j], declared.written[j]
        if pa.types.is_nested(column.type):
            if j in declared.covariates:
                raise DataError(f"The covariate {name!r} holds lists or records, not values.")
            roles.assign_role(name, "excluded", "as lists or records")
            continue
        try:
            values = (
                reader.read_levels(name, column)
                if j in nominal
                else reader.read(name, column, cells.rows)
            )
        except InvalidValueError as error:
            invalid_columns += error.invalid_columns
            continue
        if j not in declared.keep and j not in nominal and j not in declared.covariates:
            if pd.isna(values).all():
                if written:
                    roles.assign_role(name, "excluded", "with no values")
                continue
            if _is_saved_index(written, values, j):
                roles.assign_role(name, "excluded", "as a saved index")
                continue
        if isinstance(values, pd.Categorical):
            values = levels[name] = _merge_case_variants(
                reader, name, values, as_typed=j in nominal
            )
        else:
            matrix[len(numeric)] = values
            numeric.append(name)
        order.append(name)
        if written not in ("", name):
            reader.notes_by_text["Numbered, since the name repeats"].append(name)
    if invalid_columns:
        raise InvalidValueError(invalid_columns, reader.options.missing_tokens)
    frame = pd.DataFrame(matrix[: len(numeric)].T, columns=numeric, copy=False)
    return pd.concat([frame, pd.DataFrame(levels)], axis=1)[order] if levels else frame


def read_unused_columns(
    reader: Reader, cells: Cells, declared: DeclaredRoles, roles: ColumnRoles
) -> dict[str, Values]:
    """The excluded columns, which may still show groups or time. They raise and report nothing."""
    silent = reader.copy_silently()
    return {
        name: silent.read(name, column, cells.rows)
        for name, column in zip(declared.names, cells.columns, strict=True)
        if roles.get_role(name) == "excluded"
        and not pa.types.is_nested(column.type)
        and column.null_count < len(column)
    }


def check_level_counts(frame: pd.DataFrame, roles: ColumnRoles, *, lenient: bool) -> None:
    for name, dtype in frame.dtypes.items():
        is_used = roles.get_role(name) in ("feature", "covariate")
        if is_used and dtype == "category" and len(dtype.categories) > MAX_LEVELS:
            if not lenient:
                raise DataError(
                    f"Column {name!r} has {len(dtype.categories):,} levels, and the limit is "
                    f"{MAX_LEVELS:,}. Leave it out with {format_list_override('drop', [name])}."
                )
            roles.assign_role(name, "excluded", f"with over {MAX_LEVELS:,} levels")


def _is_saved_index(name: str, values: Values, index: int) -> bool:
    if not is_saved_index_name(name):
        return False
    is_nominal = isinstance(values, pd.Categorical)
    if not (is_nominal or is_whole(values)):
        return False
    return (index == 0 and not is_nominal) or pd.Series(values).nunique() == len(values)


def _merge_case_variants(
    reader: Reader, name: str, values: pd.Categorical, *, as_typed: bool
) -> pd.Categorical:
    levels = values.categories.tolist()
    if as_typed or len(set(map(normalise_label, levels))) == len(levels):
        return values
    if reader.options.ignore_case:
        return merge_variants(reader, name, values)
    way_out = "" if reader.lenient else " (dataset.ignore_case=true merges them)"
    note = f"Kept apart levels that differ only in case, spaces or a full stop{way_out}"
    reader.notes_by_text[note].append(name)
    return values
