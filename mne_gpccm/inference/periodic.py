"""Find pairs that no shift can part, because both series keep repeating themselves.

Two rhythms that stay in step are dependent whether or not they are linked, and which map
works better then depends on their noise and their shapes. Two independent Rössler systems
would get an arrow about one time in five.
"""

from collections.abc import Mapping
from functools import cache

import numpy as np

from ..core.faults import Cause, Fault
from ..core.typing import Array
from ..measures.embedding import autocorrelation

PERIODIC = Fault(
    Cause.PERIODIC,
    "Both series are nearly periodic, so no shift can part them and they have no p-value. "
    "Filter the rhythm out, or test its phases with interaction_moments.",
)
STRONG, STRICT, PRESENT = 0.8, 0.93, 0.25  # autocorrelations at far lags


def in_step(data: Mapping[int, Array], pairs: Array, rows: Array) -> Array:
    """Mark pairs in which both rhythms are strong, or one is strict and the other present."""
    lasting = cache(lambda row: _persistence(data[row][rows[0] : rows[-1] + 1]))

    def periodic(seed: int, target: int) -> bool:
        if lasting(target) < PRESENT:
            return False
        less, more = sorted((lasting(seed), lasting(target)))
        return less > STRONG or (more > STRICT and less > PRESENT)

    return np.array([periodic(seed, target) for seed, target in pairs.tolist()])


def _persistence(x: Array) -> float:
    """Return the largest autocorrelation between an eighth and a quarter of the length."""
    n = len(x)
    own, overlap = autocorrelation(np.array([x, x != 0]), n // 4)[:, n // 8 :]  # gaps are zeros
    return float(np.max(own / np.maximum(overlap, 0.25)))
