"""Phases and envelopes of a band, by the Hilbert transform."""

from dataclasses import replace

import numpy as np
from scipy import fft, signal

from ...core.series import Series, bridged, slices
from ..filters import butterworth


def band_signals(series: Series, band: tuple[float, float], kind: str) -> Series:
    """Filter each segment both ways, and take its "phase" or its log "amplitude"."""
    analytic = np.empty(series.data.shape, complex)
    for segment in slices(series.edges):
        part = butterworth(bridged(series.data[:, segment]), series.sfreq, *band)
        n = part.shape[1]
        analytic[:, segment] = signal.hilbert(part, fft.next_fast_len(n))[:, :n]
    data = np.angle(analytic) if kind == "phase" else np.log(np.abs(analytic) + 1e-300)
    return replace(series, data=np.where(np.isnan(series.data), np.nan, data))
