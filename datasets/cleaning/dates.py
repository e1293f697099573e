"""Dates become days since 1970, and times of day become fractions of a day.

Two-digit years get the centuries that minimise the column's range: 55, 72 and 01 are 1955, 1972 and
2001.
"""

import math
import re
from collections.abc import Sequence
from datetime import date

import numpy as np
import pyarrow as pa

from ..dataset import DataError
from .cells import Column, Floats, as_numpy

_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = {name[:n]: i + 1 for i, name in enumerate(_MONTHS.split()) for n in (3, 4, 9)}
MONTH_NAME = rf"(?P<month>{'|'.join(_NUMBERS)})\.?"
_WEEKDAY = r"(?:[a-z]{3,9},? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?(?: ?(?P<half>[ap])m)?"
    r"(?: ?(?:z|utc|gmt|(?P<east>[-+])(?P<zone>\d\d):?(?P<zone_minutes>\d\d)?))?"
)
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?{_YEAR}",
    rf"{_WEEKDAY}{_DAY}[- /]?{MONTH_NAME},?[- /]?{_YEAR}",
    rf"{_WEEKDAY}{MONTH_NAME} {_DAY},? {_YEAR}",
    rf"{MONTH_NAME}[- ](?P<year>\d{{4}})",
    r"(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[012])",
)
_FORMS = [*(re.compile(rf"{day}(?:(?:t|,? ){_CLOCK})?") for day in _DATES), re.compile(_CLOCK)]
_EPOCH = date(1970, 1, 1).toordinal()

Fields = dict[str, str]


def parse_dates(cells: Sequence[str], name: str, day_first: bool | None) -> Floats:
    """NaN where a cell is no date."""
    if sum(_parse_fields(cell) is not None for cell in cells[:100]) < min(len(cells), 100) / 2:
        return np.full(len(cells), np.nan)
    found = list(map(_parse_fields, cells))
    short = {
        cell: f for cell, f in zip(cells, found, strict=True) if f and len(f.get("year", "")) == 2
    }
    if day_first is None:
        _check_year_is_last({cell: f for cell, f in short.items() if "first" in f}, name)
        pairs = zip(cells, found, strict=True)
        day_first = _is_day_first({cell: f for cell, f in pairs if f and "first" in f}, name)
    if short:
        add_centuries(list(short.values()))
    return np.array([math.nan if f is None else compute_days(f, day_first) for f in found])


def find_day_order(cells: Sequence[str], days: Floats) -> bool | None:
    """Whether `days` took the day to come first; None if the first 100 cells do not show it."""
    for cell, day in zip(cells[:100], days, strict=False):
        fields = _parse_fields(cell)
        if fields and "first" in fields and int(fields["first"]) != int(fields["second"]):
            return date.fromordinal(int(day // 1) + _EPOCH).day == int(fields["first"])
    return None


def convert_to_days(column: Column) -> Floats:
    """An Arrow date, timestamp, time or duration."""
    if pa.types.is_time(column.type):
        column = column.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.duration("us"))
    stamps = as_numpy(column)
    elapsed = stamps - np.datetime64(0, "s") if stamps.dtype.kind == "M" else stamps
    return np.asarray(elapsed / np.timedelta64(1, "D"), np.float64)


def has_year(cell: str) -> bool:
    """Whether the text is a calendar date, and not only a time of day."""
    return "year" in (_parse_fields(cell) or {})


def parse_iso_day(text: str) -> float:
    """NaN unless the text is a date such as 1900-01-01."""
    try:
        return date.fromisoformat(text).toordinal() - _EPOCH
    except ValueError:
        return math.nan


def _parse_fields(cell: str) -> Fields | None:
    text = " ".join(cell.lower().split())
    for form in _FORMS:
        if match := form.fullmatch(text):
            return {key: value for key, value in match.groupdict().items() if value}
    return None


def _find_year_range(years: set[int]) -> tuple[int, int]:
    """The start and length of the shortest run of years, round the century, that holds them all."""
    length, start = min((max((y - start) % 100 for y in years), start) for start in years)
    return start, length


def add_centuries(dates: list[Fields]) -> None:
    """A fixed turning year would put a birth in '55 after one in '72."""
    start, length = _find_year_range({int(f["year"]) for f in dates})
    last = (start + length) % 100
    last += 2000 if last < 69 else 1900  # The rule of POSIX.
    for fields in dates:
        fields["year"] = str(last - (last - int(fields["year"])) % 100)


def _check_year_is_last(dates: dict[str, Fields], name: str) -> None:
    """Raise if 24-01-15 and its like lie closer together with the year in front."""
    first, second, last = ({int(f[k]) for f in dates.values()} for k in ("first", "second", "year"))
    possible = bool(dates) and max(second) <= 12 and 1 <= min(last) <= max(last) <= 31
    if possible and _find_year_range(first)[1] < _find_year_range(last)[1]:
        raise DataError(
            f"In column {name!r}, {next(iter(dates))!r} could start with the year. If it does, "
            "write the years with four digits. If not, set dataset.day_first to true or false."
        )


def _is_day_first(dates: dict[str, Fields], name: str) -> bool:
    balance = sum((int(f["first"]) > 12) - (int(f["second"]) > 12) for f in dates.values())
    for cell, fields in () if balance else dates.items():
        # Nobody writes month.day.year.
        if fields["mark"] != "." and int(fields["first"]) != int(fields["second"]):
            raise DataError(
                f"In column {name!r}, {cell!r} could start with the day or the month. "
                "Set dataset.day_first=true or dataset.day_first=false."
            )
    return balance >= 0


def compute_days(fields: Fields, day_first: bool) -> float:
    hours, minutes, seconds, zone, zone_minutes = (
        float(fields.get(key, 0)) for key in ("hours", "minutes", "seconds", "zone", "zone_minutes")
    )
    if "half" in fields:
        hours = hours % 12 + 12 * (fields["half"] == "p")
    minutes -= (zone * 60 + zone_minutes) * (-1 if fields.get("east") == "-" else 1)
    seconds += hours * 3600 + minutes * 60
    if "year" not in fields:
        return seconds / 86400
    keys = ("day", "month") if "month" in fields else ("first", "second")[:: 1 if day_first else -1]
    day, month = (fields.get(key, "1") for key in keys)
    year = int(fields["year"])
    try:
        whole = date(year, _NUMBERS.get(month) or int(month), int(day)).toordinal() - _EPOCH
    except (ValueError, OverflowError):
        return math.nan
    return (whole * 86400 + seconds) / 86400
