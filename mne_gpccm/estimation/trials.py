"""The size of each trial's two responses, and whether those sizes go together."""

import numpy as np
from scipy import sparse, special
from scipy.sparse.linalg import splu

from ..core.algebra import autocovariance, orthonormal, standardised
from ..core.responses import response_curves
from ..core.series import Series, bridged, by_gaps
from ..core.trials import Trials
from ..core.typing import Array, Columns
from ..core.whitening import EMPHASIS

LENGTHS = (1.0, 2.0, 4.0, 7.0, 10.0, 15.0, 20.0, 30.0)  # s, tried for trials without a duration
USUAL_LENGTH = 4.0  # s, where no seed shows one
MARKER = 2.0  # s; a shorter annotation marks an onset, and gives no duration
PEAK, TAIL = 5.5, 25.0  # s, of the target's response
LEAST_SEEN = 0.7  # of a trial's response, for it to have a size
TREND = 2  # the degree of the polynomial that takes out fading
LEAST_DEGREES = 4


def trial_sizes(series: Series, pairs: Array, moved: Array, trials: Trials) -> Columns:
    """Fit every trial its own response, all at once, so that overlapping ones are told apart.

    A seed's is a block, whose length the seeds that the task ``moved`` tell. A target's is the
    haemodynamic response to that block.
    """
    evoked = np.zeros(series.data.shape) if series.evoked is None else np.nan_to_num(series.evoked)
    lengths = _lengths(series, evoked[moved], trials)
    sizes = {}
    for name, rows, delayed in (
        ("trial_eeg", pairs[:, 0], False),
        ("trial_nirs", pairs[:, 1], True),
    ):
        rows, which = np.unique(rows, return_inverse=True)
        design, data = _design(series, trials, lengths, delayed), series.data[rows] + evoked[rows]
        weights = design.multiply(design)
        seen = np.isfinite(data) @ weights > LEAST_SEEN * weights.sum(axis=0)
        sizes[name] = np.where(seen, _fitted(series, design, bridged(data)), np.nan)[which]
    return sizes


def trial_correlation(eeg: Array, nirs: Array, kinds: Array) -> Columns:
    """Correlate sizes beyond each kind's mean and any steady trend.

    Neighbouring trials are alike, so the degrees of freedom are Bartlett's.
    """
    r, p = np.full((2, len(eeg)), np.nan)
    trend = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(kinds)), TREND).T[1:]
    nuisance = np.vstack([kinds == np.unique(kinds)[:, None], trend])
    for rows, known in by_gaps(np.isfinite(eeg + nirs)):
        basis = orthonormal(nuisance[:, known], 1e-8)
        if (degrees := known.sum() - len(basis) - 1) < LEAST_DEGREES:
            continue
        x, y = (own[rows][:, known] for own in (eeg, nirs))
        x, y = (standardised(own - own @ basis.T @ basis) for own in (x, y))
        r[rows], n = np.mean(x * y, axis=1).clip(-1, 1), x.shape[1]
        alike = np.prod(autocovariance(np.array([x, y]), int(np.sqrt(n)))[..., 1:] / n, axis=0)
        effective = degrees / np.maximum(1 + 2 * alike.sum(axis=1), 1)
        p[rows] = special.betaincc(0.5, effective / 2, r[rows] ** 2)
    return {"trial_correlation": r, "trial_p_value": p}


def _lengths(series: Series, evoked: Array, trials: Trials) -> Array:
    """Take annotated durations, and for the other trials the length that fits the seeds best."""
    durations = trials.durations / series.timescale.unit

    def fit(length: float) -> float:
        lengths = np.where(durations > MARKER, durations, length)
        blocks = standardised(_design(series, trials, lengths, False).sum(axis=1))
        return float(np.sum(np.square(evoked @ blocks)))

    unknown = len(evoked) and durations.min() <= MARKER
    return np.where(
        durations > MARKER, durations, max(LENGTHS, key=fit) if unknown else USUAL_LENGTH
    )


def _design(series: Series, trials: Trials, lengths: Array, delayed: bool) -> sparse.csc_array:
    """Return a column per trial: a block of height one, or a response to it that peaks at one."""
    pace, edges = series.pace, series.edges
    counts = np.ceil((lengths + TAIL * delayed) * pace).astype(int)
    columns, starts = np.arange(len(counts)).repeat(counts), counts.cumsum() - counts
    steps = np.arange(counts.sum()) - starts[columns]
    values = np.ones(len(steps))
    if delayed:
        times = np.arange(counts.max()) / pace
        rise = response_curves(np.array([PEAK]), times, series.timescale.form)[0].cumsum()
        values = rise[steps] - np.interp(steps / pace - lengths[columns], times, rise, left=0)
        values /= np.maximum.reduceat(values, starts)[columns]
    samples, segments = trials.samples[columns] + steps, trials.segments[columns]
    inside = (samples >= edges[segments]) & (samples < edges[segments + 1])
    return sparse.csc_array(
        (values[inside], (samples[inside], columns[inside])), (edges[-1], len(counts))
    )


def _fitted(series: Series, design: sparse.csc_array, data: Array) -> Array:
    """Solve by least squares on roughly whitened rows, with a level for each run."""
    n, step = len(series.times), max(round(series.pace), 1)
    runs = np.arange(len(series.runs) - 1).repeat(np.diff(series.runs))
    within = np.arange(n) - series.edges[:-1].repeat(np.diff(series.edges)) >= step
    whiten = sparse.diags_array(1.0 * within) @ (
        sparse.eye_array(n) - EMPHASIS * sparse.eye_array(n, k=-step)
    )
    white = whiten @ sparse.hstack([design, sparse.csc_array((np.ones(n), (np.arange(n), runs)))])
    products = white.T @ white
    products += sparse.diags_array(1e-4 * products.diagonal() + 1e-12)
    centred = data - data.mean(axis=1, keepdims=True)
    return splu(products.tocsc()).solve(white.T @ (whiten @ centred.T))[: design.shape[1]].T
