"""Numbers as people write them: 1.5, 1,5, 1 234,50, $12, (3), 40% or 7 kg."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..dataset import DataError
from .cells import Column, Floats, as_numpy, is_text

_SAMPLED_CELLS, _SAMPLED_COLUMNS = 10_000, 500
_MONEY = frozenset("$€£¥")
_SIGNS = str.maketrans("\u2212\u2013\u2019²³", "--'^^")  # Or else 10² would become 102.
_WRAPPED = re.compile(
    r"""(?:'|=")?(?P<sign>[-+(]?)(?P<before>[$€£¥]?) ?(?P<minus>-?)"""
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))"
    r"""(?P<after> ?[%$€£¥]| (?:[^\W\d]|[°/^]){1,8}|[kmμ]?g|[kcm]m|ml|°[CF])?(?P<end>[-)"]?)"""
)
_NOTATIONS = [
    (
        re.compile(
            rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[{separators}]\d{{2,3}})*[{separators}]\d{{3}})(?:[{mark}]\d*)?"
            rf"|[{mark}]\d+)(?:e[-+]?\d+)?|inf|infinity",
            re.I,
        ),
        str.maketrans(mark, ".", separators),
    )
    for mark, separators in ((".", ",' "), (",", ".' "))
]


def parse_bare_numbers(text: Column, decimal: str | None) -> Floats | None:
    """The quick way, for a column that holds nothing but bare numbers."""
    try:
        for part in (text[:8], text):  # Arrow is slow to fail, so text should fail early.
            numbers = pc.replace_substring(part, ",", ".") if decimal == "," else part
            values: Floats = as_numpy(numbers.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    points_may_group = decimal != "." and pc.any(pc.match_substring(text, ".")).as_py()
    return None if points_may_group else values


def infer_decimal_mark(columns: Sequence[Column]) -> str | None:
    """The mark that most of a table's unambiguous numbers use, if there are any."""
    texts = [column for column in columns if is_text(column)]
    spread = texts[:: len(texts) // _SAMPLED_COLUMNS + 1]
    sample = {cell for text in spread for cell in text[: _SAMPLED_CELLS // len(spread)].to_pylist()}
    readings = [_parse_cell(cell.strip()) for cell in sample if cell]
    balance = sum(math.isnan(comma) - math.isnan(point) for point, comma, _ in readings)
    return None if not balance else "." if balance > 0 else ","


def parse_numbers(cells: Sequence[str], name: str, decimal: str | None, *, forced: bool) -> Floats:
    """NaN where a cell is no number in the column's notation and usual unit."""
    points, commas, units = zip(*map(_parse_cell, cells), strict=True)
    point, comma = np.array(points), np.array(commas)
    by_point, by_comma = ~np.isnan(point), ~np.isnan(comma)
    shown = {".": by_point & ~by_comma, ",": by_comma & ~by_point}
    marks = {mark for mark, rows in shown.items() if rows.any()} | set(decimal or "")
    mark = decimal if forced else marks.pop() if len(marks) == 1 else None
    unclear = by_point & by_comma & (point != comma)
    if mark is None and unclear.any() and (by_point | by_comma).mean() >= 0.5:
        raise DataError(
            f"In column {name!r}, the mark in {cells[unclear.argmax()]!r} could set off decimals "
            "or thousands. Set dataset.decimal=point or dataset.decimal=comma."
        )
    values = point if mark == "." else comma if mark == "," else np.where(by_point, point, comma)
    seen = Counter(unit for unit, number in zip(units, ~np.isnan(values), strict=True) if number)
    # 5% beside 0.05 is unclear, but a sum of money may well lack its sign.
    if len(seen) > 1 and not (len(seen) == 2 and seen[""] and _MONEY & seen.keys()):
        values[(np.array(units) != seen.most_common(1)[0][0]) & (values != 0)] = np.nan
    return values


def _parse_cell(cell: str) -> tuple[float, float, str]:
    """The value with a decimal point, the value with a decimal comma, and the unit."""
    if not cell.isascii():  # Full-width digits, and spaces that do not break.
        cell = unicodedata.normalize("NFKC", cell.translate(_SIGNS))
    match = _WRAPPED.fullmatch(cell)
    if match is None:
        return math.nan, math.nan, ""
    sign, before, minus, digits, after, end = match.groups("")
    factor = math.nan if (sign == "(") != (end == ")") else 1
    if sign in ("-", "(") or minus or end == "-":
        factor = -factor
    point, comma = (
        factor * float(digits.translate(bare)) if pattern.fullmatch(digits) else math.nan
        for pattern, bare in _NOTATIONS
    )
    return point, comma, before + after.strip()
