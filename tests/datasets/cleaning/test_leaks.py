import numpy as np
import pandas as pd
import pytest

from fsbench.datasets import DataError, from_frame

N = 240
RNG = np.random.default_rng(0)
AMOUNT = RNG.normal(size=N)
TABLE = pd.DataFrame({"noise": RNG.normal(size=N), "y": np.where(AMOUNT > 0, "high", "low")})


@pytest.mark.parametrize(
    "table",
    [
        TABLE.assign(x=(AMOUNT > 0) * 1),
        TABLE.assign(x=np.where(AMOUNT > 0, "H", "L")),
        TABLE.assign(y=list("abc") * 80, x=[2, 3, 1] * 80),
        TABLE.assign(y=AMOUNT, x=np.exp(-AMOUNT)),
        TABLE.assign(x=AMOUNT),
        TABLE.assign(x=np.where(np.arange(N) % 9, AMOUNT, np.nan)),
        TABLE.assign(y=np.arange(N) % 8 % 2, x=[f"P{i % 8}" for i in range(N)]),
    ],
)
def test_a_column_that_settles_the_target_stays_and_is_named(table):
    data = from_frame(table, "y")
    assert "x" in data.frame
    assert [note for note in data.notes if note.startswith("Possible leak") and "'x'" in note]


def test_a_strong_feature_and_wide_noise_are_no_leaks():
    assert from_frame(TABLE.assign(x=AMOUNT + RNG.normal(0, 0.3, N)), "y").notes == ()
    rare = np.arange(40) < 2
    assert from_frame(RNG.random((40, 3000)) // 0.95, rare).notes == ()


@pytest.mark.parametrize(
    "name",
    ["patient_id", "PATIENTID", "Patient No", "Patient #", "subject", "patient_code", "id_patient"],
)
@pytest.mark.parametrize("dropped", [False, True])
def test_a_patients_rows_stay_together_unasked(name, dropped):
    table = TABLE.assign(**{name: np.arange(N) // 4 + 100})
    data = from_frame(table, "y", drop=[name] * dropped)
    assert list(data.frame) == ["noise"]
    assert list(data.groups.cat.codes) == list(np.arange(N) // 4)


@pytest.mark.parametrize("none", [False, "false"])
def test_the_groups_can_be_turned_off_or_chosen(none):
    table = TABLE.assign(patient_id=np.arange(N) // 4, site=list("abc") * 80)
    off = from_frame(table, "y", groups=none)
    assert (off.groups, list(off.frame)) == (None, ["noise", "site"])
    assert from_frame(table, "y", groups="site").groups.name == "site"
    assert from_frame(table.assign(patient_id=range(N)), "y").groups is None


def test_a_blank_patient_id_does_not_turn_the_groups_off():
    ids = np.where(np.arange(N) == 7, np.nan, np.arange(N) // 4)
    with pytest.raises(DataError, match=r"no value in 'patient_id'.*dataset.groups=false"):
        from_frame(TABLE.assign(patient_id=ids), "y")
    with pytest.raises(DataError, match="no value in 'patient_id'"):
        from_frame(TABLE.assign(patient_id=ids, subject=np.arange(N) % 8), "y")
    single = np.where(np.arange(N) < 2, np.nan, np.arange(N))
    assert from_frame(TABLE.assign(patient_id=single), "y").groups is None
    assert from_frame(TABLE.assign(patient_id=np.nan), "y").groups is None


def test_ids_that_repeat_only_in_another_case_are_groups():
    ids = [f"{'pP'[i % 2]}{i // 2}" for i in range(N)]
    assert from_frame(TABLE.assign(patient=ids), "y").groups.nunique() == N // 2


def test_of_two_identifiers_the_groups_keep_both_whole_or_must_be_named():
    table = TABLE.assign(patient_id=np.arange(N) // 4)
    assert from_frame(table.assign(donor=np.arange(N) // 8), "y").groups.name == "donor"
    crossed = table.assign(donor=np.arange(N) % 8)
    assert list(from_frame(crossed, "y").frame) == ["noise"]
    traits = np.random.default_rng(1).normal(size=(N // 4, 6))[table.patient_id]
    crossed = crossed.join(pd.DataFrame(traits[:, 1:])).assign(y=traits[:, 0] > 0)
    with pytest.raises(DataError, match=r"dataset.groups=patient_id .* dataset.groups=donor"):
        from_frame(crossed, "y")


@pytest.mark.parametrize("forms", [("{}", "{:03}"), ("P{}", "p {:02}"), ("P{}", "P{} ")])
@pytest.mark.parametrize("dtype", [str, "category"])
def test_a_patient_is_one_group_however_the_id_is_typed(forms, dtype):
    ids = pd.Series([forms[i % 2].format(i // 4) for i in range(N)], dtype=dtype)
    data = from_frame(TABLE.assign(patient_id=ids), "y")
    assert list(pd.factorize(data.groups)[0]) == list(np.arange(N) // 4)
    is_reported = any(note.startswith("Merged") and "patient_id" in note for note in data.notes)
    assert is_reported != (dtype is str and forms[0] == "{}")  # Those are equal numbers.


@pytest.mark.parametrize("index", ["patient_id", ["patient_id", "visit"]])
def test_a_patient_id_in_the_index_makes_the_groups(index):
    keys = pd.DataFrame({"patient_id": np.arange(N) // 4, "visit": np.arange(N) % 4})
    table = TABLE.set_axis(keys.set_index(index).index)
    data = from_frame(table, "y")
    assert (list(data.frame), data.groups.nunique()) == (["noise"], N // 4)
    assert list(from_frame(table, "y", groups=False).frame) == ["noise"]


def test_a_patient_id_is_a_feature_if_kept_but_not_if_only_called_nominal():
    table = TABLE.assign(patient_id=np.arange(N) // 4)
    assert from_frame(table, "y", nominal="patient_id").groups.nunique() == N // 4
    kept = from_frame(table, "y", keep="patient_id")
    assert (kept.groups, list(kept.frame)) == (None, ["noise", "patient_id"])


def test_a_second_name_for_the_patients_is_no_feature():
    names = [f"Name {i // 4}" for i in range(N)]
    data = from_frame(TABLE.assign(patient_id=np.arange(N) // 4, patient_name=names), "y")
    assert (list(data.frame), data.groups.name) == (["noise"], "patient_id")
    assert "'patient_name'" in data.notes[0]


@pytest.mark.parametrize(
    "names",
    [
        [None if i == 1 else f"N{i // 4}" for i in range(N)],
        [f"N{i // 4}" if i < 24 else "withheld" for i in range(N)],
    ],
)
def test_missing_and_namesakes_never_overrule_a_patient_id(names):
    data = from_frame(TABLE.assign(patient_id=np.arange(N) // 4, patient_name=names), "y")
    assert (data.groups.name, data.groups.nunique()) == ("patient_id", N // 4)
    assert list(data.frame) == ["noise"]


@pytest.mark.parametrize("codes", [np.arange(N) // 4 % 6, np.arange(N) % 6])
def test_a_category_beside_the_identifier_stays_a_feature(codes):
    table = TABLE.assign(patient_id=np.arange(N) // 4, subject_code=codes, y=codes + AMOUNT)
    data = from_frame(table, "y")
    assert (data.groups.name, list(data.frame)) == ("patient_id", ["noise", "subject_code"])


def test_names_make_the_groups_if_the_id_only_numbers_the_rows():
    table = TABLE.assign(patient_no=np.arange(N), patient_name=[f"N{i // 4}" for i in range(N)])
    assert from_frame(table, "y").groups.nunique() == N // 4


def test_an_index_of_patients_can_be_kept_or_be_the_target():
    table = TABLE.set_axis(pd.Index(np.arange(N) // 4, name="patient_id"))
    assert list(from_frame(table, "y", keep="patient_id").frame) == ["noise", "patient_id"]
    assert from_frame(table, table.index).target.nunique() == N // 4


def test_zeros_after_a_point_tell_groups_apart_but_spaces_do_not():
    ids = np.resize(["1.05", "1.5", "943 076 5900", "9430765900"], N)
    assert from_frame(TABLE.assign(site=ids), "y", groups="site").groups.nunique() == 3
