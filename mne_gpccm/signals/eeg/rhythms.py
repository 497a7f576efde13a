"""How much of a band's power is its rhythm, rather than the background beneath it.

Log power follows a rhythm less steeply as the background rises, which would inflate a gain.
"""

import numpy as np

from ...core.jit import kernel
from ...core.typing import Array
from .bandpower import MAINS
from .coefficients import Coefficients

FLANK = 1.25  # the ratio of a flank's edges: a third of an octave
NEAR, FAR = 2, 5  # flanks on each side; and above, where they reach past the beta rhythm
# Shares of the band that stand above a line between the flanks. A knee in the spectrum, or
# chance, gives up to the first. From the second on the band's fluctuations are the rhythm's.
NO_PEAK, CLEAR_PEAK = 0.2, 0.35
N_WINDOWS = 128  # which give the spectrum to a tenth
FACTORS = 8  # of single precision, whose product cannot leave the range of double precision


def typical_spectra(
    coefficients: Coefficients, bins: range, pooling: Array, filters: Array | None = None
) -> Array:
    """Return the geometric mean over windows of each seed's power, in some bins.

    Seeds pool the power of spatial ``filters``, or else of the sensors.
    """
    spaced = coefficients.some(slice(0, None, max(len(coefficients.windows) // N_WINDOWS, 1)))
    values = spaced.in_band(np.arange(len(spaced.held)), np.arange(2 * bins.stop) >= 2 * bins.start)
    _, n_windows, width = values.shape
    if filters is not None:
        values = (filters @ values.reshape(len(values), -1)).reshape(-1, n_windows, width)
    products = np.ones((len(pooling), -(-n_windows // FACTORS), len(bins)))
    _multiply_powers(values, pooling, products)
    return np.exp(np.log(products).sum(axis=1) / n_windows)


@kernel
def _multiply_powers(filtered: Array, pooling: Array, products: Array) -> None:
    """Multiply the power of a few windows at a time, which spares most of the logarithms."""
    _, n_windows, width = filtered.shape
    power = np.empty(n_windows * width // 2, np.float32)
    for seed in range(len(pooling)):
        for i in range(len(power)):
            power[i] = 1e-37
        for own in range(len(filtered)):
            weight, x = pooling[seed, own], filtered[own].reshape(-1)
            for i in range(len(power) if weight else 0):
                power[i] += weight * (x[2 * i] * x[2 * i] + x[2 * i + 1] * x[2 * i + 1])
        for window in range(n_windows):
            sink, source = products[seed, window // FACTORS], power[window * width // 2 :]
            for i in range(width // 2):
                sink[i] *= source[i]


def rhythm_shares(
    coefficients: Coefficients,
    freqs: Array,
    pooling: Array,
    filters: Array | None,
    band: tuple[float, float],
    passband: tuple[float, float],
) -> list[float | None]:
    """Return each seed's share, or None where the band has no peak, or no flanks to tell by."""
    (low, high), freqs = band, freqs[: coefficients.n_bins]
    # Below 1 Hz lies sweat, not background; notch filters leave holes at the mains.
    held = (freqs >= max(passband[0], 1)) & (freqs <= passband[1])
    held &= np.abs(freqs - MAINS).min(axis=0) > 3
    # Flanks are numbered outwards, by sign, and the band itself is zero.
    outside = np.clip(freqs / max(low, 1e-9), 1e-9, 1) * np.maximum(freqs / high, 1)
    flanks = np.sign(np.log(outside)) * np.ceil(np.abs(np.log(outside)) / np.log(FLANK))
    bins = np.flatnonzero(held & (flanks >= -NEAR) & (flanks <= FAR))
    flanks, inside = flanks[bins], flanks[bins] == 0
    numbers = np.unique(flanks)
    left, right = numbers[numbers < 0], numbers[numbers > 0]
    if not (len(left) and inside.any() and (right <= NEAR).any() and len(coefficients.windows)):
        return [None] * len(pooling)
    spectra = typical_spectra(coefficients, range(bins[0], bins[-1] + 1), pooling, filters)[
        :, bins - bins[0]
    ]
    x, y = np.log(freqs[bins]), np.log(spectra)

    def share(first: float, second: float) -> Array:
        (x0, y0), (x1, y1) = (
            (x[flanks == k].mean(), y[:, flanks == k].mean(axis=1, keepdims=True))
            for k in (first, second)
        )
        line = y0 + (y1 - y0) * (x[inside] - x0) / (x1 - x0)
        return 1 - np.exp(line).sum(axis=1) / spectra[:, inside].sum(axis=1)

    # The lowest line counts, since a flank may hold another rhythm. Only near ones show a peak.
    shares = np.array([[share(first, second) for first in left] for second in right]).max(axis=1)
    peaked = np.interp(shares[right <= NEAR].max(axis=0), [NO_PEAK, CLEAR_PEAK], [0, 1])
    # Between the two limits the background counts in part, so that no gain jumps.
    used = 1 - peaked * (1 - shares.max(axis=0))
    return [own if own < 1 else None for own in used.tolist()]
