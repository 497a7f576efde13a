"""Nearest neighbours, without those that are merely near in time.

A k-d tree whose leaves have a fixed width, so that a leaf is a few vector instructions.
"""

from typing import Any

import numpy as np

from ..core.jit import COORDINATES, kernel
from ..core.typing import Array

LEAF = 256  # points
WORD = 64  # of them, whose hits fit the bits of one integer
N_MINIMA = 16  # of a leaf's parts, which bound the search for as many neighbours or fewer
INFINITE = 0x7F800000 << 32  # the key of a distance that is float32's infinity


def nearest(
    points: Array,
    times: Array,
    k: int,
    theiler: int,
    *,
    library: Array | None = None,
    queries: Array | None = None,
) -> tuple[Array, Array]:
    """Find each point's k nearest among those more than ``theiler`` away in time.

    Parameters
    ----------
    points : ndarray, shape (dim, n_points)
        The states.
    times : ndarray of int, shape (n_points,)
        When each occurred.
    k, theiler : int
        How many to find, and the exclusion radius.
    library : ndarray of int | None
        The points that may serve as neighbours; all by default.
    queries : ndarray of int | None
        The points to search for; all by default.

    Returns
    -------
    distances, indices : ndarray, shape (n_queries, k)
        Nearest first; of equally far ones, the nearer in time, then the earlier.
    """
    points = np.ascontiguousarray(points, float)
    order = np.arange(len(times)) if library is None else np.array(library)
    tree = _build(points, order)
    wanted = np.arange(len(times)) if queries is None else queries
    reach = min(theiler, int(np.ptp(times)))  # so that it fits 32 bits
    distances, indices = _search(points, times, order, *tree, k, reach, wanted)
    if np.isinf(distances[:, -1]).any():
        raise ValueError(
            f"Some states have fewer than {k} neighbours more than {theiler} samples "
            "away. Use more data, fewer neighbours or a smaller exclusion radius."
        )
    return np.sqrt(distances), indices


def simplex_weights(distances: Array) -> Array:
    """Weigh neighbours as in Ghouse et al., Eq. 3 and 4; exact matches share it all."""
    weights = np.exp(-distances / np.maximum(distances[:, :1], 1e-9))
    return weights / weights.sum(axis=1, keepdims=True)


@kernel
def _build(points: Array, order: Array) -> tuple[Array, Array, Array]:
    """Sort ``order`` into leaves. A node is (first leaf, last leaf + 1, first child)."""
    dim, n_leaves = len(points), -(-len(order) // LEAF)
    nodes = np.zeros((2 * n_leaves - 1, 3), np.int64)
    boxes = np.empty((len(nodes), dim, 2))
    leaves = np.zeros((n_leaves, -(-dim // COORDINATES) * COORDINATES, LEAF), np.float32)
    leaves[:, 0] = np.inf  # in the slots that stay empty
    nodes[0, 1], used = n_leaves, 1
    for node in range(len(nodes)):
        first, last = nodes[node, 0], nodes[node, 1]
        members = order[first * LEAF : last * LEAF]
        widest, width = 0, -1.0
        for d in range(dim):
            low, high = np.inf, -np.inf
            for i in members:
                low, high = min(low, points[d, i]), max(high, points[d, i])
            boxes[node, d, 0], boxes[node, d, 1] = low, high
            if high - low > width:
                widest, width = d, high - low
        if last - first == 1:
            for d in range(dim):
                for slot in range(len(members)):
                    leaves[first, d, slot] = points[d, members[slot]]
            continue
        middle = (first + last) // 2
        _partition(points[widest], members, (middle - first) * LEAF)
        nodes[node, 2] = used
        nodes[used, 0], nodes[used, 1] = first, middle
        nodes[used + 1, 0], nodes[used + 1, 1] = middle, last
        used += 2
    return nodes, boxes, leaves


@kernel
def _partition(values: Array, members: Array, rank: int) -> None:
    """Put the ``rank`` members with the lowest values first (Hoare's selection)."""
    low, high = 0, len(members) - 1
    while low < high:
        pivot, i, j = values[members[rank]], low, high
        while i <= j:
            while values[members[i]] < pivot:
                i += 1
            while values[members[j]] > pivot:
                j -= 1
            if i <= j:
                members[i], members[j] = members[j], members[i]
                i, j = i + 1, j - 1
        if j < rank:
            low = i
        if rank < i:
            high = j


@kernel
def _search(
    points: Array,
    times: Array,
    order: Array,
    nodes: Array,
    boxes: Array,
    leaves: Array,
    k: int,
    theiler: int,
    queries: Array,
) -> tuple[Array, Array]:
    """Return squared distances, and indices.

    Leaves are sifted in single precision, and what passes is measured again exactly.
    """
    dim, n_queries = len(points), len(queries)
    best, found = np.empty((n_queries, k)), np.zeros((n_queries, k), np.int64)
    stack, bounds = np.empty(64, np.int64), np.empty(64)
    lengths, keys = np.empty(LEAF, np.float32), np.empty(k, np.int64)
    minima, when = np.empty(N_MINIMA, np.float32), np.zeros((len(leaves), LEAF), np.int32)
    for at in range(len(order)):
        when[at // LEAF, at % LEAF] = times[order[at]]
    centre, width = np.zeros(leaves.shape[1], np.float32), np.uint32(2 * theiler)
    slack = 1e-18  # covers the rounding of coordinates
    for d in range(dim):
        slack += 2e-7 * max(-boxes[0, d, 0], boxes[0, d, 1])
    for q in range(n_queries):
        query = queries[q]
        for at in range(k):
            keys[at] = INFINITE
        stack[0], bounds[0], depth = 0, 0.0, 1
        for d in range(dim):
            centre[d] = points[d, query]
        limit, since = np.float32(np.inf), np.int32(times[query] - theiler)
        while depth:
            depth -= 1
            if bounds[depth] > limit:
                continue
            leaf, child = nodes[stack[depth], 0], nodes[stack[depth], 2]
            if child:
                left = right = 0.0
                for d in range(dim):
                    value = points[d, query]
                    a = max(boxes[child, d, 0] - value, value - boxes[child, d, 1], 0.0)
                    b = max(boxes[child + 1, d, 0] - value, value - boxes[child + 1, d, 1], 0.0)
                    left += a * a
                    right += b * b
                swap = right < left
                stack[depth], bounds[depth] = child + 1 - swap, max(left, right)
                stack[depth + 1], bounds[depth + 1] = child + swap, min(left, right)
                depth += 2
                continue
            for first in range(0, len(centre), COORDINATES):
                for slot in range(LEAF):
                    overlaps = np.uint32(when[leaf, slot] - since) <= width
                    length = np.float32(np.inf) if overlaps else np.float32(0)
                    for d in range(COORDINATES):
                        gap = leaves[leaf, first + d, slot] - centre[first + d]
                        length += gap * gap
                    lengths[slot] = length + (lengths[slot] if first else np.float32(0))
            if limit == np.inf:
                limit = _padded(_kth_bound(lengths, k, minima), slack)
            for first in range(0, LEAF, WORD):
                hits = np.uint64(0)
                for slot in range(WORD):
                    hits |= np.uint64(lengths[first + slot] < limit) << np.uint64(slot)
                while hits:
                    lowest = hits & (~hits + np.uint64(1))
                    hits ^= lowest
                    slot = first + int(np.float32(lowest).view(np.int32) >> 23) - 127
                    index = order[leaf * LEAF + slot]
                    apart = times[index] - times[query]
                    # Rounding reveals ties, which the gap in time then breaks.
                    key = np.int64(np.float32(_squared(points, index, query)).view(np.int32)) << 32
                    key += 2 * abs(apart) + (apart > 0)
                    if key >= keys[k - 1]:
                        continue
                    at = k - 1
                    while at and keys[at - 1] > key:
                        keys[at], found[q, at] = keys[at - 1], found[q, at - 1]
                        at -= 1
                    keys[at], found[q, at] = key, index
            limit = min(limit, _padded(np.int32(keys[k - 1] >> 32).view(np.float32), slack))
        for at in range(k):
            best[q, at] = np.int32(keys[at] >> 32).view(np.float32)
    return best, found


@kernel
def _squared(points: Array, i: int, j: int) -> float:
    total = 0.0
    for d in range(len(points)):
        total += (points[d, i] - points[d, j]) ** 2
    return total


@kernel
def _kth_bound(lengths: Array, k: int, minima: Array) -> Any:
    """Bound a leaf's kth least length by the kth least minimum of its parts, without branches."""
    n = N_MINIMA
    for i in range(n):
        # Positive floats sort as their bits do, and integers' minima vectorise.
        least = np.int32(INFINITE >> 32)
        for part in range(LEAF // n):
            least = min(least, np.float32(lengths[part * n + i]).view(np.int32))
        minima[i] = np.int32(least).view(np.float32)
    bound = np.float32(np.inf)
    for i in range(n):
        rank = np.int32(0)
        for j in range(n):
            rank = np.int32(rank + (minima[j] <= minima[i]))
        bound = min(bound, minima[i] if rank >= k else np.float32(np.inf))
    return bound


@kernel
def _padded(squared: Any, slack: float) -> Any:
    return np.float32((np.sqrt(squared) + slack) ** 2 * (1 + 1e-5))
