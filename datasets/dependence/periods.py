"""Times that are not typed as dates: labels such as `2020Q1`, or year, month and day columns."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...core.arrays import Floats
from .ranks import Values, is_whole

_YEAR = r"(?P<year>1[89]\d\d|20\d\d)"
_PERIOD = r"[^\W\d]{1,4}\W?(?P<period>\d{1,2})"
_PATTERNS = (rf"^{_YEAR}\W?{_PERIOD}$", rf"^{_PERIOD}\W{_YEAR}$")


def parse_periods(labels: pd.Categorical) -> Floats | None:
    """Numbers in chronological order, if every label is a year with a week, month or quarter."""
    levels = labels.categories.astype(str)
    for pattern in _PATTERNS:
        if len(levels) and all(part.str.match(pattern).all() for part in (levels[:3], levels)):
            fields = levels.str.extract(pattern).astype(float)
            numbers = np.append(100 * fields.year + fields.period, np.nan)
            return np.asarray(numbers[labels.codes], np.float64)
    return None


def combine_calendar_columns(columns: Mapping[str, Values]) -> dict[str, Floats]:
    """A date as yyyymmdd, under the joined names of its columns, if there is a year and a month."""
    parts: dict[int, tuple[str, Floats]] = {}
    for name, values in columns.items():
        if isinstance(values, pd.Categorical) or not is_whole(values) or np.isnan(values).any():
            continue
        low, high = values.min(), values.max()
        if low >= 1800 and high <= 2100:
            parts.setdefault(10_000, (name, values))
        elif low == 1 and (high == 12 or 28 <= high <= 31):
            parts.setdefault(100 if high == 12 else 1, (name, values))
    if not {10_000, 100} <= parts.keys():
        return {}
    weights = sorted(parts, reverse=True)
    date = np.sum([weight * parts[weight][1] for weight in weights], axis=0)
    return {"-".join(parts[weight][0] for weight in weights): date}
