"""Time and memory of loading a file, as it grows: python -m benchmarks.loading [--limits]."""

import argparse
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from rich.console import Console
from rich.table import Table

from fsbench.datasets import from_file

GROWTH = [(10_000, 100), (100_000, 100), (500, 2_000), (500, 20_000)]
LIMITS = [(1_000_000, 100), (500, 100_000)]


def write_table(path: Path, rows: int, columns: int) -> None:
    """Normal values to four decimals. Lines come from a pool, since formatting takes longest."""
    rng = np.random.default_rng(0)
    names = [f"x{j}" for j in range(columns)]
    pool = [",".join(map("{:.4f}".format, rng.normal(size=columns).tolist())) for _ in range(50)]
    with path.open("w") as file:
        if path.suffix == ".arff":
            file.writelines(["@relation r\n", *(f"@attribute {name} real\n" for name in names)])
            file.write("@attribute y {no,yes}\n@data\n")
        else:
            file.write(",".join([*names, "y"]) + "\n")
        file.writelines(f"{pool[i % 50]},{('no', 'yes')[i % 2]}\n" for i in range(rows))


def measure_loading(path: Path) -> tuple[float, float, tuple[int, int]]:
    """Processor seconds and added peak megabytes to load, describe and checksum a file."""
    resident, start = psutil.Process().memory_info().rss, time.process_time()
    data = from_file(path, "y")
    _ = data.describe(), data.checksum
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    return time.process_time() - start, (peak - resident) / 1e6, data.frame.shape


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limits", action="store_true", help="the two largest shapes instead")
    parser.add_argument("--format", choices=["csv", "arff"], default="csv")
    arguments = parser.parse_args()
    table = Table("rows", "columns", "file MB", "seconds", "peak MB", "ns a cell", "bytes a cell")
    for rows, columns in LIMITS if arguments.limits else GROWTH:
        fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        with TemporaryDirectory() as directory, fresh:
            path = Path(directory, f"table.{arguments.format}")
            write_table(path, rows, columns)
            seconds, peak, shape = fresh.submit(measure_loading, path).result()
            size, cells = path.stat().st_size / 1e6, rows * columns
        metrics = (size, seconds, peak, seconds * 1e9 / cells, peak * 1e6 / cells)
        table.add_row(*map("{:,}".format, shape), *map("{:,.1f}".format, metrics))
    Console().print(table)


if __name__ == "__main__":
    main()
