"""Find bursts of muscle activity in band power, and bridge them.

A clenched jaw raises the EEG's high frequencies and shifts the optodes, which looks like
gamma driving haemoglobin. People clench, swallow and frown too often for a gap each time,
and once the seed shows nothing of it, the shift is no more than noise.
"""

import numpy as np

from ...core.typing import Array
from ..robust import quantile, robust_sd
from .movement import widened

BAND = (30.0, 95.0)  # Hz
UNUSUAL = 5.0  # robust SDs of the log power in that band
RISE = (5.0, 40.0)  # times its median: a smaller rise is never a burst, a larger always is
WHOLE_HEAD_RISE = (1.5, 10.0)  # the same for the mean over electrodes, which varies less
TILT = 0.5  # the most that the log power below the band may rise, against that within it
LONGEST_BRIDGE = 8.0  # s


def muscle_band(lowpass: float) -> tuple[float, float]:
    """Return where muscle shows best in an EEG that holds frequencies up to ``lowpass``."""
    return min(BAND[0], 2 * lowpass / 3), BAND[1]


def find_muscle(total: Array, high: Array, voters: Array, reach: int, edges: Array) -> Array:
    """Mark bursts by electrode, with ``reach`` samples on both sides.

    ``high`` is the part of the ``total`` power in the muscle band. A burst that several
    rows in ``voters`` show reaches the others too, if more weakly, and is marked in all.
    """
    # The floor keeps rounding noise in an empty band from looking like bursts.
    floor = 1e-5 * quantile(total, 0.5)
    rise, below = (_log_rise(np.maximum(power, floor)) for power in (high, total - high))
    bursts = _bursts(rise, below, RISE)
    shared = bursts[voters].sum(axis=0) >= max(0.05 * voters.sum(), 2)
    if voters.sum() > 1:
        shared |= _bursts(_mean(rise[voters]), _mean(below[voters]), WHOLE_HEAD_RISE)[0]
    return widened(bursts | shared, reach, edges)


def bridge(data: Array, marks: Array, sfreq: float, edges: Array) -> Array:
    """Draw straight lines across marked samples, which delays nothing.

    ``data`` has shape (..., n_times). A stretch that is long, or that ends at a gap or
    an edge, becomes NaN.
    """
    if not marks.any():
        return data
    ticks, inside = np.arange(len(marks)), np.flatnonzero(marks)
    left = np.maximum.accumulate(np.where(marks, -1, ticks))[inside]
    right = np.minimum.accumulate(np.where(marks, len(marks), ticks)[::-1])[::-1][inside]
    brief = right - left <= LONGEST_BRIDGE * sfreq
    brief &= edges.searchsorted(left, "right") == edges.searchsorted(right, "right")
    first, last = data[..., left[brief]], data[..., right[brief]]
    out = np.where(marks, np.nan, data)
    out[..., inside[brief]] = first + (last - first) * ((inside - left) / (right - left))[brief]
    return np.where(np.isnan(data), np.nan, out)


def _log_rise(power: Array) -> Array:
    logs = np.log(power)
    return logs - quantile(logs, 0.5)


def _mean(rise: Array) -> Array:
    mean = np.nansum(rise, axis=0) / np.maximum(np.isfinite(rise).sum(axis=0), 1)
    mean[np.isnan(rise).all(axis=0)] = np.nan
    return mean[None] - quantile(mean, 0.5)


def _bursts(rise: Array, below: Array, limits: tuple[float, float]) -> Array:
    """Muscle tilts the spectrum, whereas a change of the brain's state lifts all of it."""
    threshold = np.clip(UNUSUAL * robust_sd(rise), *np.log(limits))
    return (rise > threshold) & (below < np.maximum(TILT * rise, rise - np.log(2)))
