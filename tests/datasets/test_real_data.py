import gzip

import arff
import numpy as np
import pandas as pd
import pytest
from openml_mock import MockOpenML

from fsbench.datasets import from_file, from_openml_task

LEFT_OUT = {
    "splice": ["Instance_name"],
    "MagicTelescope": ["ID"],
    "Diabetes130US": ["encounter_id", "patient_nbr"],
    "anneal": ["m", "marvi", "corr", "jurofm", "s", "p"],
    "sick": ["TBG"],
}


@pytest.fixture(scope="module")
def catalog(data_dir):
    return pd.read_csv(data_dir / "catalog.csv", index_col="name")


def test_every_dataset_has_the_counts_of_its_catalog(data_dir, catalog):
    for name, row in catalog.iterrows():
        data = from_file(data_dir / row.file, row.target)
        assert data.frame.shape[1] == row.features - len(LEFT_OUT.get(name, [])), name
        if name in LEFT_OUT:
            data = from_file(data_dir / row.file, row.target, keep=LEFT_OUT[name])
        found = (len(data.frame), len(data.nominal), data.frame.isna().sum().sum(), data.task)
        assert found == (row.rows, row.nominal, row.missing_cells, row.task), name
        assert row.task == "regression" or data.target.nunique() == row.classes, name


@pytest.mark.parametrize("name", ["credit-g", "vote", "soybean", "tecator", "fbis.wc"])
def test_arff_values_agree_with_liac_arff(data_dir, catalog, real, name):
    data = from_file(data_dir / catalog.file[name], catalog.target[name])
    X, y = real(name)
    pd.testing.assert_frame_equal(data.frame, X, check_categorical=False)
    assert list(data.target) == list(y)


def test_task_3_has_exactly_its_published_folds(data_dir, catalog, tmp_path):
    published = (data_dir / "openml/tasks/3/datasplits.arff").read_text()
    with MockOpenML() as server:
        server.add_dataset(
            3, gzip.decompress((data_dir / catalog.file["kr-vs-kp"]).read_bytes()).decode()
        )
        server.add_task(3, 3)
        server.pages["/splits"] = published
        data = from_openml_task(3, server=server.url, cache=str(tmp_path), snapshots=tmp_path)
    rows = pd.DataFrame(arff.loads(published)["data"], columns=["type", "row", "repeat", "fold"])
    assert len(data.splits) == 10
    for (fold, kind), part in rows.groupby(["fold", "type"]):
        np.testing.assert_array_equal(data.splits[int(fold)][kind == "TEST"], part["row"])
