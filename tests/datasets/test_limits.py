"""Tables past the limits are refused by a process that has too little memory to hold them."""

import gzip
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from fsbench.datasets import DataError, from_frame, linear

CAPPED = """
import resource, sys
import psutil
from fsbench.datasets import DataError, from_file
room = psutil.Process().memory_info().vms + 3 * 2**30
resource.setrlimit(resource.RLIMIT_AS, (room, room))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in sys.argv[1:]:
    try:
        from_file(path, "y")
    except DataError as error:
        print(error)
"""


def repeated(path, head, block, times):
    path.write_bytes(gzip.compress(head) + gzip.compress(block) * times)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_huge_files_are_refused_under_a_cap(tmp_path):
    repeated(tmp_path / "rows.csv.gz", b"x,y\n", b"1,0\n" * 10**6, 1500)
    repeated(tmp_path / "cells.csv.gz", b"x," * 999 + b"y\n", (b"," * 999 + b"\n") * 4000, 1500)
    repeated(tmp_path / "line.csv.gz", b"x,y\n", b"1" * 4 * 10**6, 1500)
    (tmp_path / "columns.csv").write_text(("x," * 1_000_001 + "y\n") * 2)
    attributes = "".join(f"@attribute x{j} real\n" for j in range(10_000))
    (tmp_path / "sparse.arff").write_text(f"@relation r\n{attributes}@data\n" + "{}\n" * 10**5)
    parquet.write_table(pa.table({"y": pa.nulls(10**7 + 1)}), tmp_path / "rows.parquet")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "y"
    book.save(tmp_path / "far.xlsx")
    paths = list(tmp_path.iterdir())
    output = subprocess.check_output([sys.executable, "-c", CAPPED, *paths], text=True)
    assert ["limit" in line for line in output.splitlines()] == [True] * len(paths), output


def test_a_generator_refuses_before_it_allocates():
    with pytest.raises(DataError, match="cells, and the limit"):
        linear(rows=10**7, noise_columns=10**5)


def test_too_many_levels_are_refused():
    table = pd.DataFrame({"x": np.arange(100_001), "y": np.arange(100_001) % 2})
    with pytest.raises(DataError, match=r"100,001 levels.*dataset\.drop"):
        from_frame(table, "y", nominal="x")
