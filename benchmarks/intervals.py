"""Coverage and bias of the score that `fit` reports, against a large fresh sample.

    python -m benchmarks.intervals [COUNT] [FIRST_SEED] [OVERRIDE...]

Each simulated table has 50 to 1,000 rows and 20 to 5,000 correlated columns, both log-uniform.
Five columns carry a linear and a quadratic signal, from none to strong. A third of the tables have
units of 2 to 6 rows, which share part of their features and noise. Half have a binary target. The
true score is the fitted model's on 20,000 rows of new units.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from rich.console import Console
from sklearn.metrics import balanced_accuracy_score, r2_score

from fsbench.core.arrays import Ints
from fsbench.harness.execute.runner import Runner
from fsbench.harness.fit.procedure import fit_plan, plan_fit

_FRESH_ROWS, _SIGNAL_COLUMNS = 20_000, 5


@dataclass(frozen=True)
class Simulation:
    seed: int
    row_count: int
    column_count: int
    unit_size: int
    signal: float
    threshold: float | None
    """None for regression."""

    def sample_table(self, row_count: int, columns: Ints, stream: int) -> pd.DataFrame:
        """`columns` start with the signal's. Each ten consecutive ones share a factor."""
        rng, units = (
            np.random.default_rng([self.seed, stream]),
            np.arange(row_count) // self.unit_size,
        )

        def sample_normal(count: int) -> np.ndarray:
            shared = rng.normal(size=(row_count, count))[units]
            return np.asarray((shared + rng.normal(size=(row_count, count))) / 2**0.5)

        blocks = pd.factorize(columns // 10)[0]
        X = 0.5 * sample_normal(blocks.max() + 1)[:, blocks] + 0.75**0.5 * sample_normal(
            len(columns)
        )
        effect = X[:, :4] @ [0.6, -0.5, 0.4, -0.3] + 0.4 * (X[:, 4] ** 2 - 1)
        y = self.signal * effect + sample_normal(1)[:, 0]
        frame = pd.DataFrame(X, columns=[f"x{j}" for j in columns])
        target = y if self.threshold is None else np.where(y > self.threshold, "case", "control")
        return frame.assign(unit=units, y=target)


def draw_simulation(seed: int) -> Simulation:
    rng = np.random.default_rng([seed, 0])
    rows, columns = np.exp(rng.uniform(np.log([50, 20]), np.log([1000, 5000]))).round()
    unit_size = int(rng.integers(2, 7)) if seed % 3 == 0 else 1
    threshold = rng.uniform(0, 0.8) if seed % 2 else None
    return Simulation(
        seed, int(rows), int(columns), unit_size, rng.choice([0, 0.5, 1, 2, 4]), threshold
    )


def measure_intervals(seeds: range, overrides: Sequence[str]) -> pd.DataFrame:
    rows, runner = [], None
    with TemporaryDirectory() as output:
        for simulation in map(draw_simulation, seeds):
            frame = simulation.sample_table(
                simulation.row_count, np.arange(simulation.column_count), 1
            )
            roles = "groups=unit" if simulation.unit_size > 1 else "drop=unit"
            options = [
                f"output={output}",
                "dataset.target=y",
                f"dataset.{roles}",
                "stability.resamples=0",
            ]
            plan = plan_fit([*options, *overrides], None, frame, lambda text: None)
            runner = runner or Runner(plan, Console(quiet=True))
            model = fit_plan(plan, runner)
            used = np.union1d(range(_SIGNAL_COLUMNS), [int(name[1:]) for name in model.features_])
            fresh = simulation.sample_table(_FRESH_ROWS, used.astype(np.int64), 2)
            metric = r2_score if simulation.threshold is None else balanced_accuracy_score
            truth = metric(fresh.y, model.predict(fresh))
            rows.append((*vars(simulation).values(), model.score_, *model.score_interval_, truth))
            print(*rows[-1], sep=",", file=sys.stderr)
        if runner:
            runner.__exit__()
    return pd.DataFrame(rows, columns=[*vars(simulation), "score", "low", "high", "truth"])


def main(arguments: Sequence[str]) -> None:
    count, first = (int(text) for text in [*arguments[:2], *("200", "0")[len(arguments) :]])
    table = measure_intervals(range(first, first + count), arguments[2:])
    table = table.assign(
        coverage=table.truth.between(table.low, table.high),
        bias=table.score - table.truth,
        width=table.high - table.low,
    )
    parts = {
        "all": table,
        "grouped": table[table.unit_size > 1],
        "no signal": table[table.signal == 0],
    }
    parts |= {"regression": table[table.threshold.isna()], "classification": table.dropna()}
    for name, part in parts.items():
        means = part[["coverage", "bias", "width"]].mean().items()
        print(
            f"{name:<15}{len(part):>4} tables",
            *(f"{key} {value:.3f}" for key, value in means),
            sep="  ",
        )


if __name__ == "__main__":
    main(sys.argv[1:])
