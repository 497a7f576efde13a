"""The skill of a cross map for all surrogates of its cause.

The cause's states come as :meth:`Frame.surrogate_table` lays them out. A link joins an estimated
state to one of its neighbours.
"""

from typing import NamedTuple

import numpy as np

from ..core.frame import Frame
from ..core.jit import COORDINATES, kernel
from ..core.typing import Array

GROUP = 6  # links summed in one pass: the dim + 1 of an embedding in five dimensions


class Diagonals(NamedTuple):
    """An effect's links, by how far apart their two states lie on the circle of rows."""

    starts: Array
    """For each distance, the first of its groups of links; then their number."""
    places: Array
    """In the table, shape (n_groups, GROUP)."""
    weights: Array
    overlap: Array
    """By distance, the summed products of the weights of two neighbours of one state."""


def by_diagonals(frame: Frame) -> bool:
    """Tell whether the shifts are most of the circle, so that links share products of states."""
    return frame.stride == frame.n_versions == 1 and 2 * frame.count > len(frame.rows)


def diagonals(indices: Array, weights: Array, step: int, n_rows: int) -> Diagonals:
    """Sort the links of every ``step``-th state."""
    return Diagonals(*_sorted_links(indices, weights, step, n_rows))


def shared_skills(table: Array, power: Array, effects: list[Diagonals]) -> Array:
    """Score one cause against several effects, multiplying each two of its states once.

    Each shift's covariance of estimate and truth is exact. The estimate's variance follows from
    that and from its mean over all shifts, which moves a skill by a few hundredths of the null's
    spread.
    """
    agreement, covariance = diagonal_sums(table, effects, len(power))
    overlap = [effect.overlap for effect in effects]
    shared, chance = agreement / power, (np.array(overlap) @ covariance)[:, None] / power
    # Neighbours agree with each other between as well as with their state, and the square of that.
    variance = chance + (1 - chance) * (shared + shared**2) / 2
    return shared / np.sqrt(np.maximum(variance, shared**2))


def diagonal_sums(table: Array, effects: list[Diagonals], count: int) -> tuple[Array, Array]:
    """Return the agreements by effect and shift, and the states' covariance by distance."""
    starts, places, weights, _ = zip(*effects)
    firsts = np.cumsum([0, *map(len, places[:-1])])[:, None]
    padded = np.zeros((-(-len(table) // COORDINATES) * COORDINATES, table.shape[1]), np.float32)
    padded[: len(table)] = table
    return _diagonal_sums(padded, starts + firsts, np.vstack(places), np.vstack(weights), count)


@kernel
def skills(
    power: Array, table: Array, offsets: Array, indices: Array, weights: Array, step: int
) -> Array:
    """Score one pair, for any null. Each state's neighbours are padded to whole groups."""
    n_batch = len(power)
    estimate = np.zeros(n_batch, np.float32)
    agreement, size = np.zeros(n_batch, np.float32), np.zeros(n_batch, np.float32)
    places, last = offsets[indices.ravel()].reshape(indices.shape), weights.shape[1] - GROUP
    for j in range(len(table)):
        x = table[j]
        for i in range(len(indices)):
            for k in range(0, last, GROUP):
                at, w = _group(places, i, k), _group(weights, i, k)
                for m in range(np.uint64(n_batch)):
                    estimate[m] += _weighted(x, at, w, m)
            truth = x[offsets[i * step] :]
            at, w = _group(places, i, last), _group(weights, i, last)
            for m in range(np.uint64(n_batch)):
                value = _weighted(x, at, w, m) + (estimate[m] if last else np.float32(0))
                agreement[m] += value * truth[m]
                size[m] += value * value
            for m in range(n_batch if last else 0):
                estimate[m] = 0
    return agreement / np.sqrt(size * power)


@kernel
def _sorted_links(indices: Array, weights: Array, step: int, n: int) -> tuple:
    counts, overlap = np.zeros(n // 2 + 1, np.int64), np.zeros(n // 2 + 1)
    for q in range(len(indices)):
        for k in range(indices.shape[1]):
            counts[_link(q * step, indices[q, k], n)[0]] += 1
            for other in range(k + 1):
                apart = _link(indices[q, k], indices[q, other], n)[0]
                overlap[apart] += weights[q, k] * weights[q, other] * (1 + (other < k))
    starts = np.zeros(len(counts) + 1, np.int64)
    for apart in range(len(counts)):
        starts[apart + 1], counts[apart] = starts[apart] + -(-counts[apart] // GROUP), 0
    places = np.zeros((starts[-1], GROUP), np.uint64)
    ordered = np.zeros((starts[-1], GROUP), np.float32)
    for q in range(len(indices)):
        for k in range(indices.shape[1]):
            apart, place = _link(q * step, indices[q, k], n)
            group, slot = starts[apart] + counts[apart] // GROUP, counts[apart] % GROUP
            places[group, slot], ordered[group, slot] = place, weights[q, k]
            counts[apart] += 1
    return starts, places, ordered, overlap


@kernel
def _link(i: int, j: int, n: int) -> tuple[int, int]:
    """Return the shorter way between two rows, and its start in the table, which runs backwards."""
    apart = abs(i - j)
    return (apart, n - 1 - max(i, j)) if 2 * apart <= n else (n - apart, n - 1 - min(i, j))


@kernel
def _diagonal_sums(
    table: Array, starts: Array, places: Array, weights: Array, count: int
) -> tuple[Array, Array]:
    n = np.uint64(table.shape[1] + 1 - count)
    agreement = np.zeros((len(starts), count), np.float32)
    products, covariance = np.empty(table.shape[1], np.float32), np.empty(starts.shape[1] - 1)
    for apart in range(np.uint64(len(covariance))):
        total = np.float32(0)
        for first in range(0, len(table), COORDINATES):
            for t in range(n):
                product = np.float32(0)
                for d in range(COORDINATES):
                    product += table[first + d, t] * table[first + d, t + apart]
                products[t] = product + (products[t] if first else np.float32(0))
                total += product
        covariance[apart] = total / n
        for t in range(np.uint64(count - 1)):
            products[n + t] = products[t]
        for effect in range(len(starts)):
            for group in range(starts[effect, apart], starts[effect, np.int64(apart) + 1]):
                at, w = _group(places, group, 0), _group(weights, group, 0)
                for m in range(np.uint64(count)):
                    agreement[effect, m] += _weighted(products, at, w, m)
    return agreement, covariance


@kernel
def _group(x: Array, i: int, k: int) -> tuple:
    """Hold six links' places or weights in registers."""
    return x[i, k], x[i, k + 1], x[i, k + 2], x[i, k + 3], x[i, k + 4], x[i, k + 5]


@kernel
def _weighted(x: Array, at: tuple, w: tuple, m: int) -> float:
    near = w[0] * x[at[0] + m] + w[1] * x[at[1] + m] + w[2] * x[at[2] + m]
    return near + w[3] * x[at[3] + m] + w[4] * x[at[4] + m] + w[5] * x[at[5] + m]
