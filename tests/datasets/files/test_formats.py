import datetime as dt
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fsbench.datasets import DataError, from_file, from_frame

TABLE = pd.DataFrame(
    {
        "mass[kg]": [1.234, 2.5, np.nan, 4.0, 0.125, 6.5],
        "seen": [dt.date(2024, 1, day) for day in (3, 9, 9, 20, 1, 5)],
        "allele": list("AaAaaA"),
        "y": ["no", "yes"] * 3,
    }
)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if pd.isna(cell) else cell for cell in row])
    book.save(path)
    return path


def arff(tmp_path, text):
    (tmp_path / "t.arff").write_text("% A comment\n@RELATION t\n" + text)
    return from_file(tmp_path / "t.arff", "y")


ROWS = [list(TABLE), *TABLE.to_numpy().tolist()]


def test_every_format_gives_the_same_dataset(tmp_path):
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    TABLE.to_csv(tmp_path / "text.xls", index=False, sep="\t")
    TABLE.set_axis([5, 1, 9, 2, 7, 4]).to_parquet(tmp_path / "t.parquet")
    (tmp_path / "t.pq.gz").write_bytes(gzip.compress((tmp_path / "t.parquet").read_bytes()))
    workbook(tmp_path / "t.xlsx", data=ROWS)
    shifted = [["Title"], [], *([None, *row] for row in ROWS)]
    workbook(tmp_path / "busy.xlsx", about=[["Read me"]], data=shifted)
    arff(
        tmp_path,
        "@attribute 'mass[kg]' real\n@attribute seen date \"yyyy-MM-dd\"\n"
        "@attribute allele {A,a}\n@attribute y {yes,no}\n@data\n"
        + TABLE.to_csv(index=False, header=False, na_rep="?"),
    )
    checksums = {path.name: from_file(path, "y").checksum for path in tmp_path.iterdir()}
    assert checksums == dict.fromkeys(checksums, from_frame(TABLE, "y").checksum)


def test_two_sheets_with_the_target_need_a_choice(tmp_path):
    path = workbook(tmp_path / "t.xlsx", first=ROWS, second=ROWS[:-1])
    with pytest.raises(DataError, match=r"dataset\.sheet"):
        from_file(path, "y")
    assert len(from_file(path, "y", sheet="Second").frame) == 5


def test_numbers_typed_as_text_join_the_numeric_cells(tmp_path):
    rows = [["x", "y"], [1.234, "a"], ["2,5", "b"], ["3,5", "a"], [4, "b"], [0.5, "a"]]
    data = from_file(workbook(tmp_path / "t.xlsx", data=rows), "y")
    assert list(data.frame["x"]) == [1.234, 2.5, 3.5, 4, 0.5]


def test_a_merged_cell_holds_for_all_its_rows(tmp_path):
    path = workbook(tmp_path / "t.xlsx", data=ROWS)
    book = openpyxl.load_workbook(path)
    book["data"].merge_cells("D2:D4")
    book.save(path)
    assert list(from_file(path, "y").target) == ["no", "no", "no", "yes", "no", "yes"]


def test_a_typo_in_a_sheet_is_reported_with_its_row(tmp_path):
    rows = [[], ["x", "y"], *([i / 2, "ab"[i % 2]] for i in range(9)), ["4..5", "a"]]
    with pytest.raises(DataError, match="row 12"):
        from_file(workbook(tmp_path / "t.xlsx", data=rows), "y")


def test_parquet_keeps_categories_of_numbers(tmp_path):
    TABLE.assign(zone=pd.Categorical([3, 1, 2] * 2)).to_parquet(tmp_path / "t.parquet")
    assert from_file(tmp_path / "t.parquet", "y").nominal == ("allele", "zone")


def test_sparse_arff_fills_in_zero_and_the_first_level(tmp_path):
    data = arff(tmp_path, "@attribute x real\n@attribute y {no,yes}\n@data\n{0 1.5}\n{1 yes}\n"
                "% skipped\n{ 0 ?, 1 'yes' }\n{}\n")  # fmt: skip
    np.testing.assert_array_equal(data.frame["x"], [1.5, 0, np.nan, 0])
    assert list(data.target) == ["no", "yes", "yes", "no"]


@pytest.mark.parametrize(
    ("form", "cell"), [("yy/MM/dd", "70/01/13"), ("d-MMM-yyyy", "13-Jan-1970")]
)
def test_arff_dates_follow_their_declared_format_in_rows_divided_by_tabs(tmp_path, form, cell):
    header = f"@attribute x date '{form}'\n@attribute y {{a,b}}\n@data\n"
    assert list(arff(tmp_path, header + f"{cell}\ta\n{cell} b\n" * 2).frame["x"]) == [12] * 4


def test_an_impossible_arff_date_is_reported(tmp_path):
    rows = "".join(f"2024-02-{day},{'ab'[day % 2]}\n" for day in range(20, 31))
    with pytest.raises(DataError, match="2024-02-30"):
        arff(tmp_path, "@attribute x date yyyy-MM-dd\n@attribute y {a,b}\n@data\n" + rows)


def test_declared_levels_stay_as_they_are(tmp_path):
    levels = ["'a, b'", '"it\'s"', r"'5\% \'x\''", "'?'", "NA", "' a, b'", "o'brien"]
    rows = [f" {level} , {label} % remark" for level in [*levels, "?"] for label in "Aa"]
    header = f"@attribute x {{{', '.join(levels)}}}\n@attribute y\t{{A, a}}\n@data\n"
    data = arff(tmp_path, header + "\n".join(rows))
    assert list(data.frame["x"][:-2:2]) == ["a, b", "it's", "5% 'x'", "?", "NA", " a, b", "o'brien"]
    assert (data.frame["x"].isna().sum(), data.target.nunique()) == (2, 2)


@pytest.mark.parametrize(
    ("first", "row", "message"),
    [
        ("1,no", "2,maybe", "Row 11 has 'maybe'"),
        ("1,no", "2", "Row 11 has fewer"),
        ("1,no", "2,yes,3", "Row 11 has 3 cells"),
        ("1,no", "2,yes,{3}", "Row 11 has a weight"),
        ("{0 1}", "{0 1, 0 2}", "Row 11 has two values"),
        ("1,no", "2x,yes", "row 11 has '2x'"),
        ("{0 1}", "{2 1}", "Row 11 has the index 2"),
        ("{0 1}", "{0 1, 1", "Row 11 is not a sparse row"),
        ("{0 1}", "{0 2x, 1 yes}", "row 11 has '2x'"),
    ],
)
def test_a_faulty_arff_row_is_named(tmp_path, first, row, message):
    with pytest.raises(DataError, match=message):
        arff(tmp_path, "@attribute x real\n@attribute y {no,yes}\n@data\n" + f"{first}\n" * 5 + row)


def test_an_arff_comment_may_touch_the_levels(tmp_path):
    data = arff(tmp_path, "@attribute x real\n@attribute y {a,b}% two\n@data\n" + "1,a\n2,b\n" * 2)
    assert list(data.target) == list("abab")


def test_an_empty_sheet_is_named(tmp_path):
    with pytest.raises(DataError, match="'data' is empty"):
        from_file(workbook(tmp_path / "t.xlsx", data=[]), "1", header=0)
