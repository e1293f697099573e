"""A library that cannot be imported costs only the methods that need it."""

import pandas as pd
from studies import QUICK, compute_study, run_fsbench, write_files

FILES = {
    "method/own_xgboost.yaml": "_target_: xgboost.XGBClassifier\nn_estimators: 3",
    "method/own_lightgbm.yaml": "_target_: boosted_scores.score",
    "boosted_scores.py": "import lightgbm",
}
BROKEN_LIBRARIES = {
    "xgboost/__init__.py": "raise ValueError('Library not loaded: @rpath/libomp.dylib')",
    "lightgbm/__init__.py": "raise OSError('libgomp.so.1: cannot open shared object file')",
}


def test_methods_are_skipped_until_their_library_is_repaired(tmp_path):
    directory = write_files(tmp_path / "conf", FILES)
    broken = write_files(tmp_path / "site-packages", BROKEN_LIBRARIES)
    overrides = [*QUICK, "dataset=wine", "engine.workers=1", "method.trees=3"]
    methods = "method=anova,xgboost,shap,own_xgboost,own_lightgbm"
    arguments = ["--config-dir", directory, f"output={tmp_path}", *overrides, methods]
    done = run_fsbench("run", *arguments, env={"PYTHONPATH": str(broken)})
    assert done.returncode == 0, done.stderr
    cells = pd.read_csv(tmp_path / "default" / "cells.csv")
    assert cells.status.tolist() == ["ok", *["skipped"] * 4]
    assert cells.reason[1:4].str.contains("Cannot import xgboost. Run `brew install libomp`").all()
    assert cells.reason[4].startswith("Cannot import lightgbm")
    repaired = compute_study(
        tmp_path, *overrides, "method=xgboost,own_xgboost", config_dir=directory
    )
    assert repaired.cells.status.tolist() == ["ok", "ok"]
