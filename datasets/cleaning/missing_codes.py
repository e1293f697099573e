"""Detect numbers such as -999 that stand for a missing value.

A code has a conventional form, and lies beyond all other values of its column, far from them.
"""

import re
from itertools import product, takewhile

import numpy as np

from .cells import Floats

_CODE = re.compile(
    r"-[1-9]|[789]"
    r"|-?(?:9+[5-9]|([678])\1+)"  # 99, 998, 888
    r"|-?(?:9{2,}\.9+|9\.9{2,})|-9\.9|-999\.25"
    r"|-1{3,}|-10{3,}|-3276[78]|32767|65535|-?214748364[78]"
)
_UNMISTAKABLE_CODE = re.compile(r"-9+(?:\.9+)?|9{3,}(?:\.9+)?|-?\d{4,}")
"""One occurrence suffices for these. Any other code must repeat, as an outlier would not."""
_MIN_OTHER_ROWS = 5
_EDGE_VALUES = 10


def format_code(value: float) -> str:
    """Seven digits, so that -99.9 in 32 bits reads as it was written."""
    return str(int(value)) if value.is_integer() else f"{value:.7g}"


def find_missing_codes(values: Floats, *, is_target: bool = False) -> list[float]:
    """The codes among `values`, in ascending order."""
    if not any(_is_code(end.reduce(values, initial=np.nan)) for end in (np.fmin, np.fmax)):
        return []
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    # A class label of one digit, as in a subset of the ten digits, is not a code.
    low_count = len(list(takewhile(lambda x: x < 0 and _is_code(x), distinct)))
    high_count = len(list(takewhile(lambda x: x > 9 * is_target and _is_code(x), distinct[::-1])))
    # Codes at one end would widen the spread that those at the other end are compared with.
    cuts = product(range(low_count + 1), range(high_count + 1))
    for low, high in sorted(cuts, key=sum, reverse=True)[:-1]:
        stop = len(distinct) - high
        others = distinct[low:stop]
        if len(others) < 2 or counts[low:stop].sum() < _MIN_OTHER_ROWS:
            continue
        ends = [(distinct[:low][::-1], counts[:low], others)]
        ends.append((distinct[stop:], counts[stop:], others[::-1]))
        if all(
            _are_far_out(codes, int(code_counts.sum()), nearest_first, int(counts.sum()))
            for codes, code_counts, nearest_first in ends
            if len(codes)
        ):
            return [*distinct[:low].tolist(), *distinct[stop:].tolist()]
    return []


def _is_code(value: float) -> bool:
    return bool(_CODE.fullmatch(format_code(float(value))))


def _are_far_out(codes: Floats, code_rows: int, others: Floats, row_count: int) -> bool:
    """`codes` and `others` are distinct values, each sorted away from the other."""
    distance, spread = abs(codes[0] - others[0]), abs(others[-1] - others[0])
    spacings = np.abs(np.diff(others[: _EDGE_VALUES + 1]))
    if code_rows == 1:
        return distance > 3 * spread and bool(_UNMISTAKABLE_CODE.fullmatch(format_code(codes[0])))
    if codes[0] < 0 <= others[0]:
        # The only negative values of a column need not be as far from it as it is wide.
        return bool(distance >= 5 * np.median(spacings) or distance > 3 * spread)
    if 0 < codes[-1] < 100:
        # Small counts and scores reach these values too.
        is_plausible = max(3, row_count / 200) <= code_rows <= row_count / 2
        if not is_plausible or (codes[-1] < 9) or distance < 4 * spacings.max():
            return False
        distance += spacings.min()  # So that 9 is a code beside 1 to 5.
    is_price_list = len(others) > 2 and np.mean(np.floor(others) % 10 == 9) > 0.75
    return bool(distance > spread and not is_price_list)
