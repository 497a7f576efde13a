"""From bits saved by sample to when a link is on."""

import numpy as np

from ..core.jit import kernel
from ..core.typing import Array

# Mean steps between switches; a briefer stay saves too few bits to be seen.
STAYS = np.geomspace(30, 2000, 12)
STAGES = (1, 12)  # that a stay passes through: the more, the more regular its length
CHUNK = 256  # steps between checkpoints, whose states then stay in the cache
RATE_CHANGE = 1e-4  # per step: rarer than the slowest switch
WIDTHS = (10, 25, 50, 100, 200, 400)  # the k to choose from, about doubling


def paper_switch(saved: Array) -> tuple[Array, int]:
    """Use the source where it saved bits over the last k samples: the compressor C′.

    Returns those samples, and the k that codes most briefly.
    """
    sums, now = np.r_[0, saved.cumsum()], np.arange(len(saved))
    choices = {k: sums[now] > sums[np.maximum(now - k, 0)] for k in WIDTHS}
    k = max(choices, key=lambda k: saved @ choices[k])
    return choices[k], k


def paper_rule(saved: Array, k: int) -> Array:
    """Mark where the mean saving within k samples exceeds the mean of all."""
    sums, now = np.r_[0, np.cumsum(saved - saved.mean())], np.arange(len(saved))
    return sums[np.minimum(now + k + 1, len(saved))] > sums[np.maximum(now - k, 0)]


def smoothed(saved: Array) -> tuple[Array, float]:
    """Return P(link on) by sample, and the bits that this switching code saves in all.

    A hidden Markov chain switches the link at a rate that itself changes now and then,
    since one rate cannot suit both a long stretch and fast switching. Two chains are
    mixed by their evidence: one switches at random, and one about as regularly as the
    blocks of an experiment do.
    """
    # One wild sample is no evidence of a switch. Cutting gains keeps the code honest.
    ratios = np.exp2(saved.clip(-30, 5))
    on, bits = zip(*(_forward_backward(ratios, n / STAYS, n, RATE_CHANGE) for n in STAGES))
    total = np.logaddexp2.reduce(bits)
    return np.exp2(bits - total) @ np.array(on), total - np.log2(len(STAGES))


@kernel
def _forward_backward(
    ratios: Array, rates: Array, n_stages: int, change: float
) -> tuple[Array, float]:
    """Smooth over a ring of stages, of which the second half have the link on."""
    n, size = len(ratios), 2 * n_stages * len(rates)
    flows = np.empty(size, np.float32)
    for s in range(size):
        flows[s] = rates[s % len(rates)]
    # The forward pass is kept at checkpoints only, and redone a chunk at a time.
    starts = np.full((n // CHUNK + 2, size), 1 / size, np.float32)
    filtered, on, bits = np.empty((CHUNK, size), np.float32), np.empty(n), 0.0
    for c in range(n // CHUNK + 1):
        part = ratios[c * CHUNK : (c + 1) * CHUNK]
        bits += _filter(starts[c], part, flows, len(rates), change, filtered, starts[c + 1])
    state, seen = np.ones(size, np.float32), np.empty(size, np.float32)
    half = np.uint64(size // 2)
    for c in range(n // CHUNK, -1, -1):
        part = ratios[c * CHUNK : (c + 1) * CHUNK]
        _filter(starts[c], part, flows, len(rates), change, filtered, seen)
        for t in range(len(part) - 1, -1, -1):
            no = yes = np.float32(0)
            for s in range(half):
                no += filtered[t, s] * state[s]
                yes += filtered[t, half + s] * state[half + s]
            on[c * CHUNK + t] = yes / (yes + no)
            _observe(state, part[t], seen)
            _advance(seen, flows, size - len(rates), change, state)
    return on, bits


@kernel
def _filter(
    state: Array,
    ratios: Array,
    flows: Array,
    step: int,
    change: float,
    filtered: Array,
    last: Array,
) -> float:
    bits = 0.0
    for t in range(len(ratios)):
        bits += np.log2(_observe(last if t else state, ratios[t], filtered[t]))
        _advance(filtered[t], flows, step, change, last)
    return bits


@kernel
def _observe(state: Array, ratio: float, out: Array) -> float:
    half, no, yes = np.uint64(len(state) // 2), np.float32(0), np.float32(0)
    for s in range(half):
        no += state[s]
        yes += state[half + s]
    total = no + ratio * yes
    off, on = np.float32(1 / total), np.float32(ratio / total)
    for s in range(half):
        out[s], out[half + s] = state[s] * off, state[half + s] * on
    return float(total)


@kernel
def _advance(state: Array, flows: Array, step: int, change: float, out: Array) -> None:
    """Move a share ``step`` places round the ring; a change restarts anywhere."""
    size, rest = len(state), np.uint64(len(state) - step)
    stay, anew = np.float32(1 - change), np.float32(change / size)
    for s in range(np.uint64(step)):
        out[s] = state[rest + s]
    for s in range(rest):
        out[np.uint64(step) + s] = state[s]
    for s in range(size):
        out[s] = stay * (state[s] + flows[s] * (out[s] - state[s])) + anew
