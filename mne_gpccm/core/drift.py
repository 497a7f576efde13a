"""Drift: the slowest cosines of each run, and series without them."""

from functools import lru_cache

import numpy as np

from .series import by_gaps, slices
from .typing import Array

MOST_COSINES = 12
# A cosine for so many lags. More would reach into the time scales under test, where their
# ringing makes a shared source look directed.
LAGS_A_COSINE = 25
DISTINCT = 1e-2  # of the strongest: weaker mixes of cosines lie in the gaps, and are left alone


def slow_cosines(n_times: int, lag: float) -> Array:
    """Return a constant and the cosines that count as drift, for a lag in samples."""
    return _cosines(n_times, 1 + min(max(round(n_times / (LAGS_A_COSINE * lag)), 1), MOST_COSINES))


def detrended(data: Array, lag: float) -> Array:
    """Subtract from each row of one run its fit to the slow cosines, over its own samples."""
    good, cosines = np.isfinite(data), slow_cosines(data.shape[1], lag)
    count, values = len(cosines), np.where(good, data, 0)
    # Each row's level goes first, in case it dwarfs the rest.
    values -= values.sum(axis=1, keepdims=True) / np.maximum(good.sum(axis=1, keepdims=True), 1)
    values *= good
    groups = list(by_gaps(good))
    patterns, of_row = np.zeros((len(groups) + 1, data.shape[1])), np.full(len(data), -1)
    for k, (rows, own) in enumerate(groups):
        patterns[k], of_row[rows] = own, k
    # 2 cos(a) cos(b) = cos(a + b) + cos(a - b), so a few sums give every product.
    sums, order = patterns @ _cosines(data.shape[1], 2 * count - 1).T, np.arange(count)
    products = (sums[:, order[:, None] + order] + sums[:, np.abs(order[:, None] - order)]) / 2
    inverses = np.linalg.pinv(products, DISTINCT, hermitian=True)
    values -= np.matvec(inverses[of_row], values @ cosines.T) @ cosines
    values[~good] = np.nan
    return values


def without_drift(data: Array, runs: Array, lag: float) -> tuple[Array, Array]:
    """Return rows less each run's drift, in units of their standard deviation; and that."""
    out = np.hstack([detrended(data[:, run], lag) for run in slices(runs)])
    good = np.isfinite(out)
    values = np.where(good, out, 0)
    scale = np.sqrt(np.vecdot(values, values) / np.maximum(good.sum(axis=1), 1))
    out /= np.where(scale > 0, scale, 1)[:, None]
    return out, scale


@lru_cache(maxsize=4)
def _cosines(n_times: int, count: int) -> Array:
    cosines = np.cos(np.outer(np.arange(count), np.pi * (np.arange(n_times) + 0.5) / n_times))
    cosines.flags.writeable = False
    return cosines
