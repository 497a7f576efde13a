"""Groups of simulated people."""

from collections.abc import Iterator
from typing import Any

import mne
import numpy as np

from ..core.checks import check_integer
from ..core.typing import Seed
from .neurovascular import Truth, simulate_neurovascular


def simulate_group(
    n_people: int = 12, *, gain: float = 1.0, rng: Seed = 0, **options: Any
) -> Iterator[tuple[str, mne.io.RawArray, mne.io.RawArray, Truth]]:
    """Simulate people one at a time, who differ in gain and in their two bad electrodes.

    Parameters
    ----------
    n_people : int
        How many.
    gain : float
        The median; people's gains vary around it by 25%.
    rng : int | numpy.random.Generator | None
        The seed.
    **options
        For :func:`simulate_neurovascular`.

    Yields
    ------
    name : str
        Such as ``"sub-01"``.
    eeg, nirs, truth
        As from :func:`simulate_neurovascular`.
    """
    check_integer(n_people, "n_people", 1, 10_000)
    for k, generator in enumerate(np.random.default_rng(rng).spawn(n_people)):
        own = gain * generator.lognormal(0, 0.25)
        eeg, nirs, truth = simulate_neurovascular(gain=own, rng=generator, **options)
        eeg.info["bads"] = generator.choice(eeg.ch_names, 2, replace=False).tolist()
        yield f"sub-{k + 1:02}", eeg, nirs, truth
