"""The explicit options under which a table is read as format 1 of the baseline file read it.

That format stores overrides and a checksum, but not the columns' roles, which followed from their
names by the rules below. They are part of the format: never change them.
"""

import re
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from ..dependence.identifiers import is_numbering
from ..dependence.ranks import Values, is_whole
from ..parameters import as_list
from .cells import Cells, Options
from .declared_split import normalise_identifier
from .rewriting import Request
from .roles import DeclaredRoles, parse_roles
from .target import read_target
from .types import Reader

_INDEX_NAME = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1")
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|mrn)$|^id[\W_])|[a-z]I[dD]$")
_NO_NAME = re.compile(r"(^|[\W_])([Nn]o|(?i:nbr|nr))\.?$|#$")
_COUNTER_NAME = re.compile(r"(^|[\W_])(no|number|index)$|^(row|level_0)$", re.I)
_PEOPLE = "patient|subject|participant|respondent|proband|donor"
_TAG = "id|no|nr|nbr|num|number|#"
_PERSON_ID = rf"({_PEOPLE}|pat|pt|u?subj|person|animal|customer|user)({_TAG})|mrn|seqn"
_PERSON_LABEL = rf"({_PEOPLE})(name|code|key|identifier|[gu]uid)|id({_PEOPLE})"
_RECORD_ID = rf"(sample|record|case|row|encounter|specimen|accession|serial)({_TAG})|pid"


def migrate_request(request: Request) -> Request:
    """State each role and the task, and turn off what format 1 did not infer."""
    options = request.options
    options = replace(options, split=options.split.replace("auto", "shuffled"), stated_kind="")
    if (cells := request.cells) is None:
        return replace(request, options=options)
    options = replace(options, infer_missing=False, merge_target_labels=True)
    roles = parse_roles(cells.names, request.target, request.groups, options)
    reader, j = Reader(cells, options, lenient=True), roles.target
    y = read_target(
        reader, roles.names[j], cells.columns[j], cells.rows, as_typed=j in roles.nominal
    )
    cells = cells.where(y.notna().to_numpy())
    groups = request.groups
    people: list[str] = []
    if groups is None:
        groups, people = _find_groups(reader, cells, roles)
    keep, drop = [], list(people)
    for j in roles.features:
        name, column = roles.names[j], cells.columns[j]
        if name in people or pa.types.is_nested(column.type):
            continue
        is_kept = j in roles.keep or j in roles.nominal
        if is_kept or not _is_left_out(roles, j, reader.read(name, column, cells.rows)):
            keep.append(name)
        else:
            drop.append(name)
    options = replace(
        options,
        task=_infer_task(y.dropna(), options),
        keep=keep,
        drop=[*as_list(options.drop), *drop],
    )
    return replace(request, groups=groups, options=options)


def _infer_task(y: pd.Series, options: Options) -> str:
    if options.task != "auto" or y.dtype == "category":
        return options.task
    distinct = y.unique()
    has_few_values = len(distinct) <= min(30, len(y) / 2) and is_whole(distinct)
    return "classification" if len(distinct) == 2 or has_few_values else "regression"


def _find_groups(reader: Reader, cells: Cells, roles: DeclaredRoles) -> tuple[Any, list[str]]:
    """The column with the groups, or False, and all repeating columns that name a person."""
    counts = {}
    for j, name in enumerate(roles.names):
        is_certain = _match_name(f"{_PEOPLE}|{_PERSON_ID}", roles.written[j])
        if (is_certain or _match_name(_PERSON_LABEL, roles.written[j])) and j not in {
            roles.target,
            *roles.keep,
        }:
            ids = reader.read_levels(name, cells.columns[j])
            if (
                6
                <= (count := len(set(map(normalise_identifier, ids.categories))))
                < ids.notna().sum()
            ):
                counts[name] = not is_certain, count
    return min(counts, key=counts.__getitem__, default=False), list(counts)


def _is_left_out(roles: DeclaredRoles, index: int, values: Values) -> bool:
    name, present = roles.written[index], values[~pd.isna(values)]
    is_nominal = isinstance(values, pd.Categorical)
    filled, distinct, many = len(present), len(pd.unique(present)), min(10, len(values))
    if not filled or not (is_nominal or is_whole(present)):
        return not filled
    if (
        (
            _INDEX_NAME.fullmatch(name)
            and (distinct == len(values) or (not is_nominal and index == 0))
        )
        or (_match_name(_PERSON_ID, name) and distinct > 1)
        or (_match_name(_PEOPLE, name) and distinct > 5)
        or (_match_name(_RECORD_ID, name) and distinct >= many)
        or (_ID_NAME.search(name) and distinct >= max(many, filled / 100))
        or (_NO_NAME.search(name) and distinct > max(filled / 2, 5))
    ):
        return True
    if is_nominal:
        return distinct == filled >= many or distinct > max(20, filled / 2)
    is_counter = bool(_COUNTER_NAME.search(name))
    return distinct >= 0.9 * len(values) and is_numbering(present, len(roles.names), is_counter)


def _match_name(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, re.sub(r"[^a-z0-9#]", "", name.lower())))
