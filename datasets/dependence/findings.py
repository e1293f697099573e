"""Evidence for a split, and the decision between two splits that are both plausible."""

from dataclasses import dataclass, replace
from enum import IntEnum

from ...core.splitters import Splitter
from ..dataset import DataError
from .probe import sample_probe_rows, score_split
from .ranks import RankedTable

AMBIGUOUS_DIFFERENCE = 0.1
"""If the quick model's scores under two plausible splits differ by more, the user must choose."""
_NEGLIGIBLE_DIFFERENCE = 0.02
_NEGLIGIBLE_FRACTION = 0.2
"""Of the skill above chance: a gap below this is the cost of extrapolating, not a leak."""


class Confidence(IntEnum):
    NONE = 0
    PLAUSIBLE = 1
    CERTAIN = 2


@dataclass(frozen=True)
class Finding:
    confidence: Confidence
    evidence: str
    """A clause that follows "since"."""
    accept: str
    """The override that selects this reading."""
    reject: str
    """The override that selects the other one."""
    column: str = ""


def resolve_finding(
    table: RankedTable, finding: Finding, current: Splitter, proposed: Splitter, *, can_stop: bool
) -> bool:
    """Whether to adopt `proposed`. Raises DataError if the choice is open and matters."""
    if finding.confidence != Confidence.PLAUSIBLE:
        return finding.confidence == Confidence.CERTAIN
    # Under a declared test set, the finding concerns the inner folds.
    current, proposed = (replace(one, cohorts=None, is_test=None) for one in (current, proposed))
    rows = sample_probe_rows(proposed, table.row_count)
    optimistic = score_split(table, current, rows)
    cautious = score_split(table.drop_columns([finding.column]), proposed, rows)
    if can_stop and optimistic - cautious > AMBIGUOUS_DIFFERENCE:
        raise DataError(
            f"The split is ambiguous: {finding.evidence}. A quick model scores {cautious:.2f} if "
            f"such rows are dependent, and {optimistic:.2f} if they are independent. "
            f"Set {finding.accept} for the first reading, or {finding.reject} for the second."
        )
    chance = 1 / (table.labels.max() + 1) if table.is_classification else 0
    negligible = max(_NEGLIGIBLE_DIFFERENCE, _NEGLIGIBLE_FRACTION * (optimistic - chance))
    return bool(optimistic - cautious > min(negligible, AMBIGUOUS_DIFFERENCE))
