"""Columns whose levels are independent units, such as patients, and not useful categories."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Ints
from ...core.folds import encode_values
from .findings import Confidence
from .levels import LevelStatistics, measure_levels
from .names import is_identifier_name, is_person_name
from .ordering import list_time_candidates
from .panels import list_series_keys
from .ranks import RankedTable, Values, combine_codes, encode_levels, is_whole
from .trend import has_target_trend

_MIN_UNIT_COUNT = 6
_MANY_LEVELS = 20
_MAX_CANDIDATE_COUNT = 100
_SCREENED_LEVEL_COUNT = 20_000
_MAX_COMBINED_COUNT = 10
_MIN_JOINT_EXCESS = 4.0
_TOKEN = r"[^\pL\pN]*(?:\pN+|\pL+)"


@dataclass(frozen=True)
class UnitCandidate:
    name: str
    """The column; empty for clusters of near-duplicates."""
    codes: Ints
    is_label: bool
    """Whether its values only name the units. A measurement that recurs stays a feature."""
    is_ordered: bool = False
    example: str = ""
    """If the unit is a part of a longer identifier, that part of one of them."""
    is_series_key: bool = False
    has_trend: bool = False
    """Whether the target varies gradually with the values."""
    partner: str = ""
    """A second column, if the unit is a combination of two."""
    is_loose: bool = False
    """For clusters, whether only the target shows where they end."""

    def measure(self, table: RankedTable, known: Ints | None) -> LevelStatistics:
        return measure_levels(
            table, self.codes, (self.name, self.partner), is_ordered=self.is_ordered, known=known
        )


def list_candidates(
    columns: Mapping[str, Values], dates: Collection[str], table: RankedTable
) -> list[UnitCandidate]:
    """The columns, and the parts of identifiers, that have enough repeated levels."""
    repeated = {}
    parts: list[UnitCandidate] = []
    for name, values in columns.items():
        is_nominal = isinstance(values, pd.Categorical)
        if isinstance(values, pd.Categorical) and len(values.categories) > len(values) / 2:
            parts += _list_parts(name, values)
        codes = pd.factorize(values)[0]
        counts = np.bincount(codes[codes >= 0], minlength=1)
        if _has_units(counts, len(codes), is_named=is_person_name(name)):
            # Units have similar sizes, whereas the values of a count or a measurement do not.
            unevenness = len(counts) * float(counts @ counts) / counts.sum() ** 2
            is_few = len(counts) < _MIN_UNIT_COUNT
            repeated[name] = (not is_identifier_name(name), is_few, not is_nominal, unevenness)
    names = sorted(repeated, key=repeated.__getitem__)[:_MAX_CANDIDATE_COUNT]
    candidates = [_build_candidate(n, columns[n], table, is_date=n in dates) for n in names]
    named = [one for one in candidates if one.is_label]
    candidates = [one for one in candidates if one.is_label or not _is_attribute(one, named)]
    parts += _list_combinations(candidates)
    labels = {one.name: columns[one.name] for one in candidates if one.is_label}
    times = list_time_candidates(columns, dates) if labels else ()
    keys = {key for _, time in times for key in list_series_keys(labels, time)}
    return [*(replace(one, is_series_key=one.name in keys) for one in candidates), *parts]


def classify_candidate(candidate: UnitCandidate, statistics: LevelStatistics) -> Confidence:
    """Whether the levels are units.

    A useful category shifts the target and a few features. A unit's rows resemble each other in
    most features, or it has few rows, or its target is constant.
    """
    s = statistics
    has_similar_target = s.target_z > 3
    has_constant_target = s.is_target_constant and s.target_similarity > 0.5 and has_similar_target
    has_many_levels = s.level_count >= _MANY_LEVELS
    has_few_rows = has_many_levels and s.mean_size <= 10
    has_similar_features = s.feature_z > 5 and s.feature_similarity >= 0.05
    has_mostly_similar_features = has_similar_features and s.clustered_fraction >= (
        0.5 if s.clustered_count > 2 else 0.9
    )
    if not candidate.name:
        # A few large clusters are the structure of the classes, not replicates.
        is_tight = min(s.feature_similarity, s.continuous_similarity) >= 0.5
        is_small = s.mean_size <= 60 or s.level_count >= 50
        has_one_target = s.target_similarity >= (0.7 if s.mean_size > 10 else 0.15)
        if candidate.is_loose:
            is_plausible = (
                is_small and is_tight and has_similar_target and s.target_similarity >= 0.3
            )
            return Confidence.PLAUSIBLE if is_plausible else Confidence.NONE
        if not (is_small and is_tight and has_similar_target and has_one_target):
            return Confidence.NONE
        return Confidence.CERTAIN if has_many_levels or s.mean_size <= 20 else Confidence.PLAUSIBLE
    if candidate.example:
        return _to_confidence(
            has_similar_features and s.feature_similarity >= 0.2 and s.level_count >= 10
        )
    if not candidate.is_label:
        is_repeated = s.repeated_fraction >= 0.5 and s.level_count >= 10 and s.mean_size <= 60
        is_similar = has_mostly_similar_features and s.feature_similarity >= 0.5
        is_similar |= (
            has_similar_features and s.feature_similarity >= 0.15 and s.target_similarity > 0.6
        )
        # Correlated columns recur together too, and make their rows similar in other features.
        is_similar &= not candidate.partner
        is_similar |= has_many_levels and s.target_similarity >= 0.9
        return _to_confidence(is_repeated and is_similar and has_similar_target)

    is_named, is_person = is_identifier_name(candidate.name), is_person_name(candidate.name)
    if s.level_count < _MIN_UNIT_COUNT:
        is_person &= s.feature_similarity >= 0.5
        return _to_confidence(
            has_mostly_similar_features and (is_person or candidate.is_series_key)
        )
    is_small = s.level_count >= 10 and s.mean_size <= 100
    if has_mostly_similar_features and (
        is_small or s.feature_similarity >= 0.5 or candidate.is_series_key
    ):
        is_tight = s.feature_similarity > 0.7
        is_certain = is_person or candidate.is_series_key or (has_constant_target and is_tight)
        if s.level_count >= 10:
            is_certain |= is_named or has_few_rows or has_constant_target or is_tight
            is_certain |= has_many_levels and s.clustered_fraction >= 0.8 and s.clustered_count >= 5
        return Confidence.CERTAIN if is_certain else Confidence.PLAUSIBLE
    if has_few_rows and (has_constant_target or (s.mean_size <= 4 and has_similar_features)):
        return Confidence.CERTAIN
    if has_many_levels and s.mean_size <= 4 and has_similar_target and not candidate.is_ordered:
        return Confidence.CERTAIN
    has_trend = candidate.has_trend and s.feature_z < 3 and s.target_z < 3
    if (has_trend or (s.trend_z > 2 and s.explains_target)) and not (
        s.is_target_constant and is_person
    ):
        return Confidence.NONE
    # From here on the values fit both readings, and the name decides.
    has_few_rows &= s.mean_size <= 5 or s.feature_z > 3
    if is_person and (not s.explains_target or has_constant_target or has_few_rows):
        return Confidence.CERTAIN
    if (
        is_named
        and has_many_levels
        and (has_constant_target or (has_few_rows and has_similar_features))
    ):
        return Confidence.CERTAIN
    is_plausible = has_constant_target or (has_similar_features and s.target_similarity >= 0.9)
    return Confidence.PLAUSIBLE if has_many_levels and is_plausible else Confidence.NONE


def _to_confidence(is_certain: bool) -> Confidence:
    return Confidence.CERTAIN if is_certain else Confidence.NONE


def _has_units(counts: Ints, row_count: int, *, is_named: bool = False) -> bool:
    if len(counts) < 3 or counts.max() < 2:
        return False
    return is_named or (
        counts.max() <= row_count / 2.5 and counts[counts > 1].sum() >= row_count / 10
    )


def _build_candidate(
    name: str, values: Values, table: RankedTable, *, is_date: bool
) -> UnitCandidate:
    codes = encode_levels(values)
    if isinstance(values, pd.Categorical):
        return UnitCandidate(name, codes, is_label=True)
    is_integer = is_whole(values) and not is_date
    if not is_integer:
        return UnitCandidate(name, codes, is_label=False, is_ordered=True)
    # Each level counts once, unless its rows prove to be independent.
    distinct, rows, counts = np.unique(values[codes >= 0], return_index=True, return_counts=True)
    target, is_classification = table.target[codes >= 0], table.is_classification
    has_trend = has_target_trend(values, table.target, is_classification)
    # Identifiers are consecutive, have many digits, or all recur although they lie far apart.
    is_numbering = np.ptp(distinct) < 1.1 * len(distinct) and distinct[0] >= 0
    is_numbering |= distinct[0] >= 100 and np.ptp(np.floor(np.log10(distinct.clip(1)))) <= 1
    is_numbering |= np.ptp(distinct) >= 5 * len(distinct) >= 60 and np.mean(counts > 1) >= 0.9
    is_label = is_identifier_name(name) or (
        bool(is_numbering) and not has_target_trend(distinct, target[rows], is_classification)
    )
    return UnitCandidate(name, codes, is_label, is_ordered=True, has_trend=has_trend)


def _list_combinations(candidates: list[UnitCandidate]) -> Iterator[UnitCandidate]:
    """The pair of columns, such as age and weight, whose values most improbably recur together."""

    def compute_agreement(codes: Ints) -> float:
        counts = np.bincount(codes)
        return float(counts @ (counts - 1)) / len(codes) ** 2

    columns = [one for one in candidates if one.codes.max() >= 10][:_MAX_COMBINED_COUNT]
    agreements = {one.name: compute_agreement(one.codes + 1) for one in columns}
    best_excess, best = _MIN_JOINT_EXCESS, None
    for first, second in combinations(columns, 2):
        codes = combine_codes(first.codes + 1, second.codes + 1)
        is_missing = (first.codes < 0) | (second.codes < 0)
        codes = encode_values(np.where(is_missing, -1 - np.arange(len(codes)), codes))
        excess = compute_agreement(codes) / (agreements[first.name] * agreements[second.name])
        is_finer = codes.max() >= 1.1 * max(first.codes.max(), second.codes.max())
        if is_finer and excess > best_excess and codes.max() < len(codes) * 0.6:
            best_excess = excess
            best = UnitCandidate(first.name, codes, is_label=False, partner=second.name)
    yield from [best] if best else []


def _is_attribute(candidate: UnitCandidate, labels: list[UnitCandidate]) -> bool:
    """Whether the column has the levels of a label, as a price has those of its product."""
    count = candidate.codes.max()
    return any(
        count <= label.codes.max() <= 1.2 * count
        and combine_codes(label.codes + 1, candidate.codes + 1).max() <= label.codes.max() + 1
        for label in labels
    )


def _list_parts(name: str, values: pd.Categorical) -> Iterator[UnitCandidate]:
    """The leading and trailing tokens of identifiers such as `u017_take3`."""
    levels = pa.array(values.categories.astype(str).tolist(), pa.string())
    rng = np.random.default_rng(0)
    sample = levels.take(rng.permutation(len(levels))[:_SCREENED_LEVEL_COUNT])
    for replacement in (r"\1", r"\2"):
        level_counts = {len(sample), *range(_MIN_UNIT_COUNT)}
        for token_count in range(1, 7):
            pattern = rf"^((?:{_TOKEN}){{1,{token_count}}})(.*)$"
            count = len(pc.replace_substring_regex(sample, pattern, replacement).unique())
            if count in level_counts:
                continue
            level_counts.add(count)
            parts = pc.replace_substring_regex(levels, pattern, replacement).dictionary_encode()
            codes = pd.factorize(np.append(parts.indices.to_numpy(), np.nan)[values.codes])[0]
            if _has_units(np.bincount(codes[codes >= 0]), len(codes)):
                yield UnitCandidate(name, codes, is_label=True, example=str(parts[0].as_py()))
