"""Make series steady, Gaussian and as smooth as their embedding's lag."""

import numpy as np
from scipy import ndimage, special

from .._algebra import orthonormal, slow_cosines, standardised
from .._typing import Array
from ..series import Series, by_gaps, slices


def normal_scores(series: Series, rows: Array) -> Array:
    """Remove each run's drift, and replace values by the normal scores of their ranks."""
    data = _steady(series.data[rows], series.runs)
    for run in slices(series.runs):
        part = data[:, run]
        for members, good in by_gaps(part):
            values, n = part[members][:, good], good.sum()
            scores = standardised(special.ndtri(np.arange(1, n + 1) / (n + 1)))
            np.put_along_axis(values, values.argsort(axis=1), scores, axis=1)
            # Ranks would blow up the traces that drift removal leaves between ties.
            fine = ~_coarse(series.data[rows[members], run][:, good])
            part[np.ix_(members[fine], good)] = values[fine]
    return data


def z_scores(series: Series, rows: Array) -> Array:
    """Standardise each run, and nothing more."""
    data = series.data[rows]
    for run in slices(series.runs):
        part = data[:, run]
        for members, good in by_gaps(part):
            part[np.ix_(members, good)] = standardised(part[members][:, good])
    return data


def smoothed(data: Array, lag: int, series: Series) -> Array:
    """Smooth within segments, so that a comb of samples cannot step over a delay."""
    if lag == 1:
        return data
    good = np.isfinite(data)
    out = np.where(good, data, 0)
    for segment in slices(series.edges):
        values, weights = (
            ndimage.gaussian_filter1d(part[:, segment], 0.4 * lag, output=float)
            for part in (out, good[:1] if (good == good[0]).all() else good)
        )
        out[:, segment] = values / np.maximum(weights, 1e-12)
    out[~good] = np.nan
    return _steady(out, series.runs)


def _coarse(values: Array) -> Array:
    """Find the rows in which one value fills a fifth of the samples."""
    ordered, fifth = np.sort(values, axis=1), values.shape[1] // 5 + 1
    return (ordered[:, fifth:] == ordered[:, :-fifth]).any(axis=1)


def _steady(data: Array, runs: Array) -> Array:
    out = np.full(data.shape, np.nan)
    for run in slices(runs):
        cosines = slow_cosines(run.stop - run.start)
        for members, good in by_gaps(data[:, run]):
            values = standardised(data[members, run][:, good])
            drift = orthonormal(cosines[:, good], 1e-2)
            values -= values @ drift.T @ drift
            out[:, run][np.ix_(members, good)] = standardised(values)
    return out
