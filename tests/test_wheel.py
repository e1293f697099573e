import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = ("conf", "core", "datasets", "harness", "methods")


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    source = tmp_path / "source"
    for directory in PACKAGES:
        shutil.copytree(
            ROOT / directory, source / directory, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    files = (
        file for directory in PACKAGES for file in (source / directory).rglob("*") if file.is_file()
    )
    expected = {f"fsbench/{file.relative_to(source)}" for file in files}
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next((source / "dist").iterdir())) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("fsbench/")} == expected


def test_the_dependencies_are_just_what_the_source_imports():
    def name(requirement):
        return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-").removesuffix("-cpu")

    modules = set()
    for file in (file for directory in PACKAGES for file in (ROOT / directory).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    optional = {"dask", "dask_jobqueue", "distributed"}
    owners = packages_distributions()
    imported = [set(map(name, owners[m])) for m in modules - optional - sys.stdlib_module_names]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = set(map(name, project["dependencies"]))
    assert [own for own in imported if not own & declared] == []
    assert declared.difference(*imported) == set()
