"""The columns and classes of a dataset, with the rules by which further rows are read."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from .dataset import Dataset
from .reading_rules import ReadingRules

_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}")


@dataclass(frozen=True)
class TableSchema:
    target: str
    classes: tuple[Any, ...]
    """The original labels, by first appearance. Empty for regression."""
    covariates: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    """The levels of each nominal column, by first appearance."""
    rules: ReadingRules

    def select_columns(self, names: list[str], levels: dict[str, tuple[str, ...]]) -> Self:
        """Return the schema of the columns `names`, whose nominal ones have `levels`."""
        rules = replace(
            self.rules,
            missing_codes={k: v for k, v in self.rules.missing_codes.items() if k in names},
            day_first={k: v for k, v in self.rules.day_first.items() if k in names},
            date_columns=self.rules.date_columns.intersection(names),
        )
        return replace(self, levels=levels, rules=rules)


def build_schema(dataset: Dataset) -> TableSchema:
    frames = [frame for frame in (dataset.frame, dataset.covariates) if frame is not None]
    levels = {
        name: tuple(map(str, frame[name].dropna().unique()))
        for frame in frames
        for name, dtype in frame.dtypes.items()
        if dtype == "category"
    }
    classes: list[Any] = []
    if dataset.task == "classification":
        classes = [dataset.rules.labels.get(label, label) for label in dataset.target.unique()]
    # A text file has no types, so its whole numbers are text until here.
    if dataset.source != "frame" and all(_INTEGER.fullmatch(str(label)) for label in classes):
        classes = list(map(int, classes))
    covariates = () if dataset.covariates is None else tuple(dataset.covariates)
    return TableSchema(str(dataset.target.name), tuple(classes), covariates, levels, dataset.rules)
