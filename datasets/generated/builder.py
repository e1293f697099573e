"""What all generators share: redundant and noise columns, label noise, and shuffling."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..cleaning.inferred_split import infer_split
from ..dataset import DataError, Dataset
from ..limits import check_size
from ..parameters import check_choice, check_integer, check_number

Array = NDArray[Any]

COPY_CORRELATION = 0.8


@dataclass(frozen=True)
class Block:
    """Columns of one role. Floats are numeric, and integers are the levels of nominal columns."""

    names: Sequence[str]
    values: Array
    """One row for each column."""


def build_block(prefix: str, values: Array) -> Block:
    return Block([f"{prefix}_{j + 1}" for j in range(len(values))], values)


class TableBuilder:
    """The parameters that every generator takes, checked.

    Each part draws from its own stream, so a sweep over `noise_columns`, `redundant` or
    `label_noise` leaves the relevant columns as they were.
    """

    def __init__(
        self,
        relevant: int,
        *,
        rows: int = 500,
        redundant: int = 0,
        noise_columns: int = 0,
        label_noise: float = 0.0,
        shuffle: bool = True,
        split: str = "shuffled",
        seed: int = 0,
    ) -> None:
        self.relevant = check_integer("relevant", relevant, 1)
        self.rows = check_integer("rows", rows, 10)
        self.redundant = check_integer("redundant", redundant)
        self.noise_columns = check_integer("noise_columns", noise_columns)
        self.label_noise = check_number("label_noise", label_noise)
        check_choice("shuffle", shuffle, (True, False))
        self.shuffle, self.split = shuffle, split
        check_size(self.rows, self.relevant + self.redundant + self.noise_columns)
        streams = np.random.default_rng(check_integer("seed", seed)).spawn(5)
        self.signal_rng, self.copy_rng, self.noise_rng, self._label_rng, self._order_rng = streams

    @property
    def shape(self) -> tuple[int, int]:
        return self.relevant, self.rows

    @property
    def noise_shape(self) -> tuple[int, int]:
        return self.noise_columns, self.rows

    def build_redundant_block(self, signal: Array, correlation: float = COPY_CORRELATION) -> Block:
        """Blurred copies of the relevant columns in turn, which add nothing to the originals."""
        originals = signal[np.arange(self.redundant) % len(signal)]
        if signal.dtype.kind == "f":
            blur = self.copy_rng.normal(size=originals.shape) * originals.std(axis=1, keepdims=True)
            values = correlation * originals + np.sqrt(1 - correlation**2) * blur
        else:
            kept = self.copy_rng.random(originals.shape) < correlation
            values = np.where(kept, originals, self.copy_rng.permuted(originals, axis=1))
        return build_block("redundant", values)

    def finish(self, name: str, y: Array, truth: Sequence[Block], rest: Sequence[Block]) -> Dataset:
        blocks = [block for block in (*truth, *rest) if len(block.names)]
        frame = pd.concat(map(_as_frame, blocks), axis=1)
        if self.shuffle:
            frame = frame.take(self._order_rng.permutation(frame.shape[1]), axis=1)
        target = pd.Series(self._add_label_noise(y), name="target")
        if target.nunique() < 2:
            raise DataError(f"All {self.rows} rows of {name} have one class. Raise dataset.rows.")
        relevant = tuple(column for block in truth for column in block.names)
        dataset = Dataset(name, frame, target, relevant=relevant, source="generated")
        return infer_split(dataset, self.split)

    def _add_label_noise(self, y: Array) -> Any:
        """Move that share of rows to another class, or add that many standard deviations."""
        if y.dtype.kind == "f":
            return y + self.label_noise * y.std() * self._label_rng.normal(size=len(y))
        fraction = check_number("label_noise", self.label_noise, 0, 1)
        y, classes = y.astype(np.int64), max(2, int(y.max()) + 1)
        wrong = self._label_rng.permutation(len(y))[: round(fraction * len(y))]
        y[wrong] = (y[wrong] + self._label_rng.integers(1, classes, len(wrong))) % classes
        return pd.Categorical(y)


def _as_frame(block: Block) -> pd.DataFrame:
    if block.values.dtype.kind == "f":
        return pd.DataFrame(block.values.T, columns=block.names, copy=False)
    columns = map(pd.Categorical, block.values.astype(np.int64))
    return pd.DataFrame(dict(zip(block.names, columns, strict=True)))
