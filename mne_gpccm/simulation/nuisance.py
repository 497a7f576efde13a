"""What a real recording holds beside the link."""

from dataclasses import dataclass

import numpy as np

from ..core.checks import check_integer, check_positive
from ..core.typing import Array


@dataclass(frozen=True, kw_only=True)
class Nuisance:
    """What else reaches a simulated recording. Sizes are in SDs of the background.

    Parameters
    ----------
    volume_conduction : float
        The distance in m over which a source's field falls to 35%.
    task : float
        How far the "task" blocks lower every band's amplitude and raise HbO.
    systemic : float
        A slow signal in all band amplitudes, and 3 s later in every optical channel.
    shared_blood : float
        A slow signal in every optical channel alone, as on real heads, where it is 1 to 2.
    short_channels : bool
        Whether there are four channels of 8 mm, which see the systemic signal.
    movements : int
        Unmarked: a burst in the EEG, and in the fNIRS a spike that recovers or stays.
    offset : float
        When the fNIRS begins, in s on the EEG clock.
    drift : float
        The share by which the fNIRS clock runs slow.
    """

    volume_conduction: float = 0.04
    task: float = 0.0
    systemic: float = 0.0
    shared_blood: float = 0.0
    short_channels: bool = False
    movements: int = 0
    offset: float = 4.3
    drift: float = 1e-4

    def __post_init__(self) -> None:
        check_positive(self.volume_conduction, "volume_conduction")
        check_integer(self.movements, "movements", 0, 1000)
        if not abs(self.offset) < 30:
            raise ValueError(f"offset must lie within ±30 s, got {self.offset}.")
        if not abs(self.drift) <= 0.01:
            raise ValueError(f"drift must lie within ±0.01, got {self.drift}.")


EVERY_NUISANCE = Nuisance(
    volume_conduction=0.05,
    task=1.0,
    systemic=0.7,
    short_channels=True,
    movements=6,
    offset=11.7,
    drift=1e-3,
)
"""Every nuisance at a size that real recordings have."""


def add_bursts(eeg: Array, times: Array, onsets: Array, rng: np.random.Generator) -> None:
    """Add 1 to 2 s of noise at 10 to 30 SDs to every electrode."""
    spread = eeg.std(axis=1, keepdims=True)
    for onset in onsets:
        burst = eeg[:, slice(*times.searchsorted([onset, onset + rng.uniform(1, 2)]))]
        burst += spread * rng.uniform(10, 30) * rng.normal(size=burst.shape)


def add_spikes(nirs: Array, times: Array, onsets: Array, rng: np.random.Generator) -> None:
    """Add jumps of 5 to 20 SDs that recover over 5 to 10 s, or else leave a step."""
    spread = nirs.std(axis=-1, keepdims=True)
    for onset in onsets:
        elapsed = np.maximum(times - onset, 0)
        stays = rng.choice([0, 0.5])
        shape = stays + (1 - stays) * np.exp(-3 * elapsed / rng.uniform(5, 10))
        sizes = rng.uniform(5, 20, spread.shape) * rng.choice([-1, 1], spread.shape)
        nirs += spread * sizes * shape * np.minimum(elapsed / 0.3, 1)
