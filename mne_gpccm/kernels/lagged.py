"""The normal equations of a regression on every lag of one series."""

import numpy as np

from ..core.typing import Array
from .jit import kernel


@kernel
def lagged_products(inputs: Array, outputs: Array, used: Array, n_lags: int) -> tuple[Array, Array]:
    """Sum products over the used times, for each row: of lags with lags, and with the output.

    Column ``j`` at time ``t`` is ``inputs[row, t + j + 1]``, so inputs are ``n_lags`` longer.
    Each diagonal follows from its first entry and from the ends of the used stretches.
    """
    n_rows, n = outputs.shape
    among = np.empty((n_rows, n_lags, n_lags), np.float32)
    cross = np.empty((n_rows, n_lags), np.float32)
    first, ends, signs = np.empty(n, np.float32), np.empty(n + 1, np.int64), np.empty(n + 1, "f4")
    for row in range(n_rows):
        x, y, on, n_ends = inputs[row], outputs[row], used[row], 0
        for t in range(n + 1):
            now, before = t < n and on[t], t > 0 and on[t - 1]
            if now != before:
                ends[n_ends], signs[n_ends] = t, 1 if before else -1
                n_ends += 1
        for t in range(n):
            first[t] = x[t + 1] * on[t]
        for gap in range(n_lags):
            later, total, agreement = x[gap + 1 :], np.float32(0), np.float32(0)
            for t in range(n):
                total += first[t] * later[t]
                agreement += y[t] * later[t]
            cross[row, gap] = agreement
            for j in range(n_lags - gap):
                for end in range(n_ends if j else 0):
                    total += signs[end] * x[ends[end] + j] * x[ends[end] + j + gap]
                among[row, j, j + gap] = among[row, j + gap, j] = total
    return among, cross
