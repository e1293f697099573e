"""What the user said about each column, checked against the table's names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..dataset import DataError
from ..parameters import as_list, format_items, format_list_override, is_false, suggest_name
from .cells import Options, make_names_distinct, normalise_text


@dataclass(frozen=True)
class DeclaredRoles:
    """Columns are given by their indices."""

    written: list[str]
    names: list[str]
    """As written, but neither empty nor repeated."""
    target: int
    groups: int | None
    time: int | None
    cohort: int | None
    covariates: list[int]
    dropped: set[int]
    features: list[int]
    """The remaining columns, before any inference."""
    nominal: set[int]
    keep: set[int]

    def list_names(self, indices: Iterable[int]) -> list[str]:
        return [self.names[index] for index in indices]


def parse_roles(header: Sequence[str], target: Any, groups: Any, options: Options) -> DeclaredRoles:
    written = [normalise_text(column) for column in header]
    names = make_names_distinct([text or f"column {j + 1}" for j, text in enumerate(written)])
    if len(as_list(target)) != 1:
        raise DataError("dataset.target takes the name of one column.")
    (y_at,) = _find_columns(names, target, "target")
    single: dict[str, int | None] = {}
    for key, given in {"groups": groups, "time": options.time, "cohort": options.cohort}.items():
        if len(as_list(given)) > 1:
            raise DataError(f"dataset.{key} takes the name of one column.")
        single[key] = next(
            iter(_find_columns(names, None if is_false(given) else given, key)), None
        )
    dropped, nominal, keep, covariates = (
        set(_find_columns(names, getattr(options, key), key))
        for key in ("drop", "nominal", "keep", "covariates")
    )
    listed = {"drop": dropped, "covariates": covariates} | {k: {j} for k, j in single.items()}
    for key, indices in listed.items():
        if y_at in indices:
            raise DataError(f"The target {names[y_at]!r} cannot be in dataset.{key}.")
    if both := sorted(covariates & dropped):
        raise DataError(
            f"{names[both[0]]!r} cannot be in both dataset.covariates and dataset.drop."
        )
    features = sorted(set(range(len(names))).difference([y_at], *listed.values()))
    if twins := [names[j] for j in features if written[j] == written[y_at] != "" and j not in keep]:
        raise DataError(
            f"Several columns have the target's name, {written[y_at]!r}. Leave the others out with "
            f"{format_list_override('drop', twins)}, or confirm that they are features "
            "with dataset.keep."
        )
    return DeclaredRoles(
        *(written, names, y_at, single["groups"], single["time"], single["cohort"]),
        *(sorted(covariates), dropped - set(single.values()), features, nominal, keep),
    )


def _find_columns(names: Sequence[str], requested: Any, parameter: str) -> list[int]:
    """The positions of the named columns. Letter case counts only where it has to."""
    items = [normalise_text(str(item)) for item in as_list(requested)]
    exact = {name: j for j, name in enumerate(names)} if items else {}
    found = []
    for item in items:
        alike = [item] if item in exact else [n for n in names if n.casefold() == item.casefold()]
        if len(alike) > 1:
            raise DataError(
                f"dataset.{parameter}={item} could mean {format_items(alike)}. Mind the case."
            )
        if not alike:
            raise DataError(
                f"dataset.{parameter}: there is no column {item!r}. {suggest_name(item, names)}"
            )
        found.append(exact[alike[0]])
    return found
