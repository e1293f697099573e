import re
import shlex

import numpy as np
import pandas as pd
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from fsbench.datasets import DataError, from_frame
from fsbench.methods.core.problem import as_problem

N = 60
RNG = np.random.default_rng(0)
BASE = pd.DataFrame({"signal": RNG.normal(size=N), "y": RNG.permutation(["no", "yes"] * (N // 2))})


def with_column(values, name="x", **options):
    column = values if len(values) == N else (list(values) * N)[:N]
    return from_frame(BASE.assign(**{name: column}), "y", **options)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1 234,5", "-0,25", "\u22123"], [1234.5, -0.25, -3]),
        (["1'234.5", "+2", "1e-3", ".5"], [1234.5, 2, 0.001, 0.5]),
        (["$1,200.50", "($3.00)", "-$4", "5"], [1200.5, -3, -4, 5]),
        (["1.5", "2,5", "\uff13"], [1.5, 2.5, 3]),
        (["12%", "7.5 %", "0"], [12, 7.5, 0]),
        (["70 kg", "81.5kg"], [70, 81.5]),
        (["1.5", 2, " 3 ", "n.d.", None], [1.5, 2, 3, np.nan, np.nan]),
        (["1970-01-03", "1970-01-02T12:00:00Z", "1970-01-02 02:00+02:00"], [2, 1.5, 1]),
        (["13/01/1970", "01/02/1970", "-"], [12, 31, np.nan]),
        (["1/13/70", "1/2/70 6:00 PM"], [12, 1.75]),
        (["31/12/68", "01/01/70", "01/01/01"], [-366, 0, 11323]),
        (["01.02.1970", "03.01.1970"], [31, 2]),
        (["3 Jan 1970", "February 1, 1970", "02-Jan-70"], [2, 31, 1]),
        (["06:00", "18:00:00", "12:00 am"], [0.25, 0.75, 0]),
        (list(pd.to_datetime(["1970-01-03", None], utc=True)), [2, np.nan]),
        (list(pd.to_timedelta([1, 36], "h") * 24), [1, 36]),
    ],
)
def test_numbers_and_dates_get_their_values(cells, numbers):
    np.testing.assert_array_equal(with_column(cells).frame["x"][: len(cells)], numbers)


@pytest.mark.parametrize(
    "levels",
    [
        ["A", "a"],
        ["+", "-"],
        ["None", "mild", "severe"],
        ["Na", "K"],
        ["0", "1", "2", "3", "4", "5+"],
        [*map(str, range(1, 23)), "X", "Y"],
        ["1st", "2nd", "3rd"],
        ["0-10", "10-20"],
        ["1.2.3", "1.10.0"],
        ["May", "June"],
        ["1 year", "6 months", "2 weeks"],
        [True, False],
    ],
)
def test_levels_are_neither_merged_nor_taken_for_numbers(levels):
    assert list(with_column(levels).frame["x"].cat.categories) == sorted(map(str, levels))


@pytest.mark.parametrize("typo", ["1.2.3", "12o", "10²", "<0.1", "5%", "3 kg", "see note"])
def test_one_typo_is_reported_and_an_override_settles_it(typo):
    cells = [f"{x:.2f}" for x in RNG.normal(size=N)]
    cells[16] = typo
    with pytest.raises(DataError, match=f"row 17 has '{typo}'"):
        with_column(cells)
    assert list(np.flatnonzero(with_column(cells, missing=typo).frame["x"].isna())) == [16]
    assert with_column(cells, nominal="x").nominal == ("x",)


def test_one_message_has_an_override_for_the_invalid_values_of_all_columns():
    frame = BASE.assign(**{name: RNG.normal(size=N).astype(object) for name in ("a", "b", "c")})
    frame.loc[3, "a"], frame.loc[4, "b"], frame.loc[5, "c"] = "refused", "<LOD", "it's low"
    with pytest.raises(DataError, match=r"'b'.*also in 'c'.*'<LOD' would count as") as caught:
        from_frame(frame, "y", missing="refused")
    (word,) = shlex.split(re.search("missing with (.*), or read", str(caught.value))[1])
    missing = OverridesParser.create().parse_override(word).value()
    assert from_frame(frame, "y", missing=missing).frame.isna().sum().tolist() == [0, 1, 1, 1]


def test_an_impossible_date_is_reported():
    with pytest.raises(DataError, match="holds dates, but row 60 has '2024-02-30'"):
        with_column([f"2024-01-{i % 28 + 1:02}" for i in range(N - 1)] + ["2024-02-30"])


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.datetimes(pd.Timestamp("1969-01-01").to_pydatetime(), pd.Timestamp("2068").to_pydatetime()),
    st.sampled_from(
        ["%Y/%m/%d %H:%M", "%d.%m.%y %I:%M %p", "%a, %d %b %Y %H:%M", "%B %d %Y %H:%M"]
    ),
)
def test_written_dates_equal_typed_ones(moment, form):
    moment = moment.replace(second=0, microsecond=0)
    assert with_column([moment.strftime(form)]).checksum == with_column([moment]).checksum


def test_intervals_are_levels_and_periods_are_numbers():
    assert with_column(pd.cut(BASE["signal"], 3)).frame["x"].cat.categories.size == 3
    assert with_column([pd.Period("1970-03")]).frame["x"][0] == 2


def test_words_that_became_missing_among_numbers_are_reported():
    assert with_column(["1", "2", "none", ""]).notes == ("Read 'none' as missing: 'x'.",)


def test_a_far_out_code_is_reported_like_a_declared_one():
    assert "Read -999 as missing" in with_column([1.5, 2.5, -999]).notes[0]
    assert with_column([45, 80, 99]).notes == ()
    assert with_column([45, 80, 99], missing=99).notes == ("Read '99' as missing: 'x'.",)
    codes = with_column(["1.0", "2.0", "-999.0"], missing=-999, nominal="x").frame["x"]
    assert codes.isna().sum() == N // 3


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["1,234", "2,500"], r"dataset\.decimal"), (["24-01-15", "23-12-28"], "start with the year")],
)
def test_unclear_text_is_not_guessed(cells, message):
    with pytest.raises(DataError, match=message):
        with_column(cells)


def test_a_target_in_another_row_order_is_refused():
    with pytest.raises(DataError, match="another order"):
        from_frame(BASE[["signal"]][::-1], BASE["y"])


def test_a_sentinel_can_be_declared_missing():
    assert with_column([1.5, -999], missing=[-999]).frame["x"].isna().sum() == N // 2


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("x", RNG.permutation(N) + 1000, "identifier"),
        ("x", [f"S{i}" for i in range(N)], "identifier"),
        ("x", pd.Categorical([f"S{i}" for i in range(N)]), "identifier"),
        ("sampleId", RNG.choice(10**9, N), "identifier"),
        ("x", [f"felt much better on day {i}" for i in range(N)], "free text"),
        ("x", [*range(1, N), 5], "identifier"),
        ("x", [*range(1, N), None], "identifier"),
        ("PatientNumber", RNG.choice(10**6, N, replace=False), "identifier"),
        ("x", [None], "no values"),
    ],
)
def test_what_is_no_feature_is_left_out_and_named(name, values, reason):
    data = with_column(values, name)
    assert list(data.frame) == ["signal"]
    assert reason in data.notes[0] and name in data.notes[0]
    assert name in with_column(values, name, keep=name).frame


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("price", np.sort(RNG.choice(10**6, N, replace=False))),
        ("lipid", RNG.integers(100, 300, N)),
        ("cell_number", RNG.integers(100, 900, N)),
        ("NO", RNG.integers(10, 900, N)),
        ("patient", [0, 0, 1]),
        ("ward_id", [1, 2, 3]),
        ("copy_number", RNG.integers(0, 15, N)),
        ("I_d", RNG.normal(size=N)),
    ],
)
def test_measurements_are_not_taken_for_identifiers(name, values):
    assert name in with_column(values, name).frame


def test_wide_counts_lose_no_column_by_chance():
    counts = np.random.default_rng(1).integers(0, 40, (12, 3000))
    assert from_frame(counts, [0, 1] * 6).frame.shape == (12, 3000)


def test_merged_labels_and_rows_without_one_are_reported():
    labels = ["Yes", "yes ", "YES", "yes", "no", None, "NA", "no"]
    data = from_frame({"x": np.arange(8) / 2}, labels)
    assert list(data.target) == ["yes"] * 4 + ["no"] * 2
    assert list(data.frame["x"]) == [0, 0.5, 1, 1.5, 2, 3.5]
    assert "2 rows with no target" in data.notes[0]
    assert any("'YES', 'Yes' into 'yes'" in note for note in data.notes)


def test_a_nominal_target_keeps_its_case():
    table = BASE.assign(y=["AA", "Aa", "aa"] * (N // 3))
    assert from_frame(table, "y", nominal="y").target.nunique() == 3


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(st.integers(2, 40), st.integers(4, 90), st.sampled_from([1, 0.5]))
def test_the_task_is_the_one_that_selectors_infer(distinct, rows, step):
    X, y = np.linspace(0.1, 0.9, rows)[:, None], np.arange(rows) % distinct * step
    assert from_frame(X, y, keep="x0", split="shuffled").task == as_problem(X, y).task


def test_the_task_can_be_set():
    table = BASE.assign(y=[1, 2, 3] * (N // 3))
    assert list(from_frame(table, "y").target[:3]) == ["1", "2", "3"]
    assert list(from_frame(table, "y", task="regression").target[:3]) == [1.0, 2.0, 3.0]


def test_groups_are_no_feature_and_survive_sloppy_typing():
    data = with_column(["p1", "P1 ", "p2", "p3"], "patient", groups="Patient")
    assert (list(data.frame), list(data.groups.cat.codes[:4])) == (["signal"], [0, 0, 1, 2])


def test_a_target_given_as_a_column_of_the_table_does_not_stay_a_feature():
    assert list(from_frame(BASE, BASE["y"]).frame) == ["signal"]


def test_names_stay_as_typed_and_repeats_are_numbered():
    names = ["x", "x", "x (2)", "=1+1", "<b>", "o'brien", 7]
    data = from_frame(pd.DataFrame(RNG.normal(size=(N, 7)), columns=names), BASE["y"])
    assert list(data.frame) == ["x", "x (3)", "x (2)", "=1+1", "<b>", "o'brien", "7"]


def test_sparse_matrices_and_nullable_types_load():
    dense = np.eye(N, 3)
    assert (from_frame(sparse.csr_array(dense), BASE["y"]).frame.to_numpy() == dense).all()
    data = with_column(pd.array([1, None] * (N // 2), "Int8"))
    np.testing.assert_array_equal(data.frame["x"][:2], [1.0, np.nan])


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (BASE.assign(y="no"), {}, "only one class"),
        (BASE.assign(y=None), {}, "no values"),
        (BASE.assign(y=[f"c{i}" for i in range(N)]), {}, "60 classes in 60 rows"),
        (BASE, {"task": "regression"}, "not numbers"),
        (BASE, {"task": "ranking"}, "auto, classification, regression"),
        (BASE, {"drop": "singal"}, "Did you mean 'signal'"),
        (BASE, {"drop": ["signal"]}, "No feature is left"),
        (BASE, {"groups": "y"}, "cannot be in"),
        (BASE, {"groups": [1, 2]}, "one value for each"),
        (BASE, {"groups": [1, 2, None] * (N // 3)}, "Row 3 has no value"),
        (BASE, {"groups": [1] * N}, "one group"),
    ],
)
def test_wrong_input_names_its_cause(table, options, message):
    with pytest.raises(DataError, match=message):
        from_frame(table, "y", **options)


@pytest.mark.parametrize(
    ("cells", "token"),
    [
        (["-99,9", "1,5"], "-99,9"),
        (["-99,90", "1,5"], "-99.9"),
        (list(np.float32([-99.9, 1.5])), "-99.9"),
        (pd.Categorical([-999.0, 1.5] * (N // 2)), "-999.0"),
        (list(pd.to_datetime(["1900-01-01", "2020-01-02"])), "1900-01-01"),
        (["01.01.1900", "02.01.2020"], "1900-01-01"),
    ],
)
def test_a_declared_missing_token_is_found_however_the_column_stores_it(cells, token):
    data = with_column(cells, missing=[token])
    assert list(data.frame["x"].isna()) == [True, False] * (N // 2)
    assert "as missing: 'x'" in data.notes[-1]


@pytest.mark.parametrize("form", [str, pd.Timestamp])
def test_a_numeric_missing_token_does_not_remove_the_date_with_that_day_number(form):
    data = with_column([form("1997-05-18"), form("1970-01-01")], missing=[9999, 0])
    assert list(data.frame["x"][:2]) == [9999, 0]


@pytest.mark.parametrize("dtype", [str, "category"])
def test_levels_in_several_variants_are_named_and_can_be_merged(dtype):
    sex = pd.Series(["male", "Male ", "male", "MALE", "female"] * (N // 5), dtype=dtype)
    table = BASE.assign(sex=sex, allele=["A", "a"] * (N // 2))
    apart = from_frame(table, "y")
    assert apart.frame["sex"].nunique() == 4
    assert "dataset.ignore_case=true merges them): 'sex', 'allele'" in apart.notes[-1]
    merged = from_frame(table, "y", ignore_case=True, nominal="allele").frame
    assert list(merged["sex"][:5]) == ["male"] * 4 + ["female"]
    assert list(merged["allele"][:2]) == ["A", "a"]


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (pd.to_timedelta([-99.9, 1, 2], unit="D"), {}),
        (np.float16([-99.9, 1, 2]), {}),
        (np.float32([-99.9, 1, 2]), {"nominal": "c"}),
        (pd.Categorical(np.float32([-99.9, 1, 2])), {}),
    ],
)
def test_a_declared_missing_token_is_found_among_durations_and_short_floats(cells, options):
    table = pd.DataFrame({"c": cells[np.arange(30) % 3], "y": np.arange(30) % 2})
    data = from_frame(table, "y", missing=[-99.9], **options)
    assert list(data.frame.c.isna()) == [True, False, False] * 10
