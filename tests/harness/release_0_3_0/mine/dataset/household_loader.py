import pandas as pd

from fsbench.datasets import from_frame


def load_households():
    return from_frame(pd.read_csv("data/households.csv"), "y")
