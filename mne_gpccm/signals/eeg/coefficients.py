"""Some windows' Fourier coefficients, which stay where they are until a band of them is needed."""

from typing import NamedTuple

import numpy as np

from ...core.jit import kernel
from ...core.typing import Array


class Coefficients(NamedTuple):
    """Real and imaginary parts alternate along the last axis."""

    held: Array
    """Shape (n_sensors, n_windows, 2 * n_bins)."""
    windows: Array
    """Those that count."""

    @property
    def n_bins(self) -> int:
        """From 0 Hz on."""
        return self.held.shape[2] // 2

    def some(self, which: slice | Array) -> "Coefficients":
        """Keep some of the windows."""
        return Coefficients(self.held, self.windows[which].copy())

    def in_band(self, sensors: Array, shares: Array) -> Array:
        """Return the coefficients of a band, weighted by their share of it. NaN becomes 0."""
        first, last = np.flatnonzero(shares[: self.held.shape[2]])[[0, -1]]
        weights = np.sqrt(shares[first : last + 1], dtype=np.float32)
        out = np.empty((len(sensors), len(self.windows), len(weights)), np.float32)
        _gather(self.held, sensors, self.windows, first, weights, out)
        return out


def joined(runs: list[Coefficients]) -> Coefficients:
    """Lay the runs' windows end to end, with the bins that all have."""
    if len(runs) == 1:
        return runs[0]
    width = 2 * min(run.n_bins for run in runs)
    held = np.concatenate([run.held[..., :width].take(run.windows, 1) for run in runs], axis=1)
    return Coefficients(held, np.arange(held.shape[1]))


@kernel
def _gather(
    held: Array, sensors: Array, windows: Array, first: int, weights: Array, out: Array
) -> None:
    for k in range(len(sensors)):
        for w in range(len(windows)):
            source, sink = held[sensors[k], windows[w], first:], out[k, w]
            for i in range(len(weights)):
                sink[i] = np.float32(0) if np.isnan(source[i]) else source[i] * weights[i]
