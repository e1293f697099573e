"""Every method on every shape, as a study: `python -m benchmarks.interfaces [SHAPES [METHODS]]`.

Each shape runs once through `run_study`, in this process, and once through the command, which also
pays for its imports. Each has an output of its own, so nothing is cached. The study is the least
that still selects on real rows and scores the result: two folds, and one tree as the evaluator.
Words after METHODS are further overrides. An empty METHODS means all.

Wall time on a busy machine:

    Data            run_study, s  The command, s
    wdbc            6             10
    bank-marketing  46            52
    Diabetes130US   148           168
    Prostate-GE     16            18
    genes           44            33
    splice          17            20
    PCMAC           104           79
    arrhythmia      13            17
    tecator         12            12
"""

import sys
import tempfile
from pathlib import Path

import psutil

from fsbench.harness import load_study, run_study
from fsbench.harness.measure.study import Study
from fsbench.harness.plan.repository import ConfigRepository

from .breadth import SHAPES
from .commands import Cost, measure_process, read_catalog, run_command, write_catalog_configs

MINIMAL_OVERRIDES = ["protocol.folds=2", "stability.resamples=0", "evaluator=tree", "curve=[]"]
SOME_CELLS_FAILED = 1


def format_row(shape: str, interface: str, cost: Cost, study: Study) -> str:
    spent = {cell.method.label: sum(f.runtime_s for f in cell.folds) for cell in study.results}
    slowest = max(spent, key=spent.__getitem__)
    others = [f"{c.method.label}: {c.status}" for c in study.results if c.status != "ok"]
    return (
        f"| {shape} | {interface} | {cost.seconds:.1f} | {sum(spent.values()):.1f} "
        f"| {slowest}, {spent[slowest]:.1f} | {cost.worker_gb:.2f} "
        f"| {len(spent) - len(others)} | {', '.join(others)} |"
    )


def collect_selections(study: Study) -> dict[str, list[object]]:
    return {cell.method.label: [fold.features for fold in cell.folds] for cell in study.results}


def main(shapes: str = SHAPES, methods: str = "", *overrides: str) -> None:
    study = [
        *MINIMAL_OVERRIDES,
        f"method={methods or ','.join(ConfigRepository().list_options('method'))}",
        *overrides,
    ]
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        configs = write_catalog_configs(directory / "conf")
        # Untimed, so that the first shape pays for no compilation.
        run_study([*study, "dataset=wine", f"output={directory / 'warm'}"], quiet=True)
        print("| Shape | Through | Wall, s | Selecting, s | Slowest | Worker, GB | Ok | Not ok |")
        print("|---|---|--:|--:|---|--:|--:|---|")
        differing = []
        for shape in shapes.split(","):
            arguments = [*study, f"dataset={'real_' * (shape in read_catalog().index)}{shape}"]
            first, second = (directory / shape / name for name in ("python", "command"))
            with measure_process(psutil.Process()) as cost:
                called = run_study([*arguments, f"output={first}"], config_dir=configs, quiet=True)
            print(format_row(shape, "`run_study`", cost, called), flush=True)
            run = ["run", "--config-dir", configs, *arguments, f"output={second}"]
            cost = run_command(*run, statuses=(0, SOME_CELLS_FAILED))
            typed = load_study(second)
            print(format_row(shape, "the command", cost, typed), flush=True)
            if collect_selections(called) != collect_selections(typed):
                differing.append(shape)
    print(f"\nShapes on which the two chose different columns: {', '.join(differing) or 'none'}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
