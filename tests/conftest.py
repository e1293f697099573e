import gc
import os
from pathlib import Path

import pytest

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)
# As in the command: collecting the imported libraries' objects again and again is slow.
gc.set_threshold(100_000)


@pytest.fixture(scope="session")
def data_dir():
    """The directory of real datasets, with its catalog.csv."""
    if not os.environ.get("FSBENCH_TEST_DATA"):
        pytest.skip("FSBENCH_TEST_DATA does not name a directory of real datasets")
    return Path(os.environ["FSBENCH_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def real(data_dir):
    """Load a dataset of the catalog by name, as (X, y)."""
    from catalog import load_catalog_dataset

    return lambda name: load_catalog_dataset(data_dir, name)
