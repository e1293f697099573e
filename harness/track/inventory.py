"""The cells that a store holds under a study's name. Neither has to exist."""

from dataclasses import dataclass, field

from ..store_location import Location
from .connect import MissingStoreError
from .reader import open_existing_store, unpack_run
from .run_schema import Manifest
from .store import get_study_name, index_runs


@dataclass(frozen=True)
class Inventory:
    run_ids: dict[str, str] = field(default_factory=dict)
    """The run of each cell, by the cell's identity."""
    finished: frozenset[str] = frozenset()
    """The identities in `run_ids` that a finished command lists."""


def read_inventory(location: Location, study: str) -> Inventory:
    try:
        with open_existing_store(location) as store:
            runs = [
                run
                for experiment in store.list_studies()
                if get_study_name(experiment) == study
                for run in store.list_runs(experiment, records=True)
            ]
    except MissingStoreError:
        return Inventory()
    run_ids = {identity: run.id for identity, run in index_runs(runs, "cell").items()}
    manifests = (unpack_run(run, Manifest) for run in index_runs(runs, "summary").values())
    listed = frozenset(identity for manifest in manifests for identity in manifest.cells)
    return Inventory(run_ids, listed.intersection(run_ids))
