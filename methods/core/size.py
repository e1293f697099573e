"""How many features a ranking method keeps."""

import math
from numbers import Integral, Real

Size = int | float | str


def check_size(k: object) -> None:
    count = isinstance(k, Integral) and not isinstance(k, bool) and int(k) >= 1
    fraction = isinstance(k, Real) and not isinstance(k, Integral) and 0 < float(k) <= 1
    if not (count or fraction or k in ("sqrt", "auto")):
        raise ValueError(
            f"k={k} is not a size. Use a count from 1, a fraction above 0 and up to 1.0, "
            "sqrt or auto."
        )


def resolve_size(k: Size, n_features: int) -> int:
    """The count that `k` stands for. For `auto` it is the default that the search starts from."""
    check_size(k)
    if isinstance(k, str):
        return math.ceil(math.sqrt(n_features))
    if isinstance(k, Integral):
        return min(int(k), n_features)
    return max(1, math.ceil(round(k * n_features, 9)))
