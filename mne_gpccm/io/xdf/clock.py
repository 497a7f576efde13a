"""When each sample was taken, from stamps that jitter, come in bursts and have gaps.

pyxdf's own dejittering fits one line across any gap of under 500 samples. That moves the
samples of a slow stream by seconds, which would be read as a direction.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import interpolate, ndimage

from ...core.typing import Array

SPAN = 5.0  # s; jitter averages out over this, and a delay that outlasts it is a loss
SHORTEST_DROPOUT = 0.1  # s
LONGEST_STEP_BACK = 2.0  # s; chunks that are stamped on arrival overlap by less


class Clock(NamedTuple):
    """A stream's timing."""

    times: Array  # of each sample
    sfreq: float  # as measured between dropouts
    dropouts: Array  # (n, 2): the times of the samples on either side of each


def fit_clock(stamps: Array, name: str) -> Clock:
    """Smooth the stamps between dropouts, and never across one."""
    _check_order(stamps, name)
    index = np.arange(len(stamps))
    # Samples that queued are stamped as they arrive, together: only the last is on time.
    prompt = np.flatnonzero(np.abs(np.diff(stamps, append=np.inf)) > _step(index, stamps) / 4)
    step = _step(prompt, stamps[prompt])
    delays = (stamps - step * index)[prompt[prompt.searchsorted(index)]]
    width = max(round(SPAN / step), 3)
    lasting = ndimage.minimum_filter1d(delays, width, mode="nearest", origin=-(width // 2))
    breaks = 1 + np.flatnonzero(np.diff(lasting) > max(1.5 * step, SHORTEST_DROPOUT))
    pieces = [_smoothed(delays[a:b], width) for a, b in pairwise([0, *breaks, len(stamps)])]
    times = np.maximum.accumulate(np.concatenate(pieces) + step * index)
    rate = 1 / np.delete(np.diff(times), breaks - 1).mean()
    return Clock(times, float(f"{rate:.8g}"), np.c_[times[breaks - 1], times[breaks]])


def _check_order(stamps: Array, name: str) -> None:
    steps = np.diff(stamps)
    if not (steps.min() > -LONGEST_STEP_BACK and stamps[-1] - stamps[0] > SPAN):
        problem = (
            f"jump back by {-steps.min():.3g} s at sample {steps.argmin() + 1}"
            if steps.min() <= -LONGEST_STEP_BACK
            else f"span only {stamps[-1] - stamps[0]:.3g} s"
        )
        raise ValueError(
            f"The time stamps of the stream {name!r} {problem}, so its samples cannot be placed "
            "in time. Choose another stream, or read the device's own file and align it by "
            "triggers."
        )


def _step(index: Array, stamps: Array) -> float:
    """Return the usual time from one sample to the next, whatever the gaps and the jitter."""
    apart = max(int(SPAN * (len(stamps) - 1) / np.ptp(stamps)), 1)
    return float(np.median((stamps[apart:] - stamps[:-apart]) / (index[apart:] - index[:-apart])))


def _smoothed(delays: Array, width: int) -> Array:
    """Follow the medians of blocks, since a device's rate can wander."""
    if len(delays) < 2 * width:
        return np.full(len(delays), np.median(delays))
    index = np.arange(len(delays))
    blocks = np.array_split(index, len(delays) // width)
    centres, medians = np.array([(block.mean(), np.median(delays[block])) for block in blocks]).T
    return interpolate.make_interp_spline(centres, medians, k=1)(index)
