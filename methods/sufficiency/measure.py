"""Conditional relevance, after Wang, Bell and Murtagh (1999)."""

from typing import Any

import numpy as np
import pandas as pd

from ..information.counting import ENTROPY_TOLERANCE, Variable


def relevance(A: Any, B: Any, given: Any = None) -> float:
    """Compute the fraction of the conditional entropy of B that A explains.

    With C for `given`::

        r(A; B | C) = I(A; B | C) / H(B | C)

    A table stands for the joint variable of its columns, and rows match by position. Every distinct
    value is a level, including missing: bin continuous columns first.

    Parameters
    ----------
    A : array-like of shape (n_samples,) or (n_samples, n_columns)
        The explanatory variable.
    B : array-like of shape (n_samples,) or (n_samples, n_columns)
        The explained variable.
    given : array-like of shape (n_samples,) or (n_samples, n_columns), default=None
        The variable to condition on.

    Returns
    -------
    float
        The relevance, from 0 to 1. It is 0 if ``H(B | C)`` is 0.

    References
    ----------
    .. [1] H. Wang, D. Bell and F. Murtagh, "Axiomatic approach to feature subset selection based on
       relevance", IEEE TPAMI 21(3), 1999.

    Examples
    --------
    >>> from fsbench.methods import relevance
    >>> relevance([0, 0, 1, 1], [0, 1, 1, 0])
    0.0
    >>> relevance([0, 0, 1, 1], [0, 1, 1, 0], given=[0, 1, 0, 1])
    1.0
    """
    a, b = _encode_variable("A", A), _encode_variable("B", B)
    c = Variable.make_constant(len(a.codes)) if given is None else _encode_variable("given", given)
    for name, other in (("B", b), ("given", c)):
        if len(other.codes) != len(a.codes):
            raise ValueError(f"A has {len(a.codes)} rows, but {name} has {len(other.codes)}.")
    return compute_conditional_relevance(a, b, c)


def compute_conditional_relevance(a: Variable, b: Variable, c: Variable) -> float:
    before = (b & c).compute_entropy() - c.compute_entropy()
    after = (a & b & c).compute_entropy() - (a & c).compute_entropy()
    if before - after < ENTROPY_TOLERANCE:
        return 0.0
    return 1 - after / before


def _encode_variable(name: str, values: Any) -> Variable:
    if np.ndim(values) not in (1, 2) or len(values) == 0:
        raise ValueError(f"{name} must be a column or a dense table, with at least one row.")
    joint = Variable.make_constant(len(values))
    for _, column in pd.DataFrame(values).items():
        codes, levels = pd.factorize(column, use_na_sentinel=False)
        joint &= Variable(codes.astype(np.uint32), len(levels))
    return joint
