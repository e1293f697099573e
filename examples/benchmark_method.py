"""Benchmark the method of conf/method/median_gap.yaml against built-in methods."""

from pathlib import Path

from fsbench.harness import run_study

study = run_study(
    [
        "study=benchmark_method",
        "method=median_gap,anova,random",
        "dataset=wine,linear",
        "evaluator=linear",
    ],
    config_dir=Path(__file__).parent / "conf",
)
print(study.cells[["dataset", "method", "status", "score", "lift", "stability"]].round(3))
print("Report: results/benchmark_method/report.html")
