"""How haemoglobin follows neural activity."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import signal, stats

from ..core.checks import check_positive, real_array
from ..core.jit import kernel
from ..core.typing import Array

# The priors of Friston, Harrison and Penny (2003), NeuroImage 19, 1273.
DECAY, FEEDBACK, TRANSIT, STIFFNESS, EXTRACTION = 0.65, 0.41, 0.98, 0.32, 0.34
SATURATION = 0.65


def linear_response(drive: ArrayLike, sfreq: float, *, peak: float = 5.0) -> Array:
    """Convolve activity with a gamma-shaped response and its undershoot.

    Parameters
    ----------
    drive : array-like, shape (..., n_times)
        Neural activity, at rest before its first sample.
    sfreq : float
        Its rate in Hz.
    peak : float
        When the gamma term peaks, in s.

    Returns
    -------
    ndarray, shape (2, ..., n_times)
        HbO, which settles at a steady drive's value, and HbR, a third of it and opposite.
    """
    check_positive(sfreq, "sfreq")
    check_positive(peak, "peak")
    times = np.arange(0, 7 * peak, 1 / sfreq)
    shape = stats.gamma.pdf(times, 5, scale=peak / 4)
    shape -= 0.2 * stats.gamma.pdf(times, 12, scale=peak / 4)
    hbo = signal.lfilter(shape / shape.sum(), 1, real_array(drive, "drive"))
    return np.array([hbo, -hbo / 3])


def balloon_response(drive: ArrayLike, sfreq: float) -> Array:
    """Integrate the balloon model of Buxton et al. (1998) and Friston et al. (2000).

    Parameters
    ----------
    drive : array-like, shape (..., n_times)
        The input to the flow-inducing signal, in 1/s²; a steady 0.1 raises flow by 24%.
    sfreq : float
        Its rate in Hz.

    Returns
    -------
    ndarray, shape (2, ..., n_times)
        Changes of HbO and HbR, as shares of the total haemoglobin at rest.
    """
    check_positive(sfreq, "sfreq")
    drive = real_array(drive, "drive")
    steps = int(np.ceil(50 / sfreq))
    rows = np.ascontiguousarray(drive.reshape(-1, drive.shape[-1]))
    volume, content = _balloon(rows, steps, 1 / sfreq / steps).reshape(2, *drive.shape)
    hbr = (1 - SATURATION) * (content - 1)
    return np.array([volume - 1 - hbr, hbr])


@kernel
def _balloon(drive: Array, steps: int, dt: float) -> Array:
    out = np.empty((2, *drive.shape))
    for row in range(len(drive)):
        inducing, flow, volume, content = 0.0, 1.0, 1.0, 1.0
        for t in range(drive.shape[1]):
            out[0, row, t], out[1, row, t] = volume, content
            for _ in range(steps):
                outflow = volume ** (1 / STIFFNESS)
                extracted = flow * (1 - (1 - EXTRACTION) ** (1 / flow)) / EXTRACTION
                content += dt * (extracted - outflow * content / volume) / TRANSIT
                volume += dt * (flow - outflow) / TRANSIT
                inducing += dt * (drive[row, t] - DECAY * inducing - FEEDBACK * (flow - 1))
                flow = max(flow + dt * inducing, 0.05)
    return out
