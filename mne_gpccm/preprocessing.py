"""The preprocessing of Ghouse et al. (2021), step by step on MNE objects.

``preprocessing=PAPER_PREPROCESSING`` applies all of it in one go.
"""

from .signals.cleaning import (
    butterworth_filter,
    clean_eeg,
    clean_ica,
    find_bad_by_energy,
    interpolate_bads,
)
from .signals.steps import stft_band_power, wavelet_filter

__all__ = [
    "butterworth_filter",
    "clean_eeg",
    "clean_ica",
    "find_bad_by_energy",
    "interpolate_bads",
    "stft_band_power",
    "wavelet_filter",
]
