"""The groups that a table's identifiers and near-duplicates show."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...core.arrays import Ints
from ...core.folds import encode_values
from ...core.splitters import Splitter
from ..dataset import DataError
from ..parameters import format_override
from .findings import AMBIGUOUS_DIFFERENCE, Confidence, Finding, resolve_finding
from .levels import LevelStatistics
from .names import is_identifier_name, is_person_name
from .probe import sample_probe_rows, score_split
from .ranks import RankedTable
from .replicates import join_partitions
from .units import UnitCandidate, classify_candidate


@dataclass
class Grouping:
    codes: Ints | None = None
    sources: list[UnitCandidate] = field(default_factory=list)
    """The candidates whose levels were joined into the groups."""
    evidence: str = ""
    labels: list[str] = field(default_factory=list)
    """The columns that only name units, and so are no features."""
    undecided: list[UnitCandidate] = field(default_factory=list)
    """The candidates that are only plausible. An order of the rows may explain them."""


def find_groups(
    candidates: list[UnitCandidate], table: RankedTable, duplicates: Ints | None, *, can_stop: bool
) -> Grouping:
    """Adopt the best certain candidate, and test the others again on pairs from different groups.

    So a patient's town, which only seems a unit because the patient's rows share it, stays a
    feature.
    """
    grouping = Grouping()
    while candidates:
        certain, grouping.undecided = [], []
        for candidate in candidates:
            # Copies make every number's levels look like units, except under a name that says so.
            is_text = candidate.is_label and not candidate.is_ordered
            known = grouping.codes
            if known is None and not (is_text or is_identifier_name(candidate.name)):
                known = duplicates
            statistics = candidate.measure(table, known)
            if statistics.is_nested:
                if grouping.codes is not None and _is_alias(candidate, grouping.codes):
                    grouping.labels.append(candidate.name)
            elif (confidence := classify_candidate(candidate, statistics)) == Confidence.CERTAIN:
                certain.append((candidate, statistics))
            elif confidence:
                grouping.undecided.append(candidate)
        if not certain:
            break
        best, statistics = max(certain, key=lambda entry: _rank_candidate(*entry))
        if grouping.codes is not None:
            candidates = [*(candidate for candidate, _ in certain), *grouping.undecided]
        candidates = [candidate for candidate in candidates if candidate is not best]
        _add_candidate(grouping, best, statistics, table, Splitter(), can_stop=can_stop)
    return grouping


def resolve_plausible_groups(
    grouping: Grouping, table: RankedTable, splitter: Splitter, *, can_stop: bool
) -> None:
    """Adopt the undecided candidates that still lower the score under the order of `splitter`."""
    for candidate in sorted(grouping.undecided, key=lambda one: (not one.name, one.is_loose)):
        if candidate.is_loose and (grouping.codes is not None or splitter.kind != "shuffled"):
            continue  # The weakest evidence counts only if there is no other.
        statistics = candidate.measure(table, grouping.codes)
        if classify_candidate(candidate, statistics):
            _add_candidate(grouping, candidate, statistics, table, splitter, can_stop=can_stop)


def _add_candidate(
    grouping: Grouping,
    candidate: UnitCandidate,
    statistics: LevelStatistics,
    table: RankedTable,
    splitter: Splitter,
    *,
    can_stop: bool,
) -> None:
    finding = _describe_candidate(candidate, statistics)
    # A row with no identifier is a group of its own.
    singles = candidate.codes.max() + 1 + np.arange(table.row_count)
    codes = own = encode_values(np.where(candidate.codes < 0, singles, candidate.codes))
    if grouping.codes is not None:
        codes = join_partitions(grouping.codes, own)
        is_collapsed = codes.max() < min(5, own.max(), grouping.codes.max())
        if is_collapsed or np.bincount(codes).max() > table.row_count / 2:
            if finding.confidence == Confidence.CERTAIN and candidate.is_label:
                _resolve_crossing(grouping, candidate, own, finding, table, can_stop=can_stop)
            return
    current, proposed = (replace(splitter, groups=groups) for groups in (grouping.codes, codes))
    table = table.drop_columns(grouping.labels)
    if resolve_finding(table, finding, current, proposed, can_stop=can_stop):
        grouping.codes = codes
        grouping.sources.append(candidate)
        # A coarser level of the same clusters replaces the finer one.
        is_same = all(source.name == candidate.name for source in grouping.sources)
        earlier = "" if is_same else grouping.evidence
        grouping.evidence = "; ".join(filter(None, (earlier, finding.evidence)))
        grouping.labels += [candidate.name] * candidate.is_label


def _resolve_crossing(
    grouping: Grouping,
    candidate: UnitCandidate,
    codes: Ints,
    finding: Finding,
    table: RankedTable,
    *,
    can_stop: bool,
) -> None:
    """Two identifiers that cut across each other cannot both stay whole. Keep the stricter."""
    first = grouping.sources[0]
    grouping.labels.append(candidate.name)
    table, splitters = table.drop_columns(grouping.labels), (grouping.codes, codes)
    rows = sample_probe_rows(Splitter(groups=codes), table.row_count)
    scores = [score_split(table, Splitter(groups=groups), rows) for groups in splitters]
    if can_stop and first.is_label and abs(scores[0] - scores[1]) > AMBIGUOUS_DIFFERENCE:
        raise DataError(
            f"The split is ambiguous: {first.name!r} and {candidate.name!r} both identify units, "
            f"and cut across each other. A quick model scores {scores[0]:.2f} with "
            f"{format_override('groups', first.name)} and {scores[1]:.2f} with {finding.accept}. "
            "Set the one whose units will be new when the model is used."
        )
    if scores[1] < scores[0] - 0.03:
        grouping.codes, grouping.sources, grouping.evidence = codes, [candidate], finding.evidence


def _rank_candidate(candidate: UnitCandidate, statistics: LevelStatistics) -> float:
    """The finest unit is the most similar. A name decides between about equal candidates."""
    is_column = not candidate.example
    return (
        statistics.feature_similarity
        + 0.1 * candidate.is_label
        + 0.05 * (is_column and is_identifier_name(candidate.name))
        + 0.05 * (is_column and is_person_name(candidate.name)) * statistics.repeated_fraction
    )


def _is_alias(candidate: UnitCandidate, groups: Ints) -> bool:
    """Whether the column is a second name for the groups, or for parts of them."""
    has_group_levels = candidate.codes.max() >= (1 if candidate.is_ordered else 0.9) * groups.max()
    return candidate.is_label and (has_group_levels or is_identifier_name(candidate.name))


def _describe_candidate(candidate: UnitCandidate, statistics: LevelStatistics) -> Finding:
    s, name = statistics, candidate.name
    subject = f"{name!r} has {s.level_count:,} values"
    if candidate.example:
        subject = f"a part of {name!r}, such as {candidate.example!r}, has {s.level_count:,} values"
    elif candidate.partner:
        subject = f"{name!r} and {candidate.partner!r} recur in {s.level_count:,} combinations"
    elif not name:
        subject = f"near-duplicates form {s.level_count:,} clusters"
    facts = [f"feature similarity {s.feature_similarity:.2f}"] * (s.feature_z > 5)
    facts += ["one target value each"] if s.is_target_constant else []
    facts += [f"target similarity {s.target_similarity:.2f}"] * (
        s.target_z > 3 and not s.is_target_constant
    )
    details = ", ".join(facts or ["named as an identifier"])
    evidence = f"{subject} of {s.mean_size:,.1f} rows on average ({details})"
    accept = format_override("groups", name) if name else "dataset.split=grouped"
    return Finding(classify_candidate(candidate, s), evidence, accept, "dataset.groups=false", name)
