"""Band power from centred windows, which delay nothing."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import fft

from ...core.jit import LANES, kernel
from ...core.threads import thread_map
from ...core.typing import Array
from .coefficients import Coefficients

SAMPLES_AT_ONCE = 2**21  # 16 MB a read
WINDOWS_IN_CACHE = 2**16  # samples, which one FFT call takes
MAINS = np.array([[50.0], [60.0]])  # Hz
Edges = Sequence[tuple[float, float]]


class Spectrogram:
    """The Fourier coefficients of Hann windows, computed a few windows at a time.

    ``read(start, stop)`` gives the samples of a recording of that ``shape``. A window that holds
    a NaN, or is flat, gives NaN. Coefficients are real and imaginary parts in turn, along the
    last axis of (n_channels, n_windows, 2 * n_bins), and their squares add up to the power.
    """

    def __init__(
        self,
        read: Callable[[int, int], Array],
        shape: tuple[int, int],
        sfreq: float,
        times: Array,
        length: float,
        n_jobs: int | None,
    ) -> None:
        width = max(round(length * sfreq), 4)
        self.read, self.n_jobs, self.size = read, n_jobs, fft.next_fast_len(width, real=True)
        self.n_channels = shape[0]
        self.freqs = fft.rfftfreq(self.size, 1 / sfreq)
        self.starts = np.round(times * sfreq - width / 2).astype(int).clip(0, shape[1] - width)
        self.taper = np.sin(np.pi * np.arange(width) / width) ** 2
        count = int(SAMPLES_AT_ONCE / shape[0] * len(times) / (np.ptp(self.starts) + 1))
        count = max(min(count, -(-len(times) // 4)), 1)
        self.chunks = [slice(first, first + count) for first in range(0, len(times), count)]

    def shares(self, bands: Edges) -> Array:
        """Weigh each coefficient by its bin's share of a band, so that no rate matters."""
        freqs, step = self.freqs, self.freqs[1]
        low, high = np.array(bands).T[..., None]
        shares = np.minimum(freqs + step / 2, high) - np.maximum(freqs - step / 2, low)
        shares = np.maximum(shares / step, 0)
        # Mains hum leaks into the bins beside it, and would swamp the gamma band.
        quiet = shares * (np.abs(freqs - MAINS).min(axis=0) > 2.5 * step)
        shares = np.where(quiet.any(axis=1, keepdims=True), quiet, shares)
        return shares.repeat(2, axis=1).astype(np.float32)

    def power(
        self, bands: Edges, kept: Array | None = None, n_bins: int = 0
    ) -> tuple[Array, Array]:
        """Return the power, shape (n_channels, n_bands, n_times).

        Return too the first ``n_bins`` bins of the windows that ``kept`` marks.
        """
        marks = np.ones(len(self.starts), bool) if kept is None else kept
        shares, places = self.shares(bands), np.where(marks, marks.cumsum() - 1, -1)
        power = np.empty((self.n_channels, len(bands), len(marks)))
        coefficients = np.empty((self.n_channels, marks.sum(), 2 * n_bins), np.float32)

        def fill(chunk: slice) -> None:
            power[..., chunk] = self._transformed(chunk, shares, places[chunk], coefficients)

        thread_map(fill, self.chunks, self.n_jobs, "Band power")
        return power, coefficients

    def coefficients(self, chunk: slice, n_bins: int) -> Coefficients:
        """Return the first bins of one chunk's windows."""
        places = np.arange(len(self.starts[chunk]))
        out = np.empty((self.n_channels, len(places), 2 * n_bins), np.float32)
        self._transformed(chunk, np.empty((0, 1), np.float32), places, out)
        return Coefficients(out, places)

    def _transformed(self, chunk: slice, shares: Array, places: Array, out: Array) -> Array:
        """Return the power; and put the windows' coefficients at their ``places``, unless -1."""
        starts, taper = self.starts[chunk], self.taper
        data = np.ascontiguousarray(self.read(starts[0], starts[-1] + len(taper)), float)
        channels = np.arange(len(data))[:, None]
        firsts = (channels * data.shape[1] + starts - starts[0]).ravel()
        rows = np.where(places < 0, -1, channels * out.shape[1] + places).ravel()
        out = out.reshape(len(out) * out.shape[1], out.shape[2])
        spans = _spans(shares)
        power, unit = np.empty((len(firsts), len(shares))), 2 / self.size / (taper @ taper)
        count = max(WINDOWS_IN_CACHE // self.size, 1)
        for part in (slice(first, first + count) for first in range(0, len(firsts), count)):
            scales = np.empty(len(firsts[part]))
            windows = np.zeros((len(scales), self.size), np.float32)
            _fill_windows(data.ravel(), firsts[part], taper, windows, scales)
            spectra = fft.rfft(windows).view(np.float32)
            _sum_bands(spectra, unit * scales, shares, spans, power[part], rows[part], out)
        return power.reshape(len(data), len(starts), len(shares)).mT


def _spans(shares: Array) -> Array:
    """Return where each band starts and stops, in whole runs of the processor's vector lanes."""
    held = shares > 0
    first, stop = held.argmax(axis=1), held.shape[1] - held[:, ::-1].argmax(axis=1)
    return np.c_[first, np.minimum(stop + (first - stop) % LANES, held.shape[1])].astype(np.uint64)


@kernel
def _sum_bands(
    spectra: Array,
    scales: Array,
    shares: Array,
    spans: Array,
    power: Array,
    rows: Array,
    out: Array,
) -> None:
    for k in range(len(spectra)):
        x = spectra[k]
        for band in range(len(shares)):
            total = np.float32(0)
            for i in range(spans[band, 0], spans[band, 1]):
                total += shares[band, i] * x[i] * x[i]
            power[k, band] = total * scales[k]
        size = np.float32(np.sqrt(scales[k]))
        for i in range(out.shape[1] if rows[k] >= 0 else 0):
            out[rows[k], i] = x[i] * size


@kernel
def _fill_windows(data: Array, places: Array, taper: Array, windows: Array, scales: Array) -> None:
    """Centre and scale in double precision, after which single precision is ample."""
    width = len(taper)
    for k in range(len(places)):
        x, later, sink = data[places[k] :], data[places[k] + 1 :], windows[k]
        level, total, squares, repeats = x[0], 0.0, 0.0, 0
        for i in range(width - 1):
            total += later[i] - level
            squares += (later[i] - level) * (later[i] - level)
            repeats += later[i] == x[i]
        usable = 0 < squares < np.inf and repeats < 0.9 * (width - 1)
        scales[k] = squares if usable else np.nan
        if usable:
            mean, gain = level + total / width, 1 / np.sqrt(squares)
            for i in range(width):
                sink[i] = (x[i] - mean) * gain * taper[i]
