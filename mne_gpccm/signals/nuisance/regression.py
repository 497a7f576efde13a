"""Regress a design out of series that have gaps and drift."""

from dataclasses import replace

import numpy as np

from ...core.drift import slow_cosines
from ...core.series import Series, by_gaps, edges_of, emphasised, slices
from ...core.typing import Array
from .design import Design

MAX_REGRESSORS = 400  # which bounds the time of a fit
MAX_LEVERAGE = 0.6  # beyond it the count overstates what overlapping regressors take


def regress_out(
    series: Series,
    design: Design | Array,
    spacing: float,
    confounds: Array | None = None,
    emphasis: Array | float = 0.0,
) -> Series:
    """Subtract the design's part of a fit that allows for drift too, and the ``confounds``' part.

    ``spacing`` is the time between knots; an embedding's lag is about twice that. The fit is
    made after a row's ``emphasis`` times the value a knot earlier is subtracted. Without that, slow
    waves decide the weights, and their errors add the same faster waves to every series.
    """
    n_times = len(series.times)
    design = design.cached(n_times) if isinstance(design, Design) else Design.of(design)
    parts = [design] if confounds is None else [design, Design.of(confounds)]
    parts = [_standardised(part, n_times) for part in parts]
    if not (own := sum(part.n_rows for part in parts)):
        return series
    full = Design.stacked([*parts, _drift(series, spacing)]).cached(n_times)
    step, emphases = max(round(spacing * series.pace), 1), np.resize(emphasis, len(series.data))
    weights = np.zeros((full.n_rows, len(series.data)))
    for share in np.unique(emphases):
        rows = emphases == share
        weights[:, rows], gram = _fit(series.data[rows], full, share, step, series.edges)
    data, evoked, n_task = series.data.copy(), np.zeros(series.data.shape), parts[0].n_rows
    for samples, block in full.chunks(np.arange(n_times)):
        span = slice(samples[0], samples[-1] + 1)
        evoked[:, span] = weights[:n_task].T @ block[:n_task]
        data[:, span] -= evoked[:, span] + weights[n_task:own].T @ block[n_task:own]
    rank = np.linalg.matrix_rank(gram[:own, :own], hermitian=True, rtol=1e-8)
    leverage = min(series.leverage + rank * spacing * series.pace / n_times, MAX_LEVERAGE)
    return replace(series, data=data, leverage=leverage, evoked=evoked if n_task else None)


def _fit(
    values: Array, design: Design, emphasis: float, step: int, edges: Array
) -> tuple[Array, Array]:
    """Return each row's weights, over its own samples; and the design's Gram matrix."""
    every, fitted = np.arange(values.shape[1]), design
    if emphasis:
        values = emphasised(values, emphasis, step, edges)
        fitted = Design(
            design.n_rows, lambda at: design.at(at) - emphasis * design.at((at - step).clip(0))
        ).cached(len(every))
    groups, means = list(by_gaps(np.isfinite(values))), np.zeros((len(values), 1))
    for rows, good in groups:
        means[rows, 0] = values[rows].mean(axis=1, where=good)
    gram, products = np.zeros((design.n_rows,) * 2), np.zeros((design.n_rows, len(means)))
    for samples, block in fitted.chunks(every):
        centred = values[:, samples[0] : samples[-1] + 1] - means
        centred[np.isnan(centred)] = 0
        gram += block @ block.T
        products += block @ centred.T
    weights, ridged = np.zeros_like(products), gram + 1e-6 * len(every) * np.eye(len(gram))
    for rows, good in groups:
        absent = sum(block @ block.T for _, block in fitted.chunks(every[~good]))
        weights[:, rows] = np.linalg.solve(ridged - absent, products[:, rows])
    return weights, gram


def _standardised(design: Design, n_times: int) -> Design:
    """Give each row zero mean and unit variance, and drop the constant ones."""
    if not design.n_rows:
        return design
    # Measured from its first value, a constant row is exactly zero.
    first, sums = design.at(np.zeros(1, int)), np.zeros((2, design.n_rows))
    for _, block in design.chunks(np.arange(n_times)):
        block = block - first
        sums += block.sum(axis=1), np.einsum("ij,ij->i", block, block)
    means, squares = sums / n_times
    varied = np.flatnonzero(squares > means**2)
    centres, spreads = first + means[:, None], np.sqrt((squares - means**2)[varied, None])
    return Design(len(varied), lambda samples: (design.at(samples) - centres)[varied] / spreads)


def _drift(series: Series, spacing: float) -> Design:
    """Give each run its own slow cosines."""
    cosines = [slow_cosines(n, 2 * spacing * series.pace) for n in np.diff(series.runs)]
    edges = edges_of([len(own) for own in cosines])

    def at(samples: Array) -> Array:
        block = np.zeros((edges[-1], len(samples)))
        columns = slices(samples.searchsorted(series.runs))
        for own, rows, inside, start in zip(cosines, slices(edges), columns, series.runs):
            block[rows, inside] = own[:, samples[inside] - start]
        return block

    return Design(int(edges[-1]), at)
