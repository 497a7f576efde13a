"""Convergent cross mapping with the two directions as mirror images in time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.algebra import whitened
from ..core.checks import check_integer
from ..core.frame import Frame
from ..core.jit import kernel
from ..core.typing import Array
from ..kernels.neighbours import nearest, simplex_weights
from .base import Measure, Scores

GROUP = 6  # neighbours summed in one pass: the dim + 1 of an embedding in five dimensions


class _Neighbours(NamedTuple):
    indices: Array  # padded to whole groups
    weights: Array


class _Pasts(NamedTuple):
    states: Array  # as recorded
    power: Array  # by surrogate
    table: Array  # the surrogates' states, as Frame.surrogate_table lays them out
    offsets: Array


@dataclass(frozen=True)
class CCM(Measure):
    """Convergent cross mapping, ``method="ccm"``.

    The neighbours of the effect's whitened future state estimate the cause's whitened
    past state. The strength is the correlation of estimate and truth, pooled over the
    state's coordinates. States that overlap in time are never neighbours. All states
    may be neighbours; those estimated are half a lag apart, since the series are that smooth.

    Parameters
    ----------
    n_neighbours : int | None
        One more than the dimension by default.
    """

    n_neighbours: int | None = None

    label = "convergent cross mapping"
    reference = (
        "Sugihara et al. (2012). Detecting causality in complex ecosystems. Science 338, 496."
    )
    unit = "correlation"

    def __post_init__(self) -> None:
        if self.n_neighbours is not None:
            check_integer(self.n_neighbours, "n_neighbours", 1, 100)

    def effect(self, x: Array, frame: Frame) -> _Neighbours:
        """Find each state's neighbours once, for every cause and surrogate."""
        k = self.n_neighbours or frame.dim + 1
        states = whitened(frame.future(x))
        distances, indices = nearest(
            states,
            frame.rows,
            k,
            frame.span + frame.lag,
            queries=np.arange(0, len(frame.rows), _step(frame)),
        )
        weights = np.zeros((len(indices), -(-k // GROUP) * GROUP), np.float32)
        padded = np.zeros(weights.shape, np.int64)
        weights[:, :k], padded[:, :k] = simplex_weights(distances), indices
        return _Neighbours(padded, weights)

    def cause(self, x: Array, frame: Frame) -> _Pasts:
        """Whiten the past states, and lay out their surrogates."""
        states = whitened(frame.past(frame.versions(x))).astype(np.float32)
        shifted = frame.moving(states)
        share = len(frame.rows[:: _step(frame)]) / len(frame.rows)
        power = np.tile(share * np.sum(shifted**2, axis=(1, 2)), frame.count)
        return _Pasts(states[0], power, *frame.surrogate_table(shifted))

    def score(self, cause: _Pasts, effect: _Neighbours, frame: Frame) -> Scores:
        """Correlate the cause's states with their estimates."""
        (indices, weights), step = effect, _step(frame)
        return Scores(
            _observed_skill(cause.states, indices, weights, frame.blocks, step),
            _surrogate_skill(cause.power, cause.table, cause.offsets, indices, weights, step),
        )

    def index(self, forward: Array, reverse: Array) -> Array:
        """Subtract the squared skills (Ghouse et al., Eq. 6)."""
        return np.clip(forward, 0, 1) ** 2 - np.clip(reverse, 0, 1) ** 2

    def stabilised(self, strength: Array, noise: Array) -> Array:
        """Leave a correlation as it is."""
        return strength.copy()


def _step(frame: Frame) -> int:
    return max(frame.lag // 2, 1)


@kernel
def _surrogate_skill(
    power: Array, table: Array, offsets: Array, indices: Array, weights: Array, step: int
) -> Array:
    n_batch = len(power)
    estimate = np.zeros(n_batch, np.float32)
    agreement, size = np.zeros(n_batch, np.float32), np.zeros(n_batch, np.float32)
    last = weights.shape[1] - GROUP
    for j in range(len(table)):
        x = table[j]
        for i in range(len(indices)):
            for k in range(0, last, GROUP):
                at, w = _group(offsets, indices[i], weights[i], k)
                for m in range(np.uint64(n_batch)):
                    estimate[m] += _weighted(x, at, w, m)
            truth = x[offsets[i * step] :]
            at, w = _group(offsets, indices[i], weights[i], last)
            for m in range(np.uint64(n_batch)):
                value = _weighted(x, at, w, m) + (estimate[m] if last else np.float32(0))
                agreement[m] += value * truth[m]
                size[m] += value * value
            for m in range(n_batch if last else 0):
                estimate[m] = 0
    return agreement / np.sqrt(size * power)


@kernel
def _group(offsets: Array, i: Array, w: Array, k: int) -> tuple[tuple, tuple]:
    """Hold six neighbours' places and weights in registers."""
    o = offsets
    at = o[i[k]], o[i[k + 1]], o[i[k + 2]], o[i[k + 3]], o[i[k + 4]], o[i[k + 5]]
    return at, (w[k], w[k + 1], w[k + 2], w[k + 3], w[k + 4], w[k + 5])


@kernel
def _weighted(x: Array, at: tuple, w: tuple, m: int) -> float:
    near = w[0] * x[at[0] + m] + w[1] * x[at[1] + m] + w[2] * x[at[2] + m]
    return near + w[3] * x[at[3] + m] + w[4] * x[at[4] + m] + w[5] * x[at[5] + m]


@kernel
def _observed_skill(
    states: Array, indices: Array, weights: Array, blocks: Array, step: int
) -> Array:
    """Leave a block out both as states to estimate and as neighbours of the others."""
    dim, n = states.shape
    block_of = np.empty(n, np.int64)
    for block in range(1, len(blocks)):
        for i in range(blocks[block - 1], blocks[block]):
            block_of[i] = block
    # Entry 0 is the sum over all links from a state to a neighbour.
    agreement, weight = np.zeros(len(blocks)), np.zeros(len(blocks))
    estimate, size, power = np.zeros(dim), 0.0, 0.0
    for q in range(len(indices)):
        i = q * step
        for k in range(weights.shape[1]):
            j, w, product = indices[q, k], weights[q, k], 0.0
            for d in range(dim):
                product += states[d, i] * states[d, j]
                estimate[d] += w * states[d, j]
            agreement[block_of[i]] += w * product
            weight[block_of[i]] += w
            if block_of[j] != block_of[i]:
                agreement[block_of[j]] += w * product
                weight[block_of[j]] += w
            agreement[0] += w * product
        for d in range(dim):
            size += estimate[d] ** 2
            power += states[d, i] ** 2
            estimate[d] = 0
    for block in range(1, len(blocks)):
        agreement[block] = (agreement[0] - agreement[block]) / (1 - weight[block] / len(indices))
    return agreement / np.sqrt(size * power)
