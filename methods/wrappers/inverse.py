"""Kernels that keep the inverse of a ridge system current by rank-one updates.

The system's unknowns are its `members`: columns in the primal form, rows in the dual form. Each
output has its own inverse, in the leading `size` rows and columns of a square array.
"""

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.jit import vector_kernel


@vector_kernel
def update_solution(
    basis: Floats,
    dual: bool,
    inverses: Floats,
    members: Ints,
    sizes: Ints,
    current_costs: Floats,
    costs: Floats,
    targets: Floats,
    rhs: Floats,
    solution: Floats,
) -> None:
    """Update the systems from `current_costs` to `costs`, and `solution` in place.

    A row's cost is 0 or one fixed positive value. `basis` is the Gram matrix in the dual form and
    the columns in the primal. `rhs` is each unknown's right-hand side.
    """
    n = costs.shape[1]
    u, v = np.empty(inverses.shape[1]), np.empty(inverses.shape[1])
    for c in range(len(costs)):
        inverse, unknowns, size = inverses[c], members[c], sizes[c]
        for i in range(n):
            if costs[c, i] == current_costs[c, i]:
                continue
            if dual and current_costs[c, i] > 0:
                size = _remove_member(inverse, unknowns, size, i, v)
            else:
                for a in range(size):
                    u[a] = basis[i, unknowns[a]] if dual else basis[unknowns[a], i]
                square = _multiply_vector(inverse, size, u, v)
                if dual:
                    for a in range(size + 1):
                        inverse[a, size] = inverse[size, a] = 0.0
                    v[size], unknowns[size] = -1.0, i
                    size += 1
                    _add_outer(inverse, size, v, 1 / (basis[i, i] + 1 / costs[c, i] - square))
                else:
                    change = costs[c, i] - current_costs[c, i]
                    _add_outer(inverse, size, v, -1 / (1 / change + square))
                    for a in range(size):
                        rhs[c, unknowns[a]] += change * targets[c, i] * u[a]
            current_costs[c, i] = costs[c, i]
        sizes[c] = size
        for a in range(size):
            u[a] = rhs[c, unknowns[a]]
        _multiply_vector(inverse, size, u, v)
        for a in range(solution.shape[1]):
            solution[c, a] = 0.0
        for a in range(size):
            solution[c, unknowns[a]] = v[a]


@vector_kernel
def drop_columns(
    basis: Floats,
    dual: bool,
    inverses: Floats,
    members: Ints,
    sizes: Ints,
    columns: Floats,
    dropped: Ints,
) -> None:
    """Remove the columns `dropped` from every system, and from the Gram matrix."""
    u, v = np.empty(inverses.shape[1]), np.empty(inverses.shape[1])
    for j in dropped:
        if dual:
            _add_outer(basis, len(basis), columns[j], -1.0)
        for c in range(len(sizes)):
            if dual:
                for a in range(sizes[c]):
                    u[a] = columns[j, members[c, a]]
                square = _multiply_vector(inverses[c], sizes[c], u, v)
                _add_outer(inverses[c], sizes[c], v, 1 / (1 - square))
            else:
                sizes[c] = _remove_member(inverses[c], members[c], sizes[c], j, v)


@vector_kernel
def project_solution(columns: Floats, index: Ints, solution: Floats) -> Floats:
    """Return the (outputs, len(index)) coefficients of columns `index` from a dual solution."""
    out = np.empty((len(solution), len(index)))
    for position in range(len(index)):
        for c in range(len(solution)):
            out[c, position] = _compute_dot(columns[index[position]], solution[c], columns.shape[1])
    return out


@vector_kernel
def _remove_member(inverse: Floats, unknowns: Ints, size: int, member: int, v: Floats) -> int:
    """Eliminate `member`, move the last unknown to its position, and return the new size."""
    position, last = 0, size - 1
    while unknowns[position] != member:
        position += 1
    for a in range(size):
        v[a] = inverse[position, a]
    _add_outer(inverse, size, v, -1 / v[position])
    for a in range(size):
        inverse[position, a] = inverse[last, a]
    for a in range(size):
        inverse[a, position] = inverse[a, last]
    unknowns[position] = unknowns[last]
    return last


@vector_kernel
def _add_outer(matrix: Floats, size: int, v: Floats, scale: float) -> None:
    for a in range(size):
        factor = scale * v[a]
        for b in range(size):
            matrix[a, b] += factor * v[b]


@vector_kernel
def _multiply_vector(matrix: Floats, size: int, u: Floats, out: Floats) -> float:
    """Set `out` to matrix u, and return u' matrix u."""
    for a in range(size):
        total = 0.0
        for b in range(size):
            total += matrix[a, b] * u[b]
        out[a] = total
    return _compute_dot(u, out, size)


@vector_kernel
def _compute_dot(u: Floats, v: Floats, size: int) -> float:
    total = 0.0
    for a in range(size):
        total += u[a] * v[a]
    return total
