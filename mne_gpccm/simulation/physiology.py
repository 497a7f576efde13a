"""Random rhythms: slow neural activity, blood at rest, and the EEG's carriers."""

import numpy as np
from scipy import fft, ndimage, signal

from ..core.algebra import standardised
from ..core.typing import Array

RATE = 10.0  # Hz, of the slow signals
# Each rhythm's band in Hz, and its amplitude in V.
RHYTHMS = {
    "delta": (1.3, 3.2, 9e-6),
    "theta": (4.8, 6.8, 7e-6),
    "alpha": (9.0, 12.5, 10e-6),
    "beta": (17.0, 26.0, 5e-6),
    "gamma": (34.0, 44.0, 2.5e-6),
}


def activity(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Draw log amplitudes that wax and wane over seconds and over half minutes."""
    both = _relaxing(shape, 1.5, rng) + 0.7 * _relaxing(shape, 20, rng)
    return standardised(ndimage.gaussian_filter1d(both, 0.4 * RATE))


def resting_blood(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Draw slow wandering with Mayer waves and breathing."""
    slow = ndimage.gaussian_filter1d(_relaxing(shape, 15, rng), 0.3 * RATE)
    mayer, breath = (rhythm(shape, RATE, *band, rng) for band in ((0.07, 0.13), (0.2, 0.32)))
    return standardised(slow + 0.5 * mayer + 0.25 * breath)


def heart_phase(n_times: int, rng: np.random.Generator) -> Array:
    """Draw the pulse's phase in radians, at about 66 beats a minute."""
    return 2 * np.pi * np.cumsum(1.1 + 0.04 * _relaxing((n_times,), 5, rng)) / RATE


def rhythm(
    shape: tuple[int, ...], sfreq: float, low: float, high: float, rng: np.random.Generator
) -> Array:
    """Draw Gaussian noise of unit variance with a smooth hump of power from low to high."""
    size = fft.next_fast_len(shape[-1], real=True)
    first, last = (round(edge * size / sfreq) for edge in (low, high))
    hump = np.hanning(last - first + 3)[1:-1] ** 0.25
    spectrum = np.zeros((*shape[:-1], last + 1), complex)
    spectrum[..., first:] = hump * rng.normal(size=(*shape[:-1], 2 * len(hump))).view(complex)
    return fft.irfft(spectrum, size)[..., : shape[-1]] * (size / 2 / np.linalg.norm(hump))


def background(shape: tuple[int, ...], sfreq: float, rng: np.random.Generator) -> Array:
    """Draw each electrode's own noise in V, whose spectrum falls above 8 Hz at any rate."""
    keep = np.exp(-2 * np.pi * 8 / sfreq)
    return signal.lfilter([5e-6 * np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=shape))


def _relaxing(shape: tuple[int, ...], time: float, rng: np.random.Generator) -> Array:
    """Draw a stationary Ornstein–Uhlenbeck process of unit variance."""
    keep = np.exp(-1 / RATE / time)
    kicks = rng.normal(size=shape)
    kicks[..., 1:] *= np.sqrt(1 - keep**2)
    return signal.lfilter([1], [1, -keep], kicks)
