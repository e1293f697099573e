"""Choose a table's split from what was declared and from how its rows behave."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...core.arrays import Ints
from ...core.folds import purge_groups
from ...core.splitters import Splitter
from ..dataset import DataError, SplitChoice
from ..parameters import format_count, format_override
from ..roles import ColumnRoles
from .batches import find_batches
from .duplicates import find_duplicates
from .findings import Confidence, Finding, resolve_finding
from .grouping import Grouping, find_groups, resolve_plausible_groups
from .identifiers import find_row_identifiers
from .interpolation import check_not_interpolated
from .names import is_counter_name, is_identifier_name, is_saved_index_name, is_time_name
from .ordering import fill_missing_times, find_blocks, find_time, list_sort_keys
from .panels import list_series_keys, match_series
from .periods import combine_calendar_columns, parse_periods
from .ranks import RankedTable, Values, combine_codes, is_whole
from .replicates import find_replicates, join_partitions
from .serial import measure_span
from .units import UnitCandidate, list_candidates

_MIN_ROW_COUNT = 16
_MAX_CANDIDATE_COUNT = 1000
_MIN_SERIES_COUNT = 3
_GROUPED_DUPLICATE_FRACTION = 0.25
_BATCH = (
    "as a feature, although its levels shift the target and most features (if they are batches "
    "or sites, set dataset.cohort)"
)


@dataclass
class SplitInference:
    """Fills in `roles`, and gives the split. What the user declared outranks every finding."""

    columns: Mapping[str, Values]
    """All but the target and the declared groups, time and cohort; dropped ones too."""
    y: pd.Series
    roles: ColumnRoles
    declared: SplitChoice
    mode: str = "auto"
    """The value of `dataset.split`."""
    infers_groups: bool = True
    infers_time: bool = True
    protected: Collection[str] = ()
    """Columns that the user made features or covariates."""
    nominal: Collection[str] = ()
    """Columns that the user declared nominal. They may be groups, but are no row identifiers."""
    dates: Collection[str] = ()
    is_curated: bool = False
    """Whether the source flags its own identifiers, so that other suspects are only reported."""
    stated_kind: str = ""
    """The kind that a preset states, which skips the search for an order."""
    grouping: Grouping = field(default_factory=Grouping)

    def choose_split(self) -> SplitChoice:
        for name, kind in self._identifiers.items():
            self._exclude_column(name, kind)
        declared = self.declared.splitter
        is_open = declared.groups is None and declared.time is None and declared.official is None
        is_inferred = is_open and self.mode != "shuffled"
        uses_groups = is_inferred and self.infers_groups
        duplicates = None
        if self.mode != "shuffled" and self.infers_groups and declared.official is None:
            duplicates = find_duplicates(self._features, self._table)
        if declared.groups is None:
            self._find_groups(duplicates, is_used=uses_groups)
        choice, rows = self._add_groups(self.declared, duplicates), np.arange(len(self.y))
        if duplicates is not None:
            rows = np.unique(duplicates, return_index=True)[1]

        if "blocked" in (self.mode, self.stated_kind):
            choice = self._add_blocks(choice, None)
        elif is_inferred and self._is_unstated and len(rows) >= _MIN_ROW_COUNT:
            choice = self._find_order(choice, rows)
        choice = self._add_span(choice, rows)
        if not self.stated_kind:
            choice = self._add_plausible_groups(choice, duplicates)
        if self._can_stop and choice.splitter.kind == "shuffled":
            check_not_interpolated(self._features, self._table)
        if self.mode == "grouped" and choice.splitter.groups is None:
            raise DataError("dataset.split=grouped found no groups. Name them in dataset.groups.")

        if self._cohorts is not None:
            return self._limit_groups_to_cohorts(choice) if is_inferred else choice
        if self.mode == "auto" and declared.official is None:
            for name in find_batches(self._candidates, self._table, choice.splitter.groups):
                if name not in self.roles.roles:
                    self.roles.assign_role(name, "feature", _BATCH)
        return choice

    @property
    def _is_unstated(self) -> bool:
        return self.mode == "auto" and not self.stated_kind

    @property
    def _can_stop(self) -> bool:
        return self._is_unstated and self.declared.splitter.kind == "shuffled"

    @property
    def _has_identifier(self) -> bool:
        return any(source.is_label for source in self.grouping.sources)

    @property
    def _features(self) -> dict[str, Values]:
        return {
            name: values
            for name, values in self.columns.items()
            if self.roles.get_role(name) in ("feature", "covariate")
            and name not in self._identifiers
        }

    @property
    def _table(self) -> RankedTable:
        roles = self.roles.roles
        return self._full_table.drop_columns(
            {name for name in roles if roles[name] not in ("feature", "covariate")}
        )

    @cached_property
    def _full_table(self) -> RankedTable:
        return RankedTable.build(self._features, self.y, self._cohorts)

    @cached_property
    def _cohorts(self) -> Ints | None:
        splitter = self.declared.splitter
        if splitter.cohorts is None and splitter.is_test is not None:
            return splitter.is_test.astype(np.int64)
        return splitter.cohorts

    @cached_property
    def _identifiers(self) -> dict[str, str]:
        candidates = {
            name: values
            for name, values in self.columns.items()
            if self.roles.get_role(name) == "feature" and name not in self.dates
        }
        found, declared = find_row_identifiers(candidates, self.y), {*self.protected, *self.nominal}
        return {name: kind for name, kind in found.items() if name not in declared}

    def _exclude_column(self, name: str, kind: str, *, is_kept: bool = False) -> None:
        if self.roles.get_role(name) != "feature":
            return
        if self.is_curated or is_kept:
            note = f"although it looks like {kind} (dataset.drop leaves it out)"
            self.roles.assign_role(name, "feature", note)
        else:
            self.roles.assign_role(name, "excluded", f"as {kind} (dataset.keep keeps it)")

    @cached_property
    def _candidates(self) -> dict[str, Values]:
        """The columns that may have another role. Among thousands, most numbers cannot."""
        columns = {name: v for name, v in self.columns.items() if name not in self.protected}
        if len(columns) <= _MAX_CANDIDATE_COUNT:
            return columns
        numbers = {name: v for name, v in columns.items() if not isinstance(v, pd.Categorical)}
        whole = {name for name, values in numbers.items() if is_whole(values)}
        if len(whole) > _MAX_CANDIDATE_COUNT:
            whole = {name for name in whole if is_identifier_name(name) or is_time_name(name)}
        kept = {*whole, *self.dates}
        return {name: v for name, v in columns.items() if name in kept or name not in numbers}

    @cached_property
    def _times(self) -> dict[str, Values]:
        """The columns that may be the time. One that the user made a feature stays one."""
        kept = {name: self.columns[name] for name in self.protected if name in self.columns}
        columns = self._candidates | (kept if len(kept) <= _MAX_CANDIDATE_COUNT else {})
        for name, values in columns.items():
            if isinstance(values, pd.Categorical) and (times := parse_periods(values)) is not None:
                columns[name] = times
        return columns if self.dates else columns | combine_calendar_columns(columns)

    def _find_groups(self, duplicates: Ints | None, *, is_used: bool) -> None:
        """Unless the groups are used, this only finds the columns that name units."""
        # The year of a label such as 2020Q1 is no unit.
        columns = {name: self._times[name] for name in self._candidates}
        periods = [name for name in columns if columns[name] is not self.columns[name]]
        candidates = list_candidates(columns, {*self.dates, *periods}, self._table)
        candidates += [
            UnitCandidate("", codes, is_label=False, is_loose=not has_valley)
            for codes, has_valley in (find_replicates(self._table) if is_used else ())
        ]
        can_stop = self._can_stop and is_used
        grouping = find_groups(candidates, self._table, duplicates, can_stop=can_stop)
        if is_used:
            self.grouping = grouping
        self._assign_labels(grouping.labels)

    def _assign_labels(self, labels: list[str]) -> None:
        sources = {source.name for source in self.grouping.sources if not source.example}
        for name in labels:
            if name in sources:
                self.roles.assign_role(name, "group", self.grouping.evidence)
            elif name not in self._identifiers:
                # With only a time declared, the same units are tested later: a model may know them.
                is_kept = self.declared.splitter.time is not None
                self._exclude_column(name, "an identifier that repeats", is_kept=is_kept)

    def _add_plausible_groups(self, choice: SplitChoice, duplicates: Ints | None) -> SplitChoice:
        grouping, known = self.grouping, self.grouping.codes
        if not grouping.undecided or (
            known is None
            and choice.splitter.kind == "forward"
            and choice.splitter.groups is not None
        ):
            return choice  # The series of a panel are the groups already.
        resolve_plausible_groups(grouping, self._table, choice.splitter, can_stop=self._can_stop)
        if grouping.codes is known:
            return choice
        self._assign_labels(grouping.labels)
        return self._add_groups(choice, duplicates)

    def _add_groups(self, choice: SplitChoice, duplicates: Ints | None) -> SplitChoice:
        groups, evidence = self.grouping.codes, self.grouping.evidence
        if duplicates is not None:
            copy_count = len(duplicates) - duplicates.max() - 1
            copies = f"{format_count(copy_count, 'duplicate row')} and the originals stay together"
            if groups is not None:
                joined = join_partitions(groups, duplicates)
                groups = joined if np.bincount(joined).max() <= len(joined) / 3 else groups
            elif choice.splitter.groups is not None or self.declared.splitter.time is not None:
                return _purge_duplicates(choice, duplicates)
            elif copy_count >= _GROUPED_DUPLICATE_FRACTION * len(duplicates):
                groups, evidence = duplicates, copies
            else:
                splitter = replace(choice.splitter, duplicates=duplicates)
                return replace(choice, splitter=splitter, note=copies)
        if groups is None:
            return choice
        splitter = replace(choice.splitter, groups=groups)
        if splitter.kind != "grouped":
            return replace(choice, splitter=splitter, note=evidence)
        return replace(
            choice, splitter=splitter, evidence=evidence, override="dataset.split=shuffled"
        )

    def _find_order(self, choice: SplitChoice, rows: Ints) -> SplitChoice:
        if self.infers_time and (ordered := self._find_time(choice)) is not None:
            return ordered
        if self._has_identifier:
            return choice
        table, splitter = self._table, choice.splitter
        keys = {name: v for name, v in self.columns.items() if not self._is_numbering(name)}
        if (finding := find_blocks(keys, table, rows)) is None:
            return choice
        if splitter.groups is not None and list_sort_keys(keys, table, rows)[0]:
            return choice  # Blocks of sorted rows would extrapolate, and the groups suffice.
        blocked = self._add_blocks(choice, finding)
        proposed = self._add_span(blocked, rows).splitter
        if not self._resolve_finding(finding, splitter, proposed):
            return choice
        for name in self.columns:
            is_clock = self.infers_time and splitter.groups is None and not _is_named_counter(name)
            if is_clock and name in self._identifiers and self._is_numbering(name):
                evidence = f"{finding.evidence}, and {name!r} counts them"
                return self._add_time(choice, replace(finding, evidence=evidence, column=name))
        return blocked

    def _find_time(self, choice: SplitChoice) -> SplitChoice | None:
        # A row number says nothing that the order of the file does not.
        columns = {
            name: values
            for name, values in self._times.items()
            if self.roles.get_role(name) != "group"
            and (name not in self.columns or is_time_name(name) or not self._is_numbering(name))
        }
        dates = {*self.dates, *(n for n, v in columns.items() if v is not self.columns.get(n))}
        # Clusters may be stretches of a series, so only an identifier accounts for a resemblance.
        groups = choice.splitter.groups if self._has_identifier else None
        replicates = (
            choice.splitter.duplicates if choice.splitter.groups is None else choice.splitter.groups
        )
        finding = find_time(columns, dates, self._table, groups, replicates)
        for name in [finding.column] if finding else [n for n in columns if n in self.dates]:
            if groups is not None or np.isnan(time := np.asarray(columns[name])).any():
                continue
            if list_series_keys(self._features, time):
                continue  # A column names the series, and it was judged to be no unit.
            series = match_series(self._table.drop_columns([name]), time)
            if series is not None:
                evidence = f"the rows form {series.max() + 1:,} series along {name!r}"
                finding = Finding(Confidence.CERTAIN, evidence, "", "", name)
                if series.max() + 1 >= _MIN_SERIES_COUNT and self.infers_groups:
                    splitter = replace(choice.splitter, groups=series)
                    choice = _replace_split(choice, splitter, "each series stays on one side")
                break
        if finding is None:
            return None
        if finding.column not in self.columns:  # No override can name several columns.
            finding = replace(finding, accept="dataset.time to a column with the whole date")
        time = fill_missing_times(np.asarray(columns[finding.column]))
        if not self._resolve_finding(finding, choice.splitter, replace(choice.splitter, time=time)):
            return None
        return self._add_time(choice, finding)

    def _add_time(self, choice: SplitChoice, finding: Finding) -> SplitChoice:
        name, table = finding.column, self._table
        time = fill_missing_times(np.asarray(self._times[name]))
        order = np.argsort(time, kind="stable")
        if name in self.columns and name not in self.protected:
            self.roles.assign_role(name, "time", finding.evidence)
        evidence = finding.evidence
        if missing_count := int(np.isnan(time).sum()):
            evidence += f", and no fold has the {format_count(missing_count, 'row')} without it"
        # If the classes were collected one after the other, the past cannot train for the future.
        is_sorted = np.count_nonzero(np.diff(table.labels[order])) == table.labels.max() > 0
        if is_sorted or (_is_named_counter(name) and name not in self.dates):
            splitter = replace(choice.splitter, position=np.argsort(order))
        else:
            splitter = replace(choice.splitter, time=time)
        choice = _replace_split(choice, splitter, evidence)
        if splitter.kind == "forward" and splitter.groups is not None and name in self.columns:
            same_units = f"{format_override('time', name)} to test the same units later"
            choice = replace(choice, override=f"{same_units}, or {choice.override}")
        return choice

    def _add_blocks(self, choice: SplitChoice, finding: Finding | None) -> SplitChoice:
        splitter = replace(choice.splitter, position=np.arange(len(self.y)))
        reason = "the preset states it" if self.stated_kind else "dataset.split=blocked"
        return _replace_split(choice, splitter, finding.evidence if finding else reason)

    def _add_span(self, choice: SplitChoice, rows: Ints) -> SplitChoice:
        splitter = choice.splitter
        sequence = splitter.position if splitter.time is None else splitter.time
        if sequence is None:
            return choice
        span = measure_span(self._table, rows[np.argsort(sequence[rows], kind="stable")])
        return replace(choice, splitter=replace(splitter, span=span))

    def _limit_groups_to_cohorts(self, choice: SplitChoice) -> SplitChoice:
        """A declared test set outranks inferred groups that would leave it few training rows."""
        splitter = choice.splitter
        tied = splitter.duplicates if splitter.groups is None else splitter.groups
        if tied is None or self._cohorts is None:
            return choice
        splits = self.declared.splitter.make_folds(self._table.labels, 2, 0)
        if all(2 * len(purge_groups(train, test, tied)) >= len(train) for train, test in splits):
            return choice
        if not self.grouping.sources:
            raise DataError(
                "Most training rows are duplicates of test rows, so the test would not be "
                "independent. Remove them, or set dataset.groups=false if that is a coincidence."
            )
        note = (
            f"{self.grouping.evidence}, and most of them are on both sides, so the score is that "
            "of known units"
        )
        nested = replace(splitter, groups=combine_codes(tied, self._cohorts))
        return replace(choice, splitter=nested, note=note)

    def _resolve_finding(self, finding: Finding, current: Splitter, proposed: Splitter) -> bool:
        return resolve_finding(self._table, finding, current, proposed, can_stop=self._can_stop)

    def _is_numbering(self, name: str) -> bool:
        """Whether the column is no feature, and counts the rows in the order of the file."""
        values = self.columns[name]
        if isinstance(values, pd.Categorical) or name in self.dates:
            return False
        is_hidden = name in self._identifiers or self.roles.get_role(name) != "feature"
        return is_hidden and is_whole(values) and bool((np.diff(values) > 0).all())


def _is_named_counter(name: str) -> bool:
    return is_identifier_name(name) or is_counter_name(name) or is_saved_index_name(name)


def _purge_duplicates(choice: SplitChoice, duplicates: Ints) -> SplitChoice:
    """Declared folds stay as they are, but do not train on a copy of a test row."""
    groups = choice.splitter.groups
    if groups is not None and combine_codes(duplicates, groups).max() == duplicates.max():
        return choice
    splitter = replace(choice.splitter, duplicates=duplicates)
    return replace(choice, splitter=splitter, note="duplicates of test rows are not trained on")


def _replace_split(choice: SplitChoice, splitter: Splitter, evidence: str) -> SplitChoice:
    """The new kind's evidence comes first, and what it replaces stays as a remark."""
    if splitter.kind == choice.splitter.kind:
        return replace(choice, splitter=splitter)
    note = choice.evidence if choice.splitter.kind == "grouped" else choice.note
    return replace(
        choice,
        splitter=splitter,
        evidence=evidence,
        note=note,
        override="dataset.split=shuffled",
    )
