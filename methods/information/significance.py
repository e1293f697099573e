"""The tail of the chi-square distribution, on a scale that does not underflow."""

import numpy as np
from scipy.special import gammainc, gammaincc, gammaln

from ...core.arrays import Floats


def compute_negative_log_p(statistic: Floats, dof: Floats) -> Floats:
    """-ln p of a chi-square statistic, and 0 without degrees of freedom.

    SciPy's `logsf` is infinite below p = 1e-308, where the strong columns of a tall table all lie.
    """
    a, x = np.maximum(dof, 1) / 2, np.where(dof > 0, statistic, 0) / 2
    p = gammaincc(a, x)
    result: Floats = -np.log(np.maximum(p, 1e-300))
    near, far = p > 0.5, p < 1e-300
    result[near] = -np.log1p(-gammainc(a[near], x[near]))
    if far.any():
        result[far] = -_compute_log_tail(a[far], x[far])
    return result


def _compute_log_tail(a: Floats, x: Floats) -> Floats:
    """Legendre's continued fraction, which converges in a few terms this far above the mean."""
    rest = np.zeros_like(x)
    for i in range(10, 0, -1):
        rest = i * (a - i) / (x - a + 2 * i + 1 + rest)
    log_p: Floats = a * np.log(x) - x - gammaln(a) - np.log(x - a + 1 + rest)
    return log_p
