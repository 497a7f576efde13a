"""Markers that may switch a task on and off in turn, as when one code marks start and end."""

import numpy as np
from scipy import special

from ...core.typing import Array
from ..timing.events import MARKER

DELAYS = (0.0, 5.0)  # s; of the EEG's response, and of the blood's
WINDOW = 5.0  # s, on each side of a marker
MIN_MARKERS = 9  # with fewer, the data cannot show whether markers toggle
LEVEL = 0.002


def may_toggle(onsets: Array, rows: Array) -> bool:
    """Tell whether a name's markers come in twos; ``rows`` are their places among all events."""
    gaps, adjacent = np.diff(onsets), np.diff(rows) == 1
    short, long = sorted((np.median(gaps[::2]), np.median(gaps[1::2])))
    paired = max(adjacent[::2].mean(), adjacent[1::2].mean()) >= 0.9
    return bool(long > MARKER and (paired or long > 1.5 * short))


def toggled(data: Array, times: Array, onsets: Array) -> Array:
    """Mark the series that step differently at odd and at even markers.

    Times alone cannot tell such markers from plain triggers, and a model of blocks that are
    not there would cost every test some power.
    """
    order = np.argsort(times, kind="stable")
    good = np.isfinite(data[:, order])
    sums, counts = (
        np.pad(values.cumsum(axis=1), ((0, 0), (1, 0)))
        for values in (np.where(good, data[:, order], 0), good)
    )
    found = np.zeros(len(data), bool)
    for delay in DELAYS:
        edges = times[order].searchsorted(onsets[:, None] + delay + WINDOW * np.arange(-1, 2))
        seen = np.diff(counts[:, edges])
        means = np.diff(sums[:, edges]) / np.where(seen > 0, seen, np.nan)
        found |= _differ(np.diff(means)[..., 0])
    return found


def _differ(steps: Array) -> Array:
    """Compare each row's odd and even columns by a t-test; NaN is missing."""
    halves = steps[:, ::2], steps[:, 1::2]
    counts = np.array([np.maximum(np.isfinite(half).sum(axis=1), 1) for half in halves])
    means = np.array([np.nansum(half, axis=1) for half in halves]) / counts
    squares = sum(
        np.nansum((half - mean[:, None]) ** 2, axis=1) for half, mean in zip(halves, means)
    )
    degrees = np.maximum(counts.sum(axis=0) - 2, 1)
    errors = np.sqrt(squares / degrees * np.sum(1 / counts, axis=0))
    clear = np.abs(means[0] - means[1]) > special.stdtrit(degrees, 1 - LEVEL / 2) * errors
    return clear | (counts.sum(axis=0) < MIN_MARKERS)
