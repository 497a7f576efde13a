"""Realisations of a dynamical system, and their known links."""

from dataclasses import dataclass

import mne
import numpy as np
import pandas as pd

from ..core.typing import Array


@dataclass(frozen=True, eq=False)
class Simulation:
    """Independent realisations of one system.

    Attributes
    ----------
    data : ndarray, shape (n_realisations, n_signals, n_times)
        The variables.
    names : list of str
        A name per variable.
    sfreq : float
        Samples per unit of the system's time.
    links : set of (str, str)
        Every (cause, effect), direct or through other variables.
    """

    data: Array
    names: list[str]
    sfreq: float
    links: set[tuple[str, str]]

    def to_raw(self, realisation: int = 0) -> mne.io.RawArray:
        """Return one realisation as a Raw."""
        return mne.io.RawArray(self.data[realisation].copy(), self._info(), verbose=False)

    def to_epochs(self) -> mne.EpochsArray:
        """Return the realisations as Epochs."""
        return mne.EpochsArray(self.data.copy(), self._info(), verbose=False)

    def expected(self, table: pd.DataFrame) -> Array:
        """Give each row of a table its link: "forward", "reverse", "both" or "none"."""
        kinds = np.array(["none", "forward", "reverse", "both"])
        pairs = zip(table["seed"], table["target"])
        return kinds[[((a, b) in self.links) + 2 * ((b, a) in self.links) for a, b in pairs]]

    def _info(self) -> mne.Info:
        return mne.create_info(self.names, self.sfreq, "misc")
