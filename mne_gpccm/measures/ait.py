"""Algorithmic information transfer as a tested measure."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.checks import check_integer
from ..core.frame import Frame
from ..core.typing import Array
from ..kernels.coding import (
    BURN_IN,
    OWN_PRECISION,
    SOURCE_PRECISION,
    check_model,
    regressor_lengths,
)
from ..kernels.jit import kernel
from ..kernels.lanes import eliminate, joint_products, swapped
from ..kernels.products import (
    cause_columns,
    effect_columns,
    jackknife_products,
    own_products,
    surrogate_products,
)
from .base import Measure, Scores, left_out


@dataclass(frozen=True)
class AIT(Measure):
    """Algorithmic information transfer, ``method="ait"``.

    The bits per sample that the cause's past, at ``dim - 1`` lags, saves in a
    prequential code of the effect. Time reversal is used as in :class:`TE`.

    Parameters
    ----------
    model : "bayes" | "svr" | regressor
        Bayesian regression on the past values and their squares, which are used as far
        as they shorten the code; support vector regression, as in the paper; or any
        scikit-learn regressor. The last two are refitted for every surrogate, so ask
        for few.
    burn_in : int
        The first states, which teach but are not counted.
    """

    model: Any = "bayes"
    burn_in: int = BURN_IN

    label = "time-reversal-corrected algorithmic information transfer"
    reference = (
        "Bauwens, Wyns, Devlaeminck, Boullart, Otte and Santens. Measuring instantaneous "
        "directed dependencies in interacting oscillators."
    )
    unit = "bits per sample"
    mirrored = True

    def __post_init__(self) -> None:
        check_model(self.model)
        check_integer(self.burn_in, "burn_in", 1)

    @property
    def least_states(self) -> int:
        """Enough to count some beyond those that only teach."""
        return self.burn_in * 4 // 3 + 20

    def effect(self, x: Array, frame: Frame) -> Any:
        """Take a constant, the effect's past and, last, its present."""
        states = frame.past(x)
        if self.model != "bayes":
            return states[::-1]
        columns = np.vstack([np.ones(len(frame.rows)), *_terms(states[1:]), states[0]])
        effect_side = effect_columns(columns, frame)
        early = np.minimum(frame.blocks, self.burn_in)
        own = [
            jackknife_products(effect_side.columns, effect_side.columns, b)
            for b in (frame.blocks, early)
        ]
        return (
            effect_side,
            own,
            effect_columns(columns * (np.arange(len(frame.rows)) < self.burn_in), frame),
        )

    def cause(self, x: Array, frame: Frame) -> Any:
        """Take the cause's past, and its products over all rows and over the first."""
        past = frame.past(frame.versions(x))[:, 1:]
        if self.model != "bayes":
            return past
        columns = _terms(past).swapaxes(0, 1)
        cause_side = cause_columns(columns, frame)
        early = np.minimum(frame.blocks, self.burn_in)
        observed = jackknife_products(cause_side.columns, cause_side.columns, early)
        versions = frame.moving(columns).reshape(frame.n_versions, -1, len(frame.rows))
        surrogate = _early_products(np.ascontiguousarray(versions), frame.shifts, self.burn_in)
        return cause_side, own_products(columns, frame), (observed, surrogate)

    def score(self, cause: Any, effect: Any, frame: Frame) -> Scores:
        """Subtract the savings of the first states from those of all."""
        early = np.minimum(frame.blocks, self.burn_in)
        if self.model != "bayes":
            return self._refitted(cause, effect, replace(frame, blocks=frame.blocks - early))
        cause_side, *causes = cause
        effect_side, effects, first = effect
        savings = []
        for blocks, columns, source, own in zip(
            (frame.blocks, early), (effect_side, first), causes, effects
        ):
            sizes = blocks[-1] - np.r_[0, np.diff(blocks)]
            observed = jackknife_products(cause_side.columns, effect_side.columns, blocks)
            surrogate = surrogate_products(cause_side, columns, frame)
            savings += [
                _savings(source[0], observed, own, sizes),
                _savings(source[1], surrogate, own[..., :1].copy(), sizes[:1]),
                sizes,
            ]
        observed, surrogate, counted = (a - b for a, b in zip(savings[:3], savings[3:]))
        return Scores(observed / counted, surrogate / counted[0])

    def index(self, forward: Array, reverse: Array) -> Array:
        """Take the difference in nats, as the other measures do."""
        return super().index(forward * np.log(2), reverse * np.log(2))

    def _refitted(self, cause: Array, effect: Array, frame: Frame) -> Scores:
        def counted(*columns: Array) -> Array:
            rows = np.vstack([*columns, effect]).T
            return regressor_lengths(self.model, rows, np.ones(len(rows), bool))[self.burn_in :]

        alone = counted()
        surrogate = [
            np.mean(alone - counted(np.roll(version, shift, axis=1)))
            for version in frame.moving(cause)
            for shift in frame.shifts
        ]
        return Scores(left_out(alone - counted(cause[0]), frame.blocks), np.array(surrogate))


def _terms(values: Array) -> Array:
    return np.array([values, (values**2 - 1) / 2])


@kernel
def _early_products(versions: Array, shifts: Array, width: int) -> Array:
    """Multiply a cause's columns over the rows that each shift puts first."""
    n_versions, size, n = versions.shape
    out = np.empty((size, size, n_versions * len(shifts)), np.float32)
    sums = np.zeros(n + 1)
    for v in range(n_versions):
        for a in range(size):
            for b in range(a + 1):
                for i in range(n):
                    sums[i + 1] = sums[i] + versions[v, a, i] * versions[v, b, i]
                for m in range(len(shifts)):
                    start = n - shifts[m]
                    stop = start + width
                    end = sums[stop] if stop <= n else sums[n] + sums[stop - n]
                    out[a, b, v * len(shifts) + m] = end - sums[start]
    return out


@kernel
def _savings(cause: Array, cross: Array, effect: Array, sizes: Array) -> Array:
    """Return the log ratio of evidences in bits, which is what a prequential code saves."""
    n_cause, n_lanes, t = len(cause), cross.shape[2], len(effect) - 1
    both = joint_products(effect, swapped(cross), cause)
    for a in range(len(both)):
        prior = OWN_PRECISION if a < t else 1.0 if a == t else SOURCE_PRECISION
        for m in range(n_lanes):
            both[a, a, m] += prior + 1e-6 * sizes[0]
    eliminate(both, t)
    alone = both[t : t + 1, t : t + 1].copy()
    rest = joint_products(both[t + 1 :, t + 1 :].copy(), both[t + 1 :, t : t + 1].copy(), alone)
    eliminate(rest, n_cause)
    out = np.empty(n_lanes)
    for m in range(n_lanes):
        squares, occam, linear, nats = float(alone[0, 0, m]), 1.0, 0.0, 0.0
        for a in range(n_cause):
            squares -= rest[-1, a, m] ** 2 / rest[a, a, m]
            occam *= rest[a, a, m] / SOURCE_PRECISION
            if a + 1 == n_cause or 2 * (a + 1) == n_cause:
                size = sizes[min(m, len(sizes) - 1)] + 1
                linear = nats
                nats = (size * np.log(alone[0, 0, m] / squares) - np.log(occam)) / 2
        out[m] = np.logaddexp(linear, nats) / np.log(2) - 1
    return out
