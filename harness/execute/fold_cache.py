"""The data of the resamples that a worker has used most recently."""

from pathlib import Path

from ..protocol.resample import FoldData, Resample, build_fold_data
from ..protocol.snapshot import load_snapshot
from .clock import CLOCK

_MAX_CACHED_BYTES = 200e6
_fold_data_cache: dict[Resample, FoldData] = {}


def load_fold_data(resample: Resample, snapshot_directory: Path) -> FoldData:
    if resample not in _fold_data_cache:
        while (
            sum(kept.train.table.values.nbytes for kept in _fold_data_cache.values())
            > _MAX_CACHED_BYTES
        ):
            del _fold_data_cache[next(iter(_fold_data_cache))]
        with CLOCK.suspend():
            _fold_data_cache[resample] = build_fold_data(
                load_snapshot(snapshot_directory / resample.data), resample
            )
    return _fold_data_cache[resample]
