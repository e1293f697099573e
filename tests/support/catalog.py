"""Real datasets, read without fsbench's own readers so that tests of methods stand apart."""

import gzip
from functools import cache

import arff
import pandas as pd


@cache
def load_catalog_dataset(data_dir, name):
    row = pd.read_csv(data_dir / "catalog.csv", index_col="name").loc[name]
    path = data_dir / row.file
    if path.suffix == ".gz":
        content = arff.loads(gzip.decompress(path.read_bytes()).decode("latin-1"))
        frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
        frame = frame.astype(
            {n: "category" if isinstance(t, list) else float for n, t in content["attributes"]}
        )
    else:
        frame = pd.read_parquet(path)
    dropped = [] if pd.isna(row.columns_to_drop) else row.columns_to_drop.split(";")
    return frame.drop(columns=[row.target, *dropped]), frame[row.target]
