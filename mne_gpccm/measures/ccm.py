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
from .base import BatchedMeasure, Scores
from .ccm_null import GROUP, Diagonals, by_diagonals, diagonals, shared_skills, skills


class _Neighbours(NamedTuple):
    indices: Array  # padded to whole groups
    weights: Array
    diagonals: Diagonals | None


class _Pasts(NamedTuple):
    states: Array  # as recorded
    power: Array  # by surrogate
    table: Array  # the surrogates' states, as Frame.surrogate_table lays them out
    offsets: Array


@dataclass(frozen=True)
class CCM(BatchedMeasure):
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

    def effects(self, data: Array, frame: Frame) -> list[_Neighbours]:
        """Find each state's neighbours once, for every cause and surrogate."""
        k = self.n_neighbours or frame.dim + 1
        return [_neighbours(states, k, frame) for states in whitened(frame.future(data))]

    def causes(self, data: Array, frame: Frame) -> list[_Pasts]:
        """Whiten the past states, and lay out their surrogates."""
        states = whitened(frame.past(frame.versions(data))).astype(np.float32)
        shifted = states[:, -frame.n_versions :]
        share = len(frame.rows[:: _step(frame)]) / len(frame.rows)
        powers = np.tile(share * np.sum(shifted**2, axis=(2, 3)), frame.count)
        return [
            _Pasts(own, power, *frame.surrogate_table(moving))
            for own, power, moving in zip(states[:, 0], powers, shifted)
        ]

    def scores(
        self, causes: list[_Pasts], effects: list[_Neighbours], pairs: Array, frame: Frame
    ) -> Scores:
        """Correlate the causes' states with their estimates."""
        step, observed = _step(frame), np.empty((len(pairs), len(frame.blocks)))
        surrogate = np.empty((len(pairs), frame.n_versions * frame.count), np.float32)
        for row in np.unique(pairs[:, 0]):
            (states, power, table, offsets), own = causes[row], np.flatnonzero(pairs[:, 0] == row)
            found = [effects[effect] for effect in pairs[own, 1]]
            observed[own] = [
                _observed_skill(states, near.indices, near.weights, frame.blocks, step)
                for near in found
            ]
            if shared := [near.diagonals for near in found if near.diagonals]:
                surrogate[own] = shared_skills(table, power, shared)
            else:
                surrogate[own] = [
                    skills(power, table, offsets, near.indices, near.weights, step)
                    for near in found
                ]
        return Scores(observed, surrogate)

    def index(self, forward: Array, reverse: Array) -> Array:
        """Subtract the squared skills (Ghouse et al., Eq. 6)."""
        return np.clip(forward, 0, 1) ** 2 - np.clip(reverse, 0, 1) ** 2

    def stabilised(self, strength: Array, noise: Array) -> Array:
        """Leave a correlation as it is."""
        return strength.copy()


def _step(frame: Frame) -> int:
    return max(frame.lag // 2, 1)


def _neighbours(states: Array, k: int, frame: Frame) -> _Neighbours:
    n_rows, step = len(frame.rows), _step(frame)
    distances, indices = nearest(
        states, frame.rows, k, frame.span + frame.lag, queries=np.arange(0, n_rows, step)
    )
    weights = np.zeros((len(indices), -(-k // GROUP) * GROUP), np.float32)
    padded = np.zeros(weights.shape, np.int64)
    weights[:, :k], padded[:, :k] = simplex_weights(distances), indices
    shared = diagonals(indices, weights, step, n_rows) if by_diagonals(frame) else None
    return _Neighbours(padded, weights, shared)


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
