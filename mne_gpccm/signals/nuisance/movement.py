"""Find head movements in band power and haemoglobin, on the common clock.

A movement reaches both recordings, briefly the EEG and for many seconds the fNIRS, and
so looks just like EEG driving fNIRS.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from ...core.series import covered, slices
from ...core.typing import Array
from ..robust import MAD_TO_SD, quantile, robust_z

BURST = 15.0  # times the upper quartile of an electrode's power
VIOLENT = 50.0  # the same, for a burst at the frequencies of muscle alone
HABIT = 3.0  # bursts a minute beyond which they are blinks or rhythms
JUMP = 6.5  # robust SDs of the change over a second
SETTLED = 2.0  # robust SDs of the change over three seconds
STEP = 3.5  # robust SDs of the change in level over a gap's length
LONGEST_RECOVERY = 25.0  # s
LEVEL = 8.0  # s, over which a level is averaged
VALUES_AT_ONCE = 2**18


class Bursts(NamedTuple):
    """Where the EEG shows a movement."""

    by_electrode: Array
    whole_head: Array


def find_bursts(total: Array, high: Array, voters: Array, sfreq: float, edges: Array) -> Bursts:
    """Mark bursts of power; ``high`` is its part at the frequencies of muscle.

    The rows in ``voters`` decide which bursts reach the whole head.
    """
    usual = quantile(total, 0.75)
    bursts = (total - high > BURST * usual) | (total > VIOLENT * usual)
    # Windows beside a burst hold its tails.
    bursts = widened(bursts, round(sfreq), edges)
    shared = _widespread(bursts[voters], 0.5)
    onsets = np.sum(bursts[:, 1:] & ~bursts[:, :-1], axis=1)
    bursts[onsets > HABIT * total.shape[1] / sfreq / 60] = False
    return Bursts(bursts | shared, shared)


def find_jumps(data: Array, voters: Array, sfreq: float, edges: Array) -> Array:
    """Mark sudden changes of haemoglobin by channel, and in all where many voters have one."""
    half = max(round(sfreq / 2), 1)
    change = np.abs(robust_z(_change(data, half, half, edges)))
    # The low-pass filter rings on both sides of a jump.
    jumps = widened(change > JUMP, round(1.5 * sfreq), edges)
    return jumps | _widespread(jumps[voters], 0.3)


def recovered(data: Array, sfreq: float, edges: Array) -> Array:
    """Lengthen each gap until its channel settles, and undo steps across gaps."""
    gaps = np.isnan(data)
    gappy = gaps.any(axis=1) & ~gaps.all(axis=1)
    if not gappy.any():
        return data
    data = data.copy()
    data[gappy] = levelled(_settled(data[gappy], sfreq, edges), sfreq)
    return data


def widened(marks: Array, reach: int, edges: Array) -> Array:
    """Extend marks by ``reach`` samples both ways, within segments."""
    out = marks.copy()
    rows = marks.any(axis=1)
    for segment in slices(edges) if rows.any() else ():
        out[rows, segment] = ndimage.maximum_filter1d(marks[rows, segment], 2 * reach + 1)
    return out


def levelled(data: Array, sfreq: float) -> Array:
    """Subtract each step across a gap that is too large for the row's own wandering."""
    good, width = np.isfinite(data), max(round(LEVEL * sfreq), 1)
    if data.shape[1] <= width:
        return data
    sums = np.pad(np.where(good, data, 0).cumsum(axis=1), ((0, 0), (1, 0)))
    counts = np.pad(good.cumsum(axis=1), ((0, 0), (1, 0)))
    whole = counts[:, width:] - counts[:, :-width] == width
    levels = np.where(whole, (sums[:, width:] - sums[:, :-width]) / width, np.nan)
    rows, bounds = np.nonzero(np.diff(good, axis=1, prepend=False, append=False))
    rows, starts, stops = rows[::2], bounds[::2], bounds[1::2]
    reach = np.minimum(stops - starts, width)
    heads = (sums[rows, starts + reach] - sums[rows, starts]) / reach
    tails = (sums[rows, stops] - sums[rows, stops - reach]) / reach
    after = np.flatnonzero(rows[1:] == rows[:-1]) + 1
    steps = heads[after] - tails[after - 1]
    apart = np.minimum(starts[after] - stops[after - 1] + width, levels.shape[1] // 2)
    large = _unusual(steps, levels, rows[after], apart, max(width // 4, 1))
    offsets = np.zeros(data.shape)
    offsets[rows[after][large], starts[after][large]] = steps[large]
    return data - offsets.cumsum(axis=1)


def _unusual(steps: Array, levels: Array, rows: Array, apart: Array, stride: int) -> Array:
    """Compare each step with its row's changes of level over the same time.

    Their 30th centile sets the scale, since other steps are among the larger ones.
    """
    n = levels.shape[1]
    later = sliding_window_view(np.pad(levels, ((0, 0), (0, n)), constant_values=np.nan), n, 1)
    limits = np.abs(steps) * 0.571 / (STEP * MAD_TO_SD)
    large = np.zeros(len(steps), bool)
    size = max(VALUES_AT_ONCE * stride // n, 1)
    for part in (slice(k, k + size) for k in range(0, len(steps), size)):
        changes = np.abs(later[rows[part], apart[part], ::stride] - levels[rows[part], ::stride])
        smaller = np.sum(changes < limits[part, None], axis=1)
        large[part] = smaller > 0.3 * np.isfinite(changes).sum(axis=1)
    return large


def _settled(data: Array, sfreq: float, edges: Array) -> Array:
    slopes = np.abs(robust_z(_change(data, 0, max(round(3 * sfreq), 1), edges)))
    gaps = np.isnan(data)
    # A slope that an uneventful signal shows too is not yet a recovery.
    rows, lasts = np.nonzero(gaps[:, :-1] & (slopes[:, 1:] > 1.5 * SETTLED))
    after = lasts[:, None] + 1 + np.arange(round(LONGEST_RECOVERY * sfreq))
    after = np.minimum(after, data.shape[1] - 1)
    moving = np.logical_and.accumulate(slopes[rows[:, None], after] > SETTLED, axis=1)
    gaps[rows.repeat(moving.sum(axis=1)), after[moving]] = True
    return np.where(gaps, np.nan, data)


def _change(data: Array, before: int, after: int, edges: Array) -> Array:
    n = data.shape[1]
    out = np.full(data.shape, np.nan)
    out[:, before : n - after] = data[:, before + after :] - data[:, : n - before - after]
    out[:, covered(np.c_[edges - after, edges + before], n)] = np.nan
    return out


def _widespread(marks: Array, share: float) -> Array:
    return marks.sum(axis=0) >= max(share * len(marks), 3)
