"""What a measure has to provide to get nulls, tests, threads and results."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..core.frame import Frame
from ..core.typing import Array


class Scores(NamedTuple):
    """How strongly one series seems to drive another."""

    observed: Array
    """As recorded, then with each of the frame's blocks left out."""
    surrogate: Array
    """For each of the frame's surrogates."""

    def take(self, pairs: slice) -> "Scores":
        """Keep some rows, of scores that have one for each pair."""
        return Scores(self.observed[pairs], self.surrogate[pairs])


@dataclass(frozen=True)
class Measure(ABC):
    """A directed measure. Its fields are its options.

    Work that concerns one series goes in :meth:`cause` and :meth:`effect`, whose
    results are reused for every pair. The null moves the cause and leaves the effect
    in place.
    """

    label: ClassVar[str]
    """The name in running text."""
    reference: ClassVar[str]
    """The publication to cite."""
    unit: ClassVar[str] = "nats per sample"
    mirrored: ClassVar[bool] = False
    """Average x → y with y → x of the time-reversed pair, which cancels mixing."""
    tested: ClassVar[bool] = True
    """Whether a null can turn the statistic into a test of coupling."""
    with_response: ClassVar[bool] = False
    """Whether, for EEG and fNIRS, the response test shares its error rate."""

    def for_haemodynamics(self) -> "Measure":
        """Resolve the defaults for band power and haemoglobin."""
        return self

    @property
    def least_states(self) -> int:
        """How many states it needs, beyond what the test does."""
        return 20

    @abstractmethod
    def cause(self, x: Array, frame: Frame) -> Any:
        """Prepare a series as the supposed cause."""

    @abstractmethod
    def effect(self, x: Array, frame: Frame) -> Any:
        """Prepare a series as the supposed effect."""

    @abstractmethod
    def score(self, cause: Any, effect: Any, frame: Frame) -> Scores:
        """Score cause → effect."""

    def causes(self, data: Array, frame: Frame) -> Any:
        """Prepare the rows of ``data`` as causes."""
        return [self.cause(x, frame) for x in data]

    def effects(self, data: Array, frame: Frame) -> Any:
        """Prepare the rows of ``data`` as effects."""
        return [self.effect(x, frame) for x in data]

    def scores(self, causes: Any, effects: Any, pairs: Array, frame: Frame) -> Scores:
        """Score pairs of (cause, effect), a row each."""
        found = [self.score(causes[c], effects[e], frame) for c, e in pairs.tolist()]
        return Scores(*map(np.array, zip(*found)))

    def index(self, forward: Array, reverse: Array) -> Array:
        """Turn two strengths into a direction in [-1, 1] (Ghouse et al., Eq. 15)."""
        return np.tanh((forward - reverse) / 2)

    def stabilised(self, strength: Array, noise: Array) -> Array:
        """Map a strength to a scale on which its variance does not grow with it."""
        return np.sqrt(np.maximum(strength, 0) + noise)


@dataclass(frozen=True)
class BatchedMeasure(Measure):
    """A measure that overrides :meth:`causes`, :meth:`effects` and :meth:`scores` instead.

    Few long calls leave Python's lock to other threads, where many short ones would hold it.
    """

    def cause(self, x: Array, frame: Frame) -> Any:
        """Prepare a batch of one."""
        return self.causes(x[None], frame)

    def effect(self, x: Array, frame: Frame) -> Any:
        """Prepare a batch of one."""
        return self.effects(x[None], frame)

    def score(self, cause: Any, effect: Any, frame: Frame) -> Scores:
        """Score the one pair."""
        return Scores(
            *(part[0] for part in self.scores(cause, effect, np.zeros((1, 2), int), frame))
        )


def left_out(terms: Array, blocks: Array) -> Array:
    """Average a term per row over all rows, then without each block."""
    sums = np.diff(np.r_[0, terms.cumsum()][blocks], prepend=0)
    return (terms.sum() - sums) / (len(terms) - np.diff(blocks, prepend=0))
