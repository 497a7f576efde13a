"""Band power from centred windows, which delay nothing."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import fft

from ...core.threads import thread_map
from ...core.typing import Array
from ...kernels.jit import kernel

SAMPLES_AT_ONCE = 2**21
WINDOWS_IN_CACHE = 2**16
MAINS = np.array([[50.0], [60.0]])  # Hz


def band_power(
    read: Callable[[int, int], Array],
    shape: tuple[int, int],
    sfreq: float,
    times: Array,
    length: float,
    bands: Sequence[tuple[float, float]],
    n_jobs: int | None,
) -> Array:
    """Return the power in bands of (low, high) Hz, shape (n_channels, n_bands, n_times).

    ``read(start, stop)`` gives the samples of a recording of that ``shape``, and is asked
    for a little at a time. A window that holds a NaN, or is flat, gives NaN.
    """
    width = max(round(length * sfreq), 4)
    size = fft.next_fast_len(width, real=True)
    starts = np.round(times * sfreq - width / 2).astype(int).clip(0, shape[1] - width)
    taper = np.sin(np.pi * np.arange(width) / width) ** 2
    weights = _band_weights(size, sfreq, bands) * np.float32(2 / size / (taper @ taper))
    # Bins above the highest band play no part.
    weights = np.ascontiguousarray(weights.T[: np.flatnonzero(weights.any(axis=0))[-1] + 1])
    per_read = max(1, int(SAMPLES_AT_ONCE / shape[0] * len(times) / (np.ptp(starts) + 1)))
    per_read = min(per_read, -(-len(times) // 4))
    per_fft = max(1, WINDOWS_IN_CACHE // size)

    def power(chunk: Array) -> Array:
        data = np.ascontiguousarray(read(chunk[0], chunk[-1] + width), float)
        places = (np.arange(len(data))[:, None] * data.shape[1] + chunk - chunk[0]).ravel()
        out = np.empty((len(places), len(bands)))
        for first in range(0, len(places), per_fft):
            part = slice(first, first + per_fft)
            windows, scales = np.zeros((len(out[part]), size), np.float32), np.empty(len(out[part]))
            _fill_windows(data.ravel(), places[part], taper, windows, scales)
            spectra = fft.rfft(windows).view(np.float32)[:, : len(weights)]
            out[part] = np.square(spectra) @ weights * scales[:, None]
        return out.reshape(len(data), len(chunk), -1).mT

    chunks = [starts[k : k + per_read] for k in range(0, len(starts), per_read)]
    return np.concatenate(thread_map(power, chunks, n_jobs, "Band power"), axis=2)


def _band_weights(size: int, sfreq: float, bands: Sequence[tuple[float, float]]) -> Array:
    """Weigh each bin by its share inside a band, so that the rate does not matter."""
    freqs, step = fft.rfftfreq(size, 1 / sfreq), sfreq / size
    low, high = np.array(bands).T[..., None]
    shares = np.minimum(freqs + step / 2, high) - np.maximum(freqs - step / 2, low)
    shares = np.maximum(shares / step, 0)
    # Mains hum leaks into the bins beside it, and would swamp the gamma band.
    quiet = shares * (np.abs(freqs - MAINS).min(axis=0) > 2.5 * step)
    shares = np.where(quiet.any(axis=1, keepdims=True), quiet, shares)
    return shares.repeat(2, axis=1).astype(np.float32)  # for the real and imaginary parts


@kernel
def _fill_windows(data: Array, places: Array, taper: Array, windows: Array, scales: Array) -> None:
    """Centre and scale in double precision, after which single precision is ample."""
    width = len(taper)
    for k in range(len(places)):
        x = data[places[k] :]
        total = squares = repeats = 0.0
        for i in range(1, width):
            total += x[i] - x[0]
            squares += (x[i] - x[0]) ** 2
            repeats += 1.0 if x[i] == x[i - 1] else 0.0
        usable = 0 < squares < np.inf and repeats < 0.9 * (width - 1)
        scales[k] = squares if usable else np.nan
        if usable:
            mean, gain = x[0] + total / width, 1 / np.sqrt(squares)
            for i in range(width):
                windows[k, i] = (x[i] - mean) * gain * taper[i]
