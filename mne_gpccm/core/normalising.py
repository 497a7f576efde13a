"""Make series free of drift, Gaussian, and as smooth as their embedding's lag."""

from dataclasses import replace

import numpy as np
from scipy import ndimage, special

from .algebra import standardised
from .drift import detrended
from .series import Series, by_gaps, slices
from .typing import Array


def normalised(series: Series, rows: Array, lag: int) -> Array:
    """Remove each run's drift, take normal scores, and smooth. Gaps stay NaN."""
    data = series.data[rows]
    scores = np.full(data.shape, np.nan)
    for run in slices(series.runs):
        edges = series.edges[(series.edges >= run.start) & (series.edges <= run.stop)] - run.start
        values = detrended(data[:, run], lag)
        groups = list(by_gaps(np.isfinite(values)))
        for members, good in groups:
            steady, recorded = (
                own[members].compress(good, axis=1) for own in (values, data[:, run])
            )
            values[members] = _spread(_normal_scores(standardised(steady), recorded), good)
        if lag > 1:
            values = detrended(_smoothed(values, edges, lag), lag)
            for members, good in groups:
                values[members] /= np.maximum(
                    values[members].std(axis=1, where=good, keepdims=True), 1e-300
                )
        scores[:, run] = values
    return scores


def folded(series: Series, rows: Array, lag: int) -> Series:
    """Return the distance of some rows' normal scores from zero."""
    nodes = tuple(series.nodes[row] for row in rows)
    return replace(series, data=np.abs(normalised(series, rows, lag)), nodes=nodes, faults={})


def z_scores(series: Series, rows: Array) -> Array:
    """Standardise each run, and nothing more."""
    data = series.data[rows]
    for run in slices(series.runs):
        part = data[:, run]
        for members, good in by_gaps(np.isfinite(part)):
            part[np.ix_(members, good)] = standardised(part[members][:, good])
    return data


def _normal_scores(values: Array, recorded: Array) -> Array:
    """Replace values by the normal scores of their ranks, which blunts spikes."""
    n = values.shape[1]
    scores = np.empty(values.shape)
    quantiles = standardised(special.ndtri(np.arange(1, n + 1) / (n + 1)))
    np.put_along_axis(scores, values.argsort(axis=1), quantiles, axis=1)
    # Ranks would blow up the traces that drift removal leaves between ties.
    coarse = _coarse(recorded)
    scores[coarse] = values[coarse]
    return scores


def _coarse(values: Array) -> Array:
    """Find the rows in which one value fills a fifth of the samples."""
    ordered, fifth = np.sort(values, axis=1), values.shape[1] // 5 + 1
    return (ordered[:, fifth:] == ordered[:, :-fifth]).any(axis=1)


def _smoothed(values: Array, edges: Array, lag: int) -> Array:
    """Smooth within segments, so that a comb of samples cannot step over a delay."""
    good = np.isfinite(values)
    weights = good[:1] if (good == good[0]).all() else good
    out = np.vstack([np.where(good, values, 0), weights])
    for segment in slices(edges):
        out[:, segment] = ndimage.gaussian_filter1d(out[:, segment], 0.4 * lag)
    return out[: len(values)] / np.where(good, out[len(values) :], np.nan)


def _spread(values: Array, good: Array) -> Array:
    if good.all():
        return values
    out = np.full((len(values), len(good)), np.nan)
    out[:, good] = values
    return out
