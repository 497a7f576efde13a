"""Read one run's band power, and keep the spectra from which seeds are learnt."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.threads import thread_map
from ...core.typing import Array
from ..sources import Source
from .bandpower import Edges, Spectrogram
from .coefficients import Coefficients
from .rhythms import FLANK, N_WINDOWS, NEAR

BLOCK = 4  # windows, half a window apart, over which a source's power is taken as steady
MOST_BLOCKS = 300  # twenty minutes, beyond which the unmixing hardly improves
MOST_VALUES = 2**25  # of the coefficients that are held for one person: 128 MB


class Spectra(NamedTuple):
    """Fourier coefficients of one run."""

    spectrogram: Spectrogram
    ticks: Array
    """Those of the sample: blocks of windows, spread over the run."""
    sample: Coefficients
    whole: bool
    """Whether the sample holds all the other windows too, because they fit in memory."""

    def fill(self, out: Array, work: Callable[[Coefficients, slice], Array]) -> None:
        """Fill ``out`` from each chunk's coefficients and ticks, reading again if need be."""
        spectrogram, ticks = self.spectrogram, np.arange(len(self.spectrogram.starts))

        def some(chunk: slice) -> None:
            if self.whole:
                own = Coefficients(self.sample.held, ticks[chunk])
            else:
                own = spectrogram.coefficients(chunk, self.sample.n_bins)
            out[:, chunk] = work(own, chunk)

        thread_map(some, spectrogram.chunks, spectrogram.n_jobs, "Power of sources")


def spectrogram_of(
    eeg: Source, channels: list[str], length: float, n_jobs: int | None
) -> Spectrogram:
    """Window some channels at the common clock's ticks."""
    read, shape = partial(eeg.read, channels), (len(channels), len(eeg.bad))
    return Spectrogram(read, shape, eeg.info["sfreq"], np.concatenate(eeg.times), length, n_jobs)


def read_power(
    spectrogram: Spectrogram,
    n_channels: int,
    bands: Edges,
    top: float,
    overlap: int,
    share: float,
    unmixed: bool,
) -> tuple[Array, Spectra]:
    """Return the bands' power, and coefficients up to the flanks of ``top`` Hz.

    ``overlap`` is how many ticks make half a window, and ``share`` the run's share of all.
    """
    n_ticks, n_bins = (
        len(spectrogram.starts),
        int(spectrogram.freqs.searchsorted(top * FLANK**NEAR)),
    )
    affordable = int(share * MOST_VALUES / (2 * n_bins * n_channels))
    spaced = np.arange(0, n_ticks, overlap)
    blocks = (
        spaced[: len(spaced) // BLOCK * BLOCK].reshape(-1, BLOCK) if unmixed else spaced[:, None]
    )
    count = min(share * (MOST_BLOCKS if unmixed else N_WINDOWS), affordable / blocks.shape[1])
    ticks = blocks[
        np.linspace(0, len(blocks) - 1, min(int(count) + 1, len(blocks))).astype(int)
    ].ravel()
    sampled, whole = np.isin(np.arange(n_ticks), ticks), unmixed and n_ticks <= affordable
    power, kept = spectrogram.power(bands, None if whole else sampled, n_bins)
    sample = Coefficients(kept, ticks if whole else np.arange(len(ticks)))
    return power, Spectra(spectrogram, ticks, sample, whole)
