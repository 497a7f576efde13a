"""From bits saved by sample to when a link is on."""

import numpy as np

from .._jit import kernel
from .._typing import Array

RATES = 1 / np.array([30.0, 100, 300, 1000, 10_000])  # switches per step
RATE_CHANGE = 2e-4  # per step
WIDTHS = (10, 25, 50, 100, 200, 400)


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
    since one rate cannot suit both a long stretch and fast switching.
    """
    # One wild sample is no evidence of a switch; only gains are cut, which keeps the bound.
    return _forward_backward(np.exp2(saved.clip(-30, 5)), RATES, RATE_CHANGE)


@kernel
def _forward_backward(
    ratios: Array, rates: Array, change: float
) -> tuple[Array, float]:
    n, size = len(ratios), len(rates)
    filtered, state = np.empty((n, 2, size)), np.full((2, size), 0.5 / size)
    bits = 0.0
    for t in range(n):
        bits += np.log2(_observe(state, ratios[t]))
        for r in range(size):
            filtered[t, 0, r], filtered[t, 1, r] = state[0, r], state[1, r]
        _advance(state, rates, change)
    on, state = np.empty(n), np.ones((2, size))
    for t in range(n - 1, -1, -1):
        no = yes = 0.0
        for r in range(size):
            no += filtered[t, 0, r] * state[0, r]
            yes += filtered[t, 1, r] * state[1, r]
        on[t] = yes / (yes + no)
        _observe(state, ratios[t])
        _advance(state, rates, change)  # the transitions are symmetric
    return on, bits


@kernel
def _observe(state: Array, ratio: float) -> float:
    total = 0.0
    for r in range(state.shape[1]):
        state[1, r] *= ratio
        total += state[0, r] + state[1, r]
    for r in range(state.shape[1]):
        state[0, r] /= total
        state[1, r] /= total
    return total


@kernel
def _advance(state: Array, rates: Array, change: float) -> None:
    off = on = 0.0
    for r in range(len(rates)):
        off += state[0, r] / len(rates)
        on += state[1, r] / len(rates)
    for r in range(len(rates)):
        flow = rates[r] * (state[1, r] - state[0, r])
        state[0, r] += flow + change * (off - state[0, r])
        state[1, r] += change * (on - state[1, r]) - flow
