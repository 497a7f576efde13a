"""The family of haemodynamic responses that priors and estimates are built on."""

import numpy as np
from scipy import special

from .typing import Array

# A gamma density of shape 6 less a sixth of one of shape 16, stretched to peak on time.
SHAPES, UNDERSHOOT, PEAK = (6, 16), 1 / 6, 5.0


def response_curves(peaks: Array, lags: Array) -> Array:
    """Return a row per peak time, scaled so that a lasting unit step raises it to one."""
    rates = PEAK / np.asarray(peaks, float)[:, None]
    times = np.maximum(lags * rates, 1e-12)
    rise, dip = (np.exp((k - 1) * np.log(times) - times - special.gammaln(k)) for k in SHAPES)
    crossing = (special.gamma(16) / special.gamma(6) / UNDERSHOOT) ** 0.1
    height = special.gammainc(6, crossing) - UNDERSHOOT * special.gammainc(16, crossing)
    return (rise - UNDERSHOOT * dip) * rates / height


def response_spectra(peaks: Array, freqs: Array) -> Array:
    """Return the same responses' Fourier transforms, up to a factor."""
    stage = 1 / (1 + 2j * np.pi * freqs * np.asarray(peaks, float)[:, None] / PEAK)
    return stage ** SHAPES[0] - UNDERSHOOT * stage ** SHAPES[1]
