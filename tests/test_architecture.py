import ast
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest
from studies import QUICK, compute_study, write_files

ROOT = Path(__file__).parent.parent
PACKAGES = ("conf", "core", "datasets", "harness", "methods")
SOURCES = [file.relative_to(ROOT) for name in PACKAGES for file in (ROOT / name).rglob("*.py")]


@cache
def list_imports(file):
    """Return every dotted name that `file` imports, in functions and for typing too."""
    package, names = ".".join(("fsbench", *file.parent.parts)), []
    for node in ast.walk(ast.parse((ROOT / file).read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{base}.{alias.name}" for alias in node.names]
    return names


def find_importers(module):
    return {
        file
        for file in SOURCES
        if any(f"{name}.".startswith(f"{module}.") for name in list_imports(file))
    }


@pytest.mark.parametrize(
    ("module", "allowed"),
    [
        ("hydra", ["harness/plan"]),
        ("omegaconf", ["harness/plan", "harness/instantiation.py"]),
        ("mlflow", ["harness/track"]),
        ("distributed", ["harness/execute"]),
        ("openml", ["datasets/remote"]),
        ("fsbench.harness", ["harness"]),
        ("fsbench.methods", ["harness", "methods"]),
        ("fsbench.datasets", ["harness", "datasets"]),
        ("fsbench.harness.execute.scheduler", ["harness/execute/runner.py"]),
        ("fsbench.harness.execute.engine.open_engine", ["harness/execute/runner.py"]),
    ],
)
def test_only_the_allowed_paths_import_a_module(module, allowed):
    importers = find_importers(module)
    assert importers
    assert not [file for file in importers if not any(map(file.is_relative_to, allowed))]


@pytest.mark.parametrize(
    ("stage", "expected"),
    [
        ("protocol", set()),
        ("plan", {"protocol"}),
        ("measure", set()),
        ("execute", {"protocol", "plan"}),
        ("fit", {"plan", "execute", "protocol", "report"}),
        ("track", {"measure", "fit"}),
        ("report", {"measure"}),
        ("gate", {"protocol", "plan", "execute", "measure", "report"}),
    ],
)
def test_a_stage_imports_only_earlier_stages(stage, expected):
    stages = {file.parts[1] for file in SOURCES if file.parent.parent == Path("harness")}
    imported = {
        other
        for other in stages - {stage}
        for file in find_importers(f"fsbench.harness.{other}")
        if file.is_relative_to(f"harness/{stage}")
    }
    assert imported == expected


def test_the_modules_of_the_harness_have_no_import_cycle():
    files = {
        ".".join(("fsbench", *file.with_suffix("").parts)): file
        for file in SOURCES
        if file.is_relative_to("harness")
    }
    graph = {
        module: {name for full in list_imports(file) for name in (full, full.rpartition(".")[0])}
        for module, file in files.items()
    }
    TopologicalSorter(graph).prepare()  # Raises CycleError, which lists the cycle.


def test_automatic_sizing_and_the_selector_base_class_have_no_static_dependency():
    assert Path("methods/auto_size.py") not in find_importers("fsbench.methods.core.base")
    # A static import would add the models to the cache key of every fixed-size selection.
    assert not find_importers("fsbench.methods.auto_size")


def test_a_worker_that_has_run_tasks_has_loaded_no_code_of_the_parent(tmp_path):
    files = {
        "method/probe.yaml": """
            _target_: module_probe.score_features
            function: {_target_: hydra.utils.get_method, path: sklearn.feature_selection.f_classif}
            """,
        "method/module_probe.py": """
            import sys

            def score_features(X, y, function):
                with open(__file__ + ".log", "a") as log:
                    print(*sys.modules, file=log)
                return function(X, y)[0]
            """,
    }
    # The one worker evaluates the first dataset's subsets before the last dataset's selections.
    overrides = ["method=anova,probe", "dataset=wine,wdbc,monk1", "engine.workers=1"]
    config_dir = write_files(tmp_path / "conf", files)
    study = compute_study(tmp_path, *QUICK, *overrides, config_dir=config_dir, inline=False)
    assert set(study.cells.status) == {"ok"}
    loaded = set((config_dir / "method/module_probe.py.log").read_text().split())
    assert {"fsbench.harness.execute.worker", "fsbench.methods.models.linear"} <= loaded
    stages = (f"fsbench.harness.{name}" for name in ("plan", "track", "report", "measure", "gate"))
    assert not {"hydra", "omegaconf", "mlflow", "matplotlib", *stages} & loaded


def test_the_dask_side_of_a_worker_imports_no_planning_code():
    script = "import sys, fsbench.harness.execute.remote; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-Pc", script], text=True).split()
    assert "fsbench.harness.execute.worker_process" in loaded
    assert not {"hydra", "omegaconf", "fsbench.harness.plan"} & set(loaded)
