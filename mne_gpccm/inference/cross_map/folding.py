"""Fold a series at its median where only its size goes with the other series.

An even (U-shaped) link cannot be mapped back. Unfolded, a delayed one is missed, and one
at zero lag looks directed, since one map works and the other cannot. The choice looks at
lags both ways alike, so it favours neither direction.
"""

from collections.abc import Mapping

import numpy as np

from ...core.frame import Frame
from ...core.jit import kernel
from ...core.threads import map_rows
from ...core.typing import Array

# Saved results hold positions in this tuple: only ever append to it.
FOLDS = ("neither", "seed", "target")
# Together these fold about one independent pair in a hundred.
LEAST_T = 3.0  # over the blocks
MARGIN = 2.0  # times the plain correlation
# At zero lag a weaker even link makes no arrow, and folding would cost a chaotic pair its own.
MISLEADING_R, MISLEADING_T = 0.35, 10.0


def choose_folds(
    data: Mapping[int, Array], pairs: Array, frame: Frame, n_jobs: int | None
) -> Array:
    """Correlate x with y, |x| with y and x with |y| by lag; return positions in ``FOLDS``."""
    parts = map_rows(
        lambda part: _folds(data, pairs[part], frame),
        len(pairs),
        frame.n_times // 2,
        n_jobs,
        "Folding",
    )
    return np.concatenate(parts)


def _folds(data: Mapping[int, Array], pairs: Array, frame: Frame) -> Array:
    rows, pairs = np.unique(pairs, return_inverse=True)
    values = np.array([data[row] for row in rows.tolist()], np.float32)
    values = np.stack([values, np.abs(values)], axis=1)
    used = values.take(frame.rows, axis=2)
    values -= used.mean(axis=2, keepdims=True)
    values /= np.maximum(used.std(axis=2, keepdims=True), 1e-6)
    lags, n_blocks = np.arange(1 - frame.dim, frame.dim), len(frame.blocks) - 1
    # Each series is moved only forwards, so that a swap mirrors the lags exactly.
    moves = (frame.lag * np.maximum([-lags, lags], 0)).astype(np.uint64)
    starts = np.union1d(frame.blocks, 1 + np.flatnonzero(np.diff(frame.rows) > 1))
    pieces = np.c_[frame.rows[starts[:-1]], frame.rows[starts[1:] - 1] + 1].astype(np.uint64)
    sums = np.zeros((len(pairs), 3, len(lags), n_blocks))
    block_of = frame.blocks.searchsorted(starts[:-1], "right") - 1
    _sum_products(values, pairs, moves, pieces, block_of, sums)
    best = np.abs(sums.sum(axis=3)).argmax(axis=2)
    blocks = np.take_along_axis(sums, best[..., None, None], axis=2)[:, :, 0] / len(frame.rows)
    r = np.abs(blocks.sum(axis=2))
    t = r / np.sqrt(np.maximum(n_blocks * blocks.var(axis=2, ddof=1), 1e-24))
    fold = np.where(r[:, 1] > r[:, 2], 1, 2)
    own = np.arange(len(pairs)), fold
    lead = lags[best[own]] * np.where(fold == 1, 1, -1)
    even = (r[own] > MARGIN * r[:, 0]) & (t[own] > LEAST_T)
    # An effect's size needs no folding: the map from the effect can square it.
    misleads = (lead == 0) & ((r[own] > MISLEADING_R) | (t[own] > MISLEADING_T))
    return np.where(even & ((lead > 0) | misleads), fold, 0)


@kernel
def _sum_products(
    values: Array, pairs: Array, moves: Array, pieces: Array, block_of: Array, sums: Array
) -> None:
    """Add the three kinds of product by lag and block; pieces are unbroken runs of samples."""
    for p in range(len(pairs)):
        x, y = values[pairs[p, 0]], values[pairs[p, 1]]
        for k in range(moves.shape[1]):
            for piece in range(len(pieces)):
                plain = by_x = by_y = np.float32(0)
                for i in range(pieces[piece, 0], pieces[piece, 1]):
                    a, b = i + moves[0, k], i + moves[1, k]
                    plain += x[0, a] * y[0, b]
                    by_x += x[1, a] * y[0, b]
                    by_y += x[0, a] * y[1, b]
                sums[p, 0, k, block_of[piece]] += plain
                sums[p, 1, k, block_of[piece]] += by_x
                sums[p, 2, k, block_of[piece]] += by_y
