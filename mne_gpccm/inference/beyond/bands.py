"""Keep of each band's power only what the seed's other bands do not share."""

from dataclasses import replace

import numpy as np

from ...core.series import Series
from ...core.typing import Array
from ..grid import Grid
from ..normalising import without_drift
from ..whitening import DRIFT_LAG, Whitened

SLOW = 0.15  # Hz, above which haemoglobin hardly follows
# Of the noise, the share that is allowed for. All of it would double the other bands' noise in
# the result, and cost a true link a quarter of its power.
NOISE_SHARE = 1 / 3


def beyond_other_bands(series: Series, seeds: Array, rows: Whitened, grid: Grid) -> Series:
    """Regress the other bands out of each; ``seeds`` has shape (n_seeds, n_bands).

    Noise in a regressor would leave part of it in, so some is taken off the covariance.
    """
    slow = (grid.freqs > 0) & (grid.freqs < SLOW)
    data, n_bands = series.data.copy(), seeds.shape[1]
    for bands in seeds:
        spectra = (rows.spectrum[bands] * rows.gain[bands].mean(axis=0))[:, slow]
        covariance = (spectra @ spectra.conj().T).real.astype(float)
        noise = rows.noise[bands] * np.sum(rows.gain[bands].mean(axis=0)[slow] ** 2)
        steady = without_drift(series.data[bands], series.runs, DRIFT_LAG * series.sfreq)[0]
        for band in range(n_bands):
            others = np.flatnonzero((np.arange(n_bands) != band) & (rows.scale[bands] > 0))
            among = _less_noise(covariance[np.ix_(others, others)], noise[others])
            weights = np.linalg.solve(among, covariance[others, band])
            data[bands[band]] -= rows.scale[bands[band]] * weights @ steady[others]
    return replace(series, data=data)


def _less_noise(covariance: Array, noise: Array) -> Array:
    root = np.linalg.cholesky(covariance + 1e-6 * np.diag(covariance.diagonal()))
    relative = np.linalg.solve(root, np.diag(np.sqrt(noise)))
    values, vectors = np.linalg.eigh(relative @ relative.T)
    return root @ vectors * (1 - NOISE_SHARE * np.minimum(values, 1)) @ (root @ vectors).T
