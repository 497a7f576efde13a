"""Find head movements in band power and haemoglobin, on the common clock.

A movement reaches both recordings, briefly the EEG and for many seconds the fNIRS, and
so looks just like EEG driving fNIRS.
"""

from itertools import pairwise

import numpy as np
from scipy import ndimage

from ...core.series import by_gaps, covered, slices, stretches
from ...core.typing import Array

BURST = 15.0  # times the upper quartile of an electrode's power
HABIT = 3.0  # bursts a minute beyond which they are blinks or rhythms
JUMP = 6.5  # robust SDs of the change over a second
SETTLED = 2.0  # robust SDs of the change over three seconds
STEP = 3.5  # robust SDs of the change in level over a gap's length
LONGEST_RECOVERY = 25.0  # s


def find_bursts(power: Array, sfreq: float, edges: Array) -> tuple[Array, Array]:
    """Mark bursts of total power by electrode, and those that reach the whole head."""
    bursts = np.zeros(power.shape, bool)
    for rows, good in by_gaps(power):
        usual = np.percentile(power[rows][:, good], 75, axis=1, keepdims=True)
        bursts[rows] = power[rows] > BURST * usual
    # Windows beside a burst hold its tails.
    bursts = widened(bursts, round(sfreq), edges)
    shared = _widespread(bursts, 0.5)
    onsets = np.sum(bursts[:, 1:] & ~bursts[:, :-1], axis=1)
    bursts[onsets > HABIT * power.shape[1] / sfreq / 60] = False
    return bursts | shared, shared


def find_jumps(data: Array, sfreq: float, edges: Array) -> Array:
    """Mark sudden changes of haemoglobin by channel."""
    half = max(round(sfreq / 2), 1)
    change = np.abs(_robust_z(_change(data, half, half, edges)))
    # The low-pass filter rings on both sides of a jump.
    jumps = widened(change > JUMP, round(1.5 * sfreq), edges)
    return jumps | _widespread(jumps, 0.3)


def recovered(data: Array, sfreq: float, edges: Array) -> Array:
    """Lengthen each gap until its channel settles, and undo steps across gaps."""
    data = data.copy()
    gappy = np.flatnonzero(np.isnan(data).any(axis=1) & np.isfinite(data).any(axis=1))
    ahead = max(round(3 * sfreq), 1)
    slopes = np.abs(_robust_z(_change(data[gappy], 0, ahead, edges)))
    for x, slope in zip(gappy, slopes):
        for _, stop in stretches(np.isnan(data[x])):
            after = slope[stop : stop + round(LONGEST_RECOVERY * sfreq)]
            # A slope that an uneventful signal shows too is not yet a recovery.
            if len(after) and after[0] > 1.5 * SETTLED:
                data[x, stop : stop + np.argmin(np.r_[after > SETTLED, False])] = np.nan
        _level(data[x], sfreq)
    return data


def widened(marks: Array, reach: int, edges: Array) -> Array:
    """Extend marks by ``reach`` samples both ways, within segments."""
    out = marks.copy()
    rows = marks.any(axis=1)
    for segment in slices(edges) if rows.any() else ():
        out[rows, segment] = ndimage.maximum_filter1d(marks[rows, segment], 2 * reach + 1)
    return out


def _level(x: Array, sfreq: float) -> None:
    """Subtract each step that is too large for the signal's own wandering."""
    good = np.isfinite(x)
    width = max(round(8 * sfreq), 1)
    spans = stretches(good)
    sums = np.r_[0, np.where(good, x, 0).cumsum()], np.r_[0, good.cumsum()]
    total, count = (s[width:] - s[:-width] for s in sums)
    level = np.where(count == width, total / width, np.nan)
    steps = np.zeros(len(x))
    for (first, stop), (start, last) in pairwise(spans):
        step = x[start : min(start + width, last)].mean()
        step -= x[max(stop - width, first) : stop].mean()
        apart = min(start - stop + width, len(level) // 2)
        usual = np.abs(level[apart:] - level[: len(level) - apart])
        usual = usual[np.isfinite(usual)]
        if len(usual) and abs(step) > STEP * 1.4826 * np.quantile(usual, 0.3) / 0.571:
            steps[start] = step
    x -= steps.cumsum()


def _change(data: Array, before: int, after: int, edges: Array) -> Array:
    n = data.shape[1]
    out = np.full(data.shape, np.nan)
    out[:, before : n - after] = data[:, before + after :] - data[:, : n - before - after]
    out[:, covered(np.c_[edges - after, edges + before], n)] = np.nan
    return out


def _robust_z(data: Array) -> Array:
    out = np.zeros(data.shape)
    for rows, good in by_gaps(data):
        values = data[rows][:, good]
        values -= np.median(values, axis=1, keepdims=True)
        spread = 1.4826 * np.median(np.abs(values), axis=1, keepdims=True)
        out[np.ix_(rows, good)] = values / np.where(spread > 0, spread, np.inf)
    return out


def _widespread(marks: Array, share: float) -> Array:
    return marks.sum(axis=0) >= max(share * len(marks), 3)
