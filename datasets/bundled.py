"""The real tables that ship inside scikit-learn, and so need no network."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_wine

from .cleaning.inferred_split import infer_split
from .dataset import Dataset
from .parameters import check_choice

_LOADERS = {
    "wdbc": load_breast_cancer,
    "wine": load_wine,
    "digits": load_digits,
    "diabetes": load_diabetes,
}


def from_sklearn(table: str, split: str = "shuffled") -> Dataset:
    """Load a real table that ships with scikit-learn.

    Parameters
    ----------
    table : {"wdbc", "wine", "digits", "diabetes"}
        The name of the table.
    split : {"auto", "shuffled", "blocked", "grouped"}, default="shuffled"
        As `dataset.split`.

    Returns
    -------
    Dataset
        The table, with its target and its split.

    Examples
    --------
    >>> from fsbench.datasets import from_sklearn
    >>> from_sklearn("wine").frame.shape
    (178, 13)
    """
    check_choice("table", table, list(_LOADERS))
    bunch = _LOADERS[table]()
    frame = pd.DataFrame(bunch.data, columns=list(map(str, bunch.feature_names)), dtype=np.float64)
    if "target_names" in bunch:
        target = pd.Categorical.from_codes(bunch.target, list(map(str, bunch.target_names)))
    else:
        target = bunch.target.astype(np.float64)
    dataset = Dataset(table, frame, pd.Series(target, name="target"), source="scikit-learn")
    return infer_split(dataset, split)
