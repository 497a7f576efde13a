"""From two directed scores to strengths, a direction and their p-values."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ...core.typing import Array, Columns
from ...measures.base import Measure, Scores

# Smoothed states hold only the slower frequencies, of which a regression takes a larger share.
LEVERAGE_ON_STATES, MOST_TAKEN = 1.5, 0.75


class Strengths(NamedTuple):
    """Of each direction, a row per pair: as recorded in the first column, then the surrogates'."""

    forward: Array
    reverse: Array


class PValues(NamedTuple):
    """Of the direction, and of each strength."""

    direction: Array
    forward: Array
    reverse: Array

    def at_least(self, other: "PValues") -> "PValues":
        """Take the larger of each."""
        return PValues(*map(np.maximum, self, other))


def above_chance(scores: Scores) -> Scores:
    """Subtract the surrogates' median, or the smoother series would be favoured."""
    ordered, count = np.sort(scores.surrogate, axis=1), scores.surrogate.shape[1]
    chance = (ordered[:, [(count - 1) // 2]] + ordered[:, [count // 2]]) / 2
    return Scores(scores.observed - chance, scores.surrogate - chance)


def strengths_of(forward: Scores, reverse: Scores) -> Strengths:
    """Set each score as recorded before its surrogates."""
    return Strengths(
        *(
            np.hstack([s.observed[:, :1], s.surrogate], dtype=s.surrogate.dtype)
            for s in (forward, reverse)
        )
    )


def jackknife_p_values(
    measure: Measure, forward: Scores, reverse: Scores, leverage: float
) -> PValues:
    """Test scores that are above chance by how much they vary from block to block."""
    noises = [scores.surrogate.std(axis=1, keepdims=True) for scores in (forward, reverse)]
    noise = (noises[0] + noises[1]) / 2
    contrast = measure.stabilised(forward.observed, noise)
    contrast -= measure.stabilised(reverse.observed, noise)
    contrast *= np.where(contrast[:, :1] < 0, -1, 1)
    excesses = [
        measure.stabilised(scores.observed, own) - measure.stabilised(np.zeros_like(own), own)
        for scores, own in zip((forward, reverse), noises)
    ]
    tails = _jackknife_tail(np.array([contrast, *excesses]), leverage)
    return PValues(2 * tails[0], tails[1], tails[2])


def exceeded_shares(measure: Measure, strengths: Strengths) -> PValues:
    """Return the shares of surrogates that reach the direction and each strength."""
    count = strengths.forward.shape[1] - 1
    each = (np.sum(side[:, 1:] >= side[:, :1], axis=1) / count for side in strengths)
    return PValues(_exceedances(measure.index(*strengths)) / count, *each)


def ranked(measure: Measure, strengths: Strengths) -> Columns:
    """Return the direction, with its rank among the surrogates'."""
    index = measure.index(*strengths)
    count = index.shape[1] - 1
    p = (1 + _exceedances(index)) / (1 + count) if count else np.full(len(index), np.nan)
    return {
        "direction": index[:, 0],
        "forward": strengths.forward[:, 0],
        "reverse": strengths.reverse[:, 0],
        "p_surrogate": p,
        "n_surrogates": np.full(len(index), count),
        "null": index[:, 1:],
    }


def _exceedances(index: Array) -> Array:
    # A surrogate that equals the observed value up to rounding is an exceedance.
    sizes = np.abs(index)
    return np.sum(sizes[:, 1:] >= sizes[:, :1] * (1 - 1e-6) - 1e-9, axis=1)


def _jackknife_tail(values: Array, leverage: float) -> Array:
    degrees = values.shape[-1] - 2
    # Residuals of a regression vary less from block to block than new data would.
    taken = min(LEVERAGE_ON_STATES * leverage, MOST_TAKEN)
    error = np.sqrt(degrees * values[..., 1:].var(axis=-1) / (1 - taken))
    return special.stdtr(degrees, -values[..., 0] / np.maximum(error, 1e-7))
