"""The columns that `noise` adds, for each `noise_kind`."""

import numpy as np
import pandas as pd
import pytest
from rich.console import Console
from studies import QUICK, InlineEngine, compute_study

from fsbench.core.splitters import Splitter
from fsbench.datasets import from_frame
from fsbench.harness import UsageError
from fsbench.harness.execute import runner
from fsbench.harness.gate.record import record_baseline
from fsbench.harness.gate.replay import replay_baseline
from fsbench.harness.plan.plan import plan_study
from fsbench.harness.protocol.decoys import NOISE_KINDS, add_decoys
from fsbench.harness.protocol.snapshot import create_snapshot
from fsbench.harness.results import Protocol
from fsbench.methods.core.table import as_table


def make_frame(row_count=4000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "normal": rng.normal(size=row_count),
            "count": rng.poisson(5, row_count).astype(float),
            "colour": rng.choice(list("abcde"), row_count),
        }
    )
    return frame.mask(rng.random(frame.shape) < [0, 0.1, 0.1])


def build_decoys(frame, kind, count, splitter=None):
    """Return the encoded columns with their decoys, and the level count of each."""
    table, names = add_decoys(as_table(frame), tuple(frame), splitter or Splitter(), kind, count, 0)
    return pd.DataFrame(table.values, columns=names), pd.Series(table.levels, names)


def test_a_corrupted_copy_keeps_the_distribution_and_part_of_the_information():
    table, levels = build_decoys(make_frame(), "corrupted", 3)
    for name in ("normal", "count"):
        source, decoy = table[name], table[f"{name} (corrupted)"]
        np.testing.assert_array_equal(np.sort(source), np.sort(decoy))
        np.testing.assert_array_equal(source.isna(), decoy.isna())
        assert source.corr(decoy) == pytest.approx(0.5**0.5, abs=0.04)
    source, decoy = table.colour.fillna(-1), table["colour (corrupted)"].fillna(-1)
    assert levels["colour (corrupted)"] == 5
    frequencies = source.value_counts(normalize=True)
    assert (frequencies - decoy.value_counts(normalize=True)).abs().max(skipna=False) < 0.03
    assert (source == decoy).mean() == pytest.approx(0.5 + 0.5 * (frequencies**2).sum(), abs=0.03)


def test_a_product_multiplies_numbers_and_the_indicator_of_one_level():
    table, levels = build_decoys(make_frame(), "products", 3)
    pairs = {name: name.removesuffix(" (product)").split(" * ") for name in table.columns[3:]}
    assert len({frozenset(pair) for pair in pairs.values()}) == 3
    for name, pair in pairs.items():
        candidates = [table.assign(colour=table.colour == level) for level in range(5)]
        is_missing = table[pair].isna().any(axis=1)
        products = [(one[pair[0]] * one[pair[1]]).mask(is_missing) for one in candidates]
        assert any(table[name].equals(product) for product in products)
        assert levels[name] == 0


@pytest.mark.parametrize("kind", NOISE_KINDS)
@pytest.mark.parametrize(
    "columns",
    [
        {"only": [1.0, 2, 3, 4]},
        {"large": [1e300, -1e300, 0, 1], "larger": [1e308, 1e308, 2, np.nan]},
        {"empty": [np.nan] * 4, "constant": ["a"] * 4, "constant (corrupted)": [0] * 4},
    ],
)
def test_degenerate_columns_give_finite_decoys_with_unique_names(kind, columns):
    table, _ = build_decoys(pd.DataFrame(columns), kind, 7)
    assert table.shape[1] == table.columns.nunique() == len(columns) + 7
    assert not np.isinf(table).any(axis=None)


@pytest.mark.parametrize("kind", NOISE_KINDS)
def test_decoys_depend_on_the_seed_and_not_on_names_order_or_target(kind):
    frame, y = make_frame(100), np.arange(100) % 2
    other = frame.assign(colour=frame.colour.map(dict(zip("abcde", "zyxwv", strict=True))))
    other = other.iloc[:, ::-1].set_axis(list("pqr"), axis=1)
    first, second, reseeded = (
        create_snapshot(from_frame(X, target, split="shuffled"), 2, seed, 5, kind)
        for X, target, seed in ((frame, y, 0), (other, np.sort(y), 0), (frame, y, 1))
    )
    decoys = [snapshot.problem.table.values[:, 3:] for snapshot in (first, second, reseeded)]
    np.testing.assert_array_equal(decoys[0], decoys[1])
    assert not np.array_equal(decoys[0], decoys[2], equal_nan=True)


@pytest.mark.parametrize("dependence", ["groups", "time"])
def test_a_corrupted_copy_keeps_the_dependence_between_rows(dependence):
    frame = make_frame(200).dropna()
    unit = np.repeat(np.arange(len(frame)), 10)
    frame = frame.iloc[unit].reset_index(drop=True)
    splitter = Splitter(groups=unit)
    if dependence == "time":
        splitter = Splitter(time=np.arange(len(unit), dtype=float), span=10)
    table, _ = build_decoys(frame, "corrupted", 3, splitter)
    control, _ = build_decoys(frame, "corrupted", 3)
    for name in table.columns[3:]:
        assert table[name].autocorr() > 0.7 > 0.55 > control[name].autocorr()


def test_a_sweep_reports_the_false_picks_of_each_kind(tmp_path):
    overrides = ["method=anova", "dataset=wdbc", "k=25", "noise=0,1.0"]
    study = compute_study(tmp_path, *QUICK, *overrides, f"noise_kind={','.join(NOISE_KINDS)}")
    false_picks = study.summary.set_index("protocol").false_picks
    assert len(false_picks) == 4 and false_picks.isna().sum() == 1
    for kind, suffix in zip(NOISE_KINDS, ("shuffled)", "corrupted)", "product)"), strict=True):
        label = f"noise=1.0 noise_kind={kind}"
        features = study.selections.feature[study.selections.protocol == label]
        assert false_picks[label] == pytest.approx(features.str.endswith(suffix).mean())
        assert (false_picks[label] > 0.1) == (kind != "shuffled")


def test_a_baseline_replays_its_kind(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "open_engine", lambda _, directory, __: InlineEngine(directory, []))
    overrides = [*QUICK, "method=anova", "dataset=wine", "noise=1.0", "noise_kind=products"]
    plan = plan_study([*overrides, output := f"output={tmp_path}"])
    with runner.Runner(plan, Console(quiet=True)) as cell_runner:
        baseline = record_baseline(plan, cell_runner, 3)
    (cell,) = replay_baseline(baseline, [output], None).cells.values()
    assert cell.data == plan.cells[0].data
    with pytest.raises(UsageError, match="noise_kind was products and is corrupted"):
        replay_baseline(baseline, [output, "noise_kind=corrupted"], None)


def test_only_another_kind_changes_the_protocol():
    assert "noise_kind" not in Protocol(noise=1.0).settings
    assert len({Protocol(noise=1.0, noise_kind=kind).key for kind in NOISE_KINDS}) == 3


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["noise=1", "noise_kind=product"], "nearest is 'products'"),
        (["noise_kind=corrupted"], "Add noise=1.0"),
    ],
)
def test_an_invalid_kind_is_rejected(tmp_path, overrides, message):
    with pytest.raises(UsageError, match=message):
        plan_study([f"output={tmp_path}", "method=anova", "dataset=wine", *overrides], None)
