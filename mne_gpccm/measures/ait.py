"""Algorithmic information transfer as a tested measure."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..core.checks import check_integer
from ..core.frame import Frame
from ..core.jit import kernel
from ..core.typing import Array
from ..kernels.batched import diagonal, eliminate, joint_products
from ..kernels.coding import (
    BURN_IN,
    OWN_PRECISION,
    SOURCE_PRECISION,
    check_model,
    regressor_lengths,
)
from ..kernels.products import (
    CauseColumns,
    EffectColumns,
    cause_columns,
    effect_columns,
    jackknife_products,
    own_products,
    shifted_own_products,
    surrogate_scores,
)
from .base import BatchedMeasure, Scores, left_out


class _Stage(NamedTuple):
    """What is coded: all rows, or only the first, whose savings are then subtracted."""

    blocks: Array
    columns: EffectColumns
    own: Array


class _Causes(NamedTuple):
    past: CauseColumns
    observed: list[Array]  # its own products, by stage
    shifted: list[Array]


@dataclass(frozen=True)
class AIT(BatchedMeasure):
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

    def effects(self, data: Array, frame: Frame) -> Array | list[_Stage]:
        """Take a constant, the effect's past and, last, its present."""
        states = frame.past(data)
        if self.model != "bayes":
            return states[:, ::-1]
        present, past = states[:, :1], states[:, 1:]
        columns = np.hstack([np.ones_like(present), past, _squares(past), present])
        early = columns * (np.arange(len(frame.rows)) < self.burn_in)
        return [
            _Stage(blocks, effect_columns(own, frame), own_products(own, blocks))
            for own, blocks in ((columns, frame.blocks), (early, self._early(frame)))
        ]

    def causes(self, data: Array, frame: Frame) -> Array | _Causes:
        """Take the cause's past, and its products over all rows and over the first."""
        past = frame.past(frame.versions(data))[:, :, 1:]
        if self.model != "bayes":
            return past
        terms = np.stack([past, _squares(past)], axis=2)
        columns = cause_columns(terms, frame)
        shifted = terms[:, -frame.n_versions :].reshape(
            len(data), frame.n_versions, -1, len(frame.rows)
        )
        early = [
            _early_products(np.ascontiguousarray(x), frame.shifts, self.burn_in) for x in shifted
        ]
        return _Causes(
            columns,
            [own_products(columns.columns, b) for b in (frame.blocks, self._early(frame))],
            [shifted_own_products(terms, frame), np.array(early)],
        )

    def scores(self, causes: Any, effects: Any, pairs: Array, frame: Frame) -> Scores:
        """Subtract the savings of the first states from those of all."""
        if self.model != "bayes":
            counted = replace(frame, blocks=frame.blocks - self._early(frame))
            found = [self._refitted(causes[c], effects[e], counted) for c, e in pairs]
            return Scores(*map(np.array, zip(*found)))
        whole, early = (_stage_savings(causes, k, effects[k], pairs, frame) for k in (0, 1))
        counts = _sizes(frame.blocks) - _sizes(self._early(frame))
        return Scores(
            (whole.observed - early.observed) / counts,
            (whole.surrogate - early.surrogate) / counts[0],
        )

    def _early(self, frame: Frame) -> Array:
        return np.minimum(frame.blocks, self.burn_in)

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


def _squares(values: Array) -> Array:
    return (values**2 - 1) / 2


def _sizes(blocks: Array) -> Array:
    """Count the rows in all, and without each block."""
    return blocks[-1] - np.r_[0, np.diff(blocks)]


def _stage_savings(causes: _Causes, k: int, stage: _Stage, pairs: Array, frame: Frame) -> Scores:
    sizes = _sizes(stage.blocks)

    def shifted(cross: Array, which: Array) -> Array:
        own = stage.own[which[:, 1], ..., :1]
        return _savings(causes.shifted[k][which[:, 0]], cross, own, sizes[:1])

    cross = jackknife_products(causes.past.columns, stage.columns.columns, pairs, stage.blocks)
    return Scores(
        _savings(causes.observed[k][pairs[:, 0]], cross, stage.own[pairs[:, 1]], sizes),
        surrogate_scores(causes.past, stage.columns, pairs, frame, shifted),
    )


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


def _savings(cause: Array, cross: Array, effect: Array, sizes: Array) -> Array:
    """Return the log ratio of evidences in bits, which is what a prequential code saves."""
    n_cause, t = cause.shape[1], effect.shape[1] - 1
    both = joint_products(effect, cross, cause)
    precisions = np.repeat([OWN_PRECISION, 1, SOURCE_PRECISION], [t, 1, n_cause])
    diagonal(both)[:] += (precisions + 1e-6 * sizes[0]).astype(np.float32)[:, None]
    eliminate(both, t)
    alone = both[:, t : t + 1, t : t + 1]
    rest = joint_products(both[:, t + 1 :, t + 1 :], both[:, None, t + 1 :, t], alone)
    eliminate(rest, n_cause)
    pivots = diagonal(rest)[:, :-1]
    # One code takes the cause's past values, and another their squares too.
    halves = (len(rest), 2, n_cause // 2, -1)
    explained = (rest[:, -1, :-1] ** 2 / pivots).reshape(halves).sum(axis=2).cumsum(axis=1)
    occam = np.log(pivots / SOURCE_PRECISION).reshape(halves).sum(axis=2).cumsum(axis=1)
    nats = -((sizes + 1) * np.log1p(-explained / alone[:, 0]) + occam) / 2
    return np.logaddexp(nats[:, 0], nats[:, 1]) / np.log(2) - 1
