import numpy as np
import pandas as pd
import pytest

from fsbench.datasets import DataError, from_file


def load_dates(tmp_path, pattern, cells, *, sparse=False, **options):
    declared = f'"{pattern}"' if pattern else ""
    header = f"@attribute d date {declared}\n@attribute y {{a,b}}\n@data\n"
    row = '{{0 "{}", 1 {}}}\n' if sparse else '"{}",{}\n'
    body = "".join(row.format(cell, "ab"[i % 2]) for i, cell in enumerate(cells))
    (tmp_path / "dates.arff").write_text(header + body)
    return from_file(tmp_path / "dates.arff", "y", keep="d", **options).frame["d"]


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    ("pattern", "cell", "expected"),
    [
        ("", "2024-02-03T04:05:06", "2024-02-03 04:05:06"),
        ("", "2024-02-03", "2024-02-03"),
        ("", "3 Feb 2024", "2024-02-03"),
        ("dd/MM/yyyy", "03/02/2024", "2024-02-03"),
        ("M/d/yy", "3/2/24", "2024-03-02"),
        ("yyyyMMdd", "20240203", "2024-02-03"),
        ("ddMMMyyyy", "03FEB2024", "2024-02-03"),
        ("yyyy", "2024", "2024-01-01"),
        ("yyyy-DDD", "2024-060", "2024-02-29"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2024-02-03T04:05:06.250+02:00", "2024-02-03 02:05:06.25"),
        ("EEE, MMMM d, ''yy h:mm a", "Sat, February 3, '24 12:30 AM", "2024-02-03 00:30"),
        ("EEE MMM dd HH:mm:ss zzz yyyy", "Sat Feb 03 04:05:06 EST 2024", "2024-02-03 09:05:06"),
        ("dd.MM.yyyy 'at' K:mm a", "03.02.1624 at 1:00 PM", "1624-02-03 13:00"),
        ("HH:mm", "18:00", "1970-01-01 18:00"),
    ],
)
def test_dates_follow_the_declared_pattern(tmp_path, pattern, cell, expected, sparse):
    days = (np.datetime64(expected, "ms") - np.datetime64(0, "ms")) / np.timedelta64(1, "D")
    values = load_dates(tmp_path, pattern, [cell] * 4, sparse=sparse)
    np.testing.assert_allclose(values, days, rtol=0, atol=1e-8)


@pytest.mark.parametrize(
    ("pattern", "valid", "invalid"),
    [
        ("yyyyMMdd", "20240203", "20240230"),
        ("dd/MM/yyyy", "01/02/2024", "01/13/2024"),
        ("yyyy-MM-dd HH:mm", "2024-02-03 10:00", "2024-02-03 25:00"),
        ("yyyyDDD", "2023365", "2023366"),
        ("", "2024-02-03T00:00:00", "20240204"),
    ],
)
def test_an_invalid_date_is_an_error_unless_declared_missing(tmp_path, pattern, valid, invalid):
    cells = [valid, valid, invalid, valid]
    with pytest.raises(DataError, match=f"row 6 has '{invalid}'"):
        load_dates(tmp_path, pattern, cells)
    values = load_dates(tmp_path, pattern, cells, missing=[invalid])
    assert list(pd.isna(values)) == [False, False, True, False]


def test_an_unsupported_field_is_named(tmp_path):
    with pytest.raises(DataError, match="unsupported field 'ww'"):
        load_dates(tmp_path, "yyyy-ww", ["2024-05"] * 4)
