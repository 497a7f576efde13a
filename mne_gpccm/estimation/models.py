"""The shapes over lags that gain, delay and the whole response are fitted with."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..core.responses import response_curves
from ..core.typing import Array

EARLIEST, LATEST = -12.0, 22.0  # s
GAIN_PEAKS = np.arange(3.5, 8.6, 0.5)  # s, the responses whose size gain is calibrated on
N_GAIN_SHAPES = 2
DELAYS = np.arange(-10, 12.01, 0.25)  # s
WIDTHS = (0.8, 1.6, 3.0)  # s, of symmetric responses
SYMMETRIC_ODDS = 0.02  # of each against the haemodynamic shape, where the seed leads
SMOOTHNESS = 2.0  # s, the length scale of the Gaussian process


class Models(NamedTuple):
    """Shapes have a row each and a column per lag, per tick rather than per second."""

    lags: Array
    """In s, the latest first."""
    gain_shapes: Array
    """Those that span haemodynamic responses, then one for a source shared at zero lag."""
    unit_responses: Array
    """Haemodynamic responses whose gain is one."""
    delay_shapes: Array
    delay_odds: Array
    """Shape (n_shapes, n_delays): each shape's prior weight, at its peak's delay."""
    process: Array
    """A square root of the Gaussian process's covariance."""


@lru_cache(maxsize=4)
def models(rate: float) -> Models:
    """Build them for a grid of so many ticks a second."""
    lags = np.arange(np.ceil(LATEST * rate), np.floor(EARLIEST * rate) - 1, -1) / rate
    family = response_curves(GAIN_PEAKS, lags) / rate
    basis = np.linalg.svd(family, full_matrices=False)[2][:N_GAIN_SHAPES]
    leads = DELAYS >= 1.5
    shapes = [response_curves(DELAYS[leads], lags)]
    shapes += [_bumps(DELAYS, width, lags) for width in WIDTHS]
    odds = [np.eye(len(DELAYS))[leads]]
    odds += [np.diag(np.where(leads, SYMMETRIC_ODDS, 1 / len(WIDTHS)))] * len(WIDTHS)
    values, vectors = np.linalg.eigh(_bumps(lags, SMOOTHNESS, lags))
    process = (vectors * np.sqrt(np.abs(values))).T[values > 1e-2 * values[-1]] / rate
    parts = np.vstack([basis, _bumps(np.zeros(1), WIDTHS[0], lags)]), family
    rest = np.vstack(shapes), np.vstack(odds), process
    return Models(lags, *(part.astype(np.float32) for part in (*parts, *rest)))


def _bumps(centres: Array, width: float, lags: Array) -> Array:
    return np.exp(-(((lags - centres[:, None]) / width) ** 2) / 2)
