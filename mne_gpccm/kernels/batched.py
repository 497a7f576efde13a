"""Batches of small symmetric matrices, shape (n_pairs, size, size, n_batch).

A batch holds a pair's surrogates or jackknife blocks. It lies along the last axis, so that
the processor works on many at once.
"""

import numpy as np

from ..core.jit import kernel
from ..core.typing import Array


def joint_products(first: Array, cross: Array, second: Array) -> Array:
    """Assemble the lower triangle of [[first, cross'], [cross, second]].

    Where ``first`` or ``second`` has a smaller batch than ``cross``, each matrix is repeated.
    """
    n_pairs, n_second, n_first, n_batch = cross.shape
    out = np.empty((n_pairs, n_first + n_second, n_first + n_second, n_batch), np.float32)
    out[:, n_first:, :n_first] = cross
    for part, own in ((first, slice(n_first)), (second, slice(n_first, None))):
        out.reshape(*out.shape[:3], part.shape[-1], -1)[:, own, own] = part[..., None]
    return out


def diagonal(matrices: Array) -> Array:
    """Return a view of the diagonals, shape (n_pairs, size, n_batch)."""
    return np.einsum("paam->pam", matrices)


@kernel
def eliminate(matrices: Array, steps: int) -> None:
    """Take the first steps of an LDL' factorisation of the lower triangles, in place.

    The diagonal then holds what each of those columns leaves unexplained by the ones
    before it, and the rest of the matrix is their Schur complement. The upper triangle
    serves as scratch space.
    """
    n_pairs, size, _, n_batch = matrices.shape
    for p in range(n_pairs):
        matrix = matrices[p]
        for pivot in range(steps):
            for a in range(pivot + 1, size):
                ratio = matrix[0, size - 1]
                for m in range(n_batch):
                    ratio[m] = matrix[a, pivot, m] / matrix[pivot, pivot, m]
                for b in range(pivot + 1, a + 1):
                    sink, source = matrix[a, b], matrix[b, pivot]
                    for m in range(n_batch):
                        sink[m] -= ratio[m] * source[m]
