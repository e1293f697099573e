import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fsbench.datasets import DataError, from_frame
from fsbench.datasets.cleaning.cells import Cells, Options
from fsbench.datasets.cleaning.types import Reader

ROW_COUNT = 400
RNG = np.random.default_rng(0)
NOISE = pd.DataFrame({"noise": RNG.normal(size=ROW_COUNT)})
LABELS = RNG.integers(2, size=ROW_COUNT)
AGES = RNG.integers(20, 81, ROW_COUNT)


def insert_codes(values, codes, row_count=40):
    values = np.array(values, np.result_type(np.asarray(values).dtype, np.float32))
    values[:row_count] = np.resize(codes, row_count)
    return values


def load_feature(values, y=LABELS, **options):
    return from_frame(NOISE.assign(x=values), y, keep="x", **options)


@pytest.mark.parametrize(
    ("values", "codes", "row_count"),
    [
        *((AGES, [code], 40) for code in (-999, -9, -1, 888, 9999, -99.9, 999.9)),
        (AGES, [-9, -8, -1, 998, 999], 40),
        (AGES, [-999], 1),
        (AGES, [-999], 360),
        (AGES.astype(np.float32), [-99.9], 40),
        (RNG.normal(size=ROW_COUNT), [-99, 99], 40),
        (RNG.lognormal(10, 0.7, ROW_COUNT), [-1], 40),
        (RNG.integers(1, 6, ROW_COUNT), [9], 40),
        (RNG.integers(1, 6, ROW_COUNT), [88, 99], 40),
        (RNG.integers(-1, 2, ROW_COUNT), [-9], 40),
    ],
)
def test_far_out_codes_become_missing_unless_inference_is_off(values, codes, row_count):
    values = insert_codes(values, codes, row_count)
    dataset = load_feature(values)
    assert list(np.flatnonzero(dataset.frame["x"].isna())) == list(range(row_count))
    assert any(f"{codes[0]}" in note and "dataset.infer_missing" in note for note in dataset.notes)
    np.testing.assert_array_equal(load_feature(values, infer_missing=False).frame["x"], values)


@pytest.mark.parametrize(
    "values",
    [
        RNG.integers(-1, 2, ROW_COUNT),
        RNG.choice([-1, 1], ROW_COUNT),
        RNG.integers(-1, 40, ROW_COUNT),
        RNG.integers(-9, 10, ROW_COUNT),
        RNG.choice([1, 3, 9], ROW_COUNT),
        RNG.choice([19, 49, 199, 999], ROW_COUNT),
        insert_codes(AGES, [0]),
        insert_codes(AGES, [99]),
        insert_codes(AGES, [500]),
        insert_codes(RNG.uniform(0, 2000, ROW_COUNT), [888, 999]),
        insert_codes(RNG.normal(0, 30, ROW_COUNT), [-1, -9]),
        insert_codes(RNG.integers(3, size=ROW_COUNT), [9], 1),
    ],
)
def test_real_values_stay_numbers(values):
    np.testing.assert_array_equal(load_feature(values).frame["x"], values)


def test_a_code_in_the_target_drops_its_rows_but_a_digit_is_a_class():
    assert len(from_frame(NOISE, insert_codes(AGES, [-999])).target) == ROW_COUNT - 40
    assert set(from_frame(NOISE, insert_codes(LABELS, [-9])).target) == {"0", "1"}
    assert set(from_frame(NOISE, insert_codes(LABELS, [9])).target) == {"0", "1", "9"}


def load_labels(counts, **options):
    labels = RNG.permutation(np.repeat(list(counts), list(counts.values())))
    return from_frame(NOISE[: len(labels)], labels, **options)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"AA": 50, "Aa": 100, "aa": 50}, {"AA", "Aa", "aa"}),
        ({"AA": 180, "Aa": 15, "aa": 2, "Aa ": 1, "failed": 9}, {"AA", "Aa", "aa", "failed"}),
        ({"A": 190, "a": 10}, {"A", "a"}),
        ({"Yes": 95, "yes": 5, "No": 100}, {"Yes", "No"}),
        ({"M": 95, "m": 5, "F": 100, "F.": 50}, {"M", "F"}),
        ({"Yes": 60, "yes": 40, "No": 60, "NO": 40}, {"Yes", "No"}),
    ],
)
def test_letter_case_separates_only_real_classes(counts, expected):
    assert set(load_labels(counts).target) == expected


def test_ambiguous_letter_case_stops_with_both_overrides():
    counts = {"A": 60, "a": 40, "B": 100}
    with pytest.raises(DataError, match=r"dataset\.nominal.*dataset\.ignore_case=true"):
        load_labels(counts)
    assert set(load_labels(counts, nominal="target").target) == {"A", "a", "B"}
    assert set(load_labels(counts, ignore_case=True).target) == {"A", "B"}


def test_merging_target_labels_leaves_the_features_alone():
    labels = np.resize(["AA", "AA", "Aa", "b"], ROW_COUNT)
    dataset = load_feature(RNG.choice(["m", "M"], ROW_COUNT), labels, merge_target_labels=True)
    assert (set(dataset.target), set(dataset.frame["x"])) == ({"AA", "b"}, {"m", "M"})


@pytest.mark.parametrize(
    ("labels", "given", "expected"),
    [
        (["no", "no", "yes"], None, "yes"),
        (["no", "no", "yes"], "NO", "no"),
        ([-1, 1, 1], 1.0, "1"),
        ([True, True, False], "true", "True"),
    ],
)
def test_the_positive_class_is_resolved_and_described(labels, given, expected):
    y = np.resize(labels, ROW_COUNT)
    dataset = from_frame(NOISE, y, positive=given)
    assert dataset.positive == expected
    assert f"Positive class: {expected!r}." in dataset.describe()
    assert (dataset.checksum == from_frame(NOISE, y).checksum) == (given is None)


@pytest.mark.parametrize(
    ("y", "message"),
    [(LABELS, "Choose from '0', '1'"), (AGES % 3, "has 3 classes"), (AGES / 7, "regression")],
)
def test_an_impossible_positive_class_is_an_error(y, message):
    with pytest.raises(DataError, match=rf"dataset\.positive.*{message}"):
        from_frame(NOISE, y, positive="sick")


@pytest.mark.parametrize("missing_fraction", [0, 0.6])
@pytest.mark.parametrize(
    ("y", "recode"),
    [
        (LABELS, lambda y: 1 - y),
        (LABELS, lambda y: np.where(y, "dead", "alive")),
        ((AGES > 74).astype(int), lambda y: y),
        (np.array(list("abcdefg"))[AGES % 7], lambda y: np.char.upper(y)),
        (AGES + RNG.random(ROW_COUNT), lambda y: y),
        (AGES + RNG.random(ROW_COUNT), lambda y: np.round(-np.log(y), 2)),
        (AGES // 4, lambda y: np.char.add("v", y.astype(str))),
    ],
)
def test_a_near_copy_is_kept_and_named(y, recode, missing_fraction):
    rng, copy = np.random.default_rng(1), y.copy()
    for row in range(0, ROW_COUNT, 50):
        copy[row] = rng.choice(y[y != y[row]])
    dataset = load_feature(
        pd.Series(recode(copy)).mask(rng.random(ROW_COUNT) < missing_fraction), y
    )
    assert dataset.leak_suspects == ("x",)
    assert any("nearly a copy" in note and "'x'" in note for note in dataset.notes)


def test_strong_predictors_and_sparse_noise_are_no_suspects():
    rng = np.random.default_rng(2)
    assert not load_feature(LABELS ^ (rng.random(ROW_COUNT) < 0.1)).leak_suspects
    assert not load_feature(AGES + rng.normal(0, 5, ROW_COUNT), AGES / 7).leak_suspects
    assert not from_frame(1.0 * (rng.random((60, 3000)) < 0.04), np.arange(60) < 2).leak_suspects


def test_only_calendar_dates_are_date_columns():
    columns = {
        "text": pa.array(["2024-01-03", "2024-02-01"]),
        "typed": pa.array(pd.to_datetime(["2024-01-03", "2024-02-01"])),
        "clock": pa.array(["06:00", "18:00"]),
        "duration": pa.array(pd.to_timedelta([1, 2], "D")),
    }
    rows = np.arange(2)
    reader = Reader(Cells(list(columns), list(columns.values()), rows), Options())
    for name, column in columns.items():
        reader.read(name, column, rows)
    assert reader.date_columns == {"text", "typed"}
