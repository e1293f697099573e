"""Cells become a Dataset. Files, DataFrames and OpenML all pass through here."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from ..dataset import DataError, Dataset
from ..limits import check_size
from ..parameters import format_count, format_items
from ..roles import ColumnRoles, Role
from .cells import Bools, Cells, Options
from .declared_split import read_declared_split
from .features import check_level_counts, read_features, read_unused_columns
from .inferred_split import apply_inference
from .leaks import find_leak_suspects
from .rewriting import Request, apply_rewriters
from .roles import DeclaredRoles, parse_roles
from .target import read_target, resolve_positive, resolve_target
from .types import Reader, format_label

MIN_ROWS = 4


def clean_table(
    name: str, cells: Cells, target: Any, groups: Any, options: Options, *, lenient: bool = False
) -> tuple[Dataset, Bools]:
    """The dataset, and which of the rows it holds."""
    check_size(len(cells.rows), len(cells.names) - 1)
    if len(cells.rows) < MIN_ROWS:
        raise DataError(f"{format_count(len(cells.rows), 'row')} of data cannot make a study.")
    request = Request(
        name, cells, target, groups, options, lambda other: _clean_cells(cells, other, lenient)[0]
    )
    return _clean_cells(cells, apply_rewriters(request), lenient)


def _clean_cells(cells: Cells, request: Request, lenient: bool) -> tuple[Dataset, Bools]:
    declared = parse_roles(cells.names, request.target, request.groups, request.options)
    reader, roles = Reader(cells, request.options, lenient=lenient), _assign_roles(declared)

    j = declared.target
    y = read_target(
        reader, declared.names[j], cells.columns[j], cells.rows, as_typed=j in declared.nominal
    )
    notes, known = list(cells.notes), y.notna().to_numpy()
    if not known.all():
        lost = cells.rows[~known]
        notes.append(
            f"Left out {format_count(len(lost), 'row')} with no target, from row {lost[0]}."
        )
        cells, y = cells.where(known), y[known].reset_index(drop=True)

    split, groups = read_declared_split(reader, cells, declared)
    frame = read_features(reader, cells, declared, roles)
    unused = read_unused_columns(reader, cells, declared, roles)

    def infer_roles(target: pd.Series) -> Dataset:
        return apply_inference(
            Dataset(request.name, frame, target, groups, split=split, roles=copy.deepcopy(roles)),
            request,
            unused=unused,
            keep=declared.list_names(declared.keep),
            nominal=declared.list_names(declared.nominal),
            dates=reader.date_columns,
            rows=cells.rows,
            is_curated=lenient,
        )

    # The task and the groups depend on each other: a unit's whole number looks like a class code.
    dataset = infer_roles(resolve_target(reader.copy_silently(), y, frame, groups))
    y = resolve_target(reader, y, frame, dataset.groups)
    if y.dtype != dataset.target.dtype:
        dataset = infer_roles(y)
    roles = dataset.roles or roles
    dataset = replace(dataset, explicit_positive=resolve_positive(reader, y))
    dataset = _remove_non_features(dataset, roles, lenient=lenient)
    suspects = find_leak_suspects(reader, y, dataset.frame)
    notes += [
        f"{text}: {format_items(list(dict.fromkeys(of)))}."
        for text, of in reader.notes_by_text.items()
    ]
    notes += [*dataset.notes, *roles.describe_inferences()]
    if dataset.frame.columns.empty:
        taken = [*roles.list_columns("group"), *roles.list_columns("time")]
        notes += [f"The split uses {format_items(taken)} (dataset.keep keeps it)."] * bool(taken)
        raise DataError(" ".join(["No feature is left beside the target.", *notes]))
    rules = reader.export_rules()
    if dataset.task == "classification":
        written = cells.columns[j].unique().to_pylist()
        rules = replace(rules, labels={format_label(value): value for value in written})
    return replace(dataset, notes=tuple(notes), leak_suspects=suspects, rules=rules), known


def _assign_roles(declared: DeclaredRoles) -> ColumnRoles:
    roles = ColumnRoles()
    indices: dict[Role, Iterable[int | None]] = {
        "excluded": sorted(declared.dropped),
        "group": [declared.groups],
        "time": [declared.time],
        "cohort": [declared.cohort],
        "covariate": declared.covariates,
        "target": [declared.target],
    }
    for role, own in indices.items():
        for index in own:
            if index is not None:
                roles.assign_role(declared.names[index], role)
    return roles


def _remove_non_features(dataset: Dataset, roles: ColumnRoles, *, lenient: bool) -> Dataset:
    """Leave only the features in the frame."""
    frame = dataset.frame
    check_level_counts(frame, roles, lenient=lenient)
    covariates: pd.DataFrame = frame[roles.list_columns("covariate")]
    others = [name for name, role in roles.roles.items() if role != "feature" and name in frame]
    return replace(
        dataset,
        frame=frame.drop(columns=others) if others else frame,
        covariates=None if covariates.columns.empty else covariates,
    )
