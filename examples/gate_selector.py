"""Record a baseline for a selector, and check that the gate detects a regression."""

import subprocess
import sys
from pathlib import Path

FSBENCH = Path(sys.executable).with_name("fsbench")
CONFIG_DIRECTORY = f"--config-dir={Path(__file__).parent / 'conf'}"
STUDY = ["study=gate_selector", "method=median_gap", "dataset=linear", "evaluator=linear"]
CHECK = [FSBENCH, "check", "baseline.json", CONFIG_DIRECTORY, "--tolerance=runtime=inf"]

# Run these once, and commit baseline.json.
subprocess.run([FSBENCH, "run", CONFIG_DIRECTORY, *STUDY], check=True)
subprocess.run([FSBENCH, "baseline", "baseline.json"], check=True)

# Run this in CI. The exit status is 0 without a regression, and 1 with one.
print("Exit status, unchanged:", subprocess.run(CHECK).returncode)

# Per-class maxima are much noisier than medians, so this override simulates a bad commit.
print("Exit status, degraded:", subprocess.run([*CHECK, "method.quantile=1.0"]).returncode)
