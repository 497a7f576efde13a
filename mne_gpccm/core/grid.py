"""A circular time axis of about 1 Hz, on which haemodynamic responses are filtered by FFT.

Segments lie apart on it, so that no lag reaches from one into the next.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from .jit import kernel
from .series import Series
from .timescale import Timescale
from .typing import Array

FASTEST = 0.45  # Hz, which ticks of 1 Hz still carry
EDGE = 1.1  # times a high-pass's edge, from where it leaves a response its size
MEMORY = 4.0  # s over which a series forgets its last value in a gap


@dataclass(frozen=True, eq=False)
class Grid:
    """Where the samples of a series lie on the circle.

    Attributes
    ----------
    sfreq : float
        Samples per unit of the timescale, in which every time and frequency here is.
    step : int
        Samples from one tick of the grid to the next.
    n_ticks : int
        The circle's length.
    places : ndarray of int
        Each sample's place on it, in samples.
    timescale : Timescale
    passband : tuple
        The frequencies that filters have left the targets.
    power_window : float
        The length of band power's windows.
    recorded_rate : float
        That of the targets, before they were put on the common clock.
    """

    sfreq: float
    step: int
    n_ticks: int
    places: Array
    timescale: Timescale
    passband: tuple[float, float] = (0.0, np.inf)
    power_window: float = 0.0
    recorded_rate: float = np.inf

    @classmethod
    def of(cls, series: Series) -> "Grid":
        """Start each segment on a tick."""
        step, lengths = max(round(series.pace), 1), np.diff(series.edges)
        padding = 2 * series.timescale.peaks[1]  # by then the latest response is over
        ticks = np.ceil((lengths + padding * series.pace) / step).astype(int)
        shifts = step * (ticks.cumsum() - ticks) - series.edges[:-1]
        n_ticks = 2 * fft.next_fast_len(-(-int(ticks.sum()) // 2), real=True)
        return cls(
            series.pace,
            step,
            n_ticks,
            np.arange(len(series.times)) + shifts.repeat(lengths),
            series.timescale,
        )

    @property
    def rate(self) -> float:
        """Ticks per second."""
        return self.sfreq / self.step

    @cached_property
    def freqs(self) -> Array:
        """The frequencies of :meth:`slow_part`."""
        return fft.rfftfreq(self.n_ticks, 1 / self.rate)

    @cached_property
    def carried(self) -> Array:
        """Marks the frequencies that a response may have."""
        return (self.freqs > 0.01 / self.timescale.drift) & (
            self.freqs < FASTEST * min(self.rate, 1)
        )

    @cached_property
    def inside(self) -> Array:
        """Marks those of them that the targets hold, at which responses are sought."""
        return (
            self.carried & (self.freqs > EDGE * self.passband[0]) & (self.freqs < self.passband[1])
        )

    @cached_property
    def droop(self) -> Array:
        """What straight lines between a slow device's samples leave of each frequency."""
        return np.sinc(self.freqs / self.recorded_rate).astype(np.float32) ** 2

    def ticks(self, usable: Array) -> Array:
        """Mark the ticks that fall on usable samples."""
        on_tick = np.flatnonzero(self.places % self.step == 0)
        out = np.zeros((*usable.shape[:-1], self.n_ticks), bool)
        out[..., self.places[on_tick] // self.step] = usable[..., on_tick]
        return out

    def spectra(self, data: Array) -> Array:
        """Transform centred rows up to the series' own Nyquist frequency, with gaps filled."""
        spread = np.full((len(data), self.n_ticks * self.step), np.nan, np.float32)
        spread[:, self.places] = data
        return fft.rfft(filled(spread, MEMORY * self.sfreq)) / np.float32(self.step)

    def slow_part(self, spectra: Array) -> Array:
        """Keep the frequencies that the ticks can carry."""
        return spectra[..., : len(self.freqs)]

    def samples(self, slow_spectra: Array) -> Array:
        """Go back to the series' own samples."""
        return fft.irfft(slow_spectra, self.n_ticks * self.step)[:, self.places] * self.step


@kernel
def filled(data: Array, memory: float) -> Array:
    """Fill gaps in place with what a process that forgets over ``memory`` samples expects.

    Rows are centred and circular. Both ends of a gap count alike, so no delay comes of it.
    """
    n, decay = data.shape[1], np.exp(-1 / memory)
    for row in range(len(data)):
        x, left = data[row], -1
        while left >= -n and not np.isfinite(x[left]):  # the last value, before the circle closes
            left -= 1
        for i in range(n if left < -n else 0):
            x[i] = 0
        for right in range(n if left >= -n else 0):
            if not np.isfinite(x[right]):
                continue
            if right - left > 1:
                both = decay ** float(right - left)
                back = (x[left] - both * x[right]) / (1 - both**2)
                ahead = (x[right] - both * x[left]) / (1 - both**2)
                for i in range(left + 1, right):
                    back *= decay
                    x[i] = back
                for i in range(right - 1, left, -1):
                    ahead *= decay
                    x[i] += ahead
            left = right
    return data
