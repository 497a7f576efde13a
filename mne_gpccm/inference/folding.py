"""Fold a series at its median where only its size goes with the other series.

An even (U-shaped) link cannot be mapped back. Unfolded, a delayed one is missed, and one
at zero lag looks directed, since one map works and the other cannot. The choice looks at
lags both ways alike, so it favours neither direction.
"""

import numpy as np

from ..core.typing import Array
from ..kernels.jit import kernel

# Saved results hold positions in this tuple: only ever append to it.
FOLDS = ("neither", "seed", "target")
# Together these fold about one independent pair in a hundred.
LEAST_T = 3.0  # over the blocks
MARGIN = 2.0  # times the plain correlation
# At zero lag a weaker even link makes no arrow, and folding would cost a chaotic pair its own.
MISLEADING_R, MISLEADING_T = 0.35, 10.0


@kernel
def choose_fold(x: Array, y: Array, rows: Array, blocks: Array, dim: int, lag: int) -> int:
    """Correlate x with y, |x| with y and x with |y| by lag; return a position in ``FOLDS``."""
    n_blocks, n = len(blocks) - 1, len(rows)
    centres, sizes = np.zeros(4), np.zeros(4)
    for i in rows:
        for c, value in enumerate((x[i], y[i], abs(x[i]), abs(y[i]))):
            centres[c] += value / n
            sizes[c] += value * value / n
    mean_x, mean_y, size_x, size_y = centres[0], centres[1], centres[2], centres[3]
    largest, t, leads = np.zeros(3), np.zeros(3), np.zeros(3)
    for k in range(1 - dim, dim):
        # Each series is moved only forwards, so that a swap mirrors the lags exactly.
        first, second = x[max(-k, 0) * lag :], y[max(k, 0) * lag :]
        sums, squares = np.zeros(3), np.zeros(3)
        for block in range(n_blocks):
            plain = by_x = by_y = 0.0
            for row in range(np.uint64(blocks[block]), np.uint64(blocks[block + 1])):
                a, b = first[np.uint64(rows[row])], second[np.uint64(rows[row])]
                plain += (a - mean_x) * (b - mean_y)
                by_x += (abs(a) - size_x) * (b - mean_y)
                by_y += (a - mean_x) * (abs(b) - size_y)
            for c, value in enumerate((plain / n, by_x / n, by_y / n)):
                sums[c] += value
                squares[c] += value * value
        for c, (u, v) in enumerate(((0, 1), (2, 1), (0, 3))):
            scale = (sizes[u] - centres[u] ** 2) * (sizes[v] - centres[v] ** 2)
            r = abs(sums[c]) / np.sqrt(max(scale, 1e-12))
            if r > largest[c]:
                variance = (n_blocks * squares[c] - sums[c] ** 2) / (n_blocks - 1)
                largest[c], t[c] = r, abs(sums[c]) / np.sqrt(max(variance, 1e-24))
                leads[c] = k if c == 1 else -k
    fold = 1 if largest[1] > largest[2] else 2
    even = largest[fold] > MARGIN * largest[0] and t[fold] > LEAST_T
    # An effect's size needs no folding: the map from the effect can square it.
    misleads = leads[fold] == 0 and (largest[fold] > MISLEADING_R or t[fold] > MISLEADING_T)
    return fold if even and (leads[fold] > 0 or misleads) else 0
