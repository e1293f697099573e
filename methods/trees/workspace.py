"""Data structures shared by the functions of the tree kernel."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats, Ints

Rows = NDArray[np.uint32]


class Node(NamedTuple):
    """The node being split, whose rows are `rows[start:stop]`."""

    start: np.uint64
    stop: np.uint64
    weight: int
    classes: int
    """The number of classes in the node; 1 for regression."""
    padded_classes: int
    """That number, padded to a multiple of `VECTOR_WIDTH`; 0 unless it is over two."""
    max_gain: float
    """The gain of a split that leaves no error; 0 if there is none to begin with."""
    unit: float
    """The factor that converts a gain to a decrease in squared error."""


class Workspace(NamedTuple):
    """Scratch arrays. Those indexed by code are all 0 between one column and the next."""

    rows: Rows
    buffer: Rows
    """Temporary storage for a partition."""
    weights: Ints
    """The multiplicity of each row in the tree's sample."""
    shift: int
    packed: Ints
    """Parallel to `rows`: the weight in the low `shift` bits, and above them the weighted deviation
    in fixed point. One exact addition then accumulates both."""
    slots: Rows
    """Parallel to `rows`: the index of the row's class among those in the node."""
    outputs: Ints
    means: Floats
    """The node's prediction for each of `outputs`: a class's fraction, or the mean target."""
    per_class: Ints
    histogram: Ints
    counts: NDArray[np.int32]
    """The weight of each code and slot in a multiclass node, `padded_classes` slots per code."""
    occupied: NDArray[np.uint64]
    """A bit for each code."""
    present_codes: Rows
    """The codes that a column takes in the node, in order."""
    sums: Ints
    """Parallel to `present_codes`: the sum of `packed`."""
    taken: NDArray[np.int32]
