"""Classes that a logical rule gives. `common` holds the parameters of `TableBuilder`."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from ..dataset import Dataset
from ..parameters import check_choice, check_number
from .builder import Array, Block, TableBuilder, build_block

# Top, upper left, upper right, middle, lower left, lower right and bottom, for the digits 0 to 9.
_SEGMENTS = "1110111 0010010 1011101 1011011 0111010 1101011 1101111 1010010 1111111 1111011"
_MONK_RELEVANT = {1: (1, 2, 5), 2: (1, 2, 3, 4, 5, 6), 3: (2, 4, 5)}


def parity(*, relevant: int = 2, continuous: bool = False, **common: Any) -> Dataset:
    """Generate classes that are the parity of the relevant columns.

    Parameters
    ----------
    relevant : int, default=2
        The number of true features; 2 gives XOR.
    continuous : bool, default=False
        Whether the bits are the signs of uniform columns.
    **common : dict
        `rows`, `redundant`, `noise_columns`, `label_noise`, `shuffle`, `split` and `seed`,
        which every generator takes.

    Returns
    -------
    Dataset
        The table, with its true features in `relevant`.

    Examples
    --------
    >>> from fsbench.datasets import parity
    >>> len(parity(relevant=3).relevant)
    3
    """
    check_choice("continuous", continuous, (True, False))
    builder = TableBuilder(relevant, **common)
    signal = builder.signal_rng.uniform(-1, 1, builder.shape)
    noise = builder.noise_rng.uniform(-1, 1, builder.noise_shape)
    y = (signal > 0).sum(axis=0) % 2
    columns: list[Array] = [signal, noise] if continuous else [signal > 0, noise > 0]
    rest = [builder.build_redundant_block(columns[0]), build_block("noise", columns[1])]
    return builder.finish("parity", y, [build_block("relevant", columns[0])], rest)


def monk(*, problem: int = 1, **common: Any) -> Dataset:
    """Generate one of the three MONK's problems (Thrun et al. 1991).

    They have six nominal attributes with 432 combinations.

    Parameters
    ----------
    problem : {1, 2, 3}, default=1
        The number of the problem.
    **common : dict
        `rows`, `redundant`, `noise_columns`, `label_noise`, `shuffle`, `split` and `seed`,
        which every generator takes.

    Returns
    -------
    Dataset
        The table, with its true features in `relevant`.

    Examples
    --------
    >>> from fsbench.datasets import monk
    >>> monk(problem=1).relevant
    ('a1', 'a2', 'a5')
    """
    check_choice("problem", problem, list(_MONK_RELEVANT))
    used = np.isin(np.arange(1, 7), _MONK_RELEVANT[problem])
    builder = TableBuilder(int(used.sum()), **common)
    a = _sample_combinations(builder, (3, 3, 2, 3, 4, 2)) + 1
    a1, a2, _, a4, a5, _ = a
    y = {
        1: (a1 == a2) | (a5 == 1),
        2: (a == 1).sum(axis=0) == 2,
        3: ((a5 == 3) & (a4 == 1)) | ((a5 != 4) & (a2 != 3)),
    }[problem]
    signal, unused = (Block([f"a{j + 1}" for j in np.flatnonzero(m)], a[m]) for m in (used, ~used))
    noise = build_block("noise", builder.noise_rng.integers(1, 4, builder.noise_shape))
    return builder.finish(
        f"monk{problem}", y, [signal], [unused, builder.build_redundant_block(a[used]), noise]
    )


def corral(**common: Any) -> Dataset:
    """Generate CorrAL: (A0 and A1) or (B0 and B1).

    A decoy column equals the class in three rows of four.

    Parameters
    ----------
    **common : dict
        `rows`, `redundant`, `noise_columns`, `label_noise`, `shuffle`, `split` and `seed`,
        which every generator takes.

    Returns
    -------
    Dataset
        The table, with its true features in `relevant`.

    Examples
    --------
    >>> from fsbench.datasets import corral
    >>> corral().relevant
    ('A0', 'A1', 'B0', 'B1')
    """
    builder = TableBuilder(4, **common)
    cases = _sample_combinations(builder, (2, 2, 2, 2, 4))
    a0, a1, b0, b1, quarter = cases
    y = (a0 & a1) | (b0 & b1)
    decoy = Block(["decoy"], (y ^ (quarter == 0))[None])
    rest = [decoy, builder.build_redundant_block(cases[:4]), _generate_binary_noise(builder)]
    return builder.finish("corral", y, [Block(["A0", "A1", "B0", "B1"], cases[:4])], rest)


def led(*, flip: float = 0.1, **common: Any) -> Dataset:
    """Generate the digit on a faulty seven-segment display.

    Parameters
    ----------
    flip : float, default=0.1
        The probability that a segment is wrong.
    **common : dict
        `rows`, `redundant`, `noise_columns`, `label_noise`, `shuffle`, `split` and `seed`,
        which every generator takes.

    Returns
    -------
    Dataset
        The table, with its true features in `relevant`.

    Examples
    --------
    >>> from fsbench.datasets import led
    >>> led().target.nunique()
    10
    """
    builder = TableBuilder(7, **common)
    (y,) = _sample_combinations(builder, (10,))
    lit = np.array([[bit == "1" for bit in digit] for digit in _SEGMENTS.split()])[y].T
    signal = lit ^ (builder.signal_rng.random(lit.shape) < check_number("flip", flip, 0, 1))
    rest = [builder.build_redundant_block(signal), _generate_binary_noise(builder)]
    return builder.finish("led", y, [build_block("segment", signal)], rest)


def _sample_combinations(builder: TableBuilder, levels: Sequence[int]) -> Array:
    """Rows in random order, in which all combinations come equally often, give or take one."""
    total = prod(levels)
    cases = np.resize(builder.signal_rng.permutation(total), builder.rows)
    return np.array(np.unravel_index(builder.signal_rng.permutation(cases), levels))


def _generate_binary_noise(builder: TableBuilder) -> Block:
    return build_block("noise", builder.noise_rng.integers(0, 2, builder.noise_shape))
