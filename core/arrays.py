"""Array types."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Split = tuple[Ints, Ints]
"""The indices of a fold's training rows and of its test rows."""
