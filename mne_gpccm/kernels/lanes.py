"""Many small symmetric matrices, with the one that varies fastest in memory.

Surrogates and jackknife blocks lie along the last axis, as lanes, so that the processor
works on many at once.
"""

import numpy as np

from ..core.typing import Array
from .jit import kernel


@kernel
def joint_products(first: Array, cross: Array, second: Array) -> Array:
    """Assemble the lower triangle of [[first, cross], [cross', second]].

    Where ``first`` or ``second`` has fewer lanes than ``cross``, each stands for a run.
    """
    n_first, n_second, n_lanes = cross.shape
    out = np.empty((n_first + n_second, n_first + n_second, n_lanes), np.float32)
    for a in range(n_first):
        for b in range(a + 1):
            spread(first[a, b], out[a, b])
    for a in range(n_second):
        for b in range(n_first):
            spread(cross[b, a], out[n_first + a, b])
        for b in range(a + 1):
            spread(second[a, b], out[n_first + a, n_first + b])
    return out


@kernel
def swapped(products: Array) -> Array:
    """Swap the two sides of products; numba's own transpose takes seconds to compile."""
    n_first, n_second, n_lanes = products.shape
    out = np.empty((n_second, n_first, n_lanes), np.float32)
    for a in range(n_first):
        for b in range(n_second):
            spread(products[a, b], out[b, a])
    return out


@kernel
def spread(values: Array, lanes: Array) -> None:
    """Fill the lanes with equal runs of each value."""
    run = len(lanes) // len(values)
    if run == 1:
        for m in range(len(lanes)):
            lanes[m] = values[m]
        return
    for v in range(len(values)):
        part, value = lanes[v * run : (v + 1) * run], values[v]
        for m in range(run):
            part[m] = value


@kernel
def eliminate(matrix: Array, steps: int) -> None:
    """Take the first steps of an LDL' factorisation of the lower triangle, in place.

    The diagonal then holds what each of those columns leaves unexplained by the ones
    before it, and the rest of the matrix is their Schur complement.
    """
    size, _, n_lanes = matrix.shape
    ratio = np.empty(n_lanes, np.float32)
    for pivot in range(steps):
        for a in range(pivot + 1, size):
            for m in range(n_lanes):
                ratio[m] = matrix[a, pivot, m] / matrix[pivot, pivot, m]
            for b in range(pivot + 1, a + 1):
                sink, source = matrix[a, b], matrix[b, pivot]
                for m in range(n_lanes):
                    sink[m] -= ratio[m] * source[m]


@kernel
def determinant(matrix: Array, count: int) -> Array:
    """Multiply the last of the pivots that :func:`eliminate` left."""
    out = np.ones(matrix.shape[2])
    for a in range(len(matrix) - count, len(matrix)):
        for m in range(len(out)):
            out[m] *= matrix[a, a, m]
    return out
