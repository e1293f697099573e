"""Coordinate descent on a Gram matrix, the solver of all penalised linear methods."""

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.jit import kernel

MAX_SWEEPS = 100_000
# A gradient that exceeds the penalty by less than this fraction is rounding error.
ROUNDING = 1e-9
# Extrapolation is used if a sweep takes this many products (about a millisecond).
COSTLY_SWEEP, WINDOW = 10**7, 10


@kernel
def run_descent(
    gram: Floats, gradient: Floats, coefficients: Floats, l1: float, l2: float, tolerance: float
) -> bool:
    """Minimise tr(B G B') / 2 - tr(B C') + l1 sum |b_j| + l2 |B|² / 2 in place.

    B is `coefficients`, of shape (outputs, m), and |b_j| is the norm of its column j. `gradient` is
    C - B G, and is updated in place. Returns whether a full sweep found every column within
    `tolerance * l1` of its optimality condition.
    """
    for _ in range(MAX_SWEEPS):
        if _run_sweep(gram, gradient, coefficients, l1, l2) <= tolerance * l1:
            return True
    return False


def run_accelerated_descent(
    gram: Floats, gradient: Floats, coefficients: Floats, l1: float, l2: float, tolerance: float
) -> bool:
    """Solve as `run_descent` does, in fewer sweeps if columns are nearly collinear.

    Anderson extrapolation: after every `WINDOW` sweeps, move to the affine combination of their
    iterates whose steps have the smallest norm, if that lowers the objective.
    """
    if coefficients.size * len(gram) < COSTLY_SWEEP:
        return run_descent(gram, gradient, coefficients, l1, l2, tolerance)
    points = np.empty((WINDOW + 1, *coefficients.shape))
    for _ in range(MAX_SWEEPS // WINDOW):
        points[0] = coefficients
        for sweep in range(1, WINDOW + 1):
            if _run_sweep(gram, gradient, coefficients, l1, l2) <= tolerance * l1:
                return True
            points[sweep] = coefficients
        steps = np.diff(points, axis=0).reshape(WINDOW, -1)
        weights = np.linalg.lstsq(steps @ steps.T, np.ones(WINDOW), rcond=None)[0]
        point = np.tensordot(weights / weights.sum(), points[1:], 1)
        new_gradient = gradient - (point - coefficients) @ gram
        # The change of a quadratic is the step times the mean of its gradients at both ends.
        slopes = l2 * (coefficients + point) - (gradient + new_gradient)
        smooth = np.vdot(point - coefficients, slopes) / 2
        if smooth + l1 * (compute_norms(point) - compute_norms(coefficients)).sum() < 0:
            coefficients[:], gradient[:] = point, new_gradient
    return False


@kernel
def _run_sweep(gram: Floats, gradient: Floats, coefficients: Floats, l1: float, l2: float) -> float:
    """Minimise over each column in turn, and return the largest optimality violation."""
    (outputs, m), max_violation = coefficients.shape, 0.0
    for j in range(m):
        curvature, gradient_norms = gram[j, j], 0.0
        for c in range(outputs):
            gradient_norms += (gradient[c, j] + curvature * coefficients[c, j]) ** 2
        shrink = 0.0
        if gradient_norms > l1 * l1 * (1 + ROUNDING):
            shrink = (1 - l1 / np.sqrt(gradient_norms)) / (curvature + l2)
        for c in range(outputs):
            new = shrink * (gradient[c, j] + curvature * coefficients[c, j])
            change = new - coefficients[c, j]
            if change != 0:
                coefficients[c, j] = new
                max_violation = max(max_violation, abs(change) * (curvature + l2))
                for i in range(m):
                    gradient[c, i] -= change * gram[j, i]
    return max_violation


def compute_norms(matrix: Floats) -> Floats:
    """Return the Euclidean norm of each column."""
    squares: Floats = np.einsum("cj,cj->j", matrix, matrix)
    return np.sqrt(squares)


def build_working_set(gradient_norms: Floats, active: Ints, l1: float) -> Ints:
    """Return the `active` columns and the strongest violators: at most max(32, len(active))."""
    is_candidate = gradient_norms > 0.9 * l1
    is_candidate[active] = False
    entering = np.flatnonzero(is_candidate)
    max_entering = max(32, len(active))
    if len(entering) > max_entering:
        entering = entering[np.argpartition(-gradient_norms[entering], max_entering)[:max_entering]]
    return np.sort(np.concatenate([active, entering]))
