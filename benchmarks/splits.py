"""The inference of splits: `python -m benchmarks.splits noise | signal | real | cost [SEED]`.

Results, on seeds that were not used to design the inference:

- noise: 100 tables of dependent noise (groups of 2 to 50 rows, series, panels and duplicates) all
  score within three standard errors of chance.
- signal: 100 tables of independent rows, with a useful category, year, rank or birth date under an
  identifier's name, all keep their score within 0.02.
- real: of 52 public tables, none is refused, 10 are blocked and 1 is grouped. The score of
  eeg-eye-state falls from 0.80 to 0.41.
- cost: from 150 x 5 to 1,000,000 x 20, inference takes at most 0.2% of a default study, and 50 to
  70 microseconds for each row from 10,000 rows on.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from fsbench.datasets import DataError, Dataset, from_file, from_frame, infer_split

from .commands import read_catalog, run_datasets
from .dependent_tables import Table, generate_noise, generate_signal

TABLE_COUNT = 100


def score_datasets(datasets: list[Dataset]) -> pd.DataFrame:
    """The score of all features in each fold, with a row for each dataset."""
    study = run_datasets(datasets, "method=all_features", "stability.resamples=0")
    return study.folds.groupby(["dataset", "fold"]).score.mean().unstack()


def load_tables(generate: Callable[[int], Table], seed: int) -> list[tuple[Table, Dataset]]:
    """Those that do not stop with a message."""
    loaded = []
    for index in range(seed, seed + TABLE_COUNT):
        table = generate(index)
        try:
            loaded.append((table, from_frame(table.frame, "y", name=str(index))))
        except DataError as error:
            print(f"{index} ({table.description}): {error}")
    return loaded


def measure_noise(seed: int = 10_000) -> None:
    """How many tables of dependent noise score within three standard errors of chance."""
    loaded = load_tables(generate_noise, seed)
    scores, passed_count = score_datasets([data for _, data in loaded]), 0
    for table, data in loaded:
        own = scores.loc[data.name]
        chance, error = 0.0, own.sem()
        if table.task == "classification":
            chance = 0.5
            if table.unit_labels is not None:  # That of a fair coin for each unit.
                error = np.sqrt((1 / np.bincount(table.unit_labels)).sum()) / 4
        if own.mean() <= chance + 3 * error:
            passed_count += 1
        else:
            print(f"{data.name} ({table.description}): {own.mean():.3f}, {data.split.describe()}")
    print(f"At chance: {passed_count}; stopped: {TABLE_COUNT - len(loaded)}; of {TABLE_COUNT}.")


def measure_signal(seed: int = 10_000) -> None:
    """How many tables of independent rows keep the score that they get with no inference."""
    loaded = load_tables(generate_signal, seed)
    plain = [
        from_frame(
            table.frame,
            "y",
            name=f"{data.name} plain",
            split="shuffled",
            keep=table.frame.columns.drop("y"),
        )
        for table, data in loaded
    ]
    scores = score_datasets([*(data for _, data in loaded), *plain]).mean(axis=1)
    passed_count = 0
    for table, data in loaded:
        if abs(change := scores[data.name] - scores[f"{data.name} plain"]) <= 0.02:
            passed_count += 1
        else:
            print(f"{data.name} ({table.description}): {change:+.3f}, {data.split.describe()}")
    print(f"Within 0.02: {passed_count}; stopped: {TABLE_COUNT - len(loaded)}; of {TABLE_COUNT}.")


def measure_real() -> None:
    """Each dataset of FSBENCH_TEST_DATA that is not shuffled, with its score under both splits."""
    datasets, shuffled = [], []
    for row in read_catalog().itertuples():
        try:
            data = from_file(row.path, row.target)
        except DataError as error:
            print(error)
            continue
        if data.splitter.kind != "shuffled":
            datasets.append(replace(data, name=row.Index))
            plain = from_file(row.path, row.target, split="shuffled")
            shuffled.append(replace(plain, name=f"{row.Index} shuffled"))
    scores = score_datasets([*datasets, *shuffled]).mean(axis=1)
    for data in datasets:
        both = f"{scores[data.name]:.3f} | {scores[f'{data.name} shuffled']:.3f}"
        print(f"| {data.name} | {data.splitter.kind} | {data.split.evidence} | {both} |")


def measure_cost() -> None:
    """The time of inference against that of a default study, and its growth with the rows."""
    for shape in (150, 5), (600, 20), (2000, 30), (100, 2000):
        data = _make_grouped_table(*shape)
        seconds = _time_call(lambda data=data: infer_split(data))
        study_seconds = _time_call(lambda data=data: run_datasets([infer_split(data)]))
        print(f"{shape}: {seconds:.2f} s, {seconds / study_seconds:.1%} of a default study")
    for row_count in 10_000, 100_000, 1_000_000:
        data = _make_grouped_table(row_count, 20)
        seconds = _time_call(lambda data=data: infer_split(data))
        print(
            f"{row_count:,} x 20: {seconds:.2f} s, {1e6 * seconds / row_count:.1f} µs for each row"
        )


def _make_grouped_table(row_count: int, width: int) -> Dataset:
    """Shuffled replicates with no identifier, which is the most work."""
    rng = np.random.default_rng(0)
    units = rng.permutation(row_count) // 5
    X = rng.normal(size=(row_count // 5, width))[units] + rng.normal(0, 0.1, (row_count, width))
    return Dataset("table", pd.DataFrame(X).add_prefix("x"), pd.Series(units % 2, dtype="category"))


def _time_call(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    commands = {
        "noise": measure_noise,
        "signal": measure_signal,
        "real": measure_real,
        "cost": measure_cost,
    }
    commands[command](*map(int, arguments))
