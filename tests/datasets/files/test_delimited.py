import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsbench.datasets import DataError, from_file

N = 30
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "größe": RNG.normal(1.7, 0.1, N).round(2),
        "income": RNG.normal(30_000, 5000, N).round(2),
        "dose": np.where(np.arange(N) % 9 == 4, np.nan, RNG.integers(1, 6, N)),
        "city": RNG.choice(["Köln", "New York", "Lyon, FR"], N),
        "outcome": RNG.choice(["sick", "well"], N),
    }
)
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = CLEAN.splitlines()


def saved(table=TABLE, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def joined(*lines):
    return "\n".join(lines) + "\n"


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("table.csv", content)
    return buffer.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(content, target="outcome", name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return from_file(tmp_path / name, target, **options)

    return load


def assert_is_the_table(data):
    assert list(data.target) == list(TABLE["outcome"])
    assert data.nominal == ("city",)
    pd.testing.assert_frame_equal(data.frame.astype({"city": str}), TABLE.iloc[:, :-1])


GERMAN = TABLE.assign(
    income=[f"{x:_.2f} €".replace(".", ",").replace("_", ".") for x in TABLE.income]
)
WAYS = {
    "clean": CLEAN,
    "tabs": saved(sep="\t"),
    "pipes": saved(sep="|"),
    "spaces": saved(sep=" ", na_rep="NA"),
    "decimal commas": saved(sep=";", decimal=","),
    "quoted decimal commas": saved(decimal=","),
    "German money": saved(GERMAN, sep=";", decimal=","),
    "dollars": saved(TABLE.assign(income=[f"${x:,.2f}" for x in TABLE.income])),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": saved(sep="\t").encode("utf-16"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Study of 2024, final version\n\n" + CLEAN,
    "padded title": "Study,,,,\nTarget:,outcome,,,\n,,,,\n" + CLEAN,
    "titles with commas": "A, b\nC, d\n" + saved(sep=";", decimal=","),
    "sep line": "sep=;\n" + saved(sep=";"),
    "comments": joined("# a, b", HEADER, *LINES[:5], "# c, d", *LINES[5:]),
    "footer": CLEAN + "\nExported on Monday\n",
    "header as a comment": "# " + CLEAN,
    "totals": CLEAN + "Total,900000,80,,30\n",
    "empty rows": joined("", HEADER, "", *LINES[:5], ",,,,", "  ", *LINES[5:], "", ""),
    "empty columns": joined(*(f",{line},," for line in [HEADER, *LINES])),
    "trailing commas": joined(HEADER, *(f"{line}," for line in LINES)),
    "repeated header": joined(HEADER, *LINES[:9], HEADER, *LINES[9:]),
    "units row": joined(HEADER, "m,EUR,mg,,", *LINES),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "spaces before quotes": saved(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "stray spaces": saved(TABLE.map(lambda x: f" {x}\xa0").rename(columns=" {} ".format)),
    "pandas index": saved(index=True),
    "filtered index": saved(TABLE.set_axis(np.arange(N) * 37), index=True),
    "joined index": saved(TABLE.set_axis(np.arange(N) % 15), index=True),
    "index read back": saved(pd.read_csv(io.StringIO(saved(index=True))), index=True),
    "R row names": saved(index=True, index_label=False),
    "target in capitals": CLEAN.replace("outcome", "OUTCOME"),
    "labels in other cases": CLEAN.replace("sick", "SICK", 2).replace("well", "Well.", 1),
    **{
        f"missing as {token}": saved(na_rep=token)
        for token in ("NA", "?", "-", ".", "None", "#N/A")
    },
}


@pytest.mark.parametrize("way", WAYS)
def test_a_file_as_it_is_really_saved_gives_the_clean_table(load, way):
    assert_is_the_table(load(WAYS[way]))


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)],
)
def test_compressed_files_load_and_cut_ones_are_refused(load, suffix, pack):
    data = load(pack(CLEAN.encode()), name=f"table.csv.{suffix}")
    assert_is_the_table(data)
    assert data.name == "table"
    with pytest.raises(DataError, match="damaged"):
        load(pack(CLEAN.encode())[:-30], name=f"table.csv.{suffix}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (joined("x,outcome", "7,5,a", "2,25,b", "3,5,a", "9,75,b"), "most rows have 3 cells"),
        (joined(HEADER), "0 rows"),
        (joined("a,b", *["c,d"] * 5), "no column 'outcome'"),
        (joined("3,1,2", "4,5,6", "1,1,0"), r"dataset\.header=0"),
        (CLEAN.replace("outcome", "outcomes"), "Did you mean 'outcomes'"),
        (joined(HEADER, *LINES[:3], LINES[3] + ",extra", *LINES[4:]), "Row 5 has 6 cells"),
        (
            joined(HEADER, *LINES[:3], '1,2,3,Köln,"sick', *["1,2,3,Köln,well"] * 5),
            "quote in row 5",
        ),
        (
            joined(HEADER, *LINES[:3], '1,2,"3,Köln,sick', *["1,2,3,Köln,well"] * 5),
            "quote in row 5",
        ),
        ("Title\n\n" + joined(HEADER, "1.7o,2,3,Köln,sick", *LINES), r"row 4 has '1\.7o'"),
        (joined(HEADER, "1,inf,3,Köln,sick", *LINES), "infinite in row 2"),
        (joined("x;outcome", *["1.234;a", "2.500;b"] * 3), r"dataset\.decimal"),
        (joined("x;outcome", *["1.234;a", "2,5;b", "0.5;a"] * 3), r"dataset\.decimal"),
        (joined("x,outcome", *['"1,234",a', '"2,500",b'] * 3), r"dataset\.decimal"),
        (joined("x,outcome", *["01/02/2024,a", "03/04/2024,b"] * 3), r"dataset\.day_first"),
        (joined("x,outcome,outcome", *["1,a,a", "2,b,b"] * 3), r'drop=\["outcome \(2\)"\]'),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not CSV"),
    ],
)
def test_an_unclear_file_gives_a_message_with_the_cause(load, content, message):
    with pytest.raises(DataError, match=message):
        load(content)


@pytest.mark.parametrize(
    ("cell", "option", "value"),
    [
        ("1.234", {"decimal": "point"}, 1.234),
        ("1.234", {"decimal": "comma"}, 1234),
        ("1,234", {"decimal": "point"}, 1234),
        ("01/02/1970", {"day_first": True}, 31),
        ("01/02/1970", {"day_first": False}, 1),
    ],
)
def test_an_override_settles_what_is_unclear(load, cell, option, value):
    data = load(joined("x;outcome", *[f"{cell};a", f"{cell};b"] * 3), **option)
    assert list(data.frame["x"]) == [value] * 6


def test_other_columns_show_that_a_point_sets_off_thousands(load):
    data = load(joined("x;z;outcome", *["1.234;0,5;a", "987;1,25;b"] * 3))
    assert data.frame.iloc[:2].to_numpy().tolist() == [[1234, 0.5], [987, 1.25]]


def test_a_file_without_a_header_loses_no_row(load):
    data = load(joined(*LINES), target=5, header=0)
    assert (data.frame.shape, list(data.frame)) == ((N, 4), ["1", "2", "3", "4"])


def test_wavelengths_can_be_names(load):
    data = load(joined("400,402,404,7", *[".1,.2,.3,a", ".3,.1,.2,b"] * 3).replace(",7", ",y"), "y")
    assert list(data.frame) == ["400", "402", "404"]


def test_short_rows_keep_their_position_and_are_reported(load):
    data = load(joined("outcome,x,z", "a,.5,1", "b,1.5", "a,2.5,1", "b,3.5,2"))
    assert list(data.frame["x"]) == [0.5, 1.5, 2.5, 3.5]
    assert list(data.frame["z"].isna()) == [False, True, False, False]
    assert "from row 3" in data.notes[0]


def test_a_footer_does_not_become_a_class(load):
    data = load(joined("outcome,x,z", *["a,u,v", "b,v,u"] * 3, "", "Source: Survey, 2020"))
    assert list(data.target) == ["a", "b"] * 3


AMOUNTS = [f"p{i},{i % 4}.5,{i}.25" for i in range(8)]


@pytest.mark.parametrize(
    "closing",
    [["Mean,2,3.75", "Std. Dev.,1.2,2.4"], ["Total (n=8),16,30"], [",16,30"], ["Suma,16,30"]],
)
def test_closing_statistics_are_no_observations(load, closing):
    data = load(joined("name,x,outcome", *AMOUNTS, *closing))
    assert list(data.target) == [i + 0.25 for i in range(8)]


def test_a_last_row_that_is_only_large_or_called_max_stays(load):
    assert len(load(joined("name,x,outcome", *AMOUNTS, "Max,17,40")).target) == 9


@pytest.mark.parametrize("label", ["sick", "well"])
def test_a_label_given_as_the_target_does_not_make_its_row_the_header(load, label):
    with pytest.raises(DataError, match=f"no column '{label}'"):
        load(CLEAN, label)


def test_a_table_with_features_in_rows_is_named_as_such(load):
    with pytest.raises(DataError, match="transpose"):
        load(TABLE.drop(columns="city").T.to_csv())


def test_another_encoding_can_be_named(load):
    content = joined("рост,outcome", *["1.5,a", "2.5,b"] * 3).encode("cp1251")
    assert "dataset.encoding" in load(content).notes[0]
    assert list(load(content, encoding="cp1251").frame) == ["рост"]
    with pytest.raises(DataError, match="encoding"):
        load(content, encoding="nonsense")


def test_a_mistyped_path_names_its_neighbour(load, tmp_path):
    load(CLEAN)
    with pytest.raises(DataError, match=r"Did you mean 'table\.csv'"):
        from_file(tmp_path / "tabel.csv", "outcome")


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    numbers=st.lists(st.floats(allow_infinity=False), min_size=8, max_size=8),
    words=st.lists(st.text("ab,;\"'é |", max_size=5).map("x{}x".format), min_size=2, max_size=2),
    delimiter=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
)
def test_what_pandas_writes_comes_back(tmp_path_factory, numbers, words, delimiter, decimal):
    table = pd.DataFrame({"x": [0.5, 0.25, *numbers], "w": words * 5, "y": list("ab") * 5})
    path = tmp_path_factory.getbasetemp() / "written.csv"
    table.to_csv(path, index=False, sep=delimiter, decimal=decimal)
    data = from_file(path, "y")
    np.testing.assert_array_equal(data.frame["x"], table["x"])
    assert list(data.frame["w"]) == [" ".join(word.split()) for word in table["w"]]


def test_an_archive_with_a_password_must_be_unpacked(load):
    content = bytearray(zipped(CLEAN))
    content[content.index(b"PK\1\2") + 8] |= 1  # The flag of an encrypted member.
    with pytest.raises(DataError, match=r"password.*Unpack"):
        load(bytes(content), name="table.zip")
