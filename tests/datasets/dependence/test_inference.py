import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn import datasets as sklearn_datasets

from fsbench.datasets import DataError, Dataset, from_file, from_frame, infer_split
from fsbench.harness.config_keys import BUILT_IN

DATES = pd.date_range("2020-01-01", periods=600)


def build_frame(X, **columns):
    return pd.DataFrame(X).add_prefix("x").assign(**columns)


def shuffle_rows(frame):
    return frame.sample(frac=1, random_state=0).reset_index(drop=True)


def make_units(unit_count=60, size=8, width=20, jitter=0.1, seed=0):
    rng, units = np.random.default_rng(seed), np.repeat(np.arange(unit_count), size)
    X = rng.normal(size=(unit_count, width))[units] + rng.normal(0, jitter, (len(units), width))
    return build_frame(X, y=rng.integers(2, size=unit_count)[units]), units


def make_walks(row_count=600, seed=0):
    walks = np.random.default_rng(seed).normal(size=(row_count, 21)).cumsum(axis=0)
    return build_frame(walks[:, 1:], y=walks[:, 0])


def assert_same_partition(data, expected):
    assert list(pd.factorize(data.groups)[0]) == list(pd.factorize(np.asarray(expected))[0])


@pytest.mark.parametrize("name", ["household_id", "id", "speaker", "u7", "患者"])
@pytest.mark.parametrize("form", [int, "h{}".format])
def test_a_repeating_identifier_makes_the_groups_under_any_name(name, form):
    frame, units = make_units(jitter=1)
    frame = shuffle_rows(frame.assign(**{name: list(map(form, units))}))
    data = from_frame(frame, "y")
    assert (data.splitter.kind, data.roles.get_role(name)) == ("grouped", "group")
    assert name not in data.frame and repr(name) in data.split.describe()
    assert_same_partition(data, frame[name])


@pytest.mark.parametrize("form", ["u{:03}_take{}", "{1}-subj{0}"])
def test_a_unit_inside_a_unique_identifier_makes_the_groups(form):
    frame, units = make_units(jitter=1)
    ids = [form.format(unit, row % 8) for row, unit in enumerate(units)]
    assert_same_partition(from_frame(frame.assign(key=ids), "y"), units)


def test_a_units_own_traits_stay_features():
    frame, units = make_units()
    rng = np.random.default_rng(1)
    traits = {"town": rng.choice(list("abcdefghijklmno"), 60)[units], "age": 20 + units * 7 % 53}
    data = from_frame(frame.assign(**traits, key=units), "y")
    assert data.groups.name == "key" and {"town", "age"} <= set(data.frame)


@pytest.mark.parametrize(("unit_count", "size"), [(200, 2), (60, 8), (24, 50), (700, 4)])
def test_replicates_without_an_identifier_are_clustered(unit_count, size):
    frame, units = make_units(unit_count, size)
    frame = shuffle_rows(frame.assign(unit=units))
    data = from_frame(frame.drop(columns="unit"), "y")
    assert data.splitter.kind == "grouped"
    assert data.groups.groupby(frame.unit).nunique().max() == 1
    assert data.groups.nunique() >= 0.75 * unit_count


@pytest.mark.parametrize("jitter", [0.1, 1])
def test_units_in_file_order_without_an_identifier_are_blocked(jitter):
    assert from_frame(make_units(jitter=jitter)[0], "y").splitter.kind == "blocked"


def test_loose_replicates_stop_with_both_overrides_and_each_one_works():
    frame = shuffle_rows(make_units(50, 10, width=10, jitter=0.5)[0])
    with pytest.raises(DataError, match=r"ambiguous.*dataset.split=grouped.*dataset.groups=false"):
        from_frame(frame, "y")
    assert from_frame(frame, "y", split="grouped").splitter.kind == "grouped"
    assert from_frame(frame, "y", groups=False).splitter.kind == "shuffled"


def test_a_category_that_may_be_a_unit_stops_and_is_named():
    rng, codes = np.random.default_rng(0), np.arange(720) % 12
    X = rng.normal(size=(12, 10))[codes] + rng.normal(size=(720, 10))
    y = rng.normal(size=12)[codes] + rng.normal(0, 0.4, 720)
    frame = shuffle_rows(build_frame(X, maker=np.array(list("abcdefghijkl"))[codes], y=y))
    with pytest.raises(DataError, match=r"'maker'.*dataset.groups=maker.*dataset.groups=false"):
        from_frame(frame, "y")
    assert "maker" in from_frame(frame, "y", groups=False).frame


@pytest.mark.parametrize(
    "clock",
    [
        DATES,
        DATES.strftime("%Y%m%d").astype(int),
        1400 + np.arange(600),
        1970 + np.arange(600) / 12,
    ],
)
@pytest.mark.parametrize("reorder", [shuffle_rows, lambda frame: frame[::-1], pd.DataFrame.copy])
def test_a_series_is_split_forward_along_its_clock(clock, reorder):
    frame = reorder(make_walks().assign(q=clock, step=np.arange(600)))
    data = from_frame(frame.drop(columns="step").reset_index(drop=True), "y")
    assert (data.splitter.kind, "q" in data.frame) == ("forward", False)
    assert list(np.argsort(data.splitter.time)) == list(np.argsort(frame.step))


def test_a_series_with_its_dates_in_the_index_or_dropped_is_split_forward():
    assert from_frame(make_walks().set_index(DATES), "y").splitter.kind == "forward"
    assert from_frame(make_walks().assign(d=DATES), "y", drop="d").splitter.kind == "forward"


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"time": False}, "blocked"),
        ({"split": "shuffled"}, "shuffled"),
        ({"groups": "g"}, "grouped"),
    ],
)
def test_overrides_outrank_the_inferred_time(options, kind):
    data = from_frame(make_walks().assign(d=DATES, g=np.arange(600) % 7), "y", **options)
    assert (data.splitter.kind, "d" in data.frame) == (kind, True)


@pytest.mark.parametrize("has_identifier", [True, False])
def test_a_panel_gets_both_time_and_groups(has_identifier):
    walks = np.random.default_rng(0).normal(size=(40, 15, 21)).cumsum(axis=0).reshape(600, 21)
    periods, units = np.divmod(np.arange(600), 15)
    frame = build_frame(walks[:, 1:], y=walks[:, 0], d=DATES[periods])
    data = from_frame(frame.assign(s=units) if has_identifier else frame, "y")
    assert (data.splitter.kind, data.groups.nunique()) == ("forward", 15)
    assert data.groups[300:].groupby(units[300:]).nunique().max() == 1
    assert from_frame(frame.assign(s=units), "y", time="d").groups is None


@pytest.mark.parametrize("level_count", [2, 5, 10**6])
def test_copies_of_rows_stay_with_their_originals(level_count):
    rng = np.random.default_rng(0)
    frame = build_frame(rng.integers(level_count, size=(200, 12)), y=rng.integers(2, size=200))
    rows = rng.permutation(400) % 200
    data = from_frame(frame.iloc[rows].assign(id=range(400)).reset_index(drop=True), "y")
    for train, test in data.splitter.make_folds(np.zeros(400, int), 5, 0):
        assert not set(rows[train]) & set(rows[test])


def test_a_few_copies_leave_the_split_shuffled_and_coincidences_are_not_tied():
    rng = np.random.default_rng(0)
    frame = build_frame(rng.normal(size=(200, 5)), y=rng.integers(2, size=200))
    splitter = from_frame(pd.concat([frame, frame[:9]], ignore_index=True), "y").splitter
    assert (splitter.kind, list(splitter.duplicates[200:])) == ("shuffled", list(range(9)))
    levels = pd.DataFrame({name: rng.choice(list("abc"), 500) for name in "pqrs"})
    for table in levels, pd.get_dummies(levels):
        splitter = from_frame(table, levels.p == "a").splitter
        assert (splitter.kind, splitter.duplicates) == ("shuffled", None)


def test_a_batch_that_is_confounded_with_the_label_is_named():
    rng, batch = np.random.default_rng(0), np.arange(300) % 2
    X, y = rng.normal(size=(300, 20)) + batch[:, None], rng.random(300) < 0.1 + 0.8 * batch
    notes = from_frame(build_frame(X, lot=np.array(["a", "b"])[batch], y=y), "y").notes
    assert [note for note in notes if "dataset.cohort" in note and "'lot'" in note]


@pytest.mark.parametrize("name", ["subject", "patient_id", "id", "index"])
@pytest.mark.parametrize("kind", ["category", "year", "rank", "birth date"])
def test_a_useful_column_stays_a_feature_under_an_identifiers_name(name, kind):
    rng = np.random.default_rng(0)
    values = {"category": np.arange(600) // 100, "year": 1995 + np.arange(600) // 20}.get(
        kind, np.arange(1, 601)
    )
    effect = np.array([0, 3, 1, 5, 2, 4])[values] if kind == "category" else values
    column = {"category": values.astype(str).astype(object) + "x", "birth date": DATES}.get(
        kind, values
    )
    y = 2 * effect / effect.std() + rng.normal(size=600)
    data = from_frame(build_frame(rng.normal(size=(600, 4)), y=y, **{name: column}), "y")
    assert (data.splitter.kind, name in data.frame) == ("shuffled", True)


@pytest.mark.parametrize("table", ["breast_cancer", "wine", "iris", "diabetes"])
@pytest.mark.parametrize("keys", [[-1], [0], [2], [-1, 3]])
def test_sorted_independent_rows_stay_shuffled_and_lose_their_row_number(table, keys):
    frame = getattr(sklearn_datasets, f"load_{table}")(as_frame=True).frame
    frame = frame.sort_values(list(frame.columns[keys]), ignore_index=True)
    data = from_frame(frame.assign(q=range(len(frame))), "target")
    assert (data.splitter.kind, "q" in data.frame) == ("shuffled", False)


def test_sorted_tables_that_were_joined_stay_shuffled():
    frame = sklearn_datasets.load_diabetes(as_frame=True).frame[["bmi", "bp", "s5", "target"]]
    parts = [frame[:300].sort_values("bmi"), frame[300:440].sort_values("bmi"), frame[440:]]
    assert from_frame(pd.concat(parts, ignore_index=True), "target").splitter.kind == "shuffled"


def test_the_order_and_the_names_of_columns_change_no_split():
    frame = shuffle_rows(make_units(width=200, jitter=0.4)[0])
    renamed = frame[frame.columns[::-1]].rename(columns=lambda name: name.replace("x", "z9"))
    assert_same_partition(from_frame(renamed, "y"), from_frame(frame, "y").groups)


def test_a_dataset_that_was_built_directly_is_examined_too():
    frame = make_walks()
    data = Dataset("walks", frame.drop(columns="y"), frame.y)
    assert infer_split(data).splitter.kind == "blocked"
    assert infer_split(data, "shuffled").checksum == data.checksum != infer_split(data).checksum


def test_a_class_within_one_group_gets_its_cause():
    frame, units = make_units(10)
    with pytest.raises(DataError, match="'True' lies in a single group"):
        from_frame(frame.assign(y=units == 0), "y", groups=units)
    notes = from_frame(frame.assign(y=np.where(units, units % 2, 2)), "y", groups=units).notes
    assert [note for note in notes if "'2' lies in a single group" in note]


def test_the_real_tables_get_their_splits_and_the_preset_states_them(data_dir):
    catalog = pd.read_csv(data_dir / "catalog.csv", index_col="name")
    kinds = {
        name: from_file(data_dir / row.file, row.target).splitter.kind
        for name, row in catalog.iterrows()
    }
    blocked = (
        "Satellite bank-marketing eeg-eye-state electricity oil_spill ozone-level-8hr qsar-biodeg "
        "sonar steel-plates-fault wall-robot-navigation"
    )
    expected = dict.fromkeys(blocked.split(), "blocked") | {"Diabetes130US": "grouped"}
    assert kinds == dict.fromkeys(kinds, "shuffled") | expected
    preset = yaml.safe_load((BUILT_IN / "experiment" / "openml.yaml").read_text())
    parameters = preset["hydra"]["sweeper"]["params"]
    stated = yaml.safe_load(parameters["dataset.inferred_splits"].replace(":", ": "))
    by_id = {row.openml_id: kinds[name] for name, row in catalog.iterrows()}
    assert stated == {int(id): by_id[int(id)] for id in parameters["dataset.id"].split(",")}


@pytest.mark.parametrize("step", [7, 131])
def test_an_integer_identifier_with_unused_numbers_is_no_feature(step):
    frame, units = make_units()
    data = from_frame(frame.assign(u7=units * step + 3), "y")
    assert (data.groups.name, "u7" in data.frame) == ("u7", False)


@pytest.mark.parametrize(
    "clocks",
    [
        {"q": pd.period_range("1870", periods=600, freq="Q").astype(str)},
        {"q": pd.date_range("2001", periods=600, freq="W").strftime("%G-W%V")},
        {"time": np.random.default_rng(0).exponential(size=600).cumsum()},
        {"Jahr": DATES.year, "Monat": DATES.month, "Tag": DATES.day},
        {"q": DATES.where(np.arange(600) % 4 > 0)},
    ],
)
def test_a_shuffled_series_trains_on_the_past_however_its_time_is_written(clocks):
    steps = np.random.default_rng(0).permutation(600)
    data = from_frame(make_walks().assign(**clocks).iloc[steps].reset_index(drop=True), "y")
    for train, test in data.splitter.make_folds(np.zeros(600, int), 5, 0):
        assert steps[train].max() < steps[test].min()


@pytest.mark.parametrize("role", ["keep", "covariates"])
def test_a_date_that_the_model_gets_is_still_the_time(role):
    data = from_frame(shuffle_rows(make_walks().assign(d=DATES)), "y", **{role: ["d"]})
    assert data.splitter.kind == "forward"
    assert "d" in (data.frame if role == "keep" else data.covariates)


def test_traits_that_recur_together_identify_a_patient():
    rng, units = np.random.default_rng(0), np.random.default_rng(1).permutation(400) // 5
    traits = {name: rng.integers(40, 90, 80)[units] for name in ("age", "weight", "pulse")}
    frame = build_frame(rng.normal(size=(400, 6)), y=rng.integers(2, size=80)[units], **traits)
    data = from_frame(frame, "y")
    assert data.groups.groupby(units).nunique().max() == 1 and data.frame.shape[1] == 9


def test_declared_groups_do_not_train_on_copies_of_test_rows():
    rng, rows = np.random.default_rng(0), np.random.default_rng(1).permutation(400) % 200
    data = from_frame(rng.normal(size=(200, 5))[rows], rows % 2, groups=np.arange(400) // 2)
    for train, test in data.splitter.make_folds(rows % 2, 5, 0):
        assert len(test) == 80 and not set(rows[train]) & set(rows[test])


def test_a_table_that_was_oversampled_by_interpolation_is_refused():
    rng = np.random.default_rng(0)
    X, (first, second), weights = (
        rng.normal(size=(300, 10)),
        rng.integers(12, size=(2, 240)),
        rng.random((240, 1)),
    )
    second = (first + 1 + second % 3) % 12
    synthetic = (weights * X[first] + (1 - weights) * X[second]).round(3)
    frame = build_frame(np.r_[X, synthetic], y=np.r_[np.arange(300) < 12, [True] * 240])
    with pytest.raises(DataError, match=r"SMOTE.*dataset.split=shuffled"):
        from_frame(shuffle_rows(frame), "y")
