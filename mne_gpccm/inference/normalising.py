"""Make series free of drift, Gaussian, and as smooth as their embedding's lag."""

from dataclasses import replace

import numpy as np
from scipy import ndimage, special

from ..core.algebra import orthonormal, slow_cosines, standardised
from ..core.series import Series, by_gaps, slices
from ..core.typing import Array


def normalised(series: Series, rows: Array, lag: int) -> Array:
    """Remove each run's drift, take normal scores, and smooth. Gaps stay NaN."""
    data = series.data[rows]
    scores = np.full(data.shape, np.nan)
    for run in slices(series.runs):
        edges = series.edges[(series.edges >= run.start) & (series.edges <= run.stop)] - run.start
        for members, good in by_gaps(data[:, run]):
            recorded = data[members, run].compress(good, axis=1)
            drift = _drift(good, lag)
            values = _normal_scores(standardised(_less(recorded, drift)), recorded)
            if lag > 1:
                values = standardised(_less(_smoothed(values, good, edges, lag), drift))
            scores[members, run] = _spread(values, good, np.nan)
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
        for members, good in by_gaps(part):
            part[np.ix_(members, good)] = standardised(part[members][:, good])
    return data


def without_drift(data: Array, runs: Array, lag: float) -> tuple[Array, Array]:
    """Return rows less each run's drift, in units of their standard deviation; and that."""
    out = np.full(data.shape, np.nan)
    squares, counts = np.zeros((2, len(data)))
    for run in slices(runs):
        for members, good in by_gaps(data[:, run]):
            values = _less(data[members, run].compress(good, axis=1), _drift(good, lag))
            squares[members] += np.vecdot(values, values)
            counts[members] += values.shape[1]
            out[members, run] = _spread(values, good, np.nan)
    scale = np.sqrt(squares / np.maximum(counts, 1))
    out /= np.where(scale > 0, scale, 1)[:, None]
    return out, scale


def _drift(good: Array, lag: float) -> Array:
    return orthonormal(slow_cosines(len(good), lag).compress(good, axis=1), 1e-2)


def _less(values: Array, drift: Array) -> Array:
    values = values - values.mean(axis=1, keepdims=True)
    values -= values @ drift.T @ drift
    return values


def _spread(values: Array, good: Array, fill: float) -> Array:
    if good.all():
        return values
    out = np.full((len(values), len(good)), fill)
    out[:, good] = values
    return out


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


def _smoothed(values: Array, good: Array, edges: Array, lag: int) -> Array:
    """Smooth within segments, so that a comb of samples cannot step over a delay."""
    out = np.vstack([_spread(values, good, 0.0), good])
    for segment in slices(edges):
        out[:, segment] = ndimage.gaussian_filter1d(out[:, segment], 0.4 * lag)
    out = out.compress(good, axis=1)
    return out[:-1] / out[-1]
