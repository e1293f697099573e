"""A dataset as workers read it: encoded once, with any added noise, in a memory-mapped file."""

import math
import zlib
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from ...core.arrays import Floats, Ints, Split
from ...core.target import rank_classes
from ...datasets.dataset import Dataset
from ...methods.core.folds import get_strata
from ...methods.core.problem import Problem
from ...methods.core.table import as_table
from ..atomic_writes import write_atomically
from .decoys import add_decoys


@dataclass(frozen=True, eq=False)
class Snapshot:
    problem: Problem
    names: tuple[str, ...]
    """Added noise columns come last."""
    splits: tuple[Split, ...] | None
    """The outer folds, unless they are drawn anew for each repeat."""
    class_ranks: Ints
    """Each class's index when the labels are sorted, with an explicit positive class last."""

    @cached_property
    def name_codes(self) -> Floats:
        return np.array([zlib.crc32(name.encode()) for name in self.names], np.float64)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as temporary_path:
            joblib.dump(self, temporary_path)


@lru_cache(maxsize=1)
def load_snapshot(path: Path) -> Snapshot:
    snapshot: Snapshot = joblib.load(path, mmap_mode="r")
    return snapshot


def create_snapshot(
    dataset: Dataset, noise: float, seed: int, fold_count: int, noise_kind: str = "shuffled"
) -> Snapshot:
    table, names, splitter = as_table(dataset.frame), tuple(dataset.frame), dataset.splitter
    if noise:
        count = math.ceil(round(noise * len(names), 9))
        table, names = add_decoys(table, names, splitter, noise_kind, count, seed)
    covariates = None if dataset.covariates is None else as_table(dataset.covariates)
    y, class_count, positive, ranks = dataset.target, 0, 1, np.empty(0, np.int64)
    if dataset.task == "classification":
        # Classes are numbered by first appearance, so their labels cannot break a tie.
        codes, classes = pd.factorize(y)
        y, class_count = codes.astype(np.int64), len(classes)
        ranks = rank_classes(list(classes), dataset.explicit_positive)
        if class_count == 2:
            positive = [str(label) for label in classes].index(str(dataset.positive))
    else:
        y = y.to_numpy(np.float64, copy=True)
    problem = Problem(table, y, class_count, replace(splitter, official=None), covariates, positive)
    splits = None
    if not splitter.is_random:
        splits = tuple(splitter.make_folds(get_strata(problem), fold_count, seed))
    return Snapshot(problem, names, splits, ranks)
