"""Gaussian transfer entropy, which is half of Granger causality."""

from dataclasses import dataclass

import numpy as np

from ..core.frame import Frame
from ..core.typing import Array
from ..kernels.jit import kernel
from ..kernels.lanes import eliminate, joint_products
from ..kernels.products import (
    CauseColumns,
    EffectColumns,
    cause_columns,
    effect_columns,
    jackknife_products,
    own_products,
    surrogate_products,
)
from .base import Measure, Scores

SCHREIBER = "Schreiber (2000). Measuring information transfer. Physical Review Letters 85, 461."


@dataclass(frozen=True)
class TE(Measure):
    """Gaussian transfer entropy, ``method="te"``.

    How much the cause's past, at ``dim - 1`` lags, adds to a linear prediction of the
    effect from as much of its own past. A strength is the mean of x → y and of y → x in
    the time-reversed pair, so that a shared source adds as much to both directions.
    """

    label = "time-reversal-corrected Gaussian transfer entropy"
    reference = SCHREIBER
    mirrored = True

    def effect(self, x: Array, frame: Frame) -> tuple[EffectColumns, Array, Array]:
        """Take the effect's past and, last, its present."""
        columns = frame.past(x)[::-1]
        effect_side = effect_columns(columns - columns.mean(axis=1, keepdims=True), frame)
        own = jackknife_products(effect_side.columns, effect_side.columns, frame.blocks)
        return effect_side, own, own[..., :1].copy()

    def cause(self, x: Array, frame: Frame) -> tuple[CauseColumns, Array, Array]:
        """Take the cause's past."""
        columns = frame.past(frame.versions(x))[:, None, 1:]
        return cause_columns(columns, frame), *own_products(columns, frame)

    def score(self, cause: tuple, effect: tuple, frame: Frame) -> Scores:
        """Compare the two prediction errors."""
        ridge = 1e-5 * len(frame.rows)
        observed = jackknife_products(cause[0].columns, effect[0].columns, frame.blocks)
        surrogate = surrogate_products(cause[0], effect[0], frame)
        return Scores(
            _transfer(cause[1], observed, effect[1], ridge),
            _transfer(cause[2], surrogate, effect[2], ridge),
        )


@kernel
def _transfer(cause: Array, cross: Array, effect: Array, ridge: float) -> Array:
    both, alone = joint_products(cause, cross, effect), effect.copy()
    for matrix in (both, alone):
        for a in range(len(matrix)):
            for m in range(matrix.shape[2]):
                matrix[a, a, m] += ridge
        eliminate(matrix, len(matrix))
    out = np.empty(cross.shape[2])
    for m in range(len(out)):
        out[m] = 0.5 * np.log(alone[-1, -1, min(m, alone.shape[2] - 1)] / both[-1, -1, m])
    return out
