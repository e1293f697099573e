"""Measure how often the gate raises a false alarm, and how often it catches an injected fault.

python -m benchmarks.gate alarms [CHECKS]    unchanged code under other method seeds
python -m benchmarks.gate first | fresh      a set of injected faults
python -m benchmarks.gate smallest           the smallest drop in score that the default study shows

docs/gate.md has the rates. They use the default tolerances and a small study: nine methods, five of
them randomised, on four datasets, with two evaluators and small forests, while other programs
compete for both cores. The two faults that pass are mRMR with 2 bins instead of 5, and an ANOVA
that merges classes. They cost 0.04 and 0.02 of score on one dataset each, but too unevenly over the
folds to be significant after the correction.

`smallest` measures each method's variance between seeds on the default datasets, simulates checks
with an equal drop in every fold, and corrects for 2,365 comparisons. These drops are detected with
80% power, where 0.011 is the first step above the tolerance:

    Method                On all ten datasets  On one dataset: median  On one dataset: worst
    mrmr (deterministic)  0.011                0.011                   0.011
    relieff               0.011                0.011                   0.030
    lasso                 0.013                0.012                   0.100
    forest                0.013                0.018                   0.075
    stability_selection   0.025                0.040                   0.200
"""

import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from statistics import NormalDist

import numpy as np
from rich.console import Console

from fsbench.harness.execute.runner import Runner
from fsbench.harness.gate.check import check_baseline, is_suspect
from fsbench.harness.gate.compare import compare_samples, repeat_rows
from fsbench.harness.gate.criteria import parse_tolerances
from fsbench.harness.gate.findings import format_row
from fsbench.harness.gate.record import record_baseline
from fsbench.harness.gate.replay import replay_baseline
from fsbench.harness.gate.sample import Sample
from fsbench.harness.measure.paired import ALPHA
from fsbench.harness.plan.plan import plan_study
from fsbench.harness.plan.repository import ConfigRepository

from . import gate_faults

STUDY = [
    "method=random,anova,mrmr,jmi,cmim,relieff,lasso,forest,boruta",
    "dataset=wine,wdbc,monk1,friedman1",
    "dataset.rows=200",
    "evaluator=[linear,knn]",
    "per_method={forest:{trees:20},boruta:{trees:10,rounds:20}}",
    "engine.workers=1",
]
"""Five of the nine methods are random. Small forests make them more so, and the checks quick."""
TOLERANCES, SEEDS = parse_tolerances(), 5
DROPS = np.array([11, 13, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200]) / 1000


@contextmanager
def open_gate():
    """A function that checks the study under a method seed, with or without a fault.

    It is the command's own check, but the plan and the worker serve all calls.
    """
    with tempfile.TemporaryDirectory() as output:
        plan = plan_study([*STUDY, f"output={output}"])
        with Runner(plan, Console(quiet=True)) as runner:
            baselines = {}

            def run_check(seed, fault=None, baseline_seed=0):
                if baseline_seed not in baselines:
                    cells = [set_method_seed(cell, baseline_seed) for cell in plan.cells]
                    baselines[baseline_seed] = record_baseline(
                        replace(plan, cells=cells), runner, SEEDS
                    )
                cells = {
                    k: inject_fault(set_method_seed(c, seed), fault)
                    for k, c in replay.cells.items()
                }
                baseline = baselines[baseline_seed]
                return check_baseline(baseline, replace(replay, cells=cells), runner, TOLERANCES)

            baselines[0] = record_baseline(plan, runner, SEEDS)
            replay = replay_baseline(baselines[0], [f"output={output}"], None)
            yield run_check


def set_method_seed(cell, seed):
    return replace(cell, method=replace(cell.method, seed=seed)) if cell.method.seeded else cell


def inject_fault(cell, fault):
    if fault is None or cell.method.name != fault.method:
        return cell
    return replace(
        cell, component=replace(cell.component, config=cell.component.config | fault.config)
    )


def count_false_alarms(checks="100"):
    """No two checks share a seed, and a new baseline is recorded for every 25."""
    raised = 0
    with open_gate() as run_check:
        for i in range(int(checks)):
            verdict = run_check(1000 + 10 * i, baseline_seed=i // 25 * 10)
            raised += bool(verdict.regressions)
            least = min(
                (c.p for c in verdict.changes if c.exceeds_tolerance and c.loss > 0), default=1
            )
            found = [format_row(finding) for finding in verdict.regressions]
            print(i, f"{len(verdict.rerun)} cells again, least p {least:.3f}", *found, flush=True)
    print(f"{raised} of {checks} checks raised an alarm.")


def count_detected_faults(faults):
    """A fault counts as caught if its own method is named. The method seed changes as well."""
    caught = 0
    with open_gate() as run_check:
        for i, fault in enumerate(faults):
            found = [format_row(finding) for finding in run_check(500 + 10 * i, fault).regressions]
            own = Counter(r[2] for r in found if r[0].split("(")[0] == fault.method)
            caught += bool(own)
            wrongly = len(found) - own.total()
            outcome = f"{', '.join(own) or 'MISSED'}{f' ({wrongly} false)' * bool(wrongly)}"
            print(f"{fault.method:8} {fault.description:42} {outcome}", flush=True)
    print(f"{caught} of {len(faults)} faults were caught.")


def estimate_smallest_drop():
    """The least drop in every fold's score that is caught four times in five.

    Some methods run on the default datasets, for their noise between seeds. Checks are then
    simulated with that noise, and corrected as if every comparison of the default study varied.
    """
    names = "mrmr,relieff,lasso,stability_selection,forest"
    with tempfile.TemporaryDirectory() as output:
        study = [f"method={names}", "stability.resamples=0", "engine.workers=1"]
        plan = plan_study([*study, f"output={output}"])
        with Runner(plan, Console(quiet=True)) as runner:
            baseline = record_baseline(plan, runner, SEEDS)
    comparisons = (
        len(ConfigRepository().list_options("method"))
        * (len(baseline.checksums) + 1)
        * len(TOLERANCES)
    )
    z_threshold = -NormalDist().inv_cdf(ALPHA / 2 / comparisons)
    print(f"{comparisons} comparisons need z = {z_threshold:.2f}.")
    for label, method in baseline.methods.items():
        scores = {name: repeat_rows(c.values["score"], SEEDS) for name, c in method.cells.items()}
        power = np.array(
            [np.mean(simulate_checks(scores, drop, z_threshold), axis=0) for drop in DROPS]
        )
        pooled, *cells = (min(DROPS[column >= 0.8], default=np.inf) for column in power.T)
        worst = list(scores)[np.argmax(cells)]
        print(
            f"{label:20} on all datasets {pooled:.3f}; on one: median {np.median(cells):.3f}, "
            f"at worst {max(cells):.3f} ({worst})"
        )


def simulate_checks(scores, drop, z_threshold, trials=100):
    """For each trial, whether the pooled comparison and each dataset's would raise the alarm."""
    rng = np.random.default_rng(0)
    noise = {name: np.std(rows, axis=0, ddof=1) for name, rows in scores.items()}

    def simulate_runs(count, mean):
        drawn = {name: rng.normal(mean, sd, (count, len(sd))) for name, sd in noise.items()}
        return {("", name): Sample("ok", {"score": rows.tolist()}) for name, rows in drawn.items()}

    def simulate_check():
        old = simulate_runs(SEEDS, 0)
        first, again = (
            compare_samples(old, simulate_runs(n, -drop), SEEDS, TOLERANCES) for n in (1, SEEDS)
        )
        return [
            is_suspect(a) and b.exceeds_tolerance and b.z > z_threshold
            for a, b in zip(first, again, strict=True)
        ]

    return [simulate_check() for _ in range(trials)]


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["alarms", *more]:
            count_false_alarms(*more)
        case ["first" | "fresh" as name]:
            count_detected_faults(getattr(gate_faults, name.upper()))
        case ["smallest"]:
            estimate_smallest_drop()
        case _:
            sys.exit(__doc__)
