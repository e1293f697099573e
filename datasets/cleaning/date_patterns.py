"""Dates in a declared pattern of Java's SimpleDateFormat, as in an ARFF header."""

import calendar
import math
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..dataset import DataError
from . import dates
from .cells import Column, Floats

_VENDOR = "SimpleDateFormat"
_TOKEN = re.compile(r"'(?:[^']|'')+'|''|([A-Za-z])\1*|.", re.S)
_NUMERIC_FIELDS = {"y": "year", "Y": "year", "M": "month", "L": "month", "d": "day"}
_NUMERIC_FIELDS |= {"D": "day_of_year", "m": "minutes", "s": "seconds", "S": "fraction"}
_NUMERIC_FIELDS |= dict.fromkeys("HhKk", "hours") | {"u": "weekday"}
_ZONE = (
    r"(?:z|(?P<zone_name>[a-z]{3,4})?"
    r"(?:(?P<east>[-+])(?P<zone>\d\d?):?(?P<zone_minutes>\d\d)?)?)"
)
_TEXT_FIELDS = {"a": "(?P<half>[ap])m", "E": r"[^\W\d]+", "G": "ad"} | dict.fromkeys("zZX", _ZONE)
_ZONE_HOURS = {"utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6}
_ZONE_HOURS |= {"pst": -8, "pdt": -7}
_ISO_8601 = (
    r"(?P<year>\d{4})-(?P<month>\d\d?)-(?P<day>\d\d?)(?:[t ](?P<hours>\d\d?):(?P<minutes>\d\d)"
    rf"(?::(?P<seconds>\d\d)(?:\.(?P<fraction>\d+))?)? ?{_ZONE})?"
)


def declare_pattern(text: Column, pattern: str) -> Column:
    """Mark a text column as dates in `pattern`, which is empty for ISO 8601."""
    return text.cast(pa.string()).cast(pa.opaque(pa.string(), pattern, _VENDOR))


def get_pattern(column: Column) -> str | None:
    return column.type.type_name if getattr(column.type, "vendor_name", "") == _VENDOR else None


def parse_dates(cells: Sequence[str], name: str, pattern: str) -> tuple[Floats, bool]:
    """Days since 1970, with NaN for an invalid date, and whether the pattern has a year."""
    expression = _compile_pattern(pattern, name)
    matches = [expression.fullmatch(cell.lower()) for cell in cells]
    found = [
        {k: v for k, v in match.groupdict().items() if v} if match else {} for match in matches
    ]
    if short := [fields for fields in found if len(fields.get("year", "")) == 2]:
        dates.add_centuries(short)
    letters = {token[1] for token in _TOKEN.finditer(pattern)}
    max_hour = 12 if letters & {"h", "K"} else 24 if "k" in letters else 23
    values = [_compute_days(fields, max_hour, bool(pattern)) for fields in found]
    return np.array(values, np.float64), "year" in expression.groupindex


def _compile_pattern(pattern: str, name: str) -> re.Pattern[str]:
    tokens, parts = [token[0] for token in _TOKEN.finditer(pattern)], []
    for token, following in zip(tokens, [*tokens[1:], " "], strict=False):
        letter = token[0]
        if letter in "ML" and len(token) >= 3:
            parts.append(dates.MONTH_NAME)
        elif letter in _NUMERIC_FIELDS:
            # As in Java, the count of letters is a width only between adjacent numbers.
            is_adjacent = following[0] in _NUMERIC_FIELDS and following[:3] not in ("MMM", "LLL")
            width = max(len(token), 4 if token in ("y", "Y") else 1) if is_adjacent else "1,9"
            parts.append(rf"(?P<{_NUMERIC_FIELDS[letter]}>\d{{{width}}})")
        elif letter in _TEXT_FIELDS:
            parts.append(_TEXT_FIELDS[letter])
        elif letter.isascii() and letter.isalpha():
            raise DataError(
                f"The date format {pattern!r} of {name!r} has the unsupported field {token!r}."
            )
        else:
            literal = token[1:-1].replace("''", "'") or "'" if letter == "'" else token
            parts.append(" +" if literal == " " else re.escape(literal.lower()))
    try:
        return re.compile("".join(parts) or _ISO_8601)
    except re.error:
        raise DataError(f"The date format {pattern!r} of {name!r} repeats a field.") from None


def _compute_days(fields: dates.Fields, max_hour: int, in_milliseconds: bool) -> float:
    hours, minutes, seconds = (int(fields.get(key, 0)) for key in ("hours", "minutes", "seconds"))
    offset = _ZONE_HOURS.get(fields.get("zone_name", "utc"))
    if not fields or hours > max_hour or minutes > 59 or seconds > 60 or offset is None:
        return math.nan
    digits = fields.get("fraction", "0")
    fraction = int(digits) / 10 ** max(len(digits), 3 * in_milliseconds)
    # A field that the pattern lacks has its value at the start of 1970.
    fields = {"year": "1970", "month": "1"} | fields
    fields["hours"] = str(hours % (12 if max_hour == 12 else 24))
    fields["seconds"] = str(seconds + fraction - 3600 * offset)
    if "day_of_year" not in fields:
        return dates.compute_days(fields, day_first=True)
    day, year = int(fields["day_of_year"]), int(fields["year"])
    if not 1 <= day <= 365 + calendar.isleap(year):
        return math.nan
    return dates.compute_days(fields | {"month": "1", "day": "1"}, day_first=True) + day - 1
