"""Least squares of targets on lagged mixes of some channels, on the circular grid."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from ..core.algebra import ridged
from ..core.grid import Grid
from ..core.jit import kernel
from ..core.typing import Array
from ..core.whitening import whitening_gain


class Fitted(NamedTuple):
    """What is needed to fit any series as some targets were, a row each."""

    mixes: Array
    """Shape (n_targets, n_components, n_channels)."""
    good: Array
    inverse: Array
    """Of the normal equations."""


class LaggedRegression:
    """It is fitted on whitened rows, or the slowest waves alone would decide the weights."""

    def __init__(self, channels: Array, colour: Array, lags: list[range], grid: Grid) -> None:
        """Take the channels' spectra, the power spectrum to whiten by, and each mix's lags."""
        self.channels, self.grid, self.gain = channels, grid, whitening_gain(colour[None], grid)
        self.white = fft.irfft(channels * self.gain)
        component, lag = np.array([(k, lag) for k, own in enumerate(lags) for lag in own]).T
        # The circle is padded, so a lag is a rotation.
        rotated = (np.arange(grid.n_ticks) - lag[:, None]) % grid.n_ticks
        self.index = rotated + grid.n_ticks * component[:, None]
        self.turns = [
            np.exp(-2j * np.pi * np.outer(own, grid.freqs) / grid.rate).astype("c8") for own in lags
        ]

    def prepared(self, mixes: Array, good: Array) -> Fitted:
        """Invert each target's normal equations over its ``good`` ticks."""
        # A mix that no target uses has no regressors.
        used = np.flatnonzero(mixes[:, self.index[:, 0] // self.grid.n_ticks].any(axis=(0, 2)))
        design = (mixes @ self.white).reshape(len(mixes), -1).take(self.index[used], axis=1)
        design *= good[:, None]
        inverse = np.zeros((len(mixes), len(self.index), len(self.index)))
        inverse[:, used[:, None], used] = np.linalg.inv(ridged(design @ design.mT, 1e-5))
        return Fitted(mixes, good, inverse)

    def predict(self, spectra: Array, fitted: Fitted, fits: Array | None = None) -> Array:
        """Return what the channels explain of spectra, by the rows ``fits`` or by each in turn."""
        fits = np.arange(len(spectra)) if fits is None else fits
        mixes = fitted.mixes[fits]
        values = fft.rfft(fft.irfft(spectra * self.gain) * fitted.good[fits]).conj() * self.gain
        mixed = (mixes.reshape(-1, len(self.channels)) @ self.channels.view("f4")).view("c8")
        components = mixed.reshape(*mixes.shape[:2], -1).swapaxes(0, 1)
        # Parseval's theorem gives the products at every lag.
        cross = np.hstack(
            [((own * values) @ turns.T).real for own, turns in zip(components, self.turns)]
        )
        weights = np.zeros(cross.shape, np.float32)
        cross = np.ascontiguousarray(cross, float) * (2 / self.grid.n_ticks)
        _solve(fitted.inverse, fits, cross, weights)
        split = np.split(weights, np.cumsum([len(turns) for turns in self.turns])[:-1], axis=1)
        explained = np.zeros(spectra.shape, "c8")
        for component, own, turns in zip(components, split, self.turns):
            explained += component * (own @ turns.view("f4")).view("c8")
        return explained


@kernel
def _solve(inverses: Array, fits: Array, cross: Array, weights: Array) -> None:
    """Apply the inverses where they lie, to the regressors that are in use."""
    for p in range(len(fits)):
        for a in range(cross.shape[1]):
            total = 0.0
            for b in range(cross.shape[1] if cross[p, a] else 0):
                total += inverses[fits[p], a, b] * cross[p, b]
            weights[p, a] = total
