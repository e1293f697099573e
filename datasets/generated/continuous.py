"""Targets over numeric columns. `common` holds the parameters of `TableBuilder`."""

from typing import Any

import numpy as np

from ..dataset import Dataset
from ..parameters import check_choice, check_integer, check_number
from .builder import Array, Block, TableBuilder, build_block


def linear(*, relevant: int = 5, task: str = "classification", **common: Any) -> Dataset:
    """Generate a weighted sum of normal columns, or its sign.

    The weights fall from 2 to 1 and alternate in sign.

    Parameters
    ----------
    relevant : int, default=5
        The number of true features.
    task : {"classification", "regression"}, default="classification"
        Whether the target is the sign or the sum.
    **common : dict
        `rows`, `redundant`, `noise_columns`, `label_noise`, `shuffle`, `split` and `seed`,
        which every generator takes.

    Returns
    -------
    Dataset
        The table, with its true features in `relevant`.

    Examples
    --------
    >>> from fsbench.datasets import linear
    >>> linear(rows=100, noise_columns=3).frame.shape
    (100, 8)
    """
    check_choice("task", task, ("classification", "regression"))
    builder = TableBuilder(relevant, **common)
    signal = builder.signal_rng.normal(size=builder.shape)
    weights = np.linspace(2, 1, len(signal)) * (-1) ** np.arange(len(signal))
    total = (weights[:, None] * signal).sum(axis=0)
    y = total if task == "regression" else total > 0
    rest = [builder.build_redundant_block(signal), _generate_normal_noise(builder)]
    return builder.finish("linear", y, [build_block("relevant", signal)], rest)


def friedman(**common: Any) -> Dataset:
    """Generate Friedman's first regression problem.

    On uniform columns, y = 10 sin(pi x0 x1) + 20 (x2 - 1/2)^2 + 10 x3 + 5 x4.

    Parameters
    ----------
    **common : dict
        `rows`, `redundant`, `noise_columns`, `label_noise`, `shuffle`, `split` and `seed`,
        which every generator takes.

    Returns
    -------
    Dataset
        The table, with its true features in `relevant`.

    References
    ----------
    .. [1] Friedman (1991). Multivariate adaptive regression splines. Annals of Statistics 19(1).

    Examples
    --------
    >>> from fsbench.datasets import friedman
    >>> len(friedman(noise_columns=5).relevant)
    5
    """
    builder = TableBuilder(5, **common)
    x = builder.signal_rng.random(builder.shape)
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    rest = [
        builder.build_redundant_block(x),
        build_block("noise", builder.noise_rng.random(builder.noise_shape)),
    ]
    return builder.finish("friedman1", y, [Block([f"x{j}" for j in range(5)], x)], rest)


def madelon_like(*, relevant: int = 5, separation: float = 2.0, **common: Any) -> Dataset:
    """Generate normal clusters on the corners of a hypercube, half of them in each class.

    The redundant columns are exact linear combinations of the coordinates. No method could tell
    the two apart, so both count as true features, as they do in Madelon (Guyon 2003).

    Parameters
    ----------
    relevant : int, default=5
        The dimension of the hypercube, at most 16.
    separation : float, default=2.0
        The clusters' distance from the centre along each coordinate.
    **common : dict
        `rows`, `redundant`, `noise_columns`, `label_noise`, `shuffle`, `split` and `seed`,
        which every generator takes.

    Returns
    -------
    Dataset
        The table, with its true features in `relevant`.

    Examples
    --------
    >>> from fsbench.datasets import madelon_like
    >>> len(madelon_like(redundant=5).relevant)
    10
    """
    builder = TableBuilder(check_integer("relevant", relevant, 1, 16), **common)
    corners = builder.signal_rng.integers(0, 2, builder.shape)
    y = _sample_corner_classes(builder)[tuple(corners)]
    centres = (2 * corners - 1) * check_number("separation", separation)
    signal = centres + builder.signal_rng.normal(size=builder.shape)
    mixture = builder.copy_rng.uniform(-1, 1, (builder.redundant, builder.relevant))
    truth = [
        build_block("relevant", signal / signal.std()),
        build_block("redundant", _scale_columns(np.einsum("ij,jk->ik", mixture, signal))),
    ]
    return builder.finish("madelon_like", y, truth, [_generate_normal_noise(builder)])


def genes(
    *,
    relevant: int = 50,
    effect: float = 0.6,
    block: int = 50,
    correlation: float = 0.6,
    **common: Any,
) -> Dataset:
    """Generate an expression matrix with two classes and correlated genes.

    Each redundant gene follows a relevant one. The others form blocks around a hidden factor.

    Parameters
    ----------
    relevant : int, default=50
        The number of genes that the class shifts.
    effect : float, default=0.6
        The shift, up or down, in standard deviations.
    block : int, default=50
        The number of genes in a correlated block.
    correlation : float, default=0.6
        The correlation of a gene with the gene or factor that it follows.
    **common : dict
        `rows`, `redundant`, `noise_columns`, `label_noise`, `shuffle`, `split` and `seed`,
        which every generator takes.

    Returns
    -------
    Dataset
        The table, with its true features in `relevant`.

    Examples
    --------
    >>> from fsbench.datasets import genes
    >>> genes(rows=40, noise_columns=950).frame.shape
    (40, 1000)
    """
    builder = TableBuilder(relevant, **common)
    rho = check_number("correlation", correlation, 0, 0.99)
    y = builder.signal_rng.permutation(builder.rows) % 2
    shift = check_number("effect", effect) * builder.signal_rng.choice(
        [-1, 1], (builder.relevant, 1)
    )
    signal = shift * (y - 0.5) + builder.signal_rng.normal(size=builder.shape)
    noise = np.sqrt(1 - rho**2) * builder.noise_rng.normal(size=builder.noise_shape)
    size = check_integer("block", block, 1)
    for start in range(0, len(noise), size):
        noise[start : start + size] += rho * builder.noise_rng.normal(size=builder.rows)
    truth = [build_block("relevant", _scale_columns(signal))]
    rest = [
        builder.build_redundant_block(_scale_columns(signal), rho),
        build_block("noise", _scale_columns(noise)),
    ]
    return builder.finish("genes", y, truth, rest)


def _sample_corner_classes(builder: TableBuilder) -> Array:
    """A class for each corner, drawn until every coordinate changes the class somewhere."""
    shape = (2,) * builder.relevant
    while True:
        classes: Array = (builder.signal_rng.permutation(2**builder.relevant) % 2).reshape(shape)
        if all(np.diff(classes, axis=axis).any() for axis in range(builder.relevant)):
            return classes


def _scale_columns(columns: Array) -> Array:
    """Scaled to variance 1, so that spread alone does not give the relevant columns away."""
    scaled: Array = columns / columns.std(axis=1, keepdims=True)
    return scaled


def _generate_normal_noise(builder: TableBuilder) -> Block:
    return build_block("noise", builder.noise_rng.normal(size=builder.noise_shape))
