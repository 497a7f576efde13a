"""Filter slow signals without delay, and sample them on another clock."""

from functools import lru_cache

import numpy as np
from scipy import signal

from ..core.series import bridged, covered, stretches
from ..core.typing import Array
from ..kernels.jit import kernel

ORDER = 6


def butterworth(data: Array, sfreq: float, low: float | None, high: float | None) -> Array:
    """Filter rows forwards and backwards. Gaps stay NaN, and their content plays no part.

    An upper edge at or past Nyquist is no edge.
    """
    high = high if high and high < 0.499 * sfreq else None
    if low and low >= sfreq / 2:
        raise ValueError(
            f"A rate of {sfreq:g} Hz holds nothing above {low:g} Hz. Choose a lower band."
        )
    edges = [edge for edge in (low, high) if edge]
    if not edges:
        return data.copy()
    kind = "bandpass" if low and high else "highpass" if low else "lowpass"
    sections, rest = _design(tuple(edges) if low and high else edges[0], kind, sfreq)
    pad = min(int(5 * sfreq / edges[0]), data.shape[1] - 1)
    gaps = ~np.isfinite(data)
    whole = bridged(data) if gaps.any() else data
    columns = np.empty((data.shape[1] + 2 * pad, len(data)))
    np.concatenate([whole.T[pad:0:-1], whole.T, whole.T[-2 : -pad - 2 : -1]], out=columns)
    _filter_both_ways(columns, sections, rest)
    out = columns[pad : len(columns) - pad].T
    return np.where(gaps, np.nan, out) if gaps.any() else out


def sampled(data: Array, sfreq: float, times: Array) -> Array:
    """Interpolate rows at ``times``; a gap within half a step of a time makes it NaN."""
    last = data.shape[1] - 1
    position = np.clip(times * sfreq, 0, last)
    left = np.minimum(position.astype(int), max(last - 1, 0))
    right = np.minimum(left + 1, last)
    out = data[:, left] + (data[:, right] - data[:, left]) * (position - left)
    gaps = np.isnan(data)
    if gaps.any() and len(times) > 1:
        half = (position[1] - position[0]) / 2
        seen = np.c_[np.zeros(len(data), int), gaps.cumsum(axis=1)]
        first = np.ceil(position - half).astype(int).clip(0)
        stop = (position + half).astype(int).clip(max=last) + 1
        out[seen[:, stop] > seen[:, first]] = np.nan
    return out


def blank_dropouts(data: Array, shortest: int) -> None:
    """Make NaN, in place, of infinities and of values held for ``shortest`` samples or more."""
    data[np.isinf(data)] = np.nan
    held = data[:, 1:] == data[:, :-1]
    for row in np.flatnonzero(held.sum(axis=1) >= min(shortest, data.shape[1]) - 1):
        spans = stretches(held[row]) + np.array([0, 1])
        long = np.ptp(spans, axis=1) >= min(shortest, data.shape[1])
        data[row, covered(spans[long], data.shape[1])] = np.nan


@lru_cache
def _design(edges: float | tuple[float, ...], kind: str, sfreq: float) -> tuple[Array, Array]:
    """Return second-order sections, and their states after a constant input of one."""
    sections = signal.butter(ORDER, edges, kind, fs=sfreq, output="sos")
    return sections, signal.sosfilt_zi(sections)


@kernel
def _filter_both_ways(columns: Array, sections: Array, rest: Array) -> None:
    """Do in place what ``sosfiltfilt`` does, but several times as fast: all columns in step."""
    n_times, n_columns = columns.shape
    state = np.empty((len(sections), 2, n_columns))
    for first, stop, step in ((0, n_times, 1), (n_times - 1, -1, -1)):
        for s in range(len(sections)):
            for k in range(n_columns):
                state[s, 0, k] = rest[s, 0] * columns[first, k]
                state[s, 1, k] = rest[s, 1] * columns[first, k]
        for t in range(first, stop, step):
            for s in range(len(sections)):
                b0, b1, b2 = sections[s, 0], sections[s, 1], sections[s, 2]
                a1, a2 = sections[s, 4], sections[s, 5]
                for k in range(n_columns):
                    x = columns[t, k]
                    y = b0 * x + state[s, 0, k]
                    state[s, 0, k] = b1 * x - a1 * y + state[s, 1, k]
                    state[s, 1, k] = b2 * x - a2 * y
                    columns[t, k] = y
