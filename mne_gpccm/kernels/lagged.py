"""The normal equations of a regression on every lag of one series."""

import numpy as np

from ..core.jit import kernel
from ..core.typing import Array


def lagged_products(inputs: Array, outputs: Array, used: Array, n_lags: int) -> tuple[Array, Array]:
    """Sum products over the used times, for each row: of lags with lags, and with the output.

    Column ``j`` at time ``t`` is ``inputs[row, t + j + 1]``, so inputs are ``n_lags`` longer.
    Outputs are zero where they are not used.
    """
    among = np.empty((len(used), n_lags, n_lags), np.float32)
    cross = np.empty((len(used), n_lags), np.float32)
    changes = np.diff(used.astype(np.float32), prepend=0, append=0)
    rows, ends = np.nonzero(changes)
    firsts, signs = rows.searchsorted(np.arange(len(used) + 1)), -changes[rows, ends]
    column = inputs[:, 1 : used.shape[1] + 1] * used
    _diagonals(inputs, column, outputs, firsts, ends.copy(), signs.astype(np.float32), among, cross)
    return among, cross


@kernel
def _diagonals(
    inputs: Array,
    column: Array,
    outputs: Array,
    firsts: Array,
    ends: Array,
    signs: Array,
    among: Array,
    cross: Array,
) -> None:
    """Each diagonal follows from its first entry and from the ends of the used stretches."""
    steps = np.empty(cross.shape[1], np.float32)
    for row in range(len(inputs)):
        x = inputs[row]
        for gap in range(cross.shape[1]):
            later, total, agreement = x[gap + 1 :], np.float32(0), np.float32(0)
            for t in range(column.shape[1]):
                total += column[row, t] * later[t]
                agreement += outputs[row, t] * later[t]
            cross[row, gap] = agreement
            count = cross.shape[1] - gap
            for j in range(count):
                steps[j] = 0
            for end in range(firsts[row], firsts[row + 1]):
                sign, near, far = signs[end], x[ends[end] :], x[ends[end] + gap :]
                for j in range(count):
                    steps[j] += sign * near[j] * far[j]
            for j in range(count):
                total += steps[j] if j else np.float32(0)
                among[row, j, j + gap] = among[row, j + gap, j] = total
