"""Digests of a dataset's content and folds, by which cells match those of the reference study.

Exports store them, so they must not depend on a library's version, the machine or the file format.
"""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.arrays import Floats
from ...datasets.dataset import Dataset
from ...methods.core.table import Table
from ..protocol.resample import Resample, get_row_indices
from ..protocol.snapshot import Snapshot

_BLOCK_CELLS = 200_000
_IGNORED_BITS = 20
"""Of a float64's mantissa, which leaves 9 digits: parsers of decimals differ in the last bit."""


def compute_content_digest(dataset: Dataset, snapshot: Snapshot) -> str:
    """Hash the columns, the target and the positive class, but not column order or level names."""
    problem = snapshot.problem
    tables = [(problem.table, snapshot.names)]
    if problem.covariates is not None and dataset.covariates is not None:
        tables.append((problem.covariates, tuple(dataset.covariates)))
    digest = hashlib.sha256(f"classes={problem.n_classes}".encode())
    for table, names in tables:
        digest.update(b"".join(sorted(_iter_column_digests(table, names))) + b"|")
    digest.update(_round_to_bits(np.asarray(problem.y, np.float64)).tobytes())
    if dataset.positive is not None:
        digest.update((dataset.target.astype(str) == dataset.positive).to_numpy(bool).tobytes())
    return digest.hexdigest()[:32]


def compute_folds_digest(snapshot: Snapshot, seed: int, fold_count: int, repeats: int) -> str:
    """Hash the training and test rows of every outer fold."""
    digest = hashlib.sha256()
    for index in range(fold_count * repeats):
        for rows in get_row_indices(snapshot, Resample("", "fold", index, seed, fold_count)):
            digest.update(np.r_[len(rows), np.sort(rows)].astype("<i8").tobytes())
    return digest.hexdigest()[:32]


def _iter_column_digests(table: Table, names: Sequence[str]) -> Iterator[bytes]:
    step = max(1, _BLOCK_CELLS // len(table.values))
    for start in range(0, len(names), step):
        part = slice(start, start + step)
        columns, is_nominal = np.array(table.values[:, part].T, order="C"), table.levels[part] > 0
        for index in np.flatnonzero(is_nominal):
            columns[index] = pd.factorize(columns[index])[0]
        for name, kind, bits in zip(names[part], is_nominal, _round_to_bits(columns), strict=True):
            header = f"{int(kind)}{name}".encode(errors="backslashreplace")
            yield hashlib.sha256(header + bits.tobytes()).digest()


def _round_to_bits(values: Floats) -> NDArray[np.uint64]:
    """Return little-endian integers, with one for every NaN and one for both zeros."""
    bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
    return np.asarray((bits + 2 ** (_IGNORED_BITS - 1)) >> _IGNORED_BITS, "<u8")
