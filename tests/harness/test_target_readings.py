"""The positive class and leak suspects, from the dataset to methods and reports."""

import numpy as np
import pandas as pd
import pytest
from studies import QUICK, compute_study, write_files

from fsbench.datasets import from_frame
from fsbench.harness.cli.main import dispatch_command


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    sick = rng.random(200) < 0.3
    return pd.DataFrame(
        {
            "high_if_sick": sick + rng.normal(size=200),
            "high_if_well": ~sick + rng.normal(size=200),
            "billed": sick ^ (np.arange(200) < 4),
            "y": np.where(sick, "sick", "well"),
        }
    )


@pytest.mark.parametrize(("positive", "expected"), [(None, "well"), ("sick", "sick")])
def test_a_users_method_gets_an_explicit_positive_as_class_1(tmp_path, table, positive, expected):
    files = {
        "method/uplift.yaml": "_target_: uplift_scores.get_uplift",
        "uplift_scores.py": "def get_uplift(X, y): return X[y == 1].mean(0) - X[y == 0].mean(0)",
    }
    data = from_frame(table, "y", drop="billed", positive=positive)
    config_dir = write_files(tmp_path / "conf", files)
    study = compute_study(
        tmp_path, *QUICK, "method=uplift", "k=1", data=data, config_dir=config_dir
    )
    assert set(study.results[0].draws) == {(f"high_if_{expected}",)}


def test_a_near_copy_is_named_beside_the_result(tmp_path, table, capsys):
    table.to_csv(tmp_path / "trial.csv", index=False)
    output = f"{tmp_path}/results"
    overrides = ["dataset=file", f"dataset.path={tmp_path}/trial.csv", "dataset.target=y"]
    overrides += ["method=anova", f"output={output}"]
    caution = "Possible leak in trial: the target is (nearly) determined by billed."
    assert dispatch_command(["select", *overrides]) == 0
    assert caution in " ".join(capsys.readouterr().err.split())
    assert dispatch_command(["run", *overrides, *QUICK]) == 0
    capsys.readouterr()
    assert dispatch_command(["report", "--output", output]) == 0
    assert caution in " ".join(capsys.readouterr().out.split())
