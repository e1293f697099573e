"""How long commands take, and what the harness itself costs: `python -m benchmarks.waiting`.

Results in seconds, besides those in docs/performance.md:

    Command                                                            Seconds
    fsbench --help                                                     0.07
    One cell, in a new output                                          5.9
    One more cell whose method has negligible cost, tracking included  0.096
    Twelve costly cells, on one worker and on two                      75, 43: 1.7x

In the default study, the parent takes 0.60 GB and a worker 0.44 GB.
"""

import tempfile
from pathlib import Path

from .commands import run_command

CHEAP = ["method=variance", "dataset=linear", "dataset.rows=40", "evaluator=linear"]
COSTLY = ["method=boruta,genetic,rfe_forest,backward", "dataset=digits,wdbc,madelon_like"]


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)

        def time_study(name: str, *overrides: str) -> float:
            return run_command("run", f"output={directory / name}", *overrides).seconds

        print("| Command | Seconds |\n|---|--:|")
        print(f"| `fsbench --help` | {run_command('--help').seconds:.2f} |", flush=True)
        first = time_study("first", "dataset=wine", "protocol.folds=2", "stability.resamples=0")
        print(f"| Every method once, which compiles what is not yet compiled | {first:.0f} |")
        single = time_study("one", "method=mrmr", "dataset=wdbc")
        print(f"| One cell, in a new output | {single:.1f} |")
        cost = run_command("run", f"output={directory / 'default'}")
        memory = f"parent {cost.parent_gb:.2f} GB, a worker {cost.worker_gb:.2f} GB"
        print(f"| The default study ({memory}) | {cost.seconds:.0f} |", flush=True)
        print(f"| The same, fully cached | {time_study('default'):.1f} |", flush=True)
        few, many = (time_study(f"cheap{n}", *CHEAP, f"dataset.seed=range({n})") for n in (10, 110))
        print(f"| One more cell whose method costs next to nothing | {(many - few) / 100:.3f} |")
        for resamples in (10, 60):
            study = [*COSTLY, f"stability.resamples={resamples}"]
            one, two = (
                time_study(f"{resamples}-{n}", *study, f"engine.workers={n}") for n in (1, 2)
            )
            times = f"{one:.0f}, {two:.0f}: {one / two:.2f}x"
            print(f"| Twelve costly cells, {resamples} resamples, one worker and two | {times} |")


if __name__ == "__main__":
    main()
