"""Every script in examples/ runs in an empty working directory and prints its result."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parent.parent / "examples").glob("*.py"))
EXPECTED_OUTPUT = {
    "benchmark_method": [r"wine +median_gap +ok +0\.[89]", r"linear +median_gap +ok"],
    "compare_methods": [r"mrmr +0\.9\d* +5\.0", r"Selected: \['[^]]*worst"],
    "gate_selector": ["Exit status, unchanged: 0", "Exit status, degraded: 1"],
    "selector_in_pipeline": ["Selected: .*flavanoids", r"Test accuracy: (0\.9|1\.0)"],
}


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_an_example_prints_its_result(script, tmp_path):
    process = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    for pattern in EXPECTED_OUTPUT[script.stem]:
        assert re.search(pattern, process.stdout), process.stdout
