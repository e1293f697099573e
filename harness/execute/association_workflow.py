"""A cell's workflow, extended by the metrics that need the data and so must be stored."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...core.arrays import Ints
from ..fingerprint import CodeFingerprinter
from ..protocol.snapshot import load_snapshot
from ..results import CellResult, Features
from .adjusted_stability import AdjustedStability
from .association import Associations
from .cell import CellWorkflow, Steps


def fingerprint_workflow_code() -> str:
    """Return a hash of this module and of those that it imports."""
    return CodeFingerprinter().fingerprint([__name__]).digest


class AssociationWorkflow(CellWorkflow):
    """Adds each fold's `redundancy` and the cell's `adjusted_stability` to the result."""

    def iter_steps(self) -> Steps:
        result = yield from super().iter_steps()
        return _load_table_metrics(self.cell.data.path).add_to_result(result)


@dataclass(frozen=True)
class _TableMetrics:
    associations: Associations
    stability: AdjustedStability
    column_indices: dict[str, int]

    def add_to_result(self, result: CellResult) -> CellResult:
        compute_redundancy = self.associations.compute_redundancy
        folds = tuple(
            replace(fold, redundancy=compute_redundancy(self._get_indices(fold.features)))
            for fold in result.folds
        )
        index = self.stability.compute_index(list(map(self._get_indices, result.draws)))
        return replace(result, folds=folds, adjusted_stability=index)

    def _get_indices(self, features: Features) -> Ints:
        return np.array([self.column_indices[name] for name in features], np.int64)


@lru_cache(maxsize=2)
def _load_table_metrics(path: Path) -> _TableMetrics:
    """A snapshot's name is a hash of its content, so the cached value is never stale."""
    snapshot = load_snapshot(path)
    associations = Associations(snapshot.problem.table)
    indices = {name: index for index, name in enumerate(snapshot.names)}
    return _TableMetrics(associations, AdjustedStability(associations), indices)
