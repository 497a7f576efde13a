"""Kraskov transfer entropy, with the effect's neighbourhoods found once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from ..core.checks import check_integer
from ..core.frame import Frame
from ..core.jit import kernel
from ..core.typing import Array
from .base import Measure, Scores, left_out
from .te import SCHREIBER

LEVELS = 2**15 - 1  # ranks as int16, of which the processor compares the most at once
LIBRARY = 1200  # states; the time grows with the square, so longer series are cut into libraries


class _Library(NamedTuple):
    """Consecutive states, sorted by the effect's past."""

    order: Array
    times: Array
    past: Array
    present: Array


class _Summary(NamedTuple):
    recorded: Array
    table: Array  # the surrogates, as Frame.surrogate_table lays them out
    offsets: Array


@dataclass(frozen=True)
class TEKSG(Measure):
    """Kraskov transfer entropy, ``method="te_ksg"``.

    One past value of the effect and one summary of the cause's past predict the effect.
    The summary weighs the cause's ``dim - 1`` lags, each half as much as the one before.
    Distances are between ranks, and neighbours are sought among 1200 consecutive states at
    most, so that time grows in proportion to length. Time reversal is used as in :class:`TE`.

    Parameters
    ----------
    k : int
        Neighbours of Kraskov's first estimator. Its usual four make the estimate so noisy that
        the test has half the power.
    """

    k: int = 16

    label = "time-reversal-corrected Kraskov transfer entropy"
    reference = SCHREIBER
    mirrored = True

    def __post_init__(self) -> None:
        check_integer(self.k, "k", 1, 32)

    def effect(self, x: Array, frame: Frame) -> list[_Library]:
        """Sort each library by the effect's past, in which all counted spaces agree."""
        present, past = _levels(frame.past(x)[:2])
        n_libraries = -(-len(past) // LIBRARY)
        orders = [
            rows[past[rows].argsort()] for rows in np.array_split(np.arange(len(past)), n_libraries)
        ]
        return [_Library(o, frame.rows[o], past[o], present[o]) for o in orders]

    def cause(self, x: Array, frame: Frame) -> _Summary:
        """Summarise the past; the series as recorded comes last in the batch."""
        weights = 2 ** np.arange(frame.dim - 1)[::-1]
        levels = _levels(weights @ frame.past(frame.versions(x))[:, 1:])
        table, offsets = frame.surrogate_table(frame.moving(levels)[:, None])
        return _Summary(levels[0], table[0], offsets)

    def score(self, cause: _Summary, effect: list[_Library], frame: Frame) -> Scores:
        """Average Kraskov's digamma terms; a block leaves by its own terms."""
        recorded, table, offsets = cause
        n_batch = frame.count * frame.n_versions
        theiler = 2 * frame.lag
        digamma = special.digamma(np.arange(1.0, LIBRARY + 2)).astype(np.float32)
        local, surrogate = np.empty(len(recorded)), np.zeros(n_batch)
        for order, times, past, present in effect:
            local[order], sums = _terms(
                times, past, present, recorded[order], table, offsets[order], n_batch, self.k,
                theiler, digamma,
            )  # fmt: skip
            surrogate += sums
        observed = left_out(local, frame.blocks)
        # A block's states are the neighbours of others too, which doubles the variance.
        return Scores(observed[0] + np.sqrt(2) * (observed - observed[0]), surrogate / len(local))


def _levels(values: Array) -> Array:
    """Spread ranks evenly over 16-bit integers, of which a vector holds the most."""
    n = values.shape[-1]
    out = np.empty(values.shape, np.int16)
    # The jitter, under half a rank, parts the distances that equal steps would tie.
    steps = np.arange(n) + 0.5 * (np.arange(n) ** 2 * (5**0.5 - 1) / 2 % 1)
    np.put_along_axis(out, values.argsort(axis=-1), steps * (LEVELS / n), axis=-1)
    return out


@kernel
def _terms(
    times: Array,
    past: Array,
    present: Array,
    recorded: Array,
    table: Array,
    offsets: Array,
    n_surrogates: int,
    k: int,
    theiler: int,
    digamma: Array,
) -> tuple[Array, Array]:
    """Return each state's term as recorded, and the sum of terms for each surrogate."""
    n, n_batch = len(times), (n_surrogates + 128) // 128 * 128
    cause = np.empty((n, n_batch), np.int16)
    for i in range(n):
        source = table[offsets[i] :]
        for m in range(n_surrogates):
            cause[i, m] = source[m]
        for m in range(n_surrogates, n_batch):
            cause[i, m] = recorded[i]
    local, sums = np.empty(n), np.zeros(n_batch)
    best = np.empty((k, n_batch), np.int16)
    carry = np.empty(n_batch, np.int16)
    counts = np.empty((3, n_batch), np.int16)
    others, gaps = np.empty(n, np.int64), np.empty((2, n), np.int16)
    for i in range(n):
        # The other states in order of their distance in the effect's past.
        low, high, n_others = i - 1, i + 1, 0
        while low >= 0 or high < n:
            down = high == n or (low >= 0 and past[i] - past[low] < past[high] - past[i])
            j = low if down else high
            low, high = low - down, high + 1 - down
            others[n_others] = j
            gaps[0, n_others] = abs(past[j] - past[i])
            gaps[1, n_others] = max(gaps[0, n_others], abs(present[j] - present[i]))
            n_others += abs(times[j] - times[i]) > theiler
        own, radius = cause[i], best[k - 1]
        for level in range(k):
            for m in range(n_batch):
                best[level, m] = LEVELS
        # Widen a square in the effect's plane until it holds every surrogate's radius.
        inner, outer = 0, LEVELS // 16
        while True:
            for o in range(n_others):
                if gaps[0, o] >= outer:
                    break
                if inner <= gaps[1, o] < outer:
                    other, gap = cause[others[o]], gaps[1, o]
                    for m in range(n_batch):
                        carry[m] = max(np.int16(abs(np.int16(other[m] - own[m]))), gap)
                    for level in range(k):
                        held = best[level]
                        for m in range(n_batch):
                            a, b = held[m], carry[m]
                            held[m], carry[m] = min(a, b), max(a, b)
            widest = np.int16(0)
            for m in range(n_batch):
                widest = max(widest, radius[m])
            if widest <= outer:
                break
            inner, outer = outer, min(int(widest), outer + outer // 4)
        for space in range(3):
            for m in range(n_batch):
                counts[space, m] = 0
        with_none, with_present, with_cause = counts[0], counts[1], counts[2]
        for o in range(n_others):
            strip, square, other = gaps[0, o], gaps[1, o], cause[others[o]]
            if strip >= widest:
                break
            for m in range(n_batch):
                gap = max(np.int16(abs(np.int16(other[m] - own[m]))), strip)
                with_cause[m] += np.int16(gap < radius[m])
                with_none[m] += np.int16(strip < radius[m])
            if square < widest:
                for m in range(n_batch):
                    with_present[m] += np.int16(square < radius[m])
        for m in range(n_batch):
            term = digamma[k - 1] + digamma[np.uint16(with_none[m])]
            term -= digamma[np.uint16(with_present[m])] + digamma[np.uint16(with_cause[m])]
            sums[m] += term
        local[i] = term
    return local, sums[:n_surrogates]
