"""Seeded tables, and scikit-learn's view of them, for the tests of wrappers and their models."""

import numpy as np
import pandas as pd

from fsbench.methods.core.problem import as_problem


def make_numeric_data(n=90, p=8, classes=3, seed=0):
    """Columns on several scales, of which the first three matter. No classes means regression."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    signal = X[:, :3] @ [1.5, -1, 0.7] + 0.5 * rng.normal(size=n)
    cuts = np.quantile(signal, np.linspace(0, 1, classes + 1)[1:-1])
    return X * rng.uniform(0.1, 50, p) + 3, np.digitize(signal, cuts) if classes else signal


def make_mixed_data(n=90, p=8, classes=3, seed=0):
    """`numeric`, with nominal columns, ties, missing values and classes of unequal size."""
    X, y = make_numeric_data(n, p, classes + bool(classes), seed)
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(X)
    frame[0] = pd.cut(frame[0], 5)
    frame[1] = (frame[1] / frame[1].std()).round()
    frame[3] = pd.Categorical(rng.choice(["no", "yes"], n))
    frame[4] = pd.Categorical(rng.integers(12, size=n))
    frame = frame.mask(rng.random(frame.shape) < 0.05).rename(columns=str)
    return frame, np.maximum(y - 1, 0) if classes else y


def split_train_test(X, y):
    """Training and test problems: two rows in three, and the third."""
    problem, rows = as_problem(X, y), np.arange(len(y))
    return problem.select_rows(rows[rows % 3 > 0]), problem.select_rows(rows[rows % 3 == 0])


def standardize_split(train, test):
    X_train, X_test = train.table.values, test.table.values
    return (X_train - X_train.mean(0)) / X_train.std(0), (X_test - X_train.mean(0)) / X_train.std(0)
