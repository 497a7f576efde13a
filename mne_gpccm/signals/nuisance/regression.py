"""Regress a design out of series that have gaps and drift."""

from dataclasses import replace

import numpy as np
from scipy import linalg

from ...core.algebra import slow_cosines, standardised
from ...core.series import Series, by_gaps
from ...core.typing import Array

MAX_REGRESSORS = 400


def regress_out(series: Series, design: Array, spacing: float) -> Series:
    """Subtract the design's part of a fit that allows for drift too.

    ``spacing`` is the time in s between knots; an embedding's lag is about twice that.
    """
    design = design[np.ptp(design, axis=1) > 0]
    if not len(design):
        return series
    design = standardised(design)
    drift = [slow_cosines(n, 2 * spacing * series.sfreq) for n in np.diff(series.runs)]
    full = np.vstack([design, linalg.block_diag(*drift)])
    gram = full @ full.T + 1e-6 * full.shape[1] * np.eye(len(full))
    data = series.data.copy()
    for rows, good in by_gaps(data):
        absent = full[:, ~good]
        values = np.where(good, data[rows] - data[rows][:, good].mean(axis=1)[:, None], 0)
        weights = np.linalg.solve(gram - absent @ absent.T, full @ values.T)
        data[rows] -= weights[: len(design)].T @ design
    rank = np.linalg.matrix_rank(design @ design.T, hermitian=True, rtol=1e-8)
    used = rank * 1.5 * spacing * series.sfreq / data.shape[1]
    return replace(series, data=data, leverage=min(series.leverage + used, 0.75))
