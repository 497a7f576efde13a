"""Make series steady, Gaussian and as smooth as their embedding's lag."""

from dataclasses import replace

import numpy as np
from scipy import ndimage, special

from ..core.algebra import orthonormal, slow_cosines, standardised
from ..core.series import Series, by_gaps, slices
from ..core.typing import Array


def conditioned(series: Series, rows: Array, lag: int) -> Array:
    """Remove each run's drift, take normal scores, and smooth. Gaps stay NaN."""
    data = series.data[rows]
    scores = _steady(data, series.runs, lag)
    for run in slices(series.runs):
        _rank(scores[:, run], data[:, run])
    if lag == 1:
        return scores
    return _steady(_smoothed(scores, series.edges, lag), series.runs, lag)


def folded(series: Series, row: int, lag: int) -> Array:
    """Condition the distance of one series' normal scores from zero."""
    sizes = np.abs(conditioned(series, np.array([row]), lag))
    return conditioned(replace(series, data=sizes), np.array([0]), lag)[0]


def z_scores(series: Series, rows: Array) -> Array:
    """Standardise each run, and nothing more."""
    data = series.data[rows]
    for run in slices(series.runs):
        part = data[:, run]
        for members, good in by_gaps(part):
            part[np.ix_(members, good)] = standardised(part[members][:, good])
    return data


def _steady(data: Array, runs: Array, lag: int) -> Array:
    out = np.full(data.shape, np.nan)
    for run in slices(runs):
        cosines = slow_cosines(run.stop - run.start, lag)
        for members, good in by_gaps(data[:, run]):
            values = standardised(data[members, run].compress(good, axis=1))
            drift = orthonormal(cosines[:, good], 1e-2)
            values -= values @ drift.T @ drift
            out[:, run][np.ix_(members, good)] = standardised(values)
    return out


def _rank(steady: Array, recorded: Array) -> None:
    """Replace values by the normal scores of their ranks, which blunts spikes."""
    for members, good in by_gaps(steady):
        # Ranks would blow up the traces that drift removal leaves between ties.
        members = members[~_coarse(recorded[members].compress(good, axis=1))]
        values, n = steady[members].compress(good, axis=1), good.sum()
        scores = standardised(special.ndtri(np.arange(1, n + 1) / (n + 1)))
        np.put_along_axis(values, values.argsort(axis=1), scores, axis=1)
        steady[np.ix_(members, good)] = values


def _coarse(values: Array) -> Array:
    """Find the rows in which one value fills a fifth of the samples."""
    ordered, fifth = np.sort(values, axis=1), values.shape[1] // 5 + 1
    return (ordered[:, fifth:] == ordered[:, :-fifth]).any(axis=1)


def _smoothed(data: Array, edges: Array, lag: int) -> Array:
    """Smooth within segments, so that a comb of samples cannot step over a delay."""
    good = np.isfinite(data)
    out = np.where(good, data, 0)
    masks = good[:1] if (good == good[0]).all() else good
    for segment in slices(edges):
        values, weights = (
            ndimage.gaussian_filter1d(part[:, segment], 0.4 * lag, output=float)
            for part in (out, masks)
        )
        out[:, segment] = values / np.maximum(weights, 1e-12)
    out[~good] = np.nan
    return out
