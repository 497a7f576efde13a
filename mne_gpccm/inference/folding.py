"""Fold a series at its median where only its size goes with the other series.

An even (U-shaped) link cannot be mapped back. Unfolded, a delayed one is missed, and one
at zero lag looks directed, since one map works and the other cannot. The choice looks at
lags both ways alike, so it favours neither direction.
"""

import numpy as np

from .._jit import kernel
from .._typing import Array
from ..measures.frame import Frame

# Saved results hold positions in this tuple: only ever append to it.
FOLDS = ("neither", "seed", "target")
# Together these fold one independent pair in fifty.
LEAST_T = 3.0  # over the blocks
MARGIN = 2.0  # times the plain correlation


def choose_fold(seed: Array, target: Array, frame: Frame) -> int:
    """Return a position in ``FOLDS`` for two conditioned series."""
    r, t = _lagged_correlations(seed, target, frame.rows, frame.blocks, frame.dim, frame.lag)
    r = np.abs(r)
    fold, lag = np.unravel_index(r[1:].argmax(), r[1:].shape)
    even = r[1 + fold, lag] > MARGIN * r[0].max() and abs(t[1 + fold, lag]) > LEAST_T
    return int(1 + fold) if even else 0


@kernel
def _lagged_correlations(
    x: Array, y: Array, rows: Array, blocks: Array, dim: int, lag: int
) -> tuple[Array, Array]:
    """Correlate x with y, |x| with y and x with |y| by lag; also return t over blocks."""
    n_blocks, n_lags, n = len(blocks) - 1, 2 * dim - 1, len(rows)
    centres, sizes = np.zeros(4), np.zeros(4)
    for i in rows:
        for c, value in enumerate((x[i], y[i], abs(x[i]), abs(y[i]))):
            centres[c] += value / n
            sizes[c] += value * value / n
    r, squares = np.zeros((3, n_lags)), np.zeros((3, n_lags))
    for k in range(n_lags):
        # Each series is moved only forwards, so that a swap mirrors the lags exactly.
        ahead_x, ahead_y = max(dim - 1 - k, 0) * lag, max(k - dim + 1, 0) * lag
        for block in range(n_blocks):
            plain = by_x = by_y = 0.0
            for i in rows[blocks[block] : blocks[block + 1]]:
                a, b = x[np.uint64(i + ahead_x)], y[np.uint64(i + ahead_y)]
                plain += (a - centres[0]) * (b - centres[1])
                by_x += (abs(a) - centres[2]) * (b - centres[1])
                by_y += (a - centres[0]) * (abs(b) - centres[3])
            for c, value in enumerate((plain, by_x, by_y)):
                r[c, k] += value / n
                squares[c, k] += (value / n) ** 2
    t = np.empty((3, n_lags))
    for c, (first, second) in enumerate(((0, 1), (2, 1), (0, 3))):
        scale = (sizes[first] - centres[first] ** 2) * (sizes[second] - centres[second] ** 2)
        for k in range(n_lags):
            variance = (n_blocks * squares[c, k] - r[c, k] ** 2) / (n_blocks - 1)
            t[c, k] = r[c, k] / np.sqrt(max(variance, 1e-24))
            r[c, k] /= np.sqrt(max(scale, 1e-12))
    return r, t
